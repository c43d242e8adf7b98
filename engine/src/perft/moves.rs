//! Legal moves of one position, as sets of target squares, found with table lookups.

use super::geometry::{
    EAST, NORTH, Piece, RANK_3, RANK_8, SOUTH, Squares, WEST, between, beyond, castlings, first,
    only_if, pawn_attacks, size, step,
};
use super::lanes::Lanes;
use super::position::{Move, MoveKind, Position};

/// What binds our moves because our king must stay safe.
pub(super) struct KingSafety {
    king: u64,
    pinned: u64,
    /// Where a piece other than the king may land.
    allowed: u64,
}

impl KingSafety {
    #[inline(always)]
    pub(super) fn of(position: &Position) -> Self {
        let king = position.kings() & position.us;
        let mut checkers = position.leaping_attackers(king);
        let (mut pinned, mut blocks) = (0, 0);
        for sniper in Squares(position.snipers(first(king), position.them)) {
            let path = between(first(king), sniper);
            let blockers = path & position.occupied();
            checkers |= only_if(blockers == 0, 1 << sniper);
            blocks |= only_if(blockers == 0, path);
            pinned |= only_if(blockers.without_lowest() == 0, blockers);
        }
        let answers = only_if(checkers.without_lowest() == 0, checkers | blocks);
        let allowed = if checkers == 0 { !position.us } else { answers };
        Self { king, pinned: pinned & position.us, allowed }
    }

    /// The line to which a piece on `square` is held if it is pinned.
    #[inline(always)]
    fn pin_line(&self, square: usize) -> u64 {
        between(first(self.king), square) | beyond(first(self.king), square)
    }
}

/// The moves that are found for all pieces of a kind at once.
#[derive(Clone, Copy)]
pub(super) struct SetMoves {
    /// The targets of each of `PAWN_STEPS`, promotions included.
    pub(super) pawn_targets: [u64; 4],
    /// The pawns that can capture en passant.
    en_passant: u64,
    /// The rooks that can castle.
    castles: u64,
}

impl SetMoves {
    #[inline(always)]
    pub(super) fn count(&self) -> i32 {
        let [pushes, doubles, west, east] = self.pawn_targets;
        let promotions = pushes >> 56 | (west & RANK_8) >> 8 | east & RANK_8;
        size(pushes)
            + size(west)
            + size(east)
            + size(doubles | self.en_passant | self.castles)
            + 3 * size(promotions)
    }
}

/// The squares on which our king would be in check.
#[inline(always)]
pub(super) fn danger(position: &Position) -> u64 {
    let them = position.them;
    let occupied = position.occupied() ^ position.kings() & position.us;
    let mut danger = pawn_attacks(position.pawns & them, SOUTH);
    danger |= Piece::King.attacks(first(position.kings() & them), occupied);
    for from in Squares(position.knights & them) {
        danger |= Piece::Knight.attacks(from, occupied);
    }
    for from in Squares(position.diagonal & them) {
        danger |= Piece::Bishop.attacks(from, occupied);
    }
    for from in Squares(position.straight & them) {
        danger |= Piece::Rook.attacks(from, occupied);
    }
    danger
}

/// Calls `visit(piece, from, attacks, targets)` for each piece but the pawns, and returns the
/// other moves.
#[inline(always)]
pub(super) fn generate(
    position: &Position,
    safety: &KingSafety,
    danger: u64,
    mut visit: impl FnMut(Piece, usize, u64, u64),
) -> SetMoves {
    let &Position { us, diagonal, straight, .. } = position;
    let attacks = Piece::King.attacks(first(safety.king), 0);
    visit(Piece::King, first(safety.king), attacks, attacks & !us & !danger);
    visit_each(position, safety, Piece::Knight, position.knights, &mut visit);
    visit_each(position, safety, Piece::Bishop, diagonal & !straight, &mut visit);
    visit_each(position, safety, Piece::Rook, straight & !diagonal, &mut visit);
    visit_each(position, safety, Piece::Queen, straight & diagonal, &mut visit);

    let pawn_targets = pawn_moves(position, position.pawns & us & !safety.pinned, safety.allowed);
    let mut moves = SetMoves { pawn_targets, en_passant: 0, castles: 0 };
    for from in Squares(position.pawns & safety.pinned) {
        let pinned = pawn_moves(position, 1 << from, safety.allowed & safety.pin_line(from));
        moves.pawn_targets = std::array::from_fn(|kind| moves.pawn_targets[kind] | pinned[kind]);
    }
    if position.en_passant() != 0 {
        moves.en_passant = en_passant_capturers(position, safety.king);
    }
    for castling in castlings(safety.king, position.rights) {
        // In Chess960 the rook may be all that shields the king's target, and is then pinned.
        let hindrances = castling.clear & position.occupied() | castling.safe & danger;
        moves.castles |= only_if(hindrances == 0, castling.rook & !safety.pinned);
    }
    moves
}

#[inline(always)]
fn visit_each(
    position: &Position,
    safety: &KingSafety,
    piece: Piece,
    pieces: u64,
    visit: &mut impl FnMut(Piece, usize, u64, u64),
) {
    for from in Squares(pieces & position.us) {
        let attacks = piece.attacks(from, position.occupied());
        let mut targets = attacks & safety.allowed;
        if safety.pinned & 1 << from != 0 {
            targets &= safety.pin_line(from);
        }
        visit(piece, from, attacks, targets);
    }
}

