//! What one thread learns as it searches: which quiet moves work, and where the evaluation errs.

use crate::{Board, Move, PieceKind};

const LIMIT: i32 = 16_384;
const ARRIVALS: usize = 12 * 64;
const PAWN_STRUCTURES: usize = 1 << 13;
/// Corrections are kept in these fractions of a centipawn.
const GRAIN: i32 = 128;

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

/// The last two moves before a position.
pub(super) type Recent = [Option<Arrival>; 2];

pub(super) struct History {
    by_squares: Vec<i16>,
    /// For each earlier move, the worth of each move that follows it.
    by_sequence: Vec<i16>,
    corrections: Vec<i16>,
}

impl Default for History {
    fn default() -> Self {
        Self {
            by_squares: vec![0; 2 * 64 * 64],
            by_sequence: vec![0; ARRIVALS * ARRIVALS],
            corrections: vec![0; 2 * PAWN_STRUCTURES],
        }
    }
}

#[inline]
fn squares_index(board: &Board, mv: Move) -> usize {
    (board.side_to_move().index() * 64 + mv.from().index()) * 64 + mv.to().index()
}

#[inline]
fn sequence_indices(board: &Board, recent: Recent, mv: Move) -> impl Iterator<Item = usize> {
    let arrival = usize::from(Arrival::of(board, mv).0);
    recent.into_iter().flatten().map(move |earlier| usize::from(earlier.0) * ARRIVALS + arrival)
}

#[inline]
fn pawns_index(board: &Board) -> usize {
    let us = board.side_to_move();
    let ours = board.pieces_of(us, PieceKind::Pawn).0.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let hash = (ours.rotate_left(32) ^ board.pieces(PieceKind::Pawn).0)
        .wrapping_mul(0xbf58_476d_1ce4_e5b9);
    us.index() * PAWN_STRUCTURES + (hash >> (64 - PAWN_STRUCTURES.ilog2())) as usize
}

/// Adds `bonus`, and less of it as the value nears its limit.
fn nudge(value: &mut i16, bonus: i32) {
    *value += (bonus - i32::from(*value) * bonus.abs() / LIMIT) as i16;
}

impl History {
    #[inline]
    pub(super) fn score(&self, board: &Board, recent: Recent, mv: Move) -> i32 {
        let sequences =
            sequence_indices(board, recent, mv).map(|index| i32::from(self.by_sequence[index]));
        i32::from(self.by_squares[squares_index(board, mv)]) + sequences.sum::<i32>()
    }

    pub(super) fn reward(&mut self, board: &Board, recent: Recent, mv: Move, bonus: i32) {
        nudge(&mut self.by_squares[squares_index(board, mv)], bonus);
        sequence_indices(board, recent, mv)
            .for_each(|index| nudge(&mut self.by_sequence[index], bonus));
    }

    /// By how much searches have lately beaten the evaluation with these pawns.
    #[inline]
    pub(super) fn correction(&self, board: &Board) -> i32 {
        i32::from(self.corrections[pawns_index(board)]) / GRAIN
    }

    pub(super) fn correct(&mut self, board: &Board, error: i32, depth: i32) {
        nudge(
            &mut self.corrections[pawns_index(board)],
            (error * depth).clamp(-LIMIT / 8, LIMIT / 8),
        );
    }
}
