//! Builds and benches use every core, so any other work would spoil a bench's speed, and they
//! would spoil any game's clock.

use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

/// Lets a worker run either one build or bench, or any number of other jobs.
#[derive(Default)]
pub(crate) struct CpuLock(RwLock<()>);

impl CpuLock {
    /// Waits until no build or bench is under way.
    pub(crate) fn lock_shared(&self) -> RwLockReadGuard<'_, ()> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits until nothing else is under way.
    pub(crate) fn lock_for_build(&self) -> RwLockWriteGuard<'_, ()> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }
}
