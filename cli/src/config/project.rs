//! Gives a command the engine of `plyfleet.toml` when the user names none.

use std::path::Path;

use anyhow::{Context, Result};
use plyfleet_client::{Engine, Repository, Revisions, Stages, Submission, Test};

use super::{Config, FILE_NAME, Keys, Rules, StageOptions};

/// The repository that the command runs in, with its settings.
pub(crate) struct Project {
    repository: Repository,
    config: Config,
    options: StageOptions,
    revisions: Option<Revisions>,
}

impl Project {
    /// The project, unless `keys` name a program. They then override the file's.
    pub(crate) fn unless_named(keys: &[String]) -> Result<Option<Self>> {
        if keys.iter().any(|word| word.starts_with("cmd=") || word.starts_with("git=")) {
            return Ok(None);
        }
        let has_file =
            |it: &Repository| it.work_tree().is_some_and(|root| root.join(FILE_NAME).exists());
        let repository = Repository::here().ok().filter(has_file).with_context(|| {
            format!("there is no engine: give --engine cmd=PROGRAM, or run this in a repository with a {FILE_NAME}")
        })?;
        let options = StageOptions { each: keys.into(), ..StageOptions::default() };
        Ok(Some(Self {
            config: Config::read(&repository, &options)?,
            repository,
            options,
            revisions: None,
        }))
    }

    /// Its candidate and its base, as `choose` sets a test up, with the settings of the first match.
    pub(crate) fn engines(&mut self, choose: impl FnOnce(Test) -> Test) -> Result<[Engine; 2]> {
        let stage =
            self.config.matches.first().map(|stage| stage.engine.clone()).unwrap_or_default();
        let settings = self.config.engine(&stage, &self.options);
        self.pin(settings, choose)
    }

    /// Its `HEAD`, with the settings of the first match.
    pub(crate) fn engine(&mut self) -> Result<Engine> {
        self.engines(|test| test.base(Some("HEAD"))).map(|[head, _]| head)
    }

    /// Its `HEAD` with the settings of `[solve]`, and that stage's file.
    pub(crate) fn solver(&mut self) -> Result<(Engine, Option<String>)> {
        let [head, _] =
            self.pin(self.config.solver(&self.options), |test| test.base(Some("HEAD")))?;
        Ok((head, self.config.solve.as_ref().map(|stage| self.config.resolve(&stage.file))))
    }

    pub(crate) fn rules(&self) -> Result<Rules> {
        self.config.rules(self.config.matches.first())
    }

    /// Adds the sources of the project's engines, if there is a project.
    pub(crate) fn attach(project: Option<Self>, submission: Submission) -> Submission {
        project
            .and_then(|it| it.revisions)
            .into_iter()
            .fold(submission, |it, revisions| revisions.attach(it))
    }

    fn pin(
        &mut self,
        settings: Result<Engine>,
        choose: impl FnOnce(Test) -> Test,
    ) -> Result<[Engine; 2]> {
        let Self { repository, config, options, .. } = self;
        let file = || config.path.display().to_string();
        let build = Stages::new(config.engine(&Keys::new(), options).with_context(file)?);
        let revisions =
            choose(Test::new(build).main_branch(config.base.as_deref())).revisions(repository)?;
        let settings =
            with_files_from(settings.with_context(file)?, &config.path.with_file_name(""));
        Ok(self.revisions.insert(revisions).engines(&settings))
    }
}

/// The paths in the file's options start at its folder, and the command may run in another.
fn with_files_from(engine: Engine, folder: &Path) -> Engine {
    let mut spec = plyfleet_proto::v1::EngineSpec::from(engine);
    for option in spec.options.iter_mut().filter(|option| !Path::new(&option.value).is_file()) {
        if folder.join(&option.value).is_file() {
            option.value = folder.join(&option.value).display().to_string();
        }
    }
    spec.into()
}
