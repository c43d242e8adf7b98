//! Watches the store: holds runs, opens those whose turn it is, keeps one driver going for each, and
//! publishes the overview.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
    time::{Duration, Instant},
};

use plyfleet_proto::v1::RunStatus;
use tokio::task::{AbortHandle, JoinSet};

use super::{Scheduler, driver, overview::Overview};
use crate::store::{ActiveRun, Departed, Holder, LiveWorker, Notice, StoreError};

const OUT_OF_TIME: &str = "it reached its --max-time";

pub(super) async fn supervise(scheduler: Arc<Scheduler>) {
    let mut notices = scheduler.store.listen(&scheduler.holder);
    // Dropping the set, as aborting this task does, ends the drivers.
    let mut tasks = JoinSet::new();
    let mut drivers = HashMap::<(i64, i64), AbortHandle>::new();
    loop {
        let began = Instant::now();
        match load_overview(&scheduler).await {
            Ok(overview) => {
                let held: Vec<_> = (overview.runs.iter().map(|run_workers| &run_workers.run))
                    .filter(|run| run.holder == scheduler.holder.name)
                    .map(|run| (run.id, run.epoch))
                    .collect();
                let is_large = overview.workers.len() > 100;
                scheduler.overview.send_replace(Arc::new(overview));
                while tasks.try_join_next().is_some() {}
                // A driver whose run has moved on stops by itself, at its next checkpoint.
                drivers.retain(|_, driver| !driver.is_finished());
                for (run, epoch) in held {
                    let drive = || tasks.spawn(driver::drive(scheduler.clone(), run, epoch));
                    drivers.entry((run, epoch)).or_insert_with(drive);
                }
                // Each of thousands of workers that join would otherwise have all of them read.
                if is_large {
                    tokio::time::sleep((4 * began.elapsed()).min(Duration::from_secs(1))).await;
                }
            }
            Err(error) => scheduler.store_failed(&error),
        }
        notices.wait(&[Notice::Fleet]).await;
    }
}

async fn load_overview(scheduler: &Scheduler) -> Result<Overview, StoreError> {
    let Scheduler { store, holder, .. } = scheduler;
    let mut runs = store.active_runs(holder).await?;
    let needs_holding = |run: &ActiveRun| {
        // While a run is at work, its checkpoints mostly do this.
        let renew_after = holder.report_interval().as_millis() as i64;
        let renew_below = if run.holder == holder.name { Holder::HOLD_MS - renew_after } else { 0 };
        run.hold_left_ms < renew_below
    };
    if runs.iter().any(needs_holding) {
        store.hold_runs(holder).await?;
        runs = store.active_runs(holder).await?;
    }
    for run in runs.extract_if(.., |run| run.is_out_of_time).collect::<Vec<_>>() {
        store.stop_run(run.id, RunStatus::Paused, OUT_OF_TIME, None).await?;
    }
    let unfit = store.unfit_workers().await?;
    let before = scheduler.overview.borrow().clone();
    // Without runs nobody is waited for, and those that have gone are only logged.
    let within = if runs.is_empty() { Duration::from_secs(5) } else { scheduler.worker_wait };
    let (workers, departed) = store.pool_workers(holder.pool(), &before.workers, within).await?;
    log_changes(&before.workers, &workers, &departed);
    let mut overview = Overview::new(runs, workers, &departed, &unfit);
    if !holder.is_local {
        let parked = take_turns(scheduler, &overview).await?;
        overview.runs.retain(|it| !parked.contains(&it.run.id));
    }
    Ok(overview)
}

/// Opens the runs whose turn it is, and returns those that it has parked.
async fn take_turns(scheduler: &Scheduler, overview: &Overview) -> Result<Vec<i64>, StoreError> {
    let Scheduler { store, holder, .. } = scheduler;
    let (parked_needs, mut parked_now) = (store.parked_needs().await?, Vec::new());
    if !parked_needs.is_empty() {
        for run in store.parked_out_of_time().await? {
            store.stop_run(run, RunStatus::Paused, OUT_OF_TIME, None).await?;
        }
    }
    let open_needs = overview.runs.iter().map(|it| &it.run.needs_text);
    let all_needs: BTreeSet<_> = open_needs.chain(&parked_needs).collect();
    for text in all_needs {
        let open_runs =
            overview.open_runs(&serde_json::from_str(text).map_err(StoreError::damaged)?);
        let parked = match parked_needs.contains(text) {
            true => store.first_parked(text, open_runs).await?,
            false => Vec::new(),
        };
        let (to_park, to_open) = overview.turns(text, open_runs, &parked);
        for run in to_park.into_iter().filter(|run| run.holder == holder.name) {
            store.park(run, "waiting for the runs ahead of it").await?;
            parked_now.push(run.id);
        }
        for run in to_open {
            store.unpark(run, holder).await?;
        }
    }
    Ok(parked_now)
}

/// Logs the workers that have fallen silent or were lost. The live ones are in the order of their ids.
fn log_changes(before: &[LiveWorker], now: &[LiveWorker], departed: &[Departed]) {
    for worker in before {
        let (id, name) = (worker.known.id, &worker.known.info.name);
        match now.binary_search_by_key(&id, |it| it.known.id).map(|place| now[place].is_silent) {
            Ok(true) if !worker.is_silent => tracing::warn!(worker = id, name, "worker silent"),
            Ok(false) if worker.is_silent => tracing::info!(worker = id, name, "worker back"),
            Err(_) if departed.iter().any(|it| it.is_lost && it.known.id == id) => {
                tracing::warn!(worker = id, name, "worker lost");
            }
            _ => {}
        }
    }
}
