//! A match's games: their list, and a board to step through one.

use axum::{extract::Query, response::Response};
use plyfleet_engine::Color;
use plyfleet_proto::Score;
use plyfleet_report::html;
use serde::Deserialize;

use crate::{
    report::{GameError, PlayedGame},
    web::{
        board::{self, Arrow},
        games::Games,
        html::{GameSource, Html, PageLinks, join, when},
        parts::{
            Column::{Figures, Words},
            card, collapsible, columns, copyable, grouped, link, remark, row, table, text,
        },
        view::{Page, Problem, RunId, View},
    },
};

const GAMES_PER_PAGE: u64 = 50;

#[derive(Deserialize)]
pub(in crate::web) struct Choice {
    pub(in crate::web) stage: Option<u32>,
    /// The game, or the first of a list.
    number: Option<u64>,
    /// How many of its moves are played; by default the book's.
    ply: Option<usize>,
}

pub(in crate::web) async fn list(
    view: View,
    RunId(run): RunId,
    Query(choice): Query<Choice>,
) -> Result<Response, Problem> {
    let games = Games::open(&view, GameSource { run, stage: choice.stage }).await?;
    let first = choice.number.unwrap_or(1).clamp(1, games.of_match.total.max(1));
    let (mut reader, mut rows) =
        (games.read(first..=first + GAMES_PER_PAGE - 1).await?, Vec::new());
    while let batch @ [_, ..] = &reader.next().await?[..] {
        rows.extend(batch.iter().map(|game| {
            let [white, black] = game.names().map(text);
            let number = link(games.source.game_link(game.number), format!("Game {}", game.number));
            [
                number,
                white,
                black,
                text(game.record.result().notation()),
                text(game.reason()),
                text(game.worker),
            ]
        }));
    }
    let page =
        |number: u64, name| link(format!("{}number={number}", games.source.link("games")), name);
    let pages = row([
        when(first > 1, || page(first.saturating_sub(GAMES_PER_PAGE).max(1), "← Earlier")),
        when(first + GAMES_PER_PAGE <= games.of_match.total, || {
            page(first + GAMES_PER_PAGE, "Later →")
        }),
    ]);
    let names = [
        Words("Game"),
        Words("White"),
        Words("Black"),
        Figures("Result"),
        Words("Ending"),
        Words("Worker"),
    ];
    let listing = card(
        &format!("{} games", grouped(games.of_match.total)),
        join([table(names, rows), pages]),
    );
    let body = html!("<h1>Games</h1>{}{}", navigation(&view, &games, first), listing);
    Ok(view.respond(&Page { title: format!("Games of {}", games.title), body, is_live: false }))
}

/// The way back to the run, and to any game.
fn navigation(view: &View, games: &Games, number: u64) -> Html {
    let GameSource { run, stage } = games.source;
    let stage =
        join(stage.map(|stage| html!(r#"<input type="hidden" name="stage" value="{}">"#, stage)));
    let form = html!(
        r#"<form action="/runs/{}/game">{}<label>Game <input name="number" type="number" required min="1" max="{}" value="{}"></label> <button>Show</button></form>"#,
        run,
        stage,
        games.of_match.total,
        number
    );
    row([link(view.run_link(run), &games.title), form])
}

pub(in crate::web) async fn get(
    view: View,
    RunId(run): RunId,
    Query(choice): Query<Choice>,
) -> Result<Response, Problem> {
    let games = Games::open(&view, GameSource { run, stage: choice.stage }).await?;
    let number = choice.number.unwrap_or(1);
    let mut reader = games.read(number..=number).await?;
    let Some(game) = reader.next().await?.pop() else {
        return Err(Problem::not_found(format!(
            "there is no game {number}; the match has {}",
            games.of_match.total
        )));
    };
    let [white, black] = game.names();
    let title = format!("Game {number}: {white} vs {black}");
    let neighbours = row([
        when(number > 1, || link(games.source.game_link(number - 1), "← Previous game")),
        when(number < games.of_match.total, || {
            link(games.source.game_link(number + 1), "Next game →")
        }),
    ]);
    let pgn = game.to_pgn(&games.of_match.style).map_err(Problem::not_found)?;
    let body = html!(
        r#"<h1>{}</h1><p class="facts"><b>{}</b> {} · on {}</p>{}"#,
        title,
        game.record.result().notation(),
        game.reason(),
        game.worker,
        join([
            navigation(&view, &games, number),
            viewer(&game, &games.source.game_link(number), choice.ply)
                .map_err(Problem::not_found)?,
            neighbours,
            join(game.fault().map(|fault| card(&fault.summary(), fault.html()))),
            card("Export", collapsible(text("PGN"), copyable(&pgn), false)),
        ])
    );
    Ok(view.respond(&Page { title, body, is_live: false }))
}

/// The board after `ply` moves, beside all the moves. Every step is a link, so it needs no script.
fn viewer(game: &PlayedGame, address: &str, ply: Option<usize>) -> Result<Html, GameError> {
    let replay = game.to_game()?;
    let (moves, positions) = (replay.moves(), replay.positions());
    let book_plies = moves.len().saturating_sub(game.record.scores.len());
    let ply = ply.unwrap_or(book_plies).min(moves.len());
    let last_move = ply.checked_sub(1).map(|before| positions[before].uci(moves[before]));
    let board = board::draw(&positions[ply], last_move.as_deref().map(|uci| (Arrow::Played, uci)));

    let steps = [
        ("Home", "Start", 0),
        ("ArrowLeft", "← Back", ply.saturating_sub(1)),
        ("ArrowRight", "Next →", moves.len().min(ply + 1)),
        ("End", "End", moves.len()),
    ];
    let steps = steps.map(|(key, name, ply)| {
        html!(
            r#"<a class="button" data-step aria-keyshortcuts="{}" href="{}&amp;ply={}">{}</a>"#,
            key,
            address,
            ply,
            name
        )
    });
    let list = moves.iter().zip(positions).zip(1..).map(|((&mv, before), after): (_, usize)| {
        let number = match before.side_to_move() {
            Color::White => format!("{}.", before.fullmove_number()),
            Color::Black if after == 1 => format!("{}…", before.fullmove_number()),
            Color::Black => String::new(),
        };
        html!(
            r#"<a data-step aria-current="{}" href="{}&amp;ply={}"><small>{}</small>{}</a> "#,
            after == ply,
            address,
            after,
            number,
            before.san(mv)
        )
    });
    let thought = match ply.checked_sub(book_plies + 1) {
        Some(own_ply) => thought(game, own_ply),
        None => "The opening, from the book.".into(),
    };
    Ok(columns([
        card(
            "Board",
            join([board, row(steps), remark(thought), copyable(&positions[ply].to_string())]),
        ),
        card("Moves", html!(r#"<p class="moves">{}</p>"#, join(list))),
    ]))
}

/// What the engine said of its move.
fn thought(game: &PlayedGame, ply: usize) -> String {
    let record = game.record;
    let score = match Score::decode(record.scores[ply]) {
        None => "no score".into(),
        Some(Score::Centipawns(value)) => format!("{:+.2}", f64::from(value) / 100.0),
        Some(Score::Mates(moves)) => format!("mates in {moves}"),
        Some(Score::Mated(moves)) => format!("mated in {moves}"),
    };
    let [depth, ms] =
        [&record.depths, &record.times_ms].map(|values| values.get(ply).unwrap_or(&0));
    format!("The mover's view: {score} at depth {depth}, in {ms} ms.")
}
