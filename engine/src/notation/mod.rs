//! Positions, moves and games as text.

pub(crate) mod diagram;
mod divide;
mod fen;
mod move_text;
pub mod pgn;

pub use divide::DivideLine;
pub use fen::{Fen, FenError, FenWarning};
pub use move_text::{MoveError, MoveListError};

/// Text without the spaces, quotes and byte-order mark that pasting brings along.
pub(crate) fn unquoted(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || "\"'`‘’“”\u{feff}".contains(c))
}

/// The start of a user's text, short enough to quote in a message.
pub(crate) fn excerpt(text: &str) -> String {
    const LIMIT: usize = 40;
    match text.char_indices().nth(LIMIT) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
