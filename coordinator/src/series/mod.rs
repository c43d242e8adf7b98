//! A series: nights of one test against a fixed base, in the order of their commits.

mod baseline;
mod history;
mod regressions;

use plyfleet_proto::v1::{Run, RunStatus};

use crate::report::{Details, Report, TestReport};
pub(crate) use {history::History, regressions::regressions};

/// One test of a series.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Night {
    /// Its run.
    pub run: Run,
    /// What it found.
    pub test: TestReport,
}

impl Night {
    /// The night that a run was, unless it has no verdict or was skipped.
    pub fn of(run: Run) -> Option<Self> {
        Self::so_far(run).filter(Self::has_verdict)
    }

    /// The night that a run is, with or without a verdict, unless it has no report or was skipped.
    pub fn so_far(run: Run) -> Option<Self> {
        let Report { run, details: Some(Details::Test(test)) } = run.into() else { return None };
        test.series.is_some().then_some(Self { run, test: *test })
    }

    /// The commit that it tests; empty until a schedule's branch has been looked up.
    pub fn commit(&self) -> &str {
        &self.test.candidate.commit
    }

    /// That commit's date in seconds since 1970, if it is known. A date after the night's own comes
    /// from a wrong clock, and gives way to that.
    pub fn commit_time(&self) -> Option<i64> {
        Some(self.test.commit_time?.min(self.run.created_ms / 1000))
    }

    pub(crate) fn has_verdict(&self) -> bool {
        matches!(self.run.status(), RunStatus::Passed | RunStatus::Failed)
    }
}
