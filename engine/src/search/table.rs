//! The transposition table, which threads share without locks.
//!
//! A slot holds its data, and its key exclusive-ored with the data, so a torn write matches no key.

use std::collections::TryReserveError;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::MATE_BOUND;
use crate::Move;

/// How a stored score relates to the true one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Bound {
    Lower,
    Upper,
    Exact,
}

impl Bound {
    /// Whether `score` with this bound proves on which side of `threshold` the true score lies.
    pub(super) fn decides(self, score: i32, threshold: i32) -> bool {
        self != if score >= threshold { Self::Upper } else { Self::Lower }
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Entry {
    pub(super) mv: Option<Move>,
    pub(super) score: i32,
    pub(super) evaluation: i32,
    pub(super) depth: i32,
    pub(super) bound: Bound,
}

#[derive(Default)]
struct Slot {
    check: AtomicU64,
    /// From the low end: move, score and evaluation in 16 bits each, depth in 8, bound in 2, age in 6.
    data: AtomicU64,
}

#[derive(Default)]
#[repr(align(64))]
struct Bucket([Slot; 4]);

/// With no buckets, it remembers nothing.
#[derive(Default)]
pub(super) struct Table {
    buckets: Vec<Bucket>,
    age: u8,
    used: bool,
}

/// Mates are stored as distances from their own position, not from the root.
fn shift_mate(score: i32, plies: i32) -> i32 {
    if score.abs() >= MATE_BOUND { score + score.signum() * plies } else { score }
}

impl Table {
    /// Empties the table if its size changes. Without the memory, it stays as it was.
    pub(super) fn resize(&mut self, mebibytes: usize) -> Result<(), TryReserveError> {
        let len = mebibytes.saturating_mul((1 << 20) / size_of::<Bucket>());
        if len != self.buckets.len() {
            let mut buckets = Vec::new();
            buckets.try_reserve_exact(len)?;
            *self = Self::default();
            buckets.resize_with(len, Bucket::default);
            self.buckets = buckets;
        }
        Ok(())
    }

    pub(super) fn clear(&mut self) {
        if std::mem::take(&mut self.used) {
            self.buckets.fill_with(Bucket::default);
        }
        self.age = 0;
    }

    pub(super) fn begin_search(&mut self) {
        self.age = (self.age + 1) % 64;
        self.used = true;
    }

    #[inline]
    fn slots(&self, key: u64) -> &[Slot] {
        let index = (u128::from(key) * self.buckets.len() as u128) >> 64;
        self.buckets.get(index as usize).map_or(&[], |bucket| &bucket.0)
    }

    #[inline]
    pub(super) fn probe(&self, key: u64, ply: usize) -> Option<Entry> {
        let data = self.slots(key).iter().find_map(|slot| {
            let data = slot.data.load(Relaxed);
            (slot.check.load(Relaxed) ^ data == key).then_some(data)
        })?;
        Some(Entry {
            mv: Move::from_bits(data as u16),
            score: shift_mate(i32::from((data >> 16) as i16), -(ply as i32)),
            evaluation: i32::from((data >> 32) as i16),
            depth: i32::from((data >> 48) as u8),
            bound: [Bound::Lower, Bound::Upper, Bound::Exact, Bound::Exact]
                [(data >> 56) as usize & 3],
        })
    }

    #[inline]
    pub(super) fn store(&self, key: u64, ply: usize, entry: Entry) {
        // What a slot would lose: its depth, less for each search since it was written.
        let worth = |data: u64| {
            i32::from((data >> 48) as u8)
                - 4 * i32::from(self.age.wrapping_sub((data >> 58) as u8) % 64)
        };
        let holds_key = |slot: &Slot| slot.check.load(Relaxed) ^ slot.data.load(Relaxed) == key;
        let by_worth =
            |slot: &&Slot| if holds_key(slot) { i32::MIN } else { worth(slot.data.load(Relaxed)) };
        let Some(slot) = self.slots(key).iter().min_by_key(by_worth) else { return };
        let old = if holds_key(slot) { slot.data.load(Relaxed) } else { 0 };
        if entry.bound != Bound::Exact && entry.depth + 3 < worth(old) {
            return;
        }
        let data = u64::from(entry.mv.map_or(old as u16, Move::bits))
            | u64::from(shift_mate(entry.score, ply as i32) as u16) << 16
            | u64::from(entry.evaluation as u16) << 32
            | u64::from(entry.depth as u8) << 48
            | (entry.bound as u64) << 56
            | u64::from(self.age) << 58;
        slot.data.store(data, Relaxed);
        slot.check.store(key ^ data, Relaxed);
    }
}
