//! One game of a match, on a board that steps through it.

use std::fmt::Display;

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
        parts::{card, collapsible, columns, copyable, link, remark, row, text},
        view::{Page, Problem, RunId, View, hidden, optional},
    },
};

/// The query of a page of games, as it was typed.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(in crate::web) struct Choice {
    stage: String,
    /// The game, or the first of a list.
    pub(super) number: String,
    /// How many of its moves are played; by default the book's.
    ply: String,
    /// The games that a list is to have.
    pub(super) only: String,
}

impl Choice {
    pub(in crate::web) fn stage(&self) -> Result<Option<u32>, Problem> {
        optional("the stage", &self.stage)
    }

    pub(super) fn number(&self) -> Result<u64, Problem> {
        Ok(optional("the game's number", &self.number)?.unwrap_or(1))
    }
}

/// A problem with a query, above the form that asks for a game.
pub(super) fn with_form(problem: Problem, view: &View, games: &Games, choice: &Choice) -> Problem {
    let body = html!("<h1>Games</h1>{}", navigation(view, games, &choice.number));
    problem.on(Page { title: format!("Games of {}", games.title), body, is_live: false })
}

/// The way back to the run, and to any game.
pub(super) fn navigation(view: &View, games: &Games, number: impl Display) -> Html {
    let GameSource { run, stage } = games.source;
    let stage = join(stage.map(|stage| hidden("stage", stage)));
    let form = html!(
        r#"<form action="/runs/{}/game">{}<label>Game <input name="number" inputmode="numeric" size="7" required value="{}"></label> <button>Show</button></form>"#,
        run,
        stage,
        number
    );
    row([link(view.run_link(run), &games.title), form])
}

pub(in crate::web) async fn get(
    view: View,
    RunId(run): RunId,
    Query(choice): Query<Choice>,
) -> Result<Response, Problem> {
    let games = Games::open(&view, GameSource { run, stage: choice.stage()? }).await?;
    let refused = |problem| with_form(problem, &view, &games, &choice);
    let number = choice.number().map_err(refused)?;
    let ply = optional("the ply", &choice.ply).map_err(refused)?;
    let mut reader = games.read(number..=number).await?;
    let Some(game) = reader.next().await?.pop() else {
        return Err(refused(Problem::not_found(format!(
            "there is no game {number}; the match has {}",
            games.of_match.total
        ))));
    };
    let [white, black] = game.names();
    let title = format!("Game {number}: {white} vs {black}");
    let neighbours = row([
        when(number > 1, || link(games.source.game_link(number - 1), "← Previous game")),
        when(number < games.of_match.total, || {
            link(games.source.game_link(number + 1), "Next game →")
        }),
    ]);
    let pgn = game.to_pgn_in_utc(&games.of_match.style).map_err(Problem::not_found)?;
    let body = html!(
        r#"<h1>{}</h1><p class="facts"><b>{}</b> {} · on {}</p>{}"#,
        title,
        game.record.result().notation(),
        game.reason(),
        game.worker,
        join([
            navigation(&view, &games, number),
            viewer(&game, &games.source.game_link(number), ply).map_err(Problem::not_found)?,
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
    let last_move =
        ply.checked_sub(1).map(|before| (&positions[before], positions[before].uci(moves[before])));
    let arrows =
        last_move.iter().flat_map(|(before, uci)| board::arrows(before, Arrow::Played, uci));
    let board = board::draw(&positions[ply], arrows);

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
