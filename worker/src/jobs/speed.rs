//! Jobs that run two engines' benches in pairs.

use plyfleet_proto::v1::{BenchPair, Failure, SpeedOutcome, SpeedWork, engine_spec::Program};

use crate::{
    Machine,
    build::{self, BuildCache, bench},
    context::Context,
    job_error::{JobError, bad_input},
    process::Cores,
};

pub(super) fn run(
    work: &SpeedWork,
    builds: &BuildCache,
    context: &Context,
) -> Result<SpeedOutcome, JobError> {
    let mut engines = work.engines.clone();
    for engine in &mut engines {
        // Making it ready would bench it first.
        if let Some(Program::Git(git)) = &mut engine.program {
            (git.lacks_bench, git.reference_nps, git.args) = (true, 0, Vec::new());
        }
    }
    let build::Prepared { engines, confinement, .. } = build::prepare(&engines, builds, context)?;
    let bench = |place: usize, cores: Option<&Cores>| {
        let Some((name, Some(Program::Local(program)))) =
            engines.get(place).map(|it| (&it.name, &it.program))
        else {
            return Err(bad_input("a bench needs a program"));
        };
        bench::run_program(name, program, &work.bench_args, &confinement, cores, context).map_err(
            |error| match error {
                JobError::Failed(Failure::BadRevision | Failure::UnfitWorker, cause) => {
                    bad_input(cause)
                }
                other => other,
            },
        )
    };
    let mut pairs = Vec::new();
    for (&candidate_begins, round) in work.candidate_begins.iter().zip(work.first_round as usize..)
    {
        let _cpus = context.resources.cpu_lock.lock_shared();
        for (is_candidate_first, turn) in
            [(candidate_begins, 2 * round), (!candidate_begins, 2 * round + 1)]
        {
            // Both benches of a pair have one core, where the system can pin.
            let core = Cores::reserve_in_turn(turn).ok();
            let mut figures = [(0, 0.0); 2];
            for place in if is_candidate_first { [0, 1] } else { [1, 0] } {
                figures[place] = bench(place, core.as_ref())?;
            }
            let [(nodes, nps), (base_nodes, base_nps)] = figures;
            pairs.push(BenchPair { nodes, nps, base_nodes, base_nps });
        }
        context.control.set_progress(pairs.len(), 2 * work.candidate_begins.len());
    }
    Ok(SpeedOutcome { cpu: Machine::detect().cpu, pairs })
}
