//! Decides which positions to leave out of the training data.

use super::{KeySet, NO_SCORE, Step, mate_in};

/// By default it leaves out only the positions that have no score.
#[derive(Debug, Default)]
#[allow(missing_docs)]
pub struct Filter {
    /// Those before this ply, by the position's move number.
    pub first_ply: u32,
    pub skips_checks: bool,
    /// Those whose move is a capture or a promotion.
    pub skips_tactical: bool,
    pub skips_mates: bool,
    pub max_score: Option<u32>,
    /// Those that were kept before.
    pub seen: Option<KeySet>,
}

impl Filter {
    #[inline]
    pub(super) fn keeps(&mut self, Step { board, mv, score }: Step) -> bool {
        let ply = 2 * u32::from(board.fullmove_number().saturating_sub(1))
            + board.side_to_move().index() as u32;
        let is_skipped = score == NO_SCORE
            || ply < self.first_ply
            || self.skips_checks && board.is_check()
            || self.skips_tactical && (mv.promotion().is_some() || board.captured(mv).is_some())
            || self.skips_mates && mate_in(score).is_some()
            || self.max_score.is_some_and(|most| u32::from(score.unsigned_abs()) > most);
        !is_skipped && self.seen.as_mut().is_none_or(|seen| seen.insert(board.key()))
    }
}
