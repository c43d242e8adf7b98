//! Games: a start position, the moves since, and the rules that end them.

use std::fmt;

use crate::PieceKind::{Bishop, King, Knight, Pawn, Queen};
use crate::{Bitboard, Board, Color, Fen, IllegalMove, Move};

/// How the rules end a game.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Outcome {
    /// The side to move is in check and has no move.
    Checkmate {
        /// The side that gave mate.
        winner: Color,
    },
    /// The side to move is not in check and has no move.
    Stalemate,
    /// The position stands for the third time.
    Threefold,
    /// Each side has made fifty moves with no capture or pawn move.
    FiftyMoves,
    /// Neither side [could mate](Board::could_mate).
    InsufficientMaterial,
}

impl Outcome {
    /// Who won; `None` is a draw.
    pub fn winner(self) -> Option<Color> {
        match self {
            Self::Checkmate { winner } => Some(winner),
            _ => None,
        }
    }

    /// `checkmate`, `stalemate`, `threefold`, `fifty_moves` or `insufficient_material`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Checkmate { .. } => "checkmate",
            Self::Stalemate => "stalemate",
            Self::Threefold => "threefold",
            Self::FiftyMoves => "fifty_moves",
            Self::InsufficientMaterial => "insufficient_material",
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Checkmate { winner } => write!(f, "{winner} mates"),
            Self::Stalemate => f.write_str("draw by stalemate"),
            Self::Threefold => f.write_str("draw by threefold repetition"),
            Self::FiftyMoves => f.write_str("draw by the fifty-move rule"),
            Self::InsufficientMaterial => f.write_str("draw by insufficient material"),
        }
    }
}

impl Board {
    /// Whether the material on the board lets `color` mate, with any amount of help. A side that
    /// runs out of time loses only if its opponent could mate. Blocked pawns are not looked at.
    pub fn could_mate(&self, color: Color) -> bool {
        let ours = self.color(color) & !self.pieces(King);
        let theirs = self.color(!color) & !self.pieces(King);
        let bishops = self.pieces(Bishop);
        if ours.is_empty() {
            false
        } else if !ours.has_several() && ours.intersects(self.pieces(Knight)) {
            // One of their pieces must hem in their king, and a queen there could take the knight.
            theirs.intersects(!self.pieces(Queen))
        } else if !ours.intersects(!bishops) {
            // A rook or queen that hems in the king could always step into a bishop's check.
            bishops.intersects(Bitboard::DARK) && bishops.intersects(!Bitboard::DARK)
                || theirs.intersects(self.pieces(Pawn) | self.pieces(Knight))
        } else {
            true
        }
    }

    /// Whether neither side [could mate](Self::could_mate).
    #[inline]
    pub fn is_insufficient_material(&self) -> bool {
        (self.pieces(Pawn) | self.straight_sliders()).is_empty()
            && !self.could_mate(Color::White)
            && !self.could_mate(Color::Black)
    }

    /// The ending that this position shows by itself. Repetition takes a [`Game`].
    pub fn outcome(&self) -> Option<Outcome> {
        if !self.has_legal_move() {
            let winner = !self.side_to_move();
            Some(if self.is_check() { Outcome::Checkmate { winner } } else { Outcome::Stalemate })
        } else if self.is_insufficient_material() {
            Some(Outcome::InsufficientMaterial)
        } else {
            (self.halfmove_clock() >= 100).then_some(Outcome::FiftyMoves)
        }
    }
}

/// A position with its history.
///
/// A game may go on past a draw, as it does when no player claims it.
///
/// ```
/// use plyfleet_engine::{Board, Color, Game, Outcome};
///
/// let mut game = Game::default();
/// for san in ["f3", "e5", "g4", "Qh4#"] {
///     game.play(game.board().parse_san(san)?)?;
/// }
/// assert_eq!(game.outcome(), Some(Outcome::Checkmate { winner: Color::Black }));
/// game.undo();
/// assert_eq!(game.position_at(2, Color::Black), Some(game.board()));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Game {
    /// The start, then the position after each move.
    positions: Vec<Board>,
    moves: Vec<Move>,
}

impl Default for Game {
    fn default() -> Self {
        Self::new(Board::start())
    }
}

impl From<&Fen> for Game {
    fn from(fen: &Fen) -> Self {
        Self::from_legal_moves(fen.start, fen.moves.iter().copied())
    }
}

impl Game {
    /// A game that starts from this position.
    pub fn new(start: Board) -> Self {
        Self { positions: vec![start], moves: Vec::new() }
    }

    /// The game of these moves, as far as they are legal.
    pub(crate) fn from_legal_moves(start: Board, moves: impl IntoIterator<Item = Move>) -> Self {
        let mut game = Self::new(start);
        let _ = moves.into_iter().try_for_each(|mv| game.play(mv));
        game
    }

    /// This game with the [Chess960 flag](Board::with_chess960) on or off.
    #[must_use]
    pub fn with_chess960(self, chess960: bool) -> Self {
        Self::from_legal_moves(self.start().with_chess960(chess960), self.moves)
    }

    /// The first position.
    pub fn start(&self) -> &Board {
        &self.positions[0]
    }

    /// The current position.
    pub fn board(&self) -> &Board {
        &self.positions[self.moves.len()]
    }

    /// The moves played.
    pub fn moves(&self) -> &[Move] {
        &self.moves
    }

    /// The first position, then the position after each move.
    pub fn positions(&self) -> &[Board] {
        &self.positions
    }

    /// The position in which `side` was to play its move with this number.
    pub fn position_at(&self, number: u16, side: Color) -> Option<&Board> {
        self.positions
            .iter()
            .find(|board| (board.fullmove_number(), board.side_to_move()) == (number, side))
    }

    /// Plays a move if it is legal.
    pub fn play(&mut self, mv: Move) -> Result<(), IllegalMove> {
        let mut board = *self.board();
        board.play(mv)?;
        self.positions.push(board);
        self.moves.push(mv);
        Ok(())
    }

    /// Takes back the last move, and returns it.
    pub fn undo(&mut self) -> Option<Move> {
        let mv = self.moves.pop()?;
        self.positions.pop();
        Some(mv)
    }

    /// How often the current position has stood, this time included.
    pub fn repetitions(&self) -> usize {
        let now = self.board();
        let reversible = self.positions.iter().rev().take(usize::from(now.halfmove_clock()) + 1);
        reversible.filter(|board| board.key() == now.key() && board.pack() == now.pack()).count()
    }

    /// The rule that ends the game in its current position. Mate comes before any draw.
    pub fn outcome(&self) -> Option<Outcome> {
        self.board().outcome().or_else(|| (self.repetitions() >= 3).then_some(Outcome::Threefold))
    }
}
