//! Finding all the rows of a tree, a level at a time.

use std::collections::HashMap;

use super::graph::{DEPTHS, Edge, Level, RowGraph};
use super::maker::Maker;
use super::owner_move::OwnerMove;
use super::region::{Goal, PIECES, Places, RowRegion};
use crate::Board;
use crate::perft::moves::MoveList;
use crate::perft::walk::Settings;
use crate::perft::{Counter, PerftError};

const MAKER_BYTES: u64 = 192 << 20;

/// Smaller trees take a moment by any method.
const MIN_NODES: f64 = 5e9;

/// With fewer moves or pieces, transpositions are so many that a table holds them all.
const MIN_MOVES: f64 = 20.0;
const MIN_PIECES: u32 = 16;

/// Finding all rows goes through the ply four above the leaves, on one thread. These bound it to a minute.
const MAX_PLANNED_PATHS: f64 = 5e9;
const MAX_PLANNED_DEPTH: u32 = 11;

/// Who finds the rows of a tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowPlanning {
    /// One machine finds them all, as a [`RowPlan`].
    Whole,
    /// Each job finds those of a [`RowRegion`].
    ByRegion,
}

impl RowPlanning {
    /// How a tree is planned, if rows count it faster than a table does. `audit` accepts a plan of no
    /// other tree, so a later release may only add to those that are planned whole.
    pub fn of(root: &Board, depth: u32) -> Option<Self> {
        let nodes = |depth| Counter::new().estimate(root, depth, 256).map_or(0.0, |it| it.nodes);
        let suits = (6..=*DEPTHS.end()).contains(&depth)
            && root.occupied().0.count_ones() >= MIN_PIECES
            && nodes(depth) >= MIN_NODES.max(MIN_MOVES.powi(depth as i32));
        suits.then(|| match depth <= MAX_PLANNED_DEPTH && nodes(depth - 4) <= MAX_PLANNED_PATHS {
            true => Self::Whole,
            false => Self::ByRegion,
        })
    }
}

/// What tells the rows of a level apart: the label, and in a region the places too.
type Key = (u64, Places);

/// All the rows of a tree. Their order follows from the root and the depth alone.
#[derive(Clone, Debug)]
pub struct RowPlan {
    graph: RowGraph,
    sizes: Vec<u64>,
}

impl RowPlan {
    /// Finds them, if the depth is from 4 to 11. That takes under 1% of the time of the count.
    pub fn new(root: &Board, depth: u32) -> Option<Self> {
        let graph = RowGraph::empty(root, depth);
        (DEPTHS.contains(&depth) && depth <= MAX_PLANNED_DEPTH)
            .then(|| Self::find(graph, None, &Counter::new().settings(0)?, MAKER_BYTES))?
            .ok()
    }

    pub(super) fn within(
        region: &RowRegion,
        settings: &Settings,
        bytes: u64,
    ) -> Result<RowGraph, PerftError> {
        let empty = RowGraph::empty(&region.root, region.depth);
        let graph = RowGraph { replies: region.sets[PIECES], ..empty };
        Ok(Self::find(graph, Some(&Goal::of(region)), settings, bytes)?.graph)
    }

    fn find(
        graph: RowGraph,
        goal: Option<&Goal>,
        settings: &Settings,
        bytes: u64,
    ) -> Result<Self, PerftError> {
        let mut keys = vec![(0, goal.map(|goal| goal.homes).unwrap_or_default())];
        let mut plan = Self { graph, sizes: Vec::new() };
        for left in (0..plan.graph.depth / 2 - 1).rev() {
            let step = |(label, places): Key, mv: OwnerMove| {
                let places = goal.map_or(Some(places), |goal| goal.after(places, mv, left))?;
                // At the end it does not matter which knight went where.
                let places = if left == 0 { Places::default() } else { places };
                Some((label.wrapping_add(mv.label_change()), places))
            };
            keys = plan.add_level(&keys, step, settings, bytes)?;
        }
        Ok(plan)
    }

    /// The rows, and their edges.
    pub fn graph(&self) -> &RowGraph {
        &self.graph
    }

    /// For each row, a measure of its work: in how many positions its edges' moves are legal.
    pub fn sizes(&self) -> &[u64] {
        &self.sizes
    }

    /// Adds the rows that follow those with these keys, and returns their own. `step` gives the key
    /// after a move, if that row is wanted.
    fn add_level(
        &mut self,
        keys: &[Key],
        step: impl Fn(Key, OwnerMove) -> Option<Key>,
        settings: &Settings,
        bytes: u64,
    ) -> Result<Vec<Key>, PerftError> {
        let (mut maker, mut list) = (Maker::new(bytes), MoveList::new());
        let (mut legal_in, mut moves) = (vec![0u64; OwnerMove::LIMIT], Vec::new());
        let (mut numbers, mut new_keys, mut edges) = (HashMap::new(), Vec::new(), Vec::new());
        self.sizes.clear();
        for (parent, &key) in keys.iter().enumerate() {
            maker.make(&self.graph, self.graph.levels.len(), parent, &mut |_, piece| {
                for position in &piece.positions {
                    list.visit(
                        position,
                        #[inline(always)]
                        |mv| {
                            let mv = OwnerMove::of(position, mv);
                            if legal_in[mv.0 as usize] == 0 {
                                moves.push(mv);
                            }
                            legal_in[mv.0 as usize] += 1;
                        },
                    );
                }
                settings.check_stop()
            })?;
            moves.sort_unstable();
            for mv in moves.drain(..) {
                let size = std::mem::take(&mut legal_in[mv.0 as usize]);
                let Some(key) = step(key, mv) else { continue };
                let row = *numbers.entry(key).or_insert_with(|| {
                    new_keys.push(key);
                    self.sizes.push(0);
                    new_keys.len() - 1
                });
                self.sizes[row] += size;
                edges.push((row, Edge { parent: parent as u32, mv }));
            }
        }
        edges.sort_by_key(|&(row, _)| row);
        let mut level = Level::default();
        for row in edges.chunk_by(|one, other| one.0 == other.0) {
            level.push(row.iter().map(|&(_, edge)| edge));
        }
        self.graph.levels.push(level);
        Ok(new_keys)
    }
}
