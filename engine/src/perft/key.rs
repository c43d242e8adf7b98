//! 128-bit keys for positions.
//!
//! Each half of a key is a pair-multiply-shift hash (Thorup, "High Speed Hashing for Integers and
//! Strings") of the whole position, with its own coefficients. That family is strongly universal:
//! over random coefficients, two different inputs share a key with probability exactly 2⁻¹²⁸.

use super::position::Position;
use crate::random::SplitMix;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Key(pub(super) [u64; 2]);

impl Key {
    /// The key under which the `index`-th further piece of a value is kept.
    pub(super) fn part(self, index: u64) -> Self {
        Self([self.0[0] ^ index.wrapping_mul(GOLDEN_RATIO), self.0[1] ^ index])
    }
}

/// The coefficients that a seed stands for.
#[derive(Clone, Debug)]
pub(super) struct Keys([[u128; 6]; 2]);

impl Keys {
    pub(super) fn new(seed: u64) -> Self {
        let mut random = random_numbers(seed);
        let mut wide = |_| u128::from(random.next_u64()) << 64 | u128::from(random.next_u64());
        Self([std::array::from_fn(&mut wide), std::array::from_fn(&mut wide)])
    }

    /// The key of a question about `position`. `question`, below 2²⁴, is a depth or says more.
    #[inline(always)]
    pub(super) fn of(&self, position: &Position, question: u32) -> Key {
        // Three bits a square tell the six kinds of piece apart; rights leave ranks 2 to 5 free.
        let kings = position.kings();
        let words = [
            position.us,
            position.diagonal | position.pawns,
            position.straight | kings,
            position.knights | position.pawns | kings,
            position.rights | u64::from(question) << 8,
        ]
        .map(u128::from);
        let half = |factors: &[u128; 6]| {
            let term = |index: usize| factors[index].wrapping_add(words[index]);
            let sum = term(0)
                .wrapping_mul(term(1))
                .wrapping_add(term(2).wrapping_mul(term(3)))
                .wrapping_add(factors[4].wrapping_mul(words[4]))
                .wrapping_add(factors[5]);
            (sum >> 64) as u64
        };
        Key([half(&self.0[0]), half(&self.0[1])])
    }
}

const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;

/// The random numbers of a seed. The seed is mixed first, or seeds a fixed distance apart would give
/// the same numbers, one place on.
pub(super) fn random_numbers(seed: u64) -> SplitMix {
    SplitMix(SplitMix(seed).next_u64())
}

/// Maps evenly spread `bits` to an evenly spread index below `bound`.
#[inline(always)]
pub(super) fn scale(bits: u64, bound: usize) -> usize {
    ((u128::from(bits) * bound as u128) >> 64) as usize
}
