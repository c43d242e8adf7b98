//! FEN, read as people type it and written in one form.

use std::fmt::{self, Write};
use std::str::FromStr;

use super::{MoveListError, excerpt, unquoted};
use crate::{Bitboard, Board, BoardBuilder, Color, Move, Piece, PieceKind, PositionError, Square};

/// Why text is not a position.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum FenError {
    #[error(
        "a FEN has 4 to 6 fields (pieces, side, castling, en passant, two counters), found {0}"
    )]
    FieldCount(usize),
    #[error("the FEN describes {0} ranks, expected 8")]
    RankCount(usize),
    #[error("rank {rank} describes {squares} squares, expected 8")]
    RankWidth { rank: u8, squares: usize },
    #[error("rank {rank} holds {found:?}, expected one of PNBRQK, pnbrqk or 1 to 8")]
    Piece { rank: u8, found: char },
    #[error("the side to move is {0:?}, expected w or b")]
    SideToMove(String),
    #[error("the castling field is {0:?}, expected -, letters of KQkq, or the rooks' files")]
    Castling(String),
    #[error("the en passant field is {0:?}, expected - or a square")]
    EnPassant(String),
    #[error("the halfmove clock is {0:?}, expected a number from 0 to 65535")]
    HalfmoveClock(String),
    #[error("the move number is {0:?}, expected a number from 0 to 65535")]
    FullmoveNumber(String),
    #[error("found {0:?} after startpos, expected `moves`")]
    AfterStartpos(String),
    #[error("impossible position: {0}")]
    Position(PositionError),
    #[error(transparent)]
    Moves(#[from] MoveListError),
}

/// A part of a FEN that cannot be true, and was left out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum FenWarning {
    /// This castling right has no king and rook to match.
    CastlingDropped(char),
    /// No pawn could have just passed this square.
    EnPassantDropped(Square),
}

impl fmt::Display for FenWarning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CastlingDropped(right) => {
                write!(f, "castling right {right} dropped: it has no king and rook to match")
            }
            Self::EnPassantDropped(square) => {
                write!(f, "en passant square {square} dropped: no pawn could have just passed it")
            }
        }
    }
}

/// All that the text of a position says. Parse a [`Board`] if the final position is enough.
///
/// The text is `startpos` or a FEN of 4 to 6 fields, then perhaps `moves` and moves in UCI or SAN.
/// Castling may be `KQkq`, X-FEN or Shredder-FEN. Quotes around the text, extra spaces, and a
/// leading `position` or `fen` are ignored. A whole `[FEN "…"]` tag is read, and so are underscores
/// in place of spaces.
///
/// ```
/// use plyfleet_engine::{Fen, FenWarning};
///
/// let fen: Fen = "4k3/8/8/8/8/8/8/R3K3 w KQ - moves O-O-O e8e7".parse()?;
/// assert_eq!(fen.warnings, [FenWarning::CastlingDropped('K')]);
/// assert_eq!(fen.board.to_string(), "8/4k3/8/8/8/8/8/2KR4 w - - 2 2");
/// # Ok::<(), plyfleet_engine::FenError>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fen {
    /// The position before the moves.
    pub start: Board,
    /// The moves, all legal.
    pub moves: Vec<Move>,
    /// The position after the moves.
    pub board: Board,
    /// What was left out.
    pub warnings: Vec<FenWarning>,
    /// The start's en passant square, even if no capture is legal.
    pub(crate) passed: Option<Square>,
}

impl FromStr for Fen {
    type Err = FenError;

    fn from_str(text: &str) -> Result<Self, FenError> {
        let (mut fen, moves) = Self::parse_start(text)?;
        fen.moves = fen.start.parse_moves(&moves)?;
        fen.moves.iter().for_each(|&mv| fen.board.play_unchecked(mv));
        Ok(fen)
    }
}

impl Fen {
    /// The position before the moves, and the text of the moves.
    pub(crate) fn parse_start(text: &str) -> Result<(Self, String), FenError> {
        let text = unquoted(text);
        let tag = text.strip_prefix("[FEN").and_then(|rest| rest.strip_suffix(']'));
        // An address of Lichess has underscores for spaces.
        let words = tag.map_or(text, unquoted).split(|c: char| c.is_whitespace() || c == '_');
        let mut words = words.filter(|word| !word.is_empty()).peekable();
        for label in ["position", "fen", "fen:"] {
            words.next_if(|word| word.eq_ignore_ascii_case(label));
        }
        let fields: Vec<_> =
            words.by_ref().take_while(|word| !word.eq_ignore_ascii_case("moves")).collect();
        let mut warnings = Vec::new();
        let (start, passed) = match fields[..] {
            [first] if first.eq_ignore_ascii_case("startpos") => (Board::start(), None),
            [first, next, ..] if first.eq_ignore_ascii_case("startpos") => {
                return Err(FenError::AfterStartpos(excerpt(next)));
            }
            _ => parse_fields(&fields, &mut warnings)?,
        };
        let fen = Self { start, moves: Vec::new(), board: start, warnings, passed };
        Ok((fen, words.collect::<Vec<_>>().join(" ")))
    }
}

impl FromStr for Board {
    type Err = FenError;

    fn from_str(text: &str) -> Result<Self, FenError> {
        text.parse().map(|fen: Fen| fen.board)
    }
}

