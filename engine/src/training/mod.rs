//! Training data: games with scores, as viriformat has them, and the formats that they are written in.

mod filter;
mod formats;
mod game;
mod key_set;

pub use filter::Filter;
pub use formats::{write_bullet, write_pgn, write_text};
pub use game::{
    BOARD_BYTES, DataError, NO_SCORE, ScoredGame, Step, mate_in, pack_board, pack_game,
    score_of_mate, unpack_board,
};
pub use key_set::KeySet;

/// The openings of one call of an engine's `genfens`. Each such block of games has a seed of its own.
pub const GENFENS_BLOCK: u64 = 8;
