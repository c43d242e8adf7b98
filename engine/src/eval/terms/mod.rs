//! The terms of the classical evaluation: how often each applies to one side of a position.
//!
//! The `tune_evaluation` example includes this module to fit the weights, so it uses only the
//! crate's public items. All of it is inlined, so that each colour gets code of its own.

mod king;
mod pawns;
mod pieces;

use crate::PieceKind::{Bishop, King, Knight, Pawn, Queen, Rook};
use crate::eval::Classical;
use crate::{Bitboard, Board, Color, Piece, PieceKind, Square, attacks};

/// Gives each group of terms the index of its first weight.
macro_rules! groups {
    ($($name:ident: $len:expr,)*) => {
        groups!(@at 0; $($name: $len,)*);
        /// Each group's name and length.
        #[allow(dead_code, reason = "the tuner labels the weights with it")]
        pub(super) const GROUPS: &[(&str, usize)] = &[$((stringify!($name), $len)),*];
    };
    (@at $start:expr; $name:ident: $len:expr, $($rest:tt)*) => {
        const $name: usize = $start;
        groups!(@at $name + $len; $($rest)*);
    };
    (@at $start:expr;) => {};
}

groups! {
    MATERIAL: 5,
    BISHOP_PAIR: 1,
    TEMPO: 1,
    PAWNS_BY_COUNT: 9,
    OWN_PAWNS_BY_KIND: 4,
    ENEMY_PAWNS_BY_KIND: 4,
    PIECES_BY_COUNT: 8,
    SECOND_ROOK: 1,
    PAWNS_ON_BOTH_WINGS: 1,
    RANK_BY_KIND: 6 * 8,
    FILE_BY_KIND: 6 * 4,
    SQUARE_BY_KIND: 6 * 32,
    OWN_KING_OFFSET_BY_KIND: 5 * 25,
    ENEMY_KING_OFFSET_BY_KIND: 5 * 25,
    MOVES_BY_KIND: 4,
    MOVE_COUNT_BY_KIND: 4 * 10,
    SAFE_SQUARES_BY_KIND: 4,
    CENTRE_SQUARES: 1,
    CONTESTED_SQUARES: 1,
    SPACE: 1,
    OUTPOST_BY_MINOR: 2,
    MINOR_BEHIND_PAWN: 1,
    PAWN_ON_BISHOP_SHADE: 1,
    STUCK_PAWN_ON_BISHOP_SHADE: 1,
    ROOK_ON_HALF_OPEN_THEN_OPEN_FILE: 2,
    THREAT_BY_PAWN_MINOR_ROOK: 3,
    THREAT_BY_PAWN_PUSH: 1,
    SEVERAL_THREATS: 1,
    WEAK_PAWN_THEN_MINOR_BY_MINOR_ROOK_KING: 6,
    HANGING_PAWN_THEN_PIECE: 2,
    QUEEN_EXPOSED_TO_KNIGHT_THEN_SLIDER: 2,
    ISOLATED: 1,
    DOUBLED: 1,
    BACKWARD: 1,
    WEAK_ON_OPEN_FILE: 1,
    SUPPORTED: 1,
    MOBILE_PAWN: 1,
    SIDE_BY_SIDE_BY_RANK: 6,
    CANDIDATE_BY_RANK: 6,
    PASSED_BY_RANK: 6,
    PASSED_BY_FILE: 4,
    BLOCKADED_BY_RANK: 6,
    FREE_TO_ADVANCE_BY_RANK: 6,
    FREE_TO_PROMOTE_BY_RANK: 6,
    ESCORTED_BY_RANK: 6,
    PROTECTED_PASSER: 1,
    OWN_THEN_ENEMY_ROOK_BEHIND: 2,
    OWN_KING_DISTANCE_BY_RANK: 6,
    ENEMY_KING_DISTANCE_BY_RANK: 6,
    UNSTOPPABLE: 1,
    SHELTER_BY_FILE_AND_RANK: 4 * 7,
    STORM_BY_FILE_AND_RANK: 4 * 7,
    BLOCKED_STORM_BY_RANK: 7,
    KING_ZONE_HITS_BY_KIND: 4,
    SAFE_CHECK_BY_KIND: 4,
    UNSAFE_CHECK: 1,
    PINNED_PAWN_THEN_PIECE: 2,
    DISCOVERED_CHECK: 1,
    WEAK_KING_SQUARE: 1,
    ATTACKERS_WITH_QUEEN: 5,
    FLANK_ATTACK_THEN_DEFENCE: 2,
    LINES_TO_KING: 1,
    FLIGHT_SQUARES_BY_COUNT: 5,
    PRESSURE_SQUARED: 1,
    PRESSURE_BY_LEVEL: 12,
    KING_FILE_WITHOUT_PAWN: 1,
    CASTLING_RIGHT: 1,
}

