//! A test that belongs to a series.

use plyfleet_proto::v1::{Run, RunStatus, TestSpec};

use super::TestReport;
use crate::{Details, Report, StageReport, Statistics, SuiteReport, figures::elo};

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

    /// Whether it has passed or failed.
    pub fn has_verdict(&self) -> bool {
        matches!(self.run.status(), RunStatus::Passed | RunStatus::Failed)
    }
}

/// What the pages, the badge, the CSV and the gauges show, so that they all agree.
#[doc(hidden)]
impl Night {
    /// A night that has no report.
    pub fn planned(run: Run, spec: &TestSpec) -> Self {
        Self { run, test: TestReport::planned(spec) }
    }

    /// Its status, or what is worse than that status says.
    pub fn verdict(&self) -> String {
        if !self.test.regressions.is_empty() {
            "regression".into()
        } else if self.elo() == Some(f64::NEG_INFINITY) {
            "every game lost".into()
        } else {
            self.run.status().word()
        }
    }

    /// The results of its last match, if it has played all its stages.
    pub fn statistics(&self) -> Option<&Statistics> {
        Some(&self.test.last_match().filter(|_| self.test.is_complete())?.statistics)
    }

    /// Infinite if it lost or won every game.
    pub fn elo(&self) -> Option<f64> {
        let statistics = self.statistics()?;
        statistics.estimates.elo.or(Some((statistics.score()? - 0.5) * f64::INFINITY))
    }

    /// Its Elo in a few words, with or without the interval.
    pub fn elo_text(&self, with_interval: bool) -> Option<String> {
        Some(match self.elo()? {
            f64::NEG_INFINITY => "every game lost".into(),
            f64::INFINITY => "every game won".into(),
            _ if with_interval => self.statistics()?.elo_text(),
            value => elo(Some(value), None),
        })
    }

    /// Its test suite, if it has begun one.
    pub fn solved(&self) -> Option<&crate::SolveReport> {
        self.test.stages.iter().find_map(|stage| match &stage.report {
            Details::Solve(suite) => Some(suite),
            _ => None,
        })
    }

    /// The last suite that it began.
    pub fn suite(&self) -> Option<(&StageReport, &SuiteReport)> {
        self.test.stages.iter().rev().find_map(|stage| match &stage.report {
            Details::Suite(suite) => Some((stage, suite)),
            _ => None,
        })
    }
}
