//! Counts the captures, checks, castlings and other kinds of move in the last ply, for `--stats`.

use super::geometry::{
    PAWN_STEPS, Piece, RANK_8, SOUTH, Squares, between, first, only_if, pawn_attacks, size,
};
use super::key::Key;
use super::lanes::Lanes;
use super::moves::{KingSafety, MoveList, count_moves, danger, generate};
use super::position::{Move, MoveKind, Position};
use super::table::Memory;
use super::walk::{Sum, Walker};

/// The leaves of a count, by the move that reached them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// All leaves.
    pub nodes: u128,
    /// Captures, en passant included.
    pub captures: u128,
    /// En passant captures.
    pub en_passant: u128,
    /// Castling moves.
    pub castles: u128,
    /// Promotions.
    pub promotions: u128,
    /// All checks: discovered and double ones and mates too.
    pub checks: u128,
    /// Checks by a single piece, which did not move. The rook's check after castling is not one.
    pub discovered_checks: u128,
    /// Checks by two pieces.
    pub double_checks: u128,
    /// Mates.
    pub checkmates: u128,
}

impl Stats {
    /// The figures, in the order of the fields.
    pub fn to_array(self) -> [u128; 9] {
        [
            self.nodes,
            self.captures,
            self.en_passant,
            self.castles,
            self.promotions,
            self.checks,
            self.discovered_checks,
            self.double_checks,
            self.checkmates,
        ]
    }

    /// The reverse of [`Stats::to_array`].
    pub fn from_array(figures: [u128; 9]) -> Self {
        Self {
            nodes: figures[0],
            captures: figures[1],
            en_passant: figures[2],
            castles: figures[3],
            promotions: figures[4],
            checks: figures[5],
            discovered_checks: figures[6],
            double_checks: figures[7],
            checkmates: figures[8],
        }
    }

    /// The figures of two trees together, or `None` past 128 bits.
    pub fn checked_add(self, other: Self) -> Option<Self> {
        let (ours, others) = (self.to_array(), other.to_array());
        Self::try_from_fn(|index| ours[index].checked_add(others[index]))
    }

    /// The figures of a tree that is reached `times` times, or `None` past 128 bits.
    pub fn checked_mul(self, times: u128) -> Option<Self> {
        let figures = self.to_array();
        Self::try_from_fn(|index| figures[index].checked_mul(times))
    }

    fn try_from_fn(figure: impl Fn(usize) -> Option<u128>) -> Option<Self> {
        let mut figures = [0; 9];
        for (index, slot) in figures.iter_mut().enumerate() {
            *slot = figure(index)?;
        }
        Some(Self::from_array(figures))
    }
}

/// The figures of at most two plies, which need no wide or checked arithmetic.
#[derive(Default)]
struct LastMoves {
    nodes: u32,
    captures: u32,
    en_passant: u32,
    castles: u32,
    promotions: u32,
    checks: u32,
    discovered_checks: u32,
    double_checks: u32,
    checkmates: u32,
}

impl LastMoves {
    fn to_stats(&self) -> Stats {
        let figures = [
            self.nodes,
            self.captures,
            self.en_passant,
            self.castles,
            self.promotions,
            self.checks,
            self.discovered_checks,
            self.double_checks,
            self.checkmates,
        ];
        Stats::from_array(figures.map(u128::from))
    }

    /// Plays `mv` to see what it is.
    #[inline(always)]
    fn examine(&mut self, position: &Position, mv: Move) {
        let mut moved = 1 << mv.to;
        self.nodes += 1;
        self.captures += u32::from(position.them & moved != 0);
        match mv.kind {
            MoveKind::Plain | MoveKind::OffersEnPassant => {}
            MoveKind::EnPassant => {
                self.captures += 1;
                self.en_passant += 1;
            }
            MoveKind::Castle => {
                self.castles += 1;
                moved = mv.castled().1;
            }
            MoveKind::Promotion(_) => self.promotions += 1,
        }
        self.examine_check(&position.play(mv), moved.swap_bytes());
    }

