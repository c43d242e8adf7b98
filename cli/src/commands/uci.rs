//! `plyfleet uci`

use std::io;

use anyhow::Result;

use crate::{exit::Exit, output};

/// Run the built-in player as a UCI engine, for any GUI
#[derive(clap::Args)]
#[command(after_help = "Example:\n  echo \"go depth 12\" | plyfleet uci")]
pub(crate) struct Args {}

impl Args {
    pub(super) fn run(self) -> Result<Exit> {
        output::unless_closed(plyfleet_engine::uci::run(io::stdin().lock(), io::stdout()))?;
        Ok(Exit::Success)
    }
}
