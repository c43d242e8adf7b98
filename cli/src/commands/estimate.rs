//! `plyfleet perft --estimate`: the size of a tree from random lines, and the time that counting it
//! would take, from the times of sample rows or of shallower counts.

use std::{
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    thread,
    time::Instant,
};

use anyhow::Result;
use plyfleet_engine::{
    Board,
    perft::{Counter, RowPlan, RowPlanning, RowRegion, RowSums, Table},
};
use plyfleet_proto::{
    Connection, rpc,
    v1::{ListWorkersRequest, RunSpec},
};
use plyfleet_report::RunEstimate;
use serde_json::json;

use crate::{
    exit::Exit,
    local_worker,
    options::{CountOptions, Execution, RunOptions},
    progress::{amount, duration},
    session::Session,
};

const SAMPLES: u32 = 50_000;

/// The trial counts stop at the first depth that takes this long.
const TRIAL_SECONDS: f64 = 0.15;

/// Rows are sampled for this long, in stretches of this many, since neighbours share their ancestors.
const SAMPLING_SECONDS: f64 = 8.0;
const STRETCH: usize = 24;

/// What a position costs in a region, against one in a plan of all rows. It was measured at depth 12.
const REGION_COST: f64 = 1.4;

/// The cores of this command, or those that the cluster has now.
async fn cores_at_hand(execution: &Execution) -> Result<u32> {
    if execution.place.cluster().is_none() {
        return Ok(local_worker::threads(execution));
    }
    let list = async |connection: &Connection| {
        Ok(rpc!(connection, fleet.list_workers(ListWorkersRequest {})).await?)
    };
    let workers = Session::ask(&execution.place, list).await?.workers;
    Ok(workers.iter().filter_map(|worker| Some(worker.info.as_ref()?.threads)).sum())
}

/// `--estimate` of `match` and `test`.
pub(super) async fn of_matches(spec: &RunSpec, execution: &Execution) -> Result<Exit> {
    let cores = match execution.is_local() {
        true => local_worker::for_run(spec, execution)?.threads,
        false => cores_at_hand(execution).await?,
    };
    let estimate = RunEstimate::of(&plyfleet_client::matches_in(spec), cores.into());
    execution.output.write(&estimate.to_string(), &json!(estimate))?;
    Ok(Exit::Success)
}

pub(super) async fn run(
    board: &Board,
    depth: u32,
    count: &CountOptions,
    options: &RunOptions,
) -> Result<Exit> {
    let execution = &options.execution;
    let counter = Counter::new().kernel(count.kernel()?).seed(options.seed.unwrap_or_default());
    let estimate = counter.estimate(board, depth, SAMPLES)?;
    let threads = local_worker::threads(execution);
    let core_seconds = match (count.hash != Some(0))
        .then(|| seconds_by_rows(board, depth, &counter, threads))
        .flatten()
    {
        Some(seconds) => seconds,
        None => core_seconds(board, depth, estimate.nodes, &counter, count.hash)?,
    };
    let cores = cores_at_hand(execution).await?;
    let seconds = core_seconds / f64::from(cores.max(1));
    let error = estimate.standard_error;
    let text = format!(
        "Estimated nodes: {} +/- {} (one standard error, {SAMPLES} samples)\n\
         Expected time: about {} on {} cores like this machine's ({} on one)\n",
        amount(estimate.nodes),
        amount(error),
        duration(seconds),
        cores.max(1),
        duration(core_seconds),
    );
    let json = json!({
        "fen": board.to_string(),
        "depth": depth,
        "estimate": format!("{:.0}", estimate.nodes),
        "standard_error": format!("{error:.0}"),
        "samples": SAMPLES,
        "cores": cores.max(1),
        "expected_seconds": seconds,
        "core_seconds": core_seconds,
    });
    execution.output.write(&text, &json)?;
    Ok(Exit::Success)
}

