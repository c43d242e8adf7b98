//! Counting the sub-trees of a perft run or a suite.

mod rows;
mod table_cache;

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::atomic::Ordering::Relaxed,
};

use plyfleet_engine::{
    Board, PackedBoard,
    perft::{Counter, Kernel, PerftError},
};
use plyfleet_proto::v1::{CountOutcome, CountWork};

use crate::{
    context::Context,
    job_error::{JobError, unfit_worker},
};
pub(super) use table_cache::PerftTableCache;

pub(super) fn run(
    work: &CountWork,
    tables: &PerftTableCache,
    context: &Context,
) -> Result<CountOutcome, JobError> {
    let Context { run, control, resources } = *context;
    let counting = work.counting.clone().unwrap_or_default();
    let mut kernel = match counting.kernel.as_str() {
        "" => resources.config.kernel,
        name => name.parse().map_err(unfit_worker)?,
    };
    if kernel.name() == work.earlier_kernel {
        kernel = Kernel::available().into_iter().find(|&other| other != kernel).unwrap_or(kernel);
    }
    if let Some(rows) = &work.rows {
        // The rows take the table's memory.
        tables.release();
        return rows::run(rows, work, kernel, context);
    }
    let table =
        tables.for_run(run, counting.hash_bytes, work.fitting_hash_bytes, &resources.config);
    let table = table.map_err(unfit_worker)?;
    // With its own keys, no count is ever answered from another run or round.
    let mut keys = DefaultHasher::new();
    (work.key_seed, run, work.round).hash(&mut keys);
    let counter = Counter::new().kernel(kernel).table(table.as_deref()).seed(keys.finish());
    let counter = counter.stop_flag(&control.stop);

    let mut outcome = CountOutcome { kernel: kernel.name().into(), ..CountOutcome::default() };
    for (done, (packed, &depth)) in
        work.positions.chunks(PackedBoard::LEN).zip(&work.depths).enumerate()
    {
        let _cpus = resources.cpu_lock.lock_shared();
        control.set_progress(done, work.depths.len());
        let board = Board::unpack(packed).map_err(unfit_worker)?;
        let figures = if work.stats {
            counter.stats(&board, depth).map(|stats| stats.to_array().to_vec())
        } else {
            counter.count(&board, depth).map(|nodes| vec![nodes])
        };
        match figures {
            Ok(figures) => {
                resources.nodes.fetch_add(figures[0].min(1 << 50) as u64, Relaxed);
                outcome.counts.extend(figures.iter().map(u128::to_string));
            }
            Err(PerftError::Overflow) => return Ok(CountOutcome { overflow: true, ..outcome }),
            Err(PerftError::Stopped) => return Err(JobError::Stopped),
            Err(other) => return Err(unfit_worker(other)),
        }
    }
    Ok(outcome)
}