/// How many terms there are.
pub(super) const COUNT: usize = {
    let (mut count, mut group) = (0, 0);
    while group < GROUPS.len() {
        count += GROUPS[group].1;
        group += 1;
    }
    count
};

/// The [`phase`] of the start position.
pub(super) const FULL_PHASE: i32 = 24;

/// How much of the middlegame is left, judged by the pieces.
#[inline(always)]
pub(super) fn phase(board: &Board) -> i32 {
    let minors = (board.pieces(Knight) | board.pieces(Bishop)).len();
    FULL_PHASE.min((minors + 2 * board.pieces(Rook).len() + 4 * board.pieces(Queen).len()) as i32)
}

/// A white piece's entry in its piece-square table is the sum of these terms. Squares share the
/// first two, so few games are enough to fit them. The tables are symmetric about the centre.
pub(super) const fn placement(kind: PieceKind, square: Square) -> [usize; 3] {
    let (kind, rank, file) = (kind.index(), square.rank() as usize, square.file() as usize);
    let file = if file < 4 { file } else { 7 - file };
    [
        RANK_BY_KIND + kind * 8 + rank,
        FILE_BY_KIND + kind * 4 + file,
        SQUARE_BY_KIND + kind * 32 + rank * 4 + file,
    ]
}

/// Receives the terms that apply.
pub(super) trait Tally {
    fn add(&mut self, term: usize, count: u32);

    fn place(&mut self, piece: Piece, square: Square) {
        for term in placement(piece.kind, square.relative_to(piece.color)) {
            self.add(term, 1);
        }
    }

    #[inline(always)]
    fn add_each(&mut self, term: usize, squares: Bitboard) {
        self.add(term, squares.len());
    }

    #[inline(always)]
    fn add_if(&mut self, term: usize, applies: bool) {
        self.add(term, applies.into());
    }
}

/// Tallies White's terms and Black's.
#[inline(always)]
pub(super) fn tally<T: Tally>(groups: &Classical, board: &Board, [white, black]: &mut [T; 2]) {
    let sides = [Side::new(board, Color::White), Side::new(board, Color::Black)];
    let reach = [sides[0].pieces(groups, white), sides[1].pieces(groups, black)];
    sides[0].tally(groups, &reach[0], &reach[1], white);
    sides[1].tally(groups, &reach[1], &reach[0], black);
}

/// The [`winning_chances`] of an ordinary position.
pub(super) const FULL_CHANCES: i32 = 64;

/// How much of its lead in the endgame a side can hope to use.
#[inline(always)]
pub(super) fn winning_chances(board: &Board, leader: Color) -> i32 {
    let pawns = board.pieces_of(leader, Pawn).len().min(8) as i32;
    let pieces = board.occupied() & !board.pieces(Pawn) & !board.pieces(King);
    let (ours, bishops) = (pieces & board.color(leader), board.pieces(Bishop));
    if pieces.is_empty() || 2 * ours.len() > pieces.len() {
        return FULL_CHANCES;
    }
    let opposite_bishops =
        bishops.len() == 2 && (bishops & Bitboard::DARK).len() == 1 && (bishops & ours).len() == 1;
    let chances = match opposite_bishops {
        true if pieces == bishops => 12 + 4 * pawns,
        true => 30 + 5 * pawns,
        false => 32 + 8 * pawns,
    };
    chances.min(FULL_CHANCES) - if on_both_wings(board.pieces(Pawn)) { 0 } else { 8 }
}

const QUEEN_SIDE: Bitboard = Bitboard(0x0f0f_0f0f_0f0f_0f0f);

#[inline(always)]
fn on_both_wings(squares: Bitboard) -> bool {
    squares.intersects(QUEEN_SIDE) && squares.intersects(!QUEEN_SIDE)
}

/// The files and the ranks between two squares, each up to 4, as one number below 25.
static OFFSETS: [[u8; 64]; 64] = {
    let mut offsets = [[0; 64]; 64];
    let mut i = 0usize;
    while i < 64 * 64 {
        let (a, b) = (i / 64, i % 64);
        let (files, ranks) = ((a % 8).abs_diff(b % 8), (a / 8).abs_diff(b / 8));
        offsets[a][b] =
            (5 * if ranks < 4 { ranks } else { 4 } + if files < 4 { files } else { 4 }) as u8;
        i += 1;
    }
    offsets
};

