//! Moves in UCI's coordinates and in standard algebraic notation (SAN).

use super::excerpt;
use crate::{Bitboard, Board, Move, PieceKind, Square};

/// Why text is not a legal move. Each case holds the text.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MoveError {
    /// The text does not have the form of a move.
    #[error("{0:?} is not a move")]
    Syntax(String),
    /// No legal move fits.
    #[error("{0:?} is not a legal move")]
    Illegal(String),
    /// Several legal moves fit.
    #[error("{0:?} is ambiguous")]
    Ambiguous(String),
}

/// The first bad move of a list.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("move {number} of the list: {cause} in {fen}")]
#[non_exhaustive]
pub struct MoveListError {
    /// Its place in the list, from 1.
    pub number: usize,
    /// The position in which it was to be played.
    pub fen: String,
    /// What is wrong with it.
    pub cause: MoveError,
}

impl Board {
    /// A legal move in UCI notation. Castling is `e1g1`, or in Chess960 `e1h1`.
    pub fn uci(&self, mv: Move) -> String {
        let to = if self.is_chess960() { mv.to() } else { self.destination(mv) };
        let mut text = String::with_capacity(5);
        text.extend([mv.from().file_char(), mv.from().rank_char(), to.file_char(), to.rank_char()]);
        text.extend(mv.promotion().map(|kind| kind.letter().to_ascii_lowercase()));
        text
    }

