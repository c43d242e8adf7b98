//! `plyfleet speed`

use anyhow::{Context, Result, bail};
use plyfleet_client::{Engine, SpeedTest};

use crate::{
    config::Project, exit::Exit, follow::Launch, matches::EngineKeys, options::RunOptions,
};

/// Tell whether a change that keeps the bench count is faster
///
/// It runs both benches in pairs, until the answer is faster, slower or the same.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  plyfleet speed --uncommitted
  plyfleet speed --engine cmd=./new --engine cmd=./old --margin 1")]
#[command(mut_arg("engine", |it| it.help("Compare two programs in place of revisions; name the new one first").long_help(None)))]
pub(crate) struct Args {
    /// The revision
    #[arg(default_value = "HEAD", conflicts_with = "engine")]
    rev: String,
    /// The revision to play against [default: where a branch forked from the main branch, or the parent of a commit on it]
    #[arg(long, value_name = "REV", conflicts_with = "engine")]
    base: Option<String>,
    /// Compare the working tree with HEAD
    #[arg(long, conflicts_with_all = ["engine", "rev"])]
    uncommitted: bool,
    #[command(flatten)]
    engines: EngineKeys,
    /// Keys for both engines, such as build=
    #[arg(long, num_args = 1.., value_name = "KEY=VALUE")]
    each: Vec<String>,
    /// The words after `bench` on the engines' command lines, such as a depth
    #[arg(long, value_name = "WORDS", value_delimiter = ' ')]
    bench_args: Vec<String>,
    /// Speeds that differ by less than so many percent are the same
    #[arg(long, value_name = "PERCENT", default_value_t = 0.5)]
    margin: f64,
    /// End undecided after so many rounds, each of two benches of each engine
    #[arg(long, value_name = "N", default_value_t = 500)]
    rounds: u64,
    #[command(flatten)]
    run: RunOptions,
}

impl Args {
    pub(super) async fn run(self) -> Result<Exit> {
        let mut project = None;
        let engine = |keys: &[String]| {
            Engine::from_keys(keys.iter().chain(&self.each).map(String::as_str)).context("--engine")
        };
        let [candidate, base] = match &self.engines.0[..] {
            [] => project
                .insert(
                    Project::unless_named(&self.each)?
                        .context("to compare programs, give --engine cmd=NEW --engine cmd=OLD; cmd= does not go in --each")?,
                )
                .engines(|test| {
                    test.rev(&self.rev).base(self.base.as_deref()).uncommitted(self.uncommitted)
                })?,
            [candidate, base] => [engine(candidate)?, engine(base)?],
            _ => bail!("give --engine twice: the candidate, and the base"),
        };
        let test = SpeedTest::new(candidate, base)
            .margin(self.margin / 100.0)
            .rounds(self.rounds)
            .bench_args(self.bench_args);
        Launch::new(Project::attach(project, test.build()?), &self.run)?.run(&mut ()).await
    }
}
