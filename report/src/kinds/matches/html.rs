//! A match on its page.

use std::{cmp::Reverse, collections::BTreeMap};

use super::{FaultReport, MatchReport, Notices};
use crate::{
    figures::{counted, elo, elo_range, limit},
    html::{
        GameSource, Html,
        chart::{Chart, Level},
        join,
        parts::{
            Column::{Figures, Words},
            card, collapsible, columns, copyable, grouped, histogram, link, log, remark, row,
            table, tail, text, tile, tiles, warning,
        },
        when,
    },
    stats::{Decision, Estimates, SprtState},
};

const PAIRS: [&str; 5] = ["Two losses", "Loss and draw", "Even", "Win and draw", "Two wins"];

pub(super) fn findings(report: &MatchReport, source: Option<GameSource>) -> Html {
    let statistics = &report.statistics;
    let mut endings: Vec<_> =
        report.terminations.iter().map(|(word, &games)| (word.replace('_', " "), games)).collect();
    endings.sort_by_key(|&(_, games)| Reverse(games));
    let has_games = report.total_games() > 0;
    let by_engine = report.engines.iter().map(|it| (it.name.clone(), it.faults.clone())).collect();
    join([
        notices(&report.notices),
        figures(report),
        card("Standings", standings(report)),
        join(
            statistics
                .sprt
                .filter(|_| has_games)
                .map(|sprt| card("LLR by games played", llr_chart(report, &sprt))),
        ),
        when(has_games, || {
            columns([outcomes(report), card("Endings", histogram(["Cause", "Games"], &endings))])
        }),
        faults(&report.faults, &by_engine, source),
        card("Warnings", warnings(report)),
        games(source.filter(|_| has_games)),
        card("Result", when(has_games, || copyable(&report.block_with(None).to_string()))),
        card("Engines", engines(report)),
        card("Workers", workers(report)),
    ])
}

pub(crate) fn games(source: Option<GameSource>) -> Html {
    let links = source.map(|source| {
        let file = |name| source.link(name).trim_end_matches(['?', '&']).to_owned();
        row([
            link(source.game_link(1), "Step through a game"),
            link(file("games"), "List all"),
            link(file("insights"), "Why does it lose?"),
            link(file("games.pgn"), "Download PGN"),
            link(file("games.csv"), "CSV"),
        ])
    });
    card("Games", join(links))
}

/// The first forfeit of each engine and cause. `counts` has how many there are, by engine and cause.
pub(crate) fn faults(
    examples: &[FaultReport],
    counts: &BTreeMap<String, BTreeMap<String, u64>>,
    source: Option<GameSource>,
) -> Html {
    let count =
        |it: &FaultReport| counts.get(&it.engine).and_then(|causes| causes.get(&it.cause)).copied();
    let shown = examples.iter().map(|it| {
        let game = source.map(|source| row([link(source.game_link(it.game), "See the game")]));
        let others = count(it)
            .filter(|&games| games > 1)
            .map(|games| html!(" <small>({} like this)</small>", counted(games, "game")));
        collapsible(join([text(it.summary()), join(others)]), join([it.html(), join(game)]), false)
    });
    let total: u64 = counts.values().flat_map(BTreeMap::values).sum();
    let unshown = total.saturating_sub(examples.iter().filter_map(count).sum());
    let summary = when(total > 0, || {
        let rest = if unshown > 0 {
            format!(" {} of them have causes that are not shown here.", grouped(unshown))
        } else {
            String::new()
        };
        let list = source.map(|source| link(source.link("games") + "only=forfeited", "List them"));
        html!(
            r#"<p class="remark">{} in all.{} {}</p>"#,
            counted(total, "forfeit"),
            rest,
            join(list)
        )
    });
    card("Faults", join([summary, join(shown)]))
}

fn warnings(report: &MatchReport) -> Html {
    let rows = report.warnings.iter().map(|(name, kinds)| [text(name), forfeits(kinds)]);
    let examples = report.warning_examples.iter().map(|it| {
        collapsible(text(it.summary()), join([log(&it.line), copyable(&it.reproduce)]), false)
    });
    join([table([Words("Engine"), Words("Searches with a warning")], rows), join(examples)])
}

pub(crate) fn notices(notices: &Notices) -> Html {
    join(notices.iter().map(|(_, notice)| warning(format!("Warning: {notice}."))))
}

/// In a tournament, a figure of the first engine says whose it is.
fn label(report: &MatchReport, figure: &str) -> String {
    match &report.engines[..] {
        [first, _, _, ..] => format!("{figure} of {}", first.name),
        _ => figure.into(),
    }
}

fn figures(report: &MatchReport) -> Html {
    let statistics = &report.statistics;
    let Estimates { nelo, nelo_error, los, .. } = statistics.estimates;
    let interval = match (statistics.sprt.and_then(|sprt| sprt.stopped), statistics.elo_range()) {
        (Some(it), _) => format!("{}, allowing for the stop", elo_range(it.elo_low, it.elo_high)),
        (None, Some((low, high))) => format!("{} (95%)", elo_range(low, high)),
        (None, None) => "no estimate until results vary".into(),
    };
    let is_lopsided = Estimates::of(statistics.evidence()).lopsided_range().is_some();
    let error = statistics.estimates.elo_error.filter(|_| !is_lopsided);
    let sprt = statistics.sprt.map(|sprt| {
        let decision = match sprt.decision {
            Decision::Continue => format!("decides at {:.2} or {:.2}", sprt.lower, sprt.upper),
            decision => format!("{decision:?} was accepted"),
        };
        tile("LLR", format!("{:.2}", sprt.llr), decision)
    });
    let [wins, draws, losses] = [statistics.wins, statistics.draws, statistics.losses]
        .map(|games| grouped(games.unwrap_or(0)));
    tiles([
        tile(&label(report, "Elo"), elo(statistics.estimates.elo, error), interval),
        join(sprt),
        tile(
            "Games",
            grouped(report.total_games()),
            match report.standings.len() {
                0 => format!("{wins} won, {draws} drawn, {losses} lost"),
                engines => format!("among {engines} engines"),
            },
        ),
        tile(
            &label(report, "Superiority (LOS)"),
            los.map_or("n/a".into(), |los| format!("{:.1}%", 100.0 * los)),
            format!("nElo {}", elo(nelo, nelo_error)),
        ),
    ])
}

