//! What a worker must have to be offered a run.

use plyfleet_proto::{
    Demand,
    v1::{EngineSpec, GitProgram, WorkerInfo, engine_spec::Program},
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Needs {
    /// For each job; at least 1.
    pub(crate) cores: u32,
    pub(crate) memory_bytes: u64,
    /// Its jobs start programs other than plyfleet.
    pub(crate) external: bool,
    pub(crate) platform: Option<String>,
    /// It ships a script that begins with `#!`, which Windows cannot start.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) unix: bool,
    /// Its job says which commit a branch has, and other workers will build that. It is for no lender.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) trust: bool,
    pub(crate) kernel: Option<String>,
    /// How much of the protocol a worker must understand.
    pub(crate) level: u32,
    pub(crate) demand: Demand,
    /// The member who owns the run, if one does. Runs take turns with those of equal needs, so each
    /// member has a queue of its own.
    pub(crate) member: String,
}

impl Default for Needs {
    fn default() -> Self {
        Self {
            cores: 1,
            memory_bytes: 0,
            external: false,
            platform: None,
            unix: false,
            trust: false,
            kernel: None,
            level: 0,
            demand: Demand::default(),
            member: String::new(),
        }
    }
}

pub(super) fn is_script(engine: &EngineSpec) -> bool {
    matches!(engine.program, Some(Program::Shipped(_))) && engine.platform().is_none()
}

pub(super) fn level_of(engine: &EngineSpec) -> u32 {
    let is_new = engine.protocol != 0
        || engine.ponder
        || !engine.book.is_empty()
        || !engine.later_stages.is_empty();
    match &engine.program {
        _ if is_new => 1,
        Some(Program::Git(git)) => level_of_revision(git),
        _ => 0,
    }
}

pub(super) fn level_of_revision(git: &GitProgram) -> u32 {
    let recipe = git.recipe.clone().unwrap_or_default();
    let is_cmake = recipe.command.first().is_some_and(|program| program == "cmake");
    u32::from(is_cmake || !recipe.run.is_empty() || !git.part_paths.is_empty())
}

impl Needs {
    pub(crate) fn to_text(&self) -> String {
        serde_json::to_string(self).expect("needs are plain data")
    }

    pub(crate) fn are_met_by(&self, worker: &WorkerInfo) -> bool {
        self.suit_machine(worker) && self.unmet_demand(worker).is_none()
    }

    /// What only its owner's bounds keep a worker from, in words that follow "a worker with".
    pub(crate) fn beyond_bounds_of(&self, worker: &WorkerInfo) -> Option<String> {
        self.unmet_demand(worker).filter(|_| self.suit_machine(worker))
    }

    fn unmet_demand(&self, worker: &WorkerInfo) -> Option<String> {
        self.demand.unmet_by(worker.bounds.as_ref()?, worker.threads)
    }

    fn suit_machine(&self, worker: &WorkerInfo) -> bool {
        worker.threads >= self.cores
            && worker.level >= self.level
            && worker.memory_bytes >= self.memory_bytes
            && (worker.allow_external || !self.external)
            && self.platform.as_ref().is_none_or(|platform| *platform == worker.platform)
            && !(self.unix && worker.platform.ends_with("-windows"))
            && (worker.lender.is_empty() || !self.trust)
            && self.kernel.as_ref().is_none_or(|kernel| worker.kernels.contains(kernel))
    }

    /// Such as "a worker with 4 threads, --allow-external".
    pub(crate) fn describe(&self) -> String {
        let wishes = [
            (self.cores > 1).then(|| format!("{} threads", self.cores)),
            (self.memory_bytes > 0).then(|| format!("{} MiB of memory", self.memory_bytes >> 20)),
            self.external.then(|| "--allow-external or --sandbox".to_owned()),
            self.platform.as_ref().map(|platform| format!("the platform {platform}")),
            (self.unix && self.platform.is_none()).then(|| "a Unix system".to_owned()),
            self.trust.then(|| "a token of role work, to look up the branch".to_owned()),
            self.kernel.as_ref().map(|kernel| format!("the {kernel} kernel")),
            (self.level > 0).then(|| "a release later than 0.1.0".to_owned()),
        ];
        match wishes.into_iter().flatten().collect::<Vec<_>>().join(", ") {
            wishes if wishes.is_empty() => "a worker".to_owned(),
            wishes => format!("a worker with {wishes}"),
        }
    }
}
