//! The [`Counter`], perft's entry point. It holds the choice of kernel, table and threads, and
//! makes the counts.

use std::sync::atomic::AtomicBool;

use super::estimate::{self, Estimate};
use super::kernel::Kernel;
use super::key::Keys;
use super::position::Position;
use super::rows::{RowCounter, RowGraph};
use super::stats::Stats;
use super::table::{Memory, Table};
use super::walk::Settings;
use crate::Board;

/// The greatest depth that a [`Counter`] accepts.
pub const MAX_DEPTH: u32 = 128;

/// Why a count has no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PerftError {
    /// The count is 2¹²⁸ or more.
    #[error("the count does not fit in 128 bits")]
    Overflow,
    /// The stop flag was raised.
    #[error("the count was stopped")]
    Stopped,
    /// The depth is above [`MAX_DEPTH`].
    #[error("depth {0} is above the limit of {MAX_DEPTH}")]
    TooDeep(u32),
}

/// Counts leaves. It is cheap to make and to call, and threads may share it.
///
/// ```
/// use plyfleet_engine::Board;
/// use plyfleet_engine::perft::Counter;
///
/// let board: Board = "8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 1".parse()?;
/// let counter = Counter::new().threads(2);
/// assert_eq!(counter.count(&board, 5)?, 674_624);
/// assert_eq!(counter.stats(&board, 4)?.checkmates, 17);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Counter<'a> {
    kernel: Kernel,
    table: Option<&'a Table>,
    seed: u64,
    keys: Keys,
    stop: Option<&'a AtomicBool>,
    threads: usize,
}

impl Default for Counter<'_> {
    fn default() -> Self {
        Self::new()
    }
}

impl<'a> Counter<'a> {
    /// A counter with the best kernel, no table, seed 0 and one thread.
    pub fn new() -> Self {
        let kernel = Kernel::best();
        Self { kernel, table: None, seed: 0, keys: Keys::new(0), stop: None, threads: 1 }
    }

    /// Counts with `kernel`.
    pub fn kernel(self, kernel: Kernel) -> Self {
        Self { kernel, ..self }
    }

    /// Remembers sub-trees in `table`, or nowhere if given `None`.
    pub fn table(self, table: impl Into<Option<&'a Table>>) -> Self {
        Self { table: table.into(), ..self }
    }

    /// Draws the table's keys and an estimate's samples from `seed`. Counters with different seeds
    /// can share a table and never see each other's entries, so one can check the other.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, keys: Keys::new(seed), ..self }
    }

    /// Gives up with [`PerftError::Stopped`] once `stop` is true. It is read before each sub-tree of
    /// four plies, which takes milliseconds at most in a position from a game.
    pub fn stop_flag(self, stop: &'a AtomicBool) -> Self {
        Self { stop: Some(stop), ..self }
    }

    /// Spreads each count over up to `threads` threads, the caller's among them.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// The number of ways to play `depth` plies from `board`.
    pub fn count(&self, board: &Board, depth: u32) -> Result<u128, PerftError> {
        self.settings(depth)?.walk(Position::of(board), depth, self.threads)
    }

    /// The count, and what kinds of move its last ply is made of.
    pub fn stats(&self, board: &Board, depth: u32) -> Result<Stats, PerftError> {
        self.settings(depth)?.walk(Position::of(board), depth, self.threads)
    }

    /// Estimates the count from `samples` random lines (at least two), on one thread. A sample
    /// takes some tens of microseconds. Up to depth 3 the answer is exact.
    pub fn estimate(
        &self,
        board: &Board,
        depth: u32,
        samples: u32,
    ) -> Result<Estimate, PerftError> {
        let settings = Settings { memory: None, ..self.settings(depth)? };
        estimate::sample(&settings, Position::of(board), depth, samples, self.seed)
    }

    /// Counts the rows of `graph`, on one thread and in about this much memory.
    #[doc(hidden)]
    pub fn rows<'b>(&'b self, graph: &'b RowGraph, bytes: u64) -> RowCounter<'b> {
        let settings = Settings { kernel: self.kernel, memory: None, stop: self.stop };
        RowCounter::new(graph, settings, bytes)
    }

    pub(super) fn settings(&self, depth: u32) -> Result<Settings<'_>, PerftError> {
        if depth > MAX_DEPTH {
            return Err(PerftError::TooDeep(depth));
        }
        let memory = self.table.map(|table| Memory { table, keys: &self.keys });
        Ok(Settings { kernel: self.kernel, memory, stop: self.stop })
    }
}
