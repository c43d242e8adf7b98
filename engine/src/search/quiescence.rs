//! The search below the horizon, which plays out captures.

use std::mem::take;

use super::history::Arrival;
use super::node::refine;
use super::picker::Picker;
use super::table::{Bound, Entry};
use super::thread::Thread;
use super::{MATE, MATE_BOUND, MAX_PLY};
use crate::Board;
use crate::eval::value;

/// How many moves quiescence tries at its first ply. Each further ply tries one fewer, down to one;
/// with no such bound, a board crowded with queens would never be done.
pub(super) const QUIESCENCE_WIDTH: i32 = 6;

impl Thread<'_> {
    /// Plays out captures and escapes from check, so that only quiet positions are evaluated.
    pub(super) fn quiesce(
        &mut self,
        board: &Board,
        mut alpha: i32,
        beta: i32,
        ply: usize,
        width: i32,
    ) -> i32 {
        self.frames[ply].pv.clear();
        if !self.visit(ply) || self.is_draw(board, ply) {
            return 0;
        }
        let entry = self.shared.table.probe(board.key(), ply);
        if let Some(entry) =
            entry.filter(|entry| beta - alpha == 1 && entry.bound.decides(entry.score, beta))
        {
            return entry.score;
        }
        let (raw_evaluation, evaluation) = self.evaluate(board, entry);
        let in_check = board.is_check();
        if ply >= MAX_PLY || !in_check && !self.shared.settings.quiescence {
            return evaluation;
        }
        let mut best_score = if in_check { ply as i32 - MATE } else { refine(evaluation, entry) };
        let (mut best_move, mut tried) = (None, 0);
        alpha = alpha.max(best_score);

        let mut picker =
            Picker::new(entry.and_then(|entry| entry.mv), take(&mut self.frames[ply].move_buffer));
        (picker.quiet_moves, picker.bad_captures) = (in_check, in_check);
        if in_check {
            picker.context = self.context(board, ply);
        }
        while alpha < beta
            && let Some(mv) = picker.next(board, self.history)
        {
            let hope = evaluation + 150 + board.captured(mv).map_or(0, value) * 5 / 4;
            if !in_check
                && hope <= alpha
                && mv.promotion().is_none()
                && self.shared.settings.futility_pruning
            {
                best_score = best_score.max(hope);
                continue;
            }
            self.frames[ply].played = Some(Arrival::of(board, mv));
            self.keys.push(board.key());
            let score =
                -self.quiesce(&board.after_unchecked(mv), -beta, -alpha, ply + 1, width - 1);
            self.keys.pop();
            tried += 1;
            if self.stopped {
                break;
            }
            best_score = best_score.max(score);
            if score > alpha {
                (alpha, best_move) = (score, Some(mv));
            }
            // The first escape from check may be a blunder, so a second is always tried.
            if best_score > -MATE_BOUND && tried > i32::from(in_check) {
                if tried >= width {
                    break;
                }
                picker.skip_quiet_moves();
            }
        }
        self.frames[ply].move_buffer = picker.into_buffer();

        if !self.stopped {
            let bound = if best_score >= beta { Bound::Lower } else { Bound::Upper };
            let entry = Entry {
                mv: best_move,
                score: best_score,
                evaluation: raw_evaluation,
                depth: 0,
                bound,
            };
            self.shared.table.store(board.key(), ply, entry);
        }
        best_score
    }
}
