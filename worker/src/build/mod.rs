//! Making engines ready to start: fetching their files, building their revisions, checking their
//! benches, and scaling their clocks to this machine.

pub(crate) mod bench;
mod cache;
mod crates;
mod disk_cache;
mod program;
mod recipe;
mod source;

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use plyfleet_proto::{
    Demand, sha256_hex,
    v1::{
        Bench, EngineSpec, Failure, GitProgram, LocalProgram, SearchLimits, ShippedProgram,
        engine_spec::Program,
    },
};

use crate::{
    context::Context,
    job_error::{JobError, unfit_worker},
    sandbox::Confinement,
};
pub(crate) use bench::measure_benches;
pub(crate) use cache::BuildCache;
pub(crate) use disk_cache::artifact;
pub(crate) use source::Source;

/// Engines that can be started as they are.
#[derive(Debug, Default)]
pub(crate) struct Prepared {
    pub(crate) engines: Vec<EngineSpec>,
    /// One for each engine; without rounds if it was not benched.
    pub(crate) benches: Vec<Bench>,
    /// What the clocks were multiplied by.
    pub(crate) time_scale: Option<f64>,
    pub(crate) confinement: Confinement,
    files: Vec<PathBuf>,
}

/// Makes a job's engines ready. The work is done once for each run.
pub(crate) fn prepare(
    engines: &[EngineSpec],
    cache: &BuildCache,
    context: &Context,
) -> Result<Prepared, JobError> {
    // The coordinator sends no other job here, but the owner's settings must not depend on that.
    let config = &context.resources.config;
    if engines.iter().any(EngineSpec::is_external) && !config.allow_external {
        return Err(unfit_worker("it starts no outside programs without --allow-external"));
    } else if let Some(lack) = Demand::of(engines).unmet_by(&config.bounds(), config.threads) {
        return Err(unfit_worker(format!("the job needs a worker with {lack}")));
    }
    let confinement = Confinement::for_engines(config, engines);
    engines.iter().try_for_each(|engine| confinement.check_engine(engine))?;
    let is_git = |engine: &EngineSpec| matches!(engine.program, Some(Program::Git(_)));
    if !engines.iter().any(|engine| is_git(engine) || !engine.artifacts().is_empty()) {
        return Ok(Prepared { engines: engines.to_vec(), confinement, ..Prepared::default() });
    }
    let ready = cache.get(context.run, engines).unwrap_or_else(|| {
        let _cpus = context.resources.cpu_lock.lock_for_build();
        cache.get(context.run, engines).unwrap_or_else(|| {
            let made = make_ready(engines, context).map(Arc::new);
            if !matches!(made, Err(JobError::Stopped | JobError::Failed(Failure::Attempt, _))) {
                cache.insert(context.run, engines, made.clone());
            }
            made
        })
    })?;
    let adapt = |(wanted, ready): (&EngineSpec, &EngineSpec)| {
        let mut engine = EngineSpec {
            program: ready.program.clone(),
            book_name: ready.book_name.clone(),
            ..wanted.clone()
        };
        for option in engine.options.iter_mut().filter(|option| !option.artifact.is_empty()) {
            option.value = ready.option(&option.name).unwrap_or_default().to_owned();
        }
        engine
    };
    let mut engines: Vec<_> = engines.iter().zip(&ready.engines).map(adapt).collect();
    let factor = ready.time_scale.unwrap_or(1.0);
    for engine in &mut engines {
        engine.limits.iter_mut().for_each(|limits| scale(limits, factor));
        let later =
            engine.later_stages.iter_mut().flat_map(|it| [&mut it.base_ms, &mut it.increment_ms]);
        later.for_each(|ms| scale_time(ms, factor));
    }
    Ok(Prepared {
        engines,
        benches: ready.benches.clone(),
        time_scale: ready.time_scale,
        confinement: confinement.reading(ready.files.clone()),
        files: Vec::new(),
    })
}

fn make_ready(engines: &[EngineSpec], context: &Context) -> Result<Prepared, JobError> {
    let mut ready = Prepared { engines: engines.to_vec(), ..Prepared::default() };
    let mut built = Vec::new();
    for engine in &mut ready.engines {
        for option in engine.options.iter_mut().filter(|option| !option.artifact.is_empty()) {
            let file = disk_cache::artifact(&option.artifact, &option.value, context)?;
            option.value = path_text(&file);
            ready.files.push(file);
        }
        if !engine.book.is_empty() {
            let file = disk_cache::artifact(&engine.book, "book.bin", context)?;
            engine.book_name = path_text(&file);
            ready.files.push(file);
        }
        built.push(None);
        let (program, file) = match &engine.program {
            Some(Program::Shipped(shipped)) => unpack(shipped, context)?,
            Some(Program::Git(git)) => {
                let revision = build_revision(git, &Source::open(git, context)?, context)?;
                let found = (revision.local_program(&git.args), revision.file.clone());
                // Without a count to check or a speed to scale by, a match needs no bench.
                let is_wanted = engines.len() > 1 || revision.expected_nodes.is_some();
                *built.last_mut().expect("just pushed") = is_wanted.then_some(revision);
                found
            }
            _ => continue,
        };
        engine.program = Some(Program::Local(program));
        ready.files.push(file);
    }
    ready.benches = measure_benches(&built, context)?;
    // The last is the base, so that a change of speed in the candidate counts for or against it.
    let mut references = built.iter().zip(&ready.benches).rev();
    ready.time_scale = references.find_map(|(revision, bench)| {
        let reference = revision.as_ref().map(|it| it.reference_nps).filter(|&nps| nps > 0)?;
        Some(reference as f64 * bench.nps.len() as f64 / bench.nps.iter().sum::<f64>())
    });
    Ok(ready)
}

