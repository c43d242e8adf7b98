//! Builds and benches use every core, so they would spoil each other's speeds and any game's clock.

use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

/// Lets a worker run either one build or bench, or any number of timed games.
#[derive(Default)]
pub(crate) struct CpuLock(RwLock<()>);

impl CpuLock {
    /// Waits until no build or bench is under way.
    pub(crate) fn lock_for_timed_games(&self) -> RwLockReadGuard<'_, ()> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits until no other build and no timed game is under way.
    pub(crate) fn lock_for_build(&self) -> RwLockWriteGuard<'_, ()> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }
}
