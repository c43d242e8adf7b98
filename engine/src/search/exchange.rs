//! Static exchange evaluation: what a move wins once the captures on its square have run out.

use crate::eval::value;
use crate::{Board, Move, PieceKind};

/// Whether a legal move wins at least `threshold` centipawns. Pins are not looked at.
pub(super) fn wins_at_least(board: &Board, mv: Move, threshold: i32) -> bool {
    if board.is_castling(mv) || mv.promotion().is_some() {
        return threshold <= 0;
    }
    // What the side that captured last has to spare if its piece is not taken.
    let mut spare = board.captured(mv).map_or(0, value) - threshold;
    if spare < 0 {
        return false;
    }
    let mut exposed = board.kind_at(mv.from()).unwrap_or(PieceKind::Pawn);
    let mut occupied = board.occupied() ^ mv.from().bitboard();
    let mut last = board.side_to_move();
    while spare < value(exposed) {
        let takers = board.attackers_through(mv.to(), !last, occupied) & occupied;
        let cheapest = PieceKind::ALL
            .into_iter()
            .find_map(|kind| Some((kind, (takers & board.pieces(kind)).first()?)));
        let Some((kind, from)) = cheapest else { break };
        occupied ^= from.bitboard();
        if kind == PieceKind::King
            && board.attackers_through(mv.to(), last, occupied).intersects(occupied)
        {
            break;
        }
        (spare, exposed, last) = (value(exposed) - spare - 1, kind, !last);
    }
    last == board.side_to_move()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exchanges_are_worth_what_a_player_counts() {
        for (fen, san, gain) in [
            ("k7/8/8/4p3/8/8/8/K3R3 w - -", "Rxe5", 100),
            ("4k3/8/3p4/4p3/8/8/8/K3R3 w - -", "Rxe5", -400),
            ("k3r3/8/8/4p3/8/8/4R3/K3R3 w - -", "Rxe5", 100),
            ("8/8/3k4/4p3/8/8/4R3/K3R3 w - -", "Rxe5", 100),
            ("k7/8/3p4/8/8/5N2/8/K3R3 w - -", "Ne5", -200),
        ] {
            let board: Board = fen.parse().unwrap();
            let mv = board.parse_san(san).unwrap();
            assert!(
                wins_at_least(&board, mv, gain) && !wins_at_least(&board, mv, gain + 1),
                "{fen}"
            );
        }
    }
}
