//! The table of counted sub-trees, shared by all threads.
//!
//! A bucket is one cache line: three entries and a version, which is odd during a write. A reader
//! that sees it odd or changed reports a miss, and a writer that finds it odd drops its entry. So
//! no thread ever waits, and a torn entry is never believed.
//!
//! This holds on a weakly ordered CPU too, by the rules of Rust's memory model:
//!
//! - A reader that loads version `v` sees all of the write that stored `v`, or something later. That
//!   store is `Release`, and the load is `Acquire`.
//! - If it has loaded any word of a later write, that writer's `Release` fence pairs with the
//!   reader's `Acquire` fence. The writer made the version odd before its fence, so the reader's
//!   second look at the version cannot find `v` again.
//! - Writers take turns. `fetch_or` always reads the newest version, so only one finds it even, and
//!   its `Acquire` puts its stores after the last writer's. One that finds it odd changes nothing.
//!
//! A reader is misled only if exactly 2³¹ writes to its bucket, or a multiple, fall within its read.
#![allow(unsafe_code)]

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64, fence};
use std::{fmt, io};

use memmap2::{MmapMut, MmapRaw};

use super::key::{Key, Keys, scale};

const WAYS: usize = 3;
/// An entry holds 30 bits of a count. A wider count takes several entries, and needs them all.
const DIGIT_BITS: u32 = 30;
const DIGIT: u32 = (1 << DIGIT_BITS) - 1;
/// Marks a digit that is not the last of its count.
const MORE: u32 = 1 << 30;
/// Marks every digit of a wide count, so that it outranks all narrow ones.
const WIDE: u32 = 1 << 31;
/// One write in this many evicts by turn instead of by size, so that old runs fade away.
const AGEING_PERIOD: u32 = 256;

#[repr(C, align(64))]
struct Bucket {
    keys: [[AtomicU64; 2]; WAYS],
    values: [AtomicU32; WAYS],
    version: AtomicU32,
}

impl Bucket {
    #[inline(always)]
    fn holds(&self, way: usize, key: Key) -> bool {
        let [low, high] = &self.keys[way];
        (low.load(Relaxed) ^ key.0[0]) | (high.load(Relaxed) ^ key.0[1]) == 0
    }

    #[inline(always)]
    fn read(&self, key: Key) -> Option<u32> {
        let version = self.version.load(Acquire);
        let (mut found, mut value) = (false, 0);
        for way in 0..WAYS {
            let holds = self.holds(way, key);
            found |= holds;
            value = std::hint::select_unpredictable(holds, self.values[way].load(Relaxed), value);
        }
        fence(Acquire);
        (found && version & 1 == 0 && self.version.load(Relaxed) == version).then_some(value)
    }

    #[inline(always)]
    fn write(&self, key: Key, value: u32) {
        let version = self.version.fetch_or(1, Acquire);
        if version & 1 == 1 {
            return;
        }
        fence(Release);
        // The smallest count saves the least work.
        let rank = |way: usize| {
            let worth = u64::from(self.values[way].load(Relaxed)) + 1;
            (worth * u64::from(!self.holds(way, key))) << 2 | way as u64
        };
        let writes = version / 2 + 1;
        let way = if writes.is_multiple_of(AGEING_PERIOD) {
            (writes / AGEING_PERIOD) as usize % WAYS
        } else {
            (rank(0).min(rank(1)).min(rank(2)) & 3) as usize
        };
        self.keys[way][0].store(key.0[0], Relaxed);
        self.keys[way][1].store(key.0[1], Relaxed);
        self.values[way].store(value, Relaxed);
        self.version.store(version.wrapping_add(2), Release);
    }
}

/// Why a [`Table`] could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TableError {
    /// The size is below that of one bucket.
    #[error("a perft table of {0} bytes is too small: the least is 64")]
    TooSmall(u64),
    /// The system refused the memory.
    #[error("cannot allocate a perft table of {bytes} bytes: {cause}")]
    Allocation {
        /// The size asked for.
        bytes: u64,
        /// The system's answer.
        cause: io::Error,
    },
}

/// Remembers counted sub-trees for any number of threads, positions, depths and seeds at once.
///
/// Its memory is taken from the system only as entries are written, in huge pages on Linux.
pub struct Table {
    memory: MmapRaw,
}

