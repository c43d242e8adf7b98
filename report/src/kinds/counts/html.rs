//! What the pages of perft runs and suites share.

use plyfleet_engine::Fen;

use super::{Nodes, SuiteFailure, Verification};
use crate::html::{
    Html,
    board::{self, Arrow},
    join,
    parts::{
        card, code, collapsible, columns, copyable, grouped, log, remark, text, tile, warning,
    },
    when,
};

/// Each is a board, and one fault tends to fail a great many positions.
const FAILURES_DRAWN: usize = 100;

pub(crate) fn nodes(count: Nodes) -> Html {
    text(grouped(count.0))
}

pub(crate) fn engine(name: &Option<String>) -> Html {
    join(name.iter().map(|name| tile("Engine", name, "")))
}

pub(crate) fn failures(failures: &[SuiteFailure], total: u64) -> Html {
    let drawn = failures.iter().take(FAILURES_DRAWN).map(|it| failure(it, failures.len() == 1));
    let more = total.saturating_sub(failures.len().min(FAILURES_DRAWN) as u64);
    let more = when(more > 0, || {
        remark(format!("And {} more. The JSON lists the first thousand.", grouped(more)))
    });
    join([join(drawn), more])
}

fn failure(failure: &SuiteFailure, is_open: bool) -> Html {
    let found = failure.found.map_or("nothing".into(), |count| grouped(count.0));
    let summary = html!(
        "{} at depth {}: expected {}, found {} <b>{}</b>",
        code(failure.place()),
        failure.depth,
        nodes(failure.expected),
        found,
        failure.cause.as_ref().map(|cause| cause.headline()).unwrap_or_default()
    );
    let (mut fen, mut arrows, mut notes) = (&failure.fen, Vec::new(), Vec::new());
    if let Some(cause) = &failure.cause {
        fen = &cause.fen;
        let kinds = [
            (Arrow::Missing, &cause.missing, "lacks", "solid"),
            (Arrow::Invented, &cause.extra, "invents", "dashed"),
        ];
        for (arrow, moves, verb, stroke) in kinds {
            arrows.extend(moves.iter().map(|mv| (arrow, mv.as_str())));
            notes.extend(moves.iter().map(|mv| {
                let kind = cause.kinds.get(mv).map_or("", String::as_str);
                html!(
                    "<p>The engine {} {}: {} <small>({} arrow)</small></p>",
                    verb,
                    code(mv),
                    kind,
                    stroke
                )
            }));
        }
        notes.push(when(!cause.moves.is_empty(), || {
            remark(format!("After {} from {}", cause.moves.join(" "), failure.fen))
        }));
        notes.extend([log(&cause.detail), copyable(&cause.position)]);
    }
    notes.extend(failure.doubt().map(|doubt| remark(format!("{doubt}."))));
    if failure.cause.is_none() && failure.found.is_some() {
        notes.push(remark("plyfleet's own count is the one found, so check the expected one."));
    }
    let board = fen.parse::<Fen>().ok().map(|fen| board::draw(&fen.board, arrows));
    collapsible(
        summary,
        columns([join(board), html!("<div>{}{}</div>", join(notes), copyable(fen))]),
        is_open,
    )
}

pub(crate) fn verification(verification: &Option<Verification>) -> Html {
    let Some(found) = verification else { return Html::default() };
    let agreed = format!(
        "{} jobs were counted twice, {} of them on two workers.",
        grouped(found.jobs),
        grouped(found.jobs_on_two_workers)
    );
    let wrong = found.wrong_workers.iter().map(|it| {
        warning(format!(
            "{} was wrong in {} jobs, which were counted again. It gave {}",
            it.worker,
            it.jobs,
            it.example()
        ))
    });
    card("Verification", join([remark(agreed), join(wrong)]))
}