    /// A legal move in SAN, with `+` or `#`. Any other move comes out in UCI notation.
    ///
    /// ```
    /// let board: plyfleet_engine::Board = "6k1/8/6K1/8/8/8/8/R7 w - -".parse()?;
    /// assert_eq!(board.san(board.parse_uci("a1a8")?), "Ra8#");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn san(&self, mv: Move) -> String {
        let (from, to) = (mv.from(), mv.to());
        let Some(kind) = self.kind_at(from) else { return self.uci(mv) };
        let fitting = self.legal_moves_between(self.pieces(kind), to.bitboard());
        if !fitting.contains(&mv) {
            return self.uci(mv);
        }
        let mut text = String::with_capacity(8);
        if self.is_castling(mv) {
            text.push_str(if to > from { "O-O" } else { "O-O-O" });
        } else {
            let capture = self.captured(mv).is_some();
            if kind == PieceKind::Pawn {
                text.extend(capture.then_some(from.file_char()));
            } else {
                let rivals =
                    fitting.iter().map(|other| other.from()).filter(|&other| other != from);
                let rivals: Bitboard = rivals.collect();
                let needs_rank = rivals.intersects(Bitboard::file_of(from));
                let needs_file = rivals.intersects(if needs_rank {
                    Bitboard::rank_of(from)
                } else {
                    Bitboard::FULL
                });
                text.push(kind.letter());
                text.extend(needs_file.then_some(from.file_char()));
                text.extend(needs_rank.then_some(from.rank_char()));
            }
            text.extend(capture.then_some('x'));
            text.extend([to.file_char(), to.rank_char()]);
            text.extend(mv.promotion().into_iter().flat_map(|kind| ['=', kind.letter()]));
        }
        let child = self.after_unchecked(mv);
        if child.is_check() {
            text.push(if child.count_legal_moves() == 0 { '#' } else { '+' });
        }
        text
    }

    /// The legal move that [`uci`](Self::uci) writes as `text`, in either case. Castling in the
    /// other variant's form is refused, as an arbiter must.
    pub fn parse_uci(&self, text: &str) -> Result<Move, MoveError> {
        let written = coordinates(text).ok_or_else(|| MoveError::Syntax(excerpt(text)))?;
        let mv = if self.is_chess960() {
            Some(written)
        } else {
            self.castling_by_destination(written)
                .or((!self.is_castling(written)).then_some(written))
        };
        mv.filter(|&mv| self.is_legal(mv)).ok_or_else(|| MoveError::Illegal(excerpt(text)))
    }

    /// The legal move that `text` names in SAN. Check marks, `!` and `?`, `x` and `=` may be
    /// missing or wrong; `0-0`, needless disambiguation and `Ng1-f3` are accepted.
    pub fn parse_san(&self, text: &str) -> Result<Move, MoveError> {
        let bare = text.trim_end_matches(['+', '#', '!', '?']);
        let bare = bare.strip_suffix("e.p.").unwrap_or(bare).as_bytes();
        let pattern = self.san_pattern(bare).ok_or_else(|| MoveError::Syntax(excerpt(text)))?;
        let moves = self.legal_moves_between(pattern.from, pattern.to);
        let mut fitting = moves.iter().filter(|mv| mv.promotion() == pattern.promotion);
        match (fitting.next(), fitting.next()) {
            (Some(&mv), None) => Ok(mv),
            (None, _) => Err(MoveError::Illegal(excerpt(text))),
            _ => Err(MoveError::Ambiguous(excerpt(text))),
        }
    }

    /// The legal move that a person means by `text`: SAN, or UCI with either form of castling.
    pub fn parse_move(&self, text: &str) -> Result<Move, MoveError> {
        let text = text.trim();
        let in_coordinates = coordinates(text).and_then(|written| {
            let readings = [Some(written), self.castling_by_destination(written)];
            readings.into_iter().flatten().find(|&mv| self.is_legal(mv))
        });
        // `B1d3` is SAN, though it could be read as coordinates in upper case.
        match (self.parse_san(text), in_coordinates) {
            (Err(_), Some(mv)) => Ok(mv),
            (Err(_), None) if coordinates(text).is_some() => Err(MoveError::Illegal(excerpt(text))),
            (in_san, _) => in_san,
        }
    }

    /// The moves of a line that starts here, each read by [`parse_move`](Self::parse_move). Spaces
    /// or commas part them, and move numbers are skipped.
    ///
    /// ```
    /// let board = plyfleet_engine::Board::start();
    /// assert_eq!(board.parse_moves("1. e4 e5 2.Nf3")?, board.parse_moves("e2e4 e7e5 g1f3")?);
    /// # Ok::<(), plyfleet_engine::MoveListError>(())
    /// ```
    pub fn parse_moves(&self, text: &str) -> Result<Vec<Move>, MoveListError> {
        let mut board = *self;
        let words = text.split(|c: char| c.is_whitespace() || c == ',').map(without_move_number);
        let parse = |(word, number)| {
            let mv = board.parse_move(word).map_err(|cause| MoveListError {
                number,
                fen: board.to_string(),
                cause,
            })?;
            board.play_unchecked(mv);
            Ok(mv)
        };
        words.filter(|word| !word.is_empty()).zip(1..).map(parse).collect()
    }

    /// The castling move that is meant if `written` takes the king two squares or more to c or g.
    fn castling_by_destination(&self, written: Move) -> Option<Move> {
        let king = self.king(self.side_to_move());
        let rooks = self.castling_rooks() & self.color(self.side_to_move());
        let mut castlings = rooks.into_iter().map(|rook| Move::new(king, rook));
        castlings.find(|&mv| {
            Move::new(king, self.destination(mv)) == written && king.distance(written.to()) > 1
        })
    }

    fn san_pattern(&self, mut text: &[u8]) -> Option<Pattern> {
        let us = self.side_to_move();
        if let Some(kingside) = castling_side(text) {
            let king = self.king(us);
            let rooks = (self.castling_rooks() & self.color(us)).into_iter();
            let to = rooks.filter(|&rook| (rook > king) == kingside).collect();
            return Some(Pattern { from: king.bitboard(), to, promotion: None });
        }
        let mut kind = PieceKind::Pawn;
        // A lower-case b is always a file.
        if let [letter @ (b'A'..=b'Z' | b'n' | b'r' | b'q' | b'k'), rest @ ..] = text {
            (kind, text) = (PieceKind::from_letter(char::from(*letter))?, rest);
        }
        let mut promotion = None;
        if let [rest @ .., letter @ (b'A'..=b'Z' | b'a'..=b'z')] = text {
            promotion = Some(PieceKind::from_letter(char::from(*letter))?);
            text = rest.strip_suffix(b"=").unwrap_or(rest);
        }
        let (origin, &[file, rank]) = text.split_last_chunk()?;
        let to = Square::from_ascii(file, rank)?;
        let origin = match origin {
            [rest @ .., b'x' | b'-' | b':'] => rest,
            _ => origin,
        };
        let from = match *origin {
            [] if kind == PieceKind::Pawn => Bitboard::file_of(to),
            [] => Bitboard::FULL,
            [rank @ b'1'..=b'8'] => Bitboard::rank_of(Square::from_ascii(b'a', rank)?),
            [file] => Bitboard::file_of(Square::from_ascii(file, b'1')?),
            [file, rank] => Square::from_ascii(file, rank)?.bitboard(),
            _ => return None,
        };
        Some(Pattern {
            from: from & self.pieces(kind),
            to: to.bitboard() & !self.color(us),
            promotion,
        })
    }
}

/// What a SAN move says about the move that it names.
struct Pattern {
    from: Bitboard,
    to: Bitboard,
    promotion: Option<PieceKind>,
}

/// Whether castling is on the king's side, if `text` is castling.
fn castling_side(text: &[u8]) -> Option<bool> {
    match text {
        b"O-O" | b"0-0" | b"o-o" | b"OO" => Some(true),
        b"O-O-O" | b"0-0-0" | b"o-o-o" | b"OOO" => Some(false),
        _ => None,
    }
}

fn coordinates(text: &str) -> Option<Move> {
    let (&[from_file, from_rank, to_file, to_rank], rest) = text.as_bytes().split_first_chunk()?;
    let mv =
        Move::new(Square::from_ascii(from_file, from_rank)?, Square::from_ascii(to_file, to_rank)?);
    match *rest {
        [] => Some(mv),
        [letter] => PieceKind::from_letter(char::from(letter)).map(|kind| mv.promoting(kind)),
        _ => None,
    }
}

/// Strips the `12.` or `12...` from the front of a word.
fn without_move_number(word: &str) -> &str {
    let after_digits = word.trim_start_matches(|c: char| c.is_ascii_digit());
    if after_digits.starts_with(['.', '…']) {
        after_digits.trim_start_matches(['.', '…'])
    } else {
        word
    }
}
