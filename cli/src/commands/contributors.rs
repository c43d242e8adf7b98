//! `plyfleet contributors`

use anyhow::Result;
use plyfleet_proto::{
    Connection, rpc,
    v1::{Assignment, Contributor, ListContributorsRequest},
};
use plyfleet_report::contributor_json;
use serde_json::json;

use crate::{exit::Exit, progress::amount, query::Query, table};

/// List whose machines have done how much, and what they work on now
///
/// A token of role `lend` or `work` sees only its own.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  plyfleet contributors")]
pub(crate) struct Args {
    #[command(flatten)]
    query: Query,
}

impl Args {
    pub(super) async fn run(self) -> Result<Exit> {
        let list = async |connection: &Connection| {
            let all = rpc!(connection, team.list_contributors(ListContributorsRequest {}))
                .await?
                .contributors;
            let mut text =
                table::render("NAME GAMES NODES CORE-HOURS STATE", all.iter().map(credit));
            let mut assignments = all.iter().flat_map(|it| &it.assignments).peekable();
            if assignments.peek().is_some() {
                text += &format!(
                    "\n{}",
                    table::render("WORKER RUN KIND OWNER TITLE", assignments.map(assignment))
                );
            }
            Ok((text, json!({ "contributors": Vec::from_iter(all.iter().map(contributor_json)) })))
        };
        self.query.answer(list).await
    }
}

fn credit(it: &Contributor) -> [String; 5] {
    let state = match (it.set_aside.as_str(), it.assignments.is_empty()) {
        ("", true) => "away".into(),
        ("", false) => "connected".into(),
        (cause, _) => format!("set aside: {cause}"),
    };
    [
        it.name.clone(),
        it.games.to_string(),
        amount(it.perft_nodes),
        format!("{:.2}", it.core_hours),
        state,
    ]
}

fn assignment(it: &Assignment) -> [String; 5] {
    let run = if it.run > 0 { it.run.to_string() } else { "idle".into() };
    [it.worker.clone(), run, it.kind.clone(), it.owner.clone(), it.title.clone()]
}
