//! A test of a revision, by itself or as a night of a series.

use plyfleet_proto::v1::{GitProgram, MatchSpec, TestSpec, run_spec::Kind, stage};

use super::{
    Spec, Stages,
    stages::{check_stages, matches_of},
};
use crate::{Error, Repository, Result, Series, Submission, attachments::Attachments, git::Base};

/// Takes a revision through stages, until one fails.
#[derive(Debug)]
#[must_use]
pub struct Test {
    stages: Stages,
    rev: String,
    base: Option<String>,
    base_bench: Option<u64>,
    main_branch: Option<String>,
    series: Option<Series>,
}

impl Test {
    /// Tests `HEAD` against the commit where it forked from the main branch, or else its parent.
    pub fn new(stages: Stages) -> Self {
        Self {
            stages,
            rev: "HEAD".into(),
            base: None,
            base_bench: None,
            main_branch: None,
            series: None,
        }
    }

    /// The revision to test. It need not be pushed.
    pub fn rev(mut self, rev: &str) -> Self {
        self.rev = rev.into();
        self
    }

    /// The revision to compare it with.
    pub fn base(mut self, rev: Option<&str>) -> Self {
        self.base = rev.map(String::from);
        self
    }

    /// The nodes that the base's bench must give, in place of its commit message's. 0: any.
    pub fn base_bench(mut self, nodes: Option<u64>) -> Self {
        self.base_bench = nodes;
        self
    }

    /// The main branch. The default is the remote's, or `main` or `master`.
    pub fn main_branch(mut self, name: Option<&str>) -> Self {
        self.main_branch = name.map(String::from);
        self
    }

    /// Makes it a night of this series, whose base stays fixed.
    pub fn series(mut self, series: impl Into<Option<Series>>) -> Self {
        self.series = series.into();
        self
    }

    /// Pins and packs both revisions, and checks the run.
    pub fn build(self, repository: &Repository) -> Result<Submission> {
        let mut attachments = Attachments::default();
        let (template, stages) = self.stages.clone().into_specs(repository, &mut attachments)?;
        let mut candidate = repository.pin(&template, &self.rev)?;

        // A bench that is typed in is the candidate's.
        let template = GitProgram { bench: template.bench.filter(|&nodes| nodes == 0), ..template };
        let pin = |Base { rev, choice, notes }| {
            repository.pin(&template, &rev).map(|base| (base, choice, notes))
        };
        let (mut base, base_choice, notes) = match (&self.base, &self.series) {
            (Some(rev), _) => pin(Base::named(repository, rev, &candidate.commit)?)?,
            (None, None) => {
                pin(Base::usual(repository, self.main_branch.as_deref(), &candidate.commit)?)?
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
        base.bench = self.base_bench.or(base.bench);
        attachments.add_sources(repository, &mut candidate)?;
        attachments.add_sources(repository, &mut base)?;

        let commit_time = repository.commit_time(&candidate.commit);
        let later_commit = (self.series.as_ref())
            .and_then(|series| series.later_commit(repository, &candidate.commit, commit_time));
        let mut spec = TestSpec {
            candidate: Some(candidate),
            base: Some(base),
            stages,
            series: self.series_name(),
            base_choice,
            notes,
            later_commit: later_commit.unwrap_or_default().into(),
            commit_time,
            ..TestSpec::default()
        };
        spec.notes.extend(self.notes(repository, &spec));
        attachments.warnings.extend(spec.notes.iter().cloned());
        Submission::new(Kind::Test(spec), attachments)
    }

    /// The test that a schedule starts. Its revision is a branch, which a worker looks up each time.
    pub fn build_for_schedule(self, repository: &Repository) -> Result<Submission> {
        let (mut attachments, series) = (Attachments::default(), self.series_name());
        let (template, stages) = self.stages.into_specs(repository, &mut attachments)?;
        let head = repository.pin(&template, &self.rev)?;
        let (mut base, base_choice) = match (&self.base, self.series.and_then(|it| it.base)) {
            (Some(rev), _) => (repository.pin(&template, rev)?, format!("{rev}, as --base says")),
            (None, Some(base)) => (base, "that of the series".into()),
            (None, None) => (head.clone(), "the branch's head when the schedule was added".into()),
        };
        attachments.add_sources(repository, &mut base)?;
        let spec = TestSpec {
            candidate: Some(GitProgram { commit: String::new(), subject: String::new(), ..head }),
            base: Some(base),
            stages,
            series,
            skip_known_commit: true,
            base_choice,
            ..TestSpec::default()
        };
        Submission::new(Kind::Test(spec), attachments)
    }

    fn series_name(&self) -> String {
        self.series.as_ref().map(|series| series.name.clone()).unwrap_or_default()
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

impl Spec for TestSpec {
    fn check(&self) -> Result<()> {
        let (Some(candidate), Some(base)) = (&self.candidate, &self.base) else {
            return Err(Error::Invalid("a test needs a candidate and a base".into()));
        };
        require!(
            self.series.len() <= 100 && !self.series.contains(char::is_control),
            "a series' name is plain text of at most 100 bytes"
        );
        check_stages(&self.stages, &[candidate, base])
    }

    fn matches(&self) -> Vec<(Option<&str>, &MatchSpec)> {
        matches_of(&self.stages)
    }
}
