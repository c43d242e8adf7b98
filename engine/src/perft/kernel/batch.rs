//! Positions waiting to have their moves counted, laid out so that a vector loads several at once.
//!
//! A batch gathers children from many parents, which keeps the lanes full.

use super::fills::{Boards, count_moves_by_fills};
use super::lanes::Vector;
use crate::perft::moves::count_moves;
use crate::perft::position::Position;

/// A multiple of every vector's width.
const CAPACITY: usize = 64;

/// A kernel: it fills in the counts of a batch.
pub(in crate::perft) type CountBatch<'a> = &'a dyn Fn(&mut Batch);

#[repr(C, align(64))]
pub(in crate::perft) struct Batch {
    /// A row for each of a position's bitboards.
    rows: [[u64; CAPACITY]; 7],
    counts: [u64; CAPACITY],
    parents: [u32; CAPACITY],
    len: usize,
}

impl Batch {
    pub(in crate::perft) fn new() -> Self {
        Self { rows: [[0; CAPACITY]; 7], counts: [0; CAPACITY], parents: [0; CAPACITY], len: 0 }
    }

    /// Adds a position that allows no en passant. Returns true if the batch must now be flushed.
    #[inline(always)]
    pub(in crate::perft) fn push(&mut self, position: &Position, parent: usize) -> bool {
        let &Position { us, them, pawns, knights, diagonal, straight, rights } = position;
        let column = self.len % CAPACITY;
        let sets = [us, them, pawns, knights, diagonal, straight, rights];
        for (row, set) in self.rows.iter_mut().zip(sets) {
            row[column] = set;
        }
        self.parents[column] = parent as u32;
        self.len = column + 1;
        self.len == CAPACITY
    }

    /// Adds each position's number of moves to its parent's `leaves`, and empties the batch.
    #[inline(never)]
    pub(in crate::perft) fn flush(&mut self, count_batch: CountBatch, leaves: &mut [i32]) {
        count_batch(self);
        for (&parent, &count) in self.parents.iter().zip(&self.counts).take(self.len) {
            leaves[parent as usize] += count as i32;
        }
        self.len = 0;
    }

    /// The last vector's spare lanes count stale positions, which nobody reads.
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
    #[inline(always)]
    pub(super) fn count_by_fills<V: Vector>(&mut self) {
        for vector in 0..self.len.min(CAPACITY).div_ceil(V::WIDTH) {
            let column = vector * V::WIDTH;
            let boards = Boards {
                us: V::load(&self.rows[0][column..]),
                them: V::load(&self.rows[1][column..]),
                pawns: V::load(&self.rows[2][column..]),
                knights: V::load(&self.rows[3][column..]),
                diagonal: V::load(&self.rows[4][column..]),
                straight: V::load(&self.rows[5][column..]),
                rights: V::load(&self.rows[6][column..]),
            };
            count_moves_by_fills(&boards).store(&mut self.counts[column..]);
        }
    }

    /// With a single lane, table lookups beat fills.
    #[inline(always)]
    pub(super) fn count_by_lookups(&mut self) {
        for column in 0..self.len.min(CAPACITY) {
            let [us, them, pawns, knights, diagonal, straight, rights] =
                std::array::from_fn(|row| self.rows[row][column]);
            let position = Position { us, them, pawns, knights, diagonal, straight, rights };
            self.counts[column] = count_moves(&position) as u64;
        }
    }
}
