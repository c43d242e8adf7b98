//! `plyfleet store`

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::{
    exit::Exit,
    output::OutputOptions,
    session::{open_store, store_location},
    units::parse_duration,
};

/// Copy, back up or prune a store
#[derive(clap::Args)]
#[command(after_help = "Example:\n  plyfleet store backup saved.db")]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
    /// The store: a SQLite file or postgres://… [env: PLYFLEET_DB] [default: in your data folder]
    #[arg(long, value_name = "PATH|URL", global = true)]
    db: Option<String>,
    /// Print one JSON object in place of the text
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Copy a SQLite store, whole, into an empty Postgres database
    Copy {
        /// The database, as postgres://USER@HOST/NAME
        to: String,
    },
    /// Write a consistent copy of a SQLite store, even while it is in use
    Backup {
        /// A file that does not exist yet
        to: PathBuf,
    },
    /// Delete the games, sub-counts and artifacts of old runs, and keep their reports
    Prune {
        /// Prune only runs that ended longer ago than this, such as 90d
        #[arg(long, value_name = "TIME", value_parser = parse_duration)]
        older_than: Duration,
    },
}

impl Args {
    pub(super) async fn run(self) -> Result<Exit> {
        let location = store_location(self.db.as_deref())?;
        ensure!(
            location.contains("://") || Path::new(&location).exists(),
            "there is no store at {location}"
        );
        let store = open_store(Some(&location)).await?;
        let (text, json) = match &self.action {
            Action::Copy { to } => {
                ensure!(
                    to.contains("://"),
                    "a copy goes to postgres://…; for a file, use `store backup`"
                );
                let rows = store
                    .copy_to(&open_store(Some(to)).await?)
                    .await
                    .context("nothing was copied")?;
                (format!("copied {rows} rows\n"), json!({ "rows": rows }))
            }
            Action::Backup { to } => {
                store.back_up(to).await.context("no backup was made")?;
                (format!("wrote {}\n", to.display()), json!({ "file": to.to_string_lossy() }))
            }
            Action::Prune { older_than } => {
                let pruned = store.prune(*older_than).await?;
                let text =
                    format!("pruned {} runs and {} artifacts\n", pruned.runs, pruned.artifacts);
                (text, json!({ "runs": pruned.runs, "artifacts": pruned.artifacts }))
            }
        };
        store.close().await;
        OutputOptions { json: self.json, ..OutputOptions::default() }.write(&text, &json)?;
        Ok(Exit::Success)
    }
}
