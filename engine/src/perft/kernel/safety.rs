//! Finds the checks, pins and attacked squares that limit our moves, for one position in each lane.

use super::rays::{Line, Rays, knight_attacks, neighbours, union};
use crate::perft::geometry::{
    Castling, EAST, NORTH, Piece, RANK_3, SOUTH, WEST, castlings, pawn_attacks, step,
};
use crate::perft::lanes::Lanes;
use crate::perft::position::Position;

pub(super) struct Safety<L> {
    pub(super) king: L,
    pub(super) checkers: L,
    /// The squares on which the king would be in check.
    pub(super) danger: L,
    /// Where a piece other than the king may land.
    pub(super) allowed: L,
    pub(super) unpinned: L,
    /// The pieces that may move along each line: those not pinned along another.
    pub(super) movers: [L; 4],
}

impl<L: Lanes> Safety<L> {
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn of(position: &Position<L>, rays: &Rays<L>) -> Self {
        let &Position { us, them, pawns, knights, .. } = position;
        let king = position.kings() & us;
        let mut danger = pawn_attacks(pawns & them, SOUTH)
            | knight_attacks(knights & them)
            | neighbours(position.kings() & them);
        // The checkers, and the squares between them and the king.
        let mut checks =
            (pawn_attacks(king, NORTH) & pawns | knight_attacks(king) & knights) & them;
        let pins = Line::each(
            #[inline(always)]
            |line| {
                let sliders = line.sliders(position) & them;
                if !sliders.any() {
                    return sliders;
                }
                let (ahead, behind) = (rays.cast(king, line, 1), rays.cast(king, line, -1));
                let from_ahead = rays.cast(sliders, line, -1);
                let from_behind = rays.cast(sliders, line, 1);
                // The king cannot hide behind itself.
                let shadow = behind.given(from_ahead & king) | ahead.given(from_behind & king);
                danger = danger | from_ahead | from_behind | shadow;
                checks = checks | ahead.given(from_ahead & king) | behind.given(from_behind & king);
                (ahead & from_ahead | behind & from_behind) & us
            },
        );
        let checkers = checks & them;
        let answers = checks.unless(checkers.without_lowest());
        let unpinned = us ^ union(pins);
        let movers = Line::each(
            #[inline(always)]
            |line| unpinned | pins[line as usize],
        );
        Self { king, checkers, danger, allowed: (!us).unless(checkers) | answers, unpinned, movers }
    }

    /// The targets of each of `PAWN_STEPS`, promotions included and en passant left out.
    #[inline(always)]
    pub(super) fn pawn_targets(&self, position: &Position<L>) -> [L; 4] {
        let [file, _, rising, falling] = self.movers;
        let (pawns, empty) = (position.pawns, !position.occupied());
        let pushes = (pawns & file).shift(NORTH) & empty;
        [
            pushes & self.allowed,
            (pushes & L::splat(RANK_3)).shift(NORTH) & empty & self.allowed,
            step(pawns & falling, NORTH + WEST) & position.them & self.allowed,
            step(pawns & rising, NORTH + EAST) & position.them & self.allowed,
        ]
    }

    /// The rooks that can castle.
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn castling_rooks(&self, position: &Position<L>) -> L {
        let [short, long] = castlings(self.king, position.rights);
        // In Chess960 the rook may be all that shields the king's target, and is then pinned.
        (self.castling_rook(short, position) | self.castling_rook(long, position)) & self.unpinned
    }

    #[inline(always)]
    fn castling_rook(&self, way: Castling<L>, position: &Position<L>) -> L {
        way.rook.unless(way.clear & position.occupied() | way.safe & self.danger)
    }

    /// The pawns that can capture en passant.
    ///
    /// The last move must really have been the double push. Then the capture blocks no check, and
    /// taking the pawn away can expose our king only along the rank.
    #[inline(always)]
    pub(super) fn en_passant_capturers(&self, position: &Position<L>) -> L {
        let victim = position.en_passant().shift(SOUTH) & self.allowed;
        let [_, _, rising, falling] = self.movers;
        let capturers =
            (step(victim, WEST) & rising | step(victim, EAST) & falling) & position.pawns;
        // Of two capturers, one stays on the rank.
        let gone = capturers.unless(capturers.without_lowest()) | victim;
        let rays = Rays::over(!position.occupied() | gone);
        let sight = rays.along(Piece::Rook, self.king, Line::Rank);
        capturers.unless(sight & position.straight & position.them)
    }
}
