//! A worker whose every call the test decides.

use plyfleet_engine::{
    Board, PackedBoard,
    perft::{Counter, RowGraph},
};
use plyfleet_proto::{
    Connection, PROTOCOL, random_secret, rpc,
    v1::{
        CompleteReply, CompleteRequest, CountOutcome, FailRequest, Failure, HeartbeatRequest,
        HeldLease, Lease, LeaseRequest, LeasedJob, Outcome, RegisterRequest, Vacancy, WorkerInfo,
        outcome, work,
    },
};
use tonic::Status;

const ONE_CORE: Option<Vacancy> = Some(Vacancy { idle_cores: 1, ahead: 0, last_run: 0 });

pub(crate) struct ScriptedWorker {
    connection: Connection,
    key: String,
}

pub(crate) fn info(name: &str) -> WorkerInfo {
    WorkerInfo { name: name.into(), protocol: PROTOCOL, threads: 1, ..WorkerInfo::default() }
}

/// The result of a counting job, with `error` added to each count; or for rows, to their paths.
pub(crate) fn count(job: &LeasedJob, error: u128) -> Outcome {
    let Some(work::Kind::Count(work)) = &job.work.as_ref().unwrap().kind else {
        panic!("not a counting job");
    };
    let count = |(packed, &depth)| {
        (Counter::new().count(&Board::unpack(packed).unwrap(), depth).unwrap() + error).to_string()
    };
    let mut counts: Vec<_> =
        work.positions.chunks(PackedBoard::LEN).zip(&work.depths).map(count).collect();
    if let Some(rows) = &work.rows {
        let graph = RowGraph::parse(&Board::unpack(&rows.root).unwrap(), rows.depth, &rows.levels);
        let sums = Counter::new().rows(&graph.unwrap(), 64 << 20).total(false).unwrap();
        counts = vec![sums.stats.nodes.to_string(), (sums.paths + error).to_string()];
    }
    Outcome { kind: Some(outcome::Kind::Count(CountOutcome { counts, ..<_>::default() })) }
}

impl ScriptedWorker {
    pub(crate) async fn join(connection: &Connection, info: WorkerInfo) -> Result<Self, Status> {
        let key = random_secret();
        let request = RegisterRequest { worker_key: key.clone(), info: Some(info) };
        rpc!(connection, jobs.register(request)).await?;
        Ok(Self { connection: connection.clone(), key })
    }

    pub(crate) async fn lease(&self) -> LeasedJob {
        loop {
            let request = LeaseRequest { worker_key: self.key.clone(), vacancy: ONE_CORE };
            if let Some(job) = rpc!(self.connection, jobs.lease(request)).await.unwrap().jobs.pop()
            {
                return job;
            }
        }
    }

    /// Whether the result was accepted.
    pub(crate) async fn complete(
        &self,
        job: &LeasedJob,
        outcome: Outcome,
        elapsed_us: u64,
    ) -> bool {
        self.hand_in(job, outcome, elapsed_us, None).await.accepted
    }

    /// Asks for the next job in the same call, as a real worker does.
    pub(crate) async fn complete_and_ask(
        &self,
        job: &LeasedJob,
        outcome: Outcome,
        elapsed_us: u64,
    ) -> CompleteReply {
        self.hand_in(job, outcome, elapsed_us, ONE_CORE).await
    }

    async fn hand_in(
        &self,
        job: &LeasedJob,
        outcome: Outcome,
        elapsed_us: u64,
        vacancy: Option<Vacancy>,
    ) -> CompleteReply {
        let (worker_key, lease) = (self.key.clone(), job.lease.clone());
        let request =
            CompleteRequest { worker_key, lease, outcome: Some(outcome), elapsed_us, vacancy };
        rpc!(self.connection, jobs.complete(request)).await.unwrap()
    }

    pub(crate) async fn fail(&self, job: &LeasedJob, failure: Failure, cause: &str) {
        let (worker_key, lease) = (self.key.clone(), job.lease.clone());
        let request =
            FailRequest { worker_key, lease, failure: failure.into(), cause: cause.into() };
        rpc!(self.connection, jobs.fail(request)).await.unwrap();
    }

    /// The leases that it has lost.
    pub(crate) async fn heartbeat(&self, jobs: &[&LeasedJob]) -> Vec<Lease> {
        let leases = jobs.iter().map(|job| HeldLease {
            lease: job.lease.clone(),
            progress: 0.5,
            ..<_>::default()
        });
        let request = HeartbeatRequest {
            worker_key: self.key.clone(),
            leases: leases.collect(),
            rates: None,
        };
        rpc!(self.connection, jobs.heartbeat(request)).await.unwrap().lost
    }
}
