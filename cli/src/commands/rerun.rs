//! `plyfleet rerun`

use anyhow::Result;
use plyfleet_proto::{Connection, rpc, v1::RunId};

use crate::{exit::Exit, follow, matches, options::RunOptions, session::Session};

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
        let mut spec = Session::ask(&options.execution.place, get).await?;
        spec.seed = options.seed.unwrap_or(spec.seed);
        spec.labels.extend(options.label.iter().cloned());
        matches::forget_files(&mut spec);
        let (worker, mut recorder) = matches::take_up(&spec, &options.execution)?;
        follow::launch(&options, spec, &[], worker, &mut recorder).await
    }
}
