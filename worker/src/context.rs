//! What a running job of any kind can reach: the worker's resources, and its own stop flag.

use std::{
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use plyfleet_proto::{Connection, sha256_hex, v1::Failure};
use tokio::runtime::Handle;

use crate::{
    Config,
    cpu_lock::CpuLock,
    job_error::{JobError, bad_input},
};

/// What all of a worker's jobs share.
pub(crate) struct Resources {
    pub(crate) config: Config,
    pub(crate) cpu_lock: CpuLock,
    artifacts: Artifacts,
    /// What was done since the last heartbeat.
    pub(crate) nodes: AtomicU64,
    pub(crate) games: AtomicU64,
}

enum Artifacts {
    Coordinator(Connection, Handle),
    Given(Vec<Vec<u8>>),
}

impl Resources {
    pub(crate) fn new(config: Config, connection: &Connection) -> Self {
        let connection = connection.with_patience(Duration::MAX);
        Self::with(config, Artifacts::Coordinator(connection, Handle::current()))
    }

    /// For work without a coordinator, on these artifacts.
    pub(crate) fn offline(config: Config, files: Vec<Vec<u8>>) -> Self {
        Self::with(config, Artifacts::Given(files))
    }

    fn with(config: Config, artifacts: Artifacts) -> Self {
        Self { config, cpu_lock: CpuLock::default(), artifacts, nodes: 0.into(), games: 0.into() }
    }
}

/// What a running job shares with the lease loop.
#[derive(Debug, Default)]
pub(crate) struct Control {
    /// The job is no longer wanted, and should return [`JobError::Stopped`] within moments.
    pub(crate) stop: AtomicBool,
    progress: AtomicU64,
    step: Mutex<String>,
}

impl Control {
    /// Tells the run's user what the job does until `action` returns.
    pub(crate) fn during<T>(&self, step: String, action: impl FnOnce() -> T) -> T {
        let swap = |step| {
            std::mem::replace(&mut *self.step.lock().unwrap_or_else(PoisonError::into_inner), step)
        };
        let before = swap(step);
        let result = action();
        swap(before);
        result
    }

    pub(crate) fn step(&self) -> String {
        self.step.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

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
        let (connection, runtime) = match &self.resources.artifacts {
            Artifacts::Coordinator(connection, runtime) => (connection, runtime),
            Artifacts::Given(files) => {
                let file = files.iter().find(|file| sha256_hex(file) == sha256);
                return file
                    .cloned()
                    .ok_or_else(|| bad_input(format!("there is no artifact {sha256}")));
            }
        };
        let stopped = async {
            while !self.is_stopped() {
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        };
        runtime.block_on(async {
            tokio::select! {
                bytes = connection.download(sha256) => {
                    bytes.map_err(|status| JobError::Failed(Failure::Attempt, status.message().into()))
                }
                () = stopped => Err(JobError::Stopped),
            }
        })
    }
}