/// The squares ahead of `squares`, as the pawns of `color` move.
#[inline(always)]
fn ahead(squares: Bitboard, color: Color) -> Bitboard {
    let mut set = squares.forward(color).0;
    for by in [8, 16, 32] {
        set |= if color == Color::White { set << by } else { set >> by };
    }
    Bitboard(set)
}

#[inline(always)]
fn beside(squares: Bitboard) -> Bitboard {
    squares.east() | squares.west()
}

/// How many files lie between a square and the nearer edge.
#[inline(always)]
fn from_edge(square: Square) -> usize {
    square.file().min(7 - square.file()).into()
}

/// What one side's pieces attack.
#[derive(Default)]
struct Reach {
    by_kind: [Bitboard; 6],
    all: Bitboard,
    twice: Bitboard,
    king_attackers: u32,
    king_zone_hits: u32,
}

impl Reach {
    #[inline(always)]
    fn by(&self, kind: PieceKind) -> Bitboard {
        self.by_kind[kind.index()]
    }

    #[inline(always)]
    fn include(&mut self, kind: PieceKind, squares: Bitboard) {
        self.by_kind[kind.index()] |= squares;
        self.twice |= self.all & squares;
        self.all |= squares;
    }
}

/// A position as one side sees it.
struct Side<'a> {
    board: &'a Board,
    us: Color,
    our_pawns: Bitboard,
    their_pawns: Bitboard,
    our_king: Square,
    their_king: Square,
}

impl<'a> Side<'a> {
    #[inline(always)]
    fn new(board: &'a Board, us: Color) -> Self {
        let (our_pawns, their_pawns) = (board.pieces_of(us, Pawn), board.pieces_of(!us, Pawn));
        let (our_king, their_king) = (board.king(us), board.king(!us));
        Self { board, us, our_pawns, their_pawns, our_king, their_king }
    }

    /// Squares that are given as White sees them.
    #[inline(always)]
    fn relative(&self, squares: u64) -> Bitboard {
        Bitboard(if self.us == Color::White { squares } else { squares.swap_bytes() })
    }

    /// The terms that can wait until both sides' attacks are known.
    #[inline(always)]
    fn tally(&self, groups: &Classical, ours: &Reach, theirs: &Reach, tally: &mut impl Tally) {
        self.material(tally);
        if groups.mobility {
            self.control(ours, theirs, tally);
            self.threats(ours, theirs, tally);
        }
        if groups.king_safety {
            self.shelter(tally);
            self.king_attack(ours, theirs, tally);
        }
        if groups.pawn_structure {
            self.pawn_structure(ours, theirs, tally);
        }
    }

    #[inline(always)]
    fn material(&self, tally: &mut impl Tally) {
        let (board, us) = (self.board, self.us);
        let (our_pawns, their_pawns) = (self.our_pawns.len(), self.their_pawns.len());
        tally.add(MATERIAL, our_pawns);
        tally.add(PAWNS_BY_COUNT + our_pawns.min(8) as usize, 1);
        tally.add(PIECES_BY_COUNT + (board.color(us).len() - our_pawns - 1).min(7) as usize, 1);
        for index in 0..4 {
            let count = board.pieces_of(us, PieceKind::ALL[index + 1]).len();
            tally.add(MATERIAL + 1 + index, count);
            tally.add(OWN_PAWNS_BY_KIND + index, count * our_pawns.min(8));
            tally.add(ENEMY_PAWNS_BY_KIND + index, count * their_pawns.min(8));
        }
        tally.add_if(BISHOP_PAIR, board.pieces_of(us, Bishop).has_several());
        tally.add_if(SECOND_ROOK, board.pieces_of(us, Rook).has_several());
        tally.add_if(PAWNS_ON_BOTH_WINGS, on_both_wings(self.our_pawns));
        tally.add_if(TEMPO, board.side_to_move() == us);
    }

    /// Where a piece other than the king stands, on the board and in relation to both kings.
    #[inline(always)]
    fn place(&self, kind: PieceKind, square: Square, tally: &mut impl Tally) {
        tally.place(Piece::new(self.us, kind), square);
        for (group, king) in
            [(OWN_KING_OFFSET_BY_KIND, self.our_king), (ENEMY_KING_OFFSET_BY_KIND, self.their_king)]
        {
            let offset = usize::from(OFFSETS[king.index()][square.index()]);
            tally.add(group + 25 * kind.index() + offset, 1);
        }
    }
}
