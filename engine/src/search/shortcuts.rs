//! Cheap tests that are made before a node's moves are searched. They may cut the node off, or
//! extend its best move.

use std::mem::take;

use super::MATE_BOUND;
use super::exchange::wins_at_least;
use super::history::Arrival;
use super::node::{Node, refine};
use super::picker::Picker;
use super::table::{Bound, Entry};
use super::thread::Thread;
use crate::PieceKind;

/// With more in one line, a forced sequence could grow without end.
const MAX_DOUBLE_EXTENSIONS: u32 = 5;

pub(super) enum Singularity {
    /// The plies to add to the search of the table's move.
    Extend(i32),
    /// Other moves are good enough too, so the node ends with this score.
    Cutoff(i32),
}

impl Thread<'_> {
    /// A score for a node that is so good that its moves need no search.
    pub(super) fn cut_short(&mut self, node: &Node<'_>) -> Option<i32> {
        let &Node { board, ply, depth, beta, .. } = node;
        let settings = &self.shared.settings;
        // A much shallower search takes every sacrifice for a blunder, so its score is no guide.
        let estimate = refine(node.evaluation, node.entry.filter(|entry| entry.depth + 2 >= depth));
        if settings.futility_pruning {
            let margin =
                i32::from(settings.reverse_futility_margin) * (depth - i32::from(node.improving));
            if depth <= 8 && estimate - margin.max(20) >= beta {
                return Some((estimate + beta) / 2);
            }
        }
        // With no more than a minor piece, passing could be better than any move.
        let pieces = board.color(board.side_to_move())
            & !board.pieces(PieceKind::Pawn)
            & !board.pieces(PieceKind::King);
        let has_pieces = pieces.has_several() || pieces.intersects(board.straight_sliders());
        if settings.null_move
            && depth >= 2
            && estimate >= beta
            && has_pieces
            && ply.checked_sub(1).is_some_and(|last| self.frames[last].played.is_some())
        {
            let reduction = i32::from(settings.null_move_reduction)
                + depth / 4
                + ((estimate - beta) / 200).min(3);
            let child = board.after_null_move()?;
            self.frames[ply].played = None;
            self.keys.push(board.key());
            let score = -self.search(
                &child,
                -beta,
                1 - beta,
                depth - reduction.max(1),
                ply + 1,
                !node.expects_cutoff,
            );
            self.keys.pop();
            if score >= beta {
                return Some(if score >= MATE_BOUND { beta } else { score });
            }
        }
        if settings.futility_pruning && depth >= 5 { self.try_winning_captures(node) } else { None }
    }

    /// A capture that beats `beta` by far in a shallow search would beat it in a deep one (ProbCut).
    fn try_winning_captures(&mut self, node: &Node<'_>) -> Option<i32> {
        let &Node { board, ply, depth, beta, entry, .. } = node;
        let high = beta + 170 - 40 * i32::from(node.improving);
        if high >= MATE_BOUND || entry.is_some_and(|it| it.depth >= depth - 3 && it.score < high) {
            return None;
        }
        let buffer = take(&mut self.frames[ply].move_buffer);
        let mut picker = Picker::new(entry.and_then(|entry| entry.mv), buffer);
        let mut cutoff = None;
        while cutoff.is_none()
            && let Some(mv) = picker.next(board, self.history)
        {
            if !wins_at_least(board, mv, high - node.evaluation) {
                continue;
            }
            let child = board.after_unchecked(mv);
            self.frames[ply].played = Some(Arrival::of(board, mv));
            self.keys.push(board.key());
            let mut score = 0;
            let holds = [0, depth - 4].into_iter().all(|depth| {
                score = -self.search(&child, -high, 1 - high, depth, ply + 1, !node.expects_cutoff);
                score >= high
            });
            self.keys.pop();
            cutoff = holds.then_some(if score >= MATE_BOUND { score } else { score - high + beta });
        }
        self.frames[ply].move_buffer = picker.into_buffer();
        cutoff
    }

    /// Searches the node without the table's move, to see whether all rests on that move.
    pub(super) fn test_singularity(&mut self, node: &Node<'_>) -> Singularity {
        let &Node { board, ply, depth, .. } = node;
        let worth_testing = |entry: &Entry| {
            entry.depth >= depth - 3
                && entry.bound != Bound::Upper
                && entry.score.abs() < MATE_BOUND
        };
        let in_range = depth >= 6 && (1..2 * self.root_depth).contains(&(ply as i32));
        let Some(Entry { mv: Some(mv), score, .. }) =
            node.entry.filter(|entry| in_range && worth_testing(entry))
        else {
            return Singularity::Extend(0);
        };
        let threshold = score - 3 * depth / 2;
        self.frames[ply].excluded = Some(mv);
        let others =
            self.search(board, threshold - 1, threshold, (depth - 1) / 2, ply, node.expects_cutoff);
        self.frames[ply].excluded = None;
        if others < threshold {
            let by_far = others < threshold - 25
                && !node.on_pv
                && self.frames[ply].double_extensions < MAX_DOUBLE_EXTENSIONS;
            Singularity::Extend(1 + i32::from(by_far))
        } else if threshold >= node.beta && !node.on_pv {
            Singularity::Cutoff(threshold)
        } else {
            Singularity::Extend(-i32::from(score >= node.beta || node.expects_cutoff))
        }
    }
}
