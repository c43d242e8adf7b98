//! Finds our moves that must be played because they affect the enemy king's safety. For the others,
//! it counts the steps that this king gains or loses.

use super::counters::Counters;
use crate::perft::geometry::{Castling, NORTH, Piece, SOUTH, castlings, pawn_attacks, step};
use crate::perft::kernel::rays::{Line, Rays, each_jump, neighbours, union};
use crate::perft::lanes::{Lanes, each_square};
use crate::perft::position::Position;

/// Their king, its castling and the pieces pinned to it.
pub(super) struct TheirKing<L> {
    /// The king's steps and castlings.
    pub(super) replies: L,
    pub(super) unpinned: L,
    /// Their pieces that may move along each line.
    pub(super) movers: [L; 4],
    /// The squares from which, and to which, no move is calm.
    pub(super) tense: L,
    /// The squares from which a pawn attacks the king or a square that it may go to.
    pub(super) pawn_threats: L,
    /// The squares that the king must cross to castle, where nothing stands in its way.
    pub(super) castling_path: L,
    /// The king's steps to squares that just one of our pieces attacks, and no pawn.
    held_once: L,
    /// How many of its steps a knight, bishop, rook or king on each square would take away. Where
    /// the piece would check, pin or stop castling, the number overflows.
    exposure: [Counters<L, 2>; 4],
}

impl<L: Lanes> TheirKing<L> {
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn of(position: &Position<L>, rays: &Rays<L>) -> Self {
        let &Position { us, them, .. } = position;
        let king = position.kings() & them;
        let steps = neighbours(king) & !them;
        // Capturing a neighbour of the king gives it a step, and capturing a rook may end castling.
        let mut tense = (neighbours(king) | position.rights) & them;
        let [short, long] = castlings(king.turned(), position.rights.turned());
        let ways = [open_way(short, position, &mut tense), open_way(long, position, &mut tense)];
        let castling_path = (ways[0].safe | ways[1].safe) & !king;
        // A pawn that attacks one of these has no calm move, so its square needs no watching.
        let by_pawns = pawn_attacks(position.pawns & us, NORTH);
        let watched = (steps | castling_path) & !by_pawns;

        let mut scan = Scan { king, them, watched, tense, once: by_pawns, twice: by_pawns };
        scan.attack(neighbours(position.kings() & us));
        let knights = position.knights & us;
        if knights.any() {
            each_jump(
                #[inline(always)]
                |jump| scan.attack(step(knights, jump)),
            );
        }
        let mut exposure = [Counters::new(); 4];
        exposure[0].spoil(rays.attacks(Piece::Knight, king));
        let pins = Line::each(
            #[inline(always)]
            |line| {
                let sliders = line.sliders(position) & us;
                if !sliders.any() {
                    return sliders;
                }
                let [_, bishop, rook, _] = &mut exposure;
                let exposure = if line.is_straight() { rook } else { bishop };
                scan.look(rays, sliders, line, 1, exposure)
                    | scan.look(rays, sliders, line, -1, exposure)
            },
        );
        let unpinned = them ^ union(pins);

        let free = steps & !scan.once;
        each_square(
            free,
            #[inline(always)]
            |square| {
                each_attacker(
                    &mut exposure,
                    position,
                    rays,
                    square,
                    #[inline(always)]
                    |counters, squares| counters.increment(squares),
                )
            },
        );
        if castling_path.any() {
            each_attacker(
                &mut exposure,
                position,
                rays,
                castling_path,
                #[inline(always)]
                |counters, squares| counters.spoil(squares),
            );
        }
        let castles = ways[0].rook.unless(ways[0].safe & scan.once)
            | ways[1].rook.unless(ways[1].safe & scan.once);
        Self {
            replies: (free | castles & unpinned).size(),
            unpinned,
            movers: [
                unpinned | pins[0],
                unpinned | pins[1],
                unpinned | pins[2],
                unpinned | pins[3],
            ],
            tense: scan.tense,
            pawn_threats: pawn_attacks(steps | castling_path | king, SOUTH),
            castling_path,
            held_once: steps & scan.once & !scan.twice,
            exposure,
        }
    }

    /// The squares from which a `piece` would check, pin or stop castling.
    #[inline(always)]
    pub(super) fn threats(&self, piece: Piece) -> L {
        let [first, second] = self.exposure_to(piece);
        first.overflow | second.overflow
    }

