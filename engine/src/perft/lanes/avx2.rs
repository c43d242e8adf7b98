//! Four lanes of AVX2.
#![allow(unsafe_code)]

use std::arch::x86_64::*;

use super::{LOW_NIBBLES, Lanes, NIBBLE_SIZES, REVERSED_BYTES};
use crate::perft::kernel::{Batch, LastPlies};
use crate::perft::position::Position;

/// Proof that this CPU has AVX2: only `detect` makes one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::perft) struct Avx2(());

impl Avx2 {
    pub(in crate::perft) fn detect() -> Option<Self> {
        let present = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("popcnt");
        present.then_some(Self(()))
    }

    /// See [`LastPlies::count`].
    pub(in crate::perft) fn count_two_plies(self, scratch: &mut LastPlies, parents: &[Position]) {
        // SAFETY: `self` exists, so the function's features were detected.
        unsafe { count_two_plies(scratch, parents) }
    }

    /// Runs scalar code, which may use these instructions as far as it is inlined.
    pub(in crate::perft) fn run<T>(self, action: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx2,popcnt")]
        fn run<T>(action: impl FnOnce() -> T) -> T {
            action()
        }
        // SAFETY: `self` exists, so the function's features were detected.
        unsafe { run(action) }
    }

    #[cfg(test)]
    pub(super) fn check_lanes(self) {
        super::tests::check_against_one_lane::<Four>();
    }
}

#[target_feature(enable = "avx2,popcnt")]
fn count_two_plies(scratch: &mut LastPlies, parents: &[Position]) {
    scratch.count::<Four>(parents, &|batch: &mut Batch| batch.count_by_fills::<Four>());
}

/// Starts to load the cache line of `place`.
#[inline(always)]
pub(in crate::perft) fn prefetch<T>(place: &T) {
    // SAFETY: every x86-64 CPU has SSE, and a prefetch changes nothing.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(place).cast()) }
}

/// For each set of lanes, the order of half lanes that brings them to the front.
static PACKINGS: [[u64; 4]; 16] = {
    let mut packings = [[0; 4]; 16];
    let mut index = 0;
    while index < 16 * 4 {
        let (kept, lane) = (index / 4, index as u64 % 4);
        let place = (kept & ((1 << lane) - 1usize)).count_ones();
        packings[kept][place as usize] = (2 * lane) | (2 * lane + 1) << 32;
        index += 1;
    }
    packings
};

/// Private, so that only code which holds an [`Avx2`] can use it.
#[derive(Clone, Copy)]
struct Four(__m256i);

bitwise_operators!(Four, _mm256_and_si256, _mm256_or_si256, _mm256_xor_si256);

impl Four {
    #[inline(always)]
    fn repeated([low, high]: [i64; 2]) -> Self {
        // SAFETY: `Four` is used only where AVX2 was detected.
        Self(unsafe { _mm256_setr_epi64x(low, high, low, high) })
    }

    #[inline(always)]
    fn shuffled_by(self, bytes: Self) -> Self {
        // SAFETY: `Four` is used only where AVX2 was detected.
        Self(unsafe { _mm256_shuffle_epi8(self.0, bytes.0) })
    }

    /// A bit for each lane that is not empty.
    #[inline(always)]
    fn filled_lanes(self) -> usize {
        let empty = Self::splat(!0).unless(self);
        // SAFETY: `Four` is used only where AVX2 was detected.
        !unsafe { _mm256_movemask_pd(_mm256_castsi256_pd(empty.0)) } as usize & 15
    }
}

impl Lanes for Four {
    const WIDTH: usize = 4;

    #[inline(always)]
    fn splat(set: u64) -> Self {
        // SAFETY: `Four` is used only where AVX2 was detected.
        Self(unsafe { _mm256_set1_epi64x(set as i64) })
    }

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
    fn pack(self, keep: Self) -> Self {
        let order = Self::load(&PACKINGS[keep.filled_lanes()]);
        // SAFETY: `Four` is used only where AVX2 was detected.
        Self(unsafe { _mm256_permutevar8x32_epi32(self.0, order.0) })
    }

    #[inline(always)]
    fn filled(self) -> usize {
        self.filled_lanes().count_ones() as usize
    }

    #[inline(always)]
    fn any(self) -> bool {
        // SAFETY: `Four` is used only where AVX2 was detected.
        unsafe { _mm256_testz_si256(self.0, self.0) == 0 }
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
    fn turned(self) -> Self {
        self.shuffled_by(Self::repeated(REVERSED_BYTES))
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        // SAFETY: `Four` is used only where AVX2 was detected.
        Self(unsafe { _mm256_add_epi64(self.0, other.0) })
    }

    #[inline(always)]
    fn minus(self, other: Self) -> Self {
        // SAFETY: `Four` is used only where AVX2 was detected.
        Self(unsafe { _mm256_sub_epi64(self.0, other.0) })
    }

    #[inline(always)]
    fn times(self, other: Self) -> Self {
        // SAFETY: `Four` is used only where AVX2 was detected.
        Self(unsafe { _mm256_mul_epu32(self.0, other.0) })
    }

    #[inline(always)]
    fn unless(self, test: Self) -> Self {
        // SAFETY: `Four` is used only where AVX2 was detected.
        self & Self(unsafe { _mm256_cmpeq_epi64(test.0, Self::zero().0) })
    }

    /// AVX2 cannot count bits, so each half of a byte is looked up, and the tally is kept by byte.
    #[inline(always)]
    fn tally(self, sets: Self) -> Self {
        let (sizes, nibbles) = (Self::repeated(NIBBLE_SIZES), Self::splat(LOW_NIBBLES));
        self.plus(
            sizes.shuffled_by(sets & nibbles).plus(sizes.shuffled_by(sets.shift(-4) & nibbles)),
        )
    }

    #[inline(always)]
    fn total(self) -> Self {
        // SAFETY: `Four` is used only where AVX2 was detected.
        Self(unsafe { _mm256_sad_epu8(self.0, Self::zero().0) })
    }
}
