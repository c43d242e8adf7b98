//! Counts the replies to most quiet moves without playing them.
//!
//! The opponent's replies are counted once, as if we had passed. A *calm* move is a quiet move
//! that gives no check, makes or breaks no pin, offers no en passant, leaves their castling alone,
//! and neither opens nor closes one of our lines toward their king's surroundings. It changes the
//! number of replies in three independent ways:
//!
//! - their pawns gain or lose pushes and captures on the two squares of the move;
//! - their sliders see further through the square left, and less far through the square taken;
//! - their king gains or loses the squares that the moving piece alone attacks.
//!
//! Each is summed over whole sets of moves. All other moves are left for the kernel.

use super::geometry::{
    EAST, NORTH, Piece, RANK_1, RANK_6, RANK_7, SOUTH, Squares, WEST, between, beyond, castlings,
    first, only_if, pawn_attacks, size, step, without_first,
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
        let open = !(occupied | king.closed | pawns.promotions);
        let mut arrivals = Arrivals::default();
        let (mut total, mut movers) = (0, 0);
        let mut sets = generate(
            position,
            safety,
            danger,
            #[inline(always)]
            |piece, from, attacks, targets| {
                let origin = 1 << from;
                let free = origin & bound | attacks & king.castling_path == 0;
                let excluded = king.threats(piece) | pawns.across_gate(origin);
                let calm = arrivals.admit(only_if(free, targets & open & !excluded));
                list.push(from as i32, targets ^ calm);
                self.calm[from & 63] = calm;
                movers |= only_if(calm != 0, origin);
                total += size(calm) * (passed + pawns.gain(origin));
                total += king.gain(piece, attacks, calm, occupied ^ origin);
            },
        );

        let unbound = !(bound | king.pawn_threats);
        let open = open & !(king.pawn_threats | pawns.gates);
        let pushes = sets.pushes & open & unbound << NORTH & !(RANK_7 << NORTH);
        let doubles = sets.double_pushes & open & unbound << 16 & !position.en_passant_offers();
        let calm = arrivals.admit(pushes | doubles);
        let (pushes, doubles) = (pushes & calm, doubles & calm);
        sets.pushes ^= pushes;
        sets.double_pushes ^= doubles;
        let (pushers, double_pushers) = (pushes >> NORTH, doubles >> 16);
        total += size(calm) * passed + pawns.gain(pushers) + pawns.gain(double_pushers);
        total -= arrivals.weigh(|squares| pawns.gain(squares));

        let calm = CalmMoves { arrivals, movers, pushers, double_pushers };
        total += self.slider_gain(Piece::Bishop, position.diagonal, position, &calm);
        total += self.slider_gain(Piece::Rook, position.straight, position, &calm);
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
            for from in Squares(moves & (calm.movers | calm.pushers | calm.double_pushers)) {
                let origin = 1 << from;
                let targets = only_if(calm.movers & origin != 0, self.calm[from & 63])
                    | (calm.pushers & origin) << NORTH
                    | (calm.double_pushers & origin) << 16;
                let behind = beyond(slider, from);
                let uncovered = piece.attacks(slider, position.occupied() ^ origin) & behind;
                // A move toward the slider was charged above; a move away from it still blocks it.
                let aside = targets & !(between(slider, from) | behind);
                gain += size(aside) * size(uncovered & !position.them);
                for to in Squares(targets & behind) {
                    gain += size(between(from, to)) + 1;
                }
            }
        }
        gain
    }
}

struct CalmMoves {
    arrivals: Arrivals,
    /// The pieces, other than pawns, that have a calm move.
    movers: u64,
    pushers: u64,
    double_pushers: u64,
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

/// Their pawns that are not pinned.
struct TheirPawns {
    replies: i32,
    /// Where a piece of ours takes away a single push, and a double push.
    blocks: [u64; 2],
    /// Where a piece of ours can be captured westward, and eastward.
    captures: [u64; 2],
    /// The squares that a double push passes over.
    gates: u64,
    /// The squares on which a reply counts four times. No calm move touches them.
    promotions: u64,
}

impl TheirPawns {
    #[inline(always)]
    fn of(position: &Position, pinned: u64) -> Self {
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
            replies: size(pushes | doubles & empty) + size(west) + size(east) + 3 * size(promoting),
            blocks: [ahead, doubles | gates & empty << NORTH],
            captures,
            gates,
            promotions: (ahead | captures[0] | captures[1]) & RANK_1,
        }
    }

    /// The replies gained when a piece of ours leaves one of `squares`, summed over the squares.
    /// A piece that arrives there loses as many.
    #[inline(always)]
    fn gain(&self, squares: u64) -> i32 {
        size(squares & self.blocks[0]) + size(squares & self.blocks[1])
            - size(squares & self.captures[0])
            - size(squares & self.captures[1])
    }

    /// The step from one square of a double push to the other, whose two effects do not add up.
    #[inline(always)]
    fn across_gate(&self, origin: u64) -> u64 {
        (origin & self.gates) >> NORTH | origin << NORTH & self.gates
    }
}

/// Their king, its castling and the pieces pinned to it.
#[derive(Default)]
struct TheirKing {
    /// The moves of the king and of the pinned pieces.
    replies: i32,
    pinned: u64,
    /// The squares from which no move is calm.
    bound: u64,
    /// The squares to which no move is calm.
    closed: u64,
    /// The squares from which a piece of each kind would check, pin or stop castling.
    knight_threats: u64,
    diagonal_threats: u64,
    straight_threats: u64,
    /// The squares from which a pawn attacks the king or a square that it may go to.
    pawn_threats: u64,
    /// The squares that the king must cross to castle, where nothing stands in its way.
    castling_path: u64,
    /// The king's steps to squares that we do not attack.
    free: u64,
    /// The king's steps to squares that just one of our pieces attacks, and no pawn.
    held_once: u64,
}

