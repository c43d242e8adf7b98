//! The kinds of run. Each is a [`Logic`]: a plan and a fold that are pure functions of the spec
//! and the results, with no SQL and no clock.

mod counts;
pub(crate) mod matches;
mod needs;
mod pace;
mod perft;
mod probe;
mod revisions;
mod speed;
mod suite;
mod tune;

use std::collections::HashMap;

use plyfleet_proto::v1::{
    EngineSpec, FinishedJob, Progress, RunSpec, RunStatus, Work, run_spec::Kind,
};
use serde::de::DeserializeOwned;

use crate::report::Details;
use revisions::{Staged, bisect::Bisect, test::Test};
pub(crate) use {needs::Needs, pace::Pace, speed::JobSpeed};

/// The contents of the artifacts that a run's [`Outline`] reads, by SHA-256.
pub(crate) type Inputs = HashMap<String, Vec<u8>>;

/// Checks a spec quickly, and says what the scheduler has to know of it.
pub(crate) fn outline(spec: &RunSpec) -> Result<Outline, String> {
    match spec.kind.as_ref().ok_or(UNKNOWN_KIND)? {
        Kind::Perft(perft) => probe::outline(perft::outline(perft)?, perft.subject.as_ref()),
        Kind::Suite(suite) => probe::outline(suite::outline(suite)?, suite.subject.as_ref()),
        Kind::Match(spec) => matches::outline(spec),
        Kind::Tune(tune) => tune::outline(tune),
        Kind::Test(test) => revisions::test::outline(test),
        Kind::Bisect(bisect) => revisions::bisect::outline(bisect),
    }
}

/// Sets a run up, from its start or from what [`Logic::save`] gave. This may take seconds.
pub(crate) fn open(
    spec: &RunSpec,
    saved: Option<&str>,
    inputs: Inputs,
) -> Result<Box<dyn Logic>, String> {
    Ok(match spec.kind.as_ref().ok_or(UNKNOWN_KIND)? {
        Kind::Perft(perft) if let Some(subject) = &perft.subject => {
            Box::new(probe::Probing::of_perft(perft, subject, restore(saved)?)?)
        }
        Kind::Suite(suite) if let Some(subject) = &suite.subject => {
            Box::new(probe::Probing::of_suite(suite, subject, restore(saved)?, &inputs)?)
        }
        Kind::Tune(tune) => Box::new(tune::Tune::open(tune, spec.seed, restore(saved)?, &inputs)?),
        Kind::Test(test) => {
            Box::new(Staged::open(Test(test.clone()), spec.seed, restore(saved)?, inputs))
        }
        Kind::Bisect(bisect) => {
            Box::new(Staged::open(Bisect(bisect.clone()), spec.seed, restore(saved)?, inputs))
        }
        Kind::Perft(perft) => Box::new(perft::Perft::open(perft, spec.seed, restore(saved)?)?),
        Kind::Match(games) => {
            Box::new(matches::Match::open(games, spec.seed, restore(saved)?, &inputs)?)
        }
        Kind::Suite(suite) => {
            Box::new(suite::Suite::open(suite, spec.seed, restore(saved)?, &inputs)?)
        }
    })
}

/// The spec with a new limit on its pairs, for `resume --rounds`.
pub(crate) fn with_rounds(mut spec: RunSpec, rounds: u64) -> Result<RunSpec, String> {
    let Some(Kind::Match(games)) = &mut spec.kind else {
        return Err("only a match has rounds".into());
    };
    matches::extend(games, rounds).map(|()| spec)
}

const UNKNOWN_KIND: &str = "this coordinator does not know that kind of run; upgrade it";

fn restore<S: DeserializeOwned + Default>(saved: Option<&str>) -> Result<S, String> {
    let state = saved.map_or_else(|| Ok(S::default()), serde_json::from_str);
    state.map_err(|error| format!("the run's saved state is unreadable: {error}"))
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
    /// Its fold asks for follow-up jobs, so it cannot be replayed after a purge.
    pub(crate) has_follow_ups: bool,
}

impl Outline {
    /// Adds what it takes to run these engines.
    fn with_engines(mut self, engines: &[EngineSpec]) -> Self {
        self.needs.external |= engines.iter().any(EngineSpec::is_external);
        self.needs.platform = engines.iter().find_map(EngineSpec::platform).map(String::from);
        self.ships.extend(engines.iter().flat_map(EngineSpec::artifacts));
        self
    }

    pub(crate) fn artifacts(&self) -> impl Iterator<Item = &String> {
        self.reads.iter().chain(&self.ships)
    }
}

/// One kind of run. The scheduler numbers the jobs as they are planned and folds each exactly once,
/// in that order, whatever order their results came in.
pub(crate) trait Logic: Send {
    /// The next job, or `None` if there is none to plan before more results are in.
    fn plan(&mut self, pace: &Pace) -> Option<NewJob>;

    /// Takes in the next job's result, and may ask for a follow-up job. A result that cannot be true
    /// is refused with the cause and changes nothing; another worker then does the job again.
    fn fold(&mut self, job: &FinishedJob) -> Result<Option<NewJob>, String>;

    /// Whether it knows more of its folded jobs than fits in what it [saves](Self::save).
    fn needs_recall(&self) -> bool {
        false
    }

    /// If so, it is shown each of them again, in order, after it is opened.
    fn recall(&mut self, _job: &FinishedJob) {}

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

#[derive(Debug, Default)]
pub(crate) struct NewJob {
    /// How much work it holds, in the measure that its kind gives to [`Pace`].
    pub(crate) size: u64,
    pub(crate) work: Work,
    /// Comes back to the fold, and is hidden from the worker.
    pub(crate) note: Vec<u8>,
    /// Workers that get it only if there is no other.
    pub(crate) avoid: Vec<i64>,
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

    pub(crate) fn bad_input(cause: String) -> Self {
        Self { bad_input: true, ..Self::error(cause) }
    }
}

impl From<RunStatus> for Ending {
    fn from(status: RunStatus) -> Self {
        Self { status, cause: String::new(), bad_input: false }
    }
}
