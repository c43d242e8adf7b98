//! Drives one run: folds its results in job order, plans ahead, and ends it.
//!
//! Each step commits the new jobs together with the state that planned them. After any failure the
//! driver just stops, and the supervisor starts another from the last checkpoint.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use plyfleet_proto::v1::{Failure, RunStatus};
use tokio::task::{JoinError, spawn_blocking};

use super::{
    Scheduler,
    fold::{Fold, JOBS_PER_STEP, Rejection},
    supervisor::RunWorkers,
};
use crate::{
    runs::{self, Ending, Inputs, Logic, OpenError},
    store::{Folding, Notice, QueueState, Store, StoreError, Unfit},
};

const JOBS_PER_RECALL: usize = 64;

enum DriverError {
    Store(StoreError),
    /// The run's own files or state are unusable.
    BadInput(OpenError),
    Panic(JoinError),
}

impl From<StoreError> for DriverError {
    fn from(error: StoreError) -> Self {
        Self::Store(error)
    }
}

pub(super) async fn drive(scheduler: Arc<Scheduler>, run: i64, epoch: i64) {
    let store = &scheduler.store;
    let driven = async {
        let (spec, state, folding) = store.folding(run).await?;
        if folding.epoch != epoch || !folding.status.is_active() {
            return Ok(());
        }
        let folded = async {
            let mut inputs = Inputs::new();
            for sha256 in runs::outline(&spec).map_err(DriverError::BadInput)?.reads {
                let missing = || DriverError::BadInput(OpenError::MissingArtifact(sha256.clone()));
                inputs.insert(sha256.clone(), store.artifact(&sha256).await?.ok_or_else(missing)?);
            }
            let open = spawn_blocking(move || runs::open(&spec, state.as_deref(), inputs));
            let mut logic =
                open.await.map_err(DriverError::Panic)?.map_err(DriverError::BadInput)?;
            if folding.folded_jobs == 0 {
                logic.rewind();
            } else if logic.needs_recall() {
                logic = recall(store, logic, &folding).await?;
            }
            keep_folding(&scheduler, Fold::new(logic, folding.clone())).await
        };
        match folded.await {
            Ok(()) => Ok(()),
            Err(DriverError::Store(error)) => Err(error),
            Err(DriverError::BadInput(cause)) => {
                store.abandon(&folding, &cause.to_string(), true).await
            }
            Err(DriverError::Panic(panic)) => {
                store.abandon(&folding, &format!("a fault in plyfleet: {panic}"), false).await
            }
        }
    };
    if let Err(error) = driven.await {
        scheduler.store_failed(&error);
    }
}

/// Shows a run's logic the jobs that it had folded before it was saved.
async fn recall(
    store: &Store,
    mut logic: Box<dyn Logic>,
    folding: &Folding,
) -> Result<Box<dyn Logic>, DriverError> {
    for first in (0..folding.folded_jobs).step_by(JOBS_PER_RECALL) {
        let end = folding.folded_jobs.min(first + JOBS_PER_RECALL as u64);
        let jobs = store.finished_jobs(folding.run, first..end).await?;
        let next = first + jobs.len() as u64;
        if next < end {
            // If a purge took it, the epoch has moved on and this ends nothing.
            return Err(DriverError::BadInput(OpenError::MissingResult(next)));
        }
        let recalling = spawn_blocking(move || {
            jobs.iter().for_each(|job| logic.recall(job));
            logic
        });
        logic = recalling.await.map_err(DriverError::Panic)?;
    }
    Ok(logic)
}

