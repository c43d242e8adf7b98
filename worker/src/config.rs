//! What a worker's owner allows it.

use std::{path::PathBuf, time::Duration};

use etcetera::BaseStrategy;

use plyfleet_engine::perft::Kernel;
use plyfleet_proto::v1::Bounds;

use crate::Machine;

/// How a worker is to run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Config {
    /// Its name in lists and reports.
    pub name: String,
    /// How many cores it may keep busy.
    pub threads: u32,
    /// The largest perft table, and the largest `Hash` of the built-in engine. Without it, a perft
    /// table fits its run and the free memory.
    pub hash_bytes: Option<u64>,
    /// The kernel for runs that name none.
    pub kernel: Kernel,
    /// Whether it may start programs other than plyfleet.
    pub allow_external: bool,
    /// Where it keeps fetched files and built engines.
    pub cache_folder: PathBuf,
    /// How much it keeps there, beyond what is in use.
    pub cache_bytes: u64,
    /// It leaves after this long without a job.
    pub exit_when_idle: Option<Duration>,
    /// With this, it confines the programs that it starts.
    pub sandbox: Option<Sandbox>,
    /// The memory for all of its jobs. With a sandbox, the default is three quarters of the machine's.
    pub memory_bytes: Option<u64>,
    /// The disk for a run's files, for a build, and for a scratch folder. With a sandbox, the default
    /// is 4 GiB.
    pub disk_bytes: Option<u64>,
    /// If there are any, it builds only what it fetches from these addresses or from below them.
    pub repositories: Vec<String>,
}

/// What a confined program may do beyond the least.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sandbox {
    /// Files and folders that it may read and execute.
    pub readable: Vec<PathBuf>,
    /// The processes of one engine. A build may have four more for each thread.
    pub processes: u32,
}

/// No more files, and 64 processes.
impl Default for Sandbox {
    fn default() -> Self {
        Self { readable: Vec::new(), processes: 64 }
    }
}

impl Config {
    /// Fills in the bounds that a sandbox cannot do without.
    pub(crate) fn with_default_bounds(mut self) -> Self {
        if self.sandbox.is_some() {
            self.memory_bytes.get_or_insert_with(|| Machine::detect().memory_bytes / 4 * 3);
            self.disk_bytes.get_or_insert(4 << 30);
        }
        self
    }

    /// Cuts the size of a perft table, or of all rows, down to the bound on memory.
    pub(crate) fn within_memory(&self, bytes: u64) -> u64 {
        // The rest is for the worker itself.
        bytes.min(self.memory_bytes.map_or(u64::MAX, |bound| bound / 4 * 3))
    }

    pub(crate) fn bounds(&self) -> Bounds {
        Bounds {
            memory_bytes: self.memory_bytes.unwrap_or(0),
            hash_bytes: self.hash_bytes,
            disk_bytes: self.disk_bytes.unwrap_or(0),
            repositories: self.repositories.clone(),
        }
    }
}

/// Every core that the process may use, the best kernel, and only built-in code.
impl Default for Config {
    fn default() -> Self {
        let caches = etcetera::choose_base_strategy()
            .map_or_else(|_| std::env::temp_dir(), |base| base.cache_dir());
        Self {
            name: format!("{}-{}", Machine::host_name(), std::process::id()),
            threads: Machine::cores(),
            hash_bytes: None,
            kernel: Kernel::best(),
            allow_external: false,
            cache_folder: caches.join("plyfleet"),
            cache_bytes: 4 << 30,
            exit_when_idle: None,
            sandbox: None,
            memory_bytes: None,
            disk_bytes: None,
            repositories: Vec::new(),
        }
    }
}
