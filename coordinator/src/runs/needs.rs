//! What a worker must have to be offered a run.

use plyfleet_proto::v1::WorkerInfo;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Needs {
    /// For each job; at least 1.
    pub(crate) cores: u32,
    pub(crate) memory_bytes: u64,
    /// Its jobs start programs other than plyfleet.
    pub(crate) external: bool,
    pub(crate) platform: Option<String>,
    pub(crate) kernel: Option<String>,
}

impl Default for Needs {
    fn default() -> Self {
        Self { cores: 1, memory_bytes: 0, external: false, platform: None, kernel: None }
    }
}

impl Needs {
    pub(crate) fn are_met_by(&self, worker: &WorkerInfo) -> bool {
        worker.threads >= self.cores
            && worker.memory_bytes >= self.memory_bytes
            && (worker.allow_external || !self.external)
            && self.platform.as_ref().is_none_or(|platform| *platform == worker.platform)
            && self.kernel.as_ref().is_none_or(|kernel| worker.kernels.contains(kernel))
    }

    /// Such as "a worker with 4 threads, --allow-external".
    pub(crate) fn describe(&self) -> String {
        let wishes = [
            (self.cores > 1).then(|| format!("{} threads", self.cores)),
            (self.memory_bytes > 0).then(|| format!("{} MiB of memory", self.memory_bytes >> 20)),
            self.external.then(|| "--allow-external".to_owned()),
            self.platform.as_ref().map(|platform| format!("the platform {platform}")),
            self.kernel.as_ref().map(|kernel| format!("the {kernel} kernel")),
        ];
        match wishes.into_iter().flatten().collect::<Vec<_>>().join(", ") {
            wishes if wishes.is_empty() => "a worker".to_owned(),
            wishes => format!("a worker with {wishes}"),
        }
    }
}
