//! `plyfleet tune`

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use plyfleet_client::{Check, Tune, read_options};
use plyfleet_proto::v1::Trial;
use plyfleet_report::{Details, Report};
use plyfleet_suites::text::{Encoding, Text};

use super::{check::engine_of, self_play::Games};
use crate::{
    config::Project,
    exit::Exit,
    follow::{Launch, Observer},
    options::{Execution, RunOptions},
    parameters,
};

/// Tune an engine's UCI options by SPSA
#[derive(clap::Args)]
#[command(after_help = "Example:
  plyfleet tune --engine cmd=builtin nodes=500 --params params.txt --rounds 20")]
pub(crate) struct Args {
    /// The engine and its limit, as for `match` [default: that of plyfleet.toml]
    #[arg(long, num_args = 1.., value_name = "KEY=VALUE", alias = "each")]
    engine: Vec<String>,
    /// One line for each option: name, int|float, start, min, max, c_end, r_end
    #[arg(long, value_name = "FILE", required_unless_present = "draft")]
    params: Option<PathBuf>,
    /// Print a file for --params from the engine's own options, and tune nothing
    #[arg(long, conflicts_with_all = ["params", "start", "detach"])]
    draft: bool,
    /// Start from the values in this file, such as the result of an earlier tune
    #[arg(long, value_name = "FILE")]
    start: Option<PathBuf>,
    /// How many pairs to play
    #[arg(long, value_name = "PAIRS", default_value_t = 25_000)]
    rounds: u64,
    /// SPSA's A, as a share of the run: a larger one makes the learning rate fall more slowly at first
    #[arg(long, value_name = "X", default_value_t = 0.1)]
    a_ratio: f64,
    /// SPSA's alpha: the exponent by which the learning rate falls
    #[arg(long, value_name = "X", default_value_t = 0.602)]
    alpha: f64,
    /// SPSA's gamma: the exponent by which the perturbation shrinks
    #[arg(long, value_name = "X", default_value_t = 0.101)]
    gamma: f64,
    /// The encoding of a parameter file that is not UTF-8
    #[arg(long, value_name = "NAME")]
    encoding: Option<Encoding>,
    /// The most games that this machine plays at once
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    concurrency: Option<u32>,
    #[command(flatten)]
    games: Games,
    #[command(flatten)]
    run: RunOptions,
}

impl Args {
    pub(super) async fn run(self) -> Result<Exit> {
        let mut project = Project::unless_named(&self.engine)?;
        let engine = engine_of(&mut project, &self.engine)?;
        let Some(params) = &self.params else {
            let handshake = Check::new(engine).trial(Trial::Handshake).build()?;
            return Launch::new(Project::attach(project, handshake), &self.run)?
                .run(&mut Draft)
                .await;
        };
        let name = params.display().to_string();
        let text = Text::read(params, self.encoding.unwrap_or_default());
        let Text { text, warning, .. } = text.with_context(|| format!("cannot read {name}"))?;
        warning.iter().for_each(|warning| note!("warning: {name}: {warning}"));
        let mut parameters = plyfleet_client::parse_parameters(&text).context(name)?;
        if let Some(path) = &self.start {
            parameters::start_from(&mut parameters, &read_options(path)?)
                .context(path.display().to_string())?;
        }

        let rules = project.as_ref().map(Project::rules).transpose()?.unwrap_or_default();
        let games =
            self.games.over(rules)?.rounds(self.rounds).concurrency(self.concurrency.unwrap_or(0));
        let tune = Tune::new(engine, games)
            .parameters(parameters)
            .a_ratio(self.a_ratio)
            .alpha(self.alpha)
            .gamma(self.gamma);
        Launch::new(Project::attach(project, tune.build()?), &self.run)?.run(&mut ()).await
    }
}

/// Prints a parameter file in place of the handshake's findings.
struct Draft;

impl Observer for Draft {
    fn conclude(&mut self, report: &Report, execution: &Execution) -> Result<()> {
        let (Some(Details::Check(check)), true) = (&report.details, report.run.status().is_good())
        else {
            bail!(
                "the engine's options cannot be read: {}{}",
                report.run.cause,
                report.details.as_ref().map(ToString::to_string).unwrap_or_default()
            );
        };
        let text = parameters::draft(&check.spins)?;
        execution.output.write(&text, &serde_json::json!({ "draft": text }))
    }
}
