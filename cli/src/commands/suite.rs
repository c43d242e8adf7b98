//! `plyfleet suite`

use std::path::PathBuf;

use anyhow::Result;
use plyfleet_client::Suite;
use plyfleet_suites::text::Encoding;

use super::perft::parse_depth;
use crate::{
    exit::Exit,
    follow::Launch,
    options::{CountOptions, RunOptions},
    subject::{FirstFault, SubjectOptions},
};

/// Check a move generator on many positions with known perft counts
#[derive(clap::Args)]
#[command(after_help = "Example:\n  plyfleet suite --depth 3")]
pub(crate) struct Args {
    /// Suites as JSON, as `FEN ;D1 20 ;D2 400` or as `FEN,20,400` [default: the bundled suite]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Check the counts up to this depth [default: the deepest that takes only seconds]
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = parse_depth)]
    depth: Option<u32>,
    /// The files' encoding, if it is not UTF-8 and they have no byte-order mark
    #[arg(long, value_name = "NAME")]
    encoding: Option<Encoding>,
    #[command(flatten)]
    subject: SubjectOptions,
    #[command(flatten)]
    count: CountOptions,
    #[command(flatten)]
    run: RunOptions,
}

impl Args {
    pub(super) async fn run(self) -> Result<Exit> {
        let mut suite = self
            .files
            .iter()
            .fold(Suite::new(), Suite::file)
            .encoding(self.encoding.unwrap_or_default())
            .depth(self.depth)
            .counting(self.count.counting(&self.run.execution)?);
        if let Some(subject) = self.subject.subject()? {
            suite = suite.engine(subject);
        }
        Launch::new(suite.build()?, &self.run)?.run(&mut FirstFault::default()).await
    }
}
