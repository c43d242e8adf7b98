//! The last two plies, where nearly all the time goes.
//!
//! Everything here is inlined into one function for each instruction set, so that the scalar code
//! too gets that set's bit instructions.

use super::kernel::{Batch, CountBatch};
use super::key::Key;
use super::moves::{KingSafety, MoveList, count_moves};
use super::null_move::NullMove;
use super::position::{MoveKind, Position};
use super::table::Memory;

/// One thread's scratch space.
pub(super) struct LastPlies {
    null_move: NullMove,
    list: MoveList,
    batch: Batch,
    keys: Vec<Key>,
    /// The parents that the table did not know.
    missed: Vec<usize>,
    /// The leaves found so far under each parent.
    leaves: Vec<i32>,
}

impl LastPlies {
    pub(super) fn new() -> Self {
        Self {
            null_move: NullMove::new(),
            list: MoveList::new(),
            batch: Batch::new(),
            keys: Vec::new(),
            missed: Vec::new(),
            leaves: Vec::new(),
        }
    }

    /// The sum of perft(2) over `parents`.
    #[inline(always)]
    pub(super) fn count(
        &mut self,
        parents: &[Position],
        memory: Option<&Memory>,
        count_batch: CountBatch,
    ) -> u64 {
        self.leaves.clear();
        self.leaves.resize(parents.len(), 0);
        self.missed.clear();
        self.keys.clear();
        let mut total = 0;
        if let Some(memory) = memory {
            for parent in parents {
                let key = memory.keys.of(parent, 2);
                memory.table.prefetch(key);
                self.keys.push(key);
            }
        }
        for (index, parent) in parents.iter().enumerate() {
            if let Some(leaves) = memory.and_then(|memory| memory.table.get(self.keys[index])) {
                total += leaves as u64;
            } else {
                self.missed.push(index);
                self.count_parent(parent, index, count_batch);
            }
        }
        self.batch.flush(count_batch, &mut self.leaves);

        for &index in &self.missed {
            total += self.leaves[index] as u64;
            if let Some(memory) = memory {
                memory.table.put(self.keys[index], self.leaves[index] as u128);
            }
        }
        total
    }

    /// Counts what it can at once, and queues the other children for the kernel.
    #[inline(always)]
    fn count_parent(&mut self, parent: &Position, index: usize, count_batch: CountBatch) {
        let safety = KingSafety::of(parent);
        let (calm, sets) = if safety.checkers == 0 {
            self.null_move.count(parent, &safety, &mut self.list)
        } else {
            (0, self.list.fill(parent))
        };
        self.leaves[index] += calm;
        self.list.drain(
            parent,
            sets,
            #[inline(always)]
            |mv| {
                let child = parent.play(mv);
                if matches!(mv.kind, MoveKind::OffersEnPassant) {
                    self.leaves[index] += count_moves(&child);
                } else if self.batch.push(&child, index) {
                    self.batch.flush(count_batch, &mut self.leaves);
                }
            },
        );
    }
}
