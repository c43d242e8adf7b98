//! `plyfleet show`

use anyhow::Result;
use plyfleet_proto::{Connection, rpc, v1::RunId};

use crate::{exit::Exit, options::Place, output::ReportOptions, progress, session::Session};

/// Show a run and its result so far
#[derive(clap::Args)]
#[command(after_help = "Example:\n  plyfleet show 1 --json")]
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
        let get = async |connection: &Connection| Ok(rpc!(connection, runs.get_run(id)).await?);
        let run = Session::ask(&self.place, get).await?;
        let title = run.title.replace(char::is_control, " ");
        let heading = format!("{}: {title}\n{}\n\n", run.kind, progress::summary(&run));
        self.output.write_report(&heading, &run.into())?;
        Ok(Exit::Success)
    }
}
