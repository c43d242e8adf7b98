//! The report of a perft run.

use std::{collections::BTreeMap, fmt};

use plyfleet_engine::Fen;
use quick_junit::TestCase;
use serde::{Deserialize, Serialize};

use super::{
    Findings, Nodes, SuiteFailure, Verification,
    counts::{html, write_failures},
};
use crate::{
    html::{
        Html, Links, board, join,
        parts::{
            Column::{Figures, Words},
            card, code, columns, copyable, grouped, remark, table, text, tile, tiles,
        },
    },
    junit,
};

/// The figures of `--stats`, in the order in which workers report them.
#[doc(hidden)]
pub const STAT_NAMES: [&str; 8] = [
    "captures",
    "en_passant",
    "castles",
    "promotions",
    "checks",
    "discovered_checks",
    "double_checks",
    "checkmates",
];

/// The count of one tree. No figure is shown before it is final.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PerftReport {
    /// The position, after any `--moves`.
    pub fen: String,
    /// The depth in plies.
    pub depth: u32,
    /// The number of leaves, as counted: under `--engine`, by that engine.
    pub nodes: Option<Nodes>,
    /// The count that `--expect` named.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected: Option<Nodes>,
    /// Under `--divide`, the leaves below each move.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub divide: Option<BTreeMap<String, Nodes>>,
    /// Under `--stats`, the moves of the last ply by kind, such as `captures`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stats: Option<BTreeMap<String, Nodes>>,
    /// Under `--each-depth`, every depth that is finished.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub depths: Vec<DepthCount>,
    /// Under `--engine`, its name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub engine: Option<String>,
    /// Under `--engine`, which counts each depth from 1 up, the last that it has counted, or 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub counted_depth: Option<u32>,
    /// Under `--engine`, the shallowest depth at which it is wrong, if there is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failures: Option<Vec<SuiteFailure>>,
    /// Under `--verify`, what it found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verification: Option<Verification>,
}

/// One row of `--each-depth`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DepthCount {
    /// The depth in plies.
    pub depth: u32,
    /// The number of leaves.
    pub nodes: Nodes,
    /// As [`PerftReport::stats`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stats: Option<BTreeMap<String, Nodes>>,
}

impl PerftReport {
    /// The depths that have no count, such as `depths 3 to 5`.
    fn uncounted(&self) -> Option<String> {
        let counted = self.counted_depth.or(self.depths.last().map(|row| row.depth));
        self.nodes.is_none().then(|| match counted {
            Some(counted) if counted + 1 < self.depth => {
                format!("depths {} to {}", counted + 1, self.depth)
            }
            _ => format!("depth {}", self.depth),
        })
    }
}

impl Findings for PerftReport {
    fn headline(&self) -> Vec<String> {
        let failure = self.failures.iter().flatten().next();
        let shallower = failure.filter(|failure| failure.depth < self.depth);
        let (nodes, expected) = match failure {
            Some(failure) => (failure.found, Some(failure.expected)),
            None => (self.nodes, self.expected),
        };
        // A deep count is made in parts, each of which has a position further down.
        let is_part = |failure: &SuiteFailure| {
            self.counted_depth.is_some_and(|it| {
                it > failure.depth
                    || it == failure.depth
                        && failure.fen.split(' ').next() != self.fen.split(' ').next()
            })
        };
        let place =
            |it: &SuiteFailure| if is_part(it) { format!(" of {}", it.fen) } else { String::new() };
        let depth =
            shallower.map(|it| format!(" at depth {}{}", it.depth, place(it))).unwrap_or_default();
        let differing = expected.filter(|&it| nodes.is_some_and(|nodes| nodes != it));
        let parts = [
            nodes.map(|nodes| format!("{} nodes{depth}", grouped(nodes.0))),
            differing.map(|expected| format!("{} expected", grouped(expected.0))),
            failure.and_then(|failure| Some(failure.cause.as_ref()?.headline())),
            self.uncounted().map(|depths| format!("no count for {depths}")),
        ];
        parts.into_iter().flatten().collect()
    }

