//! Chess and Chess960: legal moves, notation, vectorised perft and search.
//!
//! | to | use |
//! |---|---|
//! | hold a position, list its moves, read and write FEN, UCI and SAN | [`Board`], [`Fen`], [`BoardBuilder`] |
//! | keep a history, take moves back, see who has won | [`Game`] |
//! | read and write games | [`pgn`] |
//! | count move trees | [`perft`] |
//! | choose moves | [`search`], [`eval`], [`uci`] |
//! | play half-blind chess | [`half_blind`] |
//!
//! ```
//! use plyfleet_engine::{Game, Outcome};
//!
//! let mut game = Game::new("7k/8/5QK1/8/8/8/8/8 b - -".parse()?);
//! while game.outcome().is_none() {
//!     let board = game.board();
//!     let mate = board.children().find(|(_, child)| child.is_check() && child.outcome().is_some());
//!     game.play(mate.map_or(board.legal_moves()[0], |(mv, _)| mv))?;
//! }
//! assert!(matches!(game.outcome(), Some(Outcome::Checkmate { .. })));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod board;
pub mod eval;
mod game;
pub mod half_blind;
mod lines;
mod notation;
pub mod perft;
#[doc(hidden)]
pub mod polyglot;
mod random;
pub mod search;
#[doc(hidden)]
pub mod training;
pub mod uci;

pub use board::{
    Bitboard, Board, BoardBuilder, Color, IllegalMove, Move, MoveDetails, MoveList, Moves,
    PackedBoard, Piece, PieceKind, PositionError, Square, SquareError, Squares, UnpackError,
    attacks,
};
pub use game::{Game, Outcome};
pub use notation::{DivideLine, Fen, FenError, FenWarning, MoveError, MoveListError, pgn};
