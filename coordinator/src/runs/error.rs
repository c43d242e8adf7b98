//! Why a run cannot be set up, and why a result is refused.

use plyfleet_engine::MoveError;
use plyfleet_report::{GameError, MatchError};
use plyfleet_suites::{book::BookError, suite::SuiteError};

/// A run's own spec, files or state are unusable.
#[derive(Debug, thiserror::Error)]
pub(crate) enum OpenError {
    #[error(transparent)]
    Spec(#[from] plyfleet_client::Error),
    #[error(transparent)]
    Match(#[from] MatchError),
    #[error("the run's saved state is unreadable: {0}")]
    State(#[from] serde_json::Error),
    #[error("artifact {0} is not in the store")]
    MissingArtifact(String),
    #[error("the result of job {0} is not in the store")]
    MissingResult(u64),
    #[error("the book is unreadable: {0}")]
    Book(#[from] BookError),
    #[error("the book, {0}")]
    Opening(BookError),
    #[error("opening {0} of the book needs Chess960")]
    NeedsChess960(usize),
    #[error("{0} is not UTF-8")]
    NotText(String),
    #[error("{0}: {1}")]
    Suite(String, SuiteError),
    #[error("{0}: {1}")]
    Problems(String, plyfleet_suites::problems::ProblemError),
    #[error("the suite has no count at depth {0} or less")]
    NoCounts(u32),
    #[error("there is no count to check: an engine counts from depth 1")]
    NoEngineCounts,
}

/// Why `resume --rounds` does not apply.
#[derive(Debug, thiserror::Error)]
pub(crate) enum RoundsError {
    #[error("only a match or a test with a match has rounds")]
    NoMatch,
    #[error("this match has no limit on its rounds to raise")]
    NoLimit,
    #[error("this match ends within a round")]
    EndsWithinRound,
    #[error("the match has {0} rounds; they can only be raised")]
    Lower(u64),
    #[error(transparent)]
    Match(#[from] MatchError),
}

/// A worker's result cannot be true.
#[derive(Debug, thiserror::Error)]
pub(crate) enum BadResult {
    #[error("it holds no {0}")]
    WrongKind(&'static str),
    #[error("it has {found} {what}, not {asked}")]
    WrongNumber { what: &'static str, found: usize, asked: usize },
    #[error("a count is no decimal number")]
    NotACount,
    #[error("no tree of depth {0} has the counts {1:?}")]
    ImpossibleCounts(u32, Vec<u128>),
    #[error("a game of opening {0} {1}")]
    Game(u64, BadGame),
    #[error(transparent)]
    Diagnosis(#[from] MoveError),
    #[error(transparent)]
    Data(#[from] plyfleet_engine::training::DataError),
    #[error(transparent)]
    Note(#[from] prost::DecodeError),
    #[error("{0}")]
    Other(&'static str),
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum BadGame {
    #[error(transparent)]
    Moves(#[from] GameError),
    #[error("has not one score, depth and time for each move")]
    Annotations,
    #[error("has a warning that is not plain text, or is of no move")]
    Warning,
    #[error("cannot have ended {result} by {ending}")]
    Ending { result: &'static str, ending: String },
}
