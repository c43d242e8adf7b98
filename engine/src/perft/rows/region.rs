//! A region is the part of a tree in which each of the owner's pieces ends on one of a given set of
//! squares.
//!
//! A deep tree has too many rows for one machine to find. A region names some without listing them,
//! and whoever counts it finds its rows, leaving out every row that cannot lead into it.

use super::graph::{DEPTHS, RowGraph, RowGraphError, owner};
use super::owner_move::{OwnerMove, kind_on, reach, turn};
use super::plan::RowPlan;
use crate::perft::position::Position;
use crate::perft::{Counter, PerftError};
use crate::random::SplitMix;
use crate::{Board, Color};

/// How many of the owner's pieces are followed.
pub(super) const PIECES: usize = 16;

/// More moves than any tree has.
const NEVER: u8 = 64;

/// Where the owner's moves have taken each of its pieces, as if none had been captured. Castling moves
/// none, and a pawn that promotes stays on the last rank.
pub(super) type Places = [u8; PIECES];

/// One of 64 classes of the positions after the opponent's answer to the owner's first move.
pub(super) fn reply_class(position: &Position) -> u32 {
    (position.them.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 58) as u32
}

/// The paths that leave each of the owner's pieces within a set of squares.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RowRegion {
    pub(super) root: Board,
    pub(super) depth: u32,
    /// A set for each piece, and last the classes of replies, which split what no piece can.
    pub(super) sets: [u64; PIECES + 1],
}

impl RowRegion {
    /// Reads what [`to_text`](Self::to_text) wrote for this tree. An empty text is all of it.
    pub fn parse(root: &Board, depth: u32, text: &str) -> Result<Self, RowGraphError> {
        if !DEPTHS.contains(&depth) {
            return Err(RowGraphError::Levels(0, depth));
        }
        let mut region = Self { root: *root, depth, sets: [u64::MAX; PIECES + 1] };
        let names = region.names();
        for word in text.split_whitespace() {
            let read = word.split_once('=').and_then(|(name, set)| {
                let place = names.iter().position(|it| it.as_deref() == Some(name))?;
                Some((place, u64::from_str_radix(set, 16).ok()?))
            });
            let (place, set) =
                read.ok_or_else(|| RowGraphError::Region(word.chars().take(40).collect()))?;
            region.sets[place] &= region.turned(place, set);
        }
        Ok(region)
    }

    /// Such as `g1=200000 e2=ffffffffffffefff`: the squares that pieces start from, each with the
    /// bitboard of those on which it may end.
    pub fn to_text(&self) -> String {
        let word = |(place, name): (usize, Option<String>)| {
            let set = self.turned(place, self.sets[place]);
            (set != u64::MAX).then_some(format!("{}={set:x}", name?))
        };
        self.names().into_iter().enumerate().filter_map(word).collect::<Vec<_>>().join(" ")
    }

    /// A number that adds up: regions that make up another exactly have its own as their wrapping sum.
    /// Any others have it for next to no `seed`.
    pub fn fingerprint(&self, seed: u64) -> u128 {
        let mut random = SplitMix(seed);
        let mut number = || u128::from(random.next_u64()) << 64 | u128::from(random.next_u64());
        let sum = |&set: &u64| {
            (0..64).map(|bit| number() * u128::from(set >> bit & 1)).fold(0, u128::wrapping_add)
        };
        self.sets.iter().map(sum).fold(1, u128::wrapping_mul)
    }

    fn names(&self) -> [Option<String>; PIECES + 1] {
        let turn = turn(owner(&self.root, self.depth)) as u8;
        let name = |square: u8| format!("{}{}", char::from(b'a' + square % 8), square / 8 + 1);
        let homes = self.pieces().1;
        std::array::from_fn(|place| match homes.get(place) {
            Some(&home) => (home < NEVER).then(|| name(home ^ turn)),
            None => Some("replies".into()),
        })
    }

    fn turned(&self, place: usize, set: u64) -> u64 {
        let is_turned = place < PIECES && owner(&self.root, self.depth) == Color::Black;
        if is_turned { set.swap_bytes() } else { set }
    }

    /// The kinds of the owner's pieces at the root, and their squares. One that it lacks is off the board.
    fn pieces(&self) -> ([u32; PIECES], Places) {
        let position = Position::of(&self.root);
        let position = if self.depth.is_multiple_of(2) { position } else { position.turned() };
        let (mut kinds, mut homes) = ([0; PIECES], [NEVER; PIECES]);
        for (place, square) in
            (0..64).filter(|it| position.us >> it & 1 == 1).take(PIECES).enumerate()
        {
            (kinds[place], homes[place]) = (kind_on(&position, square), square as u8);
        }
        (kinds, homes)
    }
}

/// Follows the owner's pieces, and tells which moves can still end in a region.
pub(super) struct Goal {
    pub(super) kinds: [u32; PIECES],
    pub(super) homes: Places,
    /// For each piece and square, the fewest moves from there into its set, on an empty board.
    distances: [[u8; 65]; PIECES],
}

impl Goal {
    pub(super) fn of(region: &RowRegion) -> Self {
        let (kinds, homes) = region.pieces();
        let distances = std::array::from_fn(|piece| {
            let (mut distances, mut near) = ([NEVER; 65], region.sets[piece]);
            distances[usize::from(NEVER)] = 0;
            for moves in 0..region.depth as u8 / 2 {
                let within = near;
                for (square, distance) in distances[..64].iter_mut().enumerate() {
                    if within >> square & 1 == 1 {
                        *distance = moves.min(*distance);
                    } else if reach(kinds[piece], square, 0) & within != 0 {
                        near |= 1 << square;
                    }
                }
            }
            distances
        });
        Self { kinds, homes, distances }
    }

    /// The places after a move, if `left` more could end in the region.
    pub(super) fn after(&self, mut places: Places, mv: OwnerMove, left: u32) -> Option<Places> {
        let (kind, from, to, _) = mv.parts();
        let is_mover =
            |&piece: &usize| usize::from(places[piece]) == from && self.kinds[piece] == kind;
        if let Some(piece) = (0..PIECES).find(is_mover) {
            places[piece] = to as u8;
        }
        (self.distance(&places) <= left).then_some(places)
    }

    /// At least so many moves are needed to end in the region.
    pub(super) fn distance(&self, places: &Places) -> u32 {
        let pieces = places.iter().zip(&self.distances);
        pieces.map(|(&place, distances)| u32::from(distances[usize::from(place)])).sum()
    }
}

/// The rows of a job, in either form.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RowSource {
    /// They were found by whoever planned the job.
    Graph(RowGraph),
    /// They are yet to be found.
    Region(RowRegion),
}

impl RowSource {
    /// Reads a region if there is one, and otherwise the levels of a graph.
    pub fn parse(
        root: &Board,
        depth: u32,
        levels: &[String],
        region: Option<&str>,
    ) -> Result<Self, RowGraphError> {
        match region {
            Some(text) => RowRegion::parse(root, depth, text).map(Self::Region),
            None => RowGraph::parse(root, depth, levels).map(Self::Graph),
        }
    }

    /// Its rows. Finding them takes about this much memory, and heeds the counter's stop flag.
    pub fn into_graph(self, counter: &Counter, bytes: u64) -> Result<RowGraph, PerftError> {
        match self {
            Self::Graph(graph) => Ok(graph),
            Self::Region(region) => RowPlan::within(&region, &counter.settings(0)?, bytes),
        }
    }
}
