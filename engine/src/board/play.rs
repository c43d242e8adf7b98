//! Making moves, and saying what they do.

use super::PieceKind::{King, Knight, Pawn, Rook};
use super::{Bitboard, Board, Color, Move, Piece, PieceKind, Square, attacks, zobrist};

/// A move that is not legal in its position.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a legal move")]
pub struct IllegalMove(pub Move);

/// What a legal move does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct MoveDetails {
    /// The piece that moves; the king, for castling.
    pub piece: Piece,
    /// Where that piece lands.
    pub destination: Square,
    /// What it captures.
    pub captured: Option<PieceKind>,
    /// What it becomes.
    pub promotion: Option<PieceKind>,
    /// Whether the move is castling.
    pub castling: bool,
    /// Whether it captures en passant.
    pub en_passant: bool,
    /// Whether a pawn advances two squares.
    pub double_push: bool,
    /// Whether it gives check.
    pub check: bool,
}

/// Where the king and the rook land when `castling` is played.
#[inline]
pub(super) fn castled_squares(castling: Move) -> (Square, Square) {
    let (king, rook) = if castling.to() > castling.from() { (6, 5) } else { (2, 3) };
    (castling.from().with_file(king), castling.from().with_file(rook))
}

impl Board {
    /// Plays a move if it is legal, and otherwise leaves the board as it was.
    pub fn play(&mut self, mv: Move) -> Result<(), IllegalMove> {
        if !self.is_legal(mv) {
            return Err(IllegalMove(mv));
        }
        self.play_unchecked(mv);
        Ok(())
    }

    /// Plays a move that is known to be legal. After any other, the board is meaningless.
    #[inline]
    pub fn play_unchecked(&mut self, mv: Move) {
        let (us, from, to) = (self.side_to_move, mv.from(), mv.to());
        let kind = self.kind_at(from).unwrap_or(Pawn);
        let en_passant = self.en_passant;
        self.halfmove_clock = if kind == Pawn { 0 } else { self.halfmove_clock.saturating_add(1) };

        if self.is_castling(mv) {
            let (king_to, rook_to) = castled_squares(mv);
            for (kind, square) in [(King, from), (Rook, to), (King, king_to), (Rook, rook_to)] {
                self.toggle(Piece::new(us, kind), square);
            }
        } else {
            if self.color(!us).contains(to) {
                self.toggle(Piece::new(!us, self.kind_at(to).unwrap_or(Pawn)), to);
                self.halfmove_clock = 0;
            } else if kind == Pawn && en_passant == Some(to) {
                self.toggle(Piece::new(!us, Pawn), to.offset(-us.pawn_step()));
            }
            self.toggle(Piece::new(us, kind), from);
            self.toggle(Piece::new(us, mv.promotion().unwrap_or(kind)), to);
        }

        let moved = if kind == King { Bitboard::home_rank(us) } else { from.bitboard() };
        let lost_rights = self.castling_rooks & (moved | to.bitboard());
        self.castling_rooks ^= lost_rights;
        self.key ^= zobrist::castling(lost_rights);

        self.hand_over();
        if kind == Pawn && from.index() ^ to.index() == 16 {
            let passed = from.offset(us.pawn_step());
            if self.can_capture_en_passant(passed) {
                self.en_passant = Some(passed);
                self.key ^= zobrist::en_passant(passed);
            }
        }
    }

    /// The position after a move that is known to be legal.
    #[inline]
    #[must_use]
    pub fn after_unchecked(&self, mv: Move) -> Self {
        let mut child = *self;
        child.play_unchecked(mv);
        child
    }

    /// The position after passing the turn, unless the side to move is in check.
    pub fn after_null_move(&self) -> Option<Self> {
        (!self.is_check()).then(|| {
            let mut child = *self;
            child.halfmove_clock = child.halfmove_clock.saturating_add(1);
            child.hand_over();
            child
        })
    }

