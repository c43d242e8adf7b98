//! The report of a suite.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Nodes, Verification};

/// How the counts of a suite compare with ours.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SuiteReport {
    /// The deepest count that is checked.
    pub depth: u32,
    /// The positions that have a count to check.
    pub positions: u64,
    /// The counts compared so far.
    pub checks: u64,
    /// The counts that lie deeper than `depth`.
    pub deeper_counts: u64,
    /// How many counts differ.
    pub failed_checks: u64,
    /// The first thousand of those, in the suite's order.
    pub failures: Vec<SuiteFailure>,
    /// Under `--verify`, what it found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verification: Option<Verification>,
}

/// A count that differs.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SuiteFailure {
    /// The position, as the suite gives it.
    pub fen: String,
    /// The depth of the count.
    pub depth: u32,
    /// The suite's count.
    pub expected: Nodes,
    /// What was counted.
    pub found: Nodes,
    /// The name of the suite's file.
    pub file: String,
    /// The position's line in it.
    pub line: usize,
}

impl fmt::Display for SuiteReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for SuiteFailure { fen, depth, expected, found, file, line } in &self.failures {
            writeln!(f, "FAILED {file}:{line}: {fen}")?;
            writeln!(f, "  depth {depth}: expected {expected}, found {found}")?;
        }
        let Self { depth, positions, checks, deeper_counts, failed_checks, .. } = self;
        let unlisted = failed_checks.saturating_sub(self.failures.len() as u64);
        if unlisted > 0 {
            writeln!(f, "... and {unlisted} more")?;
        }
        writeln!(
            f,
            "{positions} positions to depth {depth}: {checks} counts checked, {failed_checks} failed"
        )?;
        if *deeper_counts > 0 {
            writeln!(f, "{deeper_counts} deeper counts were left out; --depth checks them")?;
        }
        self.verification.iter().try_for_each(|verification| verification.fmt(f))
    }
}
