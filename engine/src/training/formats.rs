//! The formats other than viriformat. Each function appends a game, and returns its positions written.

use std::io::Write;

use super::game::piece_codes;
use super::{DataError, Filter, NO_SCORE, ScoredGame, Step, mate_in};
use crate::pgn::PgnGame;
use crate::{Board, Color, PieceKind};

fn write_each(
    game: &ScoredGame,
    filter: &mut Filter,
    mut write: impl FnMut(Step),
) -> Result<u64, DataError> {
    let mut written = 0;
    game.replay(&mut |step| {
        if filter.keeps(step) {
            write(step);
            written += 1;
        }
    })?;
    Ok(written)
}

/// 32 bytes for each position, turned so that the mover plays up the board, and scored from its side.
pub fn write_bullet(
    game: &ScoredGame,
    filter: &mut Filter,
    out: &mut Vec<u8>,
) -> Result<u64, DataError> {
    write_each(game, filter, |Step { board, score, .. }| {
        let (mover, is_black) = (board.side_to_move(), board.side_to_move() == Color::Black);
        let turned = |set: u64| if is_black { set.swap_bytes() } else { set };
        let kinds = PieceKind::ALL.map(|kind| turned(board.pieces(kind).0));
        let (score, half_points) =
            if is_black { (-score, 2 - game.half_points) } else { (score, game.half_points) };
        // Each king's square is as its own side sees it.
        let [king, other_king] =
            [mover, !mover].map(|side| board.king(side).relative_to(side).index() as u8);
        out.extend(turned(board.occupied().0).to_le_bytes());
        out.extend(piece_codes(kinds, turned(board.color(!mover).0), 0));
        out.extend(score.to_le_bytes());
        out.extend([half_points, king, other_king, 0, 0, 0]);
    })
}

/// `FEN | score | result`, both from White's side.
pub fn write_text(
    game: &ScoredGame,
    filter: &mut Filter,
    out: &mut Vec<u8>,
) -> Result<u64, DataError> {
    let result = ["0.0", "0.5", "1.0"][usize::from(game.half_points)];
    write_each(game, filter, |Step { board, score, .. }| {
        _ = match board.is_chess960() {
            true => writeln!(out, "{} | {score} | {result}", board.shredder_fen()),
            false => writeln!(out, "{board} | {score} | {result}"),
        }
    })
}

/// Each move has its score from the mover's side as a comment, such as `+0.31` or, in plies, `-M4`.
pub fn write_pgn(
    game: &ScoredGame,
    number: u64,
    player: &str,
    out: &mut Vec<u8>,
) -> Result<u64, DataError> {
    let mut pgn = PgnGame::new(game.start);
    pgn.set_result(
        ["0-1", "1/2-1/2", "1-0"][usize::from(game.half_points)].parse().expect("PGN's own"),
    );
    for (name, value) in [
        ("Event", "plyfleet datagen"),
        ("Round", &number.to_string()),
        ("White", player),
        ("Black", player),
    ] {
        // A name that a tag cannot hold is left out.
        pgn.set_tag(name, value).ok();
    }
    let line = pgn.main_line_mut();
    game.replay(&mut |Step { board, mv, score }| {
        line.play(mv).expect("a replayed move is legal");
        if score != NO_SCORE {
            line.comment(&comment(board, score));
        }
    })?;
    _ = write!(out, "{pgn}");
    Ok(game.positions() as u64)
}

fn comment(board: &Board, score: i16) -> String {
    let own = if board.side_to_move() == Color::White { score } else { -score };
    let sign = if own < 0 { '-' } else { '+' };
    match mate_in(own) {
        Some(plies) => format!("{sign}M{plies}"),
        None => format!("{sign}{}.{:02}", own.abs() / 100, own.abs() % 100),
    }
}
