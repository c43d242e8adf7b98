//! Endings that a sum of terms gets wrong: leads that do not win, and wins that need a plan.

use super::material;
use crate::PieceKind::{Bishop, King, Knight, Pawn};
use crate::{Bitboard, Board, Color, Square};

/// What a `lead` is really worth to the side that has it.
#[inline]
pub(super) fn adjust(board: &Board, leader: Color, lead: i32) -> i32 {
    let pawns = board.pieces_of(leader, Pawn);
    let pieces = board.occupied() & !board.pieces(Pawn) & !board.pieces(King);
    if pawns.is_empty() {
        let their_pawns = board.pieces_of(!leader, Pawn).len() as i32;
        let surplus = material(board, leader) - material(board, !leader) + 100 * their_pawns;
        if surplus <= 300 || pieces == board.pieces_of(leader, Knight) && pieces.len() == 2 {
            return lead / 8;
        }
    }
    let ours = pieces & board.color(leader);
    if !board.color(!leader).has_several() {
        if ours.has_several() || ours.intersects(board.straight_sliders()) {
            // The terms would pull the pieces to good squares, when only the kings' squares matter.
            let advance: i32 =
                pawns.into_iter().map(|pawn| i32::from(pawn.relative_to(leader).rank())).sum();
            return 800 + 2 * material(board, leader) + 10 * advance + mating_net(board, leader);
        }
        if is_rook_pawn_fortress(board, leader, ours) {
            return lead / 16;
        }
    }
    lead
}

/// Rewards driving a bare king to the edge, and following it there.
fn mating_net(board: &Board, leader: Color) -> i32 {
    let (ours, theirs) = (board.king(leader), board.king(!leader));
    let steps =
        |a: Square, b: Square| i32::from(a.file().abs_diff(b.file()) + a.rank().abs_diff(b.rank()));
    let bishops = board.pieces(Bishop);
    let cornered = if board.straight_sliders().is_empty() && bishops.len() == 1 {
        // Only the corners of the bishop's colour allow mate.
        let file =
            if bishops.intersects(Bitboard::DARK) { 7 - theirs.file() } else { theirs.file() };
        40 * i32::from(file.abs_diff(theirs.rank()))
    } else {
        let from_centre = |line: u8| i32::from(line.max(7 - line) - 4);
        25 * (from_centre(theirs.file()) + from_centre(theirs.rank()))
    };
    cornered - 10 * steps(ours, theirs)
}

/// Whether a bare king holds the corner against rook pawns that no piece can help.
fn is_rook_pawn_fortress(board: &Board, leader: Color, pieces: Bitboard) -> bool {
    [Square::A8, Square::H8].into_iter().map(|corner| corner.relative_to(leader)).any(|corner| {
        let other_shade =
            if Bitboard::DARK.contains(corner) { !Bitboard::DARK } else { Bitboard::DARK };
        !board.pieces(Pawn).intersects(!Bitboard::file_of(corner))
            && !pieces.intersects(!(board.pieces(Bishop) & other_shade))
            && board.king(!leader).distance(corner) <= 1
    })
}
