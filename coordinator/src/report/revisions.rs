//! The reports of `test` and `bisect`, which hold one report for each of their stages.

use std::fmt;

use plyfleet_proto::v1::{GitProgram, Run, RunStatus, TestSpec};
use serde::{Deserialize, Serialize};

use super::{Details, MatchReport, Regression, Speed, figures::counted};
use crate::stats::Counts;

/// A commit.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Revision {
    /// Its full hash; empty until a schedule's branch has been looked up.
    pub(crate) commit: String,
    /// The first line of its message.
    pub(crate) subject: String,
}

/// One stage, finished or not.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StageReport {
    /// Such as `build`, `perft` or `stc`.
    pub name: String,
    /// The commit that it tests, in a bisection.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub commit: String,
    /// A run's status. It is stored as `running` also in a run that has stopped there.
    pub(crate) status: String,
    /// Why it has ended without a verdict, or has failed without one.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) cause: String,
    /// What it found, as the report of a run of its kind.
    pub report: Details,
}

/// A build and bench.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct BuildReport {
    /// The candidate, as the worker found it.
    #[serde(flatten)]
    pub(crate) revision: Revision,
    /// The nodes of the candidate's bench, if it has one.
    pub(crate) bench: Option<u64>,
    /// Its speed beside the base's.
    pub(crate) speed: Option<Speed>,
    /// Why it failed, with the log.
    pub(crate) failure: Option<String>,
}

/// A revision's way through the stages.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TestReport {
    /// What is tested.
    pub(crate) candidate: Revision,
    /// What it is compared with.
    pub(crate) base: Revision,
    /// How the base was chosen.
    pub(crate) base_choice: Option<String>,
    /// What else a reader of the result should know.
    #[serde(default)]
    pub(crate) notes: Vec<String>,
    /// The candidate's commit date, in seconds since 1970.
    pub(crate) commit_time: Option<i64>,
    /// The stages that have begun.
    pub stages: Vec<StageReport>,
    /// The names of those that have not.
    pub(crate) later_stages: Vec<String>,
    /// The history that it is a night of.
    pub(crate) series: Option<String>,
    /// The night that it repeats.
    pub(crate) rerun_of: Option<i64>,
    /// Where its regressions' range begins, or else the commit of the night before.
    pub(crate) previous_commit: Option<String>,
    /// Each way in which this night is worse than those before, in words.
    pub(crate) regressions: Vec<String>,
    /// The same, each with its kind and its own range.
    #[serde(default)]
    pub(super) regression_details: Vec<Regression>,
}

/// What lists and searches know a test by, once it has its commit.
pub(crate) struct Listing {
    pub(crate) title: String,
    pub(crate) search: String,
}

/// The search for a first bad commit.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BisectReport {
    /// The first bad commit, once it is found.
    pub(crate) first_bad: Option<Revision>,
    /// How many commits it may still be.
    pub(crate) suspects: u64,
    /// The stage that the bad commit fails, once that is known.
    pub(crate) criterion: Option<String>,
    /// Every stage so far, of every commit.
    pub stages: Vec<StageReport>,
}

impl Revision {
    /// The first eight digits of its hash.
    pub(crate) fn short(&self) -> &str {
        self.commit.get(..8).unwrap_or("?")
    }

    pub(crate) fn new(commit: &str, subject: &str) -> Self {
        Self { commit: commit.to_owned(), subject: plain_line(subject, 200) }
    }
}

fn plain_line(text: &str, most_chars: usize) -> String {
    text.chars().take(most_chars).map(|c| if c.is_control() { ' ' } else { c }).collect()
}

/// Gives the unfinished stage of a run that is not running the run's own status.
pub(super) fn show_stop(run: &mut Run) {
    if run.status() != RunStatus::Running && ["test", "bisect"].contains(&run.kind.as_str()) {
        // Within a JSON string these quotes would be escaped, so only the field matches.
        let status = format!(r#""status":"{}""#, run.status().word());
        run.details_json = run.details_json.replace(r#""status":"running""#, &status);
    }
}

impl From<&GitProgram> for Revision {
    fn from(git: &GitProgram) -> Self {
        Self::new(&git.commit, &git.subject)
    }
}

impl fmt::Display for Revision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.short(), self.subject)
    }
}

impl StageReport {
    /// Whether it has ended without a fault.
    pub fn is_good(&self) -> bool {
        self.status == "passed" || self.status == "done"
    }

    /// Its status, with the cause if there is one.
    pub(crate) fn outcome(&self) -> String {
        match self.cause.as_str() {
            "" => self.status.clone(),
            cause => format!("{}: {cause}", self.status),
        }
    }
}

impl TestReport {
    /// The report of a test that has not begun.
    pub(crate) fn planned(spec: &TestSpec) -> Self {
        let given = |text: &String| Some(text.clone()).filter(|text| !text.is_empty());
        let names = spec.stages.iter().map(|stage| stage.name.clone());
        Self {
            candidate: spec.candidate.as_ref().map(Revision::from).unwrap_or_default(),
            base: spec.base.as_ref().map(Revision::from).unwrap_or_default(),
            base_choice: given(&plain_line(&spec.base_choice, 500)),
            notes: spec.notes.iter().take(16).map(|note| plain_line(note, 500)).collect(),
            commit_time: spec.commit_time,
            stages: Vec::new(),
            later_stages: ["build".to_owned()].into_iter().chain(names).collect(),
            series: given(&spec.series),
            rerun_of: Some(spec.rerun_of).filter(|&run| run != 0),
            previous_commit: spec.baseline.as_ref().and_then(|baseline| given(&baseline.commit)),
            regressions: Vec::new(),
            regression_details: Vec::new(),
        }
    }

