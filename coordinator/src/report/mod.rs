//! One value for each run, from which the terminal, JSON and every other form are rendered.

mod cause;
mod counts;
pub mod figures;
mod headline;
mod junit;
mod markdown;
mod matches;
mod perft;
mod regression;
mod revisions;
mod speed;
mod suite;
mod tune;
mod workers;

use std::fmt;

use plyfleet_proto::v1::Run;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use {
    crate::runs::matches::Scoreboard,
    cause::{Cause, move_kind},
    counts::Nodes,
    matches::{FaultReport, MatchReport, Notices, PlayedGame, Standing, Statistics},
    perft::PerftReport,
    revisions::{BisectReport, BuildReport, StageReport, TestReport},
    suite::{SuiteFailure, SuiteReport},
    tune::TuneReport,
    workers::worker_json,
};
pub(crate) use {
    counts::{Verification, WrongCount},
    matches::{EngineReport, LlrPath},
    perft::{DepthCount, STAT_NAMES},
    regression::{Regression, RegressionKind},
    revisions::{Listing, Revision},
    speed::Speed,
    tune::TunedParameter,
};

/// A run and what it has found so far.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// What every kind of run has.
    pub run: Run,
    /// What its own kind has; `None` before its first fold, in lists, and for an unknown kind.
    pub details: Option<Details>,
}

/// The findings of one kind of run. Stored as JSON, so fields are only ever added.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Details {
    Perft(PerftReport),
    Suite(SuiteReport),
    Match(Box<MatchReport>),
    Tune(TuneReport),
    Test(Box<TestReport>),
    Bisect(BisectReport),
    /// Only as a stage of those two.
    Build(BuildReport),
}

impl Details {
    /// The warnings about the games that it plays, or plays in its latest stage.
    pub fn notices(&self) -> Option<&Notices> {
        match self {
            Self::Match(games) => Some(&games.notices),
            Self::Tune(tune) => Some(&tune.notices),
            _ => self.stages().last()?.report.notices(),
        }
    }

    pub(crate) fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a report is plain data")
    }
}

/// The result as the terminal shows it.
impl fmt::Display for Details {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Perft(perft) => perft.fmt(f),
            Self::Suite(suite) => suite.fmt(f),
            Self::Match(report) => report.fmt(f),
            Self::Tune(tune) => tune.fmt(f),
            Self::Test(test) => test.fmt(f),
            Self::Bisect(bisect) => bisect.fmt(f),
            Self::Build(build) => build.fmt(f),
        }
    }
}

impl From<Run> for Report {
    fn from(mut run: Run) -> Self {
        revisions::show_stop(&mut run);
        Self { details: serde_json::from_str(&run.details_json).ok(), run }
    }
}

impl Report {
    /// The time for which the run has worked.
    pub fn seconds(&self) -> f64 {
        self.run.elapsed_ms as f64 / 1000.0
    }

    /// The object that `--json` prints.
    pub fn to_json(&self) -> Value {
        let run = &self.run;
        let created = chrono::DateTime::from_timestamp_millis(run.created_ms);
        let mut object = json!({
            "run": run.id,
            "kind": run.kind,
            "status": run.status().word(),
            "seconds": self.seconds(),
            "title": run.title,
            "created": created.map(|time| time.to_rfc3339_opts(chrono::SecondsFormat::Secs, true)),
            "seed": run.seed,
            "priority": run.priority,
            "labels": run.labels.iter().collect::<std::collections::BTreeMap<_, _>>(),
            "progress": run.progress.as_ref().and_then(|progress| progress.fraction),
            "cause": Some(&run.cause).filter(|cause| !cause.is_empty()),
        });
        if let (Value::Object(fields), Ok(Value::Object(details))) =
            (&mut object, serde_json::from_str(&run.details_json))
        {
            fields.extend(details);
        }
        object
    }
}
