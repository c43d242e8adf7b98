//! Drives one run: folds its results in job order, plans ahead, and ends it.
//!
//! Each step commits the new jobs together with the state that planned them. After any failure the
//! driver just stops, and the supervisor starts another from the last checkpoint.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use plyfleet_proto::v1::RunStatus;
use tokio::task::{JoinError, spawn_blocking};

use super::{
    Scheduler,
    blame::{Case, Outlook},
    fold::{Fold, JOBS_PER_STEP, Rejection},
    overview::{Overview, RunWorkers},
    spot_checks::SpotChecks,
};
use crate::{
    runs::{self, Inputs, Logic, OpenError},
    store::{Folding, QueueState, Store, StoreError},
};

const JOBS_PER_RECALL: u64 = 64;

/// A run that has had no worker for this long says that it waits for one.
const IDLE_BEFORE_WAITING: Duration = Duration::from_secs(2);

/// How many silent or lost workers a run names.
const MAX_NAMED: usize = 10;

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
        let (spec, state, mut folding) = store.folding(run).await?;
        if folding.epoch != epoch || !folding.status.is_active() {
            return Ok(());
        }
        // What a fold remembers while it takes its jobs in again is not saved.
        if folding.folded_jobs < folding.purged_jobs {
            folding.folded_jobs = 0;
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
    let mut next = 0;
    while next < folding.folded_jobs {
        let end = folding.folded_jobs.min(next + JOBS_PER_RECALL);
        let jobs = store.finished_jobs(folding.run, next..end).await?;
        next += jobs.len() as u64;
        if jobs.is_empty() {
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
    let mut notices = store.listen(&scheduler.holder);
    let (mut last_step, mut last_work) = (Instant::now(), Instant::now());
    let mut last_commit = None::<(Instant, String, String)>;
    let (mut spot_checks, mut job_time) = (SpotChecks::default(), Duration::ZERO);
    loop {
        let overview = scheduler.overview.borrow().clone();
        let mut runs = overview.runs.iter();
        let Some(run_workers) = runs.find(|it| (it.run.id, it.run.epoch) == (run, epoch)) else {
            return Ok(());
        };
        let queue = store.queue_state(&fold.folding).await?;
        if queue.expired > 0 && scheduler.is_past_outage() {
            for name in store.expire_leases(run).await? {
                let lost = &mut fold.folding.lost_workers;
                lost.retain(|known| *known != name);
                lost.insert(0, name);
                lost.truncate(MAX_NAMED);
            }
        }
        // After the queue, so that every result which that shows as finished is seen here too.
        let unsettled =
            match spot_checks.settle(store, &fold.folding, (&overview, run_workers)).await? {
                Some(unsettled) => unsettled,
                None if store.epoch(run).await? == epoch => continue,
                None => return Ok(()),
            };
        let from = fold.folding.folded_jobs;
        let finished_to = queue
            .first
            .into_iter()
            .chain(unsettled.first)
            .fold(fold.folding.planned_jobs, u64::min);
        let jobs = store.finished_jobs(run, from..finished_to.min(from + JOBS_PER_STEP)).await?;
        // A coordinator may have leased it a job before hearing of the purge.
        if let Some(job) = jobs.iter().find(|job| run_workers.has_purged(job.worker)) {
            store.reject(run, job.number, job.worker, "").await?;
            continue;
        }

        let since_last = std::mem::replace(&mut last_step, Instant::now()).elapsed();
        job_time = jobs.last().map_or(job_time, |job| Duration::from_micros(job.elapsed_us));
        let is_working = queue.leased > 0 || !jobs.is_empty();
        if is_working {
            (fold.folding.status, last_work) = (RunStatus::Running, Instant::now());
            fold.folding.elapsed_ms += since_last.as_secs_f64().mul_add(1000.0, 0.5) as i64;
        }
        let (stuck, waiting_for) =
            match outlook(scheduler, run_workers, &queue, &fold.folding).await? {
                Outlook::Ends(ending) if scheduler.is_past_outage() => (Some(ending), None),
                Outlook::Waits(what) if queue.leased == 0 => (None, Some(what)),
                _ if unsettled.waiting_for.is_some() => (None, unsettled.waiting_for),
                _ if last_work.elapsed() > IDLE_BEFORE_WAITING => {
                    (None, overview.rival_of(&run_workers.run))
                }
                _ => (None, None),
            };
        let silent_workers = silent_workers(store, &overview, run).await?;
        let (workers, slots) = (run_workers.clone(), run_workers.slots.iter().sum::<u64>());
        let stepping =
            spawn_blocking(move || (fold.step(&jobs, &workers, &queue, stuck), fold, queue));
        let (mut step, rejection, queue);
        ((step, rejection), fold, queue) = stepping.await.map_err(DriverError::Panic)?;

        let is_active = step.folding.status.is_active();
        if is_active {
            (step.progress.step, step.progress.silent_workers) = (queue.step, silent_workers);
            step.cause = waiting_for.map(|what| format!("waiting for {what}")).unwrap_or_default();
        }
        let has_folded = step.folding.folded_jobs > from;
        let has_changes =
            step.needs.is_some() || step.speed_classes.is_some() || step.replaces_jobs;
        let has_news = has_folded || has_changes || !step.new_jobs.is_empty() || !is_active;
        let is_due = last_commit.as_ref().is_none_or(|(time, cause, activity)| {
            (cause, activity) != (&step.cause, &step.progress.step)
                || is_working && time.elapsed() > scheduler.holder.report_interval() * 9 / 10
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
            last_commit = Some((Instant::now(), step.cause, step.progress.step));
        }
        if let Some(Rejection { job, worker, cause }) = rejection {
            tracing::warn!(run, job, worker, cause, "result rejected");
            store.reject(run, job, worker, &cause).await?;
        }
        if !has_folded || step.folding.folded_jobs >= finished_to && step.dropped.is_none() {
            // A large fleet's results are folded in batches, not one commit each.
            if slots > 32 {
                tokio::time::sleep(Duration::from_millis((slots / 10).clamp(20, 100))).await;
            }
            // So are a local run's, to spare the cores: a third of the queue at a time. The limits keep
            // its workers from running out of jobs, and its verdict from being noticeably late.
            let count = if scheduler.holder.is_local {
                (queue.jobs + step.new_jobs.len() as u64) / 3
            } else {
                1
            };
            let age = Duration::from_millis(step.folding.elapsed_ms as u64);
            let patience = scheduler.holder.report_interval().min(job_time).min(age / 10);
            notices.wait_for_results(run, count, patience).await;
        }
    }
}

/// Gathers what tells whether a run can get any further.
async fn outlook(
    scheduler: &Scheduler,
    workers: &RunWorkers,
    queue: &QueueState,
    folding: &Folding,
) -> Result<Outlook, StoreError> {
    let Scheduler { store, holder, worker_wait, .. } = scheduler;
    let is_struck = queue.most_strikes >= Store::MAX_STRIKES;
    let is_barred = workers.capable.is_empty() && !workers.unfit.is_empty();
    let has_failures = is_struck || is_barred || queue.leased == 0 && workers.run.failed_jobs > 0;
    let case = Case {
        workers,
        worst_job: if has_failures { store.worst_job(folding.run).await? } else { None },
        proven: if is_struck || is_barred {
            store.proven_workers(folding).await?
        } else {
            Vec::new()
        },
        worker_wait: *worker_wait,
        is_local: holder.is_local,
    };
    Ok(match case.outlook() {
        // The results that are in may be all that it needs.
        Outlook::Ends(_) if queue.jobs == 0 => Outlook::GoesOn,
        outlook => outlook,
    })
}

/// The names of those silent workers that hold jobs of the run.
async fn silent_workers(
    store: &Store,
    overview: &Overview,
    run: i64,
) -> Result<Vec<String>, StoreError> {
    let silent: Vec<_> = overview.workers.iter().filter(|worker| worker.is_silent).collect();
    let holders = if !silent.is_empty() { store.lease_holders(run).await? } else { Vec::new() };
    let holding = silent.iter().filter(|worker| holders.contains(&worker.known.id));
    Ok(holding.take(MAX_NAMED).map(|worker| worker.known.info.name.clone()).collect())
}