impl TheirKing {
    #[inline(always)]
    fn of(position: &Position) -> Self {
        let (us, them, occupied) = (position.us, position.them, position.occupied());
        let king = position.kings() & them;
        let square = first(king);
        let through_one =
            |piece: Piece| piece.attacks(square, occupied ^ piece.attacks(square, occupied) & them);
        let mut this = Self {
            knight_threats: Piece::Knight.attacks(square, occupied),
            diagonal_threats: through_one(Piece::Bishop),
            straight_threats: through_one(Piece::Rook),
            ..Self::default()
        };
        this.find_pins(position, square);

        let mut castling_paths = [None; 2];
        let ways = castlings(king.swap_bytes(), position.rights.swap_bytes());
        for (way, path) in ways.into_iter().zip(&mut castling_paths) {
            let clear = way.clear.swap_bytes();
            if way.rook.swap_bytes() & !this.pinned != 0 && clear & them == 0 {
                this.bound |= clear;
                this.closed |= clear;
                if clear & us == 0 {
                    *path = Some(way.safe.swap_bytes());
                    this.castling_path |= way.safe.swap_bytes() ^ king;
                }
            }
        }
        for crossed in Squares(this.castling_path) {
            this.knight_threats |= Piece::Knight.attacks(crossed, occupied);
            this.diagonal_threats |= Piece::Bishop.attacks(crossed, occupied);
            this.straight_threats |= Piece::Rook.attacks(crossed, occupied);
        }

        let steps = Piece::King.attacks(square, occupied) & !them;
        let watched = steps | this.castling_path;
        this.pawn_threats = pawn_attacks(watched | king, SOUTH);
        // A pawn that attacks a watched square has no calm move, so that square stays attacked.
        let by_pawns = pawn_attacks(position.pawns & us, NORTH);
        let (once, twice) = this.watch(position, watched & !by_pawns);
        this.free = steps & !(once | by_pawns);
        this.held_once = steps & once & !(twice | by_pawns);
        this.replies += size(this.free);
        for path in castling_paths {
            this.replies += i32::from(path.is_some_and(|path| path & (once | by_pawns) == 0));
        }
        this
    }

    /// Finds the pins on their king, and the moves that would make or break a pin or uncover check.
    #[inline(always)]
    fn find_pins(&mut self, position: &Position, king: usize) {
        for sniper in Squares(position.snipers(king, position.us)) {
            let path = between(king, sniper);
            let blockers = path & position.occupied();
            let others = without_first(blockers);
            let one_of_theirs = without_first(others) == 0 && blockers & position.them != 0;
            self.bound |= only_if(others == 0 || one_of_theirs, blockers);
            if others | blockers & position.us == 0 {
                self.pinned |= blockers;
                self.bound |= 1 << sniper;
                self.closed |= path;
                self.replies += pinned_replies(position, king, blockers, sniper);
            }
        }
    }

    /// Returns the squares that we attack at least once and twice, which is exact for `watched`,
    /// and rules out the moves that would open or close a line to one of those.
    #[inline(always)]
    fn watch(&mut self, position: &Position, watched: u64) -> (u64, u64) {
        let mut once = Piece::King.attacks(first(position.kings() & position.us), 0);
        let mut twice = 0;
        for from in Squares(position.knights & position.us) {
            let attacks = Piece::Knight.attacks(from, 0);
            twice |= once & attacks;
            once |= attacks;
        }
        for square in Squares(watched) {
            for sniper in Squares(position.snipers(square, position.us)) {
                let path = between(square, sniper);
                let blockers = path & position.occupied();
                self.bound |= only_if(without_first(blockers) == 0, blockers);
                self.closed |= only_if(blockers == 0, path);
                let attacked = only_if(blockers == 0, 1 << square);
                twice |= once & attacked;
                once |= attacked;
            }
        }
        (once, twice)
    }

    #[inline(always)]
    fn threats(&self, piece: Piece) -> u64 {
        match piece {
            Piece::Knight => self.knight_threats,
            Piece::Bishop => self.diagonal_threats,
            Piece::Rook => self.straight_threats,
            Piece::Queen => self.diagonal_threats | self.straight_threats,
            Piece::King => only_if(self.castling_path != 0, RANK_7 | RANK_7 << NORTH),
        }
    }

    /// The steps that their king gains, summed over the `calm` moves of a piece with `attacks`.
    /// `occupied` lacks that piece.
    #[inline(always)]
    fn gain(&self, piece: Piece, attacks: u64, calm: u64, occupied: u64) -> i32 {
        let released = attacks & self.held_once;
        let mut gain = size(calm) * size(released);
        for square in Squares(self.free | released) {
            gain -= size(calm & piece.attacks(square, occupied));
        }
        gain
    }
}

/// The moves of their `pinned` piece, all of which stay between the `king` and our `sniper`.
#[inline(always)]
fn pinned_replies(position: &Position, king: usize, pinned: u64, sniper: usize) -> i32 {
    let path = between(king, sniper);
    let straight = king % 8 == sniper % 8 || king / 8 == sniper / 8;
    let sliders = if straight { position.straight } else { position.diagonal };
    let pawn = pinned & position.pawns;
    let push = pawn >> NORTH & path;
    let capture = pawn_attacks(pawn, SOUTH) & 1 << sniper;
    size(only_if(pinned & sliders != 0, path) | push | (push & RANK_6) >> NORTH & path | capture)
        + 3 * size(capture & RANK_1)
}
