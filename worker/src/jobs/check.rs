//! Jobs that make one trial of an engine's UCI.

use plyfleet_proto::v1::{CheckOutcome, CheckWork};

use super::start_failure;
use crate::{
    build::{self, BuildCache},
    context::Context,
    job_error::{JobError, bad_input},
    uci,
};

pub(super) fn run(
    work: &CheckWork,
    builds: &BuildCache,
    context: &Context,
) -> Result<CheckOutcome, JobError> {
    let mut prepared = build::prepare(work.engine.as_slice(), builds, context)?;
    let spec = prepared.engines.pop().unwrap_or_default();
    spec.check_without_limit().map_err(bad_input)?;
    let _cpus = context.resources.cpu_lock.lock_shared();
    let outcome =
        uci::make_trial(work.trial(), &spec, &prepared.confinement, &|| context.is_stopped());
    context.check_stop()?;
    outcome.map_err(|error| start_failure(&spec, error))
}
