//! Positions and their moves.
//!
//! Every [`Board`] is valid: it has one king a side, no pawn on a back rank, the side not to move
//! out of check, a king and rook for each castling right, and an en passant square only if the
//! capture is legal. Any amount of material is allowed.

pub mod attacks;
mod bitboard;
mod builder;
mod magic;
mod movegen;
mod moves;
mod packed;
mod piece;
mod play;
mod square;
mod zobrist;

pub use bitboard::{Bitboard, Squares};
pub use builder::{BoardBuilder, PositionError};
pub use moves::{Move, MoveList, Moves};
pub use packed::{PackedBoard, UnpackError};
pub use piece::{Color, Piece, PieceKind};
pub use play::{IllegalMove, MoveDetails};
pub use square::{Square, SquareError};

use crate::notation::diagram;
use PieceKind::{Bishop, King, Knight, Pawn, Queen, Rook};

/// A valid position of chess or Chess960. It parses from a FEN and displays as one.
///
/// A board is small and `Copy`: to take a move back, keep the board from before it. Equality
/// includes the move counters and the Chess960 flag; [`pack`](Self::pack) leaves them out.
///
/// ```
/// use plyfleet_engine::Board;
///
/// let mut board = Board::start();
/// assert_eq!(board.legal_moves().len(), 20);
/// board.play(board.parse_move("Nf3")?)?;
/// assert_eq!(board.to_string(), "rnbqkbnr/pppppppp/8/8/8/5N2/PPPPPPPP/RNBQKB1R b KQkq - 1 1");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Board {
    kinds: [Bitboard; 6],
    colors: [Bitboard; 2],
    castling_rooks: Bitboard,
    checkers: Bitboard,
    pinned: Bitboard,
    key: u64,
    halfmove_clock: u16,
    fullmove_number: u16,
    en_passant: Option<Square>,
    side_to_move: Color,
    chess960: bool,
}

impl Default for Board {
    fn default() -> Self {
        Self::start()
    }
}

impl Board {
    /// The start position of standard chess.
    pub fn start() -> Self {
        Self::chess960_start(518).expect("518 is below 960").with_chess960(false)
    }

    /// The Chess960 start position with this number (Scharnagl's, from 0 to 959).
    ///
    /// ```
    /// let board = plyfleet_engine::Board::chess960_start(0).unwrap();
    /// assert!(board.to_string().starts_with("bbqnnrkr/"));
    /// ```
    pub fn chess960_start(number: u16) -> Option<Self> {
        const KNIGHTS: [(usize, usize); 10] =
            [(0, 1), (0, 2), (0, 3), (0, 4), (1, 2), (1, 3), (1, 4), (2, 3), (2, 4), (3, 4)];
        let number = usize::from(number);
        let (left_knight, right_knight) = *KNIGHTS.get(number / 96)?;
        let mut row = vec![Rook, King, Rook];
        row.insert(left_knight, Knight);
        row.insert(right_knight, Knight);
        row.insert(number / 16 % 6, Queen);
        let (light, dark) = (number % 4 * 2 + 1, number / 4 % 4 * 2);
        row.insert(light.min(dark), Bishop);
        row.insert(light.max(dark), Bishop);

        let mut builder = BoardBuilder::new().chess960(true);
        let mut rooks = Bitboard::EMPTY;
        for color in Color::ALL {
            for (square, &kind) in Bitboard::home_rank(color).into_iter().zip(&row) {
                builder = builder
                    .place(square, Piece::new(color, kind))
                    .place(square.offset(color.pawn_step()), Piece::new(color, Pawn));
                if kind == Rook {
                    rooks |= square.bitboard();
                }
            }
        }
        builder.castling_rooks(rooks).build().ok()
    }

    /// Whether castling is written as in Chess960. The rules are the same either way.
    #[inline]
    pub fn is_chess960(&self) -> bool {
        self.chess960
    }

    /// This position with the Chess960 flag on or off. It stays on if a castling right needs it.
    #[must_use]
    pub fn with_chess960(mut self, chess960: bool) -> Self {
        self.chess960 = chess960
            || Color::ALL.into_iter().any(|color| {
                let rooks = self.castling_rooks & self.color(color);
                rooks.into_iter().any(|rook| self.king(color).file() != 4 || rook.file() % 7 != 0)
            });
        self
    }

    /// Whose turn it is.
    #[inline]
    pub fn side_to_move(&self) -> Color {
        self.side_to_move
    }

