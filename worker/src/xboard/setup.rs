//! The commands that tell an engine a position and a clock.

use std::fmt::Write;

use plyfleet_engine::{Board, Color, Move, Piece, PieceKind, Square};

use crate::arbiter::Clock;

/// An engine that is told a position by `edit` takes every king and rook at home for unmoved.
pub(super) fn can_edit(board: &Board) -> bool {
    let start = Board::start();
    let is_home = |square| board.piece_at(square) == start.piece_at(square);
    let assumed = start.castling_rooks().into_iter().filter(|&rook| {
        is_home(rook)
            && is_home(start.king(if rook.rank() == 0 { Color::White } else { Color::Black }))
    });
    assumed.eq(board.castling_rooks())
}

/// The lines that set a position up without `setboard`, and a move that has to follow them. That is a
/// pawn's double step, if it may be taken en passant.
pub(super) fn edit(board: &Board, user_move: &str) -> (String, Option<Move>) {
    let at =
        |passed: Square, rank: u8| Square::at(passed.file(), rank).expect("it is on the board");
    let step = board.en_passant().map(|it| {
        if it.rank() == 2 {
            Move::new(at(it, 1), at(it, 3))
        } else {
            Move::new(at(it, 6), at(it, 4))
        }
    });
    let mover = if step.is_some() { !board.side_to_move() } else { board.side_to_move() };
    // `edit` keeps the side to move.
    let mut lines =
        if mover == Color::Black { format!("{user_move}a2a3\n") } else { String::new() };
    lines += "edit\n#\n";
    for side in Color::ALL {
        for square in board.color(side) {
            let kind = board.kind_at(square).unwrap_or(PieceKind::Pawn);
            let square = step.filter(|mv| mv.to() == square).map_or(square, Move::from);
            _ = writeln!(lines, "{}{square}", Piece::new(Color::White, kind).letter());
        }
        lines += if side == Color::White { "c\n" } else { ".\n" };
    }
    (lines, step)
}

/// The FEN for `setboard`. Engines count the moves of a period from its move number, so that is 1.
pub(super) fn fen(board: &Board) -> String {
    let fen = if board.is_chess960() { board.shredder_fen() } else { board.to_string() };
    format!("{} 1", fen.rsplit_once(' ').map_or(&*fen, |it| it.0))
}

/// The `level` or `st` line. An engine counts a period from the start of its game, of which it has `made`
/// so many moves, and our clock counts from the end of the opening. So the period is stated as ending
/// when ours does.
pub(super) fn level(clock: &Clock, made: u32) -> String {
    let (limits, seconds) = (clock.limits, |ms: u64| ms as f64 / 1000.0);
    if !limits.has_clock() {
        // Engines read whole seconds. Only `nps=` can make a fraction.
        return match limits.move_ms {
            0 => "st 86400\n".into(),
            ms @ ..1000 => format!("st {}\n", seconds(ms)),
            ms => format!("st {}\n", ms / 1000),
        };
    }
    let (base, moves) = (
        limits.base_ms.div_ceil(1000).max(1),
        if clock.moves_to_go > 0 { made + clock.moves_to_go } else { 0 },
    );
    format!("level {moves} {}:{:02} {}\n", base / 60, base % 60, seconds(limits.increment_ms))
}
