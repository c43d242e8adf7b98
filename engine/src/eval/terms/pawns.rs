//! The pawns: weak, connected and passed.

use super::*;

impl Side<'_> {
    #[inline(always)]
    pub(super) fn pawn_structure(&self, ours: &Reach, theirs: &Reach, tally: &mut impl Tally) {
        let (us, pawns) = (self.us, self.our_pawns);
        let (front, rear) = (ahead(pawns, us), ahead(pawns, !us));
        let opposed = ahead(self.their_pawns, !us);
        let isolated = pawns & !beside(front | rear | pawns);
        let backward = pawns & !beside(front | pawns) & !isolated & theirs.by(Pawn).forward(!us);
        tally.add_each(ISOLATED, isolated);
        tally.add_each(DOUBLED, pawns & rear);
        tally.add_each(BACKWARD, backward);
        tally.add_each(WEAK_ON_OPEN_FILE, (isolated | backward) & !opposed);
        tally.add_each(SUPPORTED, pawns & ours.by(Pawn));
        tally.add_each(MOBILE_PAWN, pawns.forward(us) & !self.board.occupied());
        for pawn in pawns & pawns.east() {
            tally.add(SIDE_BY_SIDE_BY_RANK + self.steps_made(pawn), 1);
        }
        let leaders = pawns & !(opposed | rear);
        // A candidate has a neighbour to trade for the pawn that watches its path.
        for pawn in leaders & beside(opposed) & (beside(pawns) | ours.by(Pawn)) {
            tally.add(CANDIDATE_BY_RANK + self.steps_made(pawn), 1);
        }
        for pawn in leaders & !beside(opposed) {
            self.passed_pawn(pawn, ours, theirs, tally);
        }
    }

    #[inline(always)]
    fn steps_made(&self, pawn: Square) -> usize {
        usize::from(pawn.relative_to(self.us).rank() - 1)
    }

    #[inline(always)]
    fn passed_pawn(&self, pawn: Square, ours: &Reach, theirs: &Reach, tally: &mut impl Tally) {
        let (board, us, steps) = (self.board, self.us, self.steps_made(pawn));
        let Some(next) = pawn.bitboard().forward(us).first() else { return };
        let (path, obstacles) = (ahead(pawn.bitboard(), us), board.occupied() | theirs.all);
        tally.add(PASSED_BY_RANK + steps, 1);
        tally.add(PASSED_BY_FILE + from_edge(pawn), 1);
        tally.add_if(BLOCKADED_BY_RANK + steps, board.color(!us).contains(next));
        tally.add_if(FREE_TO_ADVANCE_BY_RANK + steps, !obstacles.contains(next));
        tally.add_if(FREE_TO_PROMOTE_BY_RANK + steps, !obstacles.intersects(path));
        tally.add_if(ESCORTED_BY_RANK + steps, (ours.all & !board.occupied()).contains(next));
        tally.add_if(PROTECTED_PASSER, (ours.by(Pawn) | beside(self.our_pawns)).contains(pawn));
        let rooks = ahead(pawn.bitboard(), !us) & board.pieces(Rook);
        tally.add_if(OWN_THEN_ENEMY_ROOK_BEHIND, rooks.intersects(board.color(us)));
        tally.add_if(OWN_THEN_ENEMY_ROOK_BEHIND + 1, rooks.intersects(board.color(!us)));
        tally.add(OWN_KING_DISTANCE_BY_RANK + steps, self.our_king.distance(next).min(5).into());
        tally
            .add(ENEMY_KING_DISTANCE_BY_RANK + steps, self.their_king.distance(next).min(5).into());
        if !(board.color(!us) ^ self.their_pawns).has_several() {
            let goal = Square::at(pawn.file(), 7).unwrap_or(pawn).relative_to(us);
            let head_start = u8::from(board.side_to_move() != us);
            let outruns = (6 - steps as u8).min(5) + head_start < self.their_king.distance(goal);
            tally.add_if(UNSTOPPABLE, outruns && !path.intersects(board.occupied()));
        }
    }
}
