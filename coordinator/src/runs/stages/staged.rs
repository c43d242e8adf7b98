//! The plan and fold of a run that has stages.
//!
//! After a purge the stages are folded again, each with the plan that it had. Where one then needs
//! more jobs, or another stage follows it than before, the later stages' jobs are given up.

use std::collections::VecDeque;

use plyfleet_proto::v1::{FinishedJob, Progress, RunStatus};
use plyfleet_report::{Details, StageReport, figures::counted};
use serde::{Deserialize, Serialize};

use super::{EndedStage, StagePlan, Step, build::Build};
use crate::runs::{
    BadResult, Ending, Inputs, Logic, NewJob, Pace, Stage, matches, restore, run_kind,
};

const OUT_OF_ROUNDS: &str = "it ran out of rounds";

/// What a stage has planned.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::runs) struct SavedPlan {
    name: String,
    commit: String,
    saved: String,
    jobs: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(in crate::runs) struct State {
    ended: Vec<EndedStage>,
    /// These three are of the stage that follows those.
    saved: Option<String>,
    unfolded_jobs: u64,
    /// Store format 3 lacks it.
    planned_jobs: Option<u64>,
    /// After a purge, the plans of the stages that came later.
    later: VecDeque<SavedPlan>,
}

impl State {
    /// Takes up the last stage again if it ran out of rounds, of which it may now have more.
    pub(in crate::runs) fn reopened(mut self) -> Self {
        let Some(stage) = self.ended.pop_if(|stage| stage.cause.starts_with(OUT_OF_ROUNDS)) else {
            return self;
        };
        // A test's match has two games from each opening.
        let openings = stage.details.findings().counted_games().unwrap_or(0) / 2;
        Self {
            planned_jobs: stage.plan.as_ref().map(|plan| plan.jobs),
            saved: Some(
                stage.plan.map_or_else(|| matches::saved_after(openings), |plan| plan.saved),
            ),
            ended: self.ended,
            ..Self::default()
        }
    }
}

struct RunningStage {
    name: String,
    commit: String,
    cores: u32,
    logic: Box<dyn Logic>,
}

impl RunningStage {
    fn saved_plan(&self, jobs: u64) -> SavedPlan {
        SavedPlan {
            name: self.name.clone(),
            commit: self.commit.clone(),
            saved: self.logic.save(),
            jobs,
        }
    }

    /// How it ends, unless it is in error and stays as it is, to be resumed.
    fn close(&self, ending: &Ending, jobs: Option<u64>) -> Option<EndedStage> {
        let (mut status, mut cause) = (ending.status, ending.cause.clone());
        let details = self.logic.details();
        if let Details::Match(games) = &details {
            let played = games.statistics.games;
            // Outside a test, an engine that forfeits every game is bad input.
            if played > 0 && games.engines[0].faults.values().sum::<u64>() == played {
                (status, cause) = (RunStatus::Failed, "the candidate forfeits every game".into());
            } else if status == RunStatus::Undecided && cause.is_empty() {
                cause = format!("{OUT_OF_ROUNDS} after {}", counted(played, "game"));
            }
        }
        let (name, commit) = (self.name.clone(), self.commit.clone());
        let plan = jobs.map(|jobs| self.saved_plan(jobs));
        (status != RunStatus::Error).then_some(EndedStage {
            name,
            commit,
            status,
            cause,
            details,
            plan,
        })
    }
}

pub(in crate::runs) struct Staged<P> {
    plan: P,
    seed: u64,
    inputs: Inputs,
    state: State,
    current: Result<RunningStage, Ending>,
}

impl<P: StagePlan> Staged<P> {
    pub(in crate::runs) fn open(plan: P, seed: u64, mut state: State, inputs: Inputs) -> Self {
        let current = Self::begin(&plan, seed, &mut state, &inputs);
        Self { plan, seed, inputs, state, current }
    }

    /// Opens the stage that follows those that have ended.
    fn begin(
        plan: &P,
        seed: u64,
        state: &mut State,
        inputs: &Inputs,
    ) -> Result<RunningStage, Ending> {
        let step = plan.next(&state.ended);
        let (name, commit) = match &step {
            Step::End(ending) => {
                state.later.clear();
                return Err(ending.clone());
            }
            Step::Build { commit, .. } => (StageReport::BUILD.to_owned(), commit.clone()),
            Step::Run { commit, name, .. } => (name.clone(), commit.clone()),
        };
        let mut is_folded_again = false;
        if state.saved.is_none() {
            let earlier =
                state.later.pop_front_if(|plan| plan.name == name && plan.commit == commit);
            is_folded_again = earlier.is_some();
            state.later.truncate(if is_folded_again { usize::MAX } else { 0 });
            state.unfolded_jobs = earlier.as_ref().map_or(0, |plan| plan.jobs);
            (state.planned_jobs, state.saved) =
                (Some(state.unfolded_jobs), earlier.map(|plan| plan.saved));
        }
        let saved = state.saved.as_deref();
        let opened = match step {
            Step::Build { work, .. } => {
                restore(saved).map(|state| (Box::new(Build::new(work, state)) as _, 1))
            }
            Step::Run { kind, .. } => run_kind(&kind).outline().and_then(|outline| {
                // Each stage has openings of its own.
                let seed = seed.wrapping_add(state.ended.len() as u64);
                Ok((run_kind(&kind).open(seed, saved, inputs.clone())?, outline.needs.cores))
            }),
            Step::End(_) => unreachable!("it has returned"),
        };
        let (mut logic, cores): (Box<dyn Logic>, _) =
            opened.map_err(|error| Ending::bad_input(error.to_string()))?;
        if is_folded_again {
            logic.rewind();
        }
        Ok(RunningStage { name, commit, cores, logic })
    }

