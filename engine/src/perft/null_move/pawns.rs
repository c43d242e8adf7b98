//! How a move of ours changes the moves of their pawns.

use crate::perft::geometry::{EAST, NORTH, RANK_1, RANK_6, SOUTH, WEST, pawn_attacks, size, step};
use crate::perft::position::Position;

/// Their pawns that are not pinned.
pub(super) struct TheirPawns {
    pub(super) pawns: u64,
    pub(super) replies: i32,
    /// The pawns that have each kind of move: push, double push, capture west and east.
    movers: [u64; 4],
    /// Where a piece of ours takes away a single push, and a double push.
    blocks: [u64; 2],
    /// Where a piece of ours can be captured westward, and eastward.
    captures: [u64; 2],
    /// The squares that a double push passes over.
    pub(super) gates: u64,
    /// The pawns about to promote, whose moves count four times, and the squares that they reach.
    pub(super) promotions: u64,
}

impl TheirPawns {
    #[inline(always)]
    pub(super) fn of(position: &Position, pinned: u64) -> Self {
        let empty = !position.occupied();
        let pawns = position.pawns & position.them & !pinned;
        let ahead = pawns >> NORTH;
        let gates = ahead & RANK_6;
        let captures = [step(pawns, SOUTH + WEST), step(pawns, SOUTH + EAST)];
        let doubles = (gates & empty) >> NORTH;
        let (pushes, west, east) =
            (ahead & empty, captures[0] & position.us, captures[1] & position.us);
        let promoting = pushes & RANK_1 | (west & RANK_1) << 8 | (east & RANK_1) << 16;
        Self {
            pawns,
            replies: size(pushes | doubles & empty) + size(west) + size(east) + 3 * size(promoting),
            movers: [pushes << 8, (doubles & empty) << 16, west << 9, east << 7],
            blocks: [ahead, doubles | gates & empty << NORTH],
            captures,
            gates,
            promotions: (ahead | captures[0] | captures[1]) & RANK_1 | pawns & RANK_1 << NORTH,
        }
    }

    /// The replies gained when a piece of ours leaves one of `squares`, summed over the squares.
    /// A piece that arrives on an empty one loses as many.
    #[inline(always)]
    pub(super) fn gain(&self, squares: u64) -> i32 {
        size(squares & self.blocks[0]) + size(squares & self.blocks[1]) - self.attackers(squares)
    }

    /// How many pawns attack each of `squares`, summed.
    #[inline(always)]
    pub(super) fn attackers(&self, squares: u64) -> i32 {
        size(squares & self.captures[0]) + size(squares & self.captures[1])
    }

    /// The number of moves of the pawn on `square`, if there is one.
    #[inline(always)]
    pub(super) fn moves(&self, square: u64) -> i32 {
        self.movers.iter().map(|movers| size(movers & square)).sum()
    }

    /// The targets whose effect does not simply add to that of leaving `origin`: the other square
    /// of a double push, and a pawn whose moves depend on `origin`.
    #[inline(always)]
    pub(super) fn entangled(&self, origin: u64) -> u64 {
        let above = origin << NORTH;
        let concerned = pawn_attacks(origin, NORTH) | above | above << NORTH;
        (origin & self.gates) >> NORTH | above & self.gates | concerned & self.pawns
    }
}
