//! Runs that take revisions through stages: `test` and `bisect`.
//!
//! Each stage is an ordinary kind of run inside the outer one, and a [`StagePlan`] picks the next from
//! those before. So the whole chain lives in the coordinator, and is paused, resumed and shared like
//! any other run.

mod build;

use plyfleet_client::stage_run;
use plyfleet_proto::v1::{
    BuildWork, FinishedJob, GitProgram, Progress, RunStatus, Stage, run_spec::Kind, stage,
};
use plyfleet_report::{Details, StageReport, figures::counted};
use serde::{Deserialize, Serialize};

use super::{
    BadResult, Ending, Inputs, JobSpeed, Logic, Needs, NewJob, OpenError, Outline, Pace, restore,
    run_kind,
};
use build::Build;

pub(super) enum Step {
    Build { commit: String, work: BuildWork },
    Run { commit: String, name: String, kind: Box<Kind> },
    End(Ending),
}

impl Step {
    /// A stage of the spec, for a candidate and a base.
    pub(super) fn run(stage: &Stage, commit: String, revisions: [&GitProgram; 2]) -> Self {
        match stage_run(stage, revisions) {
            Ok(kind) => Self::Run { commit, name: stage.name.clone(), kind: kind.into() },
            Err(cause) => Self::End(Ending::bad_input(cause.to_string())),
        }
    }
}

/// What makes a kind of run out of stages.
pub(super) trait StagePlan: Send {
    /// What follows the stages that have ended.
    fn next(&self, ended: &[EndedStage]) -> Step;

    /// The report. `stages` has those that have `ended`, and perhaps one that is running.
    fn details(&self, ended: &[EndedStage], stages: Vec<StageReport>) -> Details;
}

/// A stage that is over, as the fold keeps it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct EndedStage {
    pub(super) name: String,
    #[serde(default)]
    pub(super) commit: String,
    #[serde(with = "plyfleet_report::status_word")]
    pub(super) status: RunStatus,
    #[serde(default)]
    pub(super) cause: String,
    #[serde(rename = "report")]
    pub(super) details: Details,
}

impl EndedStage {
    pub(super) fn is_good(&self) -> bool {
        self.status.is_good()
    }

    pub(super) fn report(&self) -> StageReport {
        StageReport::new(&self.name, &self.commit, self.status, &self.cause, self.details.clone())
    }
}

pub(super) fn has_match(stages: &[Stage]) -> bool {
    stages.iter().any(|stage| matches!(stage.kind, Some(stage::Kind::Match(_))))
}

