//! Counting rows of a perft run.

use std::sync::atomic::Ordering::Relaxed;

use plyfleet_engine::{
    Board,
    perft::{Counter, Kernel, PerftError, RowSource, RowSums},
};
use plyfleet_proto::v1::{CountOutcome, CountWork, Rows};

use crate::{
    Config, Machine,
    context::Context,
    job_error::{JobError, unfit_worker},
};

/// For each thread. It takes only as much as its largest row needs.
const DEFAULT_BYTES: u64 = 256 << 20;
const MIN_BYTES: u64 = 1 << 20;

pub(super) fn run(
    rows: &Rows,
    work: &CountWork,
    kernel: Kernel,
    context: &Context,
) -> Result<CountOutcome, JobError> {
    let Context { control, resources, .. } = *context;
    let root = Board::unpack(&rows.root).map_err(unfit_worker)?;
    let source = RowSource::parse(&root, rows.depth, &rows.levels, rows.region.as_deref());
    let asked_bytes = work.counting.as_ref().and_then(|counting| counting.hash_bytes);
    let counter = Counter::new().kernel(kernel).stop_flag(&control.stop);
    let bytes = thread_bytes(asked_bytes, &resources.config);
    let failure = |error| match error {
        PerftError::Stopped => JobError::Stopped,
        other => unfit_worker(other),
    };
    let graph = {
        let _cpus = resources.cpu_lock.lock_shared();
        source.map_err(unfit_worker)?.into_graph(&counter, bytes).map_err(failure)?
    };
    let mut counter = counter.rows(&graph, bytes);
    let mut sums = RowSums::default();
    for row in 0..graph.rows() {
        let _cpus = resources.cpu_lock.lock_shared();
        control.set_progress(row, graph.rows());
        let before = sums.stats.nodes;
        counter.add(row, work.stats, &mut sums).map_err(failure)?;
        resources.nodes.fetch_add((sums.stats.nodes - before).min(1 << 50) as u64, Relaxed);
    }
    let counts = sums.figures(work.stats).iter().map(u128::to_string).collect();
    Ok(CountOutcome { counts, kernel: kernel.name().into(), ..CountOutcome::default() })
}

/// The threads share what a table would have had.
fn thread_bytes(asked_bytes: Option<u64>, config: &Config) -> u64 {
    let threads = u64::from(config.threads.max(1));
    let all = asked_bytes.into_iter().chain(config.hash_bytes).min().unwrap_or_else(|| {
        Machine::detect().spare_bytes(config.threads).min(DEFAULT_BYTES * threads)
    });
    (config.within_memory(all) / threads).max(MIN_BYTES)
}
