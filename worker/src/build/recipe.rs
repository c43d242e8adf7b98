//! Building a revision: by OpenBench's contract, by cargo, or by a stated command.

use std::{
    env::consts::EXE_SUFFIX,
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use plyfleet_proto::v1::{GitProgram, Recipe};

use super::{disk_cache, path_text, source::Source};
use crate::{
    Machine,
    context::Context,
    job_error::{JobError, bad_revision, unfit_worker},
    process,
};

const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(1800);

#[derive(Debug, thiserror::Error)]
#[error(
    "the build left no program named {0}; it must honour EXE=, or binary= must name what it makes"
)]
struct ProgramNotFound(String);

/// The revision's program, from the cache if it is there.
pub(super) fn build(
    git: &GitProgram,
    source: &Source,
    context: &Context,
) -> Result<PathBuf, JobError> {
    let recipe = git.recipe.clone().unwrap_or_default();
    let Recipe { dir, command, binary, .. } = &recipe;
    // Engines are built for the CPU at hand, and a cache may be shared between machines.
    let machine = (Machine::platform(), Machine::detect().cpu);
    let net = if git.net.is_empty() { &git.net_name } else { &git.net };
    let key = format!("{:?}", (&source.commit, dir, command, binary, net, machine));
    let name = format!("engine-{}", &source.commit[..8]);
    disk_cache::entry(&key, &format!("{name}{EXE_SUFFIX}"), context, |target| {
        let tree = source.check_out(context)?;
        let net = match git.net.as_str() {
            "" => (!net.is_empty()).then(|| tree.join(net)),
            artifact => Some(disk_cache::artifact(artifact, &git.net_name, context)?),
        };
        let built = run(&recipe, &tree, &name, net, context);
        let built = built.map_err(|error| match error {
            JobError::Failed(failure, cause) => JobError::Failed(
                failure,
                format!("{} does not build: {cause}", &source.commit[..8]),
            ),
            JobError::Stopped => error,
        })?;
        fs::copy(built, target).map(drop).map_err(disk_cache::io_error(context))
    })
}

fn run(
    recipe: &Recipe,
    tree: &Path,
    name: &str,
    net: Option<PathBuf>,
    context: &Context,
) -> Result<PathBuf, JobError> {
    let has_makefile = |dir: &Path| {
        ["Makefile", "makefile", "GNUmakefile"].iter().any(|file| dir.join(file).is_file())
    };
    let mut dir = tree.join(&recipe.dir);
    let is_obvious = has_makefile(&dir) || dir.join("Cargo.toml").is_file();
    let uses_make = recipe.command.first().is_none_or(|program| program == "make");
    if recipe.dir.is_empty() && uses_make && !is_obvious && has_makefile(&tree.join("src")) {
        dir = tree.join("src");
    }
    if !dir.is_dir() {
        return Err(bad_revision(format!("it has no folder {}", recipe.dir)));
    }
    let jobs = format!("-j{}", context.resources.config.threads);
    let variables = [Some(("EXE", name.to_owned())), net.map(|net| ("EVALFILE", path_text(&net)))];
    let variables = variables.iter().flatten();
    let words: Vec<&str> = recipe.command.iter().map(String::as_str).collect();
    let words = match words[..] {
        [] if !has_makefile(&dir) && !dir.join("Cargo.toml").is_file() => {
            return Err(bad_revision(
                "it has no Makefile and no Cargo.toml; name the folder with dir=, or a command with build=",
            ));
        }
        [] if has_makefile(&dir) => vec!["make", &jobs],
        ["make", ref rest @ ..] => [&["make", &jobs], rest].concat(),
        [] | ["cargo"] => vec!["cargo", "build", "--release", &jobs],
        _ => words,
    };
    let own_program =
        Some(dir.join(words[0])).filter(|path| words[0].contains('/') && path.is_file());
    let mut command = Command::new(own_program.unwrap_or_else(|| words[0].into()));
    command.args(&words[1..]).current_dir(&dir).envs(variables.clone().cloned());
    command.env("CARGO_TARGET_DIR", dir.join("target")).env_remove("MAKEFLAGS");
    if words[0] == "make" {
        // On the command line they override the Makefile's own values.
        command.args(variables.map(|(name, value)| format!("{name}={value}")));
    }

    let limit = Some(recipe.time_limit_ms)
        .filter(|&ms| ms > 0)
        .map_or(DEFAULT_TIME_LIMIT, Duration::from_millis);
    let ended = process::run_to_end(command, b"", limit, &|| context.is_stopped());
    let ended = ended.map_err(|error| match error.kind() {
        ErrorKind::NotFound if !words[0].contains('/') => {
            unfit_worker(format!("{} is not installed", words[0]))
        }
        _ => bad_revision(format!("cannot start {}: {error}", words[0])),
    })?;
    context.check_stop()?;
    let log = ended.log().replace(&path_text(tree), ".");
    match ended.status {
        None => Err(bad_revision(format!(
            "it took over {} s; buildtime= raises the limit\n{log}",
            limit.as_secs_f64()
        ))),
        // That is how make reports a compiler that is not there.
        Some(status) if !status.success() && log.ends_with("Error 127") => {
            Err(unfit_worker(format!("a tool is missing\n{log}")))
        }
        Some(status) if !status.success() => {
            Err(bad_revision(format!("{} ended with {status}\n{log}", words[0])))
        }
        Some(_) => find_program(recipe, &dir, name)
            .map_err(|cause| bad_revision(format!("{cause}\n{log}"))),
    }
}

fn find_program(recipe: &Recipe, dir: &Path, name: &str) -> Result<PathBuf, ProgramNotFound> {
    let name = if recipe.binary.is_empty() { name } else { &recipe.binary };
    let mut named =
        [name.to_owned(), format!("{name}{EXE_SUFFIX}")].into_iter().map(|name| dir.join(name));
    if let Some(program) = named.find(|path| path.is_file()) {
        return Ok(program);
    }
    let by_cargo = fs::read_dir(dir.join("target/release"))
        .into_iter()
        .flatten()
        .flatten()
        .map(|file| file.path());
    let is_program = |path: &PathBuf| {
        let is_hidden =
            path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        path.is_file()
            && !is_hidden
            && path.extension().unwrap_or_default() == EXE_SUFFIX.trim_start_matches('.')
    };
    match &by_cargo.filter(is_program).collect::<Vec<_>>()[..] {
        [only] if recipe.binary.is_empty() => Ok(only.clone()),
        _ => Err(ProgramNotFound(name.into())),
    }
}
