//! `plyfleet watch`

use anyhow::Result;
use plyfleet_proto::{Connection, rpc, v1::RunId};

use crate::{
    exit::Exit,
    follow,
    options::{Execution, Place},
    output::ReportOptions,
    session::Session,
};

/// Follow a run until it stops, and exit as it does
#[derive(clap::Args)]
#[command(after_help = "Example:\n  plyfleet watch 1")]
pub(crate) struct Args {
    /// The run's id
    run: i64,
    #[command(flatten)]
    place: Place,
    #[command(flatten)]
    output: ReportOptions,
}

impl Args {
    pub(super) async fn run(self) -> Result<Exit> {
        let id = RunId { run: self.run };
        let execution =
            Execution { place: self.place, output: self.output, ..Execution::default() };
        execution.check()?;
        let get = async |connection: &Connection| Ok(rpc!(connection, runs.get_run(id)).await?);
        follow::follow(Session::open(&execution.place, None).await?, &execution, get, &mut ()).await
    }
}
