//! The workers' side: registering, leasing and reporting back.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex},
};

use plyfleet_proto::{
    PROTOCOL,
    v1::{
        CompleteReply, CompleteRequest, FailReply, FailRequest, Failure, HeartbeatReply,
        HeartbeatRequest, LeaseReply, LeaseRequest, LeaveReply, LeaveRequest, RegisterRequest,
        Registration, Role, jobs_server::Jobs,
    },
};
use prost::Message;
use tonic::{Request, Response, Status};

use super::{Reply, required};
use crate::{
    access::{caller, check_in_good_standing, hash_token},
    scheduler::Scheduler,
    store::{Completion, Heartbeat, KnownWorker},
};

const MAX_REMEMBERED_WORKERS: usize = 20_000;
/// After this many failures in a row, a worker is left out of the run.
const MAX_FAILURES: u32 = 3;
/// One in so many of a lender's results is done again, and so is its first of each run.
const SAMPLED_ONE_IN: u128 = 20;
const MAX_INFO_BYTES: usize = 4096;
const MAX_STEP_CHARS: usize = 80;
const MAX_THREADS: u32 = 4096;
const MAX_CAUSE_BYTES: usize = 64 << 10;

pub(super) struct JobService {
    scheduler: Arc<Scheduler>,
    by_key: Mutex<HashMap<String, Arc<KnownWorker>>>,
    /// By worker and run, the attempts that have failed since the last result.
    failures: Mutex<HashMap<(i64, i64), u32>>,
    /// The lenders, as parties, that have delivered a result of each run.
    sampled: Mutex<HashSet<(i64, i64)>>,
}

impl JobService {
    pub(super) fn new(scheduler: Arc<Scheduler>) -> Self {
        Self {
            scheduler,
            by_key: Mutex::default(),
            failures: Mutex::default(),
            sampled: Mutex::default(),
        }
    }

    /// It asks the store, since the guard may remember the token as it was a second ago.
    async fn check_lender(&self, name: &str) -> Result<(), Status> {
        self.scheduler.store.token_named(name).await?.iter().try_for_each(check_in_good_standing)
    }

    /// It is drawn when a result has arrived, so that a lender cannot know which to take care over.
    fn draws_sample(&self, worker: &KnownWorker, run: i64) -> bool {
        let is_first =
            !self.sampled.lock().expect("never poisoned").contains(&(worker.party(), run));
        let draw = u128::from_str_radix(&plyfleet_proto::random_secret(), 16).unwrap_or(0);
        is_first || draw.is_multiple_of(SAMPLED_ONE_IN)
    }

    fn remember_sample(&self, party: i64, run: i64) {
        let mut sampled = self.sampled.lock().expect("never poisoned");
        if sampled.len() >= MAX_REMEMBERED_WORKERS {
            sampled.clear();
        }
        sampled.insert((party, run));
    }

    /// Returns whether that was one too many.
    fn count_failure(&self, worker: i64, run: i64) -> bool {
        let mut failures = self.failures.lock().expect("never poisoned");
        let count = failures.remove(&(worker, run)).unwrap_or(0) + 1;
        if failures.len() >= MAX_REMEMBERED_WORKERS {
            failures.clear();
        }
        failures.extend((count < MAX_FAILURES).then_some(((worker, run), count)));
        count >= MAX_FAILURES
    }

    /// The worker with this key, which may have registered with another coordinator.
    async fn worker(&self, key: &str) -> Result<Arc<KnownWorker>, Status> {
        if let Some(worker) = self.by_key.lock().expect("never poisoned").get(key) {
            return Ok(worker.clone());
        }
        let Scheduler { store, holder, .. } = &*self.scheduler;
        let worker = store.worker(&hash_token(key), holder.pool()).await?;
        let worker = Arc::new(worker.ok_or_else(|| Status::not_found("register first"))?);
        let mut by_key = self.by_key.lock().expect("never poisoned");
        if by_key.len() >= MAX_REMEMBERED_WORKERS {
            by_key.clear();
        }
        by_key.insert(key.to_owned(), worker.clone());
        Ok(worker)
    }
}

