//! The operations that the kernel needs from a vector of bitboards.

use std::ops::{BitAnd, BitOr, Not};

/// Bitboards side by side. Every operation acts on each lane alone.
pub(in crate::perft) trait Lanes:
    Copy + BitAnd<Output = Self> + BitOr<Output = Self> + Not<Output = Self>
{
    fn splat(set: u64) -> Self;

    /// Shifts toward h8 by `squares`, or toward a1 if it is negative. It is always a constant.
    fn shift(self, squares: i32) -> Self;

    /// Wrapping subtraction.
    fn minus(self, other: Self) -> Self;
}

/// Lanes that the kernel can run on.
pub(super) trait Vector: Lanes {
    const WIDTH: usize;

    /// Reads the first [`Vector::WIDTH`] of `sets`.
    fn load(sets: &[u64]) -> Self;

    /// Writes the first [`Vector::WIDTH`] of `sets`.
    fn store(self, sets: &mut [u64]);

    /// All ones in the lanes that are empty, and zero in the others.
    fn where_empty(self) -> Self;

    /// Whether any lane holds a square.
    fn any(self) -> bool;

    /// Adds the sizes of `sets` to this tally, which starts as zero and takes up to 31 additions.
    /// Only [`Vector::total`] can read it.
    fn tally(self, sets: Self) -> Self;

    /// The number that a tally stands for.
    fn total(self) -> Self;
}

/// One lane, which lets the scalar code share the kernel's geometry.
impl Lanes for u64 {
    #[inline(always)]
    fn splat(set: u64) -> Self {
        set
    }

    #[inline(always)]
    fn shift(self, squares: i32) -> Self {
        if squares > 0 { self << squares } else { self >> -squares }
    }

    #[inline(always)]
    fn minus(self, other: Self) -> Self {
        self.wrapping_sub(other)
    }
}
