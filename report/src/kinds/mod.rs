//! The kinds of run. Each module holds one kind's report, with all its renderings.

mod bisect;
mod build;
mod check;
mod counts;
mod datagen;
mod matches;
mod perft;
mod solve;
mod speed;
mod stages;
mod suite;
mod test;
mod tune;

use std::fmt;

use plyfleet_proto::v1::{Progress, RunStatus};
use quick_junit::TestCase;
use serde::{Deserialize, Serialize};

use crate::html::{Html, Links};
pub use {
    bisect::*, build::*, check::*, counts::*, datagen::*, matches::*, perft::*, solve::*, speed::*,
    stages::*, suite::*, test::*, tune::*,
};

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
    Solve(SolveReport),
    Speed(SpeedReport),
    Check(CheckReport),
    Datagen(Box<DatagenReport>),
}

impl Details {
    /// What every kind of run can tell.
    #[doc(hidden)]
    pub fn findings(&self) -> &dyn Findings {
        match self {
            Self::Perft(report) => report,
            Self::Suite(report) => report,
            Self::Match(report) => &**report,
            Self::Tune(report) => report,
            Self::Test(report) => &**report,
            Self::Bisect(report) => report,
            Self::Build(report) => report,
            Self::Solve(report) => report,
            Self::Speed(report) => report,
            Self::Check(report) => report,
            Self::Datagen(report) => &**report,
        }
    }

    /// The findings in one line.
    pub fn headline(&self) -> String {
        self.findings().headline().join(", ")
    }

    /// The stages that have begun, if it is a run that has stages.
    pub fn stages(&self) -> &[StageReport] {
        self.findings().stages()
    }

    /// The warnings about the games that it plays, or plays in its latest stage.
    pub fn notices(&self) -> Option<&Notices> {
        self.findings().notices().or_else(|| self.stages().last()?.report.notices())
    }

    /// Gives `progress` what lists show of it.
    #[doc(hidden)]
    pub fn add_figures_to(&self, progress: &mut Progress) {
        if let Some(stage) = self.stages().last() {
            progress.stage.clone_from(&stage.name);
        }
        let mut latest_first = self.stages().iter().rev().map(|stage| &stage.report).chain([self]);
        if let Some(Self::Match(games)) = latest_first.find(|it| matches!(it, Self::Match(_))) {
            let Statistics { estimates, sprt, .. } = &games.statistics;
            (progress.elo, progress.elo_error) = (estimates.elo, estimates.elo_error);
            (progress.games, progress.llr) = (Some(games.total_games()), sprt.map(|it| it.llr));
        } else if let Self::Datagen(data) = self {
            progress.games = Some(data.games);
        } else {
            progress.games = self.findings().counted_games();
        }
    }

    /// The JSON in which a run carries it.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a report is plain data")
    }
}

/// The result as the terminal shows it.
impl fmt::Display for Details {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.findings().fmt(f)
    }
}

/// The report of a kind of run, as the rest of plyfleet sees it. `Display` is the terminal's text.
#[doc(hidden)]
pub trait Findings: fmt::Display {
    /// Its main figures, each in a few words.
    fn headline(&self) -> Vec<String>;

    /// Its part of the run's page.
    fn html(&self, links: Links) -> Html;

    /// Its JUnit cases, besides the one for the whole run.
    fn junit_cases(&self, _class: &str) -> Vec<TestCase> {
        Vec::new()
    }

    /// What a Markdown summary shows above the terminal's text.
    fn markdown(&self) -> String {
        String::new()
    }

    /// The lines of a webhook's message; `None` if a run that ended so is no news.
    fn announcement(&self, _status: RunStatus) -> Option<Vec<String>> {
        let headline = self.headline().join(", ");
        Some(Vec::from_iter((!headline.is_empty()).then_some(headline)))
    }

    /// Whether it is worse than the runs before it in its series.
    fn is_regression(&self) -> bool {
        false
    }

    /// A better title and more search words than the run had when it was submitted.
    fn listing(&self) -> Option<Listing> {
        None
    }

    fn stages(&self) -> &[StageReport] {
        &[]
    }

    fn notices(&self) -> Option<&Notices> {
        None
    }

    /// Whether the terminal's text includes those.
    fn shows_notices(&self) -> bool {
        true
    }

    /// How many games count, if it plays games itself. Its jobs may hold more.
    fn counted_games(&self) -> Option<u64> {
        None
    }

    /// Whether a worker of this name has played any of them.
    fn has_games_of(&self, _worker: &str) -> bool {
        true
    }

    /// The forfeits that are worth a warning while the run goes on.
    fn faults(&self) -> &[FaultReport] {
        &[]
    }

    /// The wrong counts that are worth showing while the run goes on.
    fn wrong_counts(&self) -> &[SuiteFailure] {
        &[]
    }
}

/// What lists and searches know a run by.
#[doc(hidden)]
pub struct Listing {
    pub title: String,
    pub search: String,
}
