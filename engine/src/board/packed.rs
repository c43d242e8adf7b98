//! A position in 32 bytes: four bit planes, which give each square a code of four bits.
//!
//! The low three bits are 0 for an empty square, 1 to 6 for pawn to king, and 7 for a special
//! piece; the fourth marks Black. The spare codes hold the rest of the position: 7 is a rook that
//! may castle (its rank tells whose), 8 is the en passant square, and 15 is Black's king when
//! Black is to move.

use super::{Bitboard, Board, BoardBuilder, Color, PositionError};

/// A whole position without its move counters and Chess960 flag.
///
/// Two are equal exactly when their positions are: this is no hash. The order is arbitrary, but
/// the same on every machine.
///
/// ```
/// use plyfleet_engine::Board;
///
/// let bytes = Board::start().pack().to_bytes();
/// assert_eq!(Board::unpack(&bytes), Ok(Board::start()));
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PackedBoard([u64; 4]);

impl PackedBoard {
    /// The size in bytes.
    pub const LEN: usize = 32;

    /// The bytes that [`Board::unpack`] reads, the same on every machine.
    #[inline]
    pub fn to_bytes(self) -> [u8; Self::LEN] {
        let mut bytes = [0; Self::LEN];
        bytes.copy_from_slice(self.0.map(u64::to_le_bytes).as_flattened());
        bytes
    }

    /// The position, with counters `0 1`, and the Chess960 flag only if a castling right needs it.
    pub fn to_board(self) -> Board {
        self.decode().expect("only a valid board is ever packed")
    }

    fn decode(self) -> Result<Board, PositionError> {
        let [one, two, four, black] = self.0.map(Bitboard);
        let (occupied, special) = (one | two | four, one & two & four);
        let (castling_rooks, king_to_move) = (special & !black, special & black);
        let black_pieces = black & occupied | castling_rooks & Bitboard::home_rank(Color::Black);
        let mut builder = BoardBuilder::new()
            .side_to_move(if king_to_move.is_empty() { Color::White } else { Color::Black })
            .castling_rooks(castling_rooks)
            .en_passant((black & !occupied).first());
        builder.0.colors = [occupied & !black_pieces, black_pieces];
        builder.0.kinds = [
            one & !two & !four,
            !one & two & !four,
            one & two & !four,
            !one & !two & four | castling_rooks,
            one & !two & four,
            !one & two & four | king_to_move,
        ];
        builder.build()
    }
}

/// Bytes that [`Board::pack`] did not make.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum UnpackError {
    /// There are not 32 bytes, but this many.
    #[error("a packed position has 32 bytes, found {0}")]
    Length(usize),
    /// The position is impossible.
    #[error("impossible packed position: {0}")]
    Position(PositionError),
    /// A square is marked for an en passant capture that is not legal.
    #[error("a packed position marks an en passant capture that is not legal")]
    EnPassant,
}

impl Board {
    /// The position in 32 bytes.
    #[inline]
    pub fn pack(&self) -> PackedBoard {
        let [pawns, knights, bishops, rooks, queens, kings] = self.kinds;
        let black = self.color(Color::Black);
        let special = self.castling_rooks | kings & black & self.color(self.side_to_move);
        let en_passant = self.en_passant.map_or(Bitboard::EMPTY, |square| square.bitboard());
        PackedBoard([
            (pawns | bishops | queens | special).0,
            (knights | bishops | kings | special).0,
            (rooks | queens | kings).0,
            (black & !self.castling_rooks | en_passant).0,
        ])
    }

    /// Validates the bytes of a [`PackedBoard`], and gives what its
    /// [`to_board`](PackedBoard::to_board) would.
    pub fn unpack(bytes: &[u8]) -> Result<Self, UnpackError> {
        let (&[a, b, c, d], []) = bytes.as_chunks() else {
            return Err(UnpackError::Length(bytes.len()));
        };
        let packed = PackedBoard([a, b, c, d].map(u64::from_le_bytes));
        let board = packed.decode().map_err(UnpackError::Position)?;
        if board.pack() == packed { Ok(board) } else { Err(UnpackError::EnPassant) }
    }
}