/// A program that came with the run, and its file. Where it came from this machine, or from a
/// folder that this machine shares, it runs there as it does in a local run.
fn unpack(
    shipped: &ShippedProgram,
    context: &Context,
) -> Result<(LocalProgram, PathBuf), JobError> {
    let origin = Path::new(&shipped.origin);
    let is_same = |bytes: Vec<u8>| sha256_hex(&bytes) == shipped.artifact;
    // Only a script looks for its neighbours. A program may be rebuilt while the run goes on.
    let file = match shipped.platform.is_empty()
        && context.resources.config.sandbox.is_none()
        && origin.is_file()
        && fs::read(origin).is_ok_and(is_same)
    {
        true => origin.into(),
        false => disk_cache::artifact(&shipped.artifact, &shipped.file_name, context)?,
    };
    let dir = Some(Path::new(&shipped.dir)).filter(|dir| dir.is_dir()).or(file.parent());
    let (path, dir) = (path_text(&file), dir.map(path_text).unwrap_or_default());
    Ok((LocalProgram { path, args: shipped.args.clone(), dir, ..LocalProgram::default() }, file))
}

/// A revision's program, and what its bench should give.
pub(crate) struct BuiltRevision {
    pub(crate) name: String,
    program: LocalProgram,
    /// What the cache holds of it.
    file: PathBuf,
    pub(crate) confinement: Confinement,
    has_bench: bool,
    pub(crate) expected_nodes: Option<u64>,
    reference_nps: u64,
}

impl BuiltRevision {
    fn new(git: &GitProgram, source: &Source, file: PathBuf, context: &Context) -> Self {
        let expected_nodes = git.bench.or_else(|| bench::in_message(&source.message));
        Self {
            name: source.commit[..8].to_owned(),
            program: program::to_start(&git.recipe.clone().unwrap_or_default(), &file),
            confinement: Confinement::for_engines(&context.resources.config, &[])
                .reading([file.clone()]),
            file,
            has_bench: !git.lacks_bench,
            expected_nodes: expected_nodes.filter(|&nodes| nodes > 0),
            reference_nps: git.reference_nps,
        }
    }

    /// Its program with these arguments, to be started in its own folder.
    pub(crate) fn local_program(&self, args: &[String]) -> LocalProgram {
        LocalProgram { args: [&self.program.args, args].concat(), ..self.program.clone() }
    }
}

/// The revision's program, from the cache if it is there.
pub(crate) fn build_revision(
    git: &GitProgram,
    source: &Source,
    context: &Context,
) -> Result<BuiltRevision, JobError> {
    let file = recipe::cached(git, source, context, || recipe::build(git, source, context))?;
    Ok(BuiltRevision::new(git, source, file, context))
}

/// Builds a revision whatever the cache holds. If the build makes several engines, `git` is given
/// the one that was chosen as its `binary`.
pub(crate) fn build_afresh(
    git: &mut GitProgram,
    source: &Source,
    context: &Context,
) -> Result<BuiltRevision, JobError> {
    let built = recipe::build(git, source, context)?;
    if let Some(choice) = &built.choice {
        git.recipe.get_or_insert_default().binary = choice.clone();
    }
    let file = recipe::cached(git, source, context, || Ok(built))?;
    Ok(BuiltRevision::new(git, source, file, context))
}

fn scale(limits: &mut SearchLimits, factor: f64) {
    for ms in [&mut limits.base_ms, &mut limits.increment_ms, &mut limits.move_ms] {
        scale_time(ms, factor);
    }
}

fn scale_time(ms: &mut u64, factor: f64) {
    *ms = ((*ms as f64 * factor).round() as u64).max((*ms).min(1));
}

fn path_text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scaling_changes_times_alone_and_never_takes_one_away() {
        let mut limits = SearchLimits {
            base_ms: 8000,
            increment_ms: 1,
            margin_ms: 50,
            nodes: 9,
            ..<_>::default()
        };
        let expected = SearchLimits { base_ms: 2000, ..limits };
        scale(&mut limits, 0.25);
        assert_eq!(limits, expected);
    }
}
