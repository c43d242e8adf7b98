//! Counts the replies to most moves without playing them.
//!
//! The opponent's replies are counted once, as if we had passed. A *calm* move gives no check,
//! makes or breaks no pin, offers no en passant, leaves their castling alone, and neither opens nor
//! closes one of our lines toward their king's surroundings. It changes the number of replies in
//! four independent ways:
//!
//! - their pawns gain or lose pushes and captures on the two squares of the move;
//! - their sliders see further through the square left, and less far through the square taken;
//! - their king gains or loses the squares that the moving piece alone attacks;
//! - a captured piece loses its moves, and each of its defenders gains a capture.
//!
//! Each is summed over whole sets of moves. All other moves are left for the kernel.

mod king;
mod pawns;

use king::TheirKing;
use pawns::TheirPawns;

use super::geometry::{
    NORTH, Piece, RANK_8, SOUTH, Squares, between, beyond, first, only_if, pawn_attacks, size,
};
use super::moves::{KingSafety, MoveList, SetMoves, generate};
use super::position::Position;

/// Scratch space, reused from one position to the next.
pub(super) struct NullMove {
    /// The calm targets of our piece on each square; pawns are not entered.
    calm: [u64; 64],
    /// The moves of their bishop, then of their rook, on each square; a queen is both.
    slides: [[u64; 64]; 2],
}

impl NullMove {
    pub(super) fn new() -> Self {
        Self { calm: [0; 64], slides: [[0; 64]; 2] }
    }

    /// Returns the number of replies to all calm moves. The other moves are added to `list`, or
    /// returned as sets. We must not be in check.
    #[inline(always)]
    pub(super) fn count(
        &mut self,
        position: &Position,
        safety: &KingSafety,
        list: &mut MoveList,
    ) -> (i32, SetMoves) {
        let (them, occupied) = (position.them, position.occupied());
        let king = TheirKing::of(position);
        let pawns = TheirPawns::of(position, king.pinned);

        let mut passed = king.replies + pawns.replies;
        let mut danger = pawn_attacks(position.pawns & them, SOUTH);
        danger |= Piece::King.attacks(first(position.kings() & them), occupied);
        for from in Squares(position.knights & them) {
            let attacks = Piece::Knight.attacks(from, occupied);
            danger |= attacks;
            passed += size(only_if(king.pinned & 1 << from == 0, attacks & !them));
        }
        passed += self.note_slides(Piece::Bishop, position.diagonal, position, &king, &mut danger);
        passed += self.note_slides(Piece::Rook, position.straight, position, &king, &mut danger);

        let bound = king.bound | pawns.promotions;
        let open = !(king.closed | pawns.promotions);
        let mut arrivals = Arrivals::default();
        let (mut total, mut movers) = (0, 0);
        let mut sets = generate(
            position,
            safety,
            danger,
            #[inline(always)]
            |piece, from, attacks, targets| {
                if targets == 0 {
                    return;
                }
                let origin = 1 << from;
                let free = origin & bound | attacks & king.castling_path == 0;
                let mut calm = only_if(free, targets & open & !king.threats(piece));
                if !matches!(piece, Piece::Knight) {
                    calm &= !pawns.entangled(origin);
                }
                let calm = arrivals.admit(calm);
                list.push(from as i32, targets ^ calm);
                self.calm[from & 63] = calm;
                movers |= origin;
                total += size(calm) * (passed + pawns.gain(origin));
                total += king.gain(piece, attacks, calm, occupied ^ origin);
            },
        );

        let unbound = !(bound | king.pawn_threats);
        let open = open & !(king.pawn_threats | RANK_8);
        let mut calm = CalmMoves { arrivals, movers, pawn_targets: [0; 4] };
        let closed = [pawns.gates, position.en_passant_offers(), 0, 0];
        for (kind, targets) in sets.pawn_targets.iter_mut().enumerate() {
            let step = SetMoves::PAWN_STEPS[kind];
            let taken = calm.arrivals.admit(*targets & open & !closed[kind] & unbound << step);
            *targets ^= taken;
            calm.pawn_targets[kind] = taken;
            total += size(taken) * passed + pawns.gain(taken >> step);
            if step % NORTH != 0 {
                // A captured pawn attacked ours: that reply is lost once, but is charged twice.
                total += size(taken & pawns.pawns);
            }
        }
        total -= calm.arrivals.weigh(|squares| pawns.gain(squares & !them));

        total += self.slider_gain(Piece::Bishop, position.diagonal, position, &calm);
        total += self.slider_gain(Piece::Rook, position.straight, position, &calm);
        for victim in Squares(calm.arrivals.any() & them) {
            total += calm.arrivals.at(victim) * self.capture_gain(victim, position, &king, &pawns);
        }
        (total, sets)
    }

