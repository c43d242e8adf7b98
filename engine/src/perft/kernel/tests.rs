//! Eight lanes in a plain array: the twin of every instruction set, on any CPU.

use std::array::from_fn;
use std::ops::{BitAnd, BitOr, Not};

use super::batch::Batch;
use super::lanes::{Lanes, Vector};
use crate::perft::key::{random_numbers, scale};
use crate::perft::last_plies::LastPlies;
use crate::perft::moves::MoveList;
use crate::perft::position::Position;
use crate::perft::self_check::KNOWN_COUNTS;

#[derive(Clone, Copy)]
struct Array([u64; 8]);

impl Array {
    fn zip(self, other: Self, operation: impl Fn(u64, u64) -> u64) -> Self {
        Self(from_fn(|lane| operation(self.0[lane], other.0[lane])))
    }
}

impl BitAnd for Array {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        self.zip(other, u64::bitand)
    }
}

impl BitOr for Array {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.zip(other, u64::bitor)
    }
}

impl Not for Array {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0.map(u64::not))
    }
}

impl Lanes for Array {
    fn splat(set: u64) -> Self {
        Self([set; 8])
    }

    fn shift(self, squares: i32) -> Self {
        Self(self.0.map(|set| set.shift(squares)))
    }

    fn minus(self, other: Self) -> Self {
        self.zip(other, u64::wrapping_sub)
    }
}

impl Vector for Array {
    const WIDTH: usize = 8;

    fn load(sets: &[u64]) -> Self {
        Self(from_fn(|lane| sets[lane]))
    }

    fn store(self, sets: &mut [u64]) {
        sets[..8].copy_from_slice(&self.0);
    }

    fn where_empty(self) -> Self {
        Self(self.0.map(|set| if set == 0 { !0 } else { 0 }))
    }

    fn any(self) -> bool {
        self.0 != [0; 8]
    }

    fn tally(self, sets: Self) -> Self {
        self.zip(sets, |tally, set| tally + u64::from(set.count_ones()))
    }

    fn total(self) -> Self {
        self
    }
}

/// The result of every operation, cut to `width` lanes.
fn every_operation<V: Vector>(left: &[u64], right: &[u64], width: usize) -> Vec<Vec<u64>> {
    let (a, b, zero) = (V::load(left), V::load(right), V::splat(0));
    let mut results = vec![a, V::splat(left[0]), a & b, a | b, !a, a.minus(b), a.where_empty()];
    results.push(V::splat(a.any().into()));
    results.push(zero.tally(a).tally(b).total());
    results.push((0..31).fold(zero, |tally, _| tally.tally(a)).total());
    results.extend((-63..=63).map(|squares| a.shift(squares)));
    let lanes = |result: V| {
        let mut lanes = vec![0; 8];
        result.store(&mut lanes);
        lanes[..width].to_vec()
    };
    results.into_iter().map(lanes).collect()
}

#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
pub(super) fn check_against_array<V: Vector>() {
    let mut random = random_numbers(7);
    for round in 0..500 {
        let mut set = |lane| match scale(random.next_u64(), if round % 2 == 0 { 4 } else { 16 }) {
            _ if lane >= V::WIDTH => 0,
            0 => random.next_u64(),
            1 => 1 << scale(random.next_u64(), 64),
            2 => !0,
            _ => 0,
        };
        let (left, right): ([u64; 8], [u64; 8]) = (from_fn(&mut set), from_fn(&mut set));
        assert_eq!(
            every_operation::<V>(&left, &right, V::WIDTH),
            every_operation::<Array>(&left, &right, V::WIDTH),
            "{left:x?} and {right:x?}"
        );
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn every_lane_operation_of_this_cpu_matches_the_array() {
    for kernel in super::Kernel::available() {
        match kernel.0 {
            super::Choice::Avx512(cpu) => cpu.check_lanes(),
            super::Choice::Avx2(cpu) => cpu.check_lanes(),
            super::Choice::Portable => {}
        }
    }
}

fn position(fen: &str) -> Position {
    Position::of(&fen.parse().unwrap())
}

fn frontier(root: Position, plies: u32) -> Vec<Position> {
    let mut list = MoveList::new();
    (0..plies).fold(vec![root], |parents, _| {
        let mut children = Vec::new();
        parents.iter().for_each(|parent| list.expand(parent, &mut children));
        children
    })
}

#[test]
fn eight_lanes_give_the_known_counts() {
    for (fen, depth, expected) in KNOWN_COUNTS {
        let parents = frontier(position(fen), depth - 2);
        let found = LastPlies::new().count(&parents, None, &Batch::count_by_fills::<Array>);
        assert_eq!(u128::from(found), expected, "{fen}");
    }
}

#[test]
fn eight_lanes_agree_with_lookups_along_random_games() {
    let mut random = random_numbers(11);
    let mut batch = Batch::new();
    for (fen, ..) in KNOWN_COUNTS.iter().cycle().take(400) {
        let mut children = vec![position(fen)];
        for _ in 0..80 {
            let Some(&parent) = children.get(scale(random.next_u64(), children.len())) else {
                break;
            };
            children = frontier(parent, 1);
            let [by_fills, by_lookups] = [Batch::count_by_fills::<Array>, Batch::count_by_lookups]
                .map(|kernel| {
                    let mut counts = vec![0; children.len()];
                    for (index, child) in children.iter().enumerate() {
                        if child.en_passant() == 0 && batch.push(child, index) {
                            batch.flush(&kernel, &mut counts);
                        }
                    }
                    batch.flush(&kernel, &mut counts);
                    counts
                });
            assert_eq!(by_fills, by_lookups, "the children of {parent:x?}");
        }
    }
}
