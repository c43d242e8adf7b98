//! The depth-first walk above the last plies, on one thread or several.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;

use super::counter::PerftError;
use super::kernel::Kernel;
use super::levels::{LEVELS_DEPTH, Levels};
use super::moves::{MoveList, count_moves};
use super::position::Position;
use super::table::Memory;

/// What a walk adds up over the leaves.
pub(super) trait Sum: Copy + Default + Send {
    /// The depth up to which [`Sum::near_leaves`] answers.
    const NEAR: u32;

    /// The sum for a `depth` of at most [`Sum::NEAR`].
    fn near_leaves(walker: &mut Walker, position: &Position, depth: u32) -> Self;

    fn plus(self, other: Self) -> Option<Self>;

    fn recall(memory: &Memory, position: &Position, depth: u32) -> Option<Self>;

    fn remember(self, memory: &Memory, position: &Position, depth: u32);
}

impl Sum for u128 {
    const NEAR: u32 = LEVELS_DEPTH;

    fn near_leaves(walker: &mut Walker, position: &Position, depth: u32) -> Self {
        let Walker { settings, list, levels, .. } = walker;
        match depth {
            0 => 1,
            1 => count_moves(position) as u128,
            2 => {
                let mut children = Vec::new();
                list.expand(position, &mut children);
                children.iter().map(|child| count_moves(child) as u128).sum()
            }
            _ => levels.count(position, depth, settings.kernel, settings.memory.as_ref()).into(),
        }
    }

    fn plus(self, other: Self) -> Option<Self> {
        self.checked_add(other)
    }

    fn recall(memory: &Memory, position: &Position, depth: u32) -> Option<Self> {
        memory.table.get(memory.keys.of(position, depth))
    }

    fn remember(self, memory: &Memory, position: &Position, depth: u32) {
        memory.table.put(memory.keys.of(position, depth), self);
    }
}

/// What the threads of one walk share.
pub(super) struct Settings<'a> {
    pub(super) kernel: Kernel,
    pub(super) memory: Option<Memory<'a>>,
    pub(super) stop: Option<&'a AtomicBool>,
}

impl Settings<'_> {
    pub(super) fn check_stop(&self) -> Result<(), PerftError> {
        if self.stop.is_some_and(|stop| stop.load(Relaxed)) {
            Err(PerftError::Stopped)
        } else {
            Ok(())
        }
    }

    /// Walks `depth` plies below `root` on up to `threads` threads.
    pub(super) fn walk<S: Sum>(
        &self,
        root: Position,
        mut depth: u32,
        threads: usize,
    ) -> Result<S, PerftError> {
        let mut walker = Walker::new(self);
        if threads < 2 || depth <= S::NEAR.max(2) {
            return walker.walk(&root, depth);
        }
        // Many small tasks keep every thread busy to the end, however lopsided the tree.
        let mut tasks = vec![root];
        while tasks.len() < threads.saturating_mul(128).min(1 << 15) && depth > S::NEAR {
            for task in std::mem::take(&mut tasks) {
                walker.list.expand(&task, &mut tasks);
            }
            depth -= 1;
        }
        let next = AtomicUsize::new(0);
        let work = || {
            let mut walker = Walker::new(self);
            let mut sum = S::default();
            while let Some(task) = tasks.get(next.fetch_add(1, Relaxed)) {
                sum =
                    walker.walk(task, depth).and_then(|more| add(sum, more)).inspect_err(|_| {
                        next.store(tasks.len(), Relaxed);
                    })?;
            }
            Ok(sum)
        };
        thread::scope(|scope| {
            // If the system refuses a thread, the others take its share.
            let helpers: Vec<_> = (1..threads.min(tasks.len()))
                .map_while(|_| thread::Builder::new().spawn_scoped(scope, work).ok())
                .collect();
            helpers.into_iter().fold(work(), |sum, helper| {
                let more = helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                add(sum?, more?)
            })
        })
    }
}

fn add<S: Sum>(sum: S, more: S) -> Result<S, PerftError> {
    sum.plus(more).ok_or(PerftError::Overflow)
}

/// One thread's walk.
pub(super) struct Walker<'a> {
    pub(super) settings: &'a Settings<'a>,
    pub(super) list: MoveList,
    /// The children of every position on the current path.
    pub(super) stack: Vec<Position>,
    levels: Levels,
}

impl<'a> Walker<'a> {
    pub(super) fn new(settings: &'a Settings<'a>) -> Self {
        Self { settings, list: MoveList::new(), stack: Vec::new(), levels: Levels::new() }
    }

    pub(super) fn walk<S: Sum>(
        &mut self,
        position: &Position,
        depth: u32,
    ) -> Result<S, PerftError> {
        self.settings.check_stop()?;
        let memory = self.settings.memory.as_ref().filter(|_| depth >= 3);
        if let Some(sum) = memory.and_then(|memory| S::recall(memory, position, depth)) {
            return Ok(sum);
        }
        let mut sum = S::default();
        if depth <= S::NEAR {
            sum = S::near_leaves(self, position, depth);
        } else {
            let start = self.stack.len();
            self.list.expand(position, &mut self.stack);
            for index in start..self.stack.len() {
                let child = self.stack[index];
                sum = add(sum, self.walk(&child, depth - 1)?)?;
            }
            self.stack.truncate(start);
        }
        if let Some(memory) = memory {
            sum.remember(memory, position, depth);
        }
        Ok(sum)
    }
}
