//! A move of the owner, named by its kind of piece and its squares, so that it can be tried in
//! every position of a row.

use crate::perft::geometry::{NORTH, Piece, RANK_8, first, pawn_attacks};
use crate::perft::moves::MoveList;
use crate::perft::position::{Move, MoveKind, Position};
use crate::{Color, Square};

/// A piece's kind has a bit for each of a position's sets that holds it.
const KING: u32 = 0;
const PAWN: u32 = 1;
const KNIGHT: u32 = 2;
const BISHOP: u32 = 4;
const ROOK: u32 = 8;
const QUEEN: u32 = 12;

/// A king that castles, which goes to its rook's square.
const CASTLING: u32 = 3;

const LETTERS: [(u32, char); 7] = [
    (KING, 'K'),
    (PAWN, 'P'),
    (KNIGHT, 'N'),
    (BISHOP, 'B'),
    (ROOK, 'R'),
    (QUEEN, 'Q'),
    (CASTLING, 'O'),
];

const PROMOTIONS: [(Piece, u32, char); 4] = [
    (Piece::Knight, KNIGHT, 'n'),
    (Piece::Bishop, BISHOP, 'b'),
    (Piece::Rook, ROOK, 'r'),
    (Piece::Queen, QUEEN, 'q'),
];

/// From the lowest bits: to, from, the kind of piece, and 1 more than the place in [`PROMOTIONS`].
/// The squares are as the owner sees them. Stored runs depend on the order of these numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct OwnerMove(pub(super) u32);

#[inline(always)]
pub(super) fn kind_on(position: &Position, square: usize) -> u32 {
    let bit = |set: u64| (set >> square & 1) as u32;
    bit(position.pawns)
        | bit(position.knights) << 1
        | bit(position.diagonal) << 2
        | bit(position.straight) << 3
}

/// Where a piece may go in one move, whatever the opponent's pieces allow a pawn. It leaves castling out.
#[inline(always)]
pub(super) fn reach(kind: u32, from: usize, occupied: u64) -> u64 {
    match kind {
        KING => Piece::King.attacks(from, occupied),
        KNIGHT => Piece::Knight.attacks(from, occupied),
        BISHOP => Piece::Bishop.attacks(from, occupied),
        ROOK => Piece::Rook.attacks(from, occupied),
        QUEEN => Piece::Queen.attacks(from, occupied),
        _ => {
            let push = 1u64 << from << NORTH;
            push | (push & 0xff << 16) << NORTH | pawn_attacks(1u64 << from, NORTH)
        }
    }
}

impl OwnerMove {
    /// Every move's number is below this.
    pub(super) const LIMIT: usize = 5 << 16;

    fn new(kind: u32, from: usize, to: usize, promotion: u32) -> Self {
        Self(promotion << 16 | kind << 12 | (from as u32) << 6 | to as u32)
    }

    #[inline(always)]
    pub(super) fn of(position: &Position, mv: Move) -> Self {
        let (kind, promotion) = match mv.kind {
            MoveKind::Castle => (CASTLING, 0),
            MoveKind::Promotion(Piece::Knight) => (PAWN, 1),
            MoveKind::Promotion(Piece::Bishop) => (PAWN, 2),
            MoveKind::Promotion(Piece::Rook) => (PAWN, 3),
            MoveKind::Promotion(_) => (PAWN, 4),
            _ => (kind_on(position, mv.from), 0),
        };
        Self::new(kind, mv.from, mv.to, promotion)
    }

    /// The kind of piece, from, to and any promotion.
    pub(super) fn parts(self) -> (u32, usize, usize, Option<(Piece, u32, char)>) {
        let promotion = PROMOTIONS.get(((self.0 >> 16) as usize).wrapping_sub(1)).copied();
        (self.0 >> 12 & 15, (self.0 >> 6 & 63) as usize, (self.0 & 63) as usize, promotion)
    }

