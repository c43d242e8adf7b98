//! The lease loop: keeps every core busy, every lease alive, and every result until it is stored.

use std::{
    io,
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use plyfleet_proto::v1::{
    HeartbeatReply, HeartbeatRequest, HeldLease, Lease, LeasedJob, Outcome, Vacancy, Work,
};
use tokio::{
    task::JoinSet,
    time::{Instant, sleep_until, timeout},
};
use tonic::Status;

use super::{
    WorkerError,
    client::CoordinatorClient,
    rates::RateMeter,
    threads::{FinishedJob, JobThreads, Task},
};
use crate::{
    context::{Control, Resources},
    job_error::JobError,
    jobs::Caches,
};

/// A job fetched ahead that has not started by then goes back, since another worker may be idle.
const LONGEST_WAIT_TO_START: Duration = Duration::from_secs(3);

/// How long an idle worker keeps its perft table.
const KEEP_TABLE: Duration = Duration::from_secs(60);

struct HeldJob {
    lease: Lease,
    cores: u32,
    control: Arc<Control>,
    stage: Stage,
}

enum Stage {
    Waiting { work: Box<Work>, since: Instant },
    Running,
    Delivering,
}

struct Delivered {
    lease: Lease,
    /// The reply's jobs, if the call asked for some.
    jobs: Option<Vec<LeasedJob>>,
}

pub(super) struct LeaseLoop {
    client: CoordinatorClient,
    resources: Arc<Resources>,
    caches: Arc<Caches>,
    job_threads: JobThreads,
    rates: RateMeter,
    /// In the order of their arrival.
    held: Vec<HeldJob>,
    last_run: i64,
    last_busy: Instant,
    /// What its owner was last told of why it has no work.
    idle_because: String,
    /// A job fetched ahead waited too long, so no more are asked for until one ends.
    is_leasing_paused: bool,
    /// A call that asks for jobs is under way, be it a lease or a delivery.
    is_requesting_jobs: bool,
    /// Each of these two holds one call at most.
    leasing: JoinSet<Result<Vec<LeasedJob>, Status>>,
    heartbeats: JoinSet<Option<HeartbeatReply>>,
    delivering: JoinSet<Result<Delivered, Status>>,
}

impl LeaseLoop {
    pub(super) fn new(client: CoordinatorClient, resources: Resources) -> Self {
        let (resources, caches) = (Arc::new(resources), Arc::<Caches>::default());
        Self {
            client,
            job_threads: JobThreads::new(resources.clone(), caches.clone()),
            resources,
            caches,
            rates: RateMeter::new(),
            held: Vec::new(),
            last_run: 0,
            last_busy: Instant::now(),
            idle_because: String::new(),
            is_leasing_paused: false,
            is_requesting_jobs: false,
            leasing: JoinSet::new(),
            heartbeats: JoinSet::new(),
            delivering: JoinSet::new(),
        }
    }

    pub(super) async fn run(&mut self) -> Result<(), WorkerError> {
        let mut next_heartbeat = Instant::now() + Duration::from_millis(200);
        loop {
            self.start_waiting_jobs()?;
            if let Some(vacancy) = self.begin_job_request() {
                self.leasing.spawn(self.client.clone().lease(vacancy));
            }
            let next_look = self.next_look(next_heartbeat);
            tokio::select! {
                Some(finished) = self.job_threads.finished() => {
                    self.finish(&finished);
                    self.start_waiting_jobs()?;
                    let vacancy = self.begin_job_request();
                    self.deliver(finished.lease, finished.result, finished.elapsed, vacancy);
                }
                Some(Ok(jobs)) = self.leasing.join_next() => {
                    self.accept(jobs.map_err(WorkerError::Refused)?);
                }
                Some(Ok(delivered)) = self.delivering.join_next() => {
                    let Delivered { lease, jobs } = delivered.map_err(WorkerError::Refused)?;
                    self.held.retain(|held| held.lease != lease);
                    if let Some(jobs) = jobs {
                        self.accept(jobs);
                    }
                }
                Some(Ok(reply)) = self.heartbeats.join_next() => {
                    let HeartbeatReply { lost, next_heartbeat_ms, idle_because } = reply.unwrap_or_default();
                    self.explain_idling(idle_because);
                    next_heartbeat = Instant::now() + Duration::from_millis(next_heartbeat_ms.max(250));
                    self.cancel(|held| lost.contains(&held.lease));
                }
                () = sleep_until(next_look) => {
                    if self.heartbeats.is_empty() && Instant::now() >= next_heartbeat {
                        self.send_heartbeat();
                    }
                    self.hand_back_stale_jobs();
                    if self.is_idle_past_limit() {
                        tracing::info!("leaving, since there is no work");
                        return Ok(());
                    }
                }
            }
        }
    }

    /// When the next thing falls due that no call or job announces. Each needless wake-up would take
    /// a core, and its caches, from an engine.
    fn next_look(&self, next_heartbeat: Instant) -> Instant {
        let stale = self.held.iter().filter_map(|held| match held.stage {
            Stage::Waiting { since, .. } => Some(since + LONGEST_WAIT_TO_START),
            _ => None,
        });
        let heartbeat = self.heartbeats.is_empty().then_some(next_heartbeat);
        let leaving = self.resources.config.exit_when_idle.filter(|_| self.is_idle());
        let leaving = leaving.and_then(|limit| self.last_busy.checked_add(limit));
        stale.chain(heartbeat).chain(leaving).fold(Instant::now() + KEEP_TABLE, Instant::min)
    }

    fn explain_idling(&mut self, reason: String) {
        if !reason.is_empty() && reason != self.idle_because {
            tracing::info!("this worker is idle, since {}", reason.replace(char::is_control, " "));
            self.idle_because = reason;
        }
    }

    fn cores_of(&self, counts: impl Fn(&Stage) -> bool) -> u32 {
        self.held.iter().filter(|held| counts(&held.stage)).map(|held| held.cores).sum()
    }

    fn start_waiting_jobs(&mut self) -> io::Result<()> {
        let mut busy = self.cores_of(|stage| matches!(stage, Stage::Running));
        for held in &mut self.held {
            let Stage::Waiting { work, .. } = &mut held.stage else { continue };
            busy += held.cores;
            if busy > self.resources.config.threads {
                break;
            }
            let (lease, work) = (held.lease.clone(), std::mem::take(&mut **work));
            self.last_run = lease.run;
            held.stage = Stage::Running;
            self.job_threads.start(Task { lease, work, control: held.control.clone() })?;
        }
        Ok(())
    }

    /// What to ask for, if anything. The caller must ask, and `accept` the answer.
    fn begin_job_request(&mut self) -> Option<Vacancy> {
        let threads = self.resources.config.threads;
        let waiting = self.held.iter().filter(|held| matches!(held.stage, Stage::Waiting { .. }));
        let ahead = (1 + threads / 8).saturating_sub(waiting.count() as u32);
        let taken = self.cores_of(|stage| !matches!(stage, Stage::Delivering));
        let idle_cores = threads.saturating_sub(taken);
        if self.is_requesting_jobs || self.is_leasing_paused || idle_cores + ahead == 0 {
            return None;
        }
        self.is_requesting_jobs = true;
        Some(Vacancy { idle_cores, ahead, last_run: self.last_run })
    }

    fn accept(&mut self, jobs: Vec<LeasedJob>) {
        self.is_requesting_jobs = false;
        self.held.extend(jobs.into_iter().map(|job| HeldJob {
            lease: job.lease.unwrap_or_default(),
            cores: job.cores.clamp(1, self.resources.config.threads),
            control: Arc::default(),
            stage: Stage::Waiting {
                work: job.work.unwrap_or_default().into(),
                since: Instant::now(),
            },
        }));
    }

    fn finish(&mut self, FinishedJob { lease, result, .. }: &FinishedJob) {
        if let Err(JobError::Failed(_, cause)) = result {
            tracing::info!(run = lease.run, job = lease.job, cause, "job failed");
        }
        self.rates.add_job(result);
        self.is_leasing_paused = false;
        self.last_busy = Instant::now();
        self.mark_delivering(lease);
    }

    fn mark_delivering(&mut self, lease: &Lease) {
        for held in self.held.iter_mut().filter(|held| held.lease == *lease) {
            held.stage = Stage::Delivering;
        }
    }

    fn deliver(
        &mut self,
        lease: Lease,
        result: Result<Outcome, JobError>,
        elapsed: Duration,
        vacancy: Option<Vacancy>,
    ) {
        let client = self.client.clone();
        self.delivering.spawn(async move {
            let jobs = client.deliver(lease.clone(), result, elapsed, vacancy).await?;
            Ok(Delivered { lease, jobs: vacancy.and(Some(jobs)) })
        });
    }

    fn send_heartbeat(&mut self) {
        let list = |held: &HeldJob| HeldLease {
            lease: Some(held.lease.clone()),
            progress: held.control.progress(),
            step: held.control.step(),
        };
        let request = HeartbeatRequest {
            leases: self.held.iter().map(list).collect(),
            rates: Some(self.rates.measure(&self.resources, !self.held.is_empty())),
            ..HeartbeatRequest::default()
        };
        self.heartbeats.spawn(self.client.clone().heartbeat(request));
    }

    /// Stops these jobs if they are running, and forgets them if they have not begun.
    fn cancel(&mut self, is_lost: impl Fn(&HeldJob) -> bool) {
        for held in self.held.iter().filter(|held| is_lost(held)) {
            held.control.stop.store(true, Relaxed);
        }
        self.held.retain(|held| !(is_lost(held) && matches!(held.stage, Stage::Waiting { .. })));
    }

    fn hand_back_stale_jobs(&mut self) {
        let stale = self.held.iter().filter(|held| {
            matches!(held.stage, Stage::Waiting { since, .. } if since.elapsed() >= LONGEST_WAIT_TO_START)
        });
        for lease in stale.map(|held| held.lease.clone()).collect::<Vec<_>>() {
            self.is_leasing_paused = true;
            self.mark_delivering(&lease);
            self.deliver(lease, Err(JobError::Stopped), Duration::ZERO, None);
        }
    }

    fn is_idle(&self) -> bool {
        self.cores_of(|stage| !matches!(stage, Stage::Delivering)) == 0
    }

    fn is_idle_past_limit(&self) -> bool {
        if !self.is_idle() {
            return false;
        }
        let idle = self.last_busy.elapsed();
        if idle > KEEP_TABLE {
            self.caches.release_memory();
        }
        self.resources.config.exit_when_idle.is_some_and(|limit| idle >= limit)
    }

    /// Stops the jobs, delivers the results that there are, and hands back the rest.
    pub(super) async fn shut_down(mut self) {
        self.leasing.abort_all();
        self.heartbeats.abort_all();
        self.cancel(|_| true);
        self.job_threads.close();
        let deliver_results = async {
            while self.cores_of(|stage| matches!(stage, Stage::Running)) > 0
                && let Some(finished) = self.job_threads.finished().await
            {
                self.finish(&finished);
                self.deliver(finished.lease, finished.result, finished.elapsed, None);
            }
            while self.delivering.join_next().await.is_some() {}
        };
        timeout(Duration::from_secs(2), deliver_results).await.ok();
        let join_threads = async { while self.job_threads.finished().await.is_some() {} };
        timeout(Duration::from_secs(2), async { tokio::join!(self.client.leave(), join_threads) })
            .await
            .ok();
    }
}
