//! A test of a revision, by itself or as a night of a series.

use std::path::{Path, PathBuf};

use plyfleet_proto::v1::{
    EngineSpec, GitProgram, MatchSpec, TestSpec, engine_spec::Program, run_spec::Kind, stage,
};

use super::{
    Spec, Stages,
    stages::{check_stages, engines_of, matches_of},
};
use crate::{
    Engine, Error, Repository, Result, Series, Submission,
    attachments::Attachments,
    git::{Base, WorkingTree},
};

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
    is_uncommitted: bool,
    net: Option<PathBuf>,
    options: Vec<(String, String)>,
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
            is_uncommitted: false,
            net: None,
            options: Vec::new(),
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

    /// Tests the working tree in place of a revision. The default base is then `HEAD`.
    pub fn uncommitted(mut self, is_uncommitted: bool) -> Self {
        self.is_uncommitted = is_uncommitted;
        self
    }

    /// Gives only the candidate this network. If the revision is `HEAD`, so is the default base.
    pub fn net(mut self, path: Option<&Path>) -> Self {
        self.net = path.map(PathBuf::from);
        self
    }

    /// Gives only the candidate these UCI options. If the revision is `HEAD`, so is the default base.
    pub fn options(mut self, options: Vec<(String, String)>) -> Self {
        self.options = options;
        self
    }

    /// Pins and packs both revisions, and checks the run.
    pub fn build(self, repository: &Repository) -> Result<Submission> {
        let Revisions { mut spec, mut attachments, branch } = self.revisions(repository)?;
        spec.notes.extend(self.notes(repository, &spec));
        attachments.warnings.extend(spec.notes.iter().cloned());
        let submission = Submission::new(Kind::Test(spec), attachments)?;
        Ok(branch.iter().fold(submission, |it, branch| it.label("branch", branch)))
    }

    /// Pins and packs both revisions, for a run of another kind.
    #[doc(hidden)]
    pub fn revisions(&self, repository: &Repository) -> Result<Revisions> {
        let mut attachments = Attachments::default();
        let (template, mut stages) =
            self.stages.clone().into_specs(repository, &mut attachments)?;
        let tree = self.is_uncommitted.then(|| WorkingTree::commit(repository)).transpose()?;
        let mut candidate =
            repository.pin(&template, tree.as_ref().map_or(&self.rev, |it| &it.commit))?;
        if let Some(net) = &self.net {
            // The bench in the commit's message is that of its own network.
            candidate.bench.get_or_insert(0);
            (candidate.net, candidate.net_name) = (String::new(), net.display().to_string());
            attachments.add_net(&mut candidate)?;
        }
        let firsts =
            stages.iter_mut().filter_map(|it| engines_of(it.kind.as_mut()?).into_iter().next());
        for engine in firsts {
            let loaded =
                self.net.as_ref().map(|net| net_option(engine, net)).transpose()?.flatten();
            for (name, value) in self.options.iter().chain(&loaded) {
                engine.options.retain(|option| !option.name.eq_ignore_ascii_case(name));
                engine.set_option(name, value);
            }
            attachments.add_option_files(engine, Path::new(""))?;
        }

        // A bench that is typed in is the candidate's.
        let template = GitProgram { bench: template.bench.filter(|&nodes| nodes == 0), ..template };
        let pin = |Base { rev, choice, notes }| {
            repository.pin(&template, &rev).map(|base| (base, choice, notes))
        };
        let (mut base, base_choice, mut notes) = match (&self.base, &self.series) {
            (Some(rev), _) => pin(Base::named(repository, rev, &candidate.commit)?)?,
            (None, None)
                if self.is_uncommitted || self.rev == "HEAD" && self.has_own_settings() =>
            {
                let choice = if self.is_uncommitted {
                    "HEAD, without the changes"
                } else {
                    "the same commit, with its own settings"
                };
                pin(Base { rev: "HEAD".into(), choice: choice.into(), notes: Vec::new() })?
            }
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
        let (diff, of_tree) = tree.map(|tree| (tree.diff, tree.notes)).unwrap_or_default();
        notes.extend(of_tree);
        if self.rev == "HEAD"
            && !self.is_uncommitted
            && repository.text(&["diff", "--quiet", "HEAD", "--", ":!plyfleet.toml"]).is_err()
        {
            notes.push(
                "changes that are not committed are not tested; `test --uncommitted` tests them"
                    .into(),
            );
        }
        if !self.options.is_empty() {
            let options = self.options.iter().map(|(name, value)| format!("{name}={value}"));
            notes.push(format!("only the candidate has {}", Vec::from_iter(options).join(", ")));
        }
        let spec = TestSpec {
            diff,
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
        Ok(Revisions { spec, attachments, branch: repository.branch(&self.rev) })
    }

    fn has_own_settings(&self) -> bool {
        self.net.is_some() || !self.options.is_empty()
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
        if let Some(later) = spec.later_commit.get(..8) {
            notes
                .push(format!("the series has later commits, so this night stands before {later}"));
        }
        // A series begins with its base, and judges a night by the others.
        if self.series.is_some() {
            return notes;
        }
        if let (Some(candidate), Some(base)) = (&spec.candidate, &spec.base)
            && !self.has_own_settings()
            && repository.have_same_files(&candidate.commit, &base.commit)
        {
            notes.push(
                "both sides are the same: they have the same files, and --each and plyfleet.toml \
                 apply to both; --net and --options apply to the candidate alone"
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

/// The option by which an engine loads its network, if it has one, with a new file.
fn net_option(engine: &EngineSpec, net: &Path) -> Result<Option<(String, String)>> {
    let files = engine
        .options
        .iter()
        .filter(|it| !it.artifact.is_empty() && !it.name.to_lowercase().contains("book"));
    let names = match engine.option("EvalFile") {
        Some(_) => vec!["EvalFile"],
        None => files.map(|option| option.name.as_str()).collect(),
    };
    require!(
        names.len() <= 1,
        "--net cannot tell which of {} to set; name it in a file for --options",
        names.join(" and ")
    );
    Ok(names.first().map(|&name| (name.into(), net.display().to_string())))
}

/// A candidate and its base, pinned and packed.
#[doc(hidden)]
pub struct Revisions {
    spec: TestSpec,
    attachments: Attachments,
    branch: Option<String>,
}

impl Revisions {
    /// The candidate and the base, each with the options and limits of `settings`.
    pub fn engines(&self, settings: &Engine) -> [Engine; 2] {
        [("dev", &self.spec.candidate), ("base", &self.spec.base)].map(|(role, git)| {
            let mut engine = settings
                .clone()
                .name(&format!("{role}-{}", git.as_ref().map_or("", GitProgram::short_name)));
            engine.0.program = git.clone().map(Program::Git);
            engine
        })
    }

    /// Gives a run of those engines their files.
    pub fn attach(self, mut submission: Submission) -> Submission {
        submission.attachments.files.extend(self.attachments.files);
        submission
            .attachments
            .warnings
            .extend(self.attachments.warnings.into_iter().chain(self.spec.notes));
        self.branch.iter().fold(submission, |it, branch| it.label("branch", branch))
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
        require!(self.diff.len() <= 128 << 10, "a diff has at most 128 KiB");
        check_stages(&self.stages, &[candidate, base])
    }

    fn matches(&self) -> Vec<(Option<&str>, &MatchSpec)> {
        matches_of(&self.stages)
    }
}
