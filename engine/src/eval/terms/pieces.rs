//! The pieces: where they stand, what they reach, and what they threaten.

use super::*;

const CENTRE: Bitboard = Bitboard(0x0000_0018_1800_0000);
/// The second to fourth ranks of the four middle files.
const HOME_GROUND: u64 = 0x3c3c_3c00;

impl Side<'_> {
    /// Tallies each piece by itself, and gathers what they attack.
    #[inline(always)]
    pub(super) fn pieces(&self, groups: &Classical, tally: &mut impl Tally) -> Reach {
        if groups.piece_squares {
            tally.place(Piece::new(self.us, King), self.our_king);
            for pawn in self.our_pawns {
                self.place(Pawn, pawn, tally);
            }
        }
        let mut reach = Reach::default();
        reach.include(Pawn, self.our_pawns.forward(self.us).east());
        reach.include(Pawn, self.our_pawns.forward(self.us).west());
        reach.include(King, attacks::king(self.our_king));
        self.pieces_of_kind(Knight, groups, &mut reach, tally);
        self.pieces_of_kind(Bishop, groups, &mut reach, tally);
        self.pieces_of_kind(Rook, groups, &mut reach, tally);
        self.pieces_of_kind(Queen, groups, &mut reach, tally);
        reach
    }

    #[inline(always)]
    fn pieces_of_kind(
        &self,
        kind: PieceKind,
        groups: &Classical,
        reach: &mut Reach,
        tally: &mut impl Tally,
    ) {
        let (board, us, index) = (self.board, self.us, kind.index() - 1);
        let their_pawn_attacks = attacks::pawns(!us, self.their_pawns);
        let useful = !(their_pawn_attacks | self.stuck_pawns() | self.our_king.bitboard());
        let ring = attacks::king(self.their_king);
        let king_zone = (ring | ring.forward(!us)) & !their_pawn_attacks;
        // A queen in front of a bishop or a rook adds to its force, as does a rook in front of a rook.
        let rooks = if kind == Rook { board.pieces_of(us, Rook) } else { Bitboard::EMPTY };
        let blockers = board.occupied() ^ board.pieces_of(us, Queen) ^ rooks;
        for square in board.pieces_of(us, kind) {
            let seen = match kind {
                Knight => attacks::knight(square),
                Bishop => attacks::bishop(square, blockers),
                Rook => attacks::rook(square, blockers),
                _ => attacks::bishop(square, blockers) | attacks::rook(square, blockers),
            };
            reach.include(kind, seen);
            if groups.piece_squares {
                self.place(kind, square, tally);
            }
            if groups.king_safety {
                let hits = (seen & king_zone).len();
                reach.king_attackers += u32::from(hits > 0);
                reach.king_zone_hits += hits;
                tally.add(KING_ZONE_HITS_BY_KIND + index, hits);
            }
            if groups.mobility {
                let moves = (seen & useful).len();
                tally.add(MOVES_BY_KIND + index, moves);
                tally.add(MOVE_COUNT_BY_KIND + 10 * index + moves.min(9) as usize, 1);
                self.post(kind, square, tally);
            }
        }
    }

    #[inline(always)]
    fn stuck_pawns(&self) -> Bitboard {
        self.our_pawns & self.board.occupied().forward(!self.us)
    }

    /// How well a piece stands among the pawns.
    #[inline(always)]
    fn post(&self, kind: PieceKind, square: Square, tally: &mut impl Tally) {
        let (us, pawns) = (self.us, self.board.pieces(Pawn));
        if let Knight | Bishop = kind {
            let outposts = attacks::pawns(us, self.our_pawns)
                & self.relative(u64::MAX << 24)
                & !beside(ahead(self.their_pawns, !us));
            tally.add_if(OUTPOST_BY_MINOR + usize::from(kind == Bishop), outposts.contains(square));
            tally.add_if(MINOR_BEHIND_PAWN, pawns.forward(!us).contains(square));
        }
        if kind == Bishop {
            let shade =
                if Bitboard::DARK.contains(square) { Bitboard::DARK } else { !Bitboard::DARK };
            tally.add_each(PAWN_ON_BISHOP_SHADE, self.our_pawns & shade);
            tally.add_each(STUCK_PAWN_ON_BISHOP_SHADE, self.stuck_pawns() & shade);
        }
        if kind == Rook {
            let file = Bitboard::file_of(square);
            let term = ROOK_ON_HALF_OPEN_THEN_OPEN_FILE + usize::from(!file.intersects(pawns));
            tally.add_if(term, !file.intersects(self.our_pawns));
        }
    }

    /// The squares that we hold or dispute.
    #[inline(always)]
    pub(super) fn control(&self, ours: &Reach, theirs: &Reach, tally: &mut impl Tally) {
        let safe = !(self.board.color(self.us) | theirs.all);
        for index in 0..4 {
            tally.add_each(SAFE_SQUARES_BY_KIND + index, ours.by_kind[index + 1] & safe);
        }
        tally.add_each(CENTRE_SQUARES, ours.all & CENTRE & !theirs.by(Pawn));
        tally.add_each(CONTESTED_SQUARES, ours.all & theirs.all & !held(theirs, ours));
        let sheltered = ahead(self.our_pawns, !self.us) & self.relative(HOME_GROUND);
        tally.add_each(SPACE, sheltered & !theirs.all);
    }

    #[inline(always)]
    pub(super) fn threats(&self, ours: &Reach, theirs: &Reach, tally: &mut impl Tally) {
        let (board, us) = (self.board, self.us);
        let pieces = board.color(!us) & !self.their_pawns & !board.pieces(King);
        let queens = pieces & board.pieces(Queen);
        let majors = pieces & board.pieces(Rook) | queens;
        let by_minors = ours.by(Knight) | ours.by(Bishop);
        let outranked = [pieces & ours.by(Pawn), majors & by_minors, queens & ours.by(Rook)];
        for (index, victims) in outranked.into_iter().enumerate() {
            tally.add_each(THREAT_BY_PAWN_MINOR_ROOK + index, victims);
        }
        let weak = !held(theirs, ours);
        for (index, attacked) in [by_minors, ours.by(Rook), ours.by(King)].into_iter().enumerate() {
            let term = WEAK_PAWN_THEN_MINOR_BY_MINOR_ROOK_KING + 2 * index;
            tally.add_each(term, attacked & weak & self.their_pawns);
            tally.add_each(term + 1, attacked & weak & pieces & !majors);
        }
        let hanging = ours.all & !theirs.all;
        tally.add_each(HANGING_PAWN_THEN_PIECE, hanging & self.their_pawns);
        tally.add_each(HANGING_PAWN_THEN_PIECE + 1, hanging & pieces);
        let victims = outranked[0] | outranked[1] | outranked[2] | hanging & pieces;
        tally.add_if(SEVERAL_THREATS, victims.has_several());

        let stepped = self.our_pawns.forward(us) & !board.occupied();
        let pushed =
            stepped | (stepped & self.relative(0xff << 16)).forward(us) & !board.occupied();
        let pushed = pushed & !theirs.by(Pawn) & (ours.all | !theirs.all);
        tally.add_each(THREAT_BY_PAWN_PUSH, pieces & attacks::pawns(us, pushed));
        for queen in queens {
            let safe = weak & !board.color(us);
            let by_knight = attacks::knight(queen) & ours.by(Knight);
            let by_slider = attacks::bishop(queen, board.occupied()) & ours.by(Bishop)
                | attacks::rook(queen, board.occupied()) & ours.by(Rook);
            tally.add_each(QUEEN_EXPOSED_TO_KNIGHT_THEN_SLIDER, by_knight & safe);
            tally.add_each(QUEEN_EXPOSED_TO_KNIGHT_THEN_SLIDER + 1, by_slider & safe & ours.twice);
        }
    }
}

/// The squares that a pawn defends, or that are defended twice and attacked once at most.
#[inline(always)]
fn held(defenders: &Reach, attackers: &Reach) -> Bitboard {
    defenders.by(Pawn) | defenders.twice & !attackers.twice
}
