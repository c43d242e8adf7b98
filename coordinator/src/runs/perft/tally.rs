//! The running sums of one depth, all in checked arithmetic.

use std::collections::BTreeMap;

use plyfleet_proto::v1::CountNote;
use serde::{Deserialize, Serialize};

use crate::report::{Nodes, STAT_NAMES};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Tally {
    pub(super) depth: u32,
    /// Where the tree is cut.
    pub(super) ply: u32,
    /// A sampled guess at the nodes.
    pub(super) estimate: f64,
    /// It is counted by rows. Their paths and nodes are not kept apart by root move.
    #[serde(default)]
    pub(super) has_rows: bool,
    /// For each root move, the paths to that ply, counted without the plan.
    paths: Vec<u128>,
    /// The same, added up from the folded jobs.
    folded_paths: Vec<u128>,
    nodes_by_root: Vec<Nodes>,
    /// The nodes, and then the figures of `--stats`.
    figures: [Nodes; 9],
}

impl Tally {
    pub(super) fn new(depth: u32, ply: u32, estimate: f64, paths: Vec<u128>) -> Self {
        let (folded_paths, nodes_by_root) = (vec![0; paths.len()], vec![Nodes(0); paths.len()]);
        let estimate = estimate.min(f64::MAX);
        let figures = [Nodes(0); 9];
        Self { depth, ply, estimate, has_rows: false, paths, folded_paths, nodes_by_root, figures }
    }

    /// Their paths are to be [expected](Self::expect_paths).
    pub(super) fn of_rows(depth: u32, estimate: f64) -> Self {
        Self { has_rows: true, ..Self::new(depth, depth - 2, estimate, vec![u128::MAX]) }
    }

    /// If it has rows, and `other` is the finished count at their ply, they must add up to that.
    pub(super) fn expect_paths(&mut self, other: &Self) {
        if self.has_rows && other.depth == self.ply {
            self.paths = vec![if other.is_complete() { other.nodes().0 } else { u128::MAX }];
        }
    }

    pub(super) fn rewind(&mut self) {
        let empty = Self::new(self.depth, self.ply, self.estimate, self.paths.clone());
        *self = Self { has_rows: self.has_rows, ..empty };
    }

    /// Adds a job's sub-trees; if a sum overflows, nothing.
    pub(super) fn add(&mut self, counts: &[Vec<u128>], note: &CountNote) -> Option<()> {
        let add = |sum: &mut Nodes, count: u128, paths: u64| {
            sum.0 = sum.0.checked_add(count.checked_mul(paths.into())?)?;
            Some(())
        };
        let mut sums = self.clone();
        if let (true, [row]) = (self.has_rows, counts) {
            let (&paths, figures) = row.split_last()?;
            sums.folded_paths[0] = sums.folded_paths[0].checked_add(paths)?;
            sums.figures
                .iter_mut()
                .zip(figures)
                .try_for_each(|(sum, &count)| add(sum, count, 1))?;
        }
        let mut arrivals = note.roots.iter().zip(&note.paths);
        for (row, &span) in counts.iter().zip(&note.spans) {
            for (&root, &paths) in arrivals.by_ref().take(span as usize) {
                sums.folded_paths[root as usize] += u128::from(paths);
                add(&mut sums.nodes_by_root[root as usize], row[0], paths)?;
                sums.figures
                    .iter_mut()
                    .zip(row)
                    .try_for_each(|(sum, &count)| add(sum, count, paths))?;
            }
        }
        *self = sums;
        Some(())
    }

    /// Every path is accounted for exactly once, which also proves the plan's multiplicities.
    pub(super) fn is_complete(&self) -> bool {
        self.folded_paths == self.paths
    }

    pub(super) fn fraction(&self) -> f64 {
        let [folded, all] =
            [&self.folded_paths, &self.paths].map(|paths| paths.iter().sum::<u128>());
        if all == 0 { 1.0 } else { folded as f64 / all as f64 }
    }

    pub(super) fn nodes_per_path(&self) -> f64 {
        (self.estimate / self.paths.iter().sum::<u128>().max(1) as f64).max(1.0)
    }

    pub(super) fn nodes(&self) -> Nodes {
        self.figures[0]
    }

    pub(super) fn stats(&self) -> BTreeMap<String, Nodes> {
        STAT_NAMES.iter().map(ToString::to_string).zip(self.figures[1..].iter().copied()).collect()
    }

    pub(super) fn divide(&self, moves: impl Iterator<Item = String>) -> BTreeMap<String, Nodes> {
        match self.depth {
            0 => BTreeMap::new(),
            1 => moves.map(|mv| (mv, Nodes(1))).collect(),
            _ => moves.zip(self.nodes_by_root.iter().copied()).collect(),
        }
    }
}
