//! `plyfleet review` and `plyfleet approve`

use anyhow::Result;
use plyfleet_proto::{
    Connection, rpc,
    v1::{ApproveRequest, RunId},
};
use plyfleet_report::Report;
use serde_json::json;

use crate::{exit::Exit, progress, query::Query};

/// Show the outside code that a run names: its programs, their builds and their diff
#[derive(clap::Args)]
#[command(after_help = "Example:\n  plyfleet review 1")]
pub(crate) struct Review {
    /// The run's id
    run: i64,
    /// Also show every setting of the run
    #[arg(long)]
    settings: bool,
    #[command(flatten)]
    query: Query,
}

impl Review {
    pub(super) async fn run(self) -> Result<Exit> {
        let answer = async |connection: &Connection| {
            let review = rpc!(connection, team.get_review(RunId { run: self.run })).await?;
            let warnings =
                String::from_iter(review.warnings.iter().map(|it| format!("Warning: {it}\n")));
            let settings =
                if self.settings { format!("{}\n", review.settings) } else { String::new() };
            let parts = [&settings, &review.programs, &review.diff, &warnings];
            let text =
                Vec::from_iter(parts.into_iter().filter(|it| !it.is_empty()).cloned()).join("\n");
            let json = json!({
                "run": self.run,
                "digest": review.digest,
                "programs": review.programs,
                "diff": review.diff,
                "warnings": review.warnings,
                "settings": review.settings,
            });
            Ok((text, json))
        };
        self.query.answer(answer).await
    }
}

/// Let a member's pending run start; `review` shows what it will execute
///
/// This needs an admin's token. The approval also covers reruns of the run, and nothing else.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  plyfleet approve 7")]
pub(crate) struct Approve {
    /// The run's id
    run: i64,
    #[command(flatten)]
    query: Query,
}

impl Approve {
    pub(super) async fn run(self) -> Result<Exit> {
        let answer = async |connection: &Connection| {
            // A run's code never changes, so this is the digest that the admin has reviewed.
            let digest = rpc!(connection, team.get_review(RunId { run: self.run })).await?.digest;
            let run =
                rpc!(connection, team.approve(ApproveRequest { run: self.run, digest })).await?;
            Ok((format!("{}\n", progress::summary(&run)), Report::from(run).to_json()))
        };
        self.query.answer(answer).await
    }
}
