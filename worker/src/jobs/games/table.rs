//! The engines of one thread, which keep running from game to game and from job to job.

use plyfleet_proto::v1::{Ending, EngineIdentity, EngineSpec, Fault, GameRules, GamesWork};

use super::{JobError, bad_input};
use crate::{
    arbiter::Tablebases,
    process::Cores,
    uci::{Engine, StartError, Stop, Trouble},
};

/// In a larger tournament only the two that play are kept running, to bound its memory.
const MAX_RUNNING: usize = 4;

/// All that games are played with.
pub(crate) struct Table {
    pub(super) specs: Vec<EngineSpec>,
    pub(super) rules: GameRules,
    pub(super) identities: Vec<EngineIdentity>,
    pub(super) tablebases: Option<Tablebases>,
    engines: Vec<Option<Engine>>,
    cores: Option<Cores>,
}

impl Table {
    /// Tries every engine, so that one that cannot start or lacks an option loses no game for it.
    pub(super) fn set(work: &GamesWork, stop: Stop) -> Result<Self, JobError> {
        let rules = work.rules.clone().unwrap_or_default();
        let threads = work.engines.iter().map(EngineSpec::threads).max().unwrap_or(1);
        let cores =
            rules.pinning.as_ref().map(|pinning| Cores::reserve(threads as usize, &pinning.cpus));
        let tablebases = rules.tablebases.as_ref().map(|rule| Tablebases::open(&rule.paths));
        let mut table = Self {
            specs: work.engines.clone(),
            identities: Vec::new(),
            tablebases: tablebases.transpose().map_err(bad_input)?,
            engines: Vec::new(),
            cores: cores.transpose().map_err(bad_input)?,
            rules,
        };
        for (place, spec) in work.engines.iter().enumerate() {
            spec.check().map_err(bad_input)?;
            // One crash at start-up is forgiven: it may be the thousandth start of a long run.
            let started = match table.start(place, stop) {
                Err(StartError::Trouble(Trouble::Broke(Ending::Crash, _), _)) => {
                    table.start(place, stop)
                }
                started => started,
            };
            let engine = started.map_err(|error| refusal(spec, error))?;
            table.identities.push(engine.identity().clone());
            table.engines.push(Some(engine));
            table.rest_all_but([0, 1]);
        }
        Ok(table)
    }

    /// Whether it was set for the same engines and rules.
    pub(super) fn suits(&self, work: &GamesWork) -> bool {
        self.specs == work.engines && self.rules == work.rules.clone().unwrap_or_default()
    }

    /// Hands out an engine, started afresh if need be. A start that fails now is the engine's fault.
    pub(super) fn take(
        &mut self,
        place: usize,
        stop: Stop,
    ) -> Result<Result<Engine, (Ending, Fault)>, JobError> {
        match self.engines[place].take().map_or_else(|| self.start(place, stop), Ok) {
            Ok(engine) => Ok(Ok(engine)),
            Err(StartError::Trouble(Trouble::Broke(ending, detail), fault)) => {
                Ok(Err((ending, Fault { detail, ..*fault })))
            }
            Err(error) => Err(refusal(&self.specs[place], error)),
        }
    }

    /// Takes back an engine that is fit for another game.
    pub(super) fn put_back(&mut self, place: usize, engine: Engine) {
        if self.specs[place].restart {
            engine.quit();
        } else {
            self.engines[place] = Some(engine);
        }
    }

    pub(super) fn rest_all_but(&mut self, playing: [usize; 2]) {
        for (place, engine) in self.engines.iter_mut().enumerate() {
            if let Some(engine) =
                engine.take_if(|_| self.specs.len() > MAX_RUNNING && !playing.contains(&place))
            {
                engine.quit();
            }
        }
    }

    fn start(&self, place: usize, stop: Stop) -> Result<Engine, StartError> {
        Engine::start(&self.specs[place], &self.rules, self.cores.as_ref(), stop)
    }
}

impl Drop for Table {
    fn drop(&mut self) {
        self.engines.drain(..).flatten().for_each(Engine::quit);
    }
}

pub(crate) fn refusal(spec: &EngineSpec, error: StartError) -> JobError {
    let cause = match error {
        StartError::Refused(cause) => cause,
        StartError::Trouble(Trouble::Stopped, _) => return JobError::Stopped,
        StartError::Trouble(Trouble::Broke(ending, detail), fault) => {
            let hint =
                if ending == Ending::Stall { " (startup=SECONDS raises the limit)" } else { "" };
            format!("does not answer `uci`: {detail}{hint}\n{}{}", fault.dialogue, fault.stderr)
        }
    };
    bad_input(format!("engine `{}` {}", spec.name, cause.trim_end()))
}