/// The time of a count by rows, if that is how the tree is counted. One that is too deep to plan here
/// is scaled up from the deepest that is not, by their distinct positions.
fn seconds_by_rows(board: &Board, depth: u32, counter: &Counter, threads: u32) -> Option<f64> {
    if RowPlanning::of(board, depth)? == RowPlanning::Whole {
        return Some(seconds_for_plan(&RowPlan::new(board, depth)?, counter, threads));
    }
    let is_planned = |&depth: &u32| RowPlanning::of(board, depth) != Some(RowPlanning::ByRegion);
    let shallower = (0..depth).rev().skip(1).step_by(2).find(is_planned)?;
    let size = |depth| Some(RowRegion::parse(board, depth, "").ok()?.size(SAMPLES as usize));
    let seconds = seconds_for_plan(&RowPlan::new(board, shallower)?, counter, threads);
    Some(seconds * REGION_COST * size(depth)? / size(shallower)?)
}

/// Times stretches of rows at points that are spread evenly over their sizes. All threads do so at
/// once, since two that share a core are each slower than one alone.
fn seconds_for_plan(plan: &RowPlan, counter: &Counter, threads: u32) -> f64 {
    let (sizes, began) = (plan.sizes(), Instant::now());
    let ends: Vec<_> = sizes
        .iter()
        .scan(0, |sum, size| {
            *sum += size;
            Some(*sum)
        })
        .collect();
    let total = ends.last().copied().unwrap_or(0) as f64;
    let taken = AtomicUsize::new(0);
    let sample = || {
        let (mut counter, mut rates) = (counter.rows(plan.graph(), 256 << 20), Vec::new());
        while began.elapsed().as_secs_f64() < SAMPLING_SECONDS
            && let number = taken.fetch_add(1, Relaxed)
            && number < sizes.len().div_ceil(STRETCH)
        {
            // Multiples of the golden ratio are spread evenly, however many there are.
            let point = (0.5 + number as f64 * 0.618_033_988_75).fract() * total;
            let first = ends.partition_point(|&end| (end as f64) < point) / STRETCH * STRETCH;
            let (rows, start) = (first..sizes.len().min(first + STRETCH), Instant::now());
            for row in rows.clone() {
                counter.add(row, false, &mut RowSums::default()).expect("a row cannot overflow");
            }
            rates.push(start.elapsed().as_secs_f64() / sizes[rows].iter().sum::<u64>() as f64);
        }
        rates
    };
    let rates: Vec<_> = thread::scope(|scope| {
        let samplers: Vec<_> = (0..threads).map(|_| scope.spawn(sample)).collect();
        samplers.into_iter().flat_map(|it| it.join().expect("sampling does not panic")).collect()
    });
    total * rates.iter().sum::<f64>() / rates.len().max(1) as f64
}

/// Without a table, time grows in step with the nodes. With one it grows as a lower power of them,
/// which the last two trials show.
fn core_seconds(
    board: &Board,
    depth: u32,
    nodes: f64,
    counter: &Counter,
    hash: Option<u64>,
) -> Result<f64> {
    let mut before = (1.0, 0.0);
    for trial in 0..=depth {
        let bytes = hash.unwrap_or_else(|| Table::suggested_bytes(before.0 * 30.0)).min(256 << 20);
        let table = (bytes >= 1024).then(|| Table::new(bytes)).transpose()?;
        let start = Instant::now();
        let counted = (counter.clone().table(table.as_ref()).count(board, trial)? as f64).max(1.0);
        let seconds = start.elapsed().as_secs_f64();
        if seconds > TRIAL_SECONDS && trial < depth {
            let power = (seconds / before.1).ln() / (counted / before.0).ln();
            let power =
                if table.is_some() && power.is_finite() { power.clamp(0.0, 0.85) } else { 1.0 };
            return Ok(seconds * (nodes / counted).max(1.0).powf(power));
        }
        before = (counted, seconds);
    }
    Ok(before.1)
}
