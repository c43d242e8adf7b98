//! The search of one node: negamax with alpha-beta.
//!
//! Scores fail soft. A node with a window wider than one is on the principal variation, where
//! nothing is cut short on a guess.

use std::mem::take;

use super::exchange::wins_at_least;
use super::history::{Arrival, Context};
use super::picker::{Picker, is_quiet};
use super::quiescence::QUIESCENCE_WIDTH;
use super::shortcuts::Singularity;
use super::table::{Bound, Entry};
use super::thread::Thread;
use super::{INFINITY, MATE, MATE_BOUND, MAX_PLY};
use crate::{Board, Move, attacks};

const MAX_EVALUATION: i32 = 20_000;

/// What is known about a node before its moves are tried.
pub(super) struct Node<'b> {
    pub(super) board: &'b Board,
    pub(super) ply: usize,
    pub(super) depth: i32,
    pub(super) beta: i32,
    pub(super) on_pv: bool,
    /// Whether the parent expects a cutoff here.
    pub(super) expects_cutoff: bool,
    pub(super) entry: Option<Entry>,
    /// The corrected evaluation; meaningless in check.
    pub(super) evaluation: i32,
    /// Whether the evaluation has risen since this side's last move.
    pub(super) improving: bool,
}

/// 100 ln(n), from integers so that every machine searches the same tree.
const LOGS: [i32; 64] = {
    let mut logs = [0; 64];
    let mut n = 1i32;
    while n < 64 {
        let whole = n.ilog2();
        let fraction = (n << 8 >> whole) - 256;
        logs[n as usize] =
            (whole as i32 * 256 + fraction + fraction * (256 - fraction) / 740) * 277 / 1024;
        n += 1;
    }
    logs
};

