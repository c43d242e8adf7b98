//! Portable Game Notation: a streaming [`Reader`], and a [`PgnGame`] that displays in export format.
//!
//! ```
//! use plyfleet_engine::pgn::Reader;
//!
//! let text = "[White \"Ann\"]\n1.e4 {best by test} (1.d4 d5) e5!? 1-0";
//! let game = Reader::new(text.as_bytes()).next().unwrap()?;
//! assert_eq!(game.tag("White"), Some("Ann"));
//! assert_eq!(game.main_line().moves().count(), 2);
//! assert!(game.to_string().ends_with("1. e4 {best by test} (1. d4 d5) 1... e5 $5 1-0\n\n"));
//! # Ok::<(), plyfleet_engine::pgn::PgnError>(())
//! ```

mod error;
mod lexer;
mod line;
mod reader;
mod record;
mod writer;

pub use error::{EditError, Fault, PgnError, PgnWarning};
pub use line::{Annotation, Line, Ply};
pub use reader::Reader;
pub use record::{GameResult, PgnGame};

/// The most text that one game, and so one line, may have.
pub const MAX_GAME_BYTES: usize = 4 << 20;

/// How deep variations may nest.
pub const MAX_NESTING: usize = 128;

/// The most tag pairs that one game may have.
pub const MAX_TAGS: usize = 1000;
