//! What the user's machine has to do before workers can run an engine: pinning revisions, and
//! packing sources, programs and networks as artifacts.

mod base;
pub(crate) mod config;
mod repository;
mod series;
mod toml_text;

use std::{fs::File, path::Path};

use anyhow::{Context, Result};
use plyfleet_proto::{
    sha256_hex,
    v1::{EngineSpec, GitProgram, RunSpec, ShippedProgram, engine_spec::Program, run_spec::Kind},
};
use plyfleet_suites::text::read_limited;
use plyfleet_worker::Machine;

pub(crate) use {base::Base, repository::Repository, series::Series};

/// An option with one of these in its name is taken to name a file that the engine reads.
const FILE_OPTIONS: [&str; 5] = ["eval", "net", "nnue", "weights", "book"];

/// Files that are to be uploaded with a run.
#[derive(Default)]
pub(crate) struct Uploads(pub(crate) Vec<Vec<u8>>);

impl Uploads {
    /// Returns the artifact's name.
    pub(crate) fn add(&mut self, bytes: Vec<u8>) -> String {
        let name = sha256_hex(&bytes);
        if !self.0.contains(&bytes) {
            self.0.push(bytes);
        }
        name
    }

    /// Packs a revision's sources. A shallow clone may lack a series' base, which was packed before.
    pub(crate) fn add_sources(
        &mut self,
        repository: &Repository,
        git: &mut GitProgram,
    ) -> Result<()> {
        if git.pack.is_empty() || repository.commit(&git.commit).is_ok() {
            git.pack = self.add(repository.pack(&[&git.commit])?);
        }
        Ok(())
    }

    /// Packs the network that a revision names, if it names one.
    fn add_net(&mut self, git: &mut GitProgram) -> Result<()> {
        if git.net.is_empty() && !git.net_name.is_empty() {
            git.net = self.add(read(&git.net_name)?);
        }
        Ok(())
    }

    /// Completes the engines of a spec. Where it `travels` to other machines, so do their files.
    pub(crate) fn load(&mut self, spec: &mut RunSpec, travels: bool) -> Result<()> {
        let engines: Vec<_> = match &mut spec.kind {
            Some(Kind::Match(games)) => games.engines.iter_mut().collect(),
            Some(Kind::Tune(tune)) => {
                tune.r#match.iter_mut().flat_map(|it| &mut it.engines).collect()
            }
            Some(Kind::Perft(perft)) => {
                perft.subject.iter_mut().flat_map(|it| &mut it.engine).collect()
            }
            Some(Kind::Suite(suite)) => {
                suite.subject.iter_mut().flat_map(|it| &mut it.engine).collect()
            }
            _ => Vec::new(),
        };
        engines.into_iter().try_for_each(|engine| {
            self.load_engine(engine, travels).with_context(|| format!("engine `{}`", engine.name))
        })
    }

    fn load_engine(&mut self, engine: &mut EngineSpec, travels: bool) -> Result<()> {
        let is_built = matches!(engine.program, Some(Program::Git(_)));
        match &mut engine.program {
            Some(Program::Git(git)) if git.commit.is_empty() => {
                git.check()?;
                let repository = Repository::open(&git.url)?;
                *git = repository.pin(git, &git.rev)?;
                self.add_sources(&repository, git)?;
                self.add_net(git)?;
            }
            Some(Program::Local(local))
                if travels
                    && Path::new(&local.path).is_absolute()
                    && Path::new(&local.path).is_file() =>
            {
                let program = read(&local.path)?;
                engine.program = Some(Program::Shipped(ShippedProgram {
                    platform: if program.starts_with(b"#!") {
                        String::new()
                    } else {
                        Machine::platform()
                    },
                    artifact: self.add(program),
                    file_name: file_name(&local.path),
                    args: local.args.clone(),
                    dir: local.dir.clone(),
                }));
            }
            _ => {}
        }
        // A built engine runs in the cache, from where a relative path leads nowhere.
        if travels || is_built {
            self.add_option_files(engine, Path::new(""))?;
        }
        Ok(())
    }

    /// Packs the files that an engine's options name, by paths that start at `folder`.
    fn add_option_files(&mut self, engine: &mut EngineSpec, folder: &Path) -> Result<()> {
        for option in engine.options.iter_mut().filter(|option| option.artifact.is_empty()) {
            let path = folder.join(&option.value);
            let name = option.name.to_lowercase();
            if FILE_OPTIONS.iter().any(|word| name.contains(word)) && path.is_file() {
                option.artifact = self.add(read(&path)?);
                option.value = file_name(&option.value);
            }
        }
        Ok(())
    }
}

fn read(path: impl AsRef<Path>) -> Result<Vec<u8>> {
    let path = path.as_ref();
    File::open(path)
        .and_then(read_limited)
        .with_context(|| format!("cannot read {}", path.display()))
}

fn file_name(path: &str) -> String {
    Path::new(path).file_name().unwrap_or_default().to_string_lossy().into_owned()
}
