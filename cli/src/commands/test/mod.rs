//! `plyfleet test`

mod repeats;
mod several;

use std::path::PathBuf;

use anyhow::Result;
use plyfleet_client::{Client, Event, Repository, Series, Test, read_options};
use plyfleet_proto::v1::{Run, TestSpec, run_spec::Kind};
use plyfleet_report::{Details, Report};

use crate::{
    config::{Config, Purpose, StageOptions},
    exit::Exit,
    follow::{Launch, Observer},
    options::{Place, RunOptions},
    session::Session,
};

/// Test whether a git revision of your engine is correct and stronger than its base
///
/// plyfleet builds and benches the revision, checks its move generator, and plays it against its base. plyfleet.toml lists these stages. The test stops at the first that fails.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  plyfleet test
  plyfleet test --uncommitted
  plyfleet test --net new.nnue
  plyfleet test my-branch --base main --sprt non-regression")]
pub(crate) struct Args {
    /// The revisions to test; they need not be pushed
    #[arg(default_value = "HEAD")]
    rev: Vec<String>,
    /// Test the working tree against HEAD
    #[arg(long, conflicts_with_all = ["rev", "series"])]
    uncommitted: bool,
    /// Give only the candidate this network. Without a revision, the base is HEAD too
    #[arg(long, value_name = "FILE", conflicts_with = "series")]
    net: Option<PathBuf>,
    /// Give only the candidate the UCI options in this file, such as the result of a tune
    #[arg(long, value_name = "FILE", conflicts_with = "series")]
    options: Option<PathBuf>,
    /// The revision to play against [default: where a branch forked from the main branch, or the parent of a commit on it]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// The node count that the base's bench must give; 0 accepts any [default: the one in its commit message]
    #[arg(long, value_name = "NODES")]
    base_bench: Option<u64>,
    /// Add the test to this nightly series: play the series' fixed base, and fail on a regression
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    series: Option<String>,
    /// Only tell about how many games and how much time it would take, on the cores at hand
    #[arg(long, conflicts_with = "detach")]
    estimate: bool,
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
        let stages = config.stages(&self.stages, purpose)?;
        let options = self.options.as_ref().map(read_options).transpose()?.unwrap_or_default();
        let place = &self.run.execution.place;
        anyhow::ensure!(
            self.series.is_none() || self.rev.len() == 1,
            "--series takes one revision at a time"
        );
        let mut launches = Vec::new();
        for rev in &self.rev {
            let mut test = Test::new(stages.clone())
                .rev(rev)
                .uncommitted(self.uncommitted)
                .net(self.net.as_deref())
                .options(options.clone())
                .base(self.base.as_deref())
                .base_bench(self.base_bench)
                .main_branch(config.base.as_deref());
            if let Some(name) = &self.series {
                test = test.series(fetch_series(place, name).await?);
            }
            let launch = Launch::new(
                test.build(&repository).map_err(|error| config.locate(error))?,
                &self.run,
            )?;
            if self.estimate {
                return super::estimate::of_matches(launch.submission.spec(), &self.run.execution)
                    .await;
            }
            if let Some(Kind::Test(
                spec @ TestSpec { candidate: Some(candidate), base: Some(base), .. },
            )) = &launch.submission.spec().kind
            {
                note!(
                    "testing {} against {}: {}",
                    candidate.short_name(),
                    base.short_name(),
                    spec.base_choice
                );
                repeats::tell(place, spec).await?;
            }
            launches.push(launch);
        }
        match launches.pop_if(|_| self.rev.len() == 1) {
            Some(launch) => launch.run(&mut StageNotes::default()).await,
            None => several::run(launches, &self.rev, &self.run.execution).await,
        }
    }
}

pub(super) async fn fetch_series(place: &Place, name: &str) -> Result<Series> {
    Session::ask(place, async |connection| {
        Ok(Client::from(connection.clone()).series(name).await?)
    })
    .await
}

/// Tells of each stage as it begins.
#[derive(Default)]
pub(super) struct StageNotes {
    has_hinted: bool,
}

impl Observer for StageNotes {
    fn observe(&mut self, event: &Event, run: &Run) -> Result<()> {
        if let Event::Stage { name, commit, .. } = event {
            if let Some(Details::Test(test)) = Report::from(run.clone()).details
                && let Some(hint) = test.bench_hint().filter(|_| !self.has_hinted)
            {
                note!("note: {hint}");
                self.has_hinted = true;
            }
            let commit = commit.get(..8).map(|short| format!(" {short}"));
            note!("stage {name}{}", commit.unwrap_or_default());
        }
        Ok(())
    }
}
