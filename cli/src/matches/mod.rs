//! Matches on the command line: their options, what is written as they go, and the drop-in form.

mod args;
pub(crate) mod drop_in;
mod files;
pub(crate) mod keys;
mod recorder;
mod request;
mod script;

use anyhow::{Context, Result, ensure};
pub(crate) use args::MatchArgs;
use clap::{Args, FromArgMatches};
use plyfleet_proto::v1::{
    BisectSpec, Dialect, EngineSpec, MatchSpec, RunSpec, Stage, TestSpec, TuneSpec, run_spec::Kind,
    stage,
};
pub(crate) use recorder::Recorder;
use request::Request;
use script::Script;

use crate::{
    exit::Exit,
    follow,
    options::{Execution, RunOptions},
    revisions::Uploads,
};

/// Plays a match as `plyfleet match` does.
pub(crate) async fn play(args: &MatchArgs, options: &RunOptions) -> Result<Exit> {
    let request = Request::new(args, Dialect::Plyfleet)?;
    launch(request, args.records.ratinginterval, None, options).await
}

/// Options as words, without those that have no values.
pub(crate) fn words<const N: usize>(
    options: [(&str, Vec<String>); N],
) -> impl Iterator<Item = String> {
    let given = options.into_iter().filter(|(_, values)| !values.is_empty());
    given.flat_map(|(flag, values)| [flag.to_owned()].into_iter().chain(values))
}

/// The match that these options of `plyfleet match` describe.
pub(crate) fn spec_of(words: Vec<String>, uploads: &mut Uploads) -> Result<MatchSpec> {
    let command = MatchArgs::augment_args(clap::Command::new("match").no_binary_name(true));
    let args =
        command.try_get_matches_from(words).and_then(|found| MatchArgs::from_arg_matches(&found));
    let args = args.map_err(|usage| {
        anyhow::anyhow!("{}", usage.to_string().lines().next().unwrap_or_default())
    })?;
    let request = Request::new(&args, Dialect::Plyfleet)?;
    request.warnings.iter().for_each(|warning| note!("warning: {warning}"));
    request.book.map(|book| uploads.add(book));
    Ok(request.spec)
}

async fn launch(
    mut request: Request,
    interval: u64,
    script: Option<Script>,
    options: &RunOptions,
) -> Result<Exit> {
    request.warnings.iter().for_each(|warning| note!("warning: {warning}"));
    let execution = &options.execution;
    execution.check()?;
    let writes_files = request.pgn.is_some() || request.epd.is_some() || request.log.is_some();
    ensure!(
        !(execution.detach && writes_files),
        "a detached match writes no files; `plyfleet export` fetches its games"
    );
    let worker = local_worker(&request.spec, execution)?;
    let mut recorder = Recorder::new(&mut request, interval, script)?;
    let spec = options.spec(Kind::Match(request.spec));
    follow::launch(options, spec, request.book.as_slice(), worker, &mut recorder).await
}

/// The worker and the observer for a stored run of any kind that is taken up again. A match that is
/// played here goes on at its concurrency, and with its files.
pub(crate) fn take_up(
    spec: &RunSpec,
    execution: &Execution,
) -> Result<(plyfleet_worker::Config, Recorder)> {
    match &spec.kind {
        Some(Kind::Match(spec)) if is_local(execution) => {
            Ok((local_worker(spec, execution)?, Recorder::resumed(spec)?))
        }
        Some(Kind::Tune(TuneSpec { r#match: Some(games), .. })) => {
            Ok((local_worker(games, execution)?, Recorder::default()))
        }
        Some(Kind::Test(TestSpec { stages, .. }) | Kind::Bisect(BisectSpec { stages, .. })) => {
            Ok((worker_for_stages(stages, execution)?, Recorder::default()))
        }
        _ => Ok((follow::local_worker(execution), Recorder::default())),
    }
}

/// The local worker, if it has the cores for every stage.
pub(crate) fn worker_for_stages(
    stages: &[Stage],
    execution: &Execution,
) -> Result<plyfleet_worker::Config> {
    for stage in stages {
        if let Some(stage::Kind::Match(games)) = &stage.kind {
            local_worker(games, execution).with_context(|| format!("stage {}", stage.name))?;
        }
    }
    Ok(follow::local_worker(execution))
}

/// Keeps a copy of a run from writing into the files of the original.
pub(crate) fn forget_files(spec: &mut RunSpec) {
    if let Some(Kind::Match(spec)) = &mut spec.kind {
        (spec.pgn_file, spec.epd_file) = (None, None);
    }
}

fn is_local(execution: &Execution) -> bool {
    execution.listen.is_some() || execution.place.cluster().is_none()
}

fn cores_per_game(spec: &MatchSpec) -> u32 {
    spec.engines.iter().map(EngineSpec::threads).max().unwrap_or(1)
}

pub(crate) fn local_worker(
    spec: &MatchSpec,
    execution: &Execution,
) -> Result<plyfleet_worker::Config> {
    let mut worker = follow::local_worker(execution);
    let (cores, wanted) =
        (cores_per_game(spec), spec.concurrency.saturating_mul(cores_per_game(spec)));
    if is_local(execution) && execution.listen.is_none() {
        ensure!(
            cores <= worker.threads,
            "an engine has Threads={cores}, but only {} cores may be used; --threads {cores} overrides that",
            worker.threads
        );
        if wanted > worker.threads && execution.threads.is_none() {
            note!(
                "warning: there are cores for only {} games at once; --threads {wanted} overrides that",
                worker.threads / cores
            );
        }
    }
    if wanted > 0 {
        worker.threads = worker.threads.min(wanted);
    }
    Ok(worker)
}
