//! `plyfleet pause`, `cancel`, `prioritize` and `purge`: one call, and the run as it then stands.

use anyhow::Result;
use plyfleet_proto::{
    Connection, rpc,
    v1::{PurgeRequest, Run, RunId, SetPriorityRequest},
};
use plyfleet_report::Report;
use tonic::Status;

use crate::{exit::Exit, progress, query::Query};

#[derive(clap::Args)]
struct Target {
    /// The run's id
    run: i64,
    #[command(flatten)]
    query: Query,
}

impl Target {
    async fn steer(
        &self,
        call: impl AsyncFnOnce(&Connection, i64) -> Result<Run, Status>,
    ) -> Result<Exit> {
        let answer = async |connection: &Connection| {
            let run = call(connection, self.run).await?;
            Ok((format!("{}\n", progress::summary(&run)), Report::from(run).to_json()))
        };
        self.query.answer(answer).await
    }
}

/// Hand out no more of a run's jobs until it is resumed
#[derive(clap::Args)]
#[command(after_help = "Example:\n  plyfleet pause 1")]
pub(crate) struct Pause {
    #[command(flatten)]
    target: Target,
}

impl Pause {
    pub(super) async fn run(self) -> Result<Exit> {
        self.target
            .steer(async |connection, run| rpc!(connection, runs.pause(RunId { run })).await)
            .await
    }
}

/// Stop a run and its jobs
#[derive(clap::Args)]
#[command(after_help = "Example:\n  plyfleet cancel 1")]
pub(crate) struct Cancel {
    #[command(flatten)]
    target: Target,
}

impl Cancel {
    pub(super) async fn run(self) -> Result<Exit> {
        self.target
            .steer(async |connection, run| rpc!(connection, runs.cancel(RunId { run })).await)
            .await
    }
}

/// Change a run's priority
#[derive(clap::Args)]
#[command(alias = "prioritise", after_help = "Example:\n  plyfleet prioritize 1 10")]
pub(crate) struct Prioritize {
    #[command(flatten)]
    target: Target,
    /// Runs of a higher priority get a cluster's workers first
    #[arg(allow_negative_numbers = true, help_heading = "Arguments")]
    priority: i32,
}

impl Prioritize {
    pub(super) async fn run(self) -> Result<Exit> {
        let request = SetPriorityRequest { run: self.target.run, priority: self.priority };
        self.target
            .steer(async |connection, _| rpc!(connection, runs.set_priority(request)).await)
            .await
    }
}

/// Set aside a worker's results in a run, so that others make them again
///
/// This needs an admin's token, and may reopen a verdict. A local run is left paused. A command that
/// still follows the match writes its --pgnout anew; otherwise `export` writes the games that count.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  plyfleet purge 1 --worker node7-4242")]
pub(crate) struct Purge {
    /// The worker's name
    #[arg(long, value_name = "NAME")]
    worker: String,
    #[command(flatten)]
    target: Target,
}

impl Purge {
    pub(super) async fn run(self) -> Result<Exit> {
        let request = PurgeRequest { run: self.target.run, worker_name: self.worker };
        self.target.steer(async |connection, _| rpc!(connection, runs.purge(request)).await).await
    }
}
