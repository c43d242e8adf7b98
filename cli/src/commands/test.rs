//! `plyfleet test`

use anyhow::Result;
use plyfleet_coordinator::report::{Details, Report};
use plyfleet_proto::{
    Connection,
    v1::{GitProgram, Run, TestSpec, run_spec::Kind, stage},
};

use crate::{
    exit::Exit,
    follow::{self, Observer},
    matches,
    options::RunOptions,
    revisions::{
        Base, Repository, Series, Uploads,
        config::{Config, Purpose, StageOptions},
    },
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
        let (repository, mut uploads) = (Repository::here()?, Uploads::default());
        let config = Config::read(&repository, &self.stages)?;
        let template = config.revision(&repository, &self.stages, &mut uploads)?;
        let purpose = if self.series.is_some() { Purpose::Series } else { Purpose::Verdict };
        let stages = config.stages(&self.stages, purpose, &mut uploads)?;
        let worker = matches::worker_for_stages(&stages, &self.run.execution)?;
        let mut candidate = repository.pin(&template, &self.rev)?;
        let series = match &self.series {
            Some(name) => Some(Series::fetch(&self.run.execution.place, name).await?),
            None => None,
        };

        // A bench that is typed in is the candidate's.
        let template = GitProgram { bench: template.bench.filter(|&nodes| nodes == 0), ..template };
        let pin = |Base { rev, choice, notes }| {
            anyhow::Ok((repository.pin(&template, &rev)?, choice, notes))
        };
        let (mut base, base_choice, mut notes) = match (&self.base, &series) {
            (Some(rev), _) => pin(Base::named(&repository, rev, &candidate.commit)?)?,
            (None, None) => {
                pin(Base::usual(&repository, config.base.as_deref(), &candidate.commit)?)?
            }
            (None, Some(Series { base: Some(base), .. })) => {
                (base.clone(), "that of the series".into(), Vec::new())
            }
            (None, Some(_)) => (
                candidate.clone(),
                "the candidate, with which the series begins".into(),
                Vec::new(),
            ),
        };
        uploads.add_sources(&repository, &mut candidate)?;
        uploads.add_sources(&repository, &mut base)?;
        note!("testing {} against {}: {base_choice}", candidate.short_name(), base.short_name());

        let commit_time = repository.commit_time(&candidate.commit);
        let later_commit = (series.as_ref())
            .and_then(|series| series.later_commit(&repository, &candidate.commit, commit_time));
        let mut spec = TestSpec {
            candidate: Some(candidate),
            base: Some(base),
            stages,
            series: self.series.clone().unwrap_or_default(),
            base_choice,
            later_commit: later_commit.unwrap_or_default().into(),
            commit_time,
            ..<_>::default()
        };
        notes.extend(self.notes(&repository, &spec));
        notes.iter().for_each(|note| note!("warning: {note}"));
        spec.notes = notes;

        follow::launch(
            &self.run,
            self.run.spec(Kind::Test(spec)),
            &uploads.0,
            worker,
            &mut StageNotes::default(),
        )
        .await
    }

    /// The ways in which the test is not what its user may take it for.
    fn notes(&self, repository: &Repository, spec: &TestSpec) -> Vec<String> {
        let mut notes = Vec::new();
        if self.rev == "HEAD"
            && repository.text(&["diff", "--quiet", "HEAD", "--", ":!plyfleet.toml"]).is_err()
        {
            notes.push("changes that are not committed are not tested".into());
        }
        if let Some(later) = spec.later_commit.get(..8) {
            notes
                .push(format!("the series has later commits, so this night stands before {later}"));
        }
        // A series begins with its base, and judges a night by the others.
        if self.series.is_some() {
            return notes;
        }
        if let (Some(candidate), Some(base)) = (&spec.candidate, &spec.base)
            && repository.have_same_files(&candidate.commit, &base.commit)
        {
            notes.push(
                "both sides are the same: they have the same files, and --each and plyfleet.toml \
                 apply to both; `plyfleet match` compares two networks or options"
                    .into(),
            );
        }
        for stage in &spec.stages {
            if matches!(&stage.kind, Some(stage::Kind::Match(games)) if games.sprt.is_none()) {
                notes.push(format!("stage {} has no `sprt`, so any score passes it", stage.name));
            }
        }
        notes
    }
}

/// Tells of each stage as it begins.
#[derive(Default)]
pub(super) struct StageNotes {
    told: usize,
}

impl Observer for StageNotes {
    async fn update(&mut self, _: &Connection, run: &Run) -> Result<()> {
        let stages = match Report::from(run.clone()).details {
            Some(Details::Test(test)) => test.stages,
            Some(Details::Bisect(bisect)) => bisect.stages,
            _ => Vec::new(),
        };
        for stage in stages.iter().skip(self.told) {
            let commit = stage.commit.get(..8).map(|short| format!(" {short}"));
            note!("stage {}{}", stage.name, commit.unwrap_or_default());
        }
        self.told = self.told.max(stages.len());
        Ok(())
    }
}
