//! The engines that were prepared for recent runs, so that a run's later jobs start at once.

use std::{
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};

use plyfleet_proto::v1::EngineSpec;

use super::Prepared;
use crate::job_error::JobError;

/// How many sets of engines are kept.
const MAX_ENTRIES: usize = 16;

/// Long enough that each thread does not repeat a broken build, and short enough that a run which is
/// resumed on a repaired worker is tried afresh.
const KEEP_FAILURE: Duration = Duration::from_secs(3);

type PrepareResult = Result<Arc<Prepared>, JobError>;

struct Entry {
    run: i64,
    engines: Vec<EngineSpec>,
    result: PrepareResult,
    made: Instant,
}

/// Shared by a worker's threads. It holds paths and benches; the files are in the disk cache.
#[derive(Default)]
pub(crate) struct BuildCache {
    entries: Mutex<Vec<Entry>>,
}

impl BuildCache {
    pub(super) fn get(&self, run: i64, engines: &[EngineSpec]) -> Option<PrepareResult> {
        let mut entries = self.entries.lock().unwrap_or_else(PoisonError::into_inner);
        entries.retain(|entry| match &entry.result {
            Ok(prepared) => prepared.files.iter().all(|file| file.exists()),
            Err(_) => entry.made.elapsed() < KEEP_FAILURE,
        });
        // Limits and plain options may change from job to job.
        let needs = |engine: &EngineSpec| (engine.program.clone(), engine.artifacts());
        let is_same = |entry: &&Entry| {
            entry.run == run && entry.engines.iter().map(needs).eq(engines.iter().map(needs))
        };
        entries.iter().find(is_same).map(|entry| entry.result.clone())
    }

    pub(super) fn insert(&self, run: i64, engines: &[EngineSpec], result: PrepareResult) {
        let mut entries = self.entries.lock().unwrap_or_else(PoisonError::into_inner);
        entries.insert(0, Entry { run, engines: engines.to_vec(), result, made: Instant::now() });
        entries.truncate(MAX_ENTRIES);
    }
}
