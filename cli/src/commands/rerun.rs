//! `plyfleet rerun`

use anyhow::Result;
use plyfleet_client::Submission;
use plyfleet_proto::{Connection, rpc, v1::RunId};

use crate::{exit::Exit, follow::Launch, matches::Recorder, options::RunOptions, session::Session};

/// Start a new run with the settings and the seed of an earlier one
#[derive(clap::Args)]
#[command(after_help = "Example:\n  plyfleet rerun 1")]
pub(crate) struct Args {
    /// The earlier run's id
    run: i64,
    #[command(flatten)]
    options: RunOptions,
}

impl Args {
    pub(super) async fn run(self) -> Result<Exit> {
        let Self { run, options } = self;
        let get = async |connection: &Connection| {
            Ok(rpc!(connection, runs.get_spec(RunId { run })).await?)
        };
        let spec = Session::ask(&options.execution.place, get).await?;
        Launch::new(Submission::rerun(spec), &options)?.run(&mut Recorder::default()).await
    }
}
