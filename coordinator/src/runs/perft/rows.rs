//! Cutting the rows of a tree into jobs.

use plyfleet_engine::{Board, perft::RowPlan};
use plyfleet_proto::v1::Rows;

use crate::runs::Pace;

/// Keeps a job's messages small.
const MAX_ROWS_PER_JOB: usize = 8192;

/// Roughly how much of the rows' sizes one core counts in a second.
const SIZE_PER_SECOND: f64 = 5e5;

pub(super) struct RowQueue {
    root: Board,
    depth: u32,
    plan: RowPlan,
    /// The rows that are in jobs.
    pub(super) taken: usize,
    size_left: u64,
}

impl RowQueue {
    pub(super) fn new(root: &Board, depth: u32, taken: usize) -> Option<Self> {
        let plan = RowPlan::new(root, depth)?;
        let size_left = plan.sizes().get(taken..)?.iter().sum();
        Some(Self { root: *root, depth, plan, taken, size_left })
    }

    /// The next job's size and rows.
    pub(super) fn next(&mut self, pace: &Pace) -> Option<(u64, Rows)> {
        let wanted = pace.size(Some(self.size_left), SIZE_PER_SECOND);
        let (first, mut size) = (self.taken, 0);
        for row_size in self.plan.sizes()[first..].iter().take(MAX_ROWS_PER_JOB) {
            if size >= wanted {
                break;
            }
            size += row_size;
            self.taken += 1;
        }
        self.size_left -= size;
        let rows = || Rows {
            root: self.root.pack().to_bytes().into(),
            depth: self.depth,
            levels: self.plan.graph().part(first..self.taken).to_text(),
            first: first as u64,
            region: None,
        };
        (self.taken > first).then(|| (size, rows()))
    }
}
