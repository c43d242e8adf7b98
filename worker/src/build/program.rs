//! Finding the engine among all that a build has left, and the command that starts it.

use std::{
    collections::HashMap,
    env::consts::EXE_SUFFIX,
    fs::{self, Metadata},
    path::{Path, PathBuf},
    time::SystemTime,
};

use plyfleet_proto::v1::{EngineSpec, LocalProgram, Recipe, Waits, engine_spec::Program};

use super::path_text;
use crate::{player::Stop, sandbox::Confinement, uci::UciPlayer};

/// Folders in which build tools keep programs of their own.
const TOOL_FOLDERS: [&str; 5] = ["CMakeFiles", "deps", ".fingerprint", "incremental", "examples"];

/// How long each of several programs has to answer `uci`.
const UCI_MS: u64 = 5000;

#[derive(Debug, thiserror::Error)]
pub(super) enum NoProgram {
    #[error("the build left no program named {0}")]
    NotNamed(String),
    #[error("the build left no program; binary= names what it makes, and run= a script to start")]
    NoneMade,
    #[error("none of the programs that the build left answers `uci`: {}; binary= names the engine", .0.join(", "))]
    NoEngine(Vec<String>),
}

/// What a build has made.
pub(super) struct Built {
    /// The program; or with `run=`, the folder of all the sources.
    pub(super) path: PathBuf,
    /// If there were several programs, the path of this one from the build's folder.
    pub(super) choice: Option<String>,
}

/// The programs below a folder, and when each was written.
pub(super) struct Programs(HashMap<PathBuf, Option<SystemTime>>);

impl Programs {
    pub(super) fn below(root: &Path) -> Self {
        let (mut found, mut folders) = (HashMap::new(), vec![root.to_owned()]);
        while let Some(folder) = folders.pop() {
            let is_cargos = folder.ends_with("release/build");
            for entry in fs::read_dir(folder).into_iter().flatten().flatten().filter(|_| !is_cargos)
            {
                let (Ok(metadata), name) = (entry.metadata(), entry.file_name()) else { continue };
                if metadata.is_dir() && !TOOL_FOLDERS.iter().any(|tool| name == *tool) {
                    folders.push(entry.path());
                } else if is_program(&entry.path(), &metadata) {
                    found.insert(entry.path(), metadata.modified().ok());
                }
            }
        }
        Self(found)
    }

    /// The engine that a build in `dir` has made, where these were the programs of `tree` before it.
    /// That is `binary=`, or else `name`, or else the only new program, or else of the new programs
    /// that answer `uci` the one with the shortest name.
    pub(super) fn find_engine(
        &self,
        recipe: &Recipe,
        [tree, dir]: [&Path; 2],
        name: &str,
        confinement: &Confinement,
        stop: Stop,
    ) -> Result<Built, NoProgram> {
        let name = if recipe.binary.is_empty() { name } else { &recipe.binary };
        if let Some(path) = file_in(dir, name) {
            return Ok(Built { path, choice: None });
        } else if !recipe.binary.is_empty() {
            return Err(NoProgram::NotNamed(name.into()));
        }
        let now = Self::below(tree).0.into_iter();
        let mut made: Vec<_> =
            now.filter(|(path, time)| self.0.get(path) != Some(time)).map(|it| it.0).collect();
        made.sort_by_key(|path| (path.file_name().map(|name| name.len()), path.clone()));
        let from = |path: &Path, root| {
            path.strip_prefix(root).ok().map(|it| path_text(it).replace('\\', "/"))
        };
        match &made[..] {
            [] => Err(NoProgram::NoneMade),
            [only] => Ok(Built { path: only.clone(), choice: None }),
            _ => match made.iter().find(|path| answers_uci(path, confinement, stop)) {
                Some(path) => Ok(Built { path: path.clone(), choice: from(path, dir) }),
                None => {
                    Err(NoProgram::NoEngine(made.iter().filter_map(|it| from(it, tree)).collect()))
                }
            },
        }
    }
}

/// The program `name` in `dir`, if it is there. On Windows its name may lack the `.exe`.
pub(super) fn file_in(dir: &Path, name: &str) -> Option<PathBuf> {
    let named = [name.to_owned(), format!("{name}{EXE_SUFFIX}")].map(|name| dir.join(name));
    named.into_iter().find(|path| path.is_file())
}

#[cfg(unix)]
fn is_program(path: &Path, metadata: &Metadata) -> bool {
    use std::os::unix::fs::PermissionsExt;
    let is_library = path.extension().is_some_and(|ending| ending == "so" || ending == "dylib");
    metadata.is_file() && metadata.permissions().mode() & 0o100 != 0 && !is_library
}

#[cfg(windows)]
fn is_program(path: &Path, metadata: &Metadata) -> bool {
    metadata.is_file() && path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("exe"))
}

fn answers_uci(path: &Path, confinement: &Confinement, stop: Stop) -> bool {
    let program = Some(Program::Local(to_start(&Recipe::default(), path)));
    let waits = Some(Waits { startup_ms: UCI_MS, ..Waits::default() });
    let spec = EngineSpec { program, waits, ..EngineSpec::default() };
    UciPlayer::start(&spec, &<_>::default(), confinement, None, stop).is_ok()
}

/// How to start what a recipe has [built](Built::path).
pub(super) fn to_start(recipe: &Recipe, built: &Path) -> LocalProgram {
    let (path, args, dir) = match recipe.run.split_first() {
        None => (built.to_owned(), Vec::new(), built.parent().unwrap_or(built).to_owned()),
        Some((program, args)) => {
            let dir = built.join(&recipe.dir);
            (file_in(&dir, program).unwrap_or_else(|| program.into()), args.to_vec(), dir)
        }
    };
    LocalProgram { path: path_text(&path), args, dir: path_text(&dir), ..LocalProgram::default() }
}