    /// Notes and counts the moves of their sliders of one kind, and adds to `danger`.
    #[inline(always)]
    fn note_slides(
        &mut self,
        piece: Piece,
        sliders: u64,
        position: &Position,
        king: &TheirKing,
        danger: &mut u64,
    ) -> i32 {
        let mut replies = 0;
        for from in Squares(sliders & position.them) {
            let attacks = piece.attacks(from, position.occupied());
            *danger |= attacks;
            let moves = only_if(king.pinned & 1 << from == 0, attacks & !position.them);
            self.slides[usize::from(matches!(piece, Piece::Rook))][from & 63] = moves;
            replies += size(moves);
        }
        replies
    }

    /// What their sliders of one kind gain, summed over all calm moves.
    #[inline(always)]
    fn slider_gain(
        &self,
        piece: Piece,
        sliders: u64,
        position: &Position,
        calm: &CalmMoves,
    ) -> i32 {
        let mut gain = 0;
        for slider in Squares(sliders & position.them) {
            let moves = self.slides[usize::from(matches!(piece, Piece::Rook))][slider & 63];
            for to in Squares(moves & calm.arrivals.any()) {
                gain -= calm.arrivals.at(to) * size(moves & beyond(slider, to));
            }
            for from in Squares(moves & calm.origins()) {
                let origin = 1 << from;
                let targets = only_if(calm.movers & origin != 0, self.calm[from & 63])
                    | calm.pawn_targets_from(origin);
                let behind = beyond(slider, from);
                let uncovered = piece.attacks(slider, position.occupied() ^ origin) & behind;
                // A move toward the slider uncovers nothing; a move away from it still blocks it.
                let aside = targets & !(1 << slider | between(slider, from) | behind);
                gain += size(aside) * size(uncovered & !position.them);
                for to in Squares(targets & behind) {
                    gain += size(between(from, to)) + 1;
                }
            }
        }
        gain
    }

    /// What they gain when their piece on `victim` becomes ours.
    #[inline(always)]
    fn capture_gain(
        &self,
        victim: usize,
        position: &Position,
        king: &TheirKing,
        pawns: &TheirPawns,
    ) -> i32 {
        let square = 1 << victim;
        let jumps = Piece::Knight.attacks(victim, 0);
        let defenders = position.sliding_attackers(victim, position.occupied())
            | jumps & position.knights & position.them;
        let moves = only_if(position.knights & square != 0, jumps & !position.them)
            | only_if(position.diagonal & square != 0, self.slides[0][victim & 63])
            | only_if(position.straight & square != 0, self.slides[1][victim & 63]);
        size(defenders & !king.pinned) + pawns.attackers(square) - size(moves) - pawns.moves(square)
    }
}

struct CalmMoves {
    arrivals: Arrivals,
    /// The pieces whose targets are in [`NullMove::calm`].
    movers: u64,
    pawn_targets: [u64; 4],
}

impl CalmMoves {
    #[inline(always)]
    fn origins(&self) -> u64 {
        let pawns = self.pawn_targets.iter().zip(SetMoves::PAWN_STEPS);
        pawns.fold(self.movers, |origins, (targets, step)| origins | targets >> step)
    }

    #[inline(always)]
    fn pawn_targets_from(&self, origin: u64) -> u64 {
        let pawns = self.pawn_targets.iter().zip(SetMoves::PAWN_STEPS);
        pawns.fold(0, |found, (targets, step)| found | targets & origin << step)
    }
}

/// How many calm moves land on each square, as three binary digits.
#[derive(Default)]
struct Arrivals([u64; 3]);

impl Arrivals {
    /// Adds the `targets` whose counter has room, and returns them.
    #[inline(always)]
    fn admit(&mut self, targets: u64) -> u64 {
        let [ones, twos, fours] = self.0;
        let targets = targets & !(ones & twos & fours);
        self.0 = [ones ^ targets, twos ^ ones & targets, fours | twos & ones & targets];
        targets
    }

    #[inline(always)]
    fn any(&self) -> u64 {
        self.0[0] | self.0[1] | self.0[2]
    }

    #[inline(always)]
    fn at(&self, square: usize) -> i32 {
        self.weigh(|squares| (squares >> square & 1) as i32)
    }

    /// The sum over all arrivals of a `weight` that adds up over squares.
    #[inline(always)]
    fn weigh(&self, weight: impl Fn(u64) -> i32) -> i32 {
        weight(self.0[0]) + 2 * weight(self.0[1]) + 4 * weight(self.0[2])
    }
}