    /// Closes the current stage, and begins the next.
    fn advance(&mut self, ending: &Ending) {
        let closed =
            self.current.as_ref().ok().and_then(|it| it.close(ending, self.state.planned_jobs));
        let Some(stage) = closed else { return };
        let State { mut ended, later, .. } = std::mem::take(&mut self.state);
        ended.push(stage);
        self.restart(State { ended, later, ..State::default() });
    }

    fn restart(&mut self, state: State) {
        self.state = state;
        self.current = Self::begin(&self.plan, self.seed, &mut self.state, &self.inputs);
    }

    fn place(&self) -> Option<u32> {
        Some(self.state.ended.len() as u32)
    }

    /// Marks a job with its stage, since some are still out when a stage is decided.
    fn issue(&mut self, mut job: NewJob) -> NewJob {
        job.work.stage = self.place();
        self.state.later.clear();
        self.state.unfolded_jobs += 1;
        self.state.planned_jobs.iter_mut().for_each(|jobs| *jobs += 1);
        job
    }
}

impl<P: StagePlan> Logic for Staged<P> {
    fn plan(&mut self, pace: &Pace) -> Option<NewJob> {
        let logic = &mut self.current.as_mut().ok()?.logic;
        let State { unfolded_jobs, ref later, .. } = self.state;
        if unfolded_jobs > 0 && !later.is_empty() {
            return None;
        }
        if let Some(job) = logic.plan(pace) {
            return Some(self.issue(job));
        }
        let ending = logic.conclusion();
        if unfolded_jobs == 0 && logic.verdict().is_none() && ending.status != RunStatus::Error {
            self.advance(&ending);
        }
        None
    }

    fn fold(&mut self, job: &FinishedJob) -> Result<Option<NewJob>, BadResult> {
        let (true, Ok(current)) = (job.stage() == self.place(), &mut self.current) else {
            return Ok(None);
        };
        let follow_up = current.logic.fold(job)?;
        self.state.unfolded_jobs = self.state.unfolded_jobs.saturating_sub(1);
        if let Some(ending) = current.logic.verdict() {
            self.advance(&ending);
            return Ok(None);
        }
        let mut next = follow_up.map(|job| self.issue(job));
        // If the next job is of a later stage, this one has to end now or to go on instead.
        while self.state.unfolded_jobs == 0 && !self.state.later.is_empty() {
            let place = self.place();
            next = self.plan(&Pace::new(1, None));
            if self.place() == place {
                break;
            }
        }
        Ok(next)
    }

    fn stage(&self) -> Option<Stage> {
        let State { ended, planned_jobs, later, .. } = &self.state;
        let first: Option<u64> = ended.iter().map(|stage| Some(stage.plan.as_ref()?.jobs)).sum();
        let own = if self.current.is_ok() { *planned_jobs } else { Some(0) };
        let later: u64 = later.iter().map(|plan| plan.jobs).sum();
        Some(Stage {
            place: ended.len() as u32,
            cores: self.current.as_ref().map_or(1, |current| current.cores),
            jobs: first.zip(own).map(|(first, own)| first..first + own + later),
        })
    }

    fn needs_trust(&self) -> bool {
        self.current.as_ref().is_ok_and(|current| current.logic.needs_trust())
    }

    fn needs_recall(&self) -> bool {
        self.current.as_ref().is_ok_and(|current| current.logic.needs_recall())
    }

    fn recall(&mut self, job: &FinishedJob) {
        if job.stage() == self.place()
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
        let games_left = current.as_ref().and_then(|progress| progress.games_left);
        let amount = current
            .filter(|progress| progress.unit == "games")
            .map_or(0.0, |progress| progress.amount);
        let amount = self.state.ended.iter().map(games).fold(amount, |sum, games| sum + games);
        Progress { amount, games_left, unit: "games".into(), ..Progress::default() }
    }

    fn details(&self) -> Details {
        let running = self.current.iter().map(|RunningStage { name, commit, logic, .. }| {
            StageReport::new(name, commit, RunStatus::Running, "", logic.details())
        });
        let ended = &self.state.ended;
        self.plan.details(ended, ended.iter().map(EndedStage::report).chain(running).collect())
    }

    fn save(&self) -> String {
        let saved = self.current.as_ref().ok().map(|current| current.logic.save());
        let state = State { saved, ..self.state.clone() };
        serde_json::to_string(&state).expect("the state is plain data")
    }

    fn rewind(&mut self) {
        let State { ended, planned_jobs, later, .. } = std::mem::take(&mut self.state);
        let current = self.current.iter().map(|stage| Some(stage.saved_plan(planned_jobs?)));
        let plans = ended
            .into_iter()
            .map(|stage| stage.plan)
            .chain(current)
            .chain(later.into_iter().map(Some));
        self.restart(State { later: plans.map_while(|plan| plan).collect(), ..State::default() });
    }
}
