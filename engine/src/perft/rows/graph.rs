//! The rows of one job with all their ancestors, as a graph of edges, and the text in which the job
//! is sent to a worker.

use std::ops::{Range, RangeInclusive};

use super::owner_move::OwnerMove;
use crate::{Board, Color};

/// Deeper than this, a position's paths might not fit 64 bits.
pub(super) const DEPTHS: RangeInclusive<u32> = 4..=18;

/// Why a text is no graph of rows.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RowGraphError {
    /// The number of levels does not suit the depth.
    #[error("{0} levels of rows do not fit a depth of {1}")]
    Levels(usize, u32),
    /// An edge is not `PARENT:MOVE`, or its parent does not exist.
    #[error("{0:?} is not an edge of a row")]
    Edge(String),
    /// A word is not `SQUARE=SET` for a piece of the owner, or `replies=SET`.
    #[error("{0:?} is not a part of a region")]
    Region(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Edge {
    /// A row of the level before.
    pub(super) parent: u32,
    pub(super) mv: OwnerMove,
}

/// The rows of one ply.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Level {
    edges: Vec<Edge>,
    /// Where each row's edges end.
    ends: Vec<usize>,
}

impl Level {
    pub(super) fn len(&self) -> usize {
        self.ends.len()
    }

    pub(super) fn edges(&self, row: usize) -> &[Edge] {
        &self.edges[row.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[row]]
    }

    pub(super) fn push(&mut self, edges: impl IntoIterator<Item = Edge>) {
        self.edges.extend(edges);
        self.ends.push(self.edges.len());
    }
}

/// Rows two plies above the leaves of a tree, and how to make them from its root.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RowGraph {
    pub(super) root: Board,
    pub(super) depth: u32,
    /// Above the first is one row: the root, or all of ply 1 if the owner moves second.
    pub(super) levels: Vec<Level>,
    /// The [classes](super::region::reply_class) of the positions that its first level keeps.
    pub(super) replies: u64,
}

impl RowGraph {
    pub(super) fn empty(root: &Board, depth: u32) -> Self {
        Self { root: *root, depth, levels: Vec::new(), replies: u64::MAX }
    }

    /// Reads what [`to_text`](Self::to_text) wrote for this tree.
    pub fn parse(root: &Board, depth: u32, levels: &[String]) -> Result<Self, RowGraphError> {
        if !DEPTHS.contains(&depth) || levels.len() != depth as usize / 2 - 1 {
            return Err(RowGraphError::Levels(levels.len(), depth));
        }
        let mut graph = Self::empty(root, depth);
        for text in levels {
            let (parents, mut level) = (graph.rows(), Level::default());
            let edge = |text: &str| {
                let (parent, mv) = text.split_once(':')?;
                let parent = parent.parse().ok().filter(|&parent| (parent as usize) < parents)?;
                Some(Edge { parent, mv: OwnerMove::parse(mv, graph.owner())? })
            };
            for row in text.split_terminator(';') {
                let edges = row.split(' ').map(|text| {
                    edge(text).ok_or_else(|| RowGraphError::Edge(text.chars().take(40).collect()))
                });
                level.push(edges.collect::<Result<Vec<_>, _>>()?);
            }
            graph.levels.push(level);
        }
        Ok(graph)
    }

    /// A text for each level. Each row ends in `;`, and has edges such as `0:Ng1f3`, with spaces between.
    pub fn to_text(&self) -> Vec<String> {
        let edge = |edge: &Edge| format!("{}:{}", edge.parent, edge.mv.to_text(self.owner()));
        let row = |edges: &[Edge]| edges.iter().map(edge).collect::<Vec<_>>().join(" ") + ";";
        let level = |level: &Level| (0..level.len()).map(|it| row(level.edges(it))).collect();
        self.levels.iter().map(level).collect()
    }

    /// How many rows its last level has.
    pub fn rows(&self) -> usize {
        self.levels.last().map_or(1, Level::len)
    }

    /// These rows of the last level, with only their own ancestors.
    ///
    /// # Panics
    ///
    /// If there are not so many.
    #[must_use]
    pub fn part(&self, rows: Range<usize>) -> Self {
        let (mut kept, mut levels) = (Vec::from_iter(rows.map(|row| row as u32)), Vec::new());
        for level in self.levels.iter().rev() {
            let edges = |&row: &u32| level.edges(row as usize);
            let mut parents: Vec<_> = kept.iter().flat_map(edges).map(|it| it.parent).collect();
            parents.sort_unstable();
            parents.dedup();
            let renumbered = |edge: &Edge| Edge {
                parent: parents.partition_point(|&parent| parent < edge.parent) as u32,
                ..*edge
            };
            let mut part = Level::default();
            kept.iter().for_each(|row| part.push(edges(row).iter().map(renumbered)));
            levels.insert(0, part);
            kept = parents;
        }
        Self { levels, ..*self }
    }

    fn owner(&self) -> Color {
        owner(&self.root, self.depth)
    }
}

pub(super) fn owner(root: &Board, depth: u32) -> Color {
    if depth.is_multiple_of(2) { root.side_to_move() } else { !root.side_to_move() }
}