impl Table {
    /// Makes an empty table of at most `bytes`.
    pub fn new(bytes: u64) -> Result<Self, TableError> {
        let refused = |cause| TableError::Allocation { bytes, cause };
        let len = usize::try_from(bytes).map_err(|_| refused(io::ErrorKind::OutOfMemory.into()))?;
        if len < size_of::<Bucket>() {
            return Err(TableError::TooSmall(bytes));
        }
        let memory = MmapMut::map_anon(len - len % size_of::<Bucket>()).map_err(refused)?;
        // Huge pages are only faster, so a kernel without them is no fault.
        #[cfg(target_os = "linux")]
        let _ = memory.advise(memmap2::Advice::HugePage);
        Ok(Self { memory: memory.into() })
    }

    /// The size in bytes past which a count of about `nodes` gains little: 0 if it needs no table,
    /// and at most 1 TiB. The caller holds it to the memory that is free.
    pub fn suggested_bytes(nodes: f64) -> u64 {
        if nodes.is_nan() || nodes < 1e6 {
            return 0;
        }
        // Fitted to counts of 10¹⁰ to 10¹⁴ nodes. A table that holds every position is slower: its
        // further hits save less than its pages cost to clear and to look up.
        ((400.0 * nodes.sqrt()) as u64).clamp(1 << 20, 1 << 40).next_power_of_two()
    }

    /// The table's size.
    pub fn bytes(&self) -> u64 {
        self.memory.len() as u64
    }

    #[inline(always)]
    fn bucket(&self, key: Key) -> &Bucket {
        let index = scale(key.0[0], self.memory.len() / size_of::<Bucket>());
        // SAFETY: the map is page-aligned, lives as long as `self` and holds more than `index`
        // buckets. It starts as zeros, a valid bucket, and is only ever reached through atomics.
        unsafe { &*self.memory.as_mut_ptr().cast::<Bucket>().add(index) }
    }

    /// Starts to load the bucket of `key`, where the architecture has a stable way to.
    #[inline(always)]
    pub(super) fn prefetch(&self, key: Key) {
        super::lanes::prefetch(self.bucket(key));
    }

    #[inline(always)]
    pub(super) fn get(&self, key: Key) -> Option<u128> {
        let mut value = self.bucket(key).read(key)?;
        let mut count = u128::from(value & DIGIT);
        let mut index = 0;
        while value & MORE != 0 {
            index += 1;
            let part = key.part(index.into());
            value = self.bucket(part).read(part)?;
            count |= u128::from(value & DIGIT) << (index * DIGIT_BITS);
        }
        Some(count)
    }

    #[inline(always)]
    pub(super) fn put(&self, key: Key, count: u128) {
        if count <= DIGIT.into() {
            return self.bucket(key).write(key, count as u32);
        }
        let (mut rest, mut index) = (count, 0);
        while rest != 0 {
            let (part, digit) = (key.part(index), rest as u32 & DIGIT);
            rest >>= DIGIT_BITS;
            self.bucket(part).write(part, WIDE | if rest == 0 { digit } else { MORE | digit });
            index += 1;
        }
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Table").field("bytes", &self.bytes()).finish()
    }
}

/// A table together with one seed's keys.
pub(super) struct Memory<'a> {
    pub(super) table: &'a Table,
    pub(super) keys: &'a Keys,
}

#[cfg(test)]
mod tests {
    use super::super::key::random_numbers;
    use super::*;

    #[test]
    fn counts_of_every_width_come_back_whole() {
        let table = Table::new(1 << 20).unwrap();
        let mut random = random_numbers(1);
        for bits in 0..128 {
            for count in [(1 << bits) - 1, 1 << bits, u128::MAX >> bits] {
                let key = Key([random.next_u64(), random.next_u64()]);
                assert_eq!(table.get(key), None);
                table.put(key, count);
                assert_eq!(table.get(key), Some(count));
                assert_eq!(table.get(Key([key.0[0], key.0[1] ^ 1 << 63])), None);
            }
        }
    }

    #[test]
    fn threads_that_fight_over_one_bucket_never_read_a_mixed_entry() {
        let table = Table::new(64).unwrap();
        // Any mix of two keys' halves is itself a key, with another count.
        let entry = |index: u64| (Key([index % 3 + 1, (index / 3) << 8]), u128::from(index) << 27);
        let fight = |seed| {
            let mut random = random_numbers(seed);
            let mut hits = 0;
            for _ in 0..1_000_000 {
                let (key, count) = entry(random.next_u64() % 9);
                match table.get(key) {
                    Some(found) => {
                        assert_eq!(found, count);
                        hits += 1;
                    }
                    None => table.put(key, count),
                }
            }
            hits
        };
        let hits: u32 = std::thread::scope(|scope| {
            let threads = [1, 2, 3].map(|seed| scope.spawn(move || fight(seed)));
            threads.into_iter().map(|thread| thread.join().unwrap()).sum()
        });
        assert!(hits > 0);
    }
}
