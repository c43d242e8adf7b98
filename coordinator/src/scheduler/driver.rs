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
    supervisor::Staffing,
};
use crate::{
    runs::{self, Ending, Inputs, Logic},
    store::{Folding, Notice, QueueState, Store, StoreError, Unfit},
};

const JOBS_PER_RECALL: usize = 64;

enum Halt {
    Store(StoreError),
    /// The run's own files or state are unusable.
    BadInput(String),
    Panic(JoinError),
}

impl From<StoreError> for Halt {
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
            for sha256 in runs::outline(&spec).map_err(Halt::BadInput)?.reads {
                let missing = || Halt::BadInput(format!("artifact {sha256} is not in the store"));
                inputs.insert(sha256.clone(), store.artifact(&sha256).await?.ok_or_else(missing)?);
            }
            let open = spawn_blocking(move || runs::open(&spec, state.as_deref(), inputs));
            let mut logic = open.await.map_err(Halt::Panic)?.map_err(Halt::BadInput)?;
            if folding.folded_jobs == 0 {
                logic.rewind();
            } else if logic.needs_recall() {
                logic = recall(store, logic, &folding).await?;
            }
            keep_folding(&scheduler, Fold::new(logic, folding.clone())).await
        };
        match folded.await {
            Ok(()) => Ok(()),
            Err(Halt::Store(error)) => Err(error),
            Err(Halt::BadInput(cause)) => store.abandon(&folding, &cause, true).await,
            Err(Halt::Panic(panic)) => {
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
) -> Result<Box<dyn Logic>, Halt> {
    for first in (0..folding.folded_jobs).step_by(JOBS_PER_RECALL) {
        let end = folding.folded_jobs.min(first + JOBS_PER_RECALL as u64);
        let jobs = store.finished_jobs(folding.run, first..end).await?;
        let next = first + jobs.len() as u64;
        if next < end {
            // If a purge took it, the epoch has moved on and this ends nothing.
            return Err(Halt::BadInput(format!("the result of job {next} is not in the store")));
        }
        let recalling = spawn_blocking(move || {
            jobs.iter().for_each(|job| logic.recall(job));
            logic
        });
        logic = recalling.await.map_err(Halt::Panic)?;
    }
    Ok(logic)
}

async fn keep_folding(scheduler: &Scheduler, mut fold: Fold) -> Result<(), Halt> {
    let store = &scheduler.store;
    let (run, epoch) = (fold.folding.run, fold.folding.epoch);
    let mut notices = store.listen();
    let mut last_step = Instant::now();
    let mut last_commit = None::<(Instant, String)>;
    loop {
        let overview = scheduler.overview.borrow().clone();
        let mut runs = overview.runs.iter();
        let Some(staffing) = runs.find(|it| (it.run.id, it.run.epoch) == (run, epoch)) else {
            return Ok(());
        };
        let queue = store.queue_state(&fold.folding).await?;
        if queue.expired > 0 && scheduler.is_calm() {
            store.expire_leases(run).await?;
        }
        let from = fold.folding.folded_jobs;
        let finished_to = queue.first.unwrap_or(fold.folding.planned_jobs);
        let jobs = store.finished_jobs(run, from..finished_to.min(from + JOBS_PER_STEP)).await?;
        // A coordinator may have leased it a job before hearing of the purge.
        if let Some(job) = jobs.iter().find(|job| staffing.has_purged(job.worker)) {
            store.reject(run, job.number, job.worker, "").await?;
            continue;
        }

        let since_last = std::mem::replace(&mut last_step, Instant::now()).elapsed();
        let is_working = queue.leased > 0 || !jobs.is_empty();
        if is_working {
            fold.folding.status = RunStatus::Running;
            fold.folding.elapsed_ms += since_last.as_secs_f64().mul_add(1000.0, 0.5) as i64;
        }
        let stuck = dead_end(scheduler, staffing, &queue).await?;
        let (slots, queued) = (staffing.slots.max(1), queue.jobs);
        let stepping = spawn_blocking(move || (fold.step(&jobs, slots, queued, stuck), fold));
        let (mut step, rejection);
        ((step, rejection), fold) = stepping.await.map_err(Halt::Panic)?;

        let is_active = step.folding.status.is_active();
        if is_active && staffing.capable.is_empty() {
            step.cause = format!("waiting for {}", staffing.run.needs.describe());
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
async fn dead_end(
    scheduler: &Scheduler,
    staffing: &Staffing,
    queue: &QueueState,
) -> Result<Option<Ending>, StoreError> {
    if queue.most_strikes >= Store::MAX_STRIKES {
        let worst = scheduler.store.worst_job(staffing.run.id).await?;
        return Ok(
            worst.map(|(job, cause)| Ending::error(format!("job {job} keeps failing: {cause}")))
        );
    }
    if queue.jobs == 0 || !staffing.capable.is_empty() || !scheduler.is_calm() {
        return Ok(None);
    }
    let Some(unfit) = staffing.unfit.iter().max_by_key(|unfit| unfit.failure) else {
        return Ok(None);
    };
    let cause = if scheduler.holder.is_local && staffing.unfit.len() == 1 {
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
