//! Workers and contributors as JSON.

use plyfleet_proto::v1::{Contributor, Worker};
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
        "sandbox": info.sandbox,
        "lender": Some(info.lender).filter(|name| !name.is_empty()),
        "seconds_silent": worker.silent_ms as f64 / 1000.0,
        "jobs": jobs.collect::<Vec<_>>(),
        "nodes_per_second": rates.nodes_per_second,
        "games_per_minute": rates.games_per_minute,
        "jobs_done": rates.jobs_done,
        "jobs_failed": rates.jobs_failed,
        "last_error": Some(rates.last_error).filter(|error| !error.is_empty()),
    })
}

/// The object that `contributors --json` lists.
pub fn contributor_json(contributor: &Contributor) -> Value {
    let workers = contributor.assignments.iter().map(|it| {
        let run = json!({ "run": it.run, "kind": it.kind, "title": it.title, "owner": it.owner });
        json!({ "name": it.worker, "at_work_on": (it.run > 0).then_some(run) })
    });
    json!({
        "name": contributor.name,
        "games": contributor.games,
        "perft_nodes": contributor.perft_nodes,
        "core_hours": contributor.core_hours,
        "set_aside": Some(&contributor.set_aside).filter(|cause| !cause.is_empty()),
        "workers": workers.collect::<Vec<_>>(),
    })
}
