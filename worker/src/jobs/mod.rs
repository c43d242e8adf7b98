//! The kinds of job. Each runs on a plain thread of its own, off the async runtime.

mod build;
mod check;
mod count;
mod games;
mod probe;
mod solve;
mod speed;

use plyfleet_proto::v1::{EngineSpec, Outcome, Work, outcome, work};

use crate::{
    build::BuildCache,
    context::Context,
    job_error::{JobError, bad_input, unfit_worker},
    sandbox::blame_sandbox,
    uci::StartError,
};

/// What jobs keep for later jobs on any thread.
#[derive(Default)]
pub(crate) struct Caches {
    builds: BuildCache,
    perft_table: count::PerftTableCache,
}

impl Caches {
    /// Frees what is too large for an idle worker to hold.
    pub(crate) fn release_memory(&self) {
        self.perft_table.release();
    }
}

/// Runs jobs on one thread, one after another, and keeps their engines running in between. It is
/// dropped once the thread has been idle for some seconds, and after a panic.
#[derive(Default)]
pub(crate) struct Runner {
    /// The run whose engines these are.
    run: i64,
    engine_pool: Option<games::EnginePool>,
    probed_engine: Option<probe::ProbedEngine>,
    solver: Option<solve::Solver>,
    spoilt_games: games::datagen::SpoiltInARow,
}

impl Runner {
    pub(crate) fn run(
        &mut self,
        work: &Work,
        caches: &Caches,
        context: &Context,
    ) -> Result<Outcome, JobError> {
        // Another run may name the same path, and mean a program that has changed since.
        if self.run != context.run && !matches!(work.kind, Some(work::Kind::Count(_))) {
            *self = Self { run: context.run, ..Self::default() };
        }
        let outcome = self.run_kind(work, caches, context);
        outcome.map_err(|error| blame_sandbox(error, &context.resources.config))
    }

    /// The worker's only list of the kinds.
    fn run_kind(
        &mut self,
        work: &Work,
        caches: &Caches,
        context: &Context,
    ) -> Result<Outcome, JobError> {
        let Caches { builds, perft_table } = caches;
        let kind = match &work.kind {
            Some(work::Kind::Count(work)) => {
                outcome::Kind::Count(count::run(work, perft_table, context)?)
            }
            Some(work::Kind::Games(work)) => {
                outcome::Kind::Games(games::run(work, &mut self.engine_pool, builds, context)?)
            }
            Some(work::Kind::Probe(work)) => {
                outcome::Kind::Probe(probe::run(work, &mut self.probed_engine, builds, context)?)
            }
            Some(work::Kind::Build(work)) => outcome::Kind::Build(build::run(work, context)?),
            Some(work::Kind::Solve(work)) => {
                outcome::Kind::Solve(solve::run(work, &mut self.solver, builds, context)?)
            }
            Some(work::Kind::Speed(work)) => {
                outcome::Kind::Speed(speed::run(work, builds, context)?)
            }
            Some(work::Kind::Check(work)) => {
                outcome::Kind::Check(check::run(work, builds, context)?)
            }
            Some(work::Kind::Datagen(work)) => outcome::Kind::Datagen(games::datagen::run(
                work,
                &mut self.engine_pool,
                &mut self.spoilt_games,
                builds,
                context,
            )?),
            None => {
                return Err(unfit_worker("this worker does not know that kind of job; upgrade it"));
            }
        };
        Ok(Outcome { kind: Some(kind) })
    }
}

/// How a job ends when one of its engines does not start.
fn start_failure(spec: &EngineSpec, error: StartError) -> JobError {
    match error {
        StartError::Stopped => JobError::Stopped,
        error => bad_input(format!("engine `{}` {}", spec.name, error.to_string().trim_end())),
    }
}
