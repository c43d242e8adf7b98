//! `plyfleet workers`

use anyhow::Result;
use bytesize::ByteSize;
use plyfleet_proto::{
    Connection, rpc,
    v1::{ListWorkersRequest, Worker},
};
use plyfleet_report::worker_json;
use serde_json::json;

use crate::{exit::Exit, progress::amount, query::Query, table};

/// List the live workers, with their hardware and rates
#[derive(clap::Args)]
#[command(after_help = "Example:\n  plyfleet workers")]
pub(crate) struct Args {
    #[command(flatten)]
    query: Query,
}

impl Args {
    pub(super) async fn run(self) -> Result<Exit> {
        let list = async |connection: &Connection| {
            let workers =
                rpc!(connection, fleet.list_workers(ListWorkersRequest {})).await?.workers;
            let json = json!({ "workers": workers.iter().map(worker_json).collect::<Vec<_>>() });
            let header =
                "NAME THREADS MEMORY KERNEL VERSION RUNS NODES/S GAMES/MIN JOBS FAILED CPU";
            Ok((table::render(header, workers.into_iter().map(row)), json))
        };
        self.query.answer(list).await
    }
}

fn row(worker: Worker) -> [String; 11] {
    let (info, rates) = (worker.info.unwrap_or_default(), worker.rates.unwrap_or_default());
    let mut runs: Vec<_> = worker.jobs.iter().map(|job| job.run.to_string()).collect();
    runs.dedup();
    [
        info.name,
        info.threads.to_string(),
        ByteSize(info.memory_bytes).to_string(),
        info.kernels.first().cloned().unwrap_or_default(),
        info.version,
        if runs.is_empty() { "idle".into() } else { runs.join(",") },
        amount(rates.nodes_per_second),
        amount(rates.games_per_minute),
        rates.jobs_done.to_string(),
        rates.jobs_failed.to_string(),
        info.cpu,
    ]
}
