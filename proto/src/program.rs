//! Engines that are built from git, and the artifacts that engines need.

use std::path::{Component, Path};

use crate::{
    KeyError, Setting,
    engine::split_words,
    v1::{EngineSpec, GitProgram, engine_spec::Program},
};

impl GitProgram {
    /// Takes a key that describes a revision or its build. Returns false for any other.
    pub(crate) fn take_key(&mut self, setting: Setting) -> Result<bool, KeyError> {
        let recipe = self.recipe.get_or_insert_default();
        match setting.key {
            "git" => self.url = setting.text()?.into(),
            "rev" => self.rev = setting.text()?.into(),
            "build" => recipe.command = split_words(setting)?,
            "binary" => recipe.binary = setting.text()?.into(),
            "run" => recipe.run = split_words(setting)?,
            "buildtime" => recipe.time_limit_ms = setting.duration()?.as_millis() as u64,
            "net" => self.net_name = setting.text()?.into(),
            "bench" => {
                self.lacks_bench = setting.value.eq_ignore_ascii_case("off");
                let is_any = self.lacks_bench || setting.value.eq_ignore_ascii_case("none");
                self.bench = Some(if is_any { 0 } else { setting.whole()? });
            }
            "nps" => self.reference_nps = setting.whole()?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// The start of its hash, or its name while it has none.
    pub fn short_name(&self) -> &str {
        self.commit.get(..8).unwrap_or(&self.rev)
    }

    /// Refuses what git would read as an option, and paths that leave the sources.
    pub fn check(&self) -> Result<(), KeyError> {
        let recipe = self.recipe.clone().unwrap_or_default();
        let is_inside = |path: &String| {
            Path::new(path)
                .components()
                .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
        };
        let fault = if self.url.is_empty() || self.url.starts_with('-') || self.rev.starts_with('-')
        {
            "git= must name a repository, and rev= a revision"
        } else if !self.commit.is_empty() && !is_commit_hash(&self.commit) {
            "its commit is no full hash"
        } else if self.net.is_empty() && !self.commit.is_empty() && !is_inside(&self.net_name) {
            "its network was not uploaded"
        } else if !is_inside(&recipe.dir) || !is_inside(&recipe.binary) {
            "dir= and binary= must lie inside the repository"
        } else if [self.part_artifacts.len(), self.part_commits.len()] != [self.part_paths.len(); 2]
            || !self.part_paths.iter().all(is_inside)
            || !self.part_commits.iter().all(|commit| commit.is_empty() || is_commit_hash(commit))
        {
            "its submodules and files in Git LFS are not listed rightly"
        } else if self.lacks_bench && self.reference_nps > 0 {
            "nps= scales clocks by the bench, and bench=off says that there is none"
        } else {
            return Ok(());
        };
        Err(KeyError(format!("revision `{}`: {fault}", self.rev.escape_debug())))
    }

    /// The artifacts that its build needs.
    pub fn artifacts(&self) -> impl Iterator<Item = String> {
        let names = [&self.pack, &self.net].into_iter().chain(&self.part_artifacts);
        names.filter(|name| !name.is_empty()).cloned()
    }
}

/// What this program was built for, such as `x86_64-linux`. A shipped engine runs only there.
pub fn platform() -> String {
    format!("{}-{}", std::env::consts::ARCH, std::env::consts::OS)
}

/// Whether `text` is a whole SHA-1 or SHA-256 hash.
pub fn is_commit_hash(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

impl EngineSpec {
    /// The artifacts that a worker fetches for it.
    pub fn artifacts(&self) -> Vec<String> {
        let files =
            self.options.iter().map(|option| option.artifact.clone()).chain([self.book.clone()]);
        let mut artifacts: Vec<_> = files.filter(|name| !name.is_empty()).collect();
        match &self.program {
            Some(Program::Shipped(shipped)) => artifacts.push(shipped.artifact.clone()),
            Some(Program::Git(git)) => artifacts.extend(git.artifacts()),
            _ => {}
        }
        artifacts
    }

    /// The only platform that it runs on, if there is one.
    pub fn platform(&self) -> Option<&str> {
        let Some(Program::Shipped(shipped)) = &self.program else { return None };
        Some(shipped.platform.as_str()).filter(|platform| !platform.is_empty())
    }
}
