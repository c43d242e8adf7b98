//! Move ordering: the table's move, good captures, the killer, quiet moves by history, bad captures.

use super::exchange::wins_at_least;
use super::history::{Context, History};
use crate::eval::value;
use crate::{Bitboard, Board, Move, PieceKind};

const GOOD_CAPTURE: i32 = 1 << 20;
const KILLER: i32 = 1 << 18;
const BAD_CAPTURE: i32 = -(1 << 20);

#[inline]
pub(super) fn is_quiet(board: &Board, mv: Move) -> bool {
    !board.color(!board.side_to_move()).contains(mv.to())
        && mv.promotion().is_none()
        && !board.is_en_passant(mv)
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Hint,
    ListTactical,
    Tactical,
    Rest,
}

/// Hands out a position's moves, listing each kind only when it is needed.
pub(super) struct Picker {
    stage: Stage,
    hint: Option<Move>,
    /// The moves listed and not yet handed out, with their scores.
    waiting: Vec<(i32, Move)>,
    /// The quiet move that last refuted a sibling of this position.
    pub(super) killer: Option<Move>,
    /// Without this, quiet moves come in the generator's order.
    pub(super) context: Option<Context>,
    pub(super) quiet_moves: bool,
    pub(super) bad_captures: bool,
}

impl Picker {
    /// A picker of captures that do not lose material, which borrows the memory of `buffer`.
    pub(super) fn new(hint: Option<Move>, mut buffer: Vec<(i32, Move)>) -> Self {
        buffer.clear();
        Self {
            stage: Stage::Hint,
            hint,
            waiting: buffer,
            killer: None,
            context: None,
            quiet_moves: false,
            bad_captures: false,
        }
    }

    pub(super) fn into_buffer(self) -> Vec<(i32, Move)> {
        self.waiting
    }

    pub(super) fn skip_quiet_moves(&mut self) {
        if std::mem::take(&mut self.quiet_moves) {
            self.waiting.retain(|(score, _)| score.abs() > KILLER);
        }
    }

    pub(super) fn next(&mut self, board: &Board, history: &History) -> Option<Move> {
        if self.stage == Stage::Hint {
            self.stage = Stage::ListTactical;
            self.hint = self
                .hint
                .filter(|&mv| (self.quiet_moves || !is_quiet(board, mv)) && board.is_legal(mv));
            if self.hint.is_some() {
                return self.hint;
            }
        }
        if self.stage == Stage::ListTactical {
            self.stage = Stage::Tactical;
            let moves = board.tactical_moves();
            let fresh = moves.iter().filter(|&&mv| Some(mv) != self.hint);
            self.waiting.extend(fresh.map(|&mv| (tactical_score(board, history, mv), mv)));
        }
        if self.stage == Stage::Tactical {
            while let Some(index) = self.best().filter(|&index| self.waiting[index].0 > 0) {
                if wins_at_least(board, self.waiting[index].1, 0) {
                    return Some(self.waiting.swap_remove(index).1);
                }
                self.waiting[index].0 += BAD_CAPTURE - GOOD_CAPTURE;
            }
            self.stage = Stage::Rest;
            if !self.bad_captures {
                self.waiting.clear();
            }
            if self.quiet_moves {
                self.list_quiet_moves(board, history);
            }
        }
        self.best().map(|index| self.waiting.swap_remove(index).1)
    }

    fn list_quiet_moves(&mut self, board: &Board, history: &History) {
        let moves = board.legal_moves_between(Bitboard::FULL, !board.color(!board.side_to_move()));
        for &mv in moves.iter().filter(|&&mv| is_quiet(board, mv) && Some(mv) != self.hint) {
            let score = match &self.context {
                Some(_) if Some(mv) == self.killer => KILLER,
                Some(context) => history.score(board, context, mv),
                None => 0,
            };
            self.waiting.push((score, mv));
        }
    }

    #[inline]
    fn best(&self) -> Option<usize> {
        // One maximum over score and index together compiles to a loop with no branch.
        let keyed = self.waiting.iter().zip(0..).map(|(&(score, _), index)| score << 9 | index);
        keyed.max().map(|key| key as usize & 511)
    }
}

/// The most valuable victim first, and then the capture that has done best.
#[inline]
fn tactical_score(board: &Board, history: &History, mv: Move) -> i32 {
    let gain = 8 * board.captured(mv).map_or(0, value) + history.tactical_score(board, mv) / 12
        - 16 * board.kind_at(mv.from()).map_or(0, PieceKind::index) as i32;
    match mv.promotion() {
        None => GOOD_CAPTURE + gain,
        Some(PieceKind::Queen) => GOOD_CAPTURE + gain + 8 * value(PieceKind::Queen),
        Some(_) => BAD_CAPTURE - 8 * value(PieceKind::Queen),
    }
}
