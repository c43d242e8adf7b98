//! The terms of the classical evaluation: how often each applies to one side of a position.
//!
//! The `tune_evaluation` example includes this file to fit the weights, so it uses only the crate's
//! public items.

use crate::PieceKind::{Bishop, King, Knight, Pawn, Queen, Rook};
use crate::eval::Classical;
use crate::{Bitboard, Board, Color, Piece, PieceKind, Square, attacks};

/// Gives each group of terms the index of its first weight.
macro_rules! groups {
    ($($name:ident: $len:expr,)*) => {
        groups!(@at 0; $($name: $len,)*);
        /// Each group's name and length.
        #[allow(dead_code, reason = "the tuner labels the weights with it")]
        pub(super) const GROUPS: &[(&str, usize)] = &[$((stringify!($name), $len)),*];
    };
    (@at $start:expr; $name:ident: $len:expr, $($rest:tt)*) => {
        const $name: usize = $start;
        groups!(@at $name + $len; $($rest)*);
    };
    (@at $start:expr;) => {};
}

groups! {
    MATERIAL: 5,
    BISHOP_PAIR: 1,
    TEMPO: 1,
    RANK_BY_KIND: 6 * 8,
    FILE_BY_KIND: 6 * 4,
    SQUARE_BY_KIND: 6 * 32,
    MOVES_BY_KIND: 4,
    FEW_MOVES_BY_KIND: 4 * 4,
    OUTPOST_BY_MINOR: 2,
    MINOR_BEHIND_PAWN: 1,
    PAWN_ON_BISHOP_SHADE: 1,
    ROOK_ON_HALF_OPEN_THEN_OPEN_FILE: 2,
    THREAT_BY_PAWN_MINOR_ROOK: 3,
    THREAT_BY_PAWN_PUSH: 1,
    HANGING_PAWN_THEN_PIECE: 2,
    ISOLATED: 1,
    DOUBLED: 1,
    BACKWARD: 1,
    SUPPORTED: 1,
    SIDE_BY_SIDE_BY_RANK: 6,
    PASSED_BY_RANK: 6,
    FREE_TO_ADVANCE_BY_RANK: 6,
    OWN_KING_DISTANCE_BY_RANK: 6,
    ENEMY_KING_DISTANCE_BY_RANK: 6,
    UNSTOPPABLE: 1,
    SHELTER_BY_DISTANCE: 4,
    STORM_BY_DISTANCE: 4,
    KING_ZONE_HITS_BY_KIND: 4,
    SAFE_CHECK_BY_KIND: 4,
    WEAK_KING_SQUARE: 1,
    ATTACKERS_WITH_QUEEN: 5,
    PRESSURE_SQUARED: 1,
    KING_FILE_WITHOUT_PAWN: 1,
    CASTLING_RIGHT: 1,
}

/// How many terms there are.
pub(super) const COUNT: usize = {
    let (mut count, mut group) = (0, 0);
    while group < GROUPS.len() {
        count += GROUPS[group].1;
        group += 1;
    }
    count
};

/// The [`phase`] of the start position.
pub(super) const FULL_PHASE: i32 = 24;

/// How much of the middlegame is left, judged by the pieces.
pub(super) fn phase(board: &Board) -> i32 {
    let minors = (board.pieces(Knight) | board.pieces(Bishop)).len();
    FULL_PHASE.min((minors + 2 * board.pieces(Rook).len() + 4 * board.pieces(Queen).len()) as i32)
}

/// A white piece's entry in its piece-square table is the sum of these terms. Squares share the
/// first two, so few games are enough to fit them. The tables are symmetric about the centre.
pub(super) const fn placement(kind: PieceKind, square: Square) -> [usize; 3] {
    let (kind, rank, file) = (kind.index(), square.rank() as usize, square.file() as usize);
    let file = if file < 4 { file } else { 7 - file };
    [
        RANK_BY_KIND + kind * 8 + rank,
        FILE_BY_KIND + kind * 4 + file,
        SQUARE_BY_KIND + kind * 32 + rank * 4 + file,
    ]
}

/// Receives the terms that apply.
pub(super) trait Tally {
    fn add(&mut self, term: usize, count: u32);

