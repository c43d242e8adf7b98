//! Confining other people's programs. docs/lending.md says what they can and cannot do.
//!
//! Every program is started with a [`Confinement`]. Without `--sandbox` that confines nothing.

mod denial;
#[cfg(target_os = "linux")]
mod linux;
mod policy;
#[cfg(not(target_os = "linux"))]
mod unsupported;

use std::{
    fs, io,
    path::{Path, PathBuf},
    process::Command,
};

use plyfleet_proto::{
    Demand,
    v1::{EngineSpec, engine_spec::Program},
};
use tempfile::TempDir;

use crate::{Config, Sandbox, job_error::JobError};
pub(crate) use denial::blame_sandbox;
#[cfg(target_os = "linux")]
use linux as system;
use policy::{Policy, Purpose};
pub(crate) use policy::{cargo_home, cargo_settings};
#[cfg(not(target_os = "linux"))]
use unsupported as system;

/// Why this system cannot confine programs.
#[derive(Debug, thiserror::Error)]
#[error("this system cannot confine programs: {0}")]
pub struct SandboxError(String);

impl Sandbox {
    /// Confines a trivial program, and returns a description of the means, such as `Landlock 6, seccomp`.
    pub fn check() -> Result<String, SandboxError> {
        let means = system::describe().map_err(SandboxError)?;
        let (sandbox, cache_folder) = (Some(Self::default()), std::env::temp_dir());
        let config = Config { sandbox, cache_folder, ..Config::default() }.with_default_bounds();
        let (confinement, mut command) =
            (Confinement::for_engines(&config, &[]), Command::new("sh"));
        let tried = confinement.apply(command.args(["-c", ":"])).and_then(|_kept| command.status());
        match tried {
            Ok(status) if status.success() => Ok(means),
            Ok(status) => Err(SandboxError(format!("a confined `sh` ended with {status}"))),
            Err(error) => Err(SandboxError(format!("a confined `sh` does not start: {error}"))),
        }
    }
}

/// What a program may do.
#[derive(Clone, Debug, Default)]
pub(crate) struct Confinement(Option<Policy>);

impl Confinement {
    /// For each of the engines of one job.
    pub(crate) fn for_engines(config: &Config, engines: &[EngineSpec]) -> Self {
        let cores = u64::from(EngineSpec::cores_per_game(engines).min(config.threads));
        let shares = u64::from(config.threads) * Demand::running(engines);
        Self(Policy::new(Purpose::Engine, config).map(|policy| Policy {
            memory_bytes: policy.memory_bytes.saturating_mul(cores).div_ceil(shares),
            ..policy
        }))
    }

    /// For a build. No job runs beside one, so it has all the memory.
    pub(crate) fn for_build(config: &Config) -> Self {
        Self(Policy::new(Purpose::Build, config))
    }

    /// For our own `git` and `cargo fetch`, which run no code of others but go where those point.
    pub(crate) fn for_fetch(config: &Config) -> Self {
        Self(Policy::new(Purpose::Fetch, config))
    }

    /// It may also read and execute these files and folders, which the worker itself has made.
    pub(crate) fn reading(mut self, paths: impl IntoIterator<Item = PathBuf>) -> Self {
        if let Some(policy) = &mut self.0 {
            policy.reads.extend(paths);
        }
        self
    }

    /// It may also write in this folder.
    pub(crate) fn writing(mut self, folder: &Path) -> Self {
        self.0.iter_mut().for_each(|policy| policy.writes.push(folder.into()));
        self
    }

    pub(crate) fn can_read(&self, path: &Path) -> bool {
        self.0.as_ref().is_none_or(|policy| policy.can_read(path))
    }

    /// Refuses the absolute paths that it cannot read in a list such as `/a:/b`.
    pub(crate) fn check_paths(&self, paths: &str, user: &str) -> Result<(), JobError> {
        match std::env::split_paths(paths).find(|it| it.is_absolute() && !self.can_read(it)) {
            Some(path) => Err(denial::of_path(user, &path)),
            None => Ok(()),
        }
    }

    /// Refuses an engine that names a file which it may not read. It might otherwise play without
    /// its tablebases or its network, and say nothing.
    pub(crate) fn check_engine(&self, engine: &EngineSpec) -> Result<(), JobError> {
        let user = format!("engine `{}`", engine.name);
        if let Some(Program::Local(local)) = &engine.program {
            self.check_paths(&local.path, &user)?;
        }
        let mut options = engine.options.iter().filter(|option| option.artifact.is_empty());
        options.try_for_each(|option| self.check_paths(&option.value, &user))
    }

    /// Makes `command` start confined. What this returns has to outlive the program.
    pub(crate) fn apply(&self, command: &mut Command) -> io::Result<Option<Confined>> {
        let Some(policy) = &self.0 else { return Ok(None) };
        fs::create_dir_all(&policy.scratch_root)?;
        let scratch = TempDir::with_prefix_in("scratch-", &policy.scratch_root)?;
        let mut policy = policy.clone();
        policy.writes.push(scratch.path().into());
        policy.set_variables(command, scratch.path());
        if command.get_current_dir().is_none() {
            command.current_dir(scratch.path());
        }
        system::confine(command, &policy)?;
        Ok(Some(Confined { watch: None, policy, _scratch: scratch }))
    }
}

/// A confined program's scratch folder, and the watch on its bounds.
pub(crate) struct Confined {
    watch: Option<system::Watch>,
    policy: Policy,
    _scratch: TempDir,
}

impl Confined {
    /// From now on, the process group is killed if it goes beyond its bounds.
    pub(crate) fn watch(&mut self, group: u32) -> io::Result<()> {
        self.watch = Some(system::Watch::start(group, self.policy.clone())?);
        Ok(())
    }

    /// Ends the watch, and returns the bound that the program has gone beyond, if any.
    pub(crate) fn end_watch(&mut self) -> Option<String> {
        self.watch.take()?.end()
    }
}
