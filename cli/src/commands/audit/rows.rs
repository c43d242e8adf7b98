//! Checking jobs of rows.

use anyhow::{Context, Result, ensure};
use plyfleet_engine::{
    Board,
    perft::{Counter, RowGraph, RowPlan},
};
use plyfleet_worker::Machine;
use serde::Deserialize;
use serde_json::Value;

use super::{Check, sub_counts::table};
use crate::sub_counts::RowJob;

pub(super) struct RowJobs {
    root: Board,
    depth: u32,
    plan: RowPlan,
    /// For each of its rows, how many jobs have it.
    times: Vec<u32>,
    paths: u128,
    /// The first job whose edges are not those of the plan.
    stray: Option<u64>,
}

impl RowJobs {
    pub(super) fn new(root: Board, depth: u32) -> Result<Self> {
        let plan = RowPlan::suits(&root, depth).then(|| RowPlan::new(&root, depth)).flatten();
        let plan = plan.context("the heading's tree is not one that is counted by rows")?;
        Ok(Self { root, depth, times: vec![0; plan.graph().rows()], plan, paths: 0, stray: None })
    }

    fn read(&self, line: &Value) -> Result<(RowJob, RowGraph)> {
        let job = RowJob::deserialize(line).context("expected a job of rows")?;
        let graph = RowGraph::parse(&self.root, self.depth, &job.rows)?;
        // Empty lines would crowd the others out of the sample.
        ensure!(graph.rows() > 0, "the job has no rows");
        Ok((job, graph))
    }
}

impl Check for RowJobs {
    fn add(&mut self, line: Value) -> Result<u128> {
        let (job, graph) = self.read(&line)?;
        let rows = job.first_row..job.first_row.saturating_add(graph.rows());
        match self.times.get_mut(rows.clone()) {
            Some(times) if self.plan.graph().part(rows) == graph => {
                times.iter_mut().for_each(|times| *times += 1)
            }
            _ => _ = self.stray.get_or_insert(job.job),
        }
        self.paths = self.paths.saturating_add(job.paths.0);
        Ok(job.nodes.0)
    }

    fn finish(&self, sample: &[Value]) -> Result<(Vec<String>, u32)> {
        let (mut faults, ply) = (Vec::new(), self.depth - 2);
        if let Some(job) = self.stray {
            faults.push(format!("the rows of job {job} are not those of the tree"));
        } else if let Some(row) = self.times.iter().position(|&times| times != 1) {
            faults.push(format!("row {row} is in {} jobs", self.times[row]));
        }
        let (table, counter) = (table()?, Counter::new().threads(Machine::cores() as usize));
        if counter.clone().table(&table).count(&self.root, ply)? != self.paths {
            let paths = self.paths;
            faults
                .push(format!("the paths add up to {paths}, which is not the count at ply {ply}"));
        }
        // Edges that are not the plan's may stand for any amount of work.
        for line in sample.iter().filter(|_| self.stray.is_none()) {
            let (RowJob { job, nodes, paths, worker, .. }, graph) = self.read(line)?;
            let found = counter.rows(&graph, 256 << 20).total(false)?;
            if (found.stats.nodes, found.paths) != (nodes.0, paths.0) {
                faults.push(format!(
                    "job {job} has {} nodes and {} paths, and {worker} gave {nodes} and {paths}",
                    found.stats.nodes, found.paths
                ));
            }
        }
        Ok((faults, ply))
    }
}
