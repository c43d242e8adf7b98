//! Seeing a run through: starting it, showing its progress, and reporting how it ended.

use std::{path::Path, time::Duration};

use anyhow::{Result, bail};
use plyfleet_coordinator::report::{Details, Report};
use plyfleet_proto::{
    Backoff, Connection, is_transient, random_secret, rpc,
    v1::{FinishedJob, ListJobsRequest, Run, RunId, RunSpec, RunStatus, SubmitRequest},
};
use tokio::time::timeout;
use tonic::Status;

use crate::{
    announcement::Announcement,
    exit::{Exit, Outage},
    options::{Execution, RunOptions},
    progress::{self, ProgressView},
    revisions::Uploads,
    session::{Session, connect_as_announced},
    signals,
};

/// How long a follower waits for a coordinator to come back.
const PATIENCE: Duration = Duration::from_secs(600);

/// What a command does beside the progress bar while its run goes on.
pub(crate) trait Observer {
    /// Called with each new state of the run, the last included.
    async fn update(&mut self, _connection: &Connection, _run: &Run) -> Result<()> {
        Ok(())
    }

    /// Writes the result of a run that is no longer followed.
    fn conclude(&mut self, report: &Report, execution: &Execution) -> Result<()> {
        execution.output.write_report("", report)?;
        note!("{}", progress::summary(&report.run));
        Ok(())
    }

    /// Whether that result has put the run's notices before the user's eyes.
    fn has_shown_notices(&self, report: &Report, execution: &Execution) -> bool {
        execution.output.result.is_text_on_terminal()
            && !matches!(report.details, Some(Details::Tune(_)))
    }
}

/// Just the bar and the result.
impl Observer for () {}

/// The local worker's settings, before a kind of run adjusts them.
pub(crate) fn local_worker(execution: &Execution) -> plyfleet_worker::Config {
    let mut config = plyfleet_worker::Config::default();
    config.threads = execution.threads.unwrap_or(config.threads);
    config
}

/// Uploads the `artifacts` that `spec` names, submits it, and follows it.
pub(crate) async fn launch(
    options: &RunOptions,
    mut spec: RunSpec,
    artifacts: &[Vec<u8>],
    worker: plyfleet_worker::Config,
    observer: &mut impl Observer,
) -> Result<Exit> {
    let execution = &options.execution;
    let mut uploads = Uploads::default();
    uploads.load(&mut spec, execution.listen.is_some() || execution.place.cluster().is_some())?;
    let request = SubmitRequest {
        spec: Some(spec),
        idempotency_key: random_secret(),
        priority: options.priority,
        max_time_ms: execution.max_time_ms(),
    };
    let submit = async |connection: &Connection| {
        for artifact in artifacts.iter().chain(&uploads.0) {
            connection.upload(artifact).await?;
        }
        Ok(rpc!(connection, runs.submit(request)).await?)
    };
    follow(Session::for_run(execution, worker).await?, execution, submit, observer).await
}

