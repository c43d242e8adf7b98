//! Building a revision: by OpenBench's contract, by cargo, by CMake, or by a stated command.

use std::{
    env::consts::EXE_SUFFIX,
    fs,
    io::ErrorKind,
    path::{self, Path, PathBuf},
    process::Command,
    time::Duration,
};

use plyfleet_proto::v1::{GitProgram, Recipe};

use super::{
    crates, disk_cache, path_text,
    program::{Built, Programs, file_in},
    source::Source,
};
use crate::{
    Machine,
    context::Context,
    job_error::{JobError, bad_revision, unfit_worker},
    process,
    sandbox::Confinement,
};

const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(1800);

/// Where CMake builds.
const CMAKE_FOLDER: &str = "cmake-build";

/// The cache's copy of a build. If there is none, `build` makes one.
pub(super) fn cached(
    git: &GitProgram,
    source: &Source,
    context: &Context,
    build: impl FnOnce() -> Result<Built, JobError>,
) -> Result<PathBuf, JobError> {
    let Recipe { dir, command, binary, run, .. } = git.recipe.clone().unwrap_or_default();
    // Engines are built for the CPU at hand, and a cache may be shared between machines.
    let machine = (Machine::platform(), Machine::detect().cpu);
    let net = if git.net.is_empty() { &git.net_name } else { &git.net };
    // Parts are not checked against the commit, so other parts must not pass for the same build.
    let parts =
        (!source.is_fetched).then_some((&git.part_paths, &git.part_artifacts, &git.part_commits));
    let key = format!("{:?}", (&source.commit, parts, dir, command, binary, &run, net, machine));
    let name = if run.is_empty() { program_name(source) + EXE_SUFFIX } else { "sources".into() };
    disk_cache::entry(&key, &name, context, |target| {
        let Built { path, .. } = build()?;
        // A program may be a link to another file of the build.
        let kept =
            if path.is_dir() { fs::rename(path, target) } else { fs::copy(path, target).map(drop) };
        kept.map_err(disk_cache::io_error(context))
    })
}

fn program_name(source: &Source) -> String {
    format!("engine-{}", &source.commit[..8])
}

/// Builds a revision in its source's folder.
pub(super) fn build(
    git: &GitProgram,
    source: &Source,
    context: &Context,
) -> Result<Built, JobError> {
    let short = &source.commit[..8];
    let (tree, gap) =
        context.control.during(format!("fetching {short}"), || source.check_out(git, context))?;
    let net = match git.net.as_str() {
        "" => (!git.net_name.is_empty()).then(|| tree.join(&git.net_name)),
        artifact => Some(disk_cache::artifact(artifact, &git.net_name, context)?),
    };
    let (recipe, name) = (git.recipe.clone().unwrap_or_default(), program_name(source));
    let built = context
        .control
        .during(format!("building {short}"), || run(&recipe, &tree, &name, net, context));
    built.map_err(|error| match (error, gap) {
        (JobError::Failed(_, cause), Some(gap)) => crate::job_error::unfit_worker(format!(
            "{short} does not build without the sources that could not be fetched: {gap}\n{cause}"
        )),
        (JobError::Failed(failure, cause), None) => {
            JobError::Failed(failure, format!("{short} does not build: {cause}"))
        }
        (stopped, _) => stopped,
    })
}

fn has_makefile(dir: &Path) -> bool {
    ["Makefile", "makefile", "GNUmakefile"].iter().any(|file| dir.join(file).is_file())
}

fn run(
    recipe: &Recipe,
    tree: &Path,
    name: &str,
    net: Option<PathBuf>,
    context: &Context,
) -> Result<Built, JobError> {
    let mut dir = tree.join(&recipe.dir);
    let is_obvious =
        has_makefile(&dir) || dir.join("Cargo.toml").is_file() || !recipe.run.is_empty();
    let uses_make = recipe.command.first().is_none_or(|program| program == "make");
    if recipe.dir.is_empty() && uses_make && !is_obvious && has_makefile(&tree.join("src")) {
        dir = tree.join("src");
    }
    if !dir.is_dir() {
        return Err(bad_revision(format!("it has no folder {}", recipe.dir)));
    }
    let config = &context.resources.config;
    // A Makefile puts this path into a shell's command and a C string, and both eat backslashes.
    let net_text = net.as_ref().map(|net| path_text(net).replace(path::MAIN_SEPARATOR, "/"));
    let variables = [Some(("EXE", name.to_owned())), net_text.map(|net| ("EVALFILE", net))];
    let mut variables: Vec<_> = variables.into_iter().flatten().collect();
    // A network among the sources may be a link to anywhere.
    let fetched_net = net.filter(|net| !net.starts_with(tree));
    let mut confinement = Confinement::for_build(config).writing(tree).reading(fetched_net);
    if config.sandbox.is_some() {
        let home = crates::fetch([tree, &dir], context)?;
        variables.extend([("CARGO_HOME", path_text(&home)), ("CARGO_NET_OFFLINE", "true".into())]);
        confinement = confinement.writing(&home);
    }
    let limit = Some(recipe.time_limit_ms)
        .filter(|&ms| ms > 0)
        .map_or(DEFAULT_TIME_LIMIT, Duration::from_millis);
    let (before, mut log) = (Programs::below(tree), String::new());
    for words in commands(recipe, &dir, &format!("-j{}", config.threads))? {
        log = run_command(&words, [tree, &dir], &variables, &confinement, limit, context)?;
    }
    if !recipe.run.is_empty() {
        return Ok(Built { path: tree.into(), choice: None });
    }
    let confinement = Confinement::for_engines(config, &[]).reading([tree.into()]);
    let found =
        before.find_engine(recipe, [tree, &dir], name, &confinement, &|| context.is_stopped());
    context.check_stop()?;
    let built = found.map_err(|cause| bad_revision(format!("{cause}\n{log}")))?;
    // The worker itself copies the program, and would follow a link to any of its user's files.
    match confinement.can_read(&built.path) {
        true => Ok(built),
        false => Err(bad_revision("its program is a link to a file outside the build")),
    }
}