/// What all the stages need together.
pub(super) fn outline(
    kind: &'static str,
    title: String,
    stages: &[Stage],
    revisions: &[&GitProgram],
) -> Result<Outline, OpenError> {
    let needs = Needs { external: true, ..Needs::default() };
    let mut all = Outline { kind, title, needs, has_follow_ups: true, ..Outline::default() };
    all.ships.extend(revisions.iter().flat_map(|revision| revision.artifacts()));
    for stage in stages {
        let one = run_kind(&stage_run(stage, [revisions[0], revisions[1]])?).outline()?;
        all.needs.cores = all.needs.cores.max(one.needs.cores);
        all.reads.extend(one.reads);
        all.ships.extend(one.ships);
    }
    all.ships.sort();
    all.ships.dedup();
    Ok(all)
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct State {
    ended: Vec<EndedStage>,
    /// The rest is of the stage that follows those.
    saved: Option<String>,
    unfolded_jobs: u64,
    /// Kinds measure their jobs differently, so each stage is timed by itself.
    #[serde(flatten)]
    speed: JobSpeed,
}

struct RunningStage {
    name: String,
    commit: String,
    logic: Box<dyn Logic>,
}

impl RunningStage {
    /// How it ends, unless it is in error and stays as it is, to be resumed.
    fn close(&self, ending: &Ending) -> Option<EndedStage> {
        let (mut status, mut cause) = (ending.status, ending.cause.clone());
        let details = self.logic.details();
        if let Details::Match(games) = &details {
            let played = games.statistics.games;
            // Outside a test, an engine that forfeits every game is bad input.
            if played > 0 && games.engines[0].faults.values().sum::<u64>() == played {
                (status, cause) = (RunStatus::Failed, "the candidate forfeits every game".into());
            } else if status == RunStatus::Undecided && cause.is_empty() {
                cause = format!("it ran out of rounds after {}", counted(played, "game"));
            }
        }
        let (name, commit) = (self.name.clone(), self.commit.clone());
        (status != RunStatus::Error).then_some(EndedStage { name, commit, status, cause, details })
    }
}

pub(super) struct Staged<P> {
    plan: P,
    seed: u64,
    inputs: Inputs,
    state: State,
    current: Result<RunningStage, Ending>,
}

impl<P: StagePlan> Staged<P> {
    pub(super) fn open(plan: P, seed: u64, state: State, inputs: Inputs) -> Self {
        let current = Self::begin(&plan, seed, &state, &inputs);
        Self { plan, seed, inputs, state, current }
    }

    fn begin(plan: &P, seed: u64, state: &State, inputs: &Inputs) -> Result<RunningStage, Ending> {
        let saved = state.saved.as_deref();
        let (name, commit, logic) = match plan.next(&state.ended) {
            Step::End(ending) => return Err(ending),
            Step::Build { commit, work } => {
                let build = restore(saved).map(|state| Box::new(Build::new(work, state)) as _);
                (StageReport::BUILD.to_owned(), commit, build)
            }
            Step::Run { commit, name, kind } => {
                // Each stage has openings of its own.
                let seed = seed.wrapping_add(state.ended.len() as u64);
                (name, commit, run_kind(&kind).open(seed, saved, inputs.clone()))
            }
        };
        Ok(RunningStage {
            name,
            commit,
            logic: logic.map_err(|error| Ending::bad_input(error.to_string()))?,
        })
    }

    /// Closes the current stage, and begins the next.
    fn advance(&mut self, ending: &Ending) {
        let Some(stage) = self.current.as_ref().ok().and_then(|it| it.close(ending)) else {
            return;
        };
        let mut ended = std::mem::take(&mut self.state.ended);
        ended.push(stage);
        self.state = State { ended, ..State::default() };
        self.current = Self::begin(&self.plan, self.seed, &self.state, &self.inputs);
    }

    fn stage(&self) -> Option<u32> {
        Some(self.state.ended.len() as u32)
    }

    /// Marks a job with its stage, since some are still out when a stage is decided.
    fn issue(&mut self, mut job: NewJob) -> NewJob {
        job.work.stage = self.stage();
        self.state.unfolded_jobs += 1;
        job
    }
}

impl<P: StagePlan> Logic for Staged<P> {
    fn plan(&mut self, pace: &Pace) -> Option<NewJob> {
        loop {
            let logic = &mut self.current.as_mut().ok()?.logic;
            let State { speed, unfolded_jobs, .. } = self.state;
            if let Some(job) = logic.plan(&Pace::new(pace.slots, speed.size_per_second())) {
                return Some(self.issue(job));
            }
            let ending = logic.conclusion();
            if unfolded_jobs > 0 || logic.verdict().is_some() || ending.status == RunStatus::Error {
                return None;
            }
            self.advance(&ending);
        }
    }

    fn fold(&mut self, job: &FinishedJob) -> Result<Option<NewJob>, BadResult> {
        let (true, Ok(current)) = (job.stage() == self.stage(), &mut self.current) else {
            return Ok(None);
        };
        let follow_up = current.logic.fold(job)?;
        self.state.unfolded_jobs -= 1;
        self.state.speed.add(job);
        if let Some(ending) = current.logic.verdict() {
            self.advance(&ending);
            return Ok(None);
        }
        Ok(follow_up.map(|job| self.issue(job)))
    }

    fn needs_recall(&self) -> bool {
        self.current.as_ref().is_ok_and(|current| current.logic.needs_recall())
    }

    fn recall(&mut self, job: &FinishedJob) {
        if job.stage() == self.stage()
            && let Ok(current) = &mut self.current
        {
            current.logic.recall(job);
            // Counted again without its replays, a stage may turn out to be decided.
            if let Some(ending) = current.logic.verdict() {
                self.advance(&ending);
            }
        }
    }

    fn verdict(&self) -> Option<Ending> {
        match &self.current {
            Ok(current) => current.logic.verdict(),
            Err(ending) => Some(ending.clone()),
        }
    }

    fn conclusion(&self) -> Ending {
        self.current.as_ref().map_or_else(Clone::clone, |current| current.logic.conclusion())
    }

    fn progress(&self) -> Progress {
        let games =
            |stage: &EndedStage| stage.details.findings().counted_games().unwrap_or(0) as f64;
        let current = self.current.as_ref().map(|current| current.logic.progress()).ok();
        let amount = current
            .filter(|progress| progress.unit == "games")
            .map_or(0.0, |progress| progress.amount);
        let amount = self.state.ended.iter().map(games).fold(amount, |sum, games| sum + games);
        Progress { amount, unit: "games".into(), ..Progress::default() }
    }

    fn details(&self) -> Details {
        let running = self.current.iter().map(|RunningStage { name, commit, logic }| {
            StageReport::new(name, commit, RunStatus::Running, "", logic.details())
        });
        let ended = &self.state.ended;
        self.plan.details(ended, ended.iter().map(EndedStage::report).chain(running).collect())
    }

    fn save(&self) -> String {
        let saved = self.current.as_ref().ok().map(|current| current.logic.save());
        let state = State { ended: self.state.ended.clone(), saved, ..self.state };
        serde_json::to_string(&state).expect("the state is plain data")
    }

    /// Its jobs follow from its results, so it is never purged, and has folded nothing to forget.
    fn rewind(&mut self) {}
}
