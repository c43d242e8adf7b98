//! Move generation. Checks and pins narrow the target squares, so no move is tried and taken back.

use super::PieceKind::{Knight, Pawn};
use super::play::castled_squares;
use super::{Bitboard, Board, Move, MoveList, PieceKind, Square, attacks};

/// Receives moves a set at a time.
trait Sink {
    /// The moves of one piece, none of them a promotion.
    fn piece(&mut self, from: Square, targets: Bitboard);
    /// Pawn moves that each add `step` to their square. Those to a back rank are promotions.
    fn pawns(&mut self, step: i8, targets: Bitboard);
}

impl Sink for MoveList {
    #[inline(always)]
    fn piece(&mut self, from: Square, targets: Bitboard) {
        for to in targets {
            self.push(Move::new(from, to));
        }
    }

    #[inline(always)]
    fn pawns(&mut self, step: i8, targets: Bitboard) {
        for to in targets & !Bitboard::BACK_RANKS {
            self.push(Move::new(to.offset(-step), to));
        }
        for to in targets & Bitboard::BACK_RANKS {
            for kind in PieceKind::PROMOTIONS {
                self.push(Move::new(to.offset(-step), to).promoting(kind));
            }
        }
    }
}

struct Count(u32);

impl Sink for Count {
    #[inline(always)]
    fn piece(&mut self, _: Square, targets: Bitboard) {
        self.0 += targets.len();
    }

    #[inline(always)]
    fn pawns(&mut self, _: i8, targets: Bitboard) {
        self.0 += targets.len();
        if targets.intersects(Bitboard::BACK_RANKS) {
            self.0 += 3 * (targets & Bitboard::BACK_RANKS).len();
        }
    }
}

/// The moves wanted: those from and to these squares.
#[derive(Clone, Copy)]
struct Wanted {
    from: Bitboard,
    to: Bitboard,
    pawns_to: Bitboard,
}

impl Wanted {
    const ALL: Self = Self::between(Bitboard::FULL, Bitboard::FULL);

    const fn between(from: Bitboard, to: Bitboard) -> Self {
        Self { from, to, pawns_to: to }
    }
}

impl Board {
    /// The legal moves, always in the same order.
    #[inline]
    pub fn legal_moves(&self) -> MoveList {
        self.list::<true>(Wanted::ALL)
    }

    /// The legal moves that start on one of the squares `from` and end on one of `to`.
    pub(crate) fn legal_moves_between(&self, from: Bitboard, to: Bitboard) -> MoveList {
        self.list::<true>(Wanted::between(from, to))
    }

    /// The legal captures and promotions.
    pub fn tactical_moves(&self) -> MoveList {
        let to = self.color(!self.side_to_move);
        let en_passant = self.en_passant.map_or(Bitboard::EMPTY, Square::bitboard);
        self.list::<true>(Wanted {
            from: Bitboard::FULL,
            to,
            pawns_to: to | en_passant | Bitboard::BACK_RANKS,
        })
    }

    /// The legal moves, and those that fail only because they leave the king in check. Castling
    /// is listed only when it is legal.
    pub fn pseudo_legal_moves(&self) -> MoveList {
        self.list::<false>(Wanted::ALL)
    }

    /// How many moves are legal. This is faster than listing them.
    #[inline]
    pub fn count_legal_moves(&self) -> u32 {
        let mut count = Count(0);
        self.generate::<true>(Wanted::ALL, &mut count);
        count.0
    }

    /// Most positions have a pawn that may step forward, which takes no table to see.
    pub(crate) fn has_legal_move(&self) -> bool {
        let steps =
            (self.pieces_of(self.side_to_move, Pawn) & !self.pinned).forward(self.side_to_move);
        !self.is_check() && steps.intersects(!self.occupied()) || self.count_legal_moves() > 0
    }

    /// Whether a move, any at all, is legal here.
    pub fn is_legal(&self, mv: Move) -> bool {
        self.legal_moves_between(mv.from().bitboard(), mv.to().bitboard()).contains(&mv)
    }

    #[inline(always)]
    fn list<const LEGAL: bool>(&self, wanted: Wanted) -> MoveList {
        let mut list = MoveList::new();
        self.generate::<LEGAL>(wanted, &mut list);
        list
    }

