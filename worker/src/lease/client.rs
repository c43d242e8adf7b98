//! A worker's calls to its coordinator. Each is repeated for as long as no coordinator answers.

use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use plyfleet_proto::{
    Connection, Wire, is_transient, random_secret, rpc,
    v1::{
        CompleteRequest, FailRequest, Failure, HeartbeatReply, HeartbeatRequest, Lease,
        LeaseRequest, LeasedJob, LeaveRequest, Outcome, RegisterRequest, Vacancy, WorkerInfo,
    },
};
use tonic::{Code, Response, Status};

use crate::job_error::JobError;

#[derive(Clone)]
pub(super) struct CoordinatorClient {
    connection: Connection,
    registration: Arc<RegisterRequest>,
    last_warning: Arc<Mutex<Option<Instant>>>,
}

impl CoordinatorClient {
    pub(super) fn new(connection: &Connection, info: WorkerInfo) -> Self {
        Self {
            connection: connection.with_patience(Duration::from_secs(3)),
            registration: Arc::new(RegisterRequest {
                worker_key: random_secret(),
                info: Some(info),
            }),
            last_warning: Arc::default(),
        }
    }

    fn key(&self) -> String {
        self.registration.worker_key.clone()
    }

    pub(super) async fn register(&self) -> Result<(), Status> {
        let request = (*self.registration).clone();
        self.retry(request, |wire, it| async move { wire.jobs().register(it).await })
            .await
            .map(drop)
    }

    pub(super) async fn lease(self, vacancy: Vacancy) -> Result<Vec<LeasedJob>, Status> {
        let request = LeaseRequest { worker_key: self.key(), vacancy: Some(vacancy) };
        Ok(self.call(request, |wire, it| async move { wire.jobs().lease(it).await }).await?.jobs)
    }

    /// Tries only briefly: the next heartbeat will have a fresher list.
    pub(super) async fn heartbeat(self, request: HeartbeatRequest) -> Option<HeartbeatReply> {
        let request = HeartbeatRequest { worker_key: self.key(), ..request };
        let connection = self.connection.with_patience(Duration::ZERO);
        rpc!(connection, jobs.heartbeat(request)).await.ok()
    }

    /// Delivers a job's result or failure. The reply to a result may bring jobs for `vacancy`.
    pub(super) async fn deliver(
        &self,
        lease: Lease,
        result: Result<Outcome, JobError>,
        elapsed: Duration,
        vacancy: Option<Vacancy>,
    ) -> Result<Vec<LeasedJob>, Status> {
        let (failure, cause) = match result {
            Ok(outcome) => {
                let request = CompleteRequest {
                    worker_key: self.key(),
                    lease: Some(lease.clone()),
                    outcome: Some(outcome),
                    elapsed_us: elapsed.as_micros() as u64,
                    vacancy,
                };
                match self
                    .call(request, |wire, it| async move { wire.jobs().complete(it).await })
                    .await
                {
                    Err(refusal) if refusal.code() == Code::OutOfRange => {
                        (Failure::Attempt, format!("its result was refused: {}", refusal.message()))
                    }
                    reply => return reply.map(|reply| reply.jobs),
                }
            }
            Err(JobError::Stopped) => (Failure::HandedBack, String::new()),
            Err(JobError::Failed(failure, cause)) => (failure, cause),
        };
        let request = FailRequest {
            worker_key: self.key(),
            lease: Some(lease),
            failure: failure.into(),
            cause,
        };
        self.call(request, |wire, it| async move { wire.jobs().fail(it).await }).await?;
        Ok(Vec::new())
    }

    /// If this call is lost, the leases expire instead.
    pub(super) async fn leave(&self) {
        let connection = self.connection.with_patience(Duration::ZERO);
        rpc!(connection, jobs.leave(LeaveRequest { worker_key: self.key() })).await.ok();
    }

    /// Registers again where the coordinator has come back with another store or pool.
    async fn call<M: Clone, T, F>(
        &self,
        message: M,
        rpc: impl Fn(Wire, M) -> F,
    ) -> Result<T, Status>
    where
        F: Future<Output = Result<Response<T>, Status>>,
    {
        loop {
            match self.retry(message.clone(), &rpc).await {
                Err(status) if status.code() == Code::NotFound => self.register().await?,
                reply => return reply,
            }
        }
    }

    async fn retry<M: Clone, T, F>(
        &self,
        message: M,
        rpc: impl Fn(Wire, M) -> F,
    ) -> Result<T, Status>
    where
        F: Future<Output = Result<Response<T>, Status>>,
    {
        loop {
            match self.connection.call(message.clone(), &rpc).await {
                Err(status) if is_transient(&status) => self.warn(&status),
                reply => return reply,
            }
            tokio::time::sleep(Duration::from_millis(500)).await;
        }
    }

    fn warn(&self, status: &Status) {
        let mut last = self.last_warning.lock().expect("never poisoned");
        if last.is_none_or(|last| last.elapsed() > Duration::from_secs(30)) {
            tracing::warn!("{}; still trying", status.message());
            *last = Some(Instant::now());
        }
    }
}