    /// Such as `main: 1a2b3c4d vs 5e6f7a8b Prune more`. The two are named as given.
    pub(crate) fn title(&self, candidate: &str, base: &str) -> String {
        let series = self.series.as_ref().map(|name| format!("{name}: ")).unwrap_or_default();
        format!("{series}{candidate} vs {base} {}", self.candidate.subject).trim_end().into()
    }

    pub(crate) fn listing(&self) -> Option<Listing> {
        if self.candidate.commit.is_empty() || self.base.commit.is_empty() || self.stages.is_empty()
        {
            return None;
        }
        let title = self.title(self.candidate.short(), self.base.short());
        let mut search = format!("{title} {}", self.candidate.commit);
        let starts = self.regression_details.iter().map(|regression| &regression.since);
        for since in starts.chain([&self.previous_commit]).flatten() {
            search += &format!(" {}", self.range(Some(since)));
        }
        Some(Listing { title, search })
    }

    /// The name of each stage that has a result, and whether it has failed.
    pub(crate) fn stage_results(&self) -> impl Iterator<Item = (&str, bool)> {
        let ended = self.stages.iter().filter(|stage| stage.is_good() || stage.status == "failed");
        ended.map(|stage| (stage.name.as_str(), !stage.is_good()))
    }

    /// Whether every stage has been passed or played to its end.
    pub(crate) fn is_complete(&self) -> bool {
        self.later_stages.is_empty() && self.stages.iter().all(StageReport::is_good)
    }

    /// The pairs that count in the last match of a complete test.
    pub(crate) fn final_pairs(&self) -> Option<[u64; 5]> {
        match self.last_match()?.statistics.evidence() {
            Counts::Pairs(pairs) if self.is_complete() => Some(pairs),
            _ => None,
        }
    }

    /// The candidate's bench speed beside the base's.
    pub(crate) fn speed(&self) -> Option<Speed> {
        self.build()?.speed
    }

    /// What the first stage found.
    pub(crate) fn build(&self) -> Option<&BuildReport> {
        let Details::Build(build) = &self.stages.first()?.report else { return None };
        Some(build)
    }

    /// The last match that has begun.
    pub(crate) fn last_match(&self) -> Option<&MatchReport> {
        self.stages.iter().rev().find_map(|stage| match &stage.report {
            Details::Match(games) => Some(&**games),
            _ => None,
        })
    }

    /// The lines to paste into a commit message.
    pub(crate) fn block(&self) -> impl fmt::Display {
        fmt::from_fn(|f| {
            for stage in &self.stages {
                let Details::Match(games) = &stage.report else { continue };
                writeln!(f, "{} {}:", stage.name.to_uppercase(), stage.status)?;
                let block = games.block().to_string();
                block
                    .lines()
                    .filter(|line| !line.starts_with("--"))
                    .try_for_each(|line| writeln!(f, "{line}"))?;
                games
                    .statistics
                    .sprt
                    .iter()
                    .try_for_each(|sprt| writeln!(f, "Model: {}", sprt.test.model))?;
                writeln!(f)?;
            }
            self.speed().iter().try_for_each(|speed| writeln!(f, "Speed: {speed}"))?;
            let bench = self.build().and_then(|build| build.bench);
            bench.iter().try_for_each(|nodes| writeln!(f, "Bench: {nodes}"))
        })
    }
}

impl fmt::Display for BuildReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.failure.iter().try_for_each(|failure| writeln!(f, "{failure}"))
    }
}

impl fmt::Display for TestReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Candidate: {}\nBase:      {}", self.candidate, self.base)?;
        self.base_choice.iter().try_for_each(|choice| writeln!(f, "           ({choice})"))?;
        self.rerun_of.iter().try_for_each(|run| writeln!(f, "Rerun of:  run {run}"))?;
        self.notes.iter().try_for_each(|note| writeln!(f, "Note:      {note}"))?;
        writeln!(f)?;
        self.stages
            .iter()
            .try_for_each(|stage| writeln!(f, "{:8} {}", stage.name, stage.outcome()))?;
        self.later_stages.iter().try_for_each(|name| writeln!(f, "{name:8} not run"))?;
        for stage in &self.stages {
            match &stage.report {
                Details::Match(games) => {
                    games.faults.iter().try_for_each(|fault| write!(f, "\n{fault}"))?;
                    for (_, notice) in games.notices.iter() {
                        writeln!(f, "Warning: stage {}: {notice}", stage.name)?;
                    }
                }
                report if !stage.is_good() => write!(f, "\n{report}")?,
                _ => {}
            }
        }
        for regression in self.regression_lines() {
            writeln!(f, "\nREGRESSION in {regression}")?;
        }
        write!(f, "\n{}", self.block())
    }
}

impl fmt::Display for BisectReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_telling = |stage: &&StageReport| !stage.is_good() || stage.name != "build";
        for stage in self.stages.iter().filter(is_telling) {
            writeln!(
                f,
                "{} {:8} {}",
                stage.commit.get(..8).unwrap_or("?"),
                stage.name,
                stage.outcome()
            )?;
        }
        let Some(culprit) = &self.first_bad else {
            return writeln!(f, "\nStill suspect: {}", counted(self.suspects, "commit"));
        };
        let evidence = self.stages.iter().rfind(|stage| stage.commit == culprit.commit);
        evidence.iter().try_for_each(|stage| write!(f, "\n{}", stage.report))?;
        writeln!(f, "\nThe first bad commit is {} {}", culprit.commit, culprit.subject)
    }
}
