//! `plyfleet resume`

use anyhow::Result;
use plyfleet_client::Client;
use plyfleet_proto::{
    Connection, rpc,
    v1::{ResumeRequest, RunId, run_spec::Kind},
};

use crate::{
    data::ShardWriter, exit::Exit, follow, local_worker, matches, options::Execution,
    session::Session, units::parse_size,
};

/// Continue a run that was paused, interrupted, cancelled or stopped by an error
#[derive(clap::Args)]
#[command(after_help = "Example:\n  plyfleet resume 1")]
pub(crate) struct Args {
    /// The run's id
    run: i64,
    /// A new limit on the pairs of a match, or of a test's matches
    #[arg(long, value_name = "PAIRS")]
    rounds: Option<u64>,
    /// The largest perft table for the local worker
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    hash: Option<u64>,
    #[command(flatten)]
    execution: Execution,
}

impl Args {
    pub(super) async fn run(self) -> Result<Exit> {
        let execution = &self.execution;
        let request = ResumeRequest {
            run: self.run,
            max_time_ms: execution.max_time_ms(),
            rounds: self.rounds,
        };
        let id = RunId { run: self.run };
        let get = async |connection: &Connection| {
            Ok((
                rpc!(connection, runs.get_run(id)).await?,
                rpc!(connection, runs.get_spec(id)).await?,
            ))
        };
        let (run, spec) = Session::ask(&execution.place, get).await?;
        let mut worker = local_worker::for_run(&spec, execution)?;
        let mut recorder = matches::recorder_for(&run, &spec, execution)?;
        let mut shards = match &spec.kind {
            Some(Kind::Datagen(data)) => ShardWriter::resumed(data)?.or_else(|| {
                note!("note: its folder is not here, so no files are written; `plyfleet export` writes its data");
                None
            }),
            _ => None,
        };
        let observer: &mut dyn follow::Observer = match &mut shards {
            Some(shards) => shards,
            None => &mut recorder,
        };
        if self.hash.is_some() && !execution.is_local() {
            note!(
                "warning: --hash is for a local worker; on a cluster, each has its own `worker --hash`"
            );
        }
        // As a worker's bound, it would also keep the built-in engine from a larger Hash.
        let counts = matches!(
            spec.kind,
            Some(Kind::Perft(_) | Kind::Suite(_) | Kind::Test(_) | Kind::Bisect(_))
        );
        worker.hash_bytes = self.hash.filter(|_| counts);
        let resume =
            async |client: &Client| Ok(rpc!(client.connection(), runs.resume(request)).await?);
        follow::follow(Session::for_run(execution, worker).await?, execution, resume, observer)
            .await
    }
}
