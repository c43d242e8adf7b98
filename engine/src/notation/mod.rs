//! Positions, moves and games as text.

pub(crate) mod diagram;
mod fen;
mod move_text;
pub mod pgn;

pub use fen::{Fen, FenError, FenWarning};
pub use move_text::{MoveError, MoveListError};

/// The start of a user's text, short enough to quote in a message.
pub(crate) fn excerpt(text: &str) -> String {
    const LIMIT: usize = 40;
    match text.char_indices().nth(LIMIT) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
