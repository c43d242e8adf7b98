//! Audits the export of a count by rows: the jobs must cover the tree exactly once, and a sample
//! must give the same counts again.

use std::hash::{BuildHasher, RandomState};

use anyhow::{Context, Result, bail, ensure};
use plyfleet_engine::{
    Board,
    perft::{Counter, RowPlan, RowPlanning, RowRegion, RowSource},
};
use plyfleet_worker::Machine;
use serde::Deserialize;
use serde_json::Value;

use super::{Check, Checked, sub_counts::table};
use crate::sub_counts::RowJob;

const BYTES: u64 = 256 << 20;

/// So many take about a minute with a table. A larger count is for a run of its own.
const MOST_PATHS_TO_COUNT: f64 = 3e12;

/// No job has a larger region.
const MOST_POSITIONS: f64 = 2e10;

pub(super) struct RowJobs {
    root: Board,
    depth: u32,
    cover: Cover,
    paths: u128,
}

/// What of the tree the jobs have covered.
enum Cover {
    Rows {
        plan: RowPlan,
        /// For each of its rows, how many jobs have it.
        times: Vec<u32>,
        /// The first job whose edges are not those of the plan.
        stray: Option<u64>,
    },
    /// The whole tree's fingerprint, less those of the jobs.
    Regions { seed: u64, rest: u128 },
}

impl RowJobs {
    pub(super) fn new(root: Board, depth: u32, has_regions: bool) -> Result<Self> {
        let cover = if has_regions {
            let seed = RandomState::new().hash_one(0);
            Cover::Regions { seed, rest: RowRegion::parse(&root, depth, "")?.fingerprint(seed) }
        } else {
            let is_planned = RowPlanning::of(&root, depth) == Some(RowPlanning::Whole);
            let plan = is_planned.then(|| RowPlan::new(&root, depth)).flatten();
            let plan = plan.context("the heading's tree is not one that is counted by rows")?;
            Cover::Rows { times: vec![0; plan.graph().rows()], plan, stray: None }
        };
        Ok(Self { root, depth, cover, paths: 0 })
    }

    fn read(&self, line: &Value) -> Result<(RowJob, RowSource)> {
        let job = RowJob::deserialize(line).context("expected a job of rows")?;
        let source = RowSource::parse(&self.root, self.depth, &job.rows, job.region.as_deref())?;
        // Empty lines would crowd the others out of the sample.
        let is_empty = match &source {
            RowSource::Graph(graph) => graph.rows() == 0,
            RowSource::Region(_) => job.paths.0 == 0,
        };
        ensure!(!is_empty, "the job has no rows");
        Ok((job, source))
    }

    fn gap(&self) -> Option<String> {
        match &self.cover {
            Cover::Rows { stray: Some(job), .. } => {
                Some(format!("the rows of job {job} are not those of the tree"))
            }
            Cover::Rows { times, .. } => {
                let row = times.iter().position(|&times| times != 1)?;
                Some(format!("row {row} is in {} jobs", times[row]))
            }
            Cover::Regions { rest, .. } => {
                (*rest != 0).then(|| "the regions overlap, or leave a part of the tree out".into())
            }
        }
    }
}

impl Check for RowJobs {
    fn add(&mut self, line: Value) -> Result<u128> {
        let (job, source) = self.read(&line)?;
        match (&mut self.cover, source) {
            (Cover::Rows { plan, times, stray }, RowSource::Graph(graph)) => {
                let first = job.first_row.context("the job lacks its `first_row`")?;
                let rows = first..first.saturating_add(graph.rows());
                match times.get_mut(rows.clone()) {
                    Some(times) if plan.graph().part(rows) == graph => {
                        times.iter_mut().for_each(|times| *times += 1)
                    }
                    _ => _ = stray.get_or_insert(job.job),
                }
            }
            (Cover::Regions { seed, rest }, RowSource::Region(region)) => {
                *rest = rest.wrapping_sub(region.fingerprint(*seed));
            }
            _ => bail!("the file has both rows and regions"),
        }
        self.paths = self.paths.saturating_add(job.paths.0);
        Ok(job.nodes.0)
    }

    fn finish(&self, sample: &[Value]) -> Result<Checked> {
        let (mut faults, ply, paths) = (Vec::from_iter(self.gap()), self.depth - 2, self.paths);
        // Jobs that are not the plan's may stand for any amount of work.
        let is_bounded = match &self.cover {
            Cover::Rows { stray, .. } => stray.is_none(),
            Cover::Regions { rest, .. } => *rest == 0,
        };
        let (table, counter) = (table()?, Counter::new().threads(Machine::cores() as usize));
        let is_too_large = counter.estimate(&self.root, ply, 1000)?.nodes > MOST_PATHS_TO_COUNT;
        if !is_too_large && counter.clone().table(&table).count(&self.root, ply)? != paths {
            faults
                .push(format!("the paths add up to {paths}, which is not the count at ply {ply}"));
        }
        let sample = if is_bounded { sample } else { &[] };
        let mut recounted = 0;
        for line in sample {
            let (RowJob { job, nodes, paths, worker, .. }, source) = self.read(line)?;
            if matches!(&source, RowSource::Region(it) if it.size(1000) > MOST_POSITIONS) {
                faults.push(format!("the region of job {job} is too large to have been a job"));
                continue;
            }
            recounted += 1;
            let found = counter.rows(&source.into_graph(&counter, BYTES)?, BYTES).total(false)?;
            if (found.stats.nodes, found.paths) != (nodes.0, paths.0) {
                faults.push(format!(
                    "job {job} has {} nodes and {} paths, and {worker} gave {nodes} and {paths}",
                    found.stats.nodes, found.paths
                ));
            }
        }
        Ok(Checked { faults, ply, recounted, unchecked_paths: is_too_large.then_some(paths) })
    }
}
