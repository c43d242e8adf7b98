//! Why the engines of a match lose.

use axum::{extract::Query, response::Response};
use plyfleet_report::{Insights, figures::grouped, html};

use super::game::Choice;
use crate::web::{
    games::Games,
    html::{GameSource, PageLinks, when},
    parts::{link, remark, row},
    view::{Page, Problem, RunId, View},
};

/// The games are read for every visit, and these take a second or two.
const MOST_GAMES: u64 = 10_000;

pub(in crate::web) async fn get(
    view: View,
    RunId(run): RunId,
    Query(choice): Query<Choice>,
) -> Result<Response, Problem> {
    let games = Games::open(&view, GameSource { run, stage: choice.stage()? }).await?;
    let (mut reader, mut insights) = (games.read(1..=MOST_GAMES).await?, Insights::default());
    while let batch @ [_, ..] = &reader.next().await?[..] {
        let opening = |number: u64| (number - 1) / games.of_match.schedule.games_per_opening;
        batch
            .chunk_by(|a, b| opening(a.number) == opening(b.number))
            .for_each(|it| insights.add(it));
    }
    let limit = when(games.of_match.total > MOST_GAMES, || {
        remark(format!(
            "These are the first {} games. `{}` reads all.",
            grouped(MOST_GAMES),
            view.command_line(&format!("show {run} --insights"))
        ))
    });
    let back = row([link(view.run_link(run), &games.title)]);
    let body = html!("<h1>Why does it lose?</h1>{}{}{}", back, limit, insights.html(games.source));
    Ok(view.respond(&Page {
        title: format!("Insights into {}", games.title),
        body,
        is_live: false,
    }))
}
