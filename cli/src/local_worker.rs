//! Chooses the cores and memory of the worker that a local command runs inside its own process.

use anyhow::{Context, Result, ensure};
use plyfleet_client::matches_in;
use plyfleet_proto::v1::{EngineSpec, MatchSpec, RunSpec, run_spec::Kind};
use plyfleet_worker::Config;

use crate::options::Execution;

/// Fails if this machine lacks the cores for one of the run's matches.
pub(crate) fn for_run(spec: &RunSpec, execution: &Execution) -> Result<Config> {
    let mut worker = Config::default();
    worker.threads = threads(execution);
    if let Some(Kind::Datagen(data)) = &spec.kind {
        let games = MatchSpec { engines: data.engine.iter().cloned().collect(), ..<_>::default() };
        threads_for(&games, worker.threads, execution)?;
    }
    for (stage, games) in matches_in(spec) {
        let threads = threads_for(games, worker.threads, execution);
        match stage {
            Some(stage) => _ = threads.with_context(|| format!("stage {stage}"))?,
            None => worker.threads = threads?,
        }
    }
    Ok(worker)
}

pub(crate) fn threads(execution: &Execution) -> u32 {
    execution.threads.unwrap_or_else(|| Config::default().threads)
}

pub(crate) fn cores_per_game(spec: &MatchSpec) -> u32 {
    EngineSpec::cores_per_game(&spec.engines)
}

/// How many of the `available` threads a match takes.
fn threads_for(spec: &MatchSpec, available: u32, execution: &Execution) -> Result<u32> {
    let cores = cores_per_game(spec);
    let reason = match spec.engines.iter().any(|engine| engine.ponder) {
        true => format!("with pondering a game takes {cores} cores"),
        false => format!("an engine has Threads={cores}"),
    };
    let wanted = spec.concurrency.saturating_mul(cores);
    if execution.is_local() && execution.listen.is_none() {
        ensure!(
            cores <= available,
            "{reason}, but only {available} cores may be used; --threads {cores} overrides that"
        );
        if wanted > available && execution.threads.is_none() {
            note!(
                "warning: there are cores for only {} games at once; --threads {wanted} overrides that",
                available / cores
            );
        }
    }
    Ok(if wanted > 0 { available.min(wanted) } else { available })
}
