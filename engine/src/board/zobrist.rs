//! The random numbers whose exclusive or is a position's key.

use super::{Bitboard, Piece, Square};
use crate::random::SplitMix;

const CASTLING: usize = 12;
const EN_PASSANT: usize = 13;

pub(super) const BLACK_TO_MOVE: u64 = SplitMix(1).next_u64();

static KEYS: [[u64; 64]; 14] = {
    let mut random = SplitMix(u64::from_be_bytes(*b"plyfleet"));
    let mut keys = [[0; 64]; 14];
    let mut i = 0;
    while i < 14 * 64 {
        keys[i / 64][i % 64] = random.next_u64();
        i += 1;
    }
    keys
};

#[inline]
pub(super) fn piece(piece: Piece, square: Square) -> u64 {
    KEYS[piece.color.index() * 6 + piece.kind.index()][square.index()]
}

#[inline]
pub(super) fn castling(rooks: Bitboard) -> u64 {
    rooks.into_iter().fold(0, |key, rook| key ^ KEYS[CASTLING][rook.index()])
}

#[inline]
pub(super) fn en_passant(square: Square) -> u64 {
    KEYS[EN_PASSANT][square.index()]
}
