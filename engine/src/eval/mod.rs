//! Static evaluation: what a position is worth without looking ahead.

mod endgame;
mod terms;
mod weights;

use crate::{Board, Color, Piece, PieceKind, Square};
use terms::{FULL_CHANCES, FULL_PHASE, Tally};
use weights::WEIGHTS;

/// Judges positions for [`AlphaBeta`](crate::search::AlphaBeta).
///
/// ```
/// use plyfleet_engine::Board;
/// use plyfleet_engine::eval::Evaluator;
///
/// struct Freedom;
///
/// impl Evaluator for Freedom {
///     fn evaluate(&self, board: &Board) -> i32 {
///         board.count_legal_moves() as i32
///     }
/// }
/// assert_eq!(Freedom.evaluate(&Board::start()), 20);
/// ```
pub trait Evaluator: Send + Sync {
    /// The position's worth to the side to move, in centipawns. The search sees to mates and draws.
    fn evaluate(&self, board: &Board) -> i32;
}

impl<E: Evaluator + ?Sized> Evaluator for Box<E> {
    fn evaluate(&self, board: &Board) -> i32 {
        (**self).evaluate(board)
    }
}

/// The textbook worth of each kind of piece.
#[inline]
pub(crate) fn value(kind: PieceKind) -> i32 {
    [100, 300, 300, 500, 900, 0][kind.index()]
}

fn material(board: &Board, color: Color) -> i32 {
    PieceKind::ALL
        .into_iter()
        .map(|kind| value(kind) * board.pieces_of(color, kind).len() as i32)
        .sum()
}

/// A baseline that counts material at 1, 3, 3, 5 and 9 pawns, and nothing else.
#[derive(Debug, Clone, Copy, Default)]
pub struct Material;

impl Evaluator for Material {
    fn evaluate(&self, board: &Board) -> i32 {
        material(board, board.side_to_move()) - material(board, !board.side_to_move())
    }
}

/// The built-in player's evaluation: a weighted sum of terms, blended between middlegame and
/// endgame. Each field switches a group of terms on; by default all are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Classical {
    /// Piece-square tables, and each piece's distance from the kings.
    pub piece_squares: bool,
    /// The squares that pieces reach, their outposts and open files, and their threats.
    pub mobility: bool,
    /// Pawn shelter, and attacks on the king.
    pub king_safety: bool,
    /// Passed, connected, isolated and doubled pawns.
    pub pawn_structure: bool,
}

impl Default for Classical {
    fn default() -> Self {
        Self { piece_squares: true, mobility: true, king_safety: true, pawn_structure: true }
    }
}

impl Evaluator for Classical {
    #[allow(unsafe_code)]
    fn evaluate(&self, board: &Board) -> i32 {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("popcnt") && is_x86_feature_detected!("bmi1") {
            // SAFETY: the processor has both features.
            return unsafe { self.sum_with_bit_instructions(board) };
        }
        self.sum(board)
    }
}

impl Classical {
    /// Most terms count squares, for which the baseline of x86-64 has no instruction.
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "popcnt,bmi1")]
    fn sum_with_bit_instructions(&self, board: &Board) -> i32 {
        self.sum(board)
    }

    #[inline(always)]
    fn sum(&self, board: &Board) -> i32 {
        let mut sums = [Sum(0), Sum(0)];
        terms::tally(self, board, &mut sums);
        let (middlegame, endgame) = Sum(sums[0].0 - sums[1].0).split();
        let favoured = if endgame > 0 { Color::White } else { Color::Black };
        let endgame = endgame * terms::winning_chances(board, favoured) / FULL_CHANCES;
        let phase = terms::phase(board);
        let blended = (middlegame * phase + endgame * (FULL_PHASE - phase)) / FULL_PHASE;
        let leader = if blended > 0 { Color::White } else { Color::Black };
        let lead = endgame::adjust(board, leader, blended.abs());
        if leader == board.side_to_move() { lead } else { -lead }
    }
}

/// A middlegame and an endgame score in one word, so that one addition serves both.
struct Sum(i64);

impl Sum {
    const fn weight(term: usize) -> i64 {
        WEIGHTS[term].0 as i64 + ((WEIGHTS[term].1 as i64) << 32)
    }

    fn split(self) -> (i32, i32) {
        (self.0 as i32, ((self.0 + (1 << 31)) >> 32) as i32)
    }
}

static PACKED_WEIGHTS: [i64; terms::COUNT] = {
    let mut packed = [0; terms::COUNT];
    let mut term = 0;
    while term < terms::COUNT {
        packed[term] = Sum::weight(term);
        term += 1;
    }
    packed
};

static PIECE_SQUARES: [[i64; 64]; 6] = {
    let mut tables = [[0; 64]; 6];
    let mut i = 0;
    while i < 6 * 64 {
        let [rank, file, square] =
            terms::placement(PieceKind::ALL[i / 64], Square::wrapping(i as u8));
        tables[i / 64][i % 64] = Sum::weight(rank) + Sum::weight(file) + Sum::weight(square);
        i += 1;
    }
    tables
};

impl Tally for Sum {
    #[inline(always)]
    fn add(&mut self, term: usize, count: u32) {
        self.0 = self.0.wrapping_add(PACKED_WEIGHTS[term].wrapping_mul(count.into()));
    }

    #[inline(always)]
    fn place(&mut self, piece: Piece, square: Square) {
        let weight = PIECE_SQUARES[piece.kind.index()][square.relative_to(piece.color).index()];
        self.0 = self.0.wrapping_add(weight);
    }
}