    /// What it adds to a row's label: the sum of a number for each of the owner's pieces and its
    /// square, as if none had been captured. Rows whose labels collide are one row, which is harmless.
    pub(super) fn label_change(self) -> u64 {
        let value = |kind: u32, square: usize| {
            let mut value = (u64::from(kind) << 6 | square as u64).wrapping_add(1);
            for _ in 0..3 {
                value = value.wrapping_mul(0x9e37_79b9_7f4a_7c15);
                value ^= value >> 29;
            }
            value
        };
        let step = |kind, from, new_kind, to| value(new_kind, to).wrapping_sub(value(kind, from));
        match self.parts() {
            (CASTLING, from, to, _) => {
                let (king, rook) = Move { from, to, kind: MoveKind::Castle }.castled();
                step(KING, from, KING, first(king)).wrapping_add(step(ROOK, to, ROOK, first(rook)))
            }
            (kind, from, to, promotion) => step(kind, from, promotion.map_or(kind, |it| it.1), to),
        }
    }

    /// The position after it, if this kind of piece stands on its first square and the move is legal.
    #[inline(always)]
    pub(super) fn play(self, position: &Position, list: &mut MoveList) -> Option<Position> {
        let (kind, from, to, promotion) = self.parts();
        if kind == CASTLING {
            let mut child = None;
            list.visit(position, |mv| {
                if Self::of(position, mv) == self {
                    child = Some(position.play(mv));
                }
            });
            return child;
        }
        let (origin, target, occupied) = (1u64 << from, 1u64 << to, position.occupied());
        if position.us & (origin | target) != origin || kind_on(position, from) != kind {
            return None;
        }
        let mut how = promotion.map_or(MoveKind::Plain, |it| MoveKind::Promotion(it.0));
        let targets = match kind {
            PAWN => {
                let push = origin << NORTH & !occupied;
                let double = (push & 0xff << 16) << NORTH & !occupied;
                if target & position.en_passant() != 0 {
                    how = MoveKind::EnPassant;
                } else if target & double & position.en_passant_offers() != 0 {
                    how = MoveKind::OffersEnPassant;
                }
                let victims = position.them | position.en_passant();
                push | double | pawn_attacks(origin, NORTH) & victims
            }
            _ => reach(kind, from, occupied),
        };
        if targets & target == 0 {
            return None;
        }
        let child = position.play(Move { from, to, kind: how });
        let after = child.turned();
        let king = after.kings() & after.us;
        let attackers = after.leaping_attackers(king)
            | after.sliding_attackers(first(king), after.occupied())
            | Piece::King.attacks(first(king), 0) & after.kings();
        (attackers == 0).then_some(child)
    }

    /// Such as `Ng1f3`, `Pe7e8q`, or `Oe1h1` for castling.
    pub(super) fn to_text(self, owner: Color) -> String {
        let (kind, from, to, promotion) = self.parts();
        let letter = LETTERS.iter().find(|letter| letter.0 == kind).map_or('?', |letter| letter.1);
        let [from, to] = [from, to].map(|square| {
            let square = (square ^ turn(owner)) as u8;
            format!("{}{}", char::from(b'a' + square % 8), square / 8 + 1)
        });
        let mut text = format!("{letter}{from}{to}");
        text.extend(promotion.map(|it| it.2));
        text
    }

    pub(super) fn parse(text: &str, owner: Color) -> Option<Self> {
        let kind = LETTERS.iter().find(|letter| text.starts_with(letter.1))?.0;
        let square =
            |name: &str| Some(first(name.parse::<Square>().ok()?.bitboard().0) ^ turn(owner));
        let (from, to) = (square(text.get(1..3)?)?, square(text.get(3..5)?)?);
        let promotion = match kind == PAWN && RANK_8 >> to & 1 == 1 {
            true => 1 + PROMOTIONS.iter().position(|it| text.ends_with(it.2))? as u32,
            false => 0,
        };
        Some(Self::new(kind, from, to, promotion)).filter(|mv| mv.to_text(owner) == text)
    }
}

/// Turns a square between the board and the owner's view of it.
pub(super) fn turn(owner: Color) -> usize {
    if owner == Color::White { 0 } else { 56 }
}