    fn place(&mut self, piece: Piece, square: Square) {
        for term in placement(piece.kind, square.relative_to(piece.color)) {
            self.add(term, 1);
        }
    }

    /// Adds a term once for each of a set of squares that is usually empty.
    #[inline(always)]
    fn add_each(&mut self, term: usize, squares: Bitboard) {
        squares.into_iter().for_each(|_| self.add(term, 1));
    }
}

/// Tallies the terms of the side `us`.
#[inline(always)]
pub(super) fn tally(groups: &Classical, board: &Board, us: Color, tally: &mut impl Tally) {
    for kind in PieceKind::ALL {
        for square in board.pieces_of(us, kind) {
            if kind != King {
                tally.add(MATERIAL + kind.index(), 1);
            }
            if groups.piece_squares {
                tally.place(Piece::new(us, kind), square);
            }
        }
    }
    tally.add(BISHOP_PAIR, board.pieces_of(us, Bishop).has_several().into());
    tally.add(TEMPO, (board.side_to_move() == us).into());

    let side = Side::new(board, us);
    let reach = side.pieces(groups, tally);
    if groups.mobility {
        side.threats(&reach, tally);
    }
    if groups.king_safety {
        side.shelter(tally);
        side.king_attack(&reach, tally);
    }
    if groups.pawn_structure {
        side.pawn_structure(tally);
    }
}

/// The squares ahead of `squares`, as the pawns of `color` move.
#[inline(always)]
fn ahead(squares: Bitboard, color: Color) -> Bitboard {
    let fill = |set: u64, by: u32| set | if color == Color::White { set << by } else { set >> by };
    Bitboard([8, 16, 32].into_iter().fold(squares.forward(color).0, fill))
}

#[inline(always)]
fn beside(squares: Bitboard) -> Bitboard {
    squares.east() | squares.west()
}

/// What one side's pieces attack.
#[derive(Default)]
struct Reach {
    by_kind: [Bitboard; 6],
    all: Bitboard,
    twice: Bitboard,
    king_attackers: usize,
    king_zone_hits: u32,
}

/// A position as one side sees it.
struct Side<'a> {
    board: &'a Board,
    us: Color,
    our_pawns: Bitboard,
    their_pawns: Bitboard,
    our_pawn_attacks: Bitboard,
    their_pawn_attacks: Bitboard,
    their_king: Square,
}

impl<'a> Side<'a> {
    #[inline(always)]
    fn new(board: &'a Board, us: Color) -> Self {
        let (our_pawns, their_pawns) = (board.pieces_of(us, Pawn), board.pieces_of(!us, Pawn));
        Self {
            board,
            us,
            our_pawns,
            their_pawns,
            our_pawn_attacks: attacks::pawns(us, our_pawns),
            their_pawn_attacks: attacks::pawns(!us, their_pawns),
            their_king: board.king(!us),
        }
    }

    /// Whether something other than their king defends a square.
    #[inline(always)]
    fn is_guarded(&self, square: Square) -> bool {
        self.board.attackers(square, !self.us).intersects(!self.their_king.bitboard())
    }

    #[inline(always)]
    fn pieces(&self, groups: &Classical, tally: &mut impl Tally) -> Reach {
        let (board, us) = (self.board, self.us);
        let stuck_pawns = self.our_pawns & board.occupied().forward(!us);
        let useful = !(self.their_pawn_attacks | stuck_pawns | board.pieces_of(us, King));
        let ring = attacks::king(self.their_king);
        let king_zone = (ring | ring.forward(!us)) & !self.their_pawn_attacks;
        let by_king = attacks::king(board.king(us));
        let mut reach = Reach {
            all: self.our_pawn_attacks | by_king,
            twice: self.our_pawn_attacks & by_king,
            ..Reach::default()
        };
        for (index, kind) in [Knight, Bishop, Rook, Queen].into_iter().enumerate() {
            for square in board.pieces_of(us, kind) {
                // A queen in front of a bishop or a rook adds to its force.
                let blockers = board.occupied() ^ board.pieces_of(us, Queen);
                let seen = attacks::piece(Piece::new(us, kind), square, blockers);
                reach.by_kind[kind.index()] |= seen;
                reach.twice |= reach.all & seen;
                reach.all |= seen;
                if groups.king_safety && seen.intersects(king_zone) {
                    reach.king_attackers += 1;
                    reach.king_zone_hits += (seen & king_zone).len();
                    tally.add_each(KING_ZONE_HITS_BY_KIND + index, seen & king_zone);
                }
                if groups.mobility {
                    let moves = (seen & useful).len();
                    tally.add(MOVES_BY_KIND + index, moves);
                    tally.add(
                        FEW_MOVES_BY_KIND + 4 * index + moves as usize % 4,
                        (moves < 4).into(),
                    );
                    self.post(kind, square, tally);
                }
            }
        }
        reach
    }

