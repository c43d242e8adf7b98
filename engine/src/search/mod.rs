//! Choosing a move: the [`Searcher`] trait, [`AlphaBeta`], and a [`RandomMover`] as a baseline.
//!
//! ```
//! use plyfleet_engine::Game;
//! use plyfleet_engine::eval::Classical;
//! use plyfleet_engine::search::{AlphaBeta, Limits, Score, Searcher};
//!
//! let game = Game::new("6k1/8/6K1/8/8/8/8/R7 w - -".parse()?);
//! let report = AlphaBeta::new(Classical::default()).search(&game, &Limits::depth(4));
//! assert_eq!(report.score, Score::Mate(1));
//! assert_eq!(game.board().san(report.best_move().unwrap()), "Ra8#");
//! # Ok::<(), plyfleet_engine::FenError>(())
//! ```

mod alpha_beta;
mod bench;
mod exchange;
mod history;
mod limits;
mod node;
mod picker;
mod quiescence;
mod shortcuts;
mod table;
mod thread;

use std::fmt;
use std::time::Duration;

pub use alpha_beta::{AlphaBeta, Settings};
pub use bench::{Bench, bench};
pub use limits::{Clock, Limits, Signals};

use crate::random::SplitMix;
use crate::{Game, Move};

/// The deepest that any line is searched.
const MAX_PLY: usize = 120;
/// The score of giving mate now; each ply until then takes one off.
const MATE: i32 = 32_000;
/// Scores from here up are mates.
const MATE_BOUND: i32 = MATE - 2 * MAX_PLY as i32;
const INFINITY: i32 = MATE + 1;

/// Something that chooses moves.
pub trait Searcher {
    /// Searches the game's current position, and passes each result on the way to `progress`.
    fn search_with_progress(
        &mut self,
        game: &Game,
        limits: &Limits,
        progress: &mut dyn FnMut(&Report),
    ) -> Report;

    /// Searches the game's current position.
    fn search(&mut self, game: &Game, limits: &Limits) -> Report {
        self.search_with_progress(game, limits, &mut |_| {})
    }

    /// Forgets what earlier searches have learnt.
    fn new_game(&mut self) {}
}

/// What a position is worth to the side to move. It displays as in UCI.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Score {
    /// An advantage in hundredths of a pawn.
    Centipawns(i32),
    /// Mate in this many moves; zero or less if the side to move is the one mated.
    Mate(i32),
}

impl Score {
    fn from_raw(raw: i32) -> Self {
        match raw.abs() {
            ..MATE_BOUND => Self::Centipawns(raw),
            size => Self::Mate(raw.signum() * (MATE - size + 1) / 2),
        }
    }
}

impl Default for Score {
    fn default() -> Self {
        Self::Centipawns(0)
    }
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Centipawns(centipawns) => write!(f, "cp {centipawns}"),
            Self::Mate(moves) => write!(f, "mate {moves}"),
        }
    }
}

/// What a search has found. To make one, start from the default and set its fields.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// The best line, all legal. It is empty only if there is no legal move.
    pub pv: Vec<Move>,
    /// What that line is worth.
    pub score: Score,
    /// The depth searched, in plies.
    pub depth: u32,
    /// The length of the longest line looked at.
    pub selective_depth: u32,
    /// The positions visited.
    pub nodes: u64,
    /// The time taken.
    pub elapsed: Duration,
}

impl Report {
    /// The move to play.
    pub fn best_move(&self) -> Option<Move> {
        self.pv.first().copied()
    }

    /// The positions visited in a second.
    pub fn nodes_per_second(&self) -> u64 {
        per_second(self.nodes, self.elapsed)
    }
}

fn per_second(nodes: u64, elapsed: Duration) -> u64 {
    (nodes as f64 / elapsed.as_secs_f64().max(1e-6)) as u64
}

/// A baseline that plays any legal move. Its choice follows from its seed, the position and the
/// length of the game, so a game can be played again.
#[derive(Debug, Clone, Copy, Default)]
pub struct RandomMover {
    seed: u64,
}

impl RandomMover {
    /// The mover with this seed.
    pub fn new(seed: u64) -> Self {
        Self { seed }
    }
}

impl Searcher for RandomMover {
    fn search_with_progress(
        &mut self,
        game: &Game,
        limits: &Limits,
        _: &mut dyn FnMut(&Report),
    ) -> Report {
        let moves = limits.root_moves(game.board());
        let situation = game.board().key().wrapping_add(game.moves().len() as u64);
        let draw = SplitMix(SplitMix(self.seed).next_u64() ^ situation).next_u64();
        let choice = draw.checked_rem(moves.len() as u64).map(|index| moves[index as usize]);
        Report { pv: Vec::from_iter(choice), depth: 1, nodes: 1, ..Report::default() }
    }
}
