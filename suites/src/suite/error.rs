//! What can be wrong at one place in a suite. Quoted input is an excerpt.

use plyfleet_engine::{FenError, perft::MAX_DEPTH};

use super::SuiteError;

const JSON_FORM: &str = r#"expected {"FEN": "…", "Depths": {"1": 20, …}}"#;

/// Why a line, or the JSON entry on it, is refused.
#[derive(Debug, thiserror::Error)]
pub(super) enum LineError {
    #[error("bad FEN `{fen}`: {cause}")]
    BadFen { fen: String, cause: FenError },
    #[error("depth {0} has two different counts")]
    ConflictingCounts(u32),
    #[error("depth {0} is past the limit of {MAX_DEPTH}")]
    TooDeep(u32),

    #[error("it is longer than the limit of 64 KiB")]
    TooLong,
    #[error("`{0}` is not a position; comments start with #")]
    NoPosition(String),
    #[error("`{0}` is none of `id NAME`, `epd FEN` and `perft DEPTH NODES`")]
    NoBlockLine(String),
    #[error(
        "it names a best move and no count, so this is a tactics suite and not a perft suite; `plyfleet solve` runs it"
    )]
    BestMove,
    #[error("`{0}` is not a count; expected one like `D3 8902`")]
    BadOperation(String),
    #[error("{opcode}: {cause}")]
    BadOperand { opcode: String, cause: CountError },
    #[error(transparent)]
    BadCell(#[from] CountError),
    #[error("the header gives `{0}` no depth")]
    CellWithoutDepth(String),
    #[error(
        "commas seem to separate both counts and thousands; remove the latter, or quote the counts"
    )]
    AmbiguousCommas,

    #[error("broken JSON at column {column}: {cause}")]
    BrokenJson { column: usize, cause: String },
    #[error("`{0}` is not an entry; {JSON_FORM}")]
    NoEntry(String),
    #[error("the entry has no \"{0}\"; {JSON_FORM}")]
    MissingField(&'static str),
    #[error("the entry has \"{0}\" twice")]
    RepeatedField(&'static str),
    #[error("its FEN is not a string")]
    FenNotString,
    #[error("its \"Depths\" is not an object; {JSON_FORM}")]
    DepthsNotObject,
    #[error("`{0}` is not a depth")]
    BadKey(String),
    #[error("under \"{key}\": {cause}")]
    BadValue { key: String, cause: CountError },
}

impl LineError {
    pub(super) fn at(self, line: usize) -> SuiteError {
        SuiteError::Line { line, cause: self.to_string() }
    }
}

/// Why a text is not a node count.
#[derive(Debug, thiserror::Error)]
pub(super) enum CountError {
    #[error("`{0}` is not a node count; expected a whole number")]
    NotWhole(String),
    #[error("`{0}` is not a node count; expected every digit, with no exponent")]
    Rounded(String),
    #[error("`{0}` does not fit 128 bits")]
    TooLarge(String),
}
