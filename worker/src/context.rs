//! What a running job of any kind can reach: the worker's resources, and its own stop flag.

use std::{
    sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    time::Duration,
};

use plyfleet_proto::{Connection, v1::Failure};
use tokio::runtime::Handle;

use crate::{Config, cpu_lock::CpuLock, job_error::JobError};

/// What all of a worker's jobs share.
pub(crate) struct Resources {
    pub(crate) config: Config,
    pub(crate) cpu_lock: CpuLock,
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
            cpu_lock: CpuLock::default(),
            connection: connection.with_patience(Duration::MAX),
            runtime: Handle::current(),
            nodes: 0.into(),
            games: 0.into(),
        }
    }
}

/// What a running job shares with the lease loop.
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

/// One job's view of the worker.
pub(crate) struct Context<'a> {
    pub(crate) run: i64,
    pub(crate) control: &'a Control,
    pub(crate) resources: &'a Resources,
}

impl Context<'_> {
    pub(crate) fn is_stopped(&self) -> bool {
        self.control.stop.load(Relaxed)
    }

    pub(crate) fn check_stop(&self) -> Result<(), JobError> {
        if self.is_stopped() { Err(JobError::Stopped) } else { Ok(()) }
    }

    /// An artifact, checked against its name.
    pub(crate) fn download(&self, sha256: &str) -> Result<Vec<u8>, JobError> {
        let stopped = async {
            while !self.is_stopped() {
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
