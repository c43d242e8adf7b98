//! The report of a test, which holds one report for each of its stages.

mod night;
mod regression;
mod renderings;

use plyfleet_proto::v1::{RunStatus, TestSpec};
use serde::{Deserialize, Serialize};

use super::{BuildReport, Details, MatchReport, Revision, StageReport, stages::plain_line};
use crate::{Speed, stats::Counts};
pub use {
    night::Night,
    regression::{Regression, RegressionKind},
};

/// A revision's way through the stages.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TestReport {
    /// What is tested.
    pub candidate: Revision,
    /// What it is compared with.
    pub base: Revision,
    /// How the base was chosen.
    pub base_choice: Option<String>,
    /// What else a reader of the result should know.
    #[serde(default)]
    pub notes: Vec<String>,
    /// The candidate's commit date, in seconds since 1970.
    pub commit_time: Option<i64>,
    /// The changes that were not committed, if the candidate is a working tree.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub diff: String,
    /// The stages that have begun.
    pub stages: Vec<StageReport>,
    /// The names of those that have not.
    pub later_stages: Vec<String>,
    /// The history that it is a night of.
    pub series: Option<String>,
    /// The night that it repeats.
    pub rerun_of: Option<i64>,
    /// Where its regressions' range begins, or else the commit of the night before.
    pub previous_commit: Option<String>,
    /// Each way in which this night is worse than those before, in words.
    pub regressions: Vec<String>,
    /// The same, each with its kind and its own range.
    #[serde(default)]
    regression_details: Vec<Regression>,
}

impl TestReport {
    /// The report of a test that has not begun.
    #[doc(hidden)]
    pub fn planned(spec: &TestSpec) -> Self {
        let given = |text: &String| Some(text.clone()).filter(|text| !text.is_empty());
        let names = spec.stages.iter().map(|stage| stage.name.clone());
        Self {
            candidate: spec.candidate.as_ref().map(Revision::from).unwrap_or_default(),
            base: spec.base.as_ref().map(Revision::from).unwrap_or_default(),
            base_choice: given(&plain_line(&spec.base_choice, 500)),
            notes: spec.notes.iter().take(16).map(|note| plain_line(note, 500)).collect(),
            commit_time: spec.commit_time,
            diff: spec.diff.clone(),
            stages: Vec::new(),
            later_stages: [StageReport::BUILD.to_owned()].into_iter().chain(names).collect(),
            series: given(&spec.series),
            rerun_of: Some(spec.rerun_of).filter(|&run| run != 0),
            previous_commit: spec.baseline.as_ref().and_then(|baseline| given(&baseline.commit)),
            regressions: Vec::new(),
            regression_details: Vec::new(),
        }
    }

    /// Such as `main: 1a2b3c4d vs 5e6f7a8b Prune more`. The two are named as given.
    #[doc(hidden)]
    pub fn title(&self, candidate: &str, base: &str) -> String {
        let series = self.series.as_ref().map(|name| format!("{name}: ")).unwrap_or_default();
        let subject = match (&self.candidate.net, &self.base.net) {
            (Some(net), other) if other.as_ref() != Some(net) => {
                format!("{net} against {}", other.as_deref().unwrap_or("the default network"))
            }
            _ => self.candidate.subject.clone(),
        };
        format!("{series}{candidate} vs {base} {subject}").trim_end().into()
    }

    /// What to do about a candidate whose bench is that of its base, if it is.
    #[doc(hidden)]
    pub fn bench_hint(&self) -> Option<&'static str> {
        self.build().filter(|it| {
            it.bench.is_some() && it.bench == it.base_bench && self.series.is_none()
        })?;
        if self.candidate.net != self.base.net {
            return Some(
                "the benches are equal although the networks differ; does the build use EVALFILE?",
            );
        }
        (self.candidate.commit != self.base.commit).then_some(
            "the benches are equal, so the search may be unchanged; `plyfleet speed` tells sooner whether it is faster",
        )
    }

    /// The name of each stage that has a result, and whether it has failed.
    #[doc(hidden)]
    pub fn stage_results(&self) -> impl Iterator<Item = (&str, bool)> {
        let ended =
            self.stages.iter().filter(|stage| stage.is_good() || stage.status == RunStatus::Failed);
        ended.map(|stage| (stage.name.as_str(), !stage.is_good()))
    }

    /// Whether every stage has been passed or played to its end.
    pub fn is_complete(&self) -> bool {
        self.later_stages.is_empty() && self.stages.iter().all(StageReport::is_good)
    }

    /// The pairs that count in the last match of a complete test.
    #[doc(hidden)]
    pub fn final_pairs(&self) -> Option<[u64; 5]> {
        match self.last_match()?.statistics.evidence() {
            Counts::Pairs(pairs) if self.is_complete() => Some(pairs),
            _ => None,
        }
    }

    /// The candidate's bench speed beside the base's.
    pub fn speed(&self) -> Option<Speed> {
        self.build()?.speed
    }

    /// What the first stage found.
    pub fn build(&self) -> Option<&BuildReport> {
        let Details::Build(build) = &self.stages.first()?.report else { return None };
        Some(build)
    }

    /// The last match that has begun.
    pub fn last_match(&self) -> Option<&MatchReport> {
        self.stages.iter().rev().find_map(|stage| match &stage.report {
            Details::Match(games) => Some(&**games),
            _ => None,
        })
    }
}
