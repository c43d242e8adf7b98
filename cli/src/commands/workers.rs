//! `plyfleet workers`

use anyhow::Result;
use bytesize::ByteSize;
use plyfleet_proto::{
    Connection, rpc,
    v1::{ListWorkersRequest, Worker, WorkerList, WorkerState},
};
use plyfleet_report::worker_json;
use serde_json::json;

use crate::{exit::Exit, progress::amount, query::Query, table};

/// List the workers, with their hardware and rates, and those that were lost lately
#[derive(clap::Args)]
#[command(after_help = "Example:\n  plyfleet workers")]
pub(crate) struct Args {
    #[command(flatten)]
    query: Query,
}

impl Args {
    pub(super) async fn run(self) -> Result<Exit> {
        let list = async |connection: &Connection| {
            let WorkerList { workers, lost } =
                rpc!(connection, fleet.list_workers(ListWorkersRequest {})).await?;
            let objects = |workers: &[Worker]| workers.iter().map(worker_json).collect::<Vec<_>>();
            let json = json!({ "workers": objects(&workers), "lost": objects(&lost) });
            let header =
                "NAME THREADS MEMORY KERNEL VERSION RUNS NODES/S GAMES/MIN JOBS FAILED CPU";
            Ok((table::render(header, workers.into_iter().chain(lost).map(row)), json))
        };
        self.query.answer(list).await
    }
}

fn row(worker: Worker) -> [String; 11] {
    let state = worker.state();
    let (info, rates) = (worker.info.unwrap_or_default(), worker.rates.unwrap_or_default());
    let mut runs: Vec<_> = worker.jobs.iter().map(|job| job.run.to_string()).collect();
    runs.dedup();
    [
        info.name,
        info.threads.to_string(),
        ByteSize(info.memory_bytes).to_string(),
        info.kernels.first().cloned().unwrap_or_default(),
        info.version,
        match state {
            WorkerState::Live if runs.is_empty() => "idle".into(),
            WorkerState::Live => runs.join(","),
            state => state.word(),
        },
        amount(rates.nodes_per_second),
        amount(rates.games_per_minute),
        rates.jobs_done.to_string(),
        rates.jobs_failed.to_string(),
        info.cpu,
    ]
}
