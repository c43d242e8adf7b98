//! Keeps runs moving: folds them, leases their jobs and commits their results. Nothing here knows
//! about chess, and nothing here is lost with the process: all state is in the store.
//!
//! The decisions are plain functions, in [`overview`], [`blame`], [`shares`], [`speeds`], [`ruling`] and
//! [`fold`].
//! The other modules are tasks that carry them out.

mod blame;
mod committer;
mod credit;
mod dispatcher;
mod driver;
mod fold;
mod intake;
mod meter;
mod overview;
mod ruling;
mod shares;
#[cfg(test)]
mod simulation;
mod speeds;
mod spot_checks;
mod supervisor;

use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use plyfleet_proto::v1::{CompleteReply, Lease, LeasedJob, Vacancy};
use tokio::{
    sync::{mpsc, oneshot, watch},
    task::JoinSet,
    time::sleep_until,
};
use tonic::Status;

use crate::store::{Completion, Heartbeat, Holder, KnownWorker, Store, StoreError, heartbeat_ms};
use dispatcher::LeaseRequest;
pub(crate) use intake::{check_priority, time_limit};
use overview::Overview;

/// After an outage, the time that workers get to report back before they are given up on.
const GRACE: Duration = Duration::from_secs(5);

/// How long a worker waits for jobs: shorter than the idle limits of proxies and load balancers.
const LONGEST_WAIT: Duration = Duration::from_secs(20);

/// The handle on a coordinator's background tasks.
pub(crate) struct Scheduler {
    pub(crate) store: Store,
    pub(crate) holder: Holder,
    pub(crate) lease: Duration,
    /// How long a run waits for a fit worker that has left, before another's failure ends it.
    worker_wait: Duration,
    overview: watch::Sender<Arc<Overview>>,
    /// The last failure of the store that needs somebody's help, until a write succeeds.
    lasting_error: watch::Sender<Option<StoreError>>,
    last_outage: Mutex<Option<Instant>>,
    /// Groups of results and of heartbeats lock the same leases in any order, and on Postgres would
    /// deadlock. So they take turns.
    turn: tokio::sync::Mutex<()>,
    lease_requests: mpsc::UnboundedSender<LeaseRequest>,
    results: mpsc::UnboundedSender<committer::PendingResult>,
    heartbeats: mpsc::UnboundedSender<committer::PendingHeartbeat>,
}

impl Scheduler {
    pub(crate) fn start(
        store: Store,
        holder: Holder,
        lease: Duration,
        worker_wait: Duration,
        tasks: &mut JoinSet<()>,
    ) -> Arc<Self> {
        let (lease_requests, request_receiver) = mpsc::unbounded_channel();
        let (results, result_receiver) = mpsc::unbounded_channel();
        let (heartbeats, heartbeat_receiver) = mpsc::unbounded_channel();
        let scheduler = Arc::new(Self {
            last_outage: Mutex::new((!holder.is_local).then(Instant::now)),
            store,
            holder,
            lease,
            worker_wait,
            overview: watch::Sender::default(),
            lasting_error: watch::Sender::default(),
            turn: tokio::sync::Mutex::default(),
            lease_requests,
            results,
            heartbeats,
        });
        tasks.spawn(supervisor::supervise(scheduler.clone()));
        tasks.spawn(dispatcher::dispatch(scheduler.clone(), request_receiver));
        tasks.spawn(committer::commit_results(scheduler.clone(), result_receiver));
        tasks.spawn(committer::commit_heartbeats(scheduler.clone(), heartbeat_receiver));
        scheduler
    }

    /// Waits for jobs that `worker` can run; after some seconds there may be none.
    pub(crate) async fn lease_jobs(
        &self,
        worker: Arc<KnownWorker>,
        vacancy: Vacancy,
    ) -> Result<Vec<LeasedJob>, Status> {
        let (request, jobs) = LeaseRequest::new(worker, vacancy, LONGEST_WAIT);
        self.lease_requests.send(request).map_err(stopping)?;
        jobs.await.map_err(stopping)
    }

