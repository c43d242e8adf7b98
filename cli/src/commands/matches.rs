//! `plyfleet match`

use anyhow::Result;

use crate::{
    exit::Exit,
    matches::{self, MatchArgs},
    options::RunOptions,
};

/// Play engines against each other, for a number of rounds or until an SPRT decides
#[derive(clap::Args)]
#[command(after_help = "Examples:
  plyfleet match --engine cmd=builtin depth=4 --engine cmd=builtin depth=2 --sprt elo0=0 elo1=10
  plyfleet match --engine cmd=./new --engine cmd=./old --each tc=8+0.08 option.Hash=16 --sprt")]
pub(crate) struct Args {
    #[command(flatten)]
    args: MatchArgs,
    /// Only tell about how many games and how much time it would take, on the cores at hand
    #[arg(long, conflicts_with = "detach")]
    estimate: bool,
    #[command(flatten)]
    run: RunOptions,
}

impl Args {
    pub(super) async fn run(self) -> Result<Exit> {
        if self.estimate {
            return super::estimate::of_matches(
                matches::submission(&self.args)?.spec(),
                &self.run.execution,
            )
            .await;
        }
        matches::play(&self.args, &self.run).await
    }
}
