//! The report of a test suite.

use std::fmt;

use plyfleet_proto::v1::RunStatus;
use quick_junit::TestCase;
use serde::{Deserialize, Serialize};

use super::Findings;
use crate::{
    figures::{amount, counted, grouped},
    html::{
        Html, Links, join,
        parts::{
            Column::{Figures, Words},
            card, code, remark, table, text, tile, tiles,
        },
        when,
    },
    junit,
};

/// The most positions that one list of the text or the page shows. The JSON has all.
const MOST_SHOWN: usize = 30;

/// What an engine has found in a test suite.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct SolveReport {
    /// The engine's name and limit.
    pub engine: String,
    /// How many positions the suite has.
    pub positions: u64,
    /// How many were searched so far.
    pub searched: u64,
    /// How many of those are solved.
    pub solved: u64,
    /// The points that its moves are worth; `None` if the suite gives none.
    pub points: Option<u64>,
    /// The most that it could have got.
    pub max_points: Option<u64>,
    /// In how many positions it found the mate, but a longer one.
    pub longer_mates: u64,
    /// In how many it claimed a mate that is too short to be true, or for the wrong side.
    pub false_mates: u64,
    /// In how many it crashed, stalled or gave no legal move.
    pub faults: u64,
    /// The mean nodes to a solution.
    pub mean_nodes: Option<f64>,
    /// The mean time to a solution, as the engine reported it.
    pub mean_seconds: Option<f64>,
    /// How it compares with another run.
    pub against: Option<Comparison>,
    /// Each position, once the run is over. Until then, and in a stage, only some that are not solved.
    pub results: Vec<Solution>,
}

/// A suite beside an earlier run, over the positions that both have.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The earlier run.
    pub run: i64,
    /// The positions that both have.
    pub shared: u64,
    /// Those that only this run solves.
    pub gained: u64,
    /// Those that only the earlier one solves.
    pub lost: u64,
}

/// What an engine made of one position.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Solution {
    /// The position's `id`, or else its file and line.
    pub id: String,
    /// The position.
    pub fen: String,
    /// Whether all that the suite asks for holds.
    pub solved: bool,
    /// What it played, in UCI notation; `None` after a fault.
    pub r#move: Option<String>,
    /// Its last score as UCI writes it, such as `cp 31` or `mate -4`.
    pub score: Option<String>,
    /// The nodes after which it kept to the solution. If it has none, those of the whole search.
    pub nodes: u64,
    /// The same in time.
    pub seconds: f64,
    /// What the suite asks for, such as `bm Qg6`.
    pub expected: String,
    /// What its move is worth.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub points: Option<u32>,
    /// It claims a mate that cannot be true.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub false_mate: bool,
    /// Whether the earlier run solved it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub solved_before: Option<bool>,
    /// Why the engine gave no move.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fault: Option<String>,
}

impl Solution {
    /// What tells it from the others of a suite, in any run.
    #[doc(hidden)]
    pub fn key(&self) -> String {
        format!("{} {}", self.fen, self.expected)
    }

    fn answer(&self) -> String {
        let parts = [&self.r#move, &self.score, &self.fault].into_iter().flatten();
        Vec::from_iter(parts.map(String::as_str)).join(", ")
    }
}

impl SolveReport {
    /// The positions that are worth a look, by the reason.
    fn lists(&self) -> Vec<(&'static str, Vec<&Solution>)> {
        let list = |it: &Solution| match it.solved_before {
            _ if it.false_mate => "False mates",
            _ if it.fault.is_some() => "Faults",
            Some(true) if !it.solved => "No longer solved",
            Some(false) if it.solved => "Newly solved",
            None if !it.solved => "Not solved",
            _ => "",
        };
        let names = ["False mates", "Faults", "No longer solved", "Newly solved", "Not solved"];
        let of = |name| (name, Vec::from_iter(self.results.iter().filter(|it| list(it) == name)));
        names.into_iter().map(of).filter(|list| !list.1.is_empty()).collect()
    }

    fn effort(&self) -> Option<String> {
        let (nodes, seconds) = self.mean_nodes.zip(self.mean_seconds)?;
        Some(format!(
            "A solution took {} nodes and {seconds:.3} s on average",
            amount(nodes.round())
        ))
    }
}

fn rest(list: &[&Solution]) -> Option<String> {
    (list.len() > MOST_SHOWN)
        .then(|| format!("and {} more; the JSON has all", list.len() - MOST_SHOWN))
}

impl fmt::Display for SolveReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, list) in self.lists() {
            writeln!(f, "{name}:")?;
            for it in list.iter().take(MOST_SHOWN) {
                writeln!(f, "  {}: {} ({})  {}", it.id, it.answer(), it.expected, it.fen)?;
            }
            rest(&list).iter().try_for_each(|rest| writeln!(f, "  {rest}"))?;
            writeln!(f)?;
        }
        writeln!(f, "{}: {}", self.engine, self.headline().join(", "))?;
        self.effort().iter().try_for_each(|effort| writeln!(f, "{effort}"))
    }
}

impl Findings for SolveReport {
    fn headline(&self) -> Vec<String> {
        let some = |count, noun| (count > 0).then(|| counted(count, noun));
        let parts = [
            Some(format!("{} of {} solved", grouped(self.solved), grouped(self.searched))),
            self.points.zip(self.max_points).map(|(it, most)| format!("{it} of {most} points")),
            some(self.longer_mates, "longer mate"),
            some(self.false_mates, "false mate"),
            some(self.faults, "fault"),
            self.against.as_ref().map(|Comparison { run, shared, gained, lost }| {
                format!("{gained} gained and {lost} lost of the {shared} that run {run} has")
            }),
        ];
        parts.into_iter().flatten().collect()
    }

    fn html(&self, _: Links) -> Html {
        let lists = self.lists().into_iter().map(|(name, list)| {
            let rows = list.iter().take(MOST_SHOWN).map(|it| {
                [
                    text(&it.id),
                    text(it.answer()),
                    text(&it.expected),
                    text(grouped(it.nodes)),
                    code(&it.fen),
                ]
            });
            let names = [
                Words("Position"),
                Words("Answer"),
                Words("Solution"),
                Figures("Nodes"),
                Words("FEN"),
            ];
            card(name, join([table(names, rows), join(rest(&list).map(remark))]))
        });
        let points = self.points.zip(self.max_points);
        let change = self.against.as_ref().map(|it| {
            tile(
                "Change",
                format!("+{} −{}", it.gained, it.lost),
                format!("against run {}", it.run),
            )
        });
        join([
            tiles([
                tile(
                    "Solved",
                    grouped(self.solved),
                    format!("of {}, by {}", grouped(self.searched), self.engine),
                ),
                join(points.map(|(it, most)| tile("Points", it, format!("of {most}")))),
                join(change),
                when(self.longer_mates + self.false_mates > 0, || {
                    tile("False mates", self.false_mates, counted(self.longer_mates, "longer mate"))
                }),
            ]),
            join(self.effort().map(remark)),
            join(lists),
        ])
    }

    fn junit_cases(&self, class: &str) -> Vec<TestCase> {
        let case = |it: &Solution| {
            let message = format!("a false mate: {} ({})", it.answer(), it.expected);
            junit::case(class, &it.id, Some(RunStatus::Failed), &message, &it.fen)
        };
        self.results.iter().filter(|it| it.false_mate).map(case).collect()
    }
}
