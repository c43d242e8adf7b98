//! The report of a tune.

use std::{collections::BTreeMap, fmt};

use serde::{Deserialize, Serialize};

use super::{FaultReport, Findings, Notices, matches};
use crate::html::{
    Html, Links,
    chart::{Chart, Level},
    join,
    parts::{card, columns, copyable, grouped, remark, tile, tiles},
};

/// More would make a page that is slow to draw and of no use to read.
const MOST_CHARTS: usize = 100;

/// Where SPSA has taken the parameters.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TuneReport {
    /// The pairs played so far.
    pub pairs: u64,
    /// The pairs that it plays in all.
    pub rounds: u64,
    /// The parameters, in the file's order.
    pub parameters: Vec<TunedParameter>,
    /// After how many pairs each value of a parameter's `history` was taken.
    pub history_pairs: Vec<u64>,
    /// The first fault of each kind.
    pub faults: Vec<FaultReport>,
    /// How many games each side forfeited, by cause.
    #[serde(default)]
    pub forfeits: BTreeMap<String, BTreeMap<String, u64>>,
    /// How many games replayed an earlier one.
    #[serde(default)]
    pub repeated_games: u64,
    /// The names of the workers that have played.
    #[serde(default)]
    pub workers: Option<Vec<String>>,
    /// What a reader should know of its games.
    #[serde(default)]
    pub notices: Notices,
}

/// One UCI option.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TunedParameter {
    /// Its name.
    pub name: String,
    /// Whether it takes only whole numbers.
    pub integer: bool,
    /// Its first value.
    pub start: f64,
    /// The least that it may be.
    pub min: f64,
    /// The most that it may be.
    pub max: f64,
    /// Its value now, unrounded.
    pub value: f64,
    /// Its values over the run, evenly thinned.
    pub history: Vec<f64>,
}

/// OpenBench's `name, value` lines.
impl fmt::Display for TuneReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // As comments, so that the whole can be read as an engine's options.
        for fault in &self.faults {
            fault.to_string().lines().try_for_each(|line| writeln!(f, "# {line}"))?;
        }
        self.parameters.iter().try_for_each(|it| writeln!(f, "{}, {}", it.name, it.value_text()))
    }
}

impl TunedParameter {
    /// Its value as an engine is given it.
    pub fn value_text(&self) -> String {
        // Adding zero turns -0 into 0.
        if self.integer { self.value.round() + 0.0 } else { self.value }.to_string()
    }
}

impl Findings for TuneReport {
    fn headline(&self) -> Vec<String> {
        vec![format!("{} of {} pairs", self.pairs, self.rounds)]
    }

    fn html(&self, links: Links) -> Html {
        let mut values = self.clone();
        values.faults.clear();
        let charted = &self.parameters[..self.parameters.len().min(MOST_CHARTS)];
        let remark = if charted.len() < self.parameters.len() {
            format!("{MOST_CHARTS} are drawn")
        } else {
            String::new()
        };
        join([
            matches::html::notices(&self.notices),
            tiles([
                tile("Pairs", grouped(self.pairs), format!("of {}", grouped(self.rounds))),
                tile("Parameters", self.parameters.len(), remark),
            ]),
            columns(charted.iter().map(|parameter| card(&parameter.name, chart(self, parameter)))),
            matches::html::faults(&self.faults, &self.forfeits, links.games),
            matches::html::games(links.games.filter(|_| self.pairs > 0)),
            card("Values", copyable(&values.to_string())),
        ])
    }

    fn notices(&self) -> Option<&Notices> {
        Some(&self.notices)
    }

    /// Its text is read by programs.
    fn shows_notices(&self) -> bool {
        false
    }

    fn has_games_of(&self, worker: &str) -> bool {
        self.workers.as_ref().is_none_or(|names| names.iter().any(|name| name == worker))
    }

    fn counted_games(&self) -> Option<u64> {
        Some(2 * self.pairs)
    }
}

fn chart(report: &TuneReport, parameter: &TunedParameter) -> Html {
    let TunedParameter { name, start, value, min, max, history, .. } = parameter;
    let history =
        report.history_pairs.iter().zip(history).map(|(&pairs, &value)| (pairs as f64, value));
    // Enough to tell a ten-thousandth of its range.
    let decimals = (4.0 - (max - min).log10()).clamp(0.0, 12.0) as usize;
    let pairs = crate::figures::counted(report.pairs, "pair");
    let summary = format!("From {start} to {value:.decimals$} in {pairs}, within {min} to {max}");
    let chart = Chart {
        description: format!("{name}: {summary}"),
        line: [(0.0, *start)]
            .into_iter()
            .chain(history)
            .chain([(report.pairs as f64, *value)])
            .collect(),
        levels: vec![Level { y: *start, name: "start".into(), tone: "idle" }],
        ..Chart::default()
    };
    join([chart.draw(), remark(summary)])
}
