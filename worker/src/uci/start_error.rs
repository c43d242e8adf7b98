//! Why an engine is not ready to play or count.

use std::io;

use plyfleet_proto::v1::{Ending, Fault};

use super::options::OptionError;

/// Each message is written to follow the engine's name.
#[derive(Debug, thiserror::Error)]
pub(crate) enum StartError {
    /// We were told to stop; the engine is not to blame.
    #[error("was stopped")]
    Stopped,
    #[error("has no program")]
    NoProgram,
    #[error("cannot start: {0}")]
    Launch(io::Error),
    /// It started, and then failed in this way.
    #[error(
        "does not answer `{}`: {}{}\n{}{}",
        .fault.reproduce.lines().find(|&line| line == "xboard").unwrap_or("uci"), .fault.detail, startup_hint(*.ending), .fault.dialogue, .fault.stderr
    )]
    Handshake { ending: Ending, fault: Box<Fault> },
    #[error("does not answer `uci`, but speaks xboard's protocol; give it proto=xboard")]
    OnlyXboard,
    #[error(transparent)]
    BadOption(#[from] OptionError),
    #[error("was given a pattern that is no regular expression: {0}")]
    BadPattern(#[from] regex_lite::Error),
    #[error("cannot play Chess960: it lists no option UCI_Chess960, or no variant fischerandom")]
    NoChess960,
    /// With what went wrong in each dialect that was tried.
    #[error(
        "gives no perft count, or none that is right for simple positions; if it has a perft command, name that with \
         perftcmd= and its total with perftpattern=\n{}", .0.join("\n")
    )]
    NoPerft(Vec<String>),
}

fn startup_hint(ending: Ending) -> &'static str {
    if ending == Ending::Stall { " (startup=SECONDS raises the limit)" } else { "" }
}
