//! `plyfleet test`

use anyhow::Result;
use plyfleet_client::{Client, Event, Repository, Series, Test};
use plyfleet_proto::v1::{Run, TestSpec, run_spec::Kind};

use crate::{
    config::{Config, Purpose, StageOptions},
    exit::Exit,
    follow::{Launch, Observer},
    options::{Place, RunOptions},
    session::Session,
};

/// Take a revision of your engine through the stages of its plyfleet.toml
///
/// It is built and benched, its move generator is checked, and it plays its base, until a stage fails.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  plyfleet test
  plyfleet test my-branch --base main --sprt non-regression")]
pub(crate) struct Args {
    /// The revision to test; it need not be pushed
    #[arg(default_value = "HEAD")]
    rev: String,
    /// What to compare it with [default: where it left the main branch, or else its parent]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// The nodes that the base's bench must give; 0 for any [default: its commit message's]
    #[arg(long, value_name = "NODES")]
    base_bench: Option<u64>,
    /// Record it as a night of this history, whose base stays fixed, and fail on a regression
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    series: Option<String>,
    #[command(flatten)]
    stages: StageOptions,
    #[command(flatten)]
    run: RunOptions,
}

impl Args {
    pub(super) async fn run(self) -> Result<Exit> {
        let repository = Repository::here()?;
        let config = Config::read(&repository, &self.stages)?;
        let purpose = if self.series.is_some() { Purpose::Series } else { Purpose::Verdict };
        let mut test = Test::new(config.stages(&self.stages, purpose)?)
            .rev(&self.rev)
            .base(self.base.as_deref())
            .base_bench(self.base_bench)
            .main_branch(config.base.as_deref());
        if let Some(name) = &self.series {
            test = test.series(fetch_series(&self.run.execution.place, name).await?);
        }
        let submission = test.build(&repository).map_err(|error| config.locate(error))?;
        if let Some(Kind::Test(TestSpec {
            candidate: Some(candidate),
            base: Some(base),
            base_choice,
            ..
        })) = &submission.spec().kind
        {
            note!(
                "testing {} against {}: {base_choice}",
                candidate.short_name(),
                base.short_name()
            );
        }
        Launch::new(submission, &self.run)?.run(&mut StageNotes).await
    }
}

pub(super) async fn fetch_series(place: &Place, name: &str) -> Result<Series> {
    Session::ask(place, async |connection| {
        Ok(Client::from(connection.clone()).series(name).await?)
    })
    .await
}

/// Tells of each stage as it begins.
pub(super) struct StageNotes;

impl Observer for StageNotes {
    fn observe(&mut self, event: &Event, _: &Run) -> Result<()> {
        if let Event::Stage { name, commit, .. } = event {
            let commit = commit.get(..8).map(|short| format!(" {short}"));
            note!("stage {name}{}", commit.unwrap_or_default());
        }
        Ok(())
    }
}
