//! Computes each square's weight: how many replies the opponent loses when one of our pieces stands
//! there. The king's replies are counted elsewhere.

use super::counters::{Counters, sum};
use super::king::TheirKing;
use crate::perft::geometry::{EAST, NORTH, RANK_1, RANK_6, SOUTH, WEST, pawn_attacks, step};
use crate::perft::kernel::rays::{Line, Rays, each_jump};
use crate::perft::lanes::Lanes;
use crate::perft::position::Position;

/// A move from one square to another gains them the first one's weight, less the second one's.
///
/// The weight of a square of theirs is its piece's moves, less one capture for each defender. That
/// of any other is the moves that it blocks, less the captures by pawns that it allows.
pub(super) struct Weights<L> {
    /// The moves of their pieces other than the king.
    pub(super) replies: L,
    /// Each weight plus three, so that none is negative. That cancels out over a move's squares.
    pub(super) weights: Counters<L, 4>,
    /// The squares whose weight is out of range, or is complicated by a promotion.
    pub(super) tense: L,
    /// The squares that their sliders reach along each line. A move along such a line is not calm:
    /// what it uncovers depends on where it ends.
    pub(super) reached: [L; 4],
    /// The squares that a double push of theirs passes over.
    pub(super) gates: L,
    pub(super) pawns: L,
}

impl<L: Lanes> Weights<L> {
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn of(position: &Position<L>, rays: &Rays<L>, king: &TheirKing<L>) -> Self {
        let &Position { us, them, pawns, .. } = position;
        let empty = !position.occupied();
        let [file, _, rising, falling] = king.movers;
        let ahead = (pawns & file).shift(SOUTH);
        let gates = ahead & L::splat(RANK_6);
        let doubles = (gates & empty).shift(SOUTH);
        let (west, east) =
            (step(pawns & rising, SOUTH + WEST), step(pawns & falling, SOUTH + EAST));
        let first_rank = L::splat(RANK_1);
        let promotions = ahead & empty & first_rank
            | (west & us & first_rank).shift(NORTH)
            | (east & us & first_rank).shift(2 * NORTH);
        let mut tally =
            L::zero().tally((ahead | doubles) & empty).tally(west & us).tally(east & us);
        tally = tally.tally(promotions).tally(promotions).tally(promotions);

        // Each kind of pawn move counts on the pawn that has it, and each push on its obstacles.
        let second_obstacles = doubles | gates & empty.shift(NORTH);
        let by_pawns = [
            (ahead & empty).shift(NORTH) | ahead & !them,
            (doubles & empty).shift(2 * NORTH) | second_obstacles & !them,
            (west & us).shift(NORTH + EAST),
            (east & us).shift(NORTH + WEST),
        ];
        let mut moves = Counters::<L, 4>::new();
        moves.add(sum([by_pawns[0], by_pawns[1], by_pawns[2]]));
        moves.increment(by_pawns[3]);
        let mut captures = Counters::<L, 2>::new();
        captures.add(sum([west, east, L::zero()]));

        let knights = position.knights & king.unpinned;
        if knights.any() {
            moves.add_eight(each_jump(
                #[inline(always)]
                |jump| {
                    let targets = step(knights, jump);
                    tally = tally.tally(targets & !them);
                    captures.increment(targets & them);
                    (targets & !them).shift(-jump)
                },
            ));
        }
        let reached = Line::each(
            #[inline(always)]
            |line| {
                let sliders = line.sliders(position) & king.movers[line as usize];
                if !sliders.any() {
                    return sliders;
                }
                let (forward, back) = (rays.cast(sliders, line, 1), rays.cast(sliders, line, -1));
                tally = tally.tally(forward & !them).tally(back & !them);
                captures.add(sum([forward & them, back & them, L::zero()]));
                let mut lengths = Counters::<L, 3>::new();
                lengths.add(ray_lengths(position, sliders | forward & !them, line.forward()));
                lengths.add(ray_lengths(position, sliders | back & !them, -line.forward()));
                moves.add(lengths.digits);
                forward | back
            },
        );
        moves.add([!captures.digits[0], !captures.digits[1]]);
        let promoting = (ahead | west | east) & first_rank | pawns & them & first_rank.shift(NORTH);
        Self {
            replies: tally.total(),
            weights: moves,
            tense: moves.overflow | captures.overflow | promoting,
            reached,
            gates,
            pawns: pawns & them,
        }
    }

    /// The targets whose effect does not simply add to that of leaving `origin`: the other square
    /// of a double push, and a pawn whose moves depend on `origin`.
    #[inline(always)]
    pub(super) fn entangled(&self, origin: L) -> L {
        let above = origin.shift(NORTH);
        let concerned = pawn_attacks(origin, NORTH) | above | above.shift(NORTH);
        (origin & self.gates).shift(SOUTH) | above & self.gates | concerned & self.pawns
    }
}

/// The digits of the number of moves in `direction` that a slider of theirs has on each of `squares`.
#[cfg_attr(optimised, inline(always))]
fn ray_lengths<L: Lanes>(position: &Position<L>, squares: L, direction: i32) -> [L; 3] {
    let open = step(!position.occupied(), -direction);
    let mut at_least = [step(!position.them, -direction); 7];
    for length in 1..7 {
        at_least[length] = open & at_least[length - 1].shift(-direction);
    }
    let [one, two, three, four, five, six, seven] = at_least;
    let odd = one ^ two ^ three ^ four ^ five ^ six ^ seven;
    [odd & squares, (two ^ four ^ six) & squares, four & squares]
}