    #[inline(always)]
    fn generate<const LEGAL: bool>(&self, wanted: Wanted, sink: &mut impl Sink) {
        let us = self.side_to_move;
        let (king, occupied) = (self.king(us), self.occupied());
        let movers = self.color(us) & wanted.from;
        if movers.contains(king) {
            self.king_moves::<LEGAL>(wanted.to, sink);
        }
        if let Some(target) = self.en_passant.filter(|&target| wanted.pawns_to.contains(target)) {
            for from in attacks::pawn(!us, target) & movers & self.pieces(Pawn) {
                if !LEGAL || self.en_passant_is_safe(from, target) {
                    sink.piece(from, target.bitboard());
                }
            }
        }

        let allowed = match self.checkers.first() {
            Some(_) if LEGAL && self.checkers.has_several() => return,
            Some(checker) if LEGAL => attacks::between(king, checker) | self.checkers,
            _ => !self.color(us),
        };
        let pinned = if LEGAL { self.pinned } else { Bitboard::EMPTY };
        let pawns = movers & self.pieces(Pawn);
        self.pawn_moves(pawns & !pinned, allowed & wanted.pawns_to, sink);
        for pawn in pawns & pinned {
            self.pawn_moves(
                pawn.bitboard(),
                allowed & wanted.pawns_to & attacks::line(king, pawn),
                sink,
            );
        }

        let targets = allowed & wanted.to;
        let targets_from = |from| {
            if pinned.contains(from) { targets & attacks::line(king, from) } else { targets }
        };
        for from in movers & self.pieces(Knight) & !pinned {
            sink.piece(from, attacks::knight(from) & targets);
        }
        for from in movers & self.diagonal_sliders() {
            sink.piece(from, attacks::bishop(from, occupied) & targets_from(from));
        }
        for from in movers & self.straight_sliders() {
            sink.piece(from, attacks::rook(from, occupied) & targets_from(from));
        }
    }

    #[inline(always)]
    fn pawn_moves(&self, pawns: Bitboard, targets: Bitboard, sink: &mut impl Sink) {
        let us = self.side_to_move;
        let (step, empty, prey) = (us.pawn_step(), !self.occupied(), self.color(!us) & targets);
        let ahead = pawns.forward(us);
        let third_rank = Bitboard::rank_of(Square::A3.relative_to(us));
        sink.pawns(step - 1, ahead.west() & prey);
        sink.pawns(step + 1, ahead.east() & prey);
        sink.pawns(step, ahead & empty & targets);
        sink.pawns(2 * step, (ahead & empty & third_rank).forward(us) & empty & targets);
    }

    #[inline(always)]
    fn king_moves<const LEGAL: bool>(&self, wanted: Bitboard, sink: &mut impl Sink) {
        let us = self.side_to_move;
        let king = self.king(us);
        let without_king = self.occupied() ^ king.bitboard();
        let mut targets = Bitboard::EMPTY;
        for to in attacks::king(king) & !self.color(us) & wanted {
            if !LEGAL || self.attackers_through(to, !us, without_king).is_empty() {
                targets |= to.bitboard();
            }
        }
        for rook in self.castling_rooks & self.color(us) & wanted {
            if self.can_castle(king, rook) {
                targets |= rook.bitboard();
            }
        }
        sink.piece(king, targets);
    }

    #[inline]
    fn can_castle(&self, king: Square, rook: Square) -> bool {
        let (king_to, rook_to) = castled_squares(Move::new(king, rook));
        let king_path = attacks::between(king, king_to) | king_to.bitboard();
        let rook_path = attacks::between(rook, rook_to) | rook_to.bitboard();
        // In Chess960 the rook may be all that shields the king's new square, so it is lifted too.
        let others = self.occupied() ^ king.bitboard() ^ rook.bitboard();
        !self.is_check()
            && !others.intersects(king_path | rook_path)
            && king_path
                .into_iter()
                .all(|square| self.attackers_through(square, !self.side_to_move, others).is_empty())
    }

    /// Whether a pawn of the side to move may take the pawn that has just passed `target`.
    #[inline]
    pub(super) fn can_capture_en_passant(&self, target: Square) -> bool {
        let us = self.side_to_move;
        let takers = attacks::pawn(!us, target) & self.pieces_of(us, Pawn);
        takers.into_iter().any(|from| self.en_passant_is_safe(from, target))
    }

    /// Two pawns leave their squares at once, which pins do not describe: look at the result.
    fn en_passant_is_safe(&self, from: Square, target: Square) -> bool {
        let us = self.side_to_move;
        let victim = target.bitboard().forward(!us);
        let occupied = self.occupied() ^ from.bitboard() ^ victim | target.bitboard();
        (self.attackers_through(self.king(us), !us, occupied) & !victim).is_empty()
    }
}