#[inline(always)]
fn pawn_moves(position: &Position, pawns: u64, allowed: u64) -> [u64; 4] {
    let empty = !position.occupied();
    let pushes = pawns << NORTH & empty;
    [
        pushes & allowed,
        (pushes & RANK_3) << NORTH & empty & allowed,
        step(pawns, NORTH + WEST) & position.them & allowed,
        step(pawns, NORTH + EAST) & position.them & allowed,
    ]
}

/// En passant takes two pawns off one rank, which no pin describes, so each capture is tried out.
fn en_passant_capturers(position: &Position, king: u64) -> u64 {
    let target = position.en_passant();
    let victim = target >> NORTH;
    let mut capturers = 0;
    for from in Squares(pawn_attacks(target, SOUTH) & position.pawns & position.us) {
        let occupied = position.occupied() ^ 1 << from ^ victim | target;
        let sliders = position.sliding_attackers(first(king), occupied);
        capturers |= only_if(sliders | position.leaping_attackers(king) & !victim == 0, 1 << from);
    }
    capturers
}

/// The number of legal moves.
#[inline(always)]
pub(super) fn count_moves(position: &Position) -> i32 {
    let mut count = 0;
    let sets = generate(
        position,
        &KingSafety::of(position),
        danger(position),
        #[inline(always)]
        |_, _, _, targets| count += size(targets),
    );
    count + sets.count()
}

/// Moves waiting to be played. It holds sets, one for each piece, so no position can overfill it.
pub(super) struct MoveList {
    /// A piece's square or, if negative, the way back from a pawn's target.
    origins: [i8; Self::CAPACITY],
    targets: [u64; Self::CAPACITY],
    len: usize,
}

impl MoveList {
    /// A side has at most 63 pieces, and pawns, where there are any, take four sets.
    const CAPACITY: usize = 68;

    pub(super) fn new() -> Self {
        Self { origins: [0; Self::CAPACITY], targets: [0; Self::CAPACITY], len: 0 }
    }

    #[inline(always)]
    pub(super) fn push(&mut self, origin: i32, targets: u64) {
        self.origins[self.len] = origin as i8;
        self.targets[self.len] = targets;
        self.len += usize::from(targets != 0);
    }

    /// Lists the legal moves of the pieces, and returns the others.
    #[inline(always)]
    fn fill(&mut self, position: &Position) -> SetMoves {
        generate(
            position,
            &KingSafety::of(position),
            danger(position),
            #[inline(always)]
            |_, from, _, targets| self.push(from as i32, targets),
        )
    }

    /// Visits the listed moves and those of `sets`, and empties the list.
    #[inline(always)]
    pub(super) fn drain(
        &mut self,
        position: &Position,
        sets: SetMoves,
        mut visit: impl FnMut(Move),
    ) {
        let [pushes, doubles, west, east] = sets.pawn_targets;
        let offers = doubles & position.en_passant_offers();
        let pawn_sets = [(NORTH, pushes), (NORTH + WEST, west), (NORTH + EAST, east)];
        self.push(2 * SOUTH, doubles ^ offers);
        for (direction, targets) in pawn_sets {
            self.push(-direction, targets & !RANK_8);
        }

        // One flat loop: a loop for each set would mispredict its end each time.
        let mut len = std::mem::take(&mut self.len);
        while len > 0 {
            let (origin, targets) = (i32::from(self.origins[len - 1]), self.targets[len - 1]);
            self.targets[len - 1] = targets.without_lowest();
            len -= usize::from(targets.without_lowest() == 0);
            let to = first(targets);
            let from = (origin + (origin >> 31 & to as i32)) as usize;
            visit(Move { from, to, kind: MoveKind::Plain });
        }

        for to in Squares(offers) {
            visit(Move { from: to - 16, to, kind: MoveKind::OffersEnPassant });
        }
        let promotions = (pushes | west | east) & RANK_8;
        if promotions | sets.en_passant | sets.castles == 0 {
            return;
        }
        for (direction, targets) in pawn_sets {
            for to in Squares(targets & RANK_8) {
                for piece in [Piece::Knight, Piece::Bishop, Piece::Rook, Piece::Queen] {
                    let from = to - direction as usize;
                    visit(Move { from, to, kind: MoveKind::Promotion(piece) });
                }
            }
        }
        for from in Squares(sets.en_passant) {
            visit(Move { from, to: first(position.en_passant()), kind: MoveKind::EnPassant });
        }
        for to in Squares(sets.castles) {
            visit(Move { from: first(position.kings() & position.us), to, kind: MoveKind::Castle });
        }
    }

    /// Visits each legal move.
    #[inline(always)]
    pub(super) fn visit(&mut self, position: &Position, visit: impl FnMut(Move)) {
        let sets = self.fill(position);
        self.drain(position, sets, visit);
    }

    /// Appends the position after each legal move to `children`.
    pub(super) fn expand(&mut self, position: &Position, children: &mut Vec<Position>) {
        self.visit(
            position,
            #[inline(always)]
            |mv| children.push(position.play(mv)),
        );
    }
}
