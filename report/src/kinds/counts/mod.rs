//! What the reports of perft runs and suites share.

mod cause;
mod failure;
pub(super) mod html;

use std::fmt;

use serde::{Deserialize, Serialize};

pub(super) use failure::write_failures;
pub use {
    cause::{Cause, move_kind},
    failure::SuiteFailure,
};

/// A node count. In JSON it is a decimal string, which no reader rounds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Nodes(pub u128);

impl From<Nodes> for String {
    fn from(nodes: Nodes) -> Self {
        nodes.0.to_string()
    }
}

impl TryFrom<String> for Nodes {
    type Error = std::num::ParseIntError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse().map(Self)
    }
}

impl fmt::Display for Nodes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// What `--verify` has found.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Verification {
    /// Jobs for which two counts agree.
    pub jobs: u64,
    /// Those of them that two different workers counted.
    pub jobs_on_two_workers: u64,
    /// Each worker that a third count proved wrong.
    pub wrong_workers: Vec<WrongCount>,
}

/// A worker that counted wrongly, with its first proven mistake.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WrongCount {
    /// Its name.
    pub worker: String,
    /// In how many jobs it was wrong.
    pub jobs: u64,
    /// The position that it miscounted.
    pub fen: String,
    /// The depth of that count.
    pub depth: u32,
    /// If that count is of a job of rows, and so only of a part of the tree, the first of them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_row: Option<u64>,
    /// What it reported.
    pub claimed: Nodes,
    /// What the third count gave.
    pub correct: Nodes,
}

impl WrongCount {
    /// Completes "it gave".
    fn example(&self) -> String {
        let Self { fen, depth, claimed, correct, .. } = self;
        let part = self.first_row.map(|row| format!(" in the job from row {row},"));
        format!("{claimed} for {correct}{} at depth {depth} of {fen}", part.unwrap_or_default())
    }
}

impl fmt::Display for Verification {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { jobs, jobs_on_two_workers, .. } = self;
        writeln!(f, "Verified: {jobs} jobs counted twice, {jobs_on_two_workers} on two workers")?;
        for wrong @ WrongCount { worker, jobs, .. } in &self.wrong_workers {
            let example = wrong.example();
            writeln!(
                f,
                "Worker {worker} was wrong in {jobs} jobs, which were counted again: it gave {example}"
            )?;
        }
        Ok(())
    }
}
