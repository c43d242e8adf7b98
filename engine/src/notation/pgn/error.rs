//! What can be wrong with a game.

use std::{fmt, io};

use super::{MAX_GAME_BYTES, MAX_NESTING, MAX_TAGS};
use crate::{FenError, FenWarning, MoveError};

/// A game that could not be read.
#[derive(Debug, thiserror::Error)]
#[error("line {line}: {fault}")]
#[non_exhaustive]
pub struct PgnError {
    /// The line of the fault, from 1.
    pub line: u64,
    /// The game's first fault.
    pub fault: Fault,
}

/// Why a game could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Fault {
    #[error("{cause} in {fen}")]
    Move { cause: MoveError, fen: String },
    #[error("bad FEN tag: {0}")]
    Fen(FenError),
    #[error("{0:?} is not a tag pair, expected [Name \"value\"]")]
    Tag(String),
    #[error("the variant {0:?} is neither standard chess nor Chess960")]
    Variant(String),
    #[error("{0:?} is not an annotation glyph, expected $0 to $255")]
    Nag(String),
    #[error("this comment is never closed")]
    OpenComment,
    #[error("this variation is never closed")]
    OpenVariation,
    #[error("`)` closes no variation")]
    StrayParenthesis,
    #[error("the game is over the limit of {} MiB or {MAX_TAGS} tags", MAX_GAME_BYTES >> 20)]
    TooLong,
    #[error(transparent)]
    Edit(EditError),
    /// Nothing more can be read after this one.
    #[error(transparent)]
    Io(io::Error),
}

/// A change to a game that PGN could not hold.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum EditError {
    #[error("a glyph or a variation must follow a move")]
    NoMove,
    #[error("a variation must start from the position before the move that it replaces")]
    VariationStart,
    #[error("variations nest deeper than the limit of {MAX_NESTING}")]
    TooDeep,
    #[error("{0:?} is not a tag name, expected letters, digits and underscores")]
    TagName(String),
    #[error("the {0} tag must agree with the game's start position")]
    StartTag(&'static str),
    #[error("{0:?} is not a result, expected 1-0, 0-1, 1/2-1/2 or *")]
    Result(String),
}

/// Something doubtful, in spite of which reading went on. Each case starts with its line.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum PgnWarning {
    /// Bytes that were not text became U+FFFD.
    BadBytes(u64),
    /// Text between games, such as a title, was skipped.
    Skipped(u64),
    /// A part of the FEN tag was dropped.
    Fen(u64, FenWarning),
    /// The moves do not end with the result that the Result tag gives.
    Result(u64),
}

impl fmt::Display for PgnWarning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BadBytes(line) => write!(f, "line {line}: bytes that are not text were replaced"),
            Self::Skipped(line) => write!(f, "line {line}: text outside any game was skipped"),
            Self::Fen(line, warning) => write!(f, "line {line}: {warning}"),
            Self::Result(line) => {
                write!(f, "line {line}: the moves do not end with the Result tag's result")
            }
        }
    }
}
