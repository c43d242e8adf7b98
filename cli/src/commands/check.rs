//! `plyfleet check`

use anyhow::{Context, Result};
use plyfleet_client::{Check, Engine};

use crate::{config::Project, exit::Exit, follow::Launch, options::RunOptions};

/// Check that an engine follows the UCI protocol
///
/// It tries the handshake, options at their limits, `stop`, `isready` during a search, each kind of
/// `go`, very low clocks, odd positions, a long game, and whether a search can be repeated.
#[derive(clap::Args, Default)]
#[command(after_help = "Example:\n  plyfleet check --engine cmd=builtin")]
pub(crate) struct Args {
    /// The engine, as for `match`; timeout=SECONDS gives a slow one longer [default: that of plyfleet.toml]
    #[arg(long, num_args = 1.., value_name = "KEY=VALUE", alias = "each")]
    pub(crate) engine: Vec<String>,
    #[command(flatten)]
    pub(crate) run: RunOptions,
}

impl Args {
    pub(crate) async fn run(self) -> Result<Exit> {
        let mut project = Project::unless_named(&self.engine)?;
        let check = Check::new(engine_of(&mut project, &self.engine)?).build()?;
        Launch::new(Project::attach(project, check), &self.run)?.run(&mut ()).await
    }
}

/// The project's engine, or else the one that the keys describe.
pub(super) fn engine_of(project: &mut Option<Project>, keys: &[String]) -> Result<Engine> {
    match project {
        Some(project) => project.engine(),
        None => Engine::from_keys(keys.iter().map(String::as_str)).context("--engine"),
    }
}
