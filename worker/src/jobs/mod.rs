//! The kinds of job. Each runs on a plain thread of its own, off the async runtime.

mod count;
mod games;
mod probe;
mod tables;

use std::{
    sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    time::Duration,
};

use plyfleet_proto::{
    Connection,
    v1::{Failure, Outcome, Work, outcome, work},
};

use tokio::runtime::Handle;

use crate::{Config, build};
pub(crate) use games::{bad_input, refusal};

/// What all of a worker's jobs share.
pub(crate) struct Resources {
    pub(crate) config: Config,
    pub(crate) tables: tables::Tables,
    pub(crate) workshop: build::Workshop,
    connection: Connection,
    runtime: Handle,
    /// What was done since the last heartbeat.
    pub(crate) nodes: AtomicU64,
    pub(crate) games: AtomicU64,
}

impl Resources {
    pub(crate) fn new(config: Config, connection: &Connection) -> Self {
        Self {
            config,
            tables: <_>::default(),
            workshop: <_>::default(),
            connection: connection.with_patience(Duration::MAX),
            runtime: Handle::current(),
            nodes: 0.into(),
            games: 0.into(),
        }
    }
}

/// The link between a running job and the lease loop.
#[derive(Debug, Default)]
pub(crate) struct Control {
    /// The job is no longer wanted, and should return [`JobError::Stopped`] within moments.
    pub(crate) stop: AtomicBool,
    progress: AtomicU64,
}

impl Control {
    pub(crate) fn set_progress(&self, done: usize, of: usize) {
        self.progress.store((done as f64 / of.max(1) as f64).to_bits(), Relaxed);
    }

    pub(crate) fn progress(&self) -> f64 {
        f64::from_bits(self.progress.load(Relaxed))
    }
}

pub(crate) struct Context<'a> {
    pub(crate) run: i64,
    pub(crate) control: &'a Control,
    pub(crate) resources: &'a Resources,
}

impl Context<'_> {
    pub(crate) fn check_stop(&self) -> Result<(), JobError> {
        if self.control.stop.load(Relaxed) { Err(JobError::Stopped) } else { Ok(()) }
    }

    /// An artifact, checked against its name.
    pub(crate) fn download(&self, sha256: &str) -> Result<Vec<u8>, JobError> {
        let stopped = async {
            while self.check_stop().is_ok() {
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        };
        self.resources.runtime.block_on(async {
            tokio::select! {
                bytes = self.resources.connection.download(sha256) => {
                    bytes.map_err(|status| JobError::Failed(Failure::Attempt, status.message().into()))
                }
                () = stopped => Err(JobError::Stopped),
            }
        })
    }
}

#[derive(Clone, Debug)]
pub(crate) enum JobError {
    Stopped,
    Failed(Failure, String),
}

/// Runs jobs on one thread, one after another. It is dropped once the thread has been idle for some
/// seconds, and after a panic.
#[derive(Default)]
pub(crate) struct Runner {
    table: Option<games::Table>,
    stand: Option<probe::Stand>,
}

impl Runner {
    pub(crate) fn run(&mut self, work: &Work, context: &Context) -> Result<Outcome, JobError> {
        let kind = match &work.kind {
            Some(work::Kind::Count(work)) => outcome::Kind::Count(count::run(work, context)?),
            Some(work::Kind::Games(work)) => {
                outcome::Kind::Games(games::run(work, &mut self.table, context)?)
            }
            Some(work::Kind::Probe(work)) => {
                outcome::Kind::Probe(probe::run(work, &mut self.stand, context)?)
            }
            Some(work::Kind::Build(work)) => outcome::Kind::Build(build::run(work, context)?),
            None => {
                let cause = "this worker does not know that kind of job; upgrade it";
                return Err(JobError::Failed(Failure::UnfitWorker, cause.into()));
            }
        };
        Ok(Outcome { kind: Some(kind) })
    }
}
