//! The search of one node: negamax with alpha-beta, and quiescence below its horizon.
//!
//! Scores fail soft. A node with a window wider than one is on the principal variation, where
//! nothing is cut short on a guess.

use std::mem::take;

use super::exchange::wins_at_least;
use super::history::Arrival;
use super::picker::{Picker, is_quiet};
use super::table::{Bound, Entry};
use super::thread::Thread;
use super::{INFINITY, MATE, MATE_BOUND, MAX_PLY};
use crate::eval::value;
use crate::{Board, Move, PieceKind, attacks};

const MAX_EVALUATION: i32 = 20_000;
/// How many moves quiescence tries at its first ply. Each further ply tries one fewer, down to one;
/// with no such bound, a board crowded with queens would never be done.
const QUIESCENCE_WIDTH: i32 = 6;

/// What is known about a node before its moves are tried.
struct Node<'b> {
    board: &'b Board,
    ply: usize,
    depth: i32,
    beta: i32,
    on_pv: bool,
    /// Whether the parent expects a cutoff here.
    expects_cutoff: bool,
    entry: Option<Entry>,
    /// The corrected evaluation; meaningless in check.
    evaluation: i32,
    /// Whether the evaluation has risen since this side's last move.
    improving: bool,
}

/// 100 ln(n), from integers so that every machine searches the same tree.
fn log(n: i32) -> i32 {
    let whole = n.ilog2();
    let fraction = (n << 8 >> whole) - 256;
    (whole as i32 * 256 + fraction + fraction * (256 - fraction) / 740) * 277 / 1024
}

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
    fn evaluate(&self, board: &Board, entry: Option<Entry>) -> (i32, i32) {
        if board.is_check() {
            return (0, 0);
        }
        let evaluate =
            || self.shared.evaluator.evaluate(board).clamp(-MAX_EVALUATION, MAX_EVALUATION);
        let raw = entry.map_or_else(evaluate, |entry| entry.evaluation);
        let faded = raw * (256 - i32::from(board.halfmove_clock().min(100))) / 256;
        (raw, faded + self.history.correction(board))
    }

    /// A score for a node that is so good or so bad that its moves need no search.
    fn cut_short(&mut self, node: &Node<'_>) -> Option<i32> {
        let &Node { board, ply, depth, beta, .. } = node;
        let settings = &self.shared.settings;
        let estimate = refine(node.evaluation, node.entry);
        if settings.futility_pruning {
            let margin =
                i32::from(settings.reverse_futility_margin) * (depth - i32::from(node.improving));
            if depth <= 8 && estimate - margin.max(20) >= beta {
                return Some((estimate + beta) / 2);
            }
            if depth <= 3 && estimate + 250 * depth < beta {
                let score = self.quiesce(board, beta - 1, beta, ply, QUIESCENCE_WIDTH);
                if score < beta {
                    return Some(score);
                }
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
            && self.recent(ply)[0].is_some()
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
        None
    }

    /// The best score, and its move if that beats `alpha`.
    fn try_moves(&mut self, node: &Node<'_>, mut alpha: i32) -> (i32, Option<Move>) {
        let &Node { board, ply, depth, beta, .. } = node;
        let (excluded, recent) = (self.frames[ply].excluded, self.recent(ply));
        let hint = if ply == 0 { self.root_hint() } else { None }
            .or(node.entry.and_then(|entry| entry.mv));
        let hint_extension = match self.test_singularity(node) {
            Singularity::Cutoff(score) => return (score, None),
            Singularity::Extend(plies) => plies,
        };
        let mut picker = Picker::new(hint, take(&mut self.frames[ply].move_buffer));
        (picker.quiet_moves, picker.bad_captures) = (true, true);
        picker.killer = self.frames[ply].killer;
        picker.recent = self.shared.settings.history.then_some(recent);

        let (mut best_score, mut best_move, mut tried) = (-INFINITY, None, 0);
        let mut failed_quiet_moves = [None; 24];
        while let Some(mv) = picker.next(board, self.history) {
            if Some(mv) == excluded || ply == 0 && !self.shared.root_moves.contains(&mv) {
                continue;
            }
            let quiet = is_quiet(board, mv);
            let merit = if quiet { self.history.score(board, recent, mv) } else { 0 };
            let reduction = self.base_reduction(depth, tried);
            if ply > 0 && best_score > -MATE_BOUND && self.shared.settings.futility_pruning {
                let reduced_depth = (depth - reduction / 100).max(0);
                if quiet && !board.is_check() {
                    if tried > (4 + depth * depth) * (2 + i32::from(node.improving)) / 3 {
                        picker.skip_quiet_moves();
                        continue;
                    }
                    let gain =
                        i32::from(self.shared.settings.futility_margin) * (reduced_depth + 1);
                    if reduced_depth <= 6
                        && node.evaluation + gain <= alpha
                        && !attacks_king(board, mv)
                    {
                        continue;
                    }
                }
                let allowed_loss =
                    if quiet { 25 * reduced_depth * reduced_depth } else { 95 * depth };
                if depth <= 8 && (merit < -4000 * depth || !wins_at_least(board, mv, -allowed_loss))
                {
                    continue;
                }
            }

            let child = board.after_unchecked(mv);
            let extension = if Some(mv) == hint && hint_extension != 0 {
                hint_extension
            } else {
                i32::from(child.is_check() && depth <= 6 && (ply as i32) < 2 * self.root_depth)
            };
            let reduction = if depth >= 3
                && tried > i32::from(node.on_pv)
                && self.shared.settings.late_move_reductions
            {
                let adjustment = i32::from(!node.improving) + i32::from(node.expects_cutoff)
                    - i32::from(node.on_pv)
                    - i32::from(child.is_check())
                    - i32::from(!quiet || Some(mv) == picker.killer);
                ((reduction - merit / 100) / 100 + adjustment).clamp(0, depth - 2)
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
                    if quiet && self.shared.settings.history {
                        self.learn_from_cutoff(node, mv, &failed_quiet_moves);
                    }
                    break;
                }
            }
            if let Some(slot) = failed_quiet_moves.get_mut(tried as usize) {
                *slot = quiet.then_some(mv);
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
            + log(depth) * log(tried + 1) / i32::from(settings.reduction_divisor.max(1))
    }

    /// Searches the node without the table's move, to see whether all rests on that move.
    fn test_singularity(&mut self, node: &Node<'_>) -> Singularity {
        let &Node { board, ply, depth, .. } = node;
        let worth_testing = |entry: &Entry| {
            entry.depth >= depth - 3
                && entry.bound != Bound::Upper
                && entry.score.abs() < MATE_BOUND
        };
        let in_range = depth >= 7 && (1..2 * self.root_depth).contains(&(ply as i32));
        let Some(Entry { mv: Some(mv), score, .. }) =
            node.entry.filter(|entry| in_range && worth_testing(entry))
        else {
            return Singularity::Extend(0);
        };
        let threshold = score - 2 * depth;
        self.frames[ply].excluded = Some(mv);
        let others =
            self.search(board, threshold - 1, threshold, (depth - 1) / 2, ply, node.expects_cutoff);
        self.frames[ply].excluded = None;
        if others < threshold {
            Singularity::Extend(1)
        } else if threshold >= node.beta && !node.on_pv {
            Singularity::Cutoff(threshold)
        } else {
            Singularity::Extend(-i32::from(score >= node.beta))
        }
    }

    fn learn_from_cutoff(&mut self, node: &Node<'_>, mv: Move, failed: &[Option<Move>]) {
        let (recent, bonus) = (self.recent(node.ply), (220 * node.depth - 120).min(1800));
        self.frames[node.ply].killer = Some(mv);
        self.history.reward(node.board, recent, mv, bonus);
        for &failed in failed.iter().flatten() {
            self.history.reward(node.board, recent, failed, -bonus);
        }
    }

    fn extend_pv(&mut self, ply: usize, mv: Move) {
        if let [frame, next, ..] = &mut self.frames[ply..] {
            frame.pv.clear();
            frame.pv.push(mv);
            frame.pv.extend_from_slice(&next.pv);
        }
    }

    /// Plays out captures and escapes from check, so that only quiet positions are evaluated.
    fn quiesce(&mut self, board: &Board, mut alpha: i32, beta: i32, ply: usize, width: i32) -> i32 {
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
            if best_score > -MATE_BOUND {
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

enum Singularity {
    /// The plies to add to the search of the table's move.
    Extend(i32),
    /// Other moves are good enough too, so the node ends with this score.
    Cutoff(i32),
}

/// Whether the piece that moves gives check from its new square.
fn attacks_king(board: &Board, mv: Move) -> bool {
    board.piece_at(mv.from()).is_some_and(|piece| {
        attacks::piece(piece, mv.to(), board.occupied()).contains(board.king(!piece.color))
    })
}

/// The evaluation, or the table's score where that is known to be nearer the truth.
fn refine(evaluation: i32, entry: Option<Entry>) -> i32 {
    let better = |entry: &Entry| {
        entry.score.abs() < MATE_BOUND && entry.bound.decides(entry.score, evaluation)
    };
    entry.filter(better).map_or(evaluation, |entry| entry.score)
}
