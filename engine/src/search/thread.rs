//! One thread's search: its state, its limits, and iterative deepening.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use super::history::{Arrival, Context, History};
use super::limits::Budget;
use super::table::Table;
use super::{INFINITY, Limits, MATE, MATE_BOUND, MAX_PLY, Report, Score, Settings};
use crate::eval::Evaluator;
use crate::{Board, Game, Move};

/// How many nodes pass between looks at the clock.
const POLL_INTERVAL: u64 = 256;
const MAX_DEPTH: u32 = 100;

/// What all the threads of one search share.
pub(super) struct Shared<'a> {
    pub(super) evaluator: &'a dyn Evaluator,
    pub(super) settings: Settings,
    pub(super) table: &'a Table,
    pub(super) game: &'a Game,
    pub(super) root_moves: Vec<Move>,
    pub(super) limits: &'a Limits,
    pub(super) budget: Budget,
    pub(super) started: Instant,
    /// The nodes of all threads, as of their last polls.
    pub(super) nodes: AtomicU64,
    pub(super) finished: AtomicBool,
}

/// What is kept for one ply of the current line.
#[derive(Clone, Default)]
pub(super) struct Frame {
    /// The static evaluation, unless in check.
    pub(super) evaluation: Option<i32>,
    /// The move being searched; `None` for a null move.
    pub(super) played: Option<Arrival>,
    pub(super) killer: Option<Move>,
    /// How many nodes at this ply have been cut off since their grandparent began.
    pub(super) cutoffs: u32,
    /// How many moves of the line up to here were extended by two plies.
    pub(super) double_extensions: u32,
    /// The move left out to test whether it is the only good one.
    pub(super) excluded: Option<Move>,
    pub(super) pv: Vec<Move>,
    pub(super) move_buffer: Vec<(i32, Move)>,
}

pub(super) struct Thread<'a> {
    pub(super) shared: &'a Shared<'a>,
    pub(super) history: &'a mut History,
    pub(super) frames: Vec<Frame>,
    /// The keys of the game and of the current line, without the position being searched.
    pub(super) keys: Vec<u64>,
    /// Once this is set, scores mean nothing and the search unwinds.
    pub(super) stopped: bool,
    pub(super) nodes: u64,
    pub(super) root_depth: i32,
    /// The best line so far, which a stopped iteration may still have improved.
    best: Report,
    best_score: i32,
    /// The nodes that the best move's last search took.
    best_effort: u64,
}

impl<'a> Thread<'a> {
    pub(super) fn new(shared: &'a Shared<'a>, history: &'a mut History) -> Self {
        let earlier = &shared.game.positions()[..shared.game.moves().len()];
        Self {
            shared,
            history,
            frames: vec![Frame::default(); MAX_PLY + 2],
            keys: earlier.iter().map(Board::key).collect(),
            stopped: false,
            nodes: 0,
            root_depth: 0,
            best: Report { pv: vec![shared.root_moves[0]], ..Report::default() },
            best_score: 0,
            best_effort: 0,
        }
    }

    pub(super) fn deepen(mut self, progress: &mut dyn FnMut(&Report)) -> Report {
        let last_depth = self.shared.limits.depth.unwrap_or(MAX_DEPTH).clamp(1, MAX_DEPTH) as i32;
        let mut stable_iterations = 0;
        loop {
            let (previous_move, previous_score, previous_nodes) =
                (self.best.best_move(), self.best_score, self.nodes);
            self.root_depth += 1;
            self.aspire();
            self.best.nodes = self.all_nodes();
            self.best.elapsed = self.shared.started.elapsed();
            stable_iterations =
                if self.best.best_move() == previous_move { stable_iterations + 1 } else { 0 };

            // Think longer when the best move changes, has close rivals, or is losing its worth.
            let doubt = 1.25 - 0.06 * f64::from(stable_iterations.min(8));
            let rivalry =
                1.6 - self.best_effort as f64 / (self.nodes - previous_nodes).max(1) as f64;
            let worry = 1.0 + f64::from((previous_score - self.best_score).clamp(0, 60)) / 100.0;
            if self.stopped
                || self.root_depth == last_depth
                || self.has_answer(doubt * rivalry.max(0.6) * worry)
            {
                return self.best;
            }
            progress(&self.best);
        }
    }

    /// Whether a deeper iteration is not wanted, with the usual time stretched by `patience`.
    fn has_answer(&self, patience: f64) -> bool {
        let Shared { limits, budget, root_moves, .. } = self.shared;
        if let (Some(wanted), Score::Mate(moves @ 1..)) = (limits.mate, self.best.score)
            && moves as u32 <= wanted
        {
            return true;
        }
        let is_plain = root_moves.len() == 1 && self.root_depth >= 4
            || self.root_depth >= 2 * (MATE - self.best_score.abs()) + 6;
        !limits.signals.is_pondering()
            && budget.target.is_some_and(|target| {
                is_plain || self.best.elapsed.as_secs_f64() >= target.as_secs_f64() * patience
            })
    }

