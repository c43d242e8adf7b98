//! Runs that take revisions through stages: `test` and `bisect`.
//!
//! Each stage is an ordinary kind of run inside the outer one, and a [`Course`] picks the next from
//! those before. So the whole chain lives in the coordinator, and is paused, resumed and shared like
//! any other run.

pub(super) mod bisect;
mod building;
pub(super) mod test;

use plyfleet_proto::v1::{
    BuildWork, FinishedJob, GitProgram, Progress, RunSpec, RunStatus, Stage, engine_spec::Program,
    run_spec::Kind, stage,
};
use serde::{Deserialize, Serialize};

use super::{Ending, Inputs, JobSpeed, Logic, Needs, NewJob, Outline, Pace};
use crate::report::{Details, StageReport, figures::counted};
use building::Building;

pub(super) enum Step {
    Build { commit: String, work: BuildWork },
    Run { commit: String, name: String, kind: Box<Kind> },
    End(Ending),
}

pub(super) trait Course: Send {
    /// What follows the stages that have ended.
    fn next(&self, ended: &[StageReport]) -> Step;

    /// The report, of which the last stage may still be running.
    fn details(&self, stages: Vec<StageReport>) -> Details;
}

/// A stage as a run of `revisions`: the candidate, and the base if it is a match.
fn instantiate(stage: &Stage, revisions: [&GitProgram; 2]) -> Result<Kind, String> {
    let program = |place: usize| Some(Program::Git(revisions[place].clone()));
    match stage.kind.clone() {
        Some(stage::Kind::Suite(mut suite)) => {
            let engine = suite.subject.get_or_insert_default().engine.get_or_insert_default();
            (engine.name, engine.program) = (revisions[0].short_name().to_owned(), program(0));
            Ok(Kind::Suite(suite))
        }
        Some(stage::Kind::Match(mut games)) if games.engines.len() == 2 => {
            for (place, (engine, role)) in games.engines.iter_mut().zip(["dev", "base"]).enumerate()
            {
                engine.name = format!("{role}-{}", revisions[place].short_name());
                engine.program = program(place);
            }
            Ok(Kind::Match(games))
        }
        _ => Err(format!("stage `{}` is neither a suite nor a match of two engines", stage.name)),
    }
}

fn has_match(stages: &[Stage]) -> bool {
    stages.iter().any(|stage| matches!(stage.kind, Some(stage::Kind::Match(_))))
}

