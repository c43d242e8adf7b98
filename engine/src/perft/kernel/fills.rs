//! The vector kernel: counts the legal moves of one position in each lane, with no lookups and no
//! loop over pieces.
//!
//! Rays are occluded fills (Kogge-Stone) of whole sets of sliders. In one direction the rays of
//! different pieces never overlap, so the size of the filled set is the exact number of moves. The
//! same holds for each knight's jump and each kind of pawn move. En passant is not handled here.

use super::lanes::Vector;
use crate::perft::geometry::{
    EAST, FILE_A, JUMPS, NORTH, RANK_3, RANK_7, RANK_8, SOUTH, WEST, castlings, landing,
    pawn_attacks, step,
};

/// The fields of a `Position`, a position to a lane.
pub(super) struct Boards<V> {
    pub(super) us: V,
    pub(super) them: V,
    pub(super) pawns: V,
    pub(super) knights: V,
    pub(super) diagonal: V,
    pub(super) straight: V,
    pub(super) rights: V,
}

/// The number of legal moves in each lane.
#[inline(always)]
pub(super) fn count_moves_by_fills<V: Vector>(boards: &Boards<V>) -> V {
    let &Boards { us, them, pawns, knights, diagonal, straight, rights } = boards;
    let (zero, empty) = (V::splat(0), !(us | them));
    let kings = !(empty | pawns | knights | diagonal | straight);
    let king = kings & us;

    let mut threats = Threats {
        king,
        empty,
        danger: pawn_attacks(pawns & them, SOUTH)
            | knight_attacks(knights & them)
            | neighbours(kings & them),
        checks: (pawn_attacks(king, NORTH) & pawns | knight_attacks(king) & knights) & them,
    };
    let file = threats.scan(straight & them, NORTH);
    let rank = threats.scan(straight & them, EAST);
    let rising = threats.scan(diagonal & them, NORTH + EAST);
    let falling = threats.scan(diagonal & them, NORTH + WEST);
    let Threats { danger, checks, .. } = threats;

    let checkers = checks & them;
    let single = (checkers & checkers.minus(V::splat(1))).where_empty();
    let allowed = !us & (checkers.where_empty() | checks & single);
    let unpinned = us & !(file | rank | rising | falling);
    // A piece may move along a line unless it is pinned along another.
    let [file, rank, rising, falling] = [
        unpinned | file & us,
        unpinned | rank & us,
        unpinned | rising & us,
        unpinned | falling & us,
    ];

    let pushes = (pawns & file).shift(NORTH) & empty;
    let pushes = pushes | (pushes & V::splat(RANK_3)).shift(NORTH) & empty;
    let east_captures = step(pawns & rising, NORTH + EAST) & them;
    let west_captures = step(pawns & falling, NORTH + WEST) & them;

    // Pawn moves share a tally with the rays of their direction, which they never overlap.
    let mut tally = zero;
    tally = tally_line(tally, straight & file, pushes, NORTH, empty, allowed);
    tally = tally_line(tally, straight & rank, zero, EAST, empty, allowed);
    tally = tally_line(tally, diagonal & rising, east_captures, NORTH + EAST, empty, allowed);
    tally = tally_line(tally, diagonal & falling, west_captures, NORTH + WEST, empty, allowed);
    if (knights & unpinned).any() {
        for jump in JUMPS {
            tally = tally.tally(step(knights & unpinned, jump) & allowed);
        }
    }
    if (pawns & us & V::splat(RANK_7)).any() {
        let last_rank = allowed & V::splat(RANK_8);
        let promotions = pushes & last_rank
            | (east_captures & last_rank).shift(SOUTH)
            | (west_captures & last_rank).shift(2 * SOUTH);
        tally = tally.tally(promotions).tally(promotions).tally(promotions);
    }

    // Castling is tallied on the rook's square, where the king cannot step.
    let mut king_moves = neighbours(king) & !(us | danger);
    for castling in castlings(king, rights) {
        let hindrances = castling.clear & !empty | castling.safe & danger;
        king_moves = king_moves | castling.rook & unpinned & hindrances.where_empty();
    }
    tally.tally(king_moves).total()
}

/// What their pieces do to our king.
struct Threats<V> {
    king: V,
    empty: V,
    /// The squares on which the king would be in check.
    danger: V,
    /// The checkers, and the squares between them and the king.
    checks: V,
}

impl<V: Vector> Threats<V> {
    /// Takes in their `sliders` along one line, both ways. Returns a set that, of our pieces, holds
    /// those pinned on that line.
    #[inline(always)]
    fn scan(&mut self, sliders: V, direction: i32) -> V {
        if !sliders.any() {
            return sliders;
        }
        self.scan_one_way(sliders, direction) | self.scan_one_way(sliders, -direction)
    }

    #[inline(always)]
    fn scan_one_way(&mut self, sliders: V, direction: i32) -> V {
        // Their rays pass through the king, which cannot hide behind itself.
        let passable = self.empty | self.king;
        let attacks = rays(sliders, passable, -direction);
        let sight = rays(self.king, passable, direction);
        self.danger = self.danger | attacks;
        self.checks = self.checks | sight & (attacks & self.empty | sliders);
        sight & attacks
    }
}

/// Tallies the moves of `sliders` both ways along a line, and `pawn_moves` in `direction`.
#[inline(always)]
fn tally_line<V: Vector>(
    tally: V,
    sliders: V,
    pawn_moves: V,
    direction: i32,
    empty: V,
    allowed: V,
) -> V {
    if !sliders.any() {
        return tally.tally(pawn_moves & allowed);
    }
    let forward = rays(sliders, empty, direction) | pawn_moves;
    tally.tally(forward & allowed).tally(rays(sliders, empty, -direction) & allowed)
}

/// The squares that `sliders` reach in `direction`, up to and including the first obstacle.
#[inline(always)]
fn rays<V: Vector>(sliders: V, passable: V, direction: i32) -> V {
    if direction == EAST {
        // Subtracting a slider borrows from the next obstacle, which flips every bit on the way.
        let edge = V::splat(FILE_A << 7);
        let (obstacles, sliders) = (sliders | !passable | edge, sliders & !edge);
        let borrowed = (obstacles & !sliders).minus(sliders);
        return (borrowed | obstacles) & !(borrowed & obstacles);
    }
    let one = passable & V::splat(landing(direction));
    let two = one & one.shift(direction);
    let four = two & two.shift(2 * direction);
    let filled = sliders | one & sliders.shift(direction);
    let filled = filled | two & filled.shift(2 * direction);
    step(filled | four & filled.shift(4 * direction), direction)
}

#[inline(always)]
fn knight_attacks<V: Vector>(knights: V) -> V {
    let one = step(knights, EAST) | step(knights, WEST);
    let two = step(knights, 2 * EAST) | step(knights, 2 * WEST);
    one.shift(2 * NORTH) | one.shift(2 * SOUTH) | two.shift(NORTH) | two.shift(SOUTH)
}

#[inline(always)]
fn neighbours<V: Vector>(king: V) -> V {
    let beside = step(king, EAST) | step(king, WEST);
    beside | (beside | king).shift(NORTH) | (beside | king).shift(SOUTH)
}
