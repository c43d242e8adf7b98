//! Sets of squares, one bit each.

use std::fmt;
use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Not};

use super::{Color, Square};
use crate::notation::diagram;

/// A set of squares; a1 is bit 0. It iterates from a1 to h8, and displays as a diagram.
///
/// ```
/// use plyfleet_engine::{Board, Color, PieceKind, Square};
///
/// let knights = Board::start().pieces_of(Color::White, PieceKind::Knight);
/// assert_eq!(knights.0, 0x42);
/// assert_eq!(Vec::from_iter(knights), [Square::B1, Square::G1]);
/// assert!(knights.to_string().contains("1  .  X  .  .  .  .  X  ."));
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Bitboard(pub u64);

impl Bitboard {
    /// No square.
    pub const EMPTY: Self = Self(0);
    /// Every square.
    pub const FULL: Self = Self(u64::MAX);
    /// The dark squares, such as a1.
    pub const DARK: Self = Self(0xaa55_aa55_aa55_aa55);

    pub(crate) const BACK_RANKS: Self = Self(0xff00_0000_0000_00ff);

    /// The file on which `square` lies.
    #[inline]
    pub const fn file_of(square: Square) -> Self {
        Self(0x0101_0101_0101_0101 << square.file())
    }

    /// The rank on which `square` lies.
    #[inline]
    pub const fn rank_of(square: Square) -> Self {
        Self(0xff << (8 * square.rank()))
    }

    /// The rank on which the pieces of `color` start.
    #[inline]
    pub(crate) const fn home_rank(color: Color) -> Self {
        Self::rank_of(Square::A1.relative_to(color))
    }

    /// Whether the set holds `square`.
    #[inline]
    pub const fn contains(self, square: Square) -> bool {
        self.0 & square.bitboard().0 != 0
    }

    /// Whether the set holds no square.
    #[inline]
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether the sets share a square.
    #[inline]
    pub const fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Whether the set holds two squares or more.
    #[inline]
    pub const fn has_several(self) -> bool {
        self.0 & self.0.wrapping_sub(1) != 0
    }

    /// How many squares the set holds.
    #[inline]
    pub const fn len(self) -> u32 {
        self.0.count_ones()
    }

    /// The square with the lowest index.
    #[inline]
    pub const fn first(self) -> Option<Square> {
        Square::new(self.0.trailing_zeros() as u8)
    }

    /// The square with the highest index.
    #[inline]
    pub const fn last(self) -> Option<Square> {
        Square::new(63u8.wrapping_sub(self.0.leading_zeros() as u8))
    }

    /// The set moved one rank, the way that the pawns of `color` move.
    #[inline]
    pub const fn forward(self, color: Color) -> Self {
        match color {
            Color::White => Self(self.0 << 8),
            Color::Black => Self(self.0 >> 8),
        }
    }

    /// The set moved one file toward h.
    #[inline]
    pub const fn east(self) -> Self {
        Self(self.0 << 1 & !Self::file_of(Square::A1).0)
    }

    /// The set moved one file toward a.
    #[inline]
    pub const fn west(self) -> Self {
        Self(self.0 >> 1 & !Self::file_of(Square::H1).0)
    }
}

macro_rules! set_operators {
    ($($op:ident $method:ident $assign_op:ident $assign_method:ident;)*) => {$(
        impl $op for Bitboard {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        }

        impl $assign_op for Bitboard {
            #[inline]
            fn $assign_method(&mut self, other: Self) {
                self.0.$assign_method(other.0);
            }
        }
    )*};
}

set_operators! {
    BitAnd bitand BitAndAssign bitand_assign;
    BitOr bitor BitOrAssign bitor_assign;
    BitXor bitxor BitXorAssign bitxor_assign;
}

impl Not for Bitboard {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        Self(!self.0)
    }
}

/// The squares of a [`Bitboard`], from a1 to h8.
#[derive(Debug, Clone)]
pub struct Squares(u64);

impl Iterator for Squares {
    type Item = Square;

    #[inline]
    fn next(&mut self) -> Option<Square> {
        if self.0 == 0 {
            return None;
        }
        let square = Square::wrapping(self.0.trailing_zeros() as u8);
        self.0 &= self.0 - 1;
        Some(square)
    }
}

impl IntoIterator for Bitboard {
    type Item = Square;
    type IntoIter = Squares;

    #[inline]
    fn into_iter(self) -> Squares {
        Squares(self.0)
    }
}

impl FromIterator<Square> for Bitboard {
    fn from_iter<I: IntoIterator<Item = Square>>(squares: I) -> Self {
        squares.into_iter().fold(Self::EMPTY, |set, square| set | square.bitboard())
    }
}

impl fmt::Display for Bitboard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&diagram::draw(|square| self.contains(square).then_some('X'), None))
    }
}

impl fmt::Debug for Bitboard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(*self).finish()
    }
}
