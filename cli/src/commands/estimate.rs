//! `plyfleet perft --estimate`: the size of a tree from random lines, and the time that counting it
//! would take, from the times of sample rows or of shallower counts.

use std::time::Instant;

use anyhow::Result;
use plyfleet_engine::{
    Board,
    perft::{Counter, RowPlan, RowSums, Table},
};
use plyfleet_proto::{Connection, rpc, v1::ListWorkersRequest};
use serde_json::json;

use crate::{
    exit::Exit,
    local_worker,
    options::{CountOptions, RunOptions},
    progress::{amount, duration},
    session::Session,
};

const SAMPLES: u32 = 50_000;

/// The trial counts stop at the first depth that takes this long.
const TRIAL_SECONDS: f64 = 0.15;

/// Rows are sampled for this long, in stretches of this many, since neighbours share their ancestors.
const SAMPLING_SECONDS: f64 = 4.0;
const STRETCH: usize = 24;

pub(super) async fn run(
    board: &Board,
    depth: u32,
    (divides, with_stats): (bool, bool),
    count: &CountOptions,
    options: &RunOptions,
) -> Result<Exit> {
    let execution = &options.execution;
    let counter = Counter::new().kernel(count.kernel()?).seed(options.seed.unwrap_or_default());
    let estimate = counter.estimate(board, depth, SAMPLES)?;
    let uses_rows = !divides && count.hash != Some(0) && RowPlan::suits(board, depth);
    let core_seconds = match uses_rows.then(|| RowPlan::new(board, depth)).flatten() {
        Some(plan) => seconds_for_rows(&plan, &counter, with_stats)?,
        None => core_seconds(board, depth, estimate.nodes, &counter, count.hash)?,
    };
    let cores = match execution.place.cluster() {
        None => local_worker::threads(execution),
        Some(_) => {
            let list = async |connection: &Connection| {
                Ok(rpc!(connection, fleet.list_workers(ListWorkersRequest {})).await?)
            };
            let workers = Session::ask(&execution.place, list).await?.workers;
            workers.iter().filter_map(|worker| Some(worker.info.as_ref()?.threads)).sum()
        }
    };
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

/// Times stretches of rows at points that are spread evenly over their sizes.
fn seconds_for_rows(plan: &RowPlan, counter: &Counter, with_stats: bool) -> Result<f64> {
    let (sizes, began) = (plan.sizes(), Instant::now());
    let ends: Vec<_> = sizes
        .iter()
        .scan(0, |sum, size| {
            *sum += size;
            Some(*sum)
        })
        .collect();
    let total = ends.last().copied().unwrap_or(0) as f64;
    let (mut counter, mut rates) = (counter.rows(plan.graph(), 256 << 20), Vec::new());
    while rates.len() < sizes.len().div_ceil(STRETCH)
        && began.elapsed().as_secs_f64() < SAMPLING_SECONDS
    {
        // Multiples of the golden ratio are spread evenly, however many there are.
        let point = (0.5 + rates.len() as f64 * 0.618_033_988_75).fract() * total;
        let first = ends.partition_point(|&end| (end as f64) < point) / STRETCH * STRETCH;
        let (rows, start) = (first..sizes.len().min(first + STRETCH), Instant::now());
        for row in rows.clone() {
            counter.add(row, with_stats, &mut RowSums::default())?;
        }
        rates.push(start.elapsed().as_secs_f64() / sizes[rows].iter().sum::<u64>() as f64);
    }
    Ok(total * rates.iter().sum::<f64>() / rates.len().max(1) as f64)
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
