//! What tests and bisections share: how a revision is built, and the stages that it goes through.

use std::path::{Path, PathBuf};

use plyfleet_proto::v1::{
    EngineSpec, GitProgram, MatchSpec, Stage, engine_spec::Program, run_spec::Kind, stage,
};
use plyfleet_report::StageReport;

use super::{Match, Solve, Spec, Suite, check_kind};
use crate::{Engine, Error, Repository, Result, attachments::Attachments};

/// How any revision of an engine is built, and what it then has to pass.
#[derive(Clone, Debug)]
#[must_use]
pub struct Stages {
    engine: Engine,
    stages: Vec<(String, StageBuilder)>,
    folder: PathBuf,
}

#[derive(Clone, Debug)]
enum StageBuilder {
    Suite(Box<Suite>),
    Match(Box<Match>),
    Solve(Box<Solve>),
}

impl Stages {
    /// Only a build, in the way that an [`Engine::git`] or its keys describe. Its own revision does
    /// not matter, nor do those of the stages' engines.
    pub fn new(engine: Engine) -> Self {
        Self { engine, stages: Vec::new(), folder: PathBuf::new() }
    }

    /// Adds a suite that the candidate has to count.
    pub fn suite(mut self, name: &str, suite: Suite) -> Self {
        self.stages.push((name.into(), StageBuilder::Suite(suite.into())));
        self
    }

    /// Adds a test suite that the candidate has to solve.
    pub fn solve(mut self, name: &str, suite: Solve) -> Self {
        self.stages.push((name.into(), StageBuilder::Solve(suite.into())));
        self
    }

    /// Adds a match of two engines: the candidate, and the base.
    pub fn games(mut self, name: &str, games: Match) -> Self {
        self.stages.push((name.into(), StageBuilder::Match(games.into())));
        self
    }

    /// Where the paths in the engines' options start. The default is the working directory.
    pub fn folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.folder = folder.into();
        self
    }

    /// How any revision is built, and the stages.
    pub(super) fn into_specs(
        self,
        repository: &Repository,
        attachments: &mut Attachments,
    ) -> Result<(GitProgram, Vec<Stage>)> {
        let Some(Program::Git(mut git)) = self.engine.0.program else {
            return Err(Error::Invalid("stages are for an engine that is built from git".into()));
        };
        // A network that is committed changes with the revision, as any source file does.
        let net = Some(&git.net_name).filter(|name| !name.is_empty());
        match net.and_then(|name| repository.tracked(name)) {
            Some(path) => git.net_name = path,
            None => attachments.add_net(&mut git)?,
        }
        let mut stages = Vec::new();
        for (name, builder) in self.stages {
            let kind = builder.into_spec(&self.folder, attachments);
            let kind = Some(kind.map_err(|cause| in_stage(&name, cause))?);
            stages.push(Stage { name, kind });
        }
        Ok((git, stages))
    }
}

impl StageBuilder {
    fn into_spec(self, folder: &Path, attachments: &mut Attachments) -> Result<stage::Kind> {
        let mut kind = match self {
            Self::Suite(suite) => stage::Kind::Suite(suite.into_spec(attachments)?),
            Self::Match(games) => stage::Kind::Match(games.into_spec(attachments)?),
            Self::Solve(suite) => stage::Kind::Solve(suite.into_spec(attachments)?),
        };
        engines_of(&mut kind)
            .into_iter()
            .try_for_each(|engine| attachments.add_option_files(engine, folder))?;
        Ok(kind)
    }
}

/// The candidate's comes first.
pub(super) fn engines_of(stage: &mut stage::Kind) -> Vec<&mut EngineSpec> {
    match stage {
        stage::Kind::Suite(suite) => suite.engines(),
        stage::Kind::Match(games) => games.engines(),
        stage::Kind::Solve(suite) => suite.engines(),
    }
}

fn in_stage(name: &str, cause: Error) -> Error {
    Error::Stage { name: name.into(), cause: cause.into() }
}

/// A stage as a run of `revisions`: the candidate, and the base if it is a match.
#[doc(hidden)]
pub fn stage_run(stage: &Stage, revisions: [&GitProgram; 2]) -> Result<Kind> {
    let program = |place: usize| Some(Program::Git(revisions[place].clone()));
    match stage.kind.clone() {
        Some(stage::Kind::Suite(mut suite)) => {
            let engine = suite.subject.get_or_insert_default().engine.get_or_insert_default();
            (engine.name, engine.program) = (revisions[0].short_name().to_owned(), program(0));
            Ok(Kind::Suite(suite))
        }
        Some(stage::Kind::Solve(mut suite)) => {
            let engine = suite.engine.get_or_insert_default();
            (engine.name, engine.program) = (revisions[0].short_name().to_owned(), program(0));
            // Its report is written again with every step of the later stages.
            suite.is_brief = true;
            Ok(Kind::Solve(suite))
        }
        Some(stage::Kind::Match(mut games)) if games.engines.len() == 2 => {
            for (place, (engine, role)) in games.engines.iter_mut().zip(["dev", "base"]).enumerate()
            {
                engine.name = format!("{role}-{}", revisions[place].short_name());
                engine.program = program(place);
            }
            Ok(Kind::Match(games))
        }
        _ => Err(Error::Invalid(format!(
            "stage `{}` is neither a suite nor a match of two engines",
            stage.name
        ))),
    }
}

/// `revisions` are at least two.
pub(super) fn check_stages(stages: &[Stage], revisions: &[&GitProgram]) -> Result<()> {
    revisions.iter().try_for_each(|revision| revision.check())?;
    for (place, stage @ Stage { name, .. }) in stages.iter().enumerate() {
        let is_taken =
            name == StageReport::BUILD || stages[..place].iter().any(|it| it.name == *name);
        require!(
            !is_taken && !name.contains(char::is_control),
            "a stage cannot be named `{}`",
            name.escape_debug()
        );
        check_kind(&stage_run(stage, [revisions[0], revisions[1]])?)
            .map_err(|cause| in_stage(name, cause))?;
    }
    Ok(())
}

pub(super) fn matches_of(stages: &[Stage]) -> Vec<(Option<&str>, &MatchSpec)> {
    let matches = stages.iter().filter_map(|stage| match &stage.kind {
        Some(stage::Kind::Match(games)) => Some((Some(stage.name.as_str()), games)),
        _ => None,
    });
    matches.collect()
}
