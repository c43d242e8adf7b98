//! An engine as the game loop sees it, whatever protocol it speaks.

use std::time::Duration;

use plyfleet_engine::{Board, Color, Move};
use plyfleet_proto::{
    Score,
    v1::{Choice, Ending, EngineIdentity, Fault, MoveDetail, SearchWarning},
};

use crate::arbiter::{GameState, Verdict};

/// A running engine that plays one game after another. Dropping it kills it.
///
/// Within a game, each [`GameState`] continues the one before. The two notifications return no
/// error: a player that fails in one reports it when it is next asked for something.
pub(crate) trait Player {
    fn identity(&self) -> &EngineIdentity;

    /// Why it cannot be told of a game from this position, if that is so.
    fn cannot_start_from(&self, _start: &Board) -> Option<&'static str> {
        None
    }

    /// Whether it can play another game without a fresh process.
    fn is_reusable(&self) -> bool {
        true
    }

    /// Prepares to play `side` from the end of the opening. No clock runs meanwhile. If the
    /// opponent fails to get ready, the game is not played and nothing more is said of it.
    fn new_game(&mut self, side: Color, state: &GameState, stop: Stop) -> Result<(), EngineError>;

    /// Chooses a move. The player times itself, since only it knows when the search began.
    fn search(&mut self, state: &GameState, stop: Stop) -> Result<Reply, EngineError>;

    /// The opponent is about to search, so the player may ponder. It must return at once.
    fn opponent_to_move(&mut self, _state: &GameState, _stop: Stop) {}

    /// Is called again and again while its opponent searches. It must not wait.
    fn while_waiting(&mut self) {}

    /// The game has ended. A player that is at fault is dropped instead of being told.
    fn game_over(&mut self, _verdict: Verdict, _stop: Stop) {}

    /// The engine's last output and the input that reproduces a fault: one in a search of `state`,
    /// or else one before the first move.
    fn fault_evidence(&mut self, state: Option<&GameState>) -> Fault;

    /// All that was sent and received since the last call, if the rules ask for it.
    fn take_transcript(&mut self) -> Option<String>;

    /// What it has written to standard error since the last call.
    fn take_stderr(&mut self) -> String {
        String::new()
    }

    /// Lets the engine exit by itself, but within a second.
    fn quit(self: Box<Self>);
}

/// The end of a search.
#[derive(Debug, Default)]
pub(crate) struct Reply {
    pub(crate) best_move: BestMove,
    /// From the mover's side.
    pub(crate) score: Option<Score>,
    pub(crate) depth: u32,
    /// What the engine reported. The game loop adds the time left and the latency.
    pub(crate) detail: MoveDetail,
    /// At most one of each kind. The game loop adds the side and the ply.
    pub(crate) warnings: Vec<SearchWarning>,
    /// If it is asked to keep them, each change of its move or its mate.
    pub(crate) choices: Vec<Choice>,
    /// If it had pondered, whether on the move that was played.
    pub(crate) is_ponder_hit: Option<bool>,
    /// Its book made the move.
    pub(crate) is_from_book: bool,
    /// How long the engine says that it searched.
    pub(crate) reported_ms: u64,
    /// How long it took by our measure, which is what its clock is charged.
    pub(crate) elapsed: Duration,
    /// How much of that we ourselves were held up.
    pub(crate) delay: Duration,
}

/// What an engine chose to play.
#[derive(Debug, Default)]
pub(crate) enum BestMove {
    Legal(Move),
    /// What it sent, in the words of its protocol.
    Illegal(String),
    Resigns,
    /// Its time ran out first.
    #[default]
    Missing,
}

/// Says whether the job has been told to stop.
pub(crate) type Stop<'a> = &'a dyn Fn() -> bool;

/// Why no answer came.
#[derive(Debug, thiserror::Error)]
pub(crate) enum EngineError {
    /// We were told to stop; the engine is not to blame.
    #[error("the job was stopped")]
    Stopped,
    /// The engine failed, in this way.
    #[error("{1}")]
    Failed(Ending, String),
}
