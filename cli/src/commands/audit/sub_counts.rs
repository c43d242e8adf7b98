//! Checking sub-counts: positions at one ply, each with its multiplicity and its nodes.

use std::hash::{BuildHasher, RandomState};

use anyhow::{Context, Result, ensure};
use plyfleet_engine::{
    Board,
    perft::{Counter, Table},
};
use plyfleet_worker::Machine;
use serde::Deserialize;
use serde_json::Value;

use super::{Check, Checked};
use crate::sub_counts::SubCount;

/// No plan is cut deeper, or has more paths to its cut.
const MAX_PLY: u32 = 7;
const MAX_PATHS: u128 = 1_000_000_000;

pub(super) struct SubCounts {
    root: Board,
    depth: u32,
    /// Its keys are drawn now, so no export can have been made to fit them.
    hasher: RandomState,
    paths: u128,
    /// The sum of each position's hash times its multiplicity.
    fingerprint: u64,
    ply: Option<u32>,
}

impl SubCounts {
    pub(super) fn new(root: Board, depth: u32) -> Self {
        Self { root, depth, hasher: RandomState::new(), paths: 0, fingerprint: 0, ply: None }
    }
}

impl Check for SubCounts {
    fn add(&mut self, line: Value) -> Result<u128> {
        let SubCount { fen, depth, nodes, multiplicity, .. } =
            SubCount::deserialize(line).context("expected a sub-count")?;
        // Such lines would crowd the others out of the sample.
        ensure!(multiplicity > 0, "its multiplicity is 0");
        let board: Board = fen.parse()?;
        let ply = self.depth.checked_sub(depth).filter(|&ply| ply <= MAX_PLY);
        ensure!(
            ply.is_some() && self.ply.or(ply) == ply,
            "its depth of {depth} does not match the heading and the other lines"
        );
        self.ply = ply;
        self.paths += u128::from(multiplicity);
        let share = self.hasher.hash_one(board.pack()).wrapping_mul(multiplicity);
        self.fingerprint = self.fingerprint.wrapping_add(share);
        nodes.0.checked_mul(multiplicity.into()).context("the sum does not fit 128 bits")
    }

    fn finish(&self, sample: &[Value]) -> Result<Checked> {
        let Self { root, hasher, paths, .. } = self;
        let (mut faults, ply) = (Vec::new(), self.ply.unwrap_or(self.depth.min(MAX_PLY)));
        let counter = Counter::new().threads(Machine::cores() as usize);
        if *paths > MAX_PATHS || counter.count(root, ply)? != *paths {
            faults.push(format!(
                "the multiplicities add up to {paths}, which is not the count at ply {ply}"
            ));
        } else if fingerprint(root, ply, hasher) != self.fingerprint {
            faults.push(format!("the positions and multiplicities are not those at ply {ply}"));
        }
        if ply == 0 && self.depth > MAX_PLY && !sample.is_empty() {
            note!("counting the whole tree again; the file of `export --jobs` can be sampled");
        }
        let table = table()?;
        let counter = counter.table(&table).seed(hasher.hash_one(0));
        for line in sample {
            let SubCount { fen, depth, nodes, worker, .. } = SubCount::deserialize(line)?;
            let found = counter.count(&fen.parse()?, depth)?;
            if found != nodes.0 {
                faults.push(format!(
                    "{fen} has {found} nodes at depth {depth}, and {worker} gave {nodes}"
                ));
            }
        }
        Ok(Checked { faults, ply, recounted: sample.len(), unchecked_paths: None })
    }
}

pub(super) fn table() -> Result<Table> {
    Ok(Table::new((Machine::detect().free_bytes / 2).min(256 << 20))?)
}

/// The sum of the hashes of the positions at the end of every path of `plies`.
fn fingerprint(board: &Board, plies: u32, hasher: &RandomState) -> u64 {
    if plies == 0 {
        return hasher.hash_one(board.pack());
    }
    board
        .children()
        .map(|(_, child)| fingerprint(&child, plies - 1, hasher))
        .fold(0, u64::wrapping_add)
}
