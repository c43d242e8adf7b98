//! Which of our moves touch their king's safety, and how the others change its steps.

use crate::perft::geometry::{
    NORTH, Piece, RANK_1, RANK_6, RANK_7, SOUTH, Squares, between, castlings, first, only_if,
    pawn_attacks, size, without_first,
};
use crate::perft::position::Position;

/// Their king, its castling and the pieces pinned to it.
#[derive(Default)]
pub(super) struct TheirKing {
    /// The moves of the king and of the pinned pieces.
    pub(super) replies: i32,
    pub(super) pinned: u64,
    /// The squares from which no move is calm.
    pub(super) bound: u64,
    /// The squares to which no move is calm.
    pub(super) closed: u64,
    /// The squares from which a piece of each kind would check, pin or stop castling.
    knight_threats: u64,
    diagonal_threats: u64,
    straight_threats: u64,
    /// The squares from which a pawn attacks the king or a square that it may go to.
    pub(super) pawn_threats: u64,
    /// The squares that the king must cross to castle, where nothing stands in its way.
    pub(super) castling_path: u64,
    /// The king's steps to squares that we do not attack.
    free: u64,
    /// The king's steps to squares that just one of our pieces attacks, and no pawn.
    held_once: u64,
}

impl TheirKing {
    #[inline(always)]
    pub(super) fn of(position: &Position) -> Self {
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

        // Capturing a neighbour of the king gives it a step, and capturing a rook may end castling.
        let neighbours = Piece::King.attacks(square, occupied);
        this.closed |= neighbours & them | position.rights & them;
        let steps = neighbours & !them;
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
    pub(super) fn threats(&self, piece: Piece) -> u64 {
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
    pub(super) fn gain(&self, piece: Piece, attacks: u64, calm: u64, occupied: u64) -> i32 {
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
