//! The engines of one thread, which keep running from game to game and from job to job.

use plyfleet_proto::{
    MAX_RUNNING_ENGINES,
    v1::{Ending, EngineIdentity, EngineSpec, GameRules, GamesWork, Protocol},
};

use super::game_loop::PlayerOrFault;
use crate::{
    arbiter::Tablebases,
    book_player::BookPlayer,
    job_error::{JobError, bad_input},
    jobs::start_failure,
    player::{Player, Stop},
    process::Cores,
    sandbox::Confinement,
    uci::{StartError, UciPlayer},
    xboard::{self, XboardPlayer},
};

/// A job's engines, with the rules, tablebases and cores that their games use.
pub(crate) struct EnginePool {
    pub(super) specs: Vec<EngineSpec>,
    pub(super) rules: GameRules,
    /// That of the job in hand.
    pub(super) seed: u64,
    pub(super) identities: Vec<EngineIdentity>,
    pub(super) tablebases: Option<Tablebases>,
    pub(super) confinement: Confinement,
    engines: Vec<Option<Box<dyn Player>>>,
    cores: Option<Cores>,
}

impl EnginePool {
    /// Tries every engine, so that one that cannot start or lacks an option loses no game for it.
    pub(super) fn start(
        work: &GamesWork,
        confinement: &Confinement,
        stop: Stop,
    ) -> Result<Self, JobError> {
        let rules = work.rules.clone().unwrap_or_default();
        let threads = EngineSpec::cores_per_game(&work.engines);
        let cores =
            rules.pinning.as_ref().map(|pinning| Cores::reserve(threads as usize, &pinning.cpus));
        if let Some(rule) = &rules.tablebases {
            confinement.check_paths(&rule.paths, "the tablebase rule")?;
        }
        let tablebases = rules.tablebases.as_ref().map(|rule| Tablebases::open(&rule.paths));
        let mut pool = Self {
            specs: work.engines.clone(),
            seed: work.seed,
            identities: Vec::new(),
            tablebases: tablebases.transpose().map_err(bad_input)?,
            confinement: confinement.clone(),
            engines: Vec::new(),
            cores: cores.transpose().map_err(bad_input)?,
            rules,
        };
        for (index, spec) in work.engines.iter().enumerate() {
            spec.check().map_err(bad_input)?;
            // One crash at start-up is forgiven: it may be the thousandth start of a long run.
            let started = match pool.start_engine(index, stop) {
                Err(StartError::Handshake { ending: Ending::Crash, .. }) => {
                    pool.start_engine(index, stop)
                }
                Err(StartError::Handshake { ending: Ending::Stall, .. })
                    if spec.protocol() == Protocol::Uci
                        && xboard::answers(spec, confinement, stop) =>
                {
                    Err(StartError::OnlyXboard)
                }
                started => started,
            };
            let engine = started.map_err(|error| start_failure(spec, error))?;
            pool.identities.push(engine.identity().clone());
            pool.engines.push(Some(engine));
            pool.quit_all_but([0, 1]);
        }
        Ok(pool)
    }

    /// Whether it was started for the same engines and rules.
    pub(super) fn is_for(&self, work: &GamesWork) -> bool {
        self.specs == work.engines && self.rules == work.rules.clone().unwrap_or_default()
    }

    /// Hands out an engine, started afresh if need be. A start that fails now is the engine's fault.
    pub(super) fn take(&mut self, index: usize, stop: Stop) -> Result<PlayerOrFault, JobError> {
        match self.engines[index].take().map_or_else(|| self.start_engine(index, stop), Ok) {
            Ok(engine) => Ok(Ok(engine)),
            Err(StartError::Handshake { ending, fault }) => Ok(Err((ending, *fault))),
            Err(error) => Err(start_failure(&self.specs[index], error)),
        }
    }

    /// Takes back an engine that is fit for another game.
    pub(super) fn put_back(&mut self, index: usize, engine: Box<dyn Player>) {
        if self.specs[index].restart || !engine.is_reusable() {
            engine.quit();
        } else {
            self.engines[index] = Some(engine);
        }
    }

    pub(super) fn quit_all_but(&mut self, playing: [usize; 2]) {
        for (index, engine) in self.engines.iter_mut().enumerate() {
            if let Some(engine) = engine
                .take_if(|_| self.specs.len() > MAX_RUNNING_ENGINES && !playing.contains(&index))
            {
                engine.quit();
            }
        }
    }

    /// The one place that chooses a protocol for a game.
    fn start_engine(&self, index: usize, stop: Stop) -> Result<Box<dyn Player>, StartError> {
        let (spec, rules, cores) = (&self.specs[index], &self.rules, self.cores.as_ref());
        let player: Box<dyn Player> = match spec.protocol() {
            Protocol::Uci => {
                Box::new(UciPlayer::start(spec, rules, &self.confinement, cores, stop)?)
            }
            Protocol::Xboard => {
                Box::new(XboardPlayer::start(spec, rules, &self.confinement, cores, stop)?)
            }
        };
        Ok(match spec.book.is_empty() {
            true => player,
            false => Box::new(BookPlayer::new(player, spec).map_err(StartError::Launch)?),
        })
    }
}

impl Drop for EnginePool {
    fn drop(&mut self) {
        self.engines.drain(..).flatten().for_each(Player::quit);
    }
}