#[tonic::async_trait]
impl Jobs for JobService {
    async fn register(&self, request: Request<RegisterRequest>) -> Reply<Registration> {
        let token = caller(&request);
        let RegisterRequest { worker_key, info } = request.into_inner();
        let mut info = required(info, "info")?;
        if info.protocol != PROTOCOL {
            return Err(Status::failed_precondition(format!(
                "this worker (plyfleet {}) speaks protocol {}, and the coordinator (plyfleet {}) \
                 speaks {PROTOCOL}; install the same version on both",
                info.version,
                info.protocol,
                env!("CARGO_PKG_VERSION"),
            )));
        }
        if !(16..=200).contains(&worker_key.len())
            || !(1..=MAX_THREADS).contains(&info.threads)
            || info.encoded_len() > MAX_INFO_BYTES
        {
            return Err(Status::invalid_argument(format!(
                "a worker needs a key of 16 to 200 bytes, 1 to {MAX_THREADS} threads, and a \
                 description of at most {MAX_INFO_BYTES} bytes"
            )));
        }
        let Scheduler { store, holder, .. } = &*self.scheduler;
        info.lender.clear();
        if token.role() == Role::Lend {
            self.check_lender(&token.name).await?;
            // No lender's worker can then pass for another's in a report or a purge.
            for name in
                [&mut info.name, &mut info.lasting_name].into_iter().filter(|it| !it.is_empty())
            {
                name.insert_str(0, &format!("{}/", token.name));
            }
            info.lender.clone_from(&token.name);
        }
        let (lease_ms, contributor) =
            (self.scheduler.lease_ms(), if holder.is_local { "" } else { &token.name });
        let worker = store
            .register(&hash_token(&worker_key), &info, contributor, holder.pool(), lease_ms)
            .await?;
        tracing::info!(worker, name = info.name, threads = info.threads, "worker joined");
        Ok(Response::new(Registration { worker }))
    }

    async fn lease(&self, request: Request<LeaseRequest>) -> Reply<LeaseReply> {
        check_in_good_standing(&caller(&request))?;
        let request = request.into_inner();
        let worker = self.worker(&request.worker_key).await?;
        let vacancy = request.vacancy.unwrap_or_default();
        if vacancy.idle_cores == 0 && vacancy.ahead == 0 {
            return Err(Status::invalid_argument("the request asks for no job"));
        }
        Ok(Response::new(LeaseReply { jobs: self.scheduler.lease_jobs(worker, vacancy).await? }))
    }

    async fn heartbeat(&self, request: Request<HeartbeatRequest>) -> Reply<HeartbeatReply> {
        let HeartbeatRequest { worker_key, leases, rates } = request.into_inner();
        let known = self.worker(&worker_key).await?;
        let idle_because = leases.is_empty().then(|| self.scheduler.idle_because(&known)).flatten();
        let worker = known.id;
        let leases = leases.into_iter().filter_map(|held| {
            let step = held.step.chars().filter(|c| !c.is_control()).take(MAX_STEP_CHARS);
            Some((held.lease?, held.progress, step.collect()))
        });
        let scheduler = &self.scheduler;
        Ok(Response::new(HeartbeatReply {
            lost: scheduler
                .heartbeat(Heartbeat { worker, leases: leases.collect(), rates })
                .await?,
            next_heartbeat_ms: scheduler.heartbeat_ms(),
            idle_because: idle_because.unwrap_or_default(),
        }))
    }

    async fn complete(&self, request: Request<CompleteRequest>) -> Reply<CompleteReply> {
        let request = request.into_inner();
        let worker = self.worker(&request.worker_key).await?;
        let (lease, is_lenders) =
            (required(request.lease, "lease")?, !worker.info.lender.is_empty());
        let outcome = required(request.outcome, "outcome")?;
        if is_lenders {
            self.check_lender(&worker.info.lender).await?;
            // It would pass for a job that the coordinator has dropped, which nobody checks.
            required(outcome.kind.as_ref(), "kind of outcome")?;
        }
        let (run, is_sampled) = (lease.run, is_lenders && self.draws_sample(&worker, lease.run));
        let completion = Completion {
            worker: worker.id,
            is_sampled,
            lease,
            outcome: outcome.encode_to_vec(),
            elapsed_us: request.elapsed_us.try_into().unwrap_or(i64::MAX),
        };
        self.failures.lock().expect("never poisoned").remove(&(worker.id, run));
        let reply = self.scheduler.complete(worker.clone(), completion, request.vacancy).await?;
        if is_sampled && reply.accepted {
            self.remember_sample(worker.party(), run);
        }
        Ok(Response::new(reply))
    }

    async fn fail(&self, request: Request<FailRequest>) -> Reply<FailReply> {
        let request = request.get_ref();
        let worker = self.worker(&request.worker_key).await?;
        let lease = required(request.lease.as_ref(), "lease")?;
        let cause = &request.cause[..request.cause.floor_char_boundary(MAX_CAUSE_BYTES)];
        let keeps_failing =
            request.failure() == Failure::Attempt && self.count_failure(worker.id, lease.run);
        self.scheduler
            .store
            .fail(worker.id, lease, request.failure(), cause, keeps_failing)
            .await?;
        if !cause.is_empty() {
            tracing::info!(
                run = lease.run,
                job = lease.job,
                worker = worker.id,
                cause,
                "job failed"
            );
        }
        Ok(Response::new(FailReply {}))
    }

    async fn leave(&self, request: Request<LeaveRequest>) -> Reply<LeaveReply> {
        let worker = self.worker(&request.get_ref().worker_key).await?;
        self.scheduler.store.leave(worker.id).await?;
        self.by_key.lock().expect("never poisoned").remove(&request.get_ref().worker_key);
        tracing::info!(worker = worker.id, name = worker.info.name, "worker left");
        Ok(Response::new(LeaveReply {}))
    }
}
