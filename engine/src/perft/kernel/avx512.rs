//! Eight lanes of AVX-512. The compiler fuses the bitwise operations into `vpternlog`.
#![allow(unsafe_code)]

use std::arch::x86_64::*;
use std::ops::{BitAnd, BitOr, Not};

use super::avx2::Avx2;
use super::batch::Batch;
use super::lanes::{Lanes, Vector};
use crate::perft::last_plies::LastPlies;
use crate::perft::position::Position;
use crate::perft::table::Memory;

/// Proof that this CPU has AVX-512 with its population count: only `detect` makes one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Avx512(Avx2);

impl Avx512 {
    pub(super) fn detect() -> Option<Self> {
        let present =
            is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512vpopcntdq");
        Avx2::detect().filter(|_| present).map(Self)
    }

    pub(super) fn count_two_plies(
        self,
        scratch: &mut LastPlies,
        parents: &[Position],
        memory: Option<&Memory>,
    ) -> u64 {
        // SAFETY: `self` exists, so the function's features were detected.
        let kernel = |batch: &mut Batch| unsafe { count_batch(batch) };
        self.0.count_two_plies_with(scratch, parents, memory, &kernel)
    }

    #[cfg(test)]
    pub(super) fn check_lanes(self) {
        super::tests::check_against_array::<Eight>();
    }
}

#[target_feature(enable = "avx512f,avx512vpopcntdq")]
fn count_batch(batch: &mut Batch) {
    batch.count_by_fills::<Eight>();
}

/// Private, so that only code which holds an [`Avx512`] can use it.
#[derive(Clone, Copy)]
struct Eight(__m512i);

impl BitAnd for Eight {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        // SAFETY: `Eight` is used only where AVX-512 was detected.
        Self(unsafe { _mm512_and_si512(self.0, other.0) })
    }
}

impl BitOr for Eight {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        // SAFETY: `Eight` is used only where AVX-512 was detected.
        Self(unsafe { _mm512_or_si512(self.0, other.0) })
    }
}

impl Not for Eight {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        // SAFETY: `Eight` is used only where AVX-512 was detected.
        Self(unsafe { _mm512_xor_si512(self.0, Self::splat(!0).0) })
    }
}

impl Lanes for Eight {
    #[inline(always)]
    fn splat(set: u64) -> Self {
        // SAFETY: `Eight` is used only where AVX-512 was detected.
        Self(unsafe { _mm512_set1_epi64(set as i64) })
    }

    #[inline(always)]
    fn shift(self, squares: i32) -> Self {
        let by = Self::splat(squares.unsigned_abs().into()).0;
        // SAFETY: `Eight` is used only where AVX-512 was detected.
        Self(unsafe {
            if squares > 0 { _mm512_sllv_epi64(self.0, by) } else { _mm512_srlv_epi64(self.0, by) }
        })
    }

    #[inline(always)]
    fn minus(self, other: Self) -> Self {
        // SAFETY: `Eight` is used only where AVX-512 was detected.
        Self(unsafe { _mm512_sub_epi64(self.0, other.0) })
    }
}

impl Vector for Eight {
    const WIDTH: usize = 8;

    #[inline(always)]
    fn load(sets: &[u64]) -> Self {
        // SAFETY: AVX-512 was detected, and the slice is cut to the 64 bytes read.
        Self(unsafe { _mm512_loadu_si512(sets[..Self::WIDTH].as_ptr().cast()) })
    }

    #[inline(always)]
    fn store(self, sets: &mut [u64]) {
        // SAFETY: AVX-512 was detected, and the slice is cut to the 64 bytes written.
        unsafe { _mm512_storeu_si512(sets[..Self::WIDTH].as_mut_ptr().cast(), self.0) }
    }

    #[inline(always)]
    fn where_empty(self) -> Self {
        // SAFETY: `Eight` is used only where AVX-512 was detected.
        Self(unsafe { _mm512_maskz_set1_epi64(_mm512_testn_epi64_mask(self.0, self.0), -1) })
    }

    #[inline(always)]
    fn any(self) -> bool {
        // SAFETY: `Eight` is used only where AVX-512 was detected.
        unsafe { _mm512_test_epi64_mask(self.0, self.0) != 0 }
    }

    #[inline(always)]
    fn tally(self, sets: Self) -> Self {
        // SAFETY: `Eight` is used only where AVX-512 was detected.
        Self(unsafe { _mm512_add_epi64(self.0, _mm512_popcnt_epi64(sets.0)) })
    }

    #[inline(always)]
    fn total(self) -> Self {
        self
    }
}
