//! A worker as JSON.

use plyfleet_proto::v1::Worker;
use serde_json::{Value, json};

/// The object that `workers --json` lists.
pub fn worker_json(worker: &Worker) -> Value {
    let info = worker.info.clone().unwrap_or_default();
    let rates = worker.rates.clone().unwrap_or_default();
    let jobs = worker.jobs.iter();
    let jobs = jobs.map(|job| json!({ "run": job.run, "job": job.job, "progress": job.progress }));
    json!({
        "name": info.name,
        "state": worker.state().word(),
        "version": info.version,
        "platform": info.platform,
        "cpu": info.cpu,
        "kernel": info.kernels.first(),
        "threads": info.threads,
        "memory_bytes": info.memory_bytes,
        "allow_external": info.allow_external,
        "seconds_silent": worker.silent_ms as f64 / 1000.0,
        "jobs": jobs.collect::<Vec<_>>(),
        "nodes_per_second": rates.nodes_per_second,
        "games_per_minute": rates.games_per_minute,
        "jobs_done": rates.jobs_done,
        "jobs_failed": rates.jobs_failed,
        "last_error": Some(rates.last_error).filter(|error| !error.is_empty()),
    })
}
