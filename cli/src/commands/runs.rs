//! `plyfleet runs`

use anyhow::Result;
use chrono::{DateTime, Local};
use plyfleet_proto::{
    Connection, rpc,
    v1::{ListRunsRequest, Run, RunStatus},
};
use plyfleet_report::Report;
use serde_json::json;

use crate::{exit::Exit, progress, query::Query, table};

/// List runs, newest first
#[derive(clap::Args)]
#[command(after_help = "Example:\n  plyfleet runs --kind perft --status done")]
pub(crate) struct Args {
    /// Words that the title must hold, labels such as branch=main or owner=NAME, or the id of a run
    #[arg(value_name = "WORD")]
    search: Vec<String>,
    /// Only runs of this kind, such as perft or match
    #[arg(long)]
    kind: Option<String>,
    /// Only runs with this status, such as running or failed
    #[arg(long, value_parser = |word: &str| RunStatus::from_word(word).ok_or("no such status"))]
    status: Option<RunStatus>,
    /// Only the nights of this series, whose JSON then has their findings
    #[arg(long, value_name = "NAME", conflicts_with_all = ["search", "kind", "status", "before"])]
    series: Option<String>,
    /// How many to list
    #[arg(long, value_name = "N", default_value_t = 100)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=1000))]
    limit: u32,
    /// Only runs older than this one
    #[arg(long, value_name = "RUN")]
    before: Option<i64>,
    #[command(flatten)]
    query: Query,
}

impl Args {
    pub(super) async fn run(self) -> Result<Exit> {
        let request = ListRunsRequest {
            kind: self.kind.unwrap_or_default(),
            status: self.status.unwrap_or_default().into(),
            search: self.search.join(" "),
            before: self.before.unwrap_or_default(),
            limit: self.limit,
            series: self.series.unwrap_or_default(),
        };
        let list = async |connection: &Connection| {
            let runs = rpc!(connection, runs.list_runs(request)).await?.runs;
            let objects: Vec<_> =
                runs.iter().map(|run| Report::from(run.clone()).to_json()).collect();
            let header = "RUN KIND STATUS DONE TIME STARTED STAGE GAMES ELO LLR OWNER TITLE";
            Ok((table::render(header, runs.into_iter().map(row)), json!({ "runs": objects })))
        };
        self.query.answer(list).await
    }
}

fn row(run: Run) -> [String; 12] {
    let [stage, games, elo, llr] = standing(&run);
    let fraction = run.progress.as_ref().and_then(|progress| progress.fraction);
    let branch = run.labels.get("branch").map(|name| format!(" [{name}]")).unwrap_or_default();
    let waiting = run
        .waiting_for()
        .map(|what| format!(" (waiting for {})", what.lines().next().unwrap_or_default()));
    [
        run.id.to_string(),
        run.kind.clone(),
        run.status().word(),
        fraction.map(progress::percent).unwrap_or_default(),
        progress::duration(run.elapsed_ms as f64 / 1000.0),
        local_time(run.created_ms),
        stage,
        games,
        elo,
        llr,
        run.owner.clone(),
        format!("{}{branch}{}", run.title, waiting.unwrap_or_default()),
    ]
}

/// The cells of its stage, games, Elo and LLR.
pub(super) fn standing(run: &Run) -> [String; 4] {
    let it = run.progress.clone().unwrap_or_default();
    [
        Some(it.stage),
        it.games.map(|games| games.to_string()),
        it.elo.map(|_| plyfleet_report::figures::elo(it.elo, it.elo_error)),
        it.llr.map(|llr| format!("{llr:.2}")),
    ]
    .map(Option::unwrap_or_default)
}

pub(super) fn local_time(ms: i64) -> String {
    let time = DateTime::from_timestamp_millis(ms).unwrap_or_default();
    time.with_timezone(&Local).format("%Y-%m-%d %H:%M").to_string()
}