    /// The pieces of one kind, of both sides.
    #[inline]
    pub fn pieces(&self, kind: PieceKind) -> Bitboard {
        self.kinds[kind.index()]
    }

    /// The pieces of one side.
    #[inline]
    pub fn color(&self, color: Color) -> Bitboard {
        self.colors[color.index()]
    }

    /// The pieces of one side and kind.
    #[inline]
    pub fn pieces_of(&self, color: Color, kind: PieceKind) -> Bitboard {
        self.color(color) & self.pieces(kind)
    }

    /// All the pieces.
    #[inline]
    pub fn occupied(&self) -> Bitboard {
        self.colors[0] | self.colors[1]
    }

    /// Where a side's king stands.
    #[inline]
    pub fn king(&self, color: Color) -> Square {
        Square::wrapping(self.pieces_of(color, King).0.trailing_zeros() as u8)
    }

    /// The kind of the piece on a square.
    #[inline]
    pub fn kind_at(&self, square: Square) -> Option<PieceKind> {
        // The kind's index is put together bit by bit: a search would mispredict its branches.
        let [_, knights, bishops, rooks, queens, kings] = self.kinds;
        let bit = |set: Bitboard| usize::from(set.contains(square));
        let index =
            bit(knights | rooks | kings) | bit(bishops | rooks) << 1 | bit(queens | kings) << 2;
        PieceKind::ALL.get(index).copied().filter(|_| self.occupied().contains(square))
    }

    /// The piece on a square.
    #[inline]
    pub fn piece_at(&self, square: Square) -> Option<Piece> {
        let color = Color::ALL[usize::from(self.color(Color::Black).contains(square))];
        self.kind_at(square).map(|kind| Piece::new(color, kind))
    }

    /// The board in the order of a diagram: `[0][0]` is a8 and `[7][7]` is h1.
    pub fn to_array(&self) -> [[Option<Piece>; 8]; 8] {
        diagram::array(|square| self.piece_at(square))
    }

    /// The rooks, of both sides, that still have the right to castle.
    #[inline]
    pub fn castling_rooks(&self) -> Bitboard {
        self.castling_rooks
    }

    /// The square on which the side to move can legally capture en passant.
    #[inline]
    pub fn en_passant(&self) -> Option<Square> {
        self.en_passant
    }

    /// The plies since the last capture or pawn move.
    #[inline]
    pub fn halfmove_clock(&self) -> u16 {
        self.halfmove_clock
    }

    /// The number of the move to be played, from 1.
    #[inline]
    pub fn fullmove_number(&self) -> u16 {
        self.fullmove_number
    }

    /// The Zobrist key of the pieces, the side to move, castling rights and en passant.
    #[inline]
    pub fn key(&self) -> u64 {
        self.key
    }

    /// The pieces that give check to the side to move.
    #[inline]
    pub fn checkers(&self) -> Bitboard {
        self.checkers
    }

    /// Whether the side to move is in check.
    #[inline]
    pub fn is_check(&self) -> bool {
        !self.checkers.is_empty()
    }

    /// The pieces of the side to move that are pinned to its king.
    #[inline]
    pub fn pinned(&self) -> Bitboard {
        self.pinned
    }

    /// The squares that the piece on `square` attacks or defends; none if the square is empty.
    pub fn seen_from(&self, square: Square) -> Bitboard {
        self.piece_at(square)
            .map_or(Bitboard::EMPTY, |piece| attacks::piece(piece, square, self.occupied()))
    }

    /// The pieces of `color` that attack `square`.
    #[inline]
    pub fn attackers(&self, square: Square, color: Color) -> Bitboard {
        self.attackers_through(square, color, self.occupied())
    }

    /// The pieces of `color` that would attack `square` if only `occupied` blocked them.
    #[inline]
    pub(crate) fn attackers_through(
        &self,
        square: Square,
        color: Color,
        occupied: Bitboard,
    ) -> Bitboard {
        self.color(color)
            & (attacks::pawn(!color, square) & self.pieces(Pawn)
                | attacks::knight(square) & self.pieces(Knight)
                | attacks::king(square) & self.pieces(King)
                | attacks::bishop(square, occupied) & self.diagonal_sliders()
                | attacks::rook(square, occupied) & self.straight_sliders())
    }

    #[inline]
    pub(crate) fn diagonal_sliders(&self) -> Bitboard {
        self.pieces(Bishop) | self.pieces(Queen)
    }

    #[inline]
    pub(crate) fn straight_sliders(&self) -> Bitboard {
        self.pieces(Rook) | self.pieces(Queen)
    }
}
