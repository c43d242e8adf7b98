//! What a worker's threads share about builds: what is ready, and whose turn it is.

use std::{
    sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard},
    time::{Duration, Instant},
};

use plyfleet_proto::v1::EngineSpec;

use super::Prepared;
use crate::jobs::JobError;

/// How many sets of engines are remembered.
const REMEMBERED: usize = 16;

/// Long enough that each thread does not repeat a broken build, and short enough that a run which is
/// resumed on a mended worker is tried afresh.
const REMEMBER_FAILURE: Duration = Duration::from_secs(3);

type Readiness = Result<Arc<Prepared>, JobError>;

struct Memo {
    run: i64,
    engines: Vec<EngineSpec>,
    readiness: Readiness,
    made: Instant,
}

#[derive(Default)]
pub(crate) struct Workshop {
    /// Builds and benches use every core, so they would spoil each other's speeds and any clock.
    machine: RwLock<()>,
    memos: Mutex<Vec<Memo>>,
}

impl Workshop {
    /// Keeps builds and benches away while games are played by the clock.
    pub(crate) fn keep_quiet(&self) -> RwLockReadGuard<'_, ()> {
        self.machine.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits until no other build and no timed game is under way.
    pub(super) fn take_machine(&self) -> RwLockWriteGuard<'_, ()> {
        self.machine.write().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn recall(&self, run: i64, engines: &[EngineSpec]) -> Option<Readiness> {
        let mut memos = self.memos.lock().unwrap_or_else(PoisonError::into_inner);
        memos.retain(|memo| match &memo.readiness {
            Ok(prepared) => prepared.files.iter().all(|file| file.exists()),
            Err(_) => memo.made.elapsed() < REMEMBER_FAILURE,
        });
        // Limits and plain options may change from job to job.
        let needs = |engine: &EngineSpec| (engine.program.clone(), engine.artifacts());
        let is_same = |memo: &&Memo| {
            memo.run == run && memo.engines.iter().map(needs).eq(engines.iter().map(needs))
        };
        memos.iter().find(is_same).map(|memo| memo.readiness.clone())
    }

    pub(super) fn remember(&self, run: i64, engines: &[EngineSpec], readiness: Readiness) {
        let mut memos = self.memos.lock().unwrap_or_else(PoisonError::into_inner);
        memos.insert(0, Memo { run, engines: engines.to_vec(), readiness, made: Instant::now() });
        memos.truncate(REMEMBERED);
    }
}