    /// Returns once the result is durable, or known to be unwanted, with those jobs for `vacancy`
    /// that are waiting then.
    pub(crate) async fn complete(
        &self,
        worker: Arc<KnownWorker>,
        completion: Completion,
        vacancy: Option<Vacancy>,
    ) -> Result<CompleteReply, Status> {
        let (reply, accepted) = oneshot::channel();
        let (request, jobs) =
            vacancy.map(|vacancy| LeaseRequest::new(worker, vacancy, Duration::ZERO)).unzip();
        self.results.send((completion, reply, request)).map_err(stopping)?;
        // The later answer first, so that this task is woken once.
        let jobs = match jobs {
            Some(jobs) => jobs.await.unwrap_or_default(),
            None => Vec::new(),
        };
        Ok(CompleteReply { accepted: accepted.await.map_err(stopping)??, jobs })
    }

    /// Extends the listed leases, and returns those that the worker has lost.
    pub(crate) async fn heartbeat(&self, beat: Heartbeat) -> Result<Vec<Lease>, Status> {
        let (reply, lost) = oneshot::channel();
        self.heartbeats.send((beat, reply)).map_err(stopping)?;
        Ok(lost.await.map_err(stopping)??)
    }

    /// Ends `ticks` from now. A tick is 1 ms for each 50 workers, up to 20 ms: next to nothing beside
    /// a large fleet's long jobs, and enough to gather dozens of them for one commit.
    fn rest(&self, ticks: u64) -> impl Future<Output = ()> + use<> {
        let tick_ms = (self.overview.borrow().workers.len() as u64 / 50).min(20);
        let end = Instant::now() + Duration::from_millis(ticks * tick_ms);
        async move {
            if tick_ms > 0 {
                sleep_until(end.into()).await;
            }
        }
    }

    pub(crate) fn lease_ms(&self) -> i64 {
        self.lease.as_millis() as i64
    }

    pub(crate) fn heartbeat_ms(&self) -> u64 {
        let shortest = self.holder.report_interval().min(self.lease / 3).as_millis() as u64;
        shortest.max(heartbeat_ms(self.lease_ms(), self.overview.borrow().workers.len()) as u64)
    }

    /// Why a worker gets none of the runs that there are, if that is so.
    pub(crate) fn idle_because(&self, worker: &KnownWorker) -> Option<String> {
        self.overview.borrow().idle_because(worker)
    }

    /// Returns once there has been no run to serve for this long.
    pub(crate) async fn idle_for(&self, time: Duration) {
        let mut overview = self.overview.subscribe();
        loop {
            overview.wait_for(|overview| overview.runs.is_empty()).await.ok();
            let busy_again = overview.wait_for(|overview| !overview.runs.is_empty());
            if tokio::time::timeout(time, busy_again).await.is_err() {
                return;
            }
        }
    }

    pub(crate) fn lasting_error(&self) -> watch::Receiver<Option<StoreError>> {
        self.lasting_error.subscribe()
    }

    fn store_failed(&self, error: &StoreError) {
        let last = self.last_outage.lock().expect("never poisoned").replace(Instant::now());
        if last.is_none_or(|last| last.elapsed() > Duration::from_secs(2)) {
            tracing::warn!("{error}");
        }
        if error.is_lasting() {
            self.lasting_error.send_replace(Some(error.clone()));
        }
    }

    fn store_recovered(&self) {
        self.lasting_error.send_if_modified(|lasting_error| lasting_error.take().is_some());
    }

    /// Whether a silent worker is really gone, rather than kept away by an outage of ours.
    fn is_past_outage(&self) -> bool {
        let last_outage = *self.last_outage.lock().expect("never poisoned");
        last_outage.is_none_or(|last| last.elapsed() > GRACE.min(self.lease))
    }
}

fn stopping<E>(_: E) -> Status {
    Status::unavailable("the coordinator is stopping")
}
