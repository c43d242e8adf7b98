//! Half-blind chess. Every third ply, starting with Black's first move, is half-blind: until the
//! next move is made, the opponent sees which piece moved but not where to.

use std::fmt;
use std::str::FromStr;

use crate::notation::{diagram, excerpt, unquoted};
use crate::{
    Board, Fen, FenError, FenWarning, Game, IllegalMove, Move, MoveError, Piece, PieceKind, Square,
};

/// A piece as the opponent sees it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct SeenPiece {
    /// The piece.
    pub piece: Piece,
    /// Whether it has just left this square for one that is hidden.
    pub half_blind: bool,
}

/// Why text is not a half-blind FEN.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum HalfBlindFenError {
    /// The first field is neither a count nor a move.
    #[error("a half-blind FEN starts with 0, 1, 2 or a move such as e7e5, found {0:?}")]
    Prefix(String),
    /// The half-blind move cannot be played.
    #[error("the half-blind move {0}")]
    Move(MoveError),
    /// The rest is not a position.
    #[error(transparent)]
    Fen(#[from] FenError),
}

/// A game of half-blind chess. It displays as half-blind FEN, and parses from that or a plain FEN.
///
/// After a half-blind move, half-blind FEN is the move's two squares and the FEN from before it.
/// Otherwise it is the number of plies before the next half-blind move, and the FEN. The en passant
/// square is written after every double push. A promotion to less than a queen adds its letter.
///
/// ```
/// use plyfleet_engine::half_blind::HalfBlind;
///
/// let mut game: HalfBlind = "startpos moves e4".parse()?;
/// game.play(game.board().parse_san("e5")?)?;
/// assert_eq!(game.to_string(), "e7e5 rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq e3 0 1");
/// assert!(game.view_diagram().contains("7  p  p  p  p (p) p  p  p"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HalfBlind {
    game: Game,
    /// The plies from the start to the first half-blind move: 0, 1 or 2.
    first: usize,
    /// The start's en passant square, which its board keeps only if the capture is legal.
    start_passed: Option<Square>,
}

impl Default for HalfBlind {
    fn default() -> Self {
        Self::new(Board::start())
    }
}

impl HalfBlind {
    /// A game from any position. Its move number and side tell which plies are half-blind, as if
    /// the game had been played from move 1.
    pub fn new(start: Board) -> Self {
        let plies_played =
            2 * usize::from(start.fullmove_number() - 1) + start.side_to_move().index();
        Self {
            game: Game::new(start),
            first: (4 - plies_played % 3) % 3,
            start_passed: start.en_passant(),
        }
    }

    /// Parses as `from_str` does, and also says what was dropped from the FEN.
    pub fn parse_with_warnings(text: &str) -> Result<(Self, Vec<FenWarning>), HalfBlindFenError> {
        let text = unquoted(text);
        let (prefix, position) = match text.split_once(char::is_whitespace) {
            Some((first, rest))
                if !first.contains('/') && first.contains(|c: char| c.is_ascii_digit()) =>
            {
                (first, rest)
            }
            _ => ("", text),
        };
        let (mut fen, moves) = Fen::parse_start(position)?;
        let mut game = Self { start_passed: fen.passed, ..Self::new(fen.start) };
        match prefix.as_bytes() {
            [] => {}
            [count @ b'0'..=b'2'] => game.first = usize::from(count - b'0'),
            [_, _, _, _] | [_, _, _, _, _] => {
                let queening =
                    |error| fen.start.parse_move(&format!("{prefix}q")).map_err(|_| error);
                let mv = fen
                    .start
                    .parse_move(prefix)
                    .or_else(queening)
                    .map_err(HalfBlindFenError::Move)?;
                fen.moves.push(mv);
                fen.board.play_unchecked(mv);
                game.first = 0;
            }
            _ => return Err(HalfBlindFenError::Prefix(excerpt(prefix))),
        }
        fen.moves.extend(fen.board.parse_moves(&moves).map_err(FenError::from)?);
        game.game = Game::from_legal_moves(fen.start, fen.moves);
        Ok((game, fen.warnings))
    }

    /// This game with the [Chess960 flag](Board::with_chess960) on or off.
    #[must_use]
    pub fn with_chess960(self, chess960: bool) -> Self {
        Self { game: self.game.with_chess960(chess960), ..self }
    }

    /// The true game.
    pub fn game(&self) -> &Game {
        &self.game
    }

    /// The true position.
    pub fn board(&self) -> &Board {
        self.game.board()
    }

    /// Plays a move if it is legal, and says whether it was half-blind.
    pub fn play(&mut self, mv: Move) -> Result<bool, IllegalMove> {
        self.game.play(mv)?;
        Ok(self.hidden_move().is_some())
    }

    /// Takes back the last move, and returns it.
    pub fn undo(&mut self) -> Option<Move> {
        self.game.undo()
    }

    /// Whether the move with this index in the [game](Self::game), played or yet to be, is half-blind.
    pub fn is_half_blind(&self, index: usize) -> bool {
        index % 3 == self.first
    }

    /// How many plies come before the next half-blind move: 0, 1 or 2.
    pub fn plies_until_half_blind(&self) -> usize {
        (self.first + 3 - self.game.moves().len() % 3) % 3
    }

    /// The last move, if it was half-blind.
    pub fn hidden_move(&self) -> Option<Move> {
        let moves = self.game.moves();
        moves.last().copied().filter(|_| self.is_half_blind(moves.len() - 1))
    }

    /// What the side to move sees, in the order of [`Board::to_array`]. After a half-blind move that
    /// is the position before it, with the moved piece marked.
    pub fn view(&self) -> [[Option<SeenPiece>; 8]; 8] {
        let board = &self.game.positions()[self.seen_index()];
        let moved = self.hidden_move().map(Move::from);
        diagram::array(|square| {
            board
                .piece_at(square)
                .map(|piece| SeenPiece { piece, half_blind: moved == Some(square) })
        })
    }

    /// The [view](Self::view) as a [diagram](Board::diagram), with the moved piece in parentheses.
    pub fn view_diagram(&self) -> String {
        let board = &self.game.positions()[self.seen_index()];
        diagram::draw(
            |square| board.piece_at(square).map(Piece::letter),
            self.hidden_move().map(Move::from),
        )
    }

    /// Which of the game's positions the side to move sees.
    fn seen_index(&self) -> usize {
        self.game.moves().len() - usize::from(self.hidden_move().is_some())
    }

    /// The square that a pawn passed on the way to the position with this index.
    fn passed_square(&self, index: usize) -> Option<Square> {
        let Some(before) = index.checked_sub(1) else { return self.start_passed };
        let (board, mv) = (self.game.positions()[before], self.game.moves()[before]);
        board
            .details(mv)
            .ok()?
            .double_push
            .then(|| mv.from().offset(board.side_to_move().pawn_step()))
    }
}

impl FromStr for HalfBlind {
    type Err = HalfBlindFenError;

    fn from_str(text: &str) -> Result<Self, HalfBlindFenError> {
        Self::parse_with_warnings(text).map(|(game, _)| game)
    }
}

impl fmt::Display for HalfBlind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let index = self.seen_index();
        let board = &self.game.positions()[index];
        match self.hidden_move() {
            Some(mv) if mv.promotion() == Some(PieceKind::Queen) => {
                write!(f, "{}{} ", mv.from(), mv.to())?
            }
            Some(mv) => write!(f, "{} ", board.uci(mv))?,
            None => write!(f, "{} ", self.plies_until_half_blind())?,
        }
        board.write_fen(f, false, self.passed_square(index))
    }
}