/// What all the stages need together.
fn outline(
    kind: &'static str,
    title: String,
    stages: &[Stage],
    revisions: &[&GitProgram],
) -> Result<Outline, String> {
    let needs = Needs { external: true, ..Needs::default() };
    let mut all = Outline { kind, title, needs, has_follow_ups: true, ..Outline::default() };
    for revision in revisions {
        revision.check().map_err(|error| error.to_string())?;
        all.ships.extend(revision.artifacts());
    }
    for (place, stage) in stages.iter().enumerate() {
        if stage.name == "build"
            || stage.name.contains(char::is_control)
            || stages[..place].iter().any(|it| it.name == stage.name)
        {
            return Err(format!("a stage cannot be named `{}`", stage.name.escape_debug()));
        }
        let kind = Some(instantiate(stage, [revisions[0], revisions[1]])?);
        let one = super::outline(&RunSpec { kind, ..RunSpec::default() });
        let one = one.map_err(|cause| format!("stage `{}`: {cause}", stage.name))?;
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
    ended: Vec<StageReport>,
    /// The rest is of the stage that follows those.
    saved: Option<String>,
    unfolded_jobs: u64,
    /// Kinds measure their jobs differently, so each stage is timed by itself.
    #[serde(flatten)]
    speed: JobSpeed,
}

struct Current {
    name: String,
    commit: String,
    logic: Box<dyn Logic>,
}

impl Current {
    fn report(&self, status: String) -> StageReport {
        StageReport {
            name: self.name.clone(),
            commit: self.commit.clone(),
            status,
            cause: String::new(),
            report: self.logic.details(),
        }
    }

    /// Its last report, unless it is in error and stays as it is, to be resumed.
    fn close(&self, ending: &Ending) -> Option<StageReport> {
        let mut stage =
            StageReport { cause: ending.cause.clone(), ..self.report(ending.status.word()) };
        if let Details::Match(games) = &stage.report {
            let played = games.statistics.games;
            // Outside a test, an engine that forfeits every game is bad input.
            if played > 0 && games.engines[0].faults.values().sum::<u64>() == played {
                stage.status = RunStatus::Failed.word();
                stage.cause = "the candidate forfeits every game".into();
                return Some(stage);
            }
            if ending.status == RunStatus::Undecided && stage.cause.is_empty() {
                stage.cause = format!("it ran out of rounds after {}", counted(played, "game"));
            }
        }
        (ending.status != RunStatus::Error).then_some(stage)
    }
}

pub(super) struct Staged<C> {
    course: C,
    seed: u64,
    inputs: Inputs,
    state: State,
    current: Result<Current, Ending>,
}

impl<C: Course> Staged<C> {
    pub(super) fn open(course: C, seed: u64, state: State, inputs: Inputs) -> Self {
        let current = Self::begin(&course, seed, &state, &inputs);
        Self { course, seed, inputs, state, current }
    }

    fn begin(course: &C, seed: u64, state: &State, inputs: &Inputs) -> Result<Current, Ending> {
        let saved = state.saved.as_deref();
        let (name, commit, logic) = match course.next(&state.ended) {
            Step::End(ending) => return Err(ending),
            Step::Build { commit, work } => {
                let building =
                    super::restore(saved).map(|state| Box::new(Building::new(work, state)) as _);
                ("build".to_owned(), commit, building)
            }
            Step::Run { commit, name, kind } => {
                // Each stage has openings of its own.
                let seed = seed.wrapping_add(state.ended.len() as u64);
                let spec = RunSpec { seed, kind: Some(*kind), ..RunSpec::default() };
                (name, commit, super::open(&spec, saved, inputs.clone()))
            }
        };
        Ok(Current { name, commit, logic: logic.map_err(Ending::bad_input)? })
    }

    /// Closes the current stage, and begins the next.
    fn advance(&mut self, ending: &Ending) {
        let Some(stage) = self.current.as_ref().ok().and_then(|it| it.close(ending)) else {
            return;
        };
        let mut ended = std::mem::take(&mut self.state.ended);
        ended.push(stage);
        self.state = State { ended, ..State::default() };
        self.current = Self::begin(&self.course, self.seed, &self.state, &self.inputs);
    }

    /// Marks a job with its stage, since some are still out when a stage is decided.
    fn issue(&mut self, mut job: NewJob) -> NewJob {
        job.note.extend(Stage::mark(self.state.ended.len()));
        self.state.unfolded_jobs += 1;
        job
    }
}

impl<C: Course> Logic for Staged<C> {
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

    fn fold(&mut self, job: &FinishedJob) -> Result<Option<NewJob>, String> {
        let stage = Stage::mark(self.state.ended.len());
        let (Ok(current), Some(note)) = (&mut self.current, job.note.strip_suffix(&stage)) else {
            return Ok(None);
        };
        let follow_up = current.logic.fold(&FinishedJob { note: note.to_vec(), ..job.clone() })?;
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
        if let Ok(current) = &mut self.current
            && job.note.ends_with(&Stage::mark(self.state.ended.len()))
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
        let games = |stage: &StageReport| match &stage.report {
            Details::Match(games) => games.statistics.games as f64,
            _ => 0.0,
        };
        let current = self.current.as_ref().map(|current| current.logic.progress()).ok();
        let amount = current
            .filter(|progress| progress.unit == "games")
            .map_or(0.0, |progress| progress.amount);
        let amount = self.state.ended.iter().map(games).fold(amount, |sum, games| sum + games);
        Progress { amount, unit: "games".into(), ..Progress::default() }
    }

    fn details(&self) -> Details {
        let running = self.current.iter().map(|current| current.report("running".into()));
        self.course.details(self.state.ended.iter().cloned().chain(running).collect())
    }

    fn save(&self) -> String {
        let saved = self.current.as_ref().ok().map(|current| current.logic.save());
        let state = State { ended: self.state.ended.clone(), saved, ..self.state };
        serde_json::to_string(&state).expect("the state is plain data")
    }

    /// Its jobs follow from its results, so it is never purged, and has folded nothing to forget.
    fn rewind(&mut self) {}
}
