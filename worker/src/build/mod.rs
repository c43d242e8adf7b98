//! Making engines ready to start: fetching their files, building their revisions, checking their
//! benches, and scaling their clocks to this machine.

mod bench;
mod cache;
mod recipe;
mod source;
mod workshop;

use std::{
    fmt::Display,
    path::{Path, PathBuf},
    sync::Arc,
};

use plyfleet_proto::v1::{
    Bench, BuildOutcome, BuildWork, EngineSpec, Failure, GitProgram, LocalProgram, SearchLimits,
    Waits, engine_spec::Program,
};

use crate::{
    jobs::{Context, JobError, refusal},
    uci::Engine,
};
use source::Source;
pub(crate) use workshop::Workshop;

/// Engines that can be started as they are.
#[derive(Debug, Default)]
pub(crate) struct Prepared {
    pub(crate) engines: Vec<EngineSpec>,
    /// One for each engine; without rounds if it was not benched.
    pub(crate) benches: Vec<Bench>,
    /// What the clocks were multiplied by.
    pub(crate) time_scale: Option<f64>,
    files: Vec<PathBuf>,
}

/// Makes a job's engines ready. The work is done once for each run.
pub(crate) fn prepare(engines: &[EngineSpec], context: &Context) -> Result<Prepared, JobError> {
    if engines.iter().any(EngineSpec::is_external) && !context.resources.config.allow_external {
        return Err(unfit("it starts no outside programs without --allow-external"));
    }
    let is_git = |engine: &EngineSpec| matches!(engine.program, Some(Program::Git(_)));
    if !engines.iter().any(|engine| is_git(engine) || !engine.artifacts().is_empty()) {
        return Ok(Prepared { engines: engines.to_vec(), ..Prepared::default() });
    }
    let workshop = &context.resources.workshop;
    let ready = workshop.recall(context.run, engines).unwrap_or_else(|| {
        let _machine = workshop.take_machine();
        workshop.recall(context.run, engines).unwrap_or_else(|| {
            let made = make_ready(engines, context).map(Arc::new);
            if !matches!(made, Err(JobError::Stopped | JobError::Failed(Failure::Attempt, _))) {
                workshop.remember(context.run, engines, made.clone());
            }
            made
        })
    })?;
    let adapt = |(wanted, ready): (&EngineSpec, &EngineSpec)| {
        let mut engine = EngineSpec { program: ready.program.clone(), ..wanted.clone() };
        for option in engine.options.iter_mut().filter(|option| !option.artifact.is_empty()) {
            option.value = ready.option(&option.name).unwrap_or_default().to_owned();
        }
        engine
    };
    let mut engines: Vec<_> = engines.iter().zip(&ready.engines).map(adapt).collect();
    for limits in engines.iter_mut().filter_map(|engine| engine.limits.as_mut()) {
        scale(limits, ready.time_scale.unwrap_or(1.0));
    }
    Ok(Prepared {
        engines,
        benches: ready.benches.clone(),
        time_scale: ready.time_scale,
        files: Vec::new(),
    })
}

fn make_ready(engines: &[EngineSpec], context: &Context) -> Result<Prepared, JobError> {
    let mut ready = Prepared { engines: engines.to_vec(), ..Prepared::default() };
    let mut built = Vec::new();
    for engine in &mut ready.engines {
        for option in engine.options.iter_mut().filter(|option| !option.artifact.is_empty()) {
            let file = cache::artifact(&option.artifact, &option.value, context)?;
            option.value = text(&file);
            ready.files.push(file);
        }
        built.push(None);
        let (file, args, dir) = match &engine.program {
            Some(Program::Shipped(shipped)) => {
                let dir = Some(shipped.dir.clone()).filter(|dir| Path::new(dir).is_dir());
                (
                    cache::artifact(&shipped.artifact, &shipped.file_name, context)?,
                    &shipped.args,
                    dir,
                )
            }
            Some(Program::Git(git)) => {
                let revision = build(git, &Source::open(git, context)?, context)?;
                let file = revision.program.clone();
                // Without a count to check or a speed to scale by, a match needs no bench.
                let is_wanted = engines.len() > 1 || revision.expected_nodes.is_some();
                *built.last_mut().expect("just pushed") = is_wanted.then_some(revision);
                (file, &git.args, None)
            }
            _ => continue,
        };
        let dir = dir.unwrap_or_else(|| text(file.parent().unwrap_or(&file)));
        engine.program =
            Some(Program::Local(LocalProgram { path: text(&file), args: args.clone(), dir }));
        ready.files.push(file);
    }
    ready.benches = bench::measure(&built, context)?;
    // The last is the base, so that a change of speed in the candidate counts for or against it.
    let mut references = built.iter().zip(&ready.benches).rev();
    ready.time_scale = references.find_map(|(revision, bench)| {
        let reference = revision.as_ref().map(|it| it.reference_nps).filter(|&nps| nps > 0)?;
        Some(reference as f64 * bench.nps.len() as f64 / bench.nps.iter().sum::<f64>())
    });
    Ok(ready)
}

