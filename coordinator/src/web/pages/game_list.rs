//! The list of a match's games, all of them or those that ended in one way.

use axum::{extract::Query, response::Response};
use plyfleet_report::html;

use super::game::{Choice, navigation, with_form};
use crate::{
    report::{PlayedGame, figures::counted},
    web::{
        games::Games,
        html::{GameSource, join, when},
        parts::{
            Column::{Figures, Words},
            card, grouped, link, remark, row, table, text,
        },
        view::{Page, Problem, RunId, View},
    },
};

const GAMES_PER_PAGE: u64 = 50;

/// A page is drawn again every few seconds, so it looks through no more than these.
const MOST_READ: u64 = 5000;

/// The value of `only`, its name, and whether a game belongs. Results are the first engine's.
type GameFilter = (&'static str, &'static str, fn(&PlayedGame) -> bool);

const FILTERS: [GameFilter; 5] = [
    ("", "All", |_| true),
    ("won", "Won", |game| half_points(game) == Some(2)),
    ("drawn", "Drawn", |game| half_points(game) == Some(1)),
    ("lost", "Lost", |game| half_points(game) == Some(0)),
    ("forfeited", "Forfeited", |game| game.record.fault.is_some()),
];

fn half_points(game: &PlayedGame) -> Option<usize> {
    game.sides.contains(&0).then(|| game.record.result().half_points(game.sides[0] == 0))
}

pub(in crate::web) async fn get(
    view: View,
    RunId(run): RunId,
    Query(choice): Query<Choice>,
) -> Result<Response, Problem> {
    let games = Games::open(&view, GameSource { run, stage: choice.stage()? }).await?;
    let (total, refused) =
        (games.of_match.total, |problem| with_form(problem, &view, &games, &choice));
    let first = choice.number().map_err(refused)?.clamp(1, total.max(1));
    let unknown = || refused(Problem::bad_request("`only` takes won, drawn, lost or forfeited"));
    let &(only, _, belongs) = FILTERS.iter().find(|it| it.0 == choice.only).ok_or_else(unknown)?;

    let span = if only.is_empty() { GAMES_PER_PAGE } else { MOST_READ };
    let (mut reader, mut rows, mut last) =
        (games.read(first..=first + span - 1).await?, Vec::new(), 0);
    'reading: while let batch @ [_, ..] = &reader.next().await?[..] {
        for game in batch {
            last = game.number;
            rows.extend(belongs(game).then(|| {
                let [white, black] = game.names().map(text);
                let number =
                    link(games.source.game_link(game.number), format!("Game {}", game.number));
                [
                    number,
                    white,
                    black,
                    text(game.record.result().notation()),
                    text(game.reason()),
                    text(game.worker),
                ]
            }));
            if rows.len() as u64 == GAMES_PER_PAGE {
                break 'reading;
            }
        }
    }

    let address = |only: &str, number: u64| {
        let only = if only.is_empty() { String::new() } else { format!("only={only}&") };
        format!("{}{only}number={number}", games.source.link("games"))
    };
    let filters = FILTERS.map(|(value, name, _)| match value == only {
        true => html!(r#"<b aria-current="true">{}</b>"#, name),
        false => link(address(value, 1), name),
    });
    let earlier = match only {
        "" => link(address(only, first.saturating_sub(GAMES_PER_PAGE).max(1)), "← Earlier"),
        _ => link(address(only, 1), "← First"),
    };
    let pages = row([
        when(first > 1, || earlier),
        when(last < total, || link(address(only, last + 1), "Later →")),
    ]);
    let extent = when(!only.is_empty(), || {
        remark(format!(
            "{} of games {} to {} fit. Won, drawn and lost are from the first engine's side.",
            rows.len(),
            grouped(first),
            grouped(last)
        ))
    });
    let names = [
        Words("Game"),
        Words("White"),
        Words("Black"),
        Figures("Result"),
        Words("Ending"),
        Words("Worker"),
    ];
    let listing =
        card(&counted(total, "game"), join([row(filters), extent, table(names, rows), pages]));
    let body = html!("<h1>Games</h1>{}{}", navigation(&view, &games, first), listing);
    Ok(view.respond(&Page { title: format!("Games of {}", games.title), body, is_live: true }))
}