    #[inline(always)]
    fn examine_check(&mut self, child: &Position, moved: u64) {
        let king = child.kings() & child.us;
        let sliders = child.sliding_attackers(first(king), child.occupied());
        let checkers = sliders | child.leaping_attackers(king);
        if checkers != 0 {
            self.checks += 1;
            self.double_checks += u32::from(size(checkers) > 1);
            self.discovered_checks += u32::from(size(checkers) == 1 && checkers != moved);
            self.checkmates += u32::from(count_moves(child) == 0);
        }
    }
}

/// Counts by sets the moves that cannot give check, and plays only the others.
#[inline(always)]
fn last_ply(list: &mut MoveList, position: &Position, sum: &mut LastMoves) {
    let (king, occupied) = (first(position.kings() & position.them), position.occupied());
    let mut screens = 0;
    for sniper in Squares(position.snipers(king, position.us)) {
        let blockers = between(king, sniper) & occupied;
        screens |= only_if(blockers.without_lowest() == 0, blockers);
    }
    let (mut nodes, mut captures) = (0, 0);
    let mut sets = generate(
        position,
        &KingSafety::of(position),
        danger(position),
        #[inline(always)]
        |piece: Piece, from, _, targets| {
            let suspects = piece.attacks(king, occupied) | only_if(screens & 1 << from != 0, !0);
            list.push(from as i32, targets & suspects);
            nodes += size(targets & !suspects);
            captures += size(targets & !suspects & position.them);
        },
    );
    let suspects = pawn_attacks(1 << king, SOUTH) | RANK_8;
    for (targets, step) in sets.pawn_targets.iter_mut().zip(PAWN_STEPS) {
        let harmless = *targets & !(suspects | screens << step);
        *targets ^= harmless;
        nodes += size(harmless);
        captures += size(harmless & position.them);
    }

    sum.nodes += nodes as u32;
    sum.captures += captures as u32;
    list.drain(
        position,
        sets,
        #[inline(always)]
        |mv| sum.examine(position, mv),
    );
}

/// The key of one of a position's figures, or of their header. None is that of its plain count.
fn key(memory: &Memory, position: &Position, depth: u32, figure: usize) -> Key {
    memory.keys.of(position, (figure as u32 + 1) << 8 | depth)
}

const HEADER: usize = 9;

impl Sum for Stats {
    const NEAR: u32 = 2;

    fn near_leaves(walker: &mut Walker, position: &Position, depth: u32) -> Self {
        let Walker { settings, list, stack, .. } = walker;
        let (start, mut sum) = (stack.len(), LastMoves::default());
        match depth {
            0 => sum.nodes = 1,
            1 => stack.push(*position),
            _ => list.expand(position, stack),
        }
        settings.kernel.run_scalar(
            #[inline(always)]
            || {
                for parent in &stack[start..] {
                    last_ply(list, parent, &mut sum);
                }
            },
        );
        stack.truncate(start);
        sum.to_stats()
    }

    fn plus(self, other: Self) -> Option<Self> {
        self.checked_add(other)
    }

    fn recall(memory: &Memory, position: &Position, depth: u32) -> Option<Self> {
        let get = |figure| memory.table.get(key(memory, position, depth, figure));
        let header = get(HEADER)?;
        Self::try_from_fn(|figure| match header >> figure & 1 {
            0 => Some(0),
            _ => Some(get(figure)?.wrapping_sub(header)),
        })
    }

    /// A header says which figures are not zero, and only those take an entry. The table evicts
    /// small values first, so the header grows with the tree and is added to every figure.
    fn remember(self, memory: &Memory, position: &Position, depth: u32) {
        let put = |figure, value| memory.table.put(key(memory, position, depth, figure), value);
        let present = || self.to_array().into_iter().enumerate().filter(|&(_, count)| count != 0);
        let size = self.nodes.min(1 << 29) >> HEADER << HEADER;
        let header = present().fold(size, |header, (figure, _)| header | 1 << figure);
        put(HEADER, header);
        present().for_each(|(figure, count)| put(figure, count.wrapping_add(header)));
    }
}