/// A revision's program, and what its bench should give.
struct Built {
    name: String,
    program: PathBuf,
    expected_nodes: Option<u64>,
    reference_nps: u64,
}

fn build(git: &GitProgram, source: &Source, context: &Context) -> Result<Built, JobError> {
    let expected_nodes = git.bench.or_else(|| bench::in_message(&source.message));
    Ok(Built {
        name: source.commit[..8].to_owned(),
        program: recipe::build(git, source, context)?,
        expected_nodes: expected_nodes.filter(|&nodes| nodes > 0),
        reference_nps: git.reference_nps,
    })
}

/// A job that only builds and benches. A revision that fails is its result, not its failure.
pub(crate) fn run(work: &BuildWork, context: &Context) -> Result<BuildOutcome, JobError> {
    if !context.resources.config.allow_external {
        return Err(unfit("it builds nothing without --allow-external"));
    }
    let _machine = context.resources.workshop.take_machine();
    let mut outcome = BuildOutcome::default();
    let mut build_all = || {
        let mut built = Vec::new();
        for git in &work.revisions {
            let source = Source::open(git, context)?;
            if built.is_empty() {
                outcome.commit = source.commit.clone();
                outcome.subject = source.message.lines().next().unwrap_or_default().to_owned();
                if source.commit == work.known_commit {
                    return Ok(Vec::new());
                }
            }
            let revision = build(git, &source, context)?;
            if work.try_uci {
                try_uci(&revision, git, context)?;
            }
            built.push((!work.skip_bench).then_some(revision));
        }
        bench::measure(&built, context)
    };
    match build_all() {
        Ok(benches) => outcome.benches = benches,
        Err(JobError::Failed(Failure::BadRevision, cause)) => outcome.failure = cause,
        Err(other) => return Err(other),
    }
    Ok(outcome)
}

fn try_uci(revision: &Built, git: &GitProgram, context: &Context) -> Result<(), JobError> {
    let dir = text(revision.program.parent().unwrap_or(&revision.program));
    let program =
        Program::Local(LocalProgram { path: text(&revision.program), args: git.args.clone(), dir });
    let waits = Some(Waits { startup_ms: 60_000, ..Waits::default() });
    let spec =
        EngineSpec { name: revision.name.clone(), program: Some(program), waits, ..<_>::default() };
    let started = Engine::start(&spec, &<_>::default(), None, &|| context.check_stop().is_err());
    started.map(Engine::quit).map_err(|error| match refusal(&spec, error) {
        JobError::Failed(_, cause) => bad_revision(cause),
        stopped => stopped,
    })
}

fn scale(limits: &mut SearchLimits, factor: f64) {
    for ms in [&mut limits.base_ms, &mut limits.increment_ms, &mut limits.move_ms] {
        *ms = ((*ms as f64 * factor).round() as u64).max((*ms).min(1));
    }
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

/// Something is amiss with this worker, and another may do better.
fn unfit(cause: impl Display) -> JobError {
    JobError::Failed(Failure::UnfitWorker, cause.to_string())
}

fn bad_revision(cause: String) -> JobError {
    JobError::Failed(Failure::BadRevision, cause)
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