/// Follows the run that `begin` returns until it stops or a signal comes, and closes the session.
pub(crate) async fn follow(
    mut session: Session,
    execution: &Execution,
    begin: impl AsyncFnOnce(&Connection) -> Result<Run>,
    observer: &mut impl Observer,
) -> Result<Exit> {
    let (connection, announcement) = (session.connection.clone(), session.announcement.take());
    let signal = signals::catch()?;
    let mut last = None;
    let watching = async {
        let run = last.insert(begin(&connection).await?);
        match announcement {
            _ if execution.detach => {}
            Some((path, first)) => {
                watch_announced(&path, first, execution.place.ca.as_deref(), run, observer).await?
            }
            None => watch(&connection, run, observer).await?,
        }
        Ok(None)
    };
    let mut signalled = tokio::select! {
        watched = watching => watched,
        exit = signal => Ok(Some(exit)),
        error = session.breakdown() => Err(error),
    };
    let is_ours = session.is_working();
    if let (Ok(Some(exit)), Some(run), true) = (&signalled, &mut last, is_ours) {
        // The results that are just being handed in count too.
        session.dismiss_worker().await;
        if let Ok(latest) = rpc!(connection, runs.get_run(RunId { run: run.id })).await {
            *run = latest;
        }
        let exit = run.status().is_active().then_some(*exit);
        signalled = observer.update(&connection, run).await.map(|()| exit);
    }
    session.close().await;

    let Some(mut run) = last else { return Ok(signalled?.unwrap_or(Exit::Interrupted)) };
    let flags = execution.place.flags();
    let resume = format!("plyfleet resume {}{flags}", run.id);
    let signalled = signalled.inspect_err(|_| note!("To go on with the run: {resume}"))?;
    if execution.detach {
        let json = Report::from(run.clone()).to_json();
        execution.output.write(&format!("{}\n", run.id), &json)?;
        return Ok(Exit::Success);
    }
    if signalled.is_some() && is_ours {
        run.set_status(RunStatus::Interrupted);
    }
    let report = Report::from(run);
    observer.conclude(&report, execution)?;
    if !observer.has_shown_notices(&report, execution) {
        progress::warn_of_notices(&report, |_| true);
    }
    match report.run.status() {
        RunStatus::Paused | RunStatus::Interrupted => note!("To go on with it: {resume}"),
        status if status.is_active() => {
            note!("It goes on without this command. To follow it: {resume}")
        }
        _ => {}
    }
    Ok(signalled.unwrap_or(Exit::from(&report.run)))
}

/// Watches, and follows the coordinator to wherever it starts again.
async fn watch_announced(
    path: &Path,
    mut current: Announcement,
    ca: Option<&Path>,
    run: &mut Run,
    observer: &mut impl Observer,
) -> Result<()> {
    loop {
        let connection = connect_as_announced(&current, ca)?;
        current = tokio::select! {
            Ok(moved) = Announcement::next(path, Some(&current)) => moved,
            watched = watch(&connection, run, observer) => match watched {
                Ok(()) => return Ok(()),
                // A successor at the same address refuses the old token.
                Err(error) if error.is::<Status>() => current.successor(path).ok_or(error)?,
                Err(error) => return Err(error),
            },
        };
    }
}

/// Keeps `run` up to date until it is neither queued nor running.
async fn watch(connection: &Connection, run: &mut Run, observer: &mut impl Observer) -> Result<()> {
    let connection = &connection.with_patience(PATIENCE);
    let mut view = ProgressView::new();
    let mut backoff = Backoff::default();
    let id = RunId { run: run.id };
    loop {
        let mut changes = rpc!(connection, runs.watch_run(id)).await?;
        loop {
            // A run that waits sends no changes, and its user must still learn why.
            let Ok(message) = timeout(Duration::from_millis(500), changes.message()).await else {
                view.show(run);
                continue;
            };
            match message {
                Ok(Some(change)) if change.created_ms == run.created_ms => *run = change,
                Ok(Some(_)) => {
                    bail!(Outage("the coordinator has come back with another store".into()))
                }
                Err(status) if !is_transient(&status) => return Err(status.into()),
                Ok(None) | Err(_) => break,
            }
            observer.update(connection, run).await?;
            if !run.status().is_active() {
                return Ok(());
            }
            view.show(run);
        }
        backoff.wait().await;
    }
}

/// Reads a run's folded jobs in order, a page at a time.
pub(crate) struct JobReader(ListJobsRequest);

impl JobReader {
    pub(crate) fn new(run: i64, from: u64) -> Self {
        Self(ListJobsRequest { run, from })
    }

    /// How many jobs lie before the next page.
    pub(crate) fn position(&self) -> u64 {
        self.0.from
    }

    /// Empty once every job that is folded so far has been read.
    pub(crate) async fn next_page(&mut self, connection: &Connection) -> Result<Vec<FinishedJob>> {
        let jobs = rpc!(connection, runs.list_jobs(self.0)).await?.jobs;
        self.0.from += jobs.len() as u64;
        Ok(jobs)
    }
}
