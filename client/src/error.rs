//! Why a run cannot be built, submitted or followed.

use std::{io, path::PathBuf};

use plyfleet_proto::{ConnectError, KeyError};
use plyfleet_report::MatchError;
use plyfleet_suites::{book::BookError, suite::SuiteError};
use tonic::Status;

/// Why a run cannot be built, submitted or followed. The message holds the whole cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    /// The settings make no run.
    #[error("{0}")]
    Invalid(String),
    #[error(transparent)]
    Key(#[from] KeyError),
    #[error(transparent)]
    Match(#[from] MatchError),
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("book {}: {cause}", path.display())]
    Book { path: PathBuf, cause: BookError },
    #[error("{}: {cause}{}", path.display(), encoding_warning.as_ref().map(|it| format!("; {it}")).unwrap_or_default())]
    Suite { path: PathBuf, cause: SuiteError, encoding_warning: Option<String> },
    /// git has failed, or the repository lacks what was asked for.
    #[error("{0}")]
    Git(String),
    #[error("engine `{name}`: {cause}")]
    Engine { name: String, cause: Box<Error> },
    #[error("stage `{name}`: {cause}")]
    Stage { name: String, cause: Box<Error> },
    #[error(transparent)]
    Connect(#[from] ConnectError),
    /// The coordinator has refused a call, or cannot be reached.
    #[error("{}", .0.message())]
    Rpc(#[from] Status),
    #[error("the coordinator has restarted with another store, which does not have this run")]
    OtherStore,
}

/// Returns [`Error::Invalid`] unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::Error::Invalid(format!($($message)+)));
        }
    };
}