    fn html(&self, _: Links) -> Html {
        let count = self.nodes.map_or("n/a".into(), |count| grouped(count.0));
        let expected = self.expected.map(|expected| {
            let verdict = self.nodes.map(|count| {
                if count == expected { "the count agrees" } else { "the count differs" }
            });
            tile("Expected", grouped(expected.0), verdict.unwrap_or_default())
        });
        let position = self.fen.parse::<Fen>().ok().map(|fen| board::draw(&fen.board, []));
        let divide =
            self.divide.iter().flatten().map(|(mv, &count)| [code(mv), html::nodes(count)]);
        let depths = self.depths.iter().map(|row| [text(row.depth), html::nodes(row.nodes)]);
        let stats = STAT_NAMES.iter().filter_map(|&name| {
            Some([text(name.replace('_', " ")), html::nodes(*self.stats.as_ref()?.get(name)?)])
        });
        let failures = self.failures.as_deref().unwrap_or_default();
        join([
            tiles([
                tile("Nodes", count, format!("at depth {}", self.depth)),
                join(expected),
                html::engine(&self.engine),
            ]),
            join(self.uncounted().map(|depths| remark(format!("No count for {depths}.")))),
            card("Failures", html::failures(failures, failures.len() as u64)),
            columns([
                html!(
                    "<div>{}</div>",
                    join([
                        card("Position", join([join(position), copyable(&self.fen)])),
                        card("Each depth", table([Figures("Depth"), Figures("Nodes")], depths)),
                        card("The last ply", table([Words("Kind"), Figures("Moves")], stats)),
                        html::verification(&self.verification),
                    ])
                ),
                card("Divide", table([Words("Move"), Figures("Nodes")], divide)),
            ]),
        ])
    }

    fn junit_cases(&self, class: &str) -> Vec<TestCase> {
        let skipped = self.uncounted().map(|what| junit::case(class, &what, None, "no count", ""));
        let failures = self.failures.iter().flatten();
        failures.map(|failure| failure.junit_case(class)).chain(skipped).collect()
    }
}

/// The divide and the total are Stockfish's lines, so that the two can be compared with `diff`.
impl fmt::Display for PerftReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let failures = self.failures.as_deref().unwrap_or_default();
        write_failures(f, failures)?;
        if failures.iter().any(|failure| failure.cause.is_none()) {
            writeln!(f, "  plyfleet counts as the engine does, so the expected count is wrong")?;
        }
        let last = self.nodes.filter(|_| self.stats.is_some() && self.depths.is_empty());
        let last =
            last.map(|nodes| DepthCount { depth: self.depth, nodes, stats: self.stats.clone() });
        write_table(f, self.depths.iter().chain(&last).collect())?;
        if let Some(divide) = &self.divide {
            divide.iter().try_for_each(|(mv, nodes)| writeln!(f, "{mv}: {nodes}"))?;
            writeln!(f)?;
        }
        if let Some(nodes) = self.nodes {
            writeln!(f, "Nodes searched: {nodes}")?;
            if self.divide.is_some() {
                writeln!(f)?;
            }
            if let Some(expected) = self.expected.filter(|&expected| expected != nodes) {
                let (more, gap) = (nodes > expected, nodes.0.abs_diff(expected.0));
                let side = if more { "more" } else { "fewer" };
                writeln!(f, "Expected {expected}: the count has {gap} {side}")?;
            }
        }
        self.uncounted().iter().try_for_each(|depths| writeln!(f, "No count for {depths}"))?;
        self.verification.iter().try_for_each(|verification| verification.fmt(f))
    }
}

fn write_table(f: &mut fmt::Formatter<'_>, counts: Vec<&DepthCount>) -> fmt::Result {
    let Some(first) = counts.first() else { return Ok(()) };
    let names = if first.stats.is_some() { &STAT_NAMES[..] } else { &[] };
    let mut rows = vec![["depth", "nodes"].iter().chain(names).map(ToString::to_string).collect()];
    rows.extend(counts.iter().map(|count| {
        let stats = names.iter().filter_map(|&name| count.stats.as_ref()?.get(name));
        let figures = [&count.nodes].into_iter().chain(stats).map(Nodes::to_string);
        [count.depth.to_string()].into_iter().chain(figures).collect::<Vec<_>>()
    }));
    let width = |column| rows.iter().filter_map(|row| row.get(column)).map(String::len).max();
    for row in &rows {
        let cells = row.iter().enumerate();
        let cells = cells.map(|(column, cell)| format!("{cell:>0$}", width(column).unwrap_or(0)));
        writeln!(f, "{}", cells.collect::<Vec<_>>().join("  "))?;
    }
    writeln!(f)
}
