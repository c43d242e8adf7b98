//! Chess and Chess960: legal moves, notation, vectorised perft and search.

mod board;
pub mod eval;
mod game;
mod lines;
mod notation;
pub mod perft;
mod random;
pub mod search;
pub mod uci;

pub use board::{
    Bitboard, Board, BoardBuilder, Color, IllegalMove, Move, MoveDetails, MoveList, Moves,
    PackedBoard, Piece, PieceKind, PositionError, Square, SquareError, Squares, UnpackError,
    attacks,
};
pub use game::{Game, Outcome};
pub use notation::{Fen, FenError, FenWarning, MoveError, MoveListError, pgn};
