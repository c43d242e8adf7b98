//! Matches on the command line: their options, what is written as they go, and the drop-in form.

mod args;
pub(crate) mod drop_in;
mod files;
pub(crate) mod keys;
mod recorder;
mod request;
mod script;
mod writer_lock;

use anyhow::{Result, ensure};
use plyfleet_client::Submission;
use plyfleet_proto::v1::{Run, RunSpec, run_spec::Kind};

use crate::{
    exit::Exit,
    follow::Launch,
    options::{Execution, RunOptions},
};
use request::Records;
use script::Script;
pub(crate) use {
    args::{EngineKeys, MatchArgs},
    recorder::Recorder,
};

/// Plays a match as `plyfleet match` does.
pub(crate) async fn play(args: &MatchArgs, options: &RunOptions) -> Result<Exit> {
    let (submission, records) = args.request()?;
    launch(submission, records, None, options).await
}

/// The match that the arguments describe.
pub(crate) fn submission(args: &MatchArgs) -> Result<Submission> {
    Ok(args.request()?.0)
}

async fn launch(
    submission: Submission,
    records: Records,
    script: Option<Script>,
    options: &RunOptions,
) -> Result<Exit> {
    let mut launch = Launch::new(submission, options)?;
    ensure!(
        !(options.execution.detach && records.has_files()),
        "a detached match writes no files; `plyfleet export` fetches its games"
    );
    let Some(Kind::Match(spec)) = &mut launch.submission.spec_mut().kind else {
        unreachable!("it was built as a match")
    };
    let mut recorder = Recorder::new(spec, &records, script)?;
    launch.run(&mut recorder).await
}

/// The observer for a stored run that is resumed. A match that is played here goes on with its files.
pub(crate) fn recorder_for(run: &Run, spec: &RunSpec, execution: &Execution) -> Result<Recorder> {
    match &spec.kind {
        Some(Kind::Match(spec)) if execution.is_local() => Recorder::resumed(run, spec),
        _ => Ok(Recorder::default()),
    }
}