impl Thread<'_> {
    pub(super) fn search(
        &mut self,
        board: &Board,
        alpha: i32,
        beta: i32,
        depth: i32,
        ply: usize,
        expects_cutoff: bool,
    ) -> i32 {
        if depth <= 0 || ply >= MAX_PLY {
            return self.quiesce(board, alpha, beta, ply, QUIESCENCE_WIDTH);
        }
        self.frames[ply].pv.clear();
        if !self.visit(ply) || ply > 0 && self.is_draw(board, ply) {
            return 0;
        }
        let on_pv = beta - alpha > 1;
        // No line from here can beat a mate that is nearer to the root.
        let (alpha, beta) = (alpha.max(ply as i32 - MATE), beta.min(MATE - ply as i32));
        if alpha >= beta {
            return alpha;
        }

        let excluded = self.frames[ply].excluded;
        let entry = self.shared.table.probe(board.key(), ply).filter(|_| excluded.is_none());
        if let Some(entry) = entry
            && !on_pv
            && entry.depth >= depth
            && entry.bound.decides(entry.score, beta)
            && board.halfmove_clock() < 90
        {
            return entry.score;
        }

        let (raw_evaluation, evaluation) = self.evaluate(board, entry);
        self.frames[ply].evaluation = (!board.is_check()).then_some(evaluation);
        self.frames[ply + 1].killer = None;
        self.frames[ply + 1].double_extensions = self.frames[ply].double_extensions;
        self.frames[ply + 2].cutoffs = 0;
        let earlier =
            [2, 4].into_iter().find_map(|back| self.frames[ply.checked_sub(back)?].evaluation);
        let improving = !board.is_check() && earlier.is_none_or(|earlier| evaluation > earlier);
        let mut node =
            Node { board, ply, depth, beta, on_pv, expects_cutoff, entry, evaluation, improving };
        if !on_pv
            && !board.is_check()
            && excluded.is_none()
            && beta.abs() < MATE_BOUND
            && let Some(score) = self.cut_short(&node)
        {
            if entry.is_none() {
                // The bound says nothing; this only saves evaluating the position again.
                let (score, bound) = (1 - MATE_BOUND, Bound::Lower);
                let entry = Entry { mv: None, score, evaluation: raw_evaluation, depth: 0, bound };
                self.shared.table.store(board.key(), ply, entry);
            }
            return score;
        }
        // With no move to try first, a deep search costs too much; a shallower one finds such a move.
        if ply > 0
            && depth >= 4
            && (on_pv || expects_cutoff)
            && self.shared.settings.hash_mib > 0
            && excluded.is_none()
            && entry.is_none_or(|entry| entry.mv.is_none())
        {
            node.depth -= 1;
        }

        let (score, mv) = self.try_moves(&node, alpha);
        if !self.stopped && excluded.is_none() {
            let bound = match mv {
                _ if score >= beta => Bound::Lower,
                Some(_) => Bound::Exact,
                None => Bound::Upper,
            };
            let entry = Entry { mv, score, evaluation: raw_evaluation, depth: node.depth, bound };
            self.shared.table.store(board.key(), ply, entry);
            if !board.is_check()
                && mv.is_none_or(|mv| is_quiet(board, mv))
                && bound.decides(score, evaluation)
            {
                self.history.correct(board, score - evaluation, node.depth);
            }
        }
        score
    }

    /// The evaluator's score, and that score corrected by experience and faded toward a fifty-move draw.
    #[inline]
    pub(super) fn evaluate(&self, board: &Board, entry: Option<Entry>) -> (i32, i32) {
        if board.is_check() {
            return (0, 0);
        }
        let evaluate =
            || self.shared.evaluator.evaluate(board).clamp(-MAX_EVALUATION, MAX_EVALUATION);
        let raw = entry.map_or_else(evaluate, |entry| entry.evaluation);
        let faded = raw * (256 - i32::from(board.halfmove_clock().min(100))) / 256;
        (raw, faded + self.history.correction(board))
    }

    /// The best score, and its move if that beats `alpha`.
    fn try_moves(&mut self, node: &Node<'_>, mut alpha: i32) -> (i32, Option<Move>) {
        let &Node { board, ply, depth, beta, .. } = node;
        let (excluded, context) = (self.frames[ply].excluded, self.context(board, ply));
        let hint = if ply == 0 { self.root_hint() } else { None }
            .or(node.entry.and_then(|entry| entry.mv));
        let hint_extension = match self.test_singularity(node) {
            Singularity::Cutoff(score) => return (score, None),
            Singularity::Extend(plies) => plies,
        };
        let mut picker = Picker::new(hint, take(&mut self.frames[ply].move_buffer));
        (picker.quiet_moves, picker.bad_captures) = (true, true);
        picker.killer = self.frames[ply].killer;
        picker.context = context;
        let hint_is_tactical = hint.is_some_and(|mv| !is_quiet(board, mv));

        let (mut best_score, mut best_move, mut tried) = (-INFINITY, None, 0);
        let mut failed_moves = [None; 24];
        while let Some(mv) = picker.next(board, self.history) {
            if Some(mv) == excluded || ply == 0 && !self.shared.root_moves.contains(&mv) {
                continue;
            }
            let quiet = is_quiet(board, mv);
            let merit = match &context {
                Some(context) if quiet => self.history.score(board, context, mv),
                _ => 0,
            };
            let reduction = self.base_reduction(depth, tried) - merit / 100;
            if ply > 0 && best_score > -MATE_BOUND && self.shared.settings.futility_pruning {
                let enough = (4 + depth * depth) * (2 + i32::from(node.improving)) / 3;
                if quiet && !board.is_check() && tried > enough {
                    picker.skip_quiet_moves();
                    continue;
                }
                if self.is_futile(node, mv, alpha, reduction, merit) {
                    continue;
                }
            }

            let child = board.after_unchecked(mv);
            let extension = if Some(mv) == hint && hint_extension != 0 {
                hint_extension
            } else {
                i32::from(child.is_check() && depth <= 6 && (ply as i32) < 2 * self.root_depth)
            };
            self.frames[ply + 1].double_extensions =
                self.frames[ply].double_extensions + u32::from(extension == 2);
            let reduction = if depth >= 3
                && tried > i32::from(node.on_pv)
                && self.shared.settings.late_move_reductions
            {
                let adjustment = 60 * i32::from(!node.improving)
                    + 120 * i32::from(node.expects_cutoff)
                    + 60 * i32::from(quiet && hint_is_tactical)
                    + 60 * i32::from(self.frames[ply + 1].cutoffs > 3)
                    - 100 * i32::from(node.on_pv)
                    - 100 * i32::from(child.is_check())
                    - 100 * i32::from(!quiet || Some(mv) == picker.killer);
                ((reduction + adjustment) / 100).clamp(0, depth - 2)
            } else {
                0
            };

            let nodes_before = self.nodes;
            self.frames[ply].played = Some(Arrival::of(board, mv));
            self.keys.push(board.key());
            let score = self.search_child(
                node,
                &child,
                alpha,
                depth - 1 + extension,
                reduction,
                tried == 0,
            );
            self.keys.pop();
            if self.stopped {
                break;
            }
            best_score = best_score.max(score);
            if score > alpha {
                (alpha, best_move) = (score, Some(mv));
                if node.on_pv {
                    self.extend_pv(ply, mv);
                }
                if ply == 0 {
                    self.improve_root(score, self.nodes - nodes_before);
                }
                if score >= beta {
                    self.frames[ply].cutoffs = self.frames[ply].cutoffs.saturating_add(1);
                    if let Some(context) = &context {
                        self.learn_from_cutoff(node, context, mv, &failed_moves);
                    }
                    break;
                }
            }
            if let Some(slot) = failed_moves.get_mut(tried as usize) {
                *slot = Some(mv);
            }
            tried += 1;
        }
        self.frames[ply].move_buffer = picker.into_buffer();

        match best_score {
            score if score > -INFINITY => (score, best_move),
            _ if excluded.is_some() => (alpha, None),
            _ => (if board.is_check() { ply as i32 - MATE } else { 0 }, None),
        }
    }

    /// Whether a move near the leaves is too slow, has failed too often, or loses too much.
    #[inline]
    fn is_futile(&self, node: &Node<'_>, mv: Move, alpha: i32, reduction: i32, merit: i32) -> bool {
        let &Node { board, depth, .. } = node;
        if depth > 8 {
            return false;
        }
        if !is_quiet(board, mv) || attacks_king(board, mv) {
            return !wins_at_least(board, mv, -95 * depth);
        }
        let reduced_depth = (depth - reduction / 100).max(0);
        let gain = i32::from(self.shared.settings.futility_margin) * (reduced_depth + 1);
        !board.is_check() && node.evaluation + gain <= alpha
            || merit < -4000 * depth
            || !wins_at_least(board, mv, -25 * reduced_depth * reduced_depth)
    }

    /// Searches a move as cheaply as may do, and again in full if it turns out to matter.
    fn search_child(
        &mut self,
        node: &Node<'_>,
        child: &Board,
        alpha: i32,
        depth: i32,
        reduction: i32,
        first: bool,
    ) -> i32 {
        let ply = node.ply + 1;
        if reduction > 0 {
            let score = -self.search(child, -alpha - 1, -alpha, depth - reduction, ply, true);
            if score <= alpha {
                return score;
            }
        }
        if !node.on_pv || !first && self.shared.settings.principal_variation_search {
            let score = -self.search(child, -alpha - 1, -alpha, depth, ply, !node.expects_cutoff);
            if score <= alpha || !node.on_pv {
                return score;
            }
        }
        -self.search(child, -node.beta, -alpha, depth, ply, false)
    }

    /// The reduction, in hundredths of a ply, of the move that follows `tried` others.
    #[inline]
    fn base_reduction(&self, depth: i32, tried: i32) -> i32 {
        let settings = &self.shared.settings;
        i32::from(settings.reduction_base)
            + LOGS[depth.min(63) as usize] * LOGS[(tried + 1).min(63) as usize]
                / i32::from(settings.reduction_divisor.max(1))
    }

    fn learn_from_cutoff(
        &mut self,
        node: &Node<'_>,
        context: &Context,
        mv: Move,
        failed: &[Option<Move>],
    ) {
        let (board, bonus) = (node.board, (220 * node.depth - 120).min(1800));
        let quiet = is_quiet(board, mv);
        if quiet {
            self.frames[node.ply].killer = Some(mv);
        }
        let failed = failed.iter().map_while(|&mv| Some((mv?, -bonus)));
        for (mv, bonus) in failed.chain([(mv, bonus)]) {
            if !is_quiet(board, mv) {
                self.history.reward_tactical(board, mv, bonus);
            } else if quiet {
                self.history.reward(board, context, mv, bonus);
            }
        }
    }

    fn extend_pv(&mut self, ply: usize, mv: Move) {
        if let [frame, next, ..] = &mut self.frames[ply..] {
            frame.pv.clear();
            frame.pv.push(mv);
            frame.pv.extend_from_slice(&next.pv);
        }
    }
}

/// Whether the piece that moves gives check from its new square.
fn attacks_king(board: &Board, mv: Move) -> bool {
    board.piece_at(mv.from()).is_some_and(|piece| {
        attacks::piece(piece, mv.to(), board.occupied()).contains(board.king(!piece.color))
    })
}

/// The evaluation, or the table's score where that is known to be nearer the truth.
pub(super) fn refine(evaluation: i32, entry: Option<Entry>) -> i32 {
    let better = |entry: &Entry| {
        entry.score.abs() < MATE_BOUND && entry.bound.decides(entry.score, evaluation)
    };
    entry.filter(better).map_or(evaluation, |entry| entry.score)
}