    /// Searches the root in a window around the last score, which widens until the score fits.
    fn aspire(&mut self) {
        let mut margin = match self.root_depth {
            ..4 => 2 * INFINITY,
            _ => i32::from(self.shared.settings.aspiration_window.max(1)),
        };
        let (mut alpha, mut beta) = (self.best_score - margin, self.best_score + margin);
        // A move that beats the window is confirmed more cheaply, so that time is left to play it.
        let mut depth = self.root_depth;
        loop {
            let score = self.search(
                self.shared.game.board(),
                alpha.max(-INFINITY),
                beta.min(INFINITY),
                depth,
                0,
                false,
            );
            if self.stopped || alpha < score && score < beta {
                return;
            }
            margin = if score.abs() >= MATE_BOUND { 2 * INFINITY } else { margin * 2 };
            if score <= alpha {
                (alpha, depth) = (score - margin, self.root_depth);
            } else {
                beta = score + margin;
                if score.abs() < MATE_BOUND {
                    depth = (depth - 1).max(self.root_depth - 2).max(1);
                }
            }
        }
    }

    /// Notes that the root's line has become the best so far.
    pub(super) fn improve_root(&mut self, score: i32, effort: u64) {
        self.best.pv.clone_from(&self.frames[0].pv);
        self.best.score = Score::from_raw(score);
        self.best.depth = self.root_depth as u32;
        (self.best_score, self.best_effort) = (score, effort);
        if score.abs() >= MATE_BOUND {
            self.complete_mate((MATE - score.abs()) as usize);
        }
    }

    /// The quiescence search and the pruning of longer mates end a line before its mate. This adds
    /// the rest, if the table still has it.
    fn complete_mate(&mut self, plies: usize) {
        let is_mate = |board: &Board| board.is_check() && board.count_legal_moves() == 0;
        let mut line = self.best.pv.clone();
        let mut board = *self.shared.game.board();
        line.iter().for_each(|&mv| board.play_unchecked(mv));
        while line.len() < plies {
            let moves = board.legal_moves();
            let next = match plies - line.len() {
                1 => moves.iter().copied().find(|&mv| is_mate(&board.after_unchecked(mv))),
                left => {
                    let stored = self.shared.table.probe(board.key(), 0).and_then(|entry| entry.mv);
                    // Any move does for a side that is mated next.
                    stored
                        .filter(|mv| moves.contains(mv))
                        .or(moves.first().copied().filter(|_| left % 2 == 0))
                }
            };
            let Some(mv) = next else { return };
            board.play_unchecked(mv);
            line.push(mv);
        }
        if is_mate(&board) {
            self.best.pv = line;
        }
    }

    /// The best root move of the searches so far.
    pub(super) fn root_hint(&self) -> Option<Move> {
        self.best.best_move().filter(|_| self.best.depth > 0)
    }

    fn all_nodes(&self) -> u64 {
        self.shared.nodes.load(Relaxed) + self.nodes % POLL_INTERVAL
    }

    /// Counts a node, and says whether the search may go on.
    #[inline]
    pub(super) fn visit(&mut self, ply: usize) -> bool {
        if self.stopped {
            return false;
        }
        let Shared { limits, budget, .. } = self.shared;
        self.nodes += 1;
        self.best.selective_depth = self.best.selective_depth.max(ply as u32);
        if self.nodes.is_multiple_of(POLL_INTERVAL) {
            self.shared.nodes.fetch_add(POLL_INTERVAL, Relaxed);
            self.stopped = limits.signals.is_stopped()
                || self.shared.finished.load(Relaxed)
                || !limits.signals.is_pondering()
                    && self.shared.started.elapsed() >= budget.deadline;
        }
        self.stopped |=
            limits.nodes.is_some_and(|nodes| self.all_nodes() >= nodes && self.best.depth > 0);
        !self.stopped
    }

    /// Whether the rules draw here, or the line repeats itself and so could go on to.
    #[inline]
    pub(super) fn is_draw(&self, board: &Board, ply: usize) -> bool {
        let clock = usize::from(board.halfmove_clock());
        if clock >= 100 {
            return !board.is_check() || board.count_legal_moves() > 0;
        }
        let reach = clock.min(self.keys.len());
        let mut repeats =
            (4..=reach).step_by(2).filter(|back| self.keys[self.keys.len() - back] == board.key());
        repeats.next().is_some_and(|back| back < ply || repeats.next().is_some())
            || board.is_insufficient_material()
    }

    /// What orders the quiet moves at `ply`, unless history is switched off.
    #[inline]
    pub(super) fn context(&self, board: &Board, ply: usize) -> Option<Context> {
        let played = |back| self.frames[ply.checked_sub(back)?].played;
        self.shared.settings.history.then(|| Context::new(board, [played(1), played(2), played(4)]))
    }
}
