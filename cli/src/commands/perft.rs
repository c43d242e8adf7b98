//! `plyfleet perft`

use std::path::PathBuf;

use anyhow::{Context, Result};
use plyfleet_client::Perft;
use plyfleet_engine::perft::MAX_DEPTH;
use plyfleet_suites::suite::parse_count;

use super::{against, estimate, position::PositionOptions};
use crate::{
    exit::Exit,
    follow::Launch,
    options::{CountOptions, RunOptions},
    subject::SubjectOptions,
};

/// Count the leaves of a position's move tree
#[derive(clap::Args)]
#[command(after_help = "Examples:
  plyfleet perft 6 --expect 119060324
  plyfleet perft 3 --moves \"e2e4 e7e5\" --divide")]
pub(crate) struct Args {
    /// The depth in plies
    #[arg(allow_negative_numbers = true, value_parser = parse_depth)]
    depth: u32,
    #[command(flatten)]
    position: PositionOptions,
    /// Show the count below each move, in Stockfish's form
    #[arg(long, conflicts_with = "engine")]
    divide: bool,
    /// Classify the moves of the last ply: captures, castles, checks and so on
    #[arg(long, conflicts_with = "engine")]
    stats: bool,
    /// Count every depth from 1 up
    #[arg(long)]
    each_depth: bool,
    /// Have the engine count each depth in one piece, on one core. This finds a bug that shows only in a deep count
    #[arg(long, requires = "engine")]
    whole: bool,
    /// Exit with 1 unless the count is this
    #[arg(long, value_name = "N", value_parser = parse_count)]
    expect: Option<u128>,
    /// Estimate the count and the time that it would take, without counting
    #[arg(long, conflicts_with_all = ["divide", "stats", "each_depth", "expect", "detach", "engine"])]
    estimate: bool,
    /// Compare your program's divide with the right one, and say what to try next. `-` reads it from standard input
    #[arg(long, value_name = "FILE", conflicts_with_all = ["engine", "estimate", "stats", "each_depth", "expect", "detach"])]
    against: Option<PathBuf>,
    #[command(flatten)]
    subject: SubjectOptions,
    #[command(flatten)]
    count: CountOptions,
    #[command(flatten)]
    run: RunOptions,
}

pub(super) fn parse_depth(text: &str) -> Result<u32> {
    let depth = text.trim().parse().ok().filter(|&depth| depth <= MAX_DEPTH);
    depth.with_context(|| format!("a depth is a whole number from 0 to {MAX_DEPTH}"))
}

impl Args {
    pub(super) async fn run(self) -> Result<Exit> {
        let board = self.position.board()?;
        if self.estimate {
            return estimate::run(&board, self.depth, &self.count, &self.run).await;
        }
        if let Some(file) = &self.against {
            return against::run(&board, self.depth, file, &self.count, &self.run.execution);
        }
        let mut perft = Perft::new(self.depth)
            .position(&board)
            .divide(self.divide)
            .stats(self.stats)
            .each_depth(self.each_depth)
            .expect(self.expect)
            .counting(self.count.counting(&self.run.execution)?);
        if let Some(subject) = self.subject.subject()? {
            // As it was typed it may have an en passant square that the engine must see through.
            let fen = self.position.as_typed().unwrap_or_else(|| board.to_string());
            perft = perft.engine(subject).fen(&fen).whole_counts(self.whole);
        }
        Launch::new(perft.build()?, &self.run)?.run(&mut ()).await
    }
}
