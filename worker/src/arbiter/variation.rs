//! Whether the variation that an engine shows could be played, and ends as its score says.

use plyfleet_engine::{Board, Game, Move, Outcome};
use plyfleet_proto::{Score, v1::WarningKind};

/// What is wrong with a variation.
#[derive(Debug, PartialEq)]
pub(crate) struct Flaw {
    pub(crate) kind: WarningKind,
    /// The place of the first move that cannot be played, if there is one.
    pub(crate) bad_move: Option<usize>,
}

/// Checks variations. It is kept from one to the next for the sake of its buffer.
#[derive(Default)]
pub(crate) struct VariationCheck {
    keys: Vec<u64>,
}

impl VariationCheck {
    /// Plays `moves` from the game's position. `read` gives the legal move that a word names.
    /// `exact_score` is held against the variation's end if it is a mate.
    pub(crate) fn flaw<'a>(
        &mut self,
        game: &Game,
        moves: impl Iterator<Item = &'a str>,
        read: impl Fn(&Board, &str) -> Option<Move>,
        exact_score: Option<Score>,
    ) -> Option<Flaw> {
        let mut board = *game.board();
        self.keys.clear();
        for (place, word) in moves.enumerate() {
            let kind = match read(&board, word) {
                None => match board.outcome() {
                    Some(Outcome::Checkmate { .. }) => WarningKind::PvAfterCheckmate,
                    Some(Outcome::Stalemate) => WarningKind::PvAfterStalemate,
                    _ => WarningKind::IllegalPvMove,
                },
                Some(_) if board.halfmove_clock() >= 100 => WarningKind::PvAfterFiftyMoves,
                Some(_) if self.is_threefold(game, &board) => WarningKind::PvAfterThreefold,
                Some(mv) => {
                    board.play_unchecked(mv);
                    self.keys.push(board.key());
                    continue;
                }
            };
            return Some(Flaw { kind, bad_move: Some(place) });
        }
        let mate_plies = match exact_score.filter(|_| !self.keys.is_empty())? {
            Score::Centipawns(_) => return None,
            Score::Mates(moves) => (2 * usize::from(moves)).saturating_sub(1),
            Score::Mated(moves) => 2 * usize::from(moves),
        };
        let kind = match self.keys.len() {
            plies if plies < mate_plies => WarningKind::MatePvTooShort,
            plies if plies > mate_plies => WarningKind::MatePvTooLong,
            _ if matches!(board.outcome(), Some(Outcome::Checkmate { .. })) => return None,
            _ => WarningKind::MatePvWithoutMate,
        };
        Some(Flaw { kind, bad_move: None })
    }

    /// Whether `board`, which ends the variation so far, stands for the third time.
    fn is_threefold(&self, game: &Game, board: &Board) -> bool {
        let reversible = usize::from(board.halfmove_clock());
        let played = game.positions().iter().rev().map(Board::key);
        let keys = self.keys.iter().rev().copied().chain(played).take(reversible + 1);
        reversible >= 8 && keys.step_by(2).filter(|&key| key == board.key()).count() >= 3
    }
}

#[cfg(test)]
mod tests {
    use plyfleet_engine::Fen;

    use super::{WarningKind::*, *};

    #[test]
    fn each_flaw_is_found_at_its_move() {
        let rook = "6k1/8/6K1/8/8/8/8/R7 w - - 0 1";
        let shuffled = "startpos moves g1f3 g8f6 f3g1 f6g8 g1f3";
        let (mates, mated) = (|moves| Some(Score::Mates(moves)), Some(Score::Mated(1)));
        for (fen, line, score, expected) in [
            ("startpos", "e2e4 e7e5", None, None),
            ("startpos", "g1f3 a1a1 h8h1", None, Some((IllegalPvMove, Some(1)))),
            (rook, "a1a8 g8h8", None, Some((PvAfterCheckmate, Some(1)))),
            ("7k/8/6K1/8/8/8/8/5Q2 w - -", "f1f7 h8g8", None, Some((PvAfterStalemate, Some(1)))),
            (shuffled, "g8f6 f3g1 f6g8", None, None),
            (shuffled, "g8f6 f3g1 f6g8 e2e4", None, Some((PvAfterThreefold, Some(3)))),
            (
                "6k1/8/8/8/8/8/8/RK6 w - - 99 80",
                "a1a2 g8h8",
                None,
                Some((PvAfterFiftyMoves, Some(1))),
            ),
            (rook, "a1a8", mates(1), None),
            ("7k/8/6K1/8/8/8/8/R7 b - -", "h8g8 a1a8", mated, None),
            (rook, "", mates(1), None),
            (rook, "a1a8", mates(2), Some((MatePvTooShort, None))),
            (rook, "a1a2 g8h8 a2a8", mates(1), Some((MatePvTooLong, None))),
            (rook, "a1a7", mates(1), Some((MatePvWithoutMate, None))),
        ] {
            let game = Game::from(&fen.parse::<Fen>().unwrap());
            let read = |board: &Board, word: &str| board.parse_uci(word).ok();
            let flaw = VariationCheck::default().flaw(&game, line.split_whitespace(), read, score);
            assert_eq!(flaw.map(|it| (it.kind, it.bad_move)), expected, "{fen}: {line}");
        }
    }
}
