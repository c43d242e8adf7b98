//! The reports of `test` and `bisect`, which hold one report for each of their stages.

use std::fmt;

use plyfleet_proto::v1::GitProgram;
use serde::{Deserialize, Serialize};

use super::{Details, MatchReport, Speed};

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
    /// A run's status; `running` also in a run that has stopped there.
    pub(crate) status: String,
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
    /// The stages that have begun.
    pub stages: Vec<StageReport>,
    /// The names of those that have not.
    pub(crate) later_stages: Vec<String>,
    /// The history that it is a night of.
    pub(crate) series: Option<String>,
    /// The commit of the night before.
    pub(crate) previous_commit: Option<String>,
    /// Each way in which this night is worse than those before, in words.
    pub(crate) regressions: Vec<String>,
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
        let subject = subject.chars().take(200).map(|c| if c.is_control() { ' ' } else { c });
        Self { commit: commit.to_owned(), subject: subject.collect() }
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
}

impl TestReport {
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
            let build = self.build();
            build
                .and_then(|it| it.speed)
                .iter()
                .try_for_each(|speed| writeln!(f, "Speed: {speed}"))?;
            build.and_then(|it| it.bench).iter().try_for_each(|nodes| writeln!(f, "Bench: {nodes}"))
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
        writeln!(f, "Candidate: {}\nBase:      {}\n", self.candidate, self.base)?;
        self.stages
            .iter()
            .try_for_each(|stage| writeln!(f, "{:8} {}", stage.name, stage.status))?;
        self.later_stages.iter().try_for_each(|name| writeln!(f, "{name:8} not run"))?;
        for stage in &self.stages {
            match &stage.report {
                Details::Match(games) => {
                    games.faults.iter().try_for_each(|fault| write!(f, "\n{fault}"))?
                }
                report if !stage.is_good() => write!(f, "\n{report}")?,
                _ => {}
            }
        }
        let since =
            self.previous_commit.as_deref().and_then(|commit| commit.get(..8)).unwrap_or("?");
        for regression in &self.regressions {
            writeln!(f, "\nREGRESSION in {since}..{}: {regression}", self.candidate.short())?;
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
                stage.status
            )?;
        }
        let Some(culprit) = &self.first_bad else {
            return writeln!(f, "\n{} commits are still suspect", self.suspects);
        };
        let evidence = self.stages.iter().rfind(|stage| stage.commit == culprit.commit);
        evidence.iter().try_for_each(|stage| write!(f, "\n{}", stage.report))?;
        writeln!(f, "\nThe first bad commit is {} {}", culprit.commit, culprit.subject)
    }
}
