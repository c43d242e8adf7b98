//! What the pages of perft runs and suites share.

use plyfleet_engine::Fen;

use super::{Nodes, SuiteFailure, Verification};
use crate::figures::counted;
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
const GROUPS_DRAWN: usize = 100;
const OTHERS_DRAWN: usize = 5;

pub(crate) fn nodes(count: Nodes) -> Html {
    text(grouped(count.0))
}

pub(crate) fn engine(name: &Option<String>) -> Html {
    join(name.iter().map(|name| tile("Engine", name, "")))
}

pub(crate) fn failures(failures: &[SuiteFailure], total: u64) -> Html {
    let mut groups = Vec::<(Option<String>, Vec<_>)>::new();
    for failure in failures {
        let cause = failure.cause.as_ref().map(|cause| cause.headline());
        match groups.iter_mut().find(|(known, _)| cause.is_some() && *known == cause) {
            Some((_, group)) => group.push(failure),
            None => groups.push((cause, vec![failure])),
        }
    }
    groups.truncate(GROUPS_DRAWN);
    let drawn = groups.iter().map(|(_, group)| {
        let others = group[1..].iter().take(OTHERS_DRAWN).map(|it| failure(it, false));
        let summary =
            format!("{} with the same cause", counted(group.len() as u64 - 1, "more failure"));
        let rest = group.len().saturating_sub(1 + OTHERS_DRAWN);
        let rest = when(rest > 0, || remark(format!("And {rest} more, which the JSON lists.")));
        let others =
            when(group.len() > 1, || collapsible(text(summary), join([join(others), rest]), false));
        join([failure(group[0], failures.len() == 1), others])
    });
    let more = total.saturating_sub(groups.iter().map(|(_, group)| group.len() as u64).sum());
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
    let board = fen.parse::<Fen>().ok().map(|Fen { board, .. }| {
        board::draw(
            &board,
            arrows.into_iter().flat_map(|(kind, uci)| board::arrows(&board, kind, uci)),
        )
    });
    collapsible(
        summary,
        columns([join(board), html!("<div>{}{}</div>", join(notes), copyable(fen))]),
        is_open,
    )
}

pub(crate) fn verification(verification: &Option<Verification>) -> Html {
    let Some(found) = verification else { return Html::default() };
    let agreed = format!(
        "{} counted twice, {} on two workers.",
        counted(found.jobs, "job"),
        grouped(found.jobs_on_two_workers)
    );
    let wrong = found.wrong_workers.iter().map(|it| {
        warning(format!(
            "{} was wrong in {}, which others counted again. It gave {}",
            it.worker,
            counted(it.jobs, "job"),
            it.example()
        ))
    });
    card("Verification", join([remark(agreed), join(wrong)]))
}
