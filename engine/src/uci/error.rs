//! What the engine reports as `info string error`.

use std::collections::TryReserveError;

use crate::FenError;

/// Why a command, or a part of it, was not carried out. Quoted input is an excerpt.
#[derive(Debug, thiserror::Error)]
pub(super) enum CommandError {
    #[error("a command is over the limit of 1 MiB")]
    TooLong,
    #[error("unknown command {0:?}")]
    UnknownCommand(String),
    #[error("go: {0:?} is not a limit followed by a number")]
    BadLimit(String),
    #[error(transparent)]
    BadPosition(#[from] FenError),
    #[error("the last position was not valid")]
    NoPosition,
    #[error("there is no option {0:?}")]
    UnknownOption(String),
    #[error("option {name} is {value:?}, expected {expected}")]
    BadValue { name: &'static str, value: String, expected: ExpectedValue },
    #[error("no memory for option Hash: {0}")]
    NoMemory(TryReserveError),
}

/// The values that an option takes.
#[derive(Debug, thiserror::Error)]
pub(super) enum ExpectedValue {
    #[error("{0} or {1}")]
    Either(&'static str, &'static str),
    #[error("a whole number from {min} to {max}")]
    Number { min: u32, max: u32 },
}