fn llr_chart(report: &MatchReport, sprt: &SprtState) -> Html {
    let (games, test) = (report.statistics.games, &sprt.test);
    let path = report.llr_path.points().map(|(games, llr)| (games as f64, llr));
    let chart = Chart {
        description: format!("The LLR has gone from 0 to {:.2} in {games} games", sprt.llr),
        line: [(0.0, 0.0)].into_iter().chain(path).chain([(games as f64, sprt.llr)]).collect(),
        levels: vec![
            Level { y: sprt.upper, name: format!("passes at {:.2}", sprt.upper), tone: "good" },
            Level { y: sprt.lower, name: format!("fails at {:.2}", sprt.lower), tone: "bad" },
        ],
        ..Chart::default()
    };
    let hypotheses = format!(
        "H0: {} Elo, H1: {} Elo, {} model, alpha {}, beta {}",
        test.elo0, test.elo1, test.model, test.alpha, test.beta
    );
    join([chart.draw(), remark(hypotheses)])
}

fn outcomes(report: &MatchReport) -> Html {
    let statistics = &report.statistics;
    if let Some(pairs) = statistics.pentanomial {
        let counts: Vec<_> = PAIRS.into_iter().zip(pairs).collect();
        return card(&label(report, "Pentanomial"), histogram(["Result", "Pairs"], &counts));
    }
    let counts =
        [("Loss", statistics.losses), ("Draw", statistics.draws), ("Win", statistics.wins)];
    card(
        &label(report, "Results"),
        histogram(["Result", "Games"], &counts.map(|(name, games)| (name, games.unwrap_or(0)))),
    )
}

fn standings(report: &MatchReport) -> Html {
    let rows = report.standings.iter().map(|standing| {
        let statistics = &standing.statistics;
        [
            text(&standing.name),
            text(
                elo(Some(standing.rating), standing.rating_error)
                    + if standing.is_anchor { " (anchor)" } else { "" },
            ),
            text(statistics.elo_text()),
            text(statistics.points()),
            text(grouped(statistics.games)),
        ]
    });
    table(
        [Words("Engine"), Figures("Rating"), Figures("Elo"), Figures("Points"), Figures("Games")],
        rows,
    )
}

fn forfeits(faults: &BTreeMap<String, u64>) -> Html {
    let causes: Vec<_> = faults
        .iter()
        .map(|(cause, games)| format!("{games} {}", cause.replace('_', " ")))
        .collect();
    text(if causes.is_empty() { "none".into() } else { causes.join(", ") })
}

fn engines(report: &MatchReport) -> Html {
    let rows = report.engines.iter().map(|engine| {
        let [threads, hash] =
            [&engine.threads, &engine.hash].map(|value| join(value.iter().map(text)));
        [
            text(&engine.name),
            text(&engine.id),
            text(limit(&engine.limit)),
            threads,
            hash,
            forfeits(&engine.faults),
        ]
    });
    let warnings = report.engines.iter().flat_map(|engine| {
        engine.warnings.iter().map(|it| warning(format!("{} {it}", engine.name)))
    });
    join([
        table(
            [
                Words("Name"),
                Words("Calls itself"),
                Words("Limit"),
                Figures("Threads"),
                Figures("Hash"),
                Words("Forfeits"),
            ],
            rows,
        ),
        join(warnings),
        join(report.engines.iter().filter_map(|engine| engine.ponder_line().map(remark))),
        when(!report.book.is_empty(), || remark(format!("Openings: {}", report.book))),
    ])
}

fn workers(report: &MatchReport) -> Html {
    let check = &report.worker_check;
    let rows = report.workers.iter().enumerate().map(|(place, worker)| {
        let residual = check.residuals.get(place).copied().flatten();
        [
            text(&worker.name),
            text(grouped(worker.counts.games())),
            text(format!("{:?}", worker.counts.cells())),
            // In a tournament, a worker's results are those of several engines.
            when(report.standings.is_empty(), || text(Estimates::of(worker.evidence()).elo_text())),
            text(residual.map_or("n/a".into(), |residual| format!("{residual:.2}"))),
            forfeits(&worker.faults),
        ]
    });
    let agreement =
        check.p.map(|p| match check.flagged.and_then(|place| report.workers.get(place)) {
            Some(odd) => warning(format!("The results of {} stand out (p = {p:.1e}).", odd.name)),
            None => remark(format!("Workers that are alike differ this much with p = {p:.3}.")),
        });
    let columns = [
        Words("Name"),
        Figures("Games"),
        Figures("Worst to best"),
        Figures("Elo"),
        Figures("Residual"),
        Words("Forfeits"),
    ];
    join([table(columns, rows), join(agreement)])
}

impl FaultReport {
    /// The evidence of a forfeit.
    #[doc(hidden)]
    pub fn html(&self) -> Html {
        let part = |name: &str, lines: Html| {
            when(!lines.is_empty(), || html!("<h3>{}</h3>{}", name, lines))
        };
        join([
            remark(format!("On {}", self.worker)),
            part("Last lines", tail(&self.dialogue)),
            part("Standard error", tail(&self.stderr)),
            part("To reproduce", copyable(&self.reproduce)),
        ])
    }
}
