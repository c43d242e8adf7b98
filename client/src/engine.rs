//! Describes an engine to a builder: the built-in player, a program, or a revision in git.

use std::{
    env::consts::EXE_EXTENSION,
    fs::{self, FileType},
    path::{self, Path},
    time::Duration,
};

use plyfleet_proto::v1::{
    BuiltinProgram, EngineSpec, GitProgram, LocalProgram, SearchLimits, Subject,
    engine_spec::Program,
};

use crate::Result;

/// A program, its options and the limit of its searches.
#[derive(Clone, Debug)]
#[must_use]
pub struct Engine(pub(crate) EngineSpec);

impl Engine {
    /// plyfleet's own player.
    pub fn builtin() -> Self {
        Self::of("builtin", Program::Builtin(BuiltinProgram {}))
    }

    /// A UCI program. A file of this machine is sent to the workers, who look any other name up on
    /// their `PATH`.
    pub fn command(program: impl AsRef<Path>) -> Self {
        let program = program.as_ref();
        let files = [program.to_owned(), program.with_added_extension(EXE_EXTENSION)];
        let absolute = files.iter().flat_map(path::absolute).find(|path| path.is_file());
        let path = absolute.as_deref().unwrap_or(program).display().to_string();
        let name = program.file_stem().unwrap_or_default().to_string_lossy();
        Self::of(&name, Program::Local(LocalProgram { path, ..LocalProgram::default() }))
    }

    /// A revision of a repository, which the workers build.
    pub fn git(url: &str, rev: &str) -> Self {
        let recipe = Some(<_>::default());
        let git = GitProgram { url: url.into(), rev: rev.into(), recipe, ..GitProgram::default() };
        Self::of(rev, Program::Git(git))
    }

    /// Reads the keys of the command line, such as `cmd=./engine` and `tc=8+0.08`. They reach every
    /// setting.
    pub fn from_keys<'a>(words: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        Ok(Self(EngineSpec::parse_keys(
            with_option_files(words)?.iter().map(String::as_str),
            &file_type,
        )?))
    }

    /// The same for an engine whose move generator is checked, with `perft=go|total|fen|script`.
    pub fn subject_from_keys<'a>(words: impl IntoIterator<Item = &'a str>) -> Result<Subject> {
        Ok(Subject::parse_keys(with_option_files(words)?.iter().map(String::as_str), &file_type)?)
    }

    /// Its name in reports and games.
    pub fn name(mut self, name: &str) -> Self {
        self.0.name = name.into();
        self
    }

    /// Sets a UCI option.
    pub fn option(mut self, name: &str, value: impl ToString) -> Self {
        self.0.set_option(name, &value.to_string());
        self
    }

    /// It searches this many nodes for each move.
    pub fn nodes(mut self, nodes: u64) -> Self {
        self.limits().nodes = nodes;
        self
    }

    /// It searches this many plies deep.
    pub fn depth(mut self, plies: u32) -> Self {
        self.limits().depth = plies;
        self
    }

    /// It has this much time for a game, and gains `increment` with each move.
    pub fn clock(mut self, time: Duration, increment: Duration) -> Self {
        let limits = self.limits();
        [limits.base_ms, limits.increment_ms] =
            [time, increment].map(|time| time.as_millis().try_into().unwrap_or(u64::MAX));
        self
    }

    fn of(name: &str, program: Program) -> Self {
        Self(EngineSpec { name: name.into(), program: Some(program), ..EngineSpec::default() })
    }

    fn limits(&mut self) -> &mut SearchLimits {
        self.0.limits.get_or_insert_default()
    }
}

impl From<EngineSpec> for Engine {
    fn from(spec: EngineSpec) -> Self {
        Self(spec)
    }
}

impl From<Engine> for EngineSpec {
    fn from(engine: Engine) -> Self {
        engine.0
    }
}

/// Its perft dialect is found out by asking.
impl From<Engine> for Subject {
    fn from(engine: Engine) -> Self {
        Self { engine: Some(engine.0), ..Self::default() }
    }
}

/// The words, with the options of each `options=FILE` in its place.
fn with_option_files<'a>(words: impl IntoIterator<Item = &'a str>) -> Result<Vec<String>> {
    let mut all = Vec::new();
    for word in words {
        match word.strip_prefix("options=") {
            Some(path) => all.extend(
                crate::read_options(path)?
                    .iter()
                    .map(|(name, value)| format!("option.{name}={value}")),
            ),
            None => all.push(word.into()),
        }
    }
    Ok(all)
}

fn file_type(path: &Path) -> Option<FileType> {
    Some(fs::metadata(path).ok()?.file_type())
}
