//! `plyfleet tune`

use std::path::PathBuf;

use anyhow::{Context, Result};
use plyfleet_client::{Engine, Match, Tune};
use plyfleet_suites::text::{Encoding, Text};

use crate::{exit::Exit, follow::Launch, matches::keys, options::RunOptions, parameters};

/// Tune an engine's UCI options by SPSA
#[derive(clap::Args)]
#[command(after_help = "Example:
  plyfleet tune --engine cmd=builtin nodes=500 --params params.txt --rounds 20")]
pub(crate) struct Args {
    /// The engine and its limit, as for `match`
    #[arg(long, num_args = 1.., value_name = "KEY=VALUE", required = true, alias = "each")]
    engine: Vec<String>,
    /// One line for each option: name, int|float, start, min, max, c_end, r_end
    #[arg(long, value_name = "FILE")]
    params: PathBuf,
    /// How many pairs to play
    #[arg(long, value_name = "PAIRS", default_value_t = 25_000)]
    rounds: u64,
    /// The share of the run by which the fall of the learning rate is delayed
    #[arg(long, value_name = "X", default_value_t = 0.1)]
    a_ratio: f64,
    /// The exponent of that fall
    #[arg(long, value_name = "X", default_value_t = 0.602)]
    alpha: f64,
    /// The exponent by which the perturbation shrinks
    #[arg(long, value_name = "X", default_value_t = 0.101)]
    gamma: f64,
    /// The encoding of a parameter file that is not UTF-8
    #[arg(long, value_name = "NAME")]
    encoding: Option<Encoding>,
    #[command(flatten)]
    games: Games,
    #[command(flatten)]
    run: RunOptions,
}

#[derive(clap::Args)]
#[command(next_help_heading = "As for `match`")]
struct Games {
    /// The book
    #[arg(long, num_args = 1.., value_name = "KEY=VALUE")]
    openings: Vec<String>,
    /// When a game is a draw
    #[arg(long, num_args = 1.., value_name = "KEY=VALUE")]
    draw: Option<Vec<String>>,
    /// When a game is lost
    #[arg(long, num_args = 1.., value_name = "KEY=VALUE")]
    resign: Option<Vec<String>>,
    /// A draw after this many moves by each engine
    #[arg(long, value_name = "N")]
    maxmoves: Option<u32>,
    /// The most games that this machine plays at once
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    concurrency: Option<u32>,
    /// Play Chess960
    #[arg(long)]
    chess960: bool,
}

impl Args {
    pub(super) async fn run(self) -> Result<Exit> {
        let name = self.params.display().to_string();
        let text = Text::read(&self.params, self.encoding.unwrap_or_default());
        let Text { text, warning, .. } = text.with_context(|| format!("cannot read {name}"))?;
        warning.iter().for_each(|warning| note!("warning: {name}: {warning}"));
        let parameters = parameters::parse(&text).context(name)?;

        let Games { openings, draw, resign, maxmoves, concurrency, chess960 } = self.games;
        let games = Match::new()
            .rounds(self.rounds)
            .openings(keys::openings(&openings)?)
            .draw(draw.as_deref().map(keys::draw).transpose()?)
            .resign(resign.as_deref().map(keys::resign).transpose()?)
            .max_moves(maxmoves)
            .concurrency(concurrency.unwrap_or(0))
            .chess960(chess960);
        let engine =
            Engine::from_keys(self.engine.iter().map(String::as_str)).context("--engine")?;
        let tune = Tune::new(engine, games)
            .parameters(parameters)
            .a_ratio(self.a_ratio)
            .alpha(self.alpha)
            .gamma(self.gamma);
        Launch::new(tune.build()?, &self.run)?.run(&mut ()).await
    }
}