    /// How well a piece stands among the pawns.
    #[inline(always)]
    fn post(&self, kind: PieceKind, square: Square, tally: &mut impl Tally) {
        let pawns = self.board.pieces(Pawn);
        if let Knight | Bishop = kind {
            let outpost = self.our_pawn_attacks.contains(square)
                && square.relative_to(self.us).rank() >= 3
                && !beside(ahead(square.bitboard(), self.us)).intersects(self.their_pawns);
            tally.add(OUTPOST_BY_MINOR + usize::from(kind == Bishop), outpost.into());
            tally.add(MINOR_BEHIND_PAWN, pawns.forward(!self.us).contains(square).into());
        }
        if kind == Bishop {
            let shade =
                if Bitboard::DARK.contains(square) { Bitboard::DARK } else { !Bitboard::DARK };
            tally.add(PAWN_ON_BISHOP_SHADE, (self.our_pawns & shade).len());
        }
        let file = Bitboard::file_of(square);
        if kind == Rook && !file.intersects(self.our_pawns) {
            tally.add(ROOK_ON_HALF_OPEN_THEN_OPEN_FILE + usize::from(!file.intersects(pawns)), 1);
        }
    }

    #[inline(always)]
    fn threats(&self, reach: &Reach, tally: &mut impl Tally) {
        let (board, us) = (self.board, self.us);
        let their_pieces = board.color(!us) & !self.their_pawns & !board.pieces(King);
        let their_queens = their_pieces & board.pieces(Queen);
        let their_majors = their_pieces & board.pieces(Rook) | their_queens;
        let by_minors = reach.by_kind[Knight.index()] | reach.by_kind[Bishop.index()];
        tally.add_each(THREAT_BY_PAWN_MINOR_ROOK, their_pieces & self.our_pawn_attacks);
        tally.add_each(THREAT_BY_PAWN_MINOR_ROOK + 1, their_majors & by_minors);
        tally.add_each(THREAT_BY_PAWN_MINOR_ROOK + 2, their_queens & reach.by_kind[Rook.index()]);
        let pushed =
            self.our_pawns.forward(us) & !board.occupied() & !self.their_pawn_attacks & reach.all;
        tally.add_each(THREAT_BY_PAWN_PUSH, their_pieces & attacks::pawns(us, pushed));
        let guarded = self.their_pawn_attacks | attacks::king(self.their_king);
        for square in (their_pieces | self.their_pawns) & reach.all & !guarded {
            let term = HANGING_PAWN_THEN_PIECE + usize::from(their_pieces.contains(square));
            tally.add(term, (!self.is_guarded(square)).into());
        }
    }

    /// The nearest pawns of each side on the three files in front of our king.
    #[inline(always)]
    fn shelter(&self, tally: &mut impl Tally) {
        let king = self.board.king(self.us);
        let centre = Square::at(king.file().clamp(1, 6), king.rank()).unwrap_or(king).bitboard();
        tally.add(
            KING_FILE_WITHOUT_PAWN,
            (!Bitboard::file_of(king).intersects(self.our_pawns)).into(),
        );
        tally.add(
            CASTLING_RIGHT,
            self.board.castling_rooks().intersects(self.board.color(self.us)).into(),
        );
        for base in centre | beside(centre) {
            let front = ahead(base.bitboard(), self.us) | base.bitboard();
            for (term, pawns) in
                [(SHELTER_BY_DISTANCE, self.our_pawns), (STORM_BY_DISTANCE, self.their_pawns)]
            {
                let pawns = pawns & front;
                if let Some(nearest) =
                    if self.us == Color::White { pawns.first() } else { pawns.last() }
                {
                    tally.add(
                        term + usize::from(nearest.rank().abs_diff(king.rank()).clamp(1, 4) - 1),
                        1,
                    );
                }
            }
        }
    }

