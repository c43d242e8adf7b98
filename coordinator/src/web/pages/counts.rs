//! The findings of perft runs and suites.

use plyfleet_engine::Fen;

use crate::{
    report::{Nodes, PerftReport, STAT_NAMES, SuiteFailure, SuiteReport, Verification},
    web::{
        board::{self, Arrow},
        html::{Html, join, when},
        parts::{
            Column::{Figures, Words},
            card, code, columns, copyable, fold, grouped, log, remark, table, text, tile, tiles,
            warning,
        },
    },
};

/// Each is a board, and one fault tends to fail a great many positions.
const FAILURES_DRAWN: usize = 100;

fn nodes(count: Nodes) -> Html {
    text(grouped(count.0))
}

pub(super) fn perft(report: &PerftReport) -> Html {
    let count = report.nodes.map_or("n/a".into(), |count| grouped(count.0));
    let expected = report.expected.map(|expected| {
        let verdict = report
            .nodes
            .map(|count| if count == expected { "the count agrees" } else { "the count differs" });
        tile("Expected", grouped(expected.0), verdict.unwrap_or_default())
    });
    let position = report.fen.parse::<Fen>().ok().map(|fen| board::draw(&fen.board, []));
    let divide = report.divide.iter().flatten().map(|(mv, &count)| [code(mv), nodes(count)]);
    let depths = report.depths.iter().map(|row| [text(row.depth), nodes(row.nodes)]);
    let stats = STAT_NAMES.iter().filter_map(|&name| {
        Some([text(name.replace('_', " ")), nodes(*report.stats.as_ref()?.get(name)?)])
    });
    let failures = report.failures.as_deref().unwrap_or_default();
    join([
        tiles([
            tile("Nodes", count, format!("at depth {}", report.depth)),
            join(expected),
            engine(&report.engine),
        ]),
        join(report.uncounted().map(|depths| remark(format!("No count for {depths}.")))),
        card("Failures", self::failures(failures, failures.len() as u64)),
        columns([
            html!(
                "<div>{}</div>",
                join([
                    card("Position", join([join(position), copyable(&report.fen)])),
                    card("Each depth", table([Figures("Depth"), Figures("Nodes")], depths)),
                    card("The last ply", table([Words("Kind"), Figures("Moves")], stats)),
                    verification(&report.verification),
                ])
            ),
            card("Divide", table([Words("Move"), Figures("Nodes")], divide)),
        ]),
    ])
}

pub(super) fn suite(report: &SuiteReport) -> Html {
    let left_out = report.left_out().into_iter();
    join([
        tiles([
            tile(
                "Failed",
                grouped(report.failed_checks),
                format!("of {} counts checked", grouped(report.checks)),
            ),
            tile("Positions", grouped(report.positions), ""),
            tile("Depth", report.depth, ""),
            engine(&report.engine),
        ]),
        card("Not checked", join(left_out.map(|(what, why)| remark(format!("{what}: {why}."))))),
        card("Failures", failures(&report.failures, report.failed_checks)),
        verification(&report.verification),
    ])
}

fn engine(name: &Option<String>) -> Html {
    join(name.iter().map(|name| tile("Engine", name, "")))
}

fn failures(failures: &[SuiteFailure], total: u64) -> Html {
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
    fold(
        summary,
        columns([join(board), html!("<div>{}{}</div>", join(notes), copyable(fen))]),
        is_open,
    )
}

fn verification(verification: &Option<Verification>) -> Html {
    let Some(found) = verification else { return Html::default() };
    let agreed = format!(
        "{} jobs were counted twice, {} of them on two workers.",
        grouped(found.jobs),
        grouped(found.jobs_on_two_workers)
    );
    let wrong = found.wrong_workers.iter().map(|it| {
        warning(format!(
            "{} was wrong in {} jobs, which were counted again. It gave {} for {} at depth {} of {}",
            it.worker, it.jobs, it.claimed, it.correct, it.depth, it.fen
        ))
    });
    card("Verification", join([remark(agreed), join(wrong)]))
}
