//! What the scheduler knows of any kind of run: its outline, and the interface of its plan and fold.

use std::{collections::HashMap, ops::Range};

use plyfleet_proto::{
    Demand,
    v1::{EngineSpec, FinishedJob, Progress, RunStatus, Work},
};
use plyfleet_report::Details;
use serde::de::DeserializeOwned;

use super::{BadResult, Needs, OpenError, Pace, needs};

/// The contents of the artifacts that a run's [`Outline`] reads, by SHA-256.
pub(crate) type Inputs = HashMap<String, Vec<u8>>;

/// The spec of a kind of run, which has passed [`plyfleet_client::check`].
pub(super) trait RunKind {
    fn outline(&self) -> Result<Outline, OpenError>;

    /// Sets the run up, from its start or from what [`Logic::save`] gave. This may take seconds.
    fn open(
        &self,
        seed: u64,
        saved: Option<&str>,
        inputs: Inputs,
    ) -> Result<Box<dyn Logic>, OpenError>;
}

pub(super) fn restore<S: DeserializeOwned + Default>(saved: Option<&str>) -> Result<S, OpenError> {
    Ok(saved.map_or_else(|| Ok(S::default()), serde_json::from_str)?)
}

/// A worker's text, made fit for one line of a report.
pub(super) fn plain(text: &str, most_chars: usize) -> String {
    text.chars().take(most_chars).map(|c| if c.is_control() { ' ' } else { c }).collect()
}

/// What the scheduler and the store know of a run.
#[derive(Debug, Default)]
pub(crate) struct Outline {
    pub(crate) kind: &'static str,
    /// One line for lists and searches.
    pub(crate) title: String,
    pub(crate) needs: Needs,
    /// The history that it belongs to; empty for none.
    pub(crate) series: String,
    /// The artifacts that its plan reads.
    pub(crate) reads: Vec<String>,
    /// The artifacts that only its workers fetch.
    pub(crate) ships: Vec<String>,
    /// Every program that it starts. Of the revisions among them, the last is the base.
    pub(crate) engines: Vec<EngineSpec>,
}

impl Outline {
    /// That of a kind of run that release 0.1.0 lacks, with a core for each of an engine's threads.
    pub(super) fn of_engines(kind: &'static str, title: String, engines: &[EngineSpec]) -> Self {
        let cores = engines.iter().map(EngineSpec::threads).max().unwrap_or(1);
        let needs = Needs { cores, level: 1, ..Needs::default() };
        Self { kind, title, needs, ..Self::default() }.with_engines(engines)
    }

    /// Adds what it takes to run these engines.
    pub(super) fn with_engines(mut self, engines: &[EngineSpec]) -> Self {
        self.needs.external |= engines.iter().any(EngineSpec::is_external);
        // The check of a spec has refused engines whose platforms differ.
        self.needs.platform = engines.iter().find_map(EngineSpec::platform).map(String::from);
        self.needs.unix = engines.iter().any(needs::is_script);
        self.needs.level = engines.iter().map(needs::level_of).fold(self.needs.level, u32::max);
        self.needs.demand.include(Demand::of(engines));
        self.engines.extend_from_slice(engines);
        self.ships.extend(engines.iter().flat_map(EngineSpec::artifacts));
        self
    }

    pub(crate) fn artifacts(&self) -> impl Iterator<Item = &String> {
        self.reads.iter().chain(&self.ships)
    }
}

/// A run's plan and fold. The scheduler numbers the jobs as they are planned and folds each exactly once,
/// in that order, whatever order their results came in.
pub(crate) trait Logic: Send {
    /// The next job, or `None` if there is none to plan before more results are in. It also returns
    /// `None` once when it changes its [measure](Self::measure), since `pace` is of the one before.
    fn plan(&mut self, pace: &Pace) -> Option<NewJob>;

    /// Takes in the next job's result, and may ask for a follow-up job. A result that cannot be true
    /// is refused with the cause and changes nothing; another worker then does the job again.
    fn fold(&mut self, job: &FinishedJob) -> Result<Option<NewJob>, BadResult>;

    /// Whether it knows more of its folded jobs than fits in what it [saves](Self::save).
    fn needs_recall(&self) -> bool {
        false
    }

    /// If so, it is shown each of them again, in order, after it is opened.
    fn recall(&mut self, _job: &FinishedJob) {}

    /// In a run that has stages, the one that it is in.
    fn stage(&self) -> Option<Stage> {
        None
    }

    /// How much of the protocol the jobs that it now plans need, beyond its [`Outline`].
    fn level(&self) -> u32 {
        0
    }

    /// Whether the jobs that it now plans are for no lender.
    fn needs_trust(&self) -> bool {
        false
    }

    /// Changes whenever the sizes of its jobs get another measure, of which earlier speeds say nothing.
    fn measure(&self) -> u32 {
        self.stage().map_or(0, |stage| stage.place)
    }

    /// An ending that no further result can change.
    fn verdict(&self) -> Option<Ending>;

    /// The ending once every job is folded and there is none left to plan.
    fn conclusion(&self) -> Ending;

    /// The fraction, amount and unit; the scheduler adds the rates.
    fn progress(&self) -> Progress;

    fn details(&self) -> Details;

    /// The state of plan and fold as JSON. It is written with every step, so it stays small, and
    /// later releases have to read it.
    fn save(&self) -> String;

    /// Forgets every folded result but not what was planned, so that the jobs can be folded again.
    fn rewind(&mut self);
}

/// What the scheduler knows of a stage.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Stage {
    /// How many come before it.
    pub(crate) place: u32,
    /// For each of its jobs.
    pub(crate) cores: u32,
    /// The numbers of the jobs that are still wanted. Earlier ones are of stages that are decided.
    /// Later ones were planned from results that are purged. Store format 3 does not tell.
    pub(crate) jobs: Option<Range<u64>>,
}

#[derive(Debug, Default)]
pub(crate) struct NewJob {
    /// How much work it holds, in the measure that its kind gives to [`Pace`].
    pub(crate) size: u64,
    pub(crate) work: Work,
    /// Comes back to the fold, and is hidden from the worker.
    pub(crate) note: Vec<u8>,
    /// Workers that get it only if there is no other.
    pub(crate) avoid: Vec<i64>,
    /// The same, but another that has just left is waited for.
    pub(crate) failed_on: Vec<i64>,
    /// The speed class of the workers for which it is sized. The scheduler fills it in.
    pub(crate) class: usize,
}

impl NewJob {
    pub(super) fn of(size: u64, kind: plyfleet_proto::v1::work::Kind) -> Self {
        Self { size, work: Work { kind: Some(kind), ..Work::default() }, ..Self::default() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Ending {
    pub(crate) status: RunStatus,
    pub(crate) cause: String,
    pub(crate) bad_input: bool,
}

impl Ending {
    pub(crate) fn error(cause: String) -> Self {
        Self { cause, ..RunStatus::Error.into() }
    }

    pub(super) fn failed(cause: String) -> Self {
        Self { cause, ..RunStatus::Failed.into() }
    }

    pub(crate) fn bad_input(cause: String) -> Self {
        Self { bad_input: true, ..Self::error(cause) }
    }
}

impl From<RunStatus> for Ending {
    fn from(status: RunStatus) -> Self {
        Self { status, cause: String::new(), bad_input: false }
    }
}
