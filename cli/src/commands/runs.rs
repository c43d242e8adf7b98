//! `plyfleet runs`

use anyhow::Result;
use chrono::{DateTime, Local};
use plyfleet_coordinator::report::Report;
use plyfleet_proto::{
    Connection, rpc,
    v1::{ListRunsRequest, Run, RunStatus},
};
use serde_json::json;

use crate::{exit::Exit, options::Place, output, progress, session::Session, table};

/// List runs, newest first
#[derive(clap::Args)]
#[command(after_help = "Example:\n  plyfleet runs --kind perft --status done")]
pub(crate) struct Args {
    /// Words that the title or the labels must hold
    #[arg(value_name = "WORD")]
    search: Vec<String>,
    /// Only runs of this kind, such as perft or match
    #[arg(long)]
    kind: Option<String>,
    /// Only runs with this status, such as running or failed
    #[arg(long, value_parser = |word: &str| RunStatus::from_word(word).ok_or("no such status"))]
    status: Option<RunStatus>,
    /// How many to list
    #[arg(long, value_name = "N", default_value_t = 100)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=1000))]
    limit: u32,
    /// Only runs older than this one
    #[arg(long, value_name = "RUN")]
    before: Option<i64>,
    /// Print one JSON object in place of the text
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    place: Place,
}

impl Args {
    pub(super) async fn run(self) -> Result<Exit> {
        let request = ListRunsRequest {
            kind: self.kind.unwrap_or_default(),
            status: self.status.unwrap_or_default().into(),
            search: self.search.join(" "),
            before: self.before.unwrap_or_default(),
            limit: self.limit,
        };
        let list =
            async |connection: &Connection| Ok(rpc!(connection, runs.list_runs(request)).await?);
        let runs = Session::ask(&self.place, list).await?.runs.into_iter();
        if self.json {
            let runs: Vec<_> = runs.map(|run| Report::from(run).to_json()).collect();
            output::print_json(&json!({ "runs": runs }))?;
        } else {
            let header = ["RUN", "KIND", "STATUS", "DONE", "TIME", "STARTED", "TITLE"];
            output::print(&table::render(header, runs.map(row)))?;
        }
        Ok(Exit::Success)
    }
}

fn row(run: Run) -> [String; 7] {
    let fraction = run.progress.as_ref().and_then(|progress| progress.fraction);
    [
        run.id.to_string(),
        run.kind.clone(),
        run.status().word(),
        fraction.map(progress::percent).unwrap_or_default(),
        progress::duration(run.elapsed_ms as f64 / 1000.0),
        local_time(run.created_ms),
        run.title,
    ]
}

pub(super) fn local_time(ms: i64) -> String {
    let time = DateTime::from_timestamp_millis(ms).unwrap_or_default();
    time.with_timezone(&Local).format("%Y-%m-%d %H:%M").to_string()
}
