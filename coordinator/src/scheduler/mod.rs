//! Keeps runs moving: folds them, leases their jobs and commits their results. Nothing here knows
//! about chess, and nothing here is lost with the process: all state is in the store.

mod committer;
mod dispatcher;
mod driver;
mod fold;
mod intake;
mod meter;
mod shares;
mod supervisor;

use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use plyfleet_proto::v1::{LeaseRequest, LeasedJob};
use tokio::{
    sync::{mpsc, oneshot, watch},
    task::JoinSet,
};
use tonic::Status;

use crate::store::{Completion, Holder, KnownWorker, Store, StoreError};
pub(crate) use intake::time_limit;
use supervisor::Overview;

/// After an outage, the time that workers get to report back before they are given up on.
const GRACE: Duration = Duration::from_secs(5);

/// The handle on a coordinator's background tasks.
pub(crate) struct Scheduler {
    pub(crate) store: Store,
    pub(crate) holder: Holder,
    pub(crate) lease: Duration,
    overview: watch::Sender<Arc<Overview>>,
    /// The last failure of the store that needs somebody's help, until a write succeeds.
    trouble: watch::Sender<Option<StoreError>>,
    last_outage: Mutex<Option<Instant>>,
    asks: mpsc::UnboundedSender<dispatcher::Ask>,
    deliveries: mpsc::UnboundedSender<committer::Delivery>,
}

impl Scheduler {
    pub(crate) fn start(
        store: Store,
        holder: Holder,
        lease: Duration,
        tasks: &mut JoinSet<()>,
    ) -> Arc<Self> {
        let (asks, ask_receiver) = mpsc::unbounded_channel();
        let (deliveries, delivery_receiver) = mpsc::unbounded_channel();
        let scheduler = Arc::new(Self {
            last_outage: Mutex::new((!holder.is_local).then(Instant::now)),
            store,
            holder,
            lease,
            overview: watch::Sender::default(),
            trouble: watch::Sender::default(),
            asks,
            deliveries,
        });
        tasks.spawn(supervisor::supervise(scheduler.clone()));
        tasks.spawn(dispatcher::dispatch(scheduler.clone(), ask_receiver));
        tasks.spawn(committer::commit(scheduler.clone(), delivery_receiver));
        scheduler
    }

    /// Waits for jobs that `worker` can run; after some seconds there may be none.
    pub(crate) async fn lease_jobs(
        &self,
        worker: Arc<KnownWorker>,
        request: LeaseRequest,
    ) -> Result<Vec<LeasedJob>, Status> {
        let (reply, jobs) = oneshot::channel();
        self.asks.send(dispatcher::Ask::new(worker, &request, reply)).map_err(stopping)?;
        jobs.await.map_err(stopping)
    }

    /// Returns once the result is durable, or known to be unwanted.
    pub(crate) async fn complete(&self, completion: Completion) -> Result<bool, Status> {
        let (reply, accepted) = oneshot::channel();
        self.deliveries.send((completion, reply)).map_err(stopping)?;
        Ok(accepted.await.map_err(stopping)??)
    }

    pub(crate) fn lease_ms(&self) -> i64 {
        self.lease.as_millis() as i64
    }

    /// Short for a small fleet, so that cancellations arrive soon; a large one sends about a
    /// hundred heartbeats a second in all.
    pub(crate) fn heartbeat_interval(&self) -> Duration {
        let workers = self.overview.borrow().workers as u64;
        Duration::from_millis((workers * 10).max(1000)).min(self.lease / 3)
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

    pub(crate) fn trouble(&self) -> watch::Receiver<Option<StoreError>> {
        self.trouble.subscribe()
    }

    fn store_failed(&self, error: &StoreError) {
        let last = self.last_outage.lock().expect("never poisoned").replace(Instant::now());
        if last.is_none_or(|last| last.elapsed() > Duration::from_secs(2)) {
            tracing::warn!("{error}");
        }
        if error.is_lasting() {
            self.trouble.send_replace(Some(error.clone()));
        }
    }

    fn store_recovered(&self) {
        self.trouble.send_if_modified(|trouble| trouble.take().is_some());
    }

    /// Whether a silent worker is really gone, rather than kept away by an outage of ours.
    fn is_calm(&self) -> bool {
        let last_outage = *self.last_outage.lock().expect("never poisoned");
        last_outage.is_none_or(|last| last.elapsed() > GRACE.min(self.lease))
    }
}

fn stopping<E>(_: E) -> Status {
    Status::unavailable("the coordinator is stopping")
}