async fn keep_folding(scheduler: &Scheduler, mut fold: Fold) -> Result<(), DriverError> {
    let store = &scheduler.store;
    let (run, epoch) = (fold.folding.run, fold.folding.epoch);
    let mut notices = store.listen();
    let mut last_step = Instant::now();
    let mut last_commit = None::<(Instant, String)>;
    loop {
        let overview = scheduler.overview.borrow().clone();
        let mut runs = overview.runs.iter();
        let Some(run_workers) = runs.find(|it| (it.run.id, it.run.epoch) == (run, epoch)) else {
            return Ok(());
        };
        let queue = store.queue_state(&fold.folding).await?;
        if queue.expired > 0 && scheduler.is_past_outage() {
            store.expire_leases(run).await?;
        }
        let from = fold.folding.folded_jobs;
        let finished_to = queue.first.unwrap_or(fold.folding.planned_jobs);
        let jobs = store.finished_jobs(run, from..finished_to.min(from + JOBS_PER_STEP)).await?;
        // A coordinator may have leased it a job before hearing of the purge.
        if let Some(job) = jobs.iter().find(|job| run_workers.has_purged(job.worker)) {
            store.reject(run, job.number, job.worker, "").await?;
            continue;
        }

        let since_last = std::mem::replace(&mut last_step, Instant::now()).elapsed();
        let is_working = queue.leased > 0 || !jobs.is_empty();
        if is_working {
            fold.folding.status = RunStatus::Running;
            fold.folding.elapsed_ms += since_last.as_secs_f64().mul_add(1000.0, 0.5) as i64;
        }
        let stuck = ending_if_stuck(scheduler, run_workers, &queue).await?;
        let (slots, queued) = (run_workers.slots.max(1), queue.jobs);
        let stepping = spawn_blocking(move || (fold.step(&jobs, slots, queued, stuck), fold));
        let (mut step, rejection);
        ((step, rejection), fold) = stepping.await.map_err(DriverError::Panic)?;

        let is_active = step.folding.status.is_active();
        if is_active {
            step.progress.step = queue.step;
        }
        if is_active && run_workers.capable.is_empty() {
            step.cause = format!("waiting for {}", run_workers.run.needs.describe());
        }
        let has_news = step.folding.folded_jobs > from || !step.new_jobs.is_empty() || !is_active;
        let is_due = last_commit.as_ref().is_none_or(|(time, cause)| {
            *cause != step.cause || is_working && time.elapsed() > Duration::from_millis(900)
        });
        if has_news || is_due {
            if !store.checkpoint(&step).await? {
                return Ok(());
            }
            scheduler.store_recovered();
            if !is_active {
                tracing::info!(run, status = step.folding.status.word(), "run ended");
                return Ok(());
            }
            last_commit = Some((Instant::now(), step.cause));
        }
        if let Some(Rejection { job, worker, cause }) = rejection {
            tracing::warn!(run, job, worker, cause, "result rejected");
            store.reject(run, job, worker, &cause).await?;
        }
        if step.folding.folded_jobs - from < JOBS_PER_STEP {
            // A large fleet's results are folded in batches, not one commit each.
            if slots > 32 {
                tokio::time::sleep(Duration::from_millis((slots / 10).clamp(20, 100))).await;
            }
            notices.wait(&[Notice::Results(run), Notice::Fleet]).await;
        }
    }
}

/// The ending of a run that cannot get any further.
async fn ending_if_stuck(
    scheduler: &Scheduler,
    run_workers: &RunWorkers,
    queue: &QueueState,
) -> Result<Option<Ending>, StoreError> {
    if queue.most_strikes >= Store::MAX_STRIKES {
        let worst = scheduler.store.worst_job(run_workers.run.id).await?;
        return Ok(
            worst.map(|(job, cause)| Ending::error(format!("job {job} keeps failing: {cause}")))
        );
    }
    if queue.jobs == 0 || !run_workers.capable.is_empty() || !scheduler.is_past_outage() {
        return Ok(None);
    }
    let Some(unfit) = run_workers.unfit.iter().max_by_key(|unfit| unfit.failure) else {
        return Ok(None);
    };
    let cause = if scheduler.holder.is_local && run_workers.unfit.len() == 1 {
        unfit.cause.clone()
    } else {
        format!("no worker can run this; on {}: {}", unfit.worker.info.name, unfit.cause)
    };
    Ok(match unfit.failure {
        // The run waits for another worker.
        Unfit::PURGED => None,
        Failure::BadInput => Some(Ending::bad_input(cause)),
        Failure::BadRevision => Some(Ending { cause, ..RunStatus::Failed.into() }),
        Failure::Attempt | Failure::UnfitWorker => Some(Ending::error(cause)),
    })
}
