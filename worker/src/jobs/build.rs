//! Jobs that only build and bench revisions.

use plyfleet_proto::v1::{
    BuildOutcome, BuildWork, EngineSpec, Failure, GitProgram, Waits, engine_spec::Program,
};

use super::start_failure;
use crate::{
    build::{BuiltRevision, Source, build_revision, measure_benches},
    context::Context,
    job_error::{JobError, bad_revision, unfit_worker},
    player::Player,
    sandbox::blame_sandbox,
    uci::UciPlayer,
};

/// A revision that fails is the job's result, not its failure.
pub(super) fn run(work: &BuildWork, context: &Context) -> Result<BuildOutcome, JobError> {
    if !context.resources.config.allow_external {
        return Err(unfit_worker("it builds nothing without --allow-external"));
    }
    let _cpus = context.resources.cpu_lock.lock_for_build();
    let mut outcome = BuildOutcome::default();
    let mut build_all = || {
        let mut built = Vec::new();
        for git in &work.revisions {
            let source = Source::open(git, context)?;
            if built.is_empty() {
                outcome.commit = source.commit.clone();
                outcome.subject = source.message.lines().next().unwrap_or_default().to_owned();
                if source.commit == work.known_commit {
                    return Ok(Vec::new());
                }
            }
            let revision = build_revision(git, &source, context)?;
            if work.try_uci {
                try_uci(&revision, git, context)?;
            }
            built.push((!work.skip_bench).then_some(revision));
        }
        measure_benches(&built, context)
    };
    match build_all().map_err(|error| blame_sandbox(error, &context.resources.config)) {
        Ok(benches) => outcome.benches = benches,
        Err(JobError::Failed(Failure::BadRevision, cause)) => outcome.failure = cause,
        Err(other) => return Err(other),
    }
    Ok(outcome)
}

fn try_uci(revision: &BuiltRevision, git: &GitProgram, context: &Context) -> Result<(), JobError> {
    let program = Program::Local(revision.local_program(&git.args));
    let waits = Some(Waits { startup_ms: 60_000, ..Waits::default() });
    let spec =
        EngineSpec { name: revision.name.clone(), program: Some(program), waits, ..<_>::default() };
    let started = UciPlayer::start(&spec, &<_>::default(), &revision.confinement, None, &|| {
        context.is_stopped()
    });
    started.map(|player| Box::new(player).quit()).map_err(|error| {
        match start_failure(&spec, error) {
            JobError::Failed(_, cause) => bad_revision(cause),
            stopped => stopped,
        }
    })
}
