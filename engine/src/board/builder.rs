//! Setting up a position piece by piece. Every board is born here, so this is where it is validated.

use super::PieceKind::{King, Pawn, Rook};
use super::{Bitboard, Board, Color, Piece, Square, zobrist};

/// The rule that a position breaks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PositionError {
    /// A side has no king.
    #[error("the {} king is missing", .0.to_string().to_lowercase())]
    MissingKing(Color),
    /// A side has more than one king.
    #[error("{0} has more than one king")]
    ExtraKing(Color),
    /// A pawn stands on the first or the eighth rank.
    #[error("the pawn on {0} stands on a back rank")]
    PawnOnBackRank(Square),
    /// The king of this side, which is not to move, could be captured.
    #[error("the side not to move ({0}) is in check")]
    OpponentInCheck(Color),
    /// The castling right of the rook on this square has no king and rook to match.
    #[error("the castling right on {0} has no king and rook to match")]
    CastlingRight(Square),
    /// No pawn could have just passed this square.
    #[error("no pawn could have just passed the en passant square {0}")]
    EnPassant(Square),
}

/// A position being set up, which [`build`](Self::build) validates.
///
/// ```
/// use plyfleet_engine::{Board, BoardBuilder, Color, PositionError, Square};
///
/// let odds = BoardBuilder::from(Board::start()).remove(Square::A1).build()?;
/// assert_eq!(odds.to_string(), "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/1NBQKBNR w Kkq - 0 1");
/// assert_eq!(BoardBuilder::new().build(), Err(PositionError::MissingKing(Color::White)));
/// # Ok::<(), PositionError>(())
/// ```
#[derive(Clone, Copy)]
#[must_use]
pub struct BoardBuilder(pub(super) Board);

impl Default for BoardBuilder {
    fn default() -> Self {
        Self::new()
    }
}

impl From<Board> for BoardBuilder {
    fn from(board: Board) -> Self {
        Self(board)
    }
}

impl BoardBuilder {
    /// An empty board, with White to make move 1.
    pub const fn new() -> Self {
        Self(Board {
            kinds: [Bitboard::EMPTY; 6],
            colors: [Bitboard::EMPTY; 2],
            castling_rooks: Bitboard::EMPTY,
            checkers: Bitboard::EMPTY,
            pinned: Bitboard::EMPTY,
            key: 0,
            halfmove_clock: 0,
            fullmove_number: 1,
            en_passant: None,
            side_to_move: Color::White,
            chess960: false,
        })
    }

    /// Puts a piece on a square, in place of what stood there.
    pub fn place(mut self, square: Square, piece: Piece) -> Self {
        if self.0.piece_at(square) != Some(piece) {
            self = self.remove(square);
            self.0.toggle(piece, square);
        }
        self
    }

    /// Empties a square. A king or a rook takes its castling rights with it.
    pub fn remove(mut self, square: Square) -> Self {
        if let Some(piece) = self.0.piece_at(square) {
            self.0.toggle(piece, square);
            self.0.castling_rooks &= !if piece.kind == King {
                Bitboard::home_rank(piece.color)
            } else {
                square.bitboard()
            };
        }
        self
    }

    /// Sets whose turn it is.
    pub fn side_to_move(mut self, color: Color) -> Self {
        self.0.side_to_move = color;
        self
    }

    /// Sets the rooks that may castle.
    pub fn castling_rooks(mut self, rooks: Bitboard) -> Self {
        self.0.castling_rooks = rooks;
        self
    }

    /// Sets the square that a pawn has just passed. The board keeps it only if a capture is legal.
    pub fn en_passant(mut self, square: Option<Square>) -> Self {
        self.0.en_passant = square;
        self
    }

    /// Sets the plies since the last capture or pawn move.
    pub fn halfmove_clock(mut self, plies: u16) -> Self {
        self.0.halfmove_clock = plies;
        self
    }

    /// Sets the move number; 0 counts as 1.
    pub fn fullmove_number(mut self, number: u16) -> Self {
        self.0.fullmove_number = number.max(1);
        self
    }

    /// Sets the Chess960 flag. Castling rights that need it switch it on regardless.
    pub fn chess960(mut self, chess960: bool) -> Self {
        self.0.chess960 = chess960;
        self
    }

    /// The position, or the first rule that it breaks.
    pub fn build(self) -> Result<Board, PositionError> {
        let mut board = self.0;
        board.validate()?;
        board.en_passant = board.en_passant.filter(|&square| board.can_capture_en_passant(square));
        board.key = board.key_from_scratch();
        board.find_checks_and_pins();
        Ok(board.with_chess960(board.chess960))
    }
}

impl Board {
    fn validate(&self) -> Result<(), PositionError> {
        for color in Color::ALL {
            match self.pieces_of(color, King).len() {
                0 => return Err(PositionError::MissingKing(color)),
                1 => {}
                _ => return Err(PositionError::ExtraKing(color)),
            }
        }
        if let Some(square) = (self.pieces(Pawn) & Bitboard::BACK_RANKS).first() {
            return Err(PositionError::PawnOnBackRank(square));
        }
        let us = self.side_to_move;
        if !self.attackers(self.king(!us), us).is_empty() {
            return Err(PositionError::OpponentInCheck(!us));
        }
        let mut granted = Bitboard::EMPTY;
        for rook in self.castling_rooks {
            if !self.could_castle_with(rook, granted) {
                return Err(PositionError::CastlingRight(rook));
            }
            granted |= rook.bitboard();
        }
        match self.en_passant {
            Some(square) if !self.pawn_could_have_passed(square) => {
                Err(PositionError::EnPassant(square))
            }
            _ => Ok(()),
        }
    }

    /// Whether a rook on this square can have a castling right, beside those `granted` already.
    pub(crate) fn could_castle_with(&self, rook: Square, granted: Bitboard) -> bool {
        Color::ALL.into_iter().any(|color| {
            let (king, home) = (self.king(color), Bitboard::home_rank(color));
            // A king starts between its rooks, so one in a corner has moved.
            home.contains(king)
                && king.file() % 7 != 0
                && (home & self.pieces_of(color, Rook)).contains(rook)
                && (home & granted).into_iter().all(|other| (other < king) != (rook < king))
        })
    }

    pub(crate) fn pawn_could_have_passed(&self, square: Square) -> bool {
        let us = self.side_to_move;
        square.relative_to(us).rank() == 5
            && self.pieces_of(!us, Pawn).contains(square.offset(-us.pawn_step()))
            && !self.occupied().intersects(square.bitboard() | square.bitboard().forward(us))
    }

    fn key_from_scratch(&self) -> u64 {
        let mut key =
            zobrist::castling(self.castling_rooks) ^ self.en_passant.map_or(0, zobrist::en_passant);
        if self.side_to_move == Color::Black {
            key ^= zobrist::BLACK_TO_MOVE;
        }
        for color in Color::ALL {
            for kind in super::PieceKind::ALL {
                for square in self.pieces_of(color, kind) {
                    key ^= zobrist::piece(Piece::new(color, kind), square);
                }
            }
        }
        key
    }
}
