//! Starts a run, shows its progress, and reports how it ended.

use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use plyfleet_client::{Client, Event, Follower, Submission};
use plyfleet_proto::v1::{Run, RunStatus};
use plyfleet_report::Report;
use tokio::time::timeout;

use crate::{
    announcement::Announcement,
    exit::{self, Exit},
    local_worker,
    options::{Execution, RunOptions},
    outage::Outage,
    progress::{self, ProgressView},
    session::{Session, connect_as_announced},
    signals,
};

/// Past `--max-time`, a run of which nothing is heard for this long has a store or a coordinator
/// that cannot pause it.
const MAX_SILENCE: Duration = Duration::from_secs(10);

/// What a command does beside the progress bar while its run goes on.
pub(crate) trait Observer {
    /// Whether it is to see every game.
    fn wants_games(&self) -> bool {
        false
    }

    /// `run` is the state that the event belongs to.
    fn observe(&mut self, _event: &Event, _run: &Run) -> Result<()> {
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
            && report.details.iter().all(|details| details.findings().shows_notices())
    }
}

/// Just the bar and the result.
impl Observer for () {}

/// A new run, for which this machine and the options have been checked.
pub(crate) struct Launch<'a> {
    pub(crate) submission: Submission,
    execution: &'a Execution,
    worker: plyfleet_worker::Config,
}

impl<'a> Launch<'a> {
    pub(crate) fn new(submission: Submission, options: &'a RunOptions) -> Result<Self> {
        submission.warnings().iter().for_each(|warning| note!("warning: {warning}"));
        let execution = &options.execution;
        execution.check()?;
        let worker = local_worker::for_run(submission.spec(), execution)?;
        Ok(Self { submission: options.apply(submission), execution, worker })
    }

    /// Submits the run and follows it.
    pub(crate) async fn run(self, observer: &mut dyn Observer) -> Result<Exit> {
        let Self { submission, execution, worker } = self;
        let session = Session::for_run(execution, worker).await?;
        let submit = async |client: &Client| Ok(client.submit(submission).await?);
        follow(session, execution, submit, observer).await
    }
}

/// Follows the run that `begin` returns until it stops or a signal comes, and closes the session.
pub(crate) async fn follow(
    mut session: Session,
    execution: &Execution,
    begin: impl AsyncFnOnce(&Client) -> Result<Run>,
    observer: &mut dyn Observer,
) -> Result<Exit> {
    let (client, announcement) =
        (Client::from(session.connection.clone()), session.announcement.take());
    let signal = signals::catch()?;
    let mut started = None;
    let watching = async {
        let follower = client.follow(begin(&client).await?);
        let follower =
            started.insert(if observer.wants_games() { follower.with_games() } else { follower });
        let deadline = execution.max_time.and_then(|time| Instant::now().checked_add(time));
        match announcement {
            _ if execution.detach => {}
            Some(first) => {
                watch_announced(first, execution.place.ca.as_deref(), follower, deadline, observer)
                    .await?
            }
            None => watch(follower, deadline, observer).await?,
        }
        Ok(None)
    };
    let mut signalled = tokio::select! {
        watched = watching => watched,
        exit = signal => Ok(Some(exit)),
        error = session.breakdown() => Err(error),
    };
    let is_ours = session.is_working();
    if let (Ok(Some(exit)), Some(follower), true) = (&signalled, &mut started, is_ours) {
        // The results that are just being handed in count too.
        session.stop_worker().await;
        let latest = client.report(follower.run().id).await;
        let latest = latest.map_or_else(|_| follower.run().clone(), |report| report.run);
        let exit = latest.status().is_active().then_some(*exit);
        follower.end_at(latest);
        signalled = watch(follower, None, observer).await.map(|()| exit);
    }
    session.close().await;

    let Some(follower) = started else { return Ok(signalled?.unwrap_or(Exit::Interrupted)) };
    let mut run = follower.run().clone();
    // With --listen the run is in a store, whatever coordinator the environment names.
    let flags =
        if execution.is_local() { execution.place.store_flag() } else { execution.place.flags() };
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
    (path, mut current): (PathBuf, Announcement),
    ca: Option<&Path>,
    follower: &mut Follower,
    deadline: Option<Instant>,
    observer: &mut dyn Observer,
) -> Result<()> {
    loop {
        current = tokio::select! {
            Ok(moved) = Announcement::next(&path, Some(&current)) => moved,
            watched = watch(follower, deadline, observer) => match watched {
                Ok(()) => return Ok(()),
                // A successor at the same address refuses the old token.
                Err(error) if exit::status_of(&error).is_some() => {
                    current.successor(&path).ok_or(error)?
                }
                Err(error) => return Err(error),
            },
        };
        follower.reconnect(&connect_as_announced(&current, ca)?);
    }
}

/// Shows the run's progress, and hands each event to the observer.
async fn watch(
    follower: &mut Follower,
    deadline: Option<Instant>,
    observer: &mut dyn Observer,
) -> Result<()> {
    let (mut view, mut latest) = (ProgressView::new(), follower.report());
    loop {
        let (mut next, asked) = (follower.next(), Instant::now());
        let event = loop {
            // A run that waits sends no changes, and its user must still learn why.
            match timeout(Duration::from_millis(500), &mut next).await {
                Ok(event) => break event?,
                Err(_) => view.show(&latest),
            }
            ensure!(
                latest.run.status() == RunStatus::Pending || deadline.is_none_or(|deadline| deadline.max(asked).elapsed() < MAX_SILENCE),
                Outage("--max-time has passed, and the run cannot be paused: its store or its coordinator does not answer".into())
            );
        };
        drop(next);
        let Some(event) = event else { return Ok(()) };
        observer.observe(&event, follower.run())?;
        if let Event::Progress(report) = event
            && report.run.status().is_active()
        {
            latest = *report;
            view.show(&latest);
        }
    }
}
