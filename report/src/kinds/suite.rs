//! The report of a suite.

use std::fmt;

use quick_junit::TestCase;
use serde::{Deserialize, Serialize};

use super::{
    Findings, SuiteFailure, Verification,
    counts::{html, write_failures},
};
use crate::{
    html::{
        Html, Links, join,
        parts::{card, grouped, remark, tile, tiles},
    },
    junit,
};

/// How the counts of a suite compare with ours.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SuiteReport {
    /// The deepest count that is checked.
    pub depth: u32,
    /// The positions that have a count to check.
    pub positions: u64,
    /// The counts compared so far.
    pub checks: u64,
    /// The counts to `depth` that are neither compared nor skipped. Early reports lack it.
    pub unchecked: Option<u64>,
    /// Under `--engine`, which goes depth by depth, the depth of the latest count.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reached_depth: Option<u32>,
    /// The Chess960 positions that were left out, as the engine does not play it.
    pub skipped: u64,
    /// The counts that lie deeper than `depth`.
    pub deeper_counts: u64,
    /// The counts at depth 0 that were left out, as an outside engine is not asked for them.
    #[serde(default)]
    pub depth_0_counts: u64,
    /// How many counts differ.
    pub failed_checks: u64,
    /// The first thousand of those, in the suite's order.
    pub failures: Vec<SuiteFailure>,
    /// Under `--engine`, its name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub engine: Option<String>,
    /// Under `--verify`, what it found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verification: Option<Verification>,
}

impl SuiteReport {
    /// How many counts a run that is not over, or that stopped early, has not come to.
    fn unchecked(&self) -> u64 {
        self.unchecked.unwrap_or(0)
    }

    /// Each kind of count that the suite has and that was not compared: in brief, and the reason.
    fn left_out(&self) -> Vec<(String, String)> {
        let how_far = match self.reached_depth {
            Some(reached) => format!("the run got as far as depth {reached} of {}", self.depth),
            None => "the run did not get that far".into(),
        };
        let kinds = [
            (self.unchecked(), "count", "unchecked", &*how_far),
            (self.skipped, "Chess960 position", "skipped", "the engine has no UCI_Chess960"),
            (self.depth_0_counts, "count", "of depth 0 skipped", "an engine counts from depth 1"),
            (self.deeper_counts, "deeper count", "left out", "--depth sets the limit"),
        ];
        let kinds = kinds.into_iter().filter(|(count, ..)| *count > 0);
        let describe = |(count, noun, state, reason): (u64, _, _, &str)| {
            let ending = if count == 1 { "" } else { "s" };
            (format!("{} {noun}{ending} {state}", grouped(count)), reason.to_owned())
        };
        kinds.map(describe).collect()
    }
}

impl Findings for SuiteReport {
    fn headline(&self) -> Vec<String> {
        let differ =
            format!("{} of {} counts differ", grouped(self.failed_checks), grouped(self.checks));
        let reached = self.reached_depth.filter(|_| self.unchecked() > 0);
        let reached = reached.map(|depth| format!(" to depth {depth}")).unwrap_or_default();
        let left_out = self.left_out().into_iter().map(|(what, _)| what);
        [differ + &reached].into_iter().chain(left_out).collect()
    }

    fn html(&self, _: Links) -> Html {
        let left_out = self.left_out().into_iter();
        join([
            tiles([
                tile(
                    "Failed",
                    grouped(self.failed_checks),
                    format!("of {} counts checked", grouped(self.checks)),
                ),
                tile("Positions", grouped(self.positions), ""),
                tile("Depth", self.depth, ""),
                html::engine(&self.engine),
            ]),
            card(
                "Not checked",
                join(left_out.map(|(what, why)| remark(format!("{what}: {why}.")))),
            ),
            card("Failures", html::failures(&self.failures, self.failed_checks)),
            html::verification(&self.verification),
        ])
    }

    fn junit_cases(&self, class: &str) -> Vec<TestCase> {
        let left_out = self.left_out().into_iter();
        let skipped = left_out.map(|(what, reason)| junit::case(class, &what, None, &reason, ""));
        self.failures.iter().map(|failure| failure.junit_case(class)).chain(skipped).collect()
    }

    fn wrong_counts(&self) -> &[SuiteFailure] {
        &self.failures
    }
}

impl fmt::Display for SuiteReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_failures(f, &self.failures)?;
        if self.engine.is_some() && self.failures.iter().any(|failure| failure.cause.is_none()) {
            writeln!(
                f,
                "Where no fault is shown, plyfleet counts as the engine does, and the suite is wrong."
            )?;
        }
        let Self { depth, positions, checks, failed_checks, .. } = self;
        let unlisted = failed_checks.saturating_sub(self.failures.len() as u64);
        if unlisted > 0 {
            writeln!(f, "... and {unlisted} more")?;
        }
        let checks = match self.unchecked() {
            0 => checks.to_string(),
            unchecked => format!("{checks} of {}", checks + unchecked),
        };
        writeln!(
            f,
            "{positions} positions to depth {depth}: {checks} counts checked, {failed_checks} failed"
        )?;
        self.left_out().iter().try_for_each(|(what, reason)| writeln!(f, "{what}: {reason}"))?;
        self.verification.iter().try_for_each(|verification| verification.fmt(f))
    }
}