    /// The steps that their king gains, summed over the `calm` moves of a piece with `attacks`.
    /// `empty` includes the square that the piece leaves.
    #[cfg_attr(optimised, inline(always))]
    pub(super) fn gain(&self, piece: Piece, attacks: L, calm: L, empty: L) -> L {
        let [first, second] = self.exposure_to(piece);
        let mut gain = L::zero().minus(first.sum_over(calm));
        if matches!(piece, Piece::Queen) {
            gain = gain.minus(second.sum_over(calm));
        }
        each_square(
            (attacks & self.held_once).given(calm),
            #[inline(always)]
            |released| {
                let holding = Rays::over(empty).attacks(piece, released);
                gain = gain.plus((calm & !holding).given(released).size());
            },
        );
        gain
    }

    /// A queen is a bishop and a rook.
    #[inline(always)]
    fn exposure_to(&self, piece: Piece) -> [&Counters<L, 2>; 2] {
        let [knight, bishop, rook, king] = &self.exposure;
        match piece {
            Piece::Knight => [knight; 2],
            Piece::Bishop => [bishop; 2],
            Piece::Rook => [rook; 2],
            Piece::Queen => [bishop, rook],
            Piece::King => [king; 2],
        }
    }
}

/// Turns their `way` to castle back onto the last rank, and empties it unless its squares are clear.
/// Those that only our pieces block become `tense`, as do the clear ones.
#[inline(always)]
fn open_way<L: Lanes>(way: Castling<L>, position: &Position<L>, tense: &mut L) -> Castling<L> {
    let clear = way.clear.turned();
    *tense = *tense | clear.given(way.rook).unless(clear & position.them);
    let rook = way.rook.turned().unless(clear & position.occupied());
    Castling { rook, clear, safe: way.safe.turned().given(rook) }
}

/// Visits each kind of piece that we have, with the squares from which it attacks `squares`.
///
/// `visit` is a closure that is always inlined. A function's name would be called through a shim,
/// which lacks the target features, and that can cost 40% of the speed.
#[cfg_attr(optimised, inline(always))]
fn each_attacker<L: Lanes>(
    exposure: &mut [Counters<L, 2>; 4],
    position: &Position<L>,
    rays: &Rays<L>,
    squares: L,
    visit: impl Fn(&mut Counters<L, 2>, L),
) {
    let [knight, bishop, rook, king] = exposure;
    if (position.knights & position.us).any() {
        visit(knight, rays.attacks(Piece::Knight, squares));
    }
    if (position.diagonal & position.us).any() {
        visit(bishop, rays.attacks(Piece::Bishop, squares));
    }
    if (position.straight & position.us).any() {
        visit(rook, rays.attacks(Piece::Rook, squares));
    }
    visit(king, rays.attacks(Piece::King, squares));
}

/// What our pieces do to their king and its surroundings.
struct Scan<L> {
    king: L,
    them: L,
    /// The squares to which no line of ours may be opened or closed.
    watched: L,
    tense: L,
    /// The squares that we attack at least once, and twice.
    once: L,
    twice: L,
}

impl<L: Lanes> Scan<L> {
    #[inline(always)]
    fn attack(&mut self, squares: L) {
        self.twice = self.twice | self.once & squares;
        self.once = self.once | squares;
    }

    /// Looks from the king one way along a line, for our `sliders`. Spoils their `exposure` where one
    /// would check or pin, and returns the piece that is pinned.
    #[inline(always)]
    fn look(
        &mut self,
        rays: &Rays<L>,
        sliders: L,
        line: Line,
        sign: i32,
        exposure: &mut Counters<L, 2>,
    ) -> L {
        let attacks = rays.cast(sliders, line, -sign);
        let sight = rays.cast(self.king, line, sign);
        // The same two, carried on through one piece of theirs.
        let further_attacks = rays.cast(attacks & self.them, line, -sign);
        let further_sight = rays.cast(sight & self.them, line, sign);
        self.attack(attacks);
        self.tense = self.tense
            | sight & (attacks | further_attacks)
            | further_sight & (attacks | sliders)
            | rays.cast(self.watched, line, sign) & attacks & !self.them;
        exposure.spoil(sight | further_sight);
        sight & attacks & self.them
    }
}
