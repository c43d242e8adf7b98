//! `plyfleet report`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use plyfleet_coordinator::write_dashboard;

use crate::{exit::Exit, outage::Outage, output, session};

/// Write a store's dashboard as static files, to publish without a server
#[derive(clap::Args)]
#[command(after_help = "Example:\n  plyfleet report public")]
pub(crate) struct Args {
    /// The folder for the pages; other files in it stay
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The store: a SQLite file or postgres://… [env: PLYFLEET_DB] [default: in your data folder]
    #[arg(long, value_name = "PATH|URL")]
    db: Option<String>,
}

impl Args {
    pub(super) async fn run(self) -> Result<Exit> {
        // A mistyped path would publish an empty history.
        let location = session::store_location(self.db.as_deref())?;
        ensure!(
            location.contains("://") || Path::new(&location).exists(),
            "there is no store at {location}"
        );
        let store = session::open_store(Some(&location)).await?;
        let written = write_dashboard(&store, &self.folder).await;
        store.close().await;
        let runs = written.with_context(|| {
            Outage(format!("cannot write the pages into {}", self.folder.display()))
        })?;
        output::print(&format!("{} has {runs} runs\n", self.folder.join("index.html").display()))?;
        Ok(Exit::Success)
    }
}