fn parse_fields(
    fields: &[&str],
    warnings: &mut Vec<FenWarning>,
) -> Result<(Board, Option<Square>), FenError> {
    let &[placement, side, castling, en_passant, ref counters @ ..] = fields else {
        return Err(FenError::FieldCount(fields.len()));
    };
    if counters.len() > 2 {
        return Err(FenError::FieldCount(fields.len()));
    }
    let counter = |index: usize, error: fn(String) -> FenError| {
        counters.get(index).map_or(Ok(0), |text| text.parse().map_err(|_| error(excerpt(text))))
    };
    let builder = parse_placement(placement)?
        .side_to_move(match side {
            "w" | "W" => Color::White,
            "b" | "B" => Color::Black,
            _ => return Err(FenError::SideToMove(excerpt(side))),
        })
        .halfmove_clock(counter(0, FenError::HalfmoveClock)?)
        .fullmove_number(counter(1, FenError::FullmoveNumber)?);
    let board = builder.build().map_err(FenError::Position)?;

    let rooks = parse_castling(&board, castling, warnings)?;
    let mut passed = None;
    if !is_dash(en_passant) {
        let square = en_passant.parse().map_err(|_| FenError::EnPassant(excerpt(en_passant)))?;
        if board.pawn_could_have_passed(square) {
            passed = Some(square);
        } else {
            warnings.push(FenWarning::EnPassantDropped(square));
        }
    }
    let board = builder.castling_rooks(rooks).en_passant(passed).build();
    Ok((board.map_err(FenError::Position)?, passed))
}

/// Word processors and web pages turn a lone hyphen into a longer dash.
fn is_dash(field: &str) -> bool {
    matches!(field, "-" | "–" | "—" | "−")
}

fn parse_placement(placement: &str) -> Result<BoardBuilder, FenError> {
    let rows = placement.split('/');
    if rows.clone().count() != 8 {
        return Err(FenError::RankCount(rows.count()));
    }
    let mut builder = BoardBuilder::new();
    for (row, rank) in rows.zip((1..=8).rev()) {
        let mut squares = 0;
        for found in row.chars() {
            if let '1'..='8' = found {
                squares += found as usize - '0' as usize;
                continue;
            }
            let piece = Piece::from_letter(found).ok_or(FenError::Piece { rank, found })?;
            if let Some(square) = Square::at(squares.min(8) as u8, rank - 1) {
                builder = builder.place(square, piece);
            }
            squares += 1;
        }
        if squares != 8 {
            return Err(FenError::RankWidth { rank, squares });
        }
    }
    Ok(builder)
}

fn parse_castling(
    board: &Board,
    field: &str,
    warnings: &mut Vec<FenWarning>,
) -> Result<Bitboard, FenError> {
    let mut rooks = Bitboard::EMPTY;
    if is_dash(field) {
        return Ok(rooks);
    }
    for right in field.chars().filter(|&right| right != '-') {
        let color = if right.is_ascii_uppercase() { Color::White } else { Color::Black };
        let rook = match right.to_ascii_lowercase() {
            'k' => outer_rook(board, color, true),
            'q' => outer_rook(board, color, false),
            file @ 'a'..='h' => Some(Square::A1.relative_to(color).with_file(file as u8 - b'a')),
            _ => return Err(FenError::Castling(excerpt(field))),
        };
        let warning = FenWarning::CastlingDropped(right);
        match rook.filter(|&rook| board.could_castle_with(rook, rooks & !rook.bitboard())) {
            Some(rook) => rooks |= rook.bitboard(),
            None if warnings.contains(&warning) => {}
            None => warnings.push(warning),
        }
    }
    Ok(rooks)
}

/// The rook that `K` or `Q` stands for: the outermost on that side of the king.
fn outer_rook(board: &Board, color: Color, kingside: bool) -> Option<Square> {
    let rooks = board.pieces_of(color, PieceKind::Rook) & Bitboard::home_rank(color);
    let rook = if kingside { rooks.last() } else { rooks.first() };
    rook.filter(|&rook| (rook > board.king(color)) == kingside)
}

impl Board {
    /// The position as Shredder-FEN, which names every castling right by its rook's file.
    pub fn shredder_fen(&self) -> String {
        fmt::from_fn(|f| self.write_fen(f, true, self.en_passant())).to_string()
    }

    pub(crate) fn write_fen(
        &self,
        f: &mut fmt::Formatter<'_>,
        shredder: bool,
        en_passant: Option<Square>,
    ) -> fmt::Result {
        for (index, row) in self.to_array().iter().enumerate() {
            for run in row.chunk_by(|a, b| a.is_none() && b.is_none()) {
                f.write_char(run[0].map_or(char::from(b'0' + run.len() as u8), Piece::letter))?;
            }
            f.write_char(if index < 7 { '/' } else { ' ' })?;
        }
        f.write_str(["w ", "b "][self.side_to_move().index()])?;
        for color in Color::ALL {
            for (kingside, side_letter) in [(true, 'k'), (false, 'q')] {
                let mut rooks = (self.castling_rooks() & self.color(color)).into_iter();
                if let Some(rook) = rooks.find(|&rook| (rook > self.king(color)) == kingside) {
                    let by_file = shredder || outer_rook(self, color, kingside) != Some(rook);
                    let right = if by_file { rook.file_char() } else { side_letter };
                    f.write_char(if color == Color::White {
                        right.to_ascii_uppercase()
                    } else {
                        right
                    })?;
                }
            }
        }
        if self.castling_rooks().is_empty() {
            f.write_char('-')?;
        }
        match en_passant {
            Some(square) => write!(f, " {square}")?,
            None => f.write_str(" -")?,
        }
        write!(f, " {} {}", self.halfmove_clock(), self.fullmove_number())
    }
}

/// Six fields, with castling as in X-FEN: `KQkq`, or a file where a rook is not the outermost.
impl fmt::Display for Board {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_fen(f, false, self.en_passant())
    }
}

impl fmt::Debug for Board {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Board({self}{})", if self.is_chess960() { ", Chess960" } else { "" })
    }
}