    /// Each legal move with the position after it, in the order of [`legal_moves`](Self::legal_moves).
    pub fn children(&self) -> impl Iterator<Item = (Move, Self)> + use<> {
        let board = *self;
        self.legal_moves().into_iter().map(move |mv| (mv, board.after_unchecked(mv)))
    }

    /// The legal move that gives the pieces and the side to move of `next`.
    ///
    /// ```
    /// use plyfleet_engine::Board;
    ///
    /// let next: Board = "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq -".parse()?;
    /// let mv = Board::start().move_to(&next).unwrap();
    /// assert_eq!(Board::start().uci(mv), "e2e4");
    /// # Ok::<(), plyfleet_engine::FenError>(())
    /// ```
    pub fn move_to(&self, next: &Self) -> Option<Move> {
        let layout = |board: &Self| (board.kinds, board.colors, board.side_to_move);
        self.children().find(|(_, child)| layout(child) == layout(next)).map(|(mv, _)| mv)
    }

    /// What a move does, if it is legal.
    pub fn details(&self, mv: Move) -> Result<MoveDetails, IllegalMove> {
        let piece =
            self.piece_at(mv.from()).filter(|_| self.is_legal(mv)).ok_or(IllegalMove(mv))?;
        Ok(MoveDetails {
            piece,
            destination: self.destination(mv),
            captured: self.captured(mv),
            promotion: mv.promotion(),
            castling: self.is_castling(mv),
            en_passant: self.is_en_passant(mv),
            double_push: piece.kind == Pawn && mv.from().distance(mv.to()) == 2,
            check: self.after_unchecked(mv).is_check(),
        })
    }

    /// Whether a legal move is castling.
    #[inline]
    pub fn is_castling(&self, mv: Move) -> bool {
        self.color(self.side_to_move).contains(mv.to())
    }

    /// Whether a legal move captures en passant.
    #[inline]
    pub fn is_en_passant(&self, mv: Move) -> bool {
        self.en_passant == Some(mv.to()) && self.pieces(Pawn).contains(mv.from())
    }

    /// What a legal move captures.
    #[inline]
    pub fn captured(&self, mv: Move) -> Option<PieceKind> {
        if self.color(!self.side_to_move).contains(mv.to()) {
            self.kind_at(mv.to())
        } else {
            self.is_en_passant(mv).then_some(Pawn)
        }
    }

    /// Where the moving piece lands; for castling, the king.
    pub(crate) fn destination(&self, mv: Move) -> Square {
        if self.is_castling(mv) { castled_squares(mv).0 } else { mv.to() }
    }

    /// Adds a piece to a square, or removes it if it is there.
    #[inline(always)]
    pub(super) fn toggle(&mut self, piece: Piece, square: Square) {
        self.kinds[piece.kind.index()] ^= square.bitboard();
        self.colors[piece.color.index()] ^= square.bitboard();
        self.key ^= zobrist::piece(piece, square);
    }

    /// Gives the turn to the other side.
    #[inline(always)]
    fn hand_over(&mut self) {
        self.key ^= zobrist::BLACK_TO_MOVE ^ self.en_passant.take().map_or(0, zobrist::en_passant);
        self.fullmove_number =
            self.fullmove_number.saturating_add(u16::from(self.side_to_move == Color::Black));
        self.side_to_move = !self.side_to_move;
        self.find_checks_and_pins();
    }

    #[inline(always)]
    pub(super) fn find_checks_and_pins(&mut self) {
        let us = self.side_to_move;
        let (king, theirs) = (self.king(us), self.color(!us));
        self.checkers = theirs
            & (attacks::pawn(us, king) & self.pieces(Pawn)
                | attacks::knight(king) & self.pieces(Knight));
        self.pinned = Bitboard::EMPTY;
        let aimed = attacks::bishop(king, theirs) & self.diagonal_sliders()
            | attacks::rook(king, theirs) & self.straight_sliders();
        for slider in aimed & theirs {
            let shields = attacks::between(king, slider) & self.color(us);
            if shields.is_empty() {
                self.checkers |= slider.bitboard();
            } else if !shields.has_several() {
                self.pinned |= shields;
            }
        }
    }
}
