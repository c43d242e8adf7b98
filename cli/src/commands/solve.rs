//! `plyfleet solve`

use std::path::PathBuf;

use anyhow::{Context, Result};
use plyfleet_client::{Client, Engine, Solve};
use plyfleet_proto::Connection;
use plyfleet_suites::text::Encoding;

use crate::{config::Project, exit::Exit, follow::Launch, options::RunOptions, session::Session};

/// Have an engine look for the moves and mates of EPD test suites
#[derive(clap::Args)]
#[command(after_help = "Examples:
  plyfleet solve wac.epd --engine cmd=./engine nodes=100000
  plyfleet solve wac.epd --engine cmd=./new nodes=100000 --against 1")]
pub(crate) struct Args {
    /// Positions with `bm`, `am`, `dm` or `bm #N`, and perhaps points in `c0` [default: that of [solve] in plyfleet.toml]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The engine as for `match`, with nodes=, st= or depth= [default: that of plyfleet.toml]
    #[arg(long, value_name = "KEY=VALUE", alias = "each")]
    engine: Vec<String>,
    /// Show what has changed since this run, and fail if fewer are solved
    #[arg(long, value_name = "RUN")]
    against: Option<i64>,
    /// Fail if fewer than so many are solved
    #[arg(long, value_name = "N", default_value_t = 0)]
    at_least: u64,
    /// The files' encoding, if it is not UTF-8 and they have no byte-order mark
    #[arg(long, value_name = "NAME")]
    encoding: Option<Encoding>,
    #[command(flatten)]
    run: RunOptions,
}

impl Args {
    pub(super) async fn run(mut self) -> Result<Exit> {
        let mut project = Project::unless_named(&self.engine)?;
        let (engine, file) = match &mut project {
            Some(project) => project.solver()?,
            None => (
                Engine::from_keys(self.engine.iter().map(String::as_str)).context("--engine")?,
                None,
            ),
        };
        if self.files.is_empty() {
            self.files.extend(file.map(PathBuf::from));
        }
        let rules = project.as_ref().map(Project::rules).transpose()?.unwrap_or_default();
        let mut solve = (self.files.iter().fold(Solve::new(engine), Solve::file))
            .encoding(self.encoding.unwrap_or_default())
            .skip_bad_options(rules.skip_bad_options)
            .at_least(self.at_least);
        if let Some(run) = self.against {
            let report = async |it: &Connection| Ok(Client::from(it.clone()).report(run).await?);
            solve = solve.against(&Session::ask(&self.run.execution.place, report).await?)?;
        }
        Launch::new(Project::attach(project, solve.build()?), &self.run)?.run(&mut ()).await
    }
}