/// The programs that a recipe runs in `dir`, each with its arguments.
fn commands(recipe: &Recipe, dir: &Path, jobs: &str) -> Result<Vec<Vec<String>>, JobError> {
    let words: Vec<&str> = recipe.command.iter().map(String::as_str).collect();
    let cargo = vec!["cargo", "build", "--release", jobs];
    let cmake = |definitions: &[&'_ str]| {
        let configure = ["cmake", "-S", ".", "-B", CMAKE_FOLDER, "-DCMAKE_BUILD_TYPE=Release"];
        let build = ["cmake", "--build", CMAKE_FOLDER, "--config", "Release", jobs];
        vec![owned(&[&configure, definitions].concat()), owned(&build)]
    };
    Ok(match words[..] {
        [] if !recipe.run.is_empty() => Vec::new(),
        [] if has_makefile(dir) => vec![owned(&["make", jobs])],
        [] if dir.join("Cargo.toml").is_file() => vec![owned(&cargo)],
        [] if dir.join("CMakeLists.txt").is_file() => cmake(&[]),
        [] => {
            return Err(bad_revision(
                "it has no Makefile, Cargo.toml or CMakeLists.txt; name the folder with dir=, a command with build=, or a script with run=",
            ));
        }
        ["make", ref rest @ ..] => vec![owned(&[&["make", jobs], rest].concat())],
        ["cargo"] => vec![owned(&cargo)],
        ["cmake", ref rest @ ..] if rest.iter().all(|word| word.starts_with("-D")) => cmake(rest),
        _ => vec![recipe.command.clone()],
    })
}

fn owned(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.into()).collect()
}

/// Runs one command of a build, and returns its log.
fn run_command(
    words: &[String],
    [tree, dir]: [&Path; 2],
    variables: &[(&str, String)],
    confinement: &Confinement,
    limit: Duration,
    context: &Context,
) -> Result<String, JobError> {
    let program = &words[0];
    let is_path = program.contains(path::is_separator);
    let own_program = file_in(dir, program).filter(|_| is_path);
    let mut command = Command::new(own_program.unwrap_or_else(|| program.into()));
    command.args(&words[1..]).current_dir(dir).envs(variables.iter().cloned());
    command.env("CARGO_TARGET_DIR", dir.join("target")).env_remove("MAKEFLAGS");
    if program == "make" {
        // On the command line they override the Makefile's own values.
        command.args(variables.iter().map(|(name, value)| format!("{name}={value}")));
    }
    let ended =
        process::run_to_end(command, confinement, None, b"", limit, &|| context.is_stopped());
    let ended = ended.map_err(|error| match error.kind() {
        ErrorKind::NotFound if !is_path => unfit_worker(format!("{program} is not installed")),
        _ => bad_revision(format!("cannot start {program}: {error}")),
    })?;
    context.check_stop()?;
    let log = ended.log().replace(&path_text(tree), ".");
    match ended.status {
        Some(status) if status.success() => Ok(log),
        None => Err(bad_revision(format!(
            "it took over {} s; buildtime= raises the limit\n{log}",
            limit.as_secs_f64()
        ))),
        Some(status) => match machine_fault(&log, status.code()) {
            Some(fault) => Err(unfit_worker(format!("{fault}\n{log}"))),
            None => Err(bad_revision(format!("{program} ended with {status}\n{log}"))),
        },
    }
}

/// What a failed build shows to be wrong with this machine, and not with the commit.
fn machine_fault(log: &str, code: Option<i32>) -> Option<&'static str> {
    const SIGNS: [(&str, &[&str]); 3] = [
        (
            "this machine's disk is full",
            &["No space left on device", "Disk quota exceeded", "not enough space on the disk"],
        ),
        (
            "this machine ran out of memory",
            &["Killed signal terminated program", "Cannot allocate memory", "signal: 9, SIGKILL"],
        ),
        (
            "a tool is missing",
            &["] Error 127", "_COMPILER could be found", "error: linker `cc` not found"],
        ),
    ];
    let shown = SIGNS.into_iter().find(|(_, signs)| signs.iter().any(|sign| log.contains(sign)));
    // That is a shell's status for a command that is not there.
    shown.map(|(fault, _)| fault).or((code == Some(127)).then_some(SIGNS[2].0))
}
