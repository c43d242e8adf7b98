//! What a worker's owner allows it.

use std::{path::PathBuf, time::Duration};

use etcetera::BaseStrategy;

use plyfleet_engine::perft::Kernel;

use crate::Machine;

/// How a worker is to run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Config {
    /// Its name in lists and reports.
    pub name: String,
    /// How many cores it may keep busy.
    pub threads: u32,
    /// The largest perft table. Without it, a table fits its run and the free memory.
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
        }
    }
}
