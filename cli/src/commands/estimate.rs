//! `plyfleet perft --estimate`: the size of a tree from random lines, and the time that counting it
//! would take, from the times of shallower counts.

use std::time::Instant;

use anyhow::Result;
use plyfleet_engine::{
    Board,
    perft::{Counter, Table},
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

pub(super) async fn run(
    board: &Board,
    depth: u32,
    count: &CountOptions,
    options: &RunOptions,
) -> Result<Exit> {
    let execution = &options.execution;
    let counter = Counter::new().kernel(count.kernel()?).seed(options.seed.unwrap_or_default());
    let estimate = counter.estimate(board, depth, SAMPLES)?;
    let core_seconds = core_seconds(board, depth, estimate.nodes, &counter, count.hash)?;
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
