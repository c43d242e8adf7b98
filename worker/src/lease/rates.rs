//! What a worker tells the coordinator about its own speed.

use std::{sync::atomic::Ordering::Relaxed, time::Instant};

use plyfleet_proto::v1::WorkerRates;

use crate::{context::Resources, job_error::JobError};

/// The time constant with which older work loses its weight in the rates.
const DECAY_SECONDS: f64 = 30.0;

const MAX_ERROR_CHARS: usize = 300;

pub(super) struct RateMeter {
    reported: WorkerRates,
    since: Instant,
    /// Decaying sums of seconds, nodes and games.
    sums: [f64; 3],
}

impl RateMeter {
    pub(super) fn new() -> Self {
        Self { reported: WorkerRates::default(), since: Instant::now(), sums: [0.0; 3] }
    }

    pub(super) fn add_job<T>(&mut self, result: &Result<T, JobError>) {
        match result {
            Ok(_) => self.reported.jobs_done += 1,
            Err(JobError::Stopped) => {}
            Err(JobError::Failed(_, cause)) => {
                self.reported.jobs_failed += 1;
                let first_line = cause.lines().next().unwrap_or_default();
                self.reported.last_error = first_line.chars().take(MAX_ERROR_CHARS).collect();
            }
        }
    }

    pub(super) fn measure(&mut self, resources: &Resources, is_busy: bool) -> WorkerRates {
        let seconds = std::mem::replace(&mut self.since, Instant::now()).elapsed().as_secs_f64();
        let [nodes, games] = [&resources.nodes, &resources.games].map(|done| done.swap(0, Relaxed));
        let decay = if is_busy { (-seconds / DECAY_SECONDS).exp() } else { 0.0 };
        for (sum, new) in self.sums.iter_mut().zip([seconds, nodes as f64, games as f64]) {
            *sum = *sum * decay + new;
        }
        let [seconds, nodes, games] = self.sums;
        self.reported.nodes_per_second = nodes / seconds.max(1e-3);
        self.reported.games_per_minute = 60.0 * games / seconds.max(1e-3);
        self.reported.clone()
    }
}