    #[inline(always)]
    fn king_attack(&self, reach: &Reach, tally: &mut impl Tally) {
        let (board, king) = (self.board, self.their_king);
        let ring = attacks::king(king);
        let open = !(board.color(self.us) | self.their_pawn_attacks | ring & !reach.twice);
        let (diagonal, straight) =
            (attacks::bishop(king, board.occupied()), attacks::rook(king, board.occupied()));
        let mut pressure = reach.king_zone_hits + 2 * reach.king_attackers as u32;
        for (index, checks) in
            [attacks::knight(king), diagonal, straight, diagonal | straight].into_iter().enumerate()
        {
            let mut checks = (checks & reach.by_kind[index + 1] & open).into_iter();
            let safe = u32::from(checks.any(|square| !self.is_guarded(square)));
            tally.add(SAFE_CHECK_BY_KIND + index, safe);
            pressure += 4 * safe;
        }
        if reach.king_attackers > 0 && !board.pieces_of(self.us, Queen).is_empty() {
            tally.add(ATTACKERS_WITH_QUEEN + reach.king_attackers.min(5) - 1, 1);
            for square in ring & reach.all & !self.their_pawn_attacks {
                let weak = u32::from(!self.is_guarded(square));
                tally.add(WEAK_KING_SQUARE, weak);
                pressure += 2 * weak;
            }
            // Attackers, weak squares and missing pawns are worth more together than apart.
            let cover = self.their_pawns & (ring | ring.forward(!self.us));
            pressure += 2 * 3u32.saturating_sub(cover.len());
            tally.add(PRESSURE_SQUARED, pressure.min(32).pow(2) / 32);
        }
    }

    #[inline(always)]
    fn pawn_structure(&self, tally: &mut impl Tally) {
        let (us, pawns) = (self.us, self.our_pawns);
        let (front, rear) = (ahead(pawns, us), ahead(pawns, !us));
        let isolated = pawns & !beside(front | rear | pawns);
        let unsupportable = pawns & !beside(front | pawns) & !isolated;
        tally.add_each(ISOLATED, isolated);
        tally.add_each(DOUBLED, pawns & rear);
        tally.add_each(BACKWARD, unsupportable & self.their_pawn_attacks.forward(!us));
        tally.add(SUPPORTED, (pawns & self.our_pawn_attacks).len());
        for pawn in pawns & pawns.east() {
            tally.add(SIDE_BY_SIDE_BY_RANK + usize::from(pawn.relative_to(us).rank() - 1), 1);
        }
        let watched = ahead(self.their_pawns, !us);
        for pawn in pawns & !(watched | beside(watched) | rear) {
            self.passed_pawn(pawn, tally);
        }
    }

    fn passed_pawn(&self, pawn: Square, tally: &mut impl Tally) {
        let (board, us) = (self.board, self.us);
        let Some(next) = pawn.bitboard().forward(us).first() else { return };
        let rank = pawn.relative_to(us).rank();
        let by_rank = usize::from(rank - 1);
        let free = !board.occupied().contains(next) && board.attackers(next, !us).is_empty();
        tally.add(PASSED_BY_RANK + by_rank, 1);
        tally.add(FREE_TO_ADVANCE_BY_RANK + by_rank, free.into());
        tally.add(OWN_KING_DISTANCE_BY_RANK + by_rank, board.king(us).distance(next).min(5).into());
        tally.add(
            ENEMY_KING_DISTANCE_BY_RANK + by_rank,
            self.their_king.distance(next).min(5).into(),
        );
        if !(board.color(!us) ^ self.their_pawns).has_several() {
            let goal = Square::at(pawn.file(), 7).unwrap_or(pawn).relative_to(us);
            let head_start = u8::from(board.side_to_move() != us);
            let outruns = (7 - rank).min(5) + head_start < self.their_king.distance(goal);
            tally.add(
                UNSTOPPABLE,
                (outruns && !ahead(pawn.bitboard(), us).intersects(board.occupied())).into(),
            );
        }
    }
}
