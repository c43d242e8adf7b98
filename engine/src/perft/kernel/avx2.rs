//! Four lanes of AVX2.
#![allow(unsafe_code)]

use std::arch::x86_64::*;
use std::ops::{BitAnd, BitOr, Not};

use super::batch::{Batch, CountBatch};
use super::lanes::{Lanes, Vector};
use crate::perft::last_plies::LastPlies;
use crate::perft::position::Position;
use crate::perft::table::Memory;

/// Proof that this CPU has AVX2 and the bit instructions of its time: only `detect` makes one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Avx2(());

impl Avx2 {
    pub(super) fn detect() -> Option<Self> {
        let present = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("popcnt");
        present.then_some(Self(()))
    }

    pub(super) fn count_two_plies(
        self,
        scratch: &mut LastPlies,
        parents: &[Position],
        memory: Option<&Memory>,
    ) -> u64 {
        // SAFETY: `self` exists, so the function's features were detected.
        let kernel = |batch: &mut Batch| unsafe { count_batch(batch) };
        self.count_two_plies_with(scratch, parents, memory, &kernel)
    }

    /// Runs the scalar part with this CPU's bit instructions, around any `kernel`.
    pub(super) fn count_two_plies_with(
        self,
        scratch: &mut LastPlies,
        parents: &[Position],
        memory: Option<&Memory>,
        kernel: CountBatch,
    ) -> u64 {
        // SAFETY: `self` exists, so the function's features were detected.
        unsafe { count_two_plies(scratch, parents, memory, kernel) }
    }

    #[cfg(test)]
    pub(super) fn check_lanes(self) {
        super::tests::check_against_array::<Four>();
    }
}

#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
fn count_two_plies(
    scratch: &mut LastPlies,
    parents: &[Position],
    memory: Option<&Memory>,
    kernel: CountBatch,
) -> u64 {
    scratch.count(parents, memory, kernel)
}

#[target_feature(enable = "avx2")]
fn count_batch(batch: &mut Batch) {
    batch.count_by_fills::<Four>();
}

/// Starts to load the cache line of `place`.
#[inline(always)]
pub(in crate::perft) fn prefetch<T>(place: &T) {
    // SAFETY: every x86-64 CPU has SSE, and a prefetch changes nothing.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(place).cast()) }
}

/// Private, so that only code which holds an [`Avx2`] can use it.
#[derive(Clone, Copy)]
struct Four(__m256i);

impl BitAnd for Four {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        // SAFETY: `Four` is used only where AVX2 was detected.
        Self(unsafe { _mm256_and_si256(self.0, other.0) })
    }
}

impl BitOr for Four {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        // SAFETY: `Four` is used only where AVX2 was detected.
        Self(unsafe { _mm256_or_si256(self.0, other.0) })
    }
}

impl Not for Four {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        // SAFETY: `Four` is used only where AVX2 was detected.
        Self(unsafe { _mm256_xor_si256(self.0, Self::splat(!0).0) })
    }
}

impl Lanes for Four {
    #[inline(always)]
    fn splat(set: u64) -> Self {
        // SAFETY: `Four` is used only where AVX2 was detected.
        Self(unsafe { _mm256_set1_epi64x(set as i64) })
    }

    #[inline(always)]
    fn shift(self, squares: i32) -> Self {
        let by = Self::splat(squares.unsigned_abs().into()).0;
        // SAFETY: `Four` is used only where AVX2 was detected.
        Self(unsafe {
            if squares > 0 { _mm256_sllv_epi64(self.0, by) } else { _mm256_srlv_epi64(self.0, by) }
        })
    }

    #[inline(always)]
    fn minus(self, other: Self) -> Self {
        // SAFETY: `Four` is used only where AVX2 was detected.
        Self(unsafe { _mm256_sub_epi64(self.0, other.0) })
    }
}

impl Vector for Four {
    const WIDTH: usize = 4;

    #[inline(always)]
    fn load(sets: &[u64]) -> Self {
        // SAFETY: AVX2 was detected, and the slice is cut to the 32 bytes read.
        Self(unsafe { _mm256_loadu_si256(sets[..Self::WIDTH].as_ptr().cast()) })
    }

    #[inline(always)]
    fn store(self, sets: &mut [u64]) {
        // SAFETY: AVX2 was detected, and the slice is cut to the 32 bytes written.
        unsafe { _mm256_storeu_si256(sets[..Self::WIDTH].as_mut_ptr().cast(), self.0) }
    }

    #[inline(always)]
    fn where_empty(self) -> Self {
        // SAFETY: `Four` is used only where AVX2 was detected.
        Self(unsafe { _mm256_cmpeq_epi64(self.0, _mm256_setzero_si256()) })
    }

    #[inline(always)]
    fn any(self) -> bool {
        // SAFETY: `Four` is used only where AVX2 was detected.
        unsafe { _mm256_testz_si256(self.0, self.0) == 0 }
    }

    /// AVX2 cannot count bits, so each half of a byte is looked up, and the tally is kept by byte.
    #[inline(always)]
    fn tally(self, sets: Self) -> Self {
        let (low, high) = (0x0302_0201_0201_0100, 0x0403_0302_0302_0201);
        let nibbles = Self::splat(0x0f0f_0f0f_0f0f_0f0f);
        // SAFETY: `Four` is used only where AVX2 was detected.
        Self(unsafe {
            let sizes = _mm256_setr_epi64x(low, high, low, high);
            let lower = _mm256_shuffle_epi8(sizes, (sets & nibbles).0);
            let upper = _mm256_shuffle_epi8(sizes, (sets.shift(-4) & nibbles).0);
            _mm256_add_epi8(self.0, _mm256_add_epi8(lower, upper))
        })
    }

    #[inline(always)]
    fn total(self) -> Self {
        // SAFETY: `Four` is used only where AVX2 was detected.
        Self(unsafe { _mm256_sad_epu8(self.0, _mm256_setzero_si256()) })
    }
}
