//! `plyfleet bisect`

use anyhow::Result;
use plyfleet_client::{Bisect, Repository};

use super::test::StageNotes;
use crate::{
    config::{Config, Purpose, StageOptions},
    exit::Exit,
    follow::Launch,
    options::RunOptions,
};

/// Find the commit that broke the build or the move generator, or that lost strength
///
/// The bad commit goes through the stages of plyfleet.toml until it fails one. plyfleet then runs that stage in a binary search. It plays only the first match, against the good commit.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  plyfleet bisect HEAD~16 HEAD")]
pub(crate) struct Args {
    /// A revision that is good
    good: String,
    /// A later revision that is bad
    bad: String,
    /// The loss of normalized Elo that makes a commit bad
    #[arg(long, value_name = "ELO", default_value_t = 30.0)]
    loss: f64,
    #[command(flatten)]
    stages: StageOptions,
    #[command(flatten)]
    run: RunOptions,
}

impl Args {
    pub(super) async fn run(self) -> Result<Exit> {
        let repository = Repository::here()?;
        let config = Config::read(&repository, &self.stages)?;
        let stages = config.stages(&self.stages, Purpose::Loss(self.loss))?;
        let submission = Bisect::new(stages, &self.good, &self.bad).build(&repository);
        let submission = submission.map_err(|error| config.locate(error))?;
        Launch::new(submission, &self.run)?.run(&mut StageNotes::default()).await
    }
}
