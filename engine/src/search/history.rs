//! What one thread learns as it searches: which moves work, and where the evaluation errs.

use crate::{Bitboard, Board, Color, Move, PieceKind, Square, attacks};

const LIMIT: i32 = 16_384;
const ARRIVALS: usize = 12 * 64;
/// How many patterns each table of corrections tells apart.
const PATTERNS: usize = 1 << 13;
/// Corrections are kept in these fractions of a centipawn.
const GRAIN: i32 = 256;

/// A piece and the square that it moves to.
#[derive(Debug, Clone, Copy)]
pub(super) struct Arrival(u16);

impl Arrival {
    #[inline]
    pub(super) fn of(board: &Board, mv: Move) -> Self {
        let kind = board.kind_at(mv.from()).map_or(0, PieceKind::index);
        Self(((board.side_to_move().index() * 6 + kind) * 64 + mv.to().index()) as u16)
    }
}

/// What the worth of a quiet move depends on, apart from the move.
#[derive(Debug, Clone, Copy)]
pub(super) struct Context {
    /// Where the rows of the moves 1, 2 and 4 plies ago start. A spare row stands for no move.
    rows: [usize; 3],
    /// The squares that the opponent attacks.
    threats: Bitboard,
}

impl Context {
    pub(super) fn new(board: &Board, earlier: [Option<Arrival>; 3]) -> Self {
        let (them, occupied) = (!board.side_to_move(), board.occupied());
        let theirs = board.color(them);
        let mut threats = attacks::pawns(them, board.pieces_of(them, PieceKind::Pawn))
            | attacks::king(board.king(them));
        for square in theirs & board.pieces(PieceKind::Knight) {
            threats |= attacks::knight(square);
        }
        for square in theirs & board.diagonal_sliders() {
            threats |= attacks::bishop(square, occupied);
        }
        for square in theirs & board.straight_sliders() {
            threats |= attacks::rook(square, occupied);
        }
        let row = |arrival: Option<Arrival>| arrival.map_or(ARRIVALS, |it| it.0.into()) * ARRIVALS;
        Self { rows: earlier.map(row), threats }
    }

    /// A move that flees an attack, or walks into one, is not the move that does neither.
    #[inline]
    fn squares_index(&self, board: &Board, mv: Move) -> usize {
        let end = |square: Square| 2 * square.index() + usize::from(self.threats.contains(square));
        (board.side_to_move().index() * 128 + end(mv.from())) * 128 + end(mv.to())
    }
}

pub(super) struct History {
    by_squares: Vec<i16>,
    /// For each earlier move, the worth of each move that follows it.
    by_sequence: Vec<i16>,
    by_victim: Vec<i16>,
    corrections: Vec<i16>,
}

impl Default for History {
    fn default() -> Self {
        Self {
            by_squares: vec![0; 2 * 128 * 128],
            by_sequence: vec![0; (ARRIVALS + 1) * ARRIVALS],
            by_victim: vec![0; ARRIVALS * 6],
            corrections: vec![0; 2 * 4 * PATTERNS],
        }
    }
}

#[inline]
fn victim_index(board: &Board, mv: Move) -> usize {
    usize::from(Arrival::of(board, mv).0) * 6 + board.captured(mv).map_or(5, PieceKind::index)
}

/// The places of the corrections for the pawns, for each side's pieces, and for the minors and kings.
#[inline]
fn pattern_indices(board: &Board) -> [usize; 4] {
    let (pawns, white) = (board.pieces(PieceKind::Pawn), board.color(Color::White));
    let (black, majors) = (board.color(Color::Black), board.straight_sliders());
    let index = |table: usize, squares: Bitboard, marked: Bitboard| {
        let marked = (squares & marked).0.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let hash = (marked.rotate_left(32) ^ squares.0).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        (2 * table + board.side_to_move().index()) * PATTERNS
            + (hash >> (64 - PATTERNS.ilog2())) as usize
    };
    [
        index(0, pawns, white),
        index(1, white & !pawns, majors),
        index(2, black & !pawns, majors),
        index(3, board.occupied() & !pawns & !majors, white),
    ]
}

/// Adds `bonus`, and less of it as the value nears its limit.
fn nudge(value: &mut i16, bonus: i32) {
    *value += (bonus - i32::from(*value) * bonus.abs() / LIMIT) as i16;
}

impl History {
    /// How well a quiet move has done.
    #[inline]
    pub(super) fn score(&self, board: &Board, context: &Context, mv: Move) -> i32 {
        let arrival = usize::from(Arrival::of(board, mv).0);
        let after = |back: usize| i32::from(self.by_sequence[context.rows[back] + arrival]);
        i32::from(self.by_squares[context.squares_index(board, mv)])
            + after(0)
            + after(1)
            + after(2) / 2
    }

    pub(super) fn reward(&mut self, board: &Board, context: &Context, mv: Move, bonus: i32) {
        nudge(&mut self.by_squares[context.squares_index(board, mv)], bonus);
        let arrival = usize::from(Arrival::of(board, mv).0);
        for row in context.rows {
            nudge(&mut self.by_sequence[row + arrival], bonus);
        }
    }

    /// How well a capture or a promotion has done.
    #[inline]
    pub(super) fn tactical_score(&self, board: &Board, mv: Move) -> i32 {
        self.by_victim[victim_index(board, mv)].into()
    }

    pub(super) fn reward_tactical(&mut self, board: &Board, mv: Move, bonus: i32) {
        nudge(&mut self.by_victim[victim_index(board, mv)], bonus);
    }

    /// By how much searches have lately beaten the evaluation in positions like this.
    #[inline]
    pub(super) fn correction(&self, board: &Board) -> i32 {
        let indices = pattern_indices(board);
        indices.iter().map(|&index| i32::from(self.corrections[index])).sum::<i32>() / GRAIN
    }

    pub(super) fn correct(&mut self, board: &Board, error: i32, depth: i32) {
        let bonus = (2 * error * depth).clamp(-LIMIT / 5, LIMIT / 5);
        for index in pattern_indices(board) {
            nudge(&mut self.corrections[index], bonus);
        }
    }
}
