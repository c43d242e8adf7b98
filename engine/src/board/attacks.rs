//! The squares that each kind of piece attacks. Every table is built at compile time.
//!
//! ```
//! use plyfleet_engine::{Bitboard, Square, attacks};
//!
//! assert_eq!(attacks::knight(Square::A1), Square::B3.bitboard() | Square::C2.bitboard());
//! assert_eq!(attacks::rook(Square::A1, Bitboard::EMPTY).len(), 14);
//! ```

use super::magic::{BISHOP_MAGICS, BISHOP_STEPS, ROOK_MAGICS, ROOK_STEPS, Step, TABLE_LEN, ray};
use super::{Bitboard, Color, Piece, PieceKind, Square};

#[repr(align(64))]
struct Aligned([u8; TABLE_LEN * 8]);

static SLIDERS: Aligned = Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/sliders.bin")));
static KNIGHT: [u64; 64] =
    leaps(&[(1, 2), (2, 1), (-1, 2), (-2, 1), (1, -2), (2, -1), (-1, -2), (-2, -1)]);
static KING: [u64; 64] =
    leaps(&[(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)]);
static PAWN: [[u64; 64]; 2] = [leaps(&[(-1, 1), (1, 1)]), leaps(&[(-1, -1), (1, -1)])];
static BETWEEN: [[u64; 64]; 64] = alignments(false);
static LINE: [[u64; 64]; 64] = alignments(true);

const fn leaps(steps: &[Step]) -> [u64; 64] {
    let mut table = [0; 64];
    let mut i = 0;
    while i < 64 * steps.len() {
        table[i % 64] |= ray(i % 64, steps[i / 64], u64::MAX);
        i += 1;
    }
    table
}

/// For each pair of aligned squares, their whole line or the part between them.
const fn alignments(whole_line: bool) -> [[u64; 64]; 64] {
    let mut table = [[0; 64]; 64];
    let mut i = 0;
    while i < 64 * 8 {
        let (from, direction) = (i / 8, i % 8);
        let step = if direction < 4 { ROOK_STEPS[direction] } else { BISHOP_STEPS[direction - 4] };
        let mut ahead = ray(from, step, 0);
        let line = ahead | 1 << from | ray(from, (-step.0, -step.1), 0);
        while ahead != 0 {
            let to = ahead.trailing_zeros() as usize;
            table[from][to] = if whole_line { line } else { ray(from, step, 1 << to) ^ 1 << to };
            ahead &= ahead - 1;
        }
        i += 1;
    }
    table
}

#[inline(always)]
fn slider(index: usize) -> Bitboard {
    Bitboard(u64::from_le_bytes(SLIDERS.0.as_chunks().0[index]))
}

/// The squares that a pawn of `color` attacks.
#[inline]
pub fn pawn(color: Color, square: Square) -> Bitboard {
    Bitboard(PAWN[color.index()][square.index()])
}

/// The squares that any of the `pawns` of `color` attacks.
#[inline]
pub fn pawns(color: Color, pawns: Bitboard) -> Bitboard {
    let ahead = pawns.forward(color);
    ahead.east() | ahead.west()
}

/// The squares that a knight attacks.
#[inline]
pub fn knight(square: Square) -> Bitboard {
    Bitboard(KNIGHT[square.index()])
}

/// The squares that a bishop attacks, blockers included.
#[inline]
pub fn bishop(square: Square, occupied: Bitboard) -> Bitboard {
    slider(BISHOP_MAGICS[square.index()].index(occupied.0))
}

/// The squares that a rook attacks, blockers included.
#[inline]
pub fn rook(square: Square, occupied: Bitboard) -> Bitboard {
    slider(ROOK_MAGICS[square.index()].index(occupied.0))
}

/// The squares that a king attacks.
#[inline]
pub fn king(square: Square) -> Bitboard {
    Bitboard(KING[square.index()])
}

/// The squares that any piece attacks, blockers included.
#[inline]
pub fn piece(piece: Piece, square: Square, occupied: Bitboard) -> Bitboard {
    match piece.kind {
        PieceKind::Pawn => pawn(piece.color, square),
        PieceKind::Knight => knight(square),
        PieceKind::Bishop => bishop(square, occupied),
        PieceKind::Rook => rook(square, occupied),
        PieceKind::Queen => bishop(square, occupied) | rook(square, occupied),
        PieceKind::King => king(square),
    }
}

/// The squares strictly between two squares; empty unless they share a rank, file or diagonal.
#[inline]
pub fn between(a: Square, b: Square) -> Bitboard {
    Bitboard(BETWEEN[a.index()][b.index()])
}

/// The whole rank, file or diagonal through two squares; empty if there is none.
#[inline]
pub fn line(a: Square, b: Square) -> Bitboard {
    Bitboard(LINE[a.index()][b.index()])
}
