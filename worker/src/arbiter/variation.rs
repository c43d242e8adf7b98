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

/// Checks the variations of one search. Each tends to begin as the one before, and those moves are
/// not played again.
#[derive(Default)]
pub(crate) struct VariationCheck {
    text: String,
    /// For each sound move of `text`, where it ends and the position after it.
    played: Vec<(usize, Board)>,
}

impl VariationCheck {
    /// The variations that follow are of another position.
    pub(crate) fn begin(&mut self) {
        self.played.clear();
    }

    /// Plays the moves of `text` from the game's position. `read` gives the legal move that a word
    /// names. `exact_score` is held against the variation's end if it is a mate.
    pub(crate) fn flaw(
        &mut self,
        game: &Game,
        text: &str,
        read: impl Fn(&Board, &str) -> Option<Move>,
        exact_score: Option<Score>,
    ) -> Option<Flaw> {
        let (mut end, mut board) = self.keep_common_start(text).unwrap_or((0, *game.board()));
        for word in text[end..].split_ascii_whitespace() {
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
                    end = word.as_ptr().addr() + word.len() - text.as_ptr().addr();
                    self.played.push((end, board));
                    continue;
                }
            };
            return Some(Flaw { kind, bad_move: Some(self.played.len()) });
        }
        let mate_plies = match exact_score.filter(|_| !self.played.is_empty())? {
            Score::Centipawns(_) => return None,
            Score::Mates(moves) => (2 * usize::from(moves)).saturating_sub(1),
            Score::Mated(moves) => 2 * usize::from(moves),
        };
        let kind = match self.played.len() {
            plies if plies < mate_plies => WarningKind::MatePvTooShort,
            plies if plies > mate_plies => WarningKind::MatePvTooLong,
            _ if matches!(board.outcome(), Some(Outcome::Checkmate { .. })) => return None,
            _ => WarningKind::MatePvWithoutMate,
        };
        Some(Flaw { kind, bad_move: None })
    }

    /// Forgets the moves that `text` does not begin with, and returns the last of the others.
    fn keep_common_start(&mut self, text: &str) -> Option<(usize, Board)> {
        let pairs = self.text.bytes().zip(text.bytes().chain([b' ']));
        let common = pairs.take_while(|(old, new)| old == new).count();
        // The space after a move must be common too: `a7a8` is not the start of `a7a8q`.
        self.played.retain(|&(end, _)| end < common);
        self.text.clear();
        self.text.extend([text, " "]);
        self.played.last().copied()
    }

    /// Whether `board`, which ends the variation so far, stands for the third time.
    fn is_threefold(&self, game: &Game, board: &Board) -> bool {
        let reversible = usize::from(board.halfmove_clock());
        let boards = game.positions().iter().chain(self.played.iter().map(|(_, board)| board));
        let keys = boards.rev().map(Board::key).take(reversible + 1);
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
            let flaw = VariationCheck::default().flaw(&game, line, read, score);
            assert_eq!(flaw.map(|it| (it.kind, it.bad_move)), expected, "{fen}: {line}");
        }
    }

    #[test]
    fn a_variation_has_the_same_flaw_after_any_other() {
        let game = Game::from(&"7k/P7/6K1/8/8/8/8/6N1 w - - 0 1".parse::<Fen>().unwrap());
        let lines = [
            ("a7a8q", None),
            ("a7a8", Some((IllegalPvMove, Some(0)))),
            ("a7a8q h8g8", Some((PvAfterCheckmate, Some(1)))),
            ("a7a8n h8g8", None),
            ("g1f3", None),
            ("g1f3q", Some((IllegalPvMove, Some(0)))),
            ("g1f3  h8g8 f3g1", None),
            ("g1f3 h8g8 g1f3", Some((IllegalPvMove, Some(2)))),
            ("g1f3 h8g8 f3g1 g8h8 g1f3 h8g8 f3g1 g8h8", None),
            ("g1f3 h8g8 f3g1 g8h8 g1f3 h8g8 f3g1 g8h8 g1f3", Some((PvAfterThreefold, Some(8)))),
        ];
        let read = |board: &Board, word: &str| board.parse_uci(word).ok();
        let mut check = VariationCheck::default();
        for (earlier, _) in lines {
            for (line, expected) in lines {
                check.flaw(&game, earlier, read, None);
                let flaw = check.flaw(&game, line, read, None);
                assert_eq!(flaw.map(|it| (it.kind, it.bad_move)), expected, "{earlier}, {line}");
            }
        }
        check.begin();
        let other = Game::from(&"startpos moves g1h3 g8f6".parse::<Fen>().unwrap());
        assert_eq!(check.flaw(&other, "g1f3", read, None).unwrap().bad_move, Some(0));
    }
}
