//! The kings: our own shelter, and our attack on theirs.

use super::*;

impl Side<'_> {
    /// The nearest pawns of each side on the three files in front of our king.
    #[inline(always)]
    pub(super) fn shelter(&self, tally: &mut impl Tally) {
        let (board, us, king) = (self.board, self.us, self.our_king);
        tally.add_if(KING_FILE_WITHOUT_PAWN, !Bitboard::file_of(king).intersects(self.our_pawns));
        tally.add_if(CASTLING_RIGHT, board.castling_rooks().intersects(board.color(us)));
        let centre = Square::at(king.file().clamp(1, 6), king.rank()).unwrap_or(king).bitboard();
        for base in centre | beside(centre) {
            let front = ahead(base.bitboard(), us) | base.bitboard();
            let shield = self.nearest_rank(self.our_pawns & front);
            let stormer = self.nearest_rank(self.their_pawns & front);
            tally.add(SHELTER_BY_FILE_AND_RANK + 7 * from_edge(base) + shield, 1);
            let blocked = shield > 0 && stormer == shield + 1;
            let open_storm = STORM_BY_FILE_AND_RANK + 7 * from_edge(base);
            tally.add(if blocked { BLOCKED_STORM_BY_RANK } else { open_storm } + stormer, 1);
        }
    }

    /// The rank of the pawn nearest to our home, counted from there; 0 if there is none.
    #[inline(always)]
    fn nearest_rank(&self, pawns: Bitboard) -> usize {
        self.relative(pawns.0).0.trailing_zeros() as usize / 8 % 8
    }

    #[inline(always)]
    pub(super) fn king_attack(&self, ours: &Reach, theirs: &Reach, tally: &mut impl Tally) {
        let (board, us, king) = (self.board, self.us, self.their_king);
        let ring = theirs.by(King);
        // A king or a queen cannot recapture a piece that is protected.
        let weak = ours.all & !theirs.twice & (!theirs.all | ring | theirs.by(Queen));
        let safe = !board.color(us) & (!theirs.all | weak & ours.twice);
        let (diagonal, straight) =
            (attacks::bishop(king, board.occupied()), attacks::rook(king, board.occupied()));
        let mut pressure = ours.king_zone_hits + 2 * ours.king_attackers + self.pins(tally);
        for (index, lines) in
            [attacks::knight(king), diagonal, straight, diagonal | straight].into_iter().enumerate()
        {
            let checks = lines & ours.by_kind[index + 1];
            let is_safe = checks.intersects(safe);
            tally.add_if(SAFE_CHECK_BY_KIND + index, is_safe);
            tally.add_if(UNSAFE_CHECK, index < 3 && checks.intersects(!safe & !board.color(us)));
            pressure += 4 * u32::from(is_safe);
        }
        if board.pieces_of(us, Queen).is_empty() {
            return;
        }
        let wide = ring | beside(ring);
        let flank = wide | wide.forward(!us) | wide.forward(!us).forward(!us);
        let flank_attack = (flank & ours.all).len() + (flank & ours.twice).len();
        tally.add(FLANK_ATTACK_THEN_DEFENCE, flank_attack);
        tally.add_each(FLANK_ATTACK_THEN_DEFENCE + 1, flank & theirs.twice);
        tally.add_each(LINES_TO_KING, (diagonal | straight) & !board.color(!us));
        if ours.king_attackers > 0 {
            tally.add(ATTACKERS_WITH_QUEEN + ours.king_attackers.min(5) as usize - 1, 1);
            tally.add_each(WEAK_KING_SQUARE, ring & weak);
            let flights = (ring & !board.color(!us) & !ours.all).len();
            tally.add(FLIGHT_SQUARES_BY_COUNT + flights.min(4) as usize, 1);
            // Attackers, weak squares and missing pawns are worth more together than apart.
            let cover = self.their_pawns & (ring | ring.forward(!us));
            pressure += 2 * (ring & weak).len() + 2 * 3u32.saturating_sub(cover.len());
            pressure += flank_attack / 4;
            tally.add(PRESSURE_SQUARED, pressure.min(40).pow(2) / 32);
            tally.add(PRESSURE_BY_LEVEL + (pressure / 3).min(11) as usize, 1);
        }
    }

    /// Tallies the lone pieces between our sliders and their king, and gives their number.
    #[inline(always)]
    fn pins(&self, tally: &mut impl Tally) -> u32 {
        let (board, king) = (self.board, self.their_king);
        let queens = board.pieces(Queen);
        let aimed = attacks::bishop(king, Bitboard::EMPTY) & (board.pieces(Bishop) | queens)
            | attacks::rook(king, Bitboard::EMPTY) & (board.pieces(Rook) | queens);
        let mut lone = Bitboard::EMPTY;
        for slider in aimed & board.color(self.us) {
            let shields = attacks::between(king, slider) & board.occupied();
            lone |= if shields.has_several() { Bitboard::EMPTY } else { shields & !self.our_pawns };
        }
        tally.add_each(PINNED_PAWN_THEN_PIECE, lone & self.their_pawns);
        tally
            .add_each(PINNED_PAWN_THEN_PIECE + 1, lone & board.color(!self.us) & !self.their_pawns);
        tally.add_each(DISCOVERED_CHECK, lone & board.color(self.us));
        lone.len()
    }
}
