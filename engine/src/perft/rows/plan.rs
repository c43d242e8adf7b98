//! Finding all the rows of a tree, a level at a time.

use std::collections::HashMap;

use super::graph::{Edge, Level, MAX_PLY, RowGraph};
use super::maker::Maker;
use super::owner_move::OwnerMove;
use crate::Board;
use crate::perft::Counter;
use crate::perft::moves::MoveList;

const MAKER_BYTES: u64 = 192 << 20;

/// Smaller trees take a moment by any method.
const MIN_NODES: f64 = 5e9;

/// With fewer moves or pieces, transpositions are so many that a table holds them all.
const MIN_MOVES: f64 = 20.0;
const MIN_PIECES: u32 = 16;

/// Planning goes through the ply four above the leaves, on one thread. This bounds it to a minute.
const MAX_PLANNED_PATHS: f64 = 5e9;

/// All the rows of a tree. Their order follows from the root and the depth alone.
#[derive(Clone, Debug)]
pub struct RowPlan {
    graph: RowGraph,
    sizes: Vec<u64>,
}

impl RowPlan {
    /// Whether rows count this tree faster than a table does, and can be planned. `audit` accepts the
    /// jobs of no other tree, so a later release may only widen this.
    pub fn suits(root: &Board, depth: u32) -> bool {
        let nodes = |depth| Counter::new().estimate(root, depth, 256).map_or(0.0, |it| it.nodes);
        (6..=MAX_PLY + 2).contains(&depth)
            && root.occupied().0.count_ones() >= MIN_PIECES
            && nodes(depth) >= MIN_NODES.max(MIN_MOVES.powi(depth as i32))
            && nodes(depth - 4) <= MAX_PLANNED_PATHS
    }

    /// Finds them, if the depth is from 4 to 11. That takes under 1% of the time of the count.
    pub fn new(root: &Board, depth: u32) -> Option<Self> {
        if !(4..=MAX_PLY + 2).contains(&depth) {
            return None;
        }
        let graph = RowGraph { root: *root, depth, levels: Vec::new() };
        let (mut plan, mut labels) = (Self { graph, sizes: Vec::new() }, vec![0]);
        for _ in 1..depth / 2 {
            labels = plan.add_level(&labels);
        }
        Some(plan)
    }

    /// The rows, and their edges.
    pub fn graph(&self) -> &RowGraph {
        &self.graph
    }

    /// For each row, a measure of its work: in how many positions its edges' moves are legal.
    pub fn sizes(&self) -> &[u64] {
        &self.sizes
    }

    /// Adds the rows that follow those with these labels, and returns their own.
    fn add_level(&mut self, labels: &[u64]) -> Vec<u64> {
        let (mut maker, mut list) = (Maker::new(MAKER_BYTES), MoveList::new());
        let (mut legal_in, mut moves) = (vec![0u64; OwnerMove::LIMIT], Vec::new());
        let (mut numbers, mut new_labels, mut edges) = (HashMap::new(), Vec::new(), Vec::new());
        self.sizes.clear();
        for (parent, label) in labels.iter().enumerate() {
            let made = maker.make(&self.graph, self.graph.levels.len(), parent, &mut |_, piece| {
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
                Ok(())
            });
            made.expect("only a sink fails");
            moves.sort_unstable();
            for mv in moves.drain(..) {
                let label = label.wrapping_add(mv.label_change());
                let row = *numbers.entry(label).or_insert_with(|| {
                    new_labels.push(label);
                    self.sizes.push(0);
                    new_labels.len() - 1
                });
                self.sizes[row] += std::mem::take(&mut legal_in[mv.0 as usize]);
                edges.push((row, Edge { parent: parent as u32, mv }));
            }
        }
        edges.sort_by_key(|&(row, _)| row);
        let mut level = Level::default();
        for row in edges.chunk_by(|one, other| one.0 == other.0) {
            level.push(row.iter().map(|&(_, edge)| edge));
        }
        self.graph.levels.push(level);
        new_labels
    }
}
