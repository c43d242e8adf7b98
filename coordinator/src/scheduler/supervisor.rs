//! Watches the store for runs to hold, keeps one driver going for each, and publishes an overview.

use std::{collections::HashMap, sync::Arc};

use plyfleet_proto::v1::RunStatus;
use tokio::task::{AbortHandle, JoinSet};

use super::{Scheduler, driver};
use crate::store::{ActiveRun, Holder, Notice, StoreError, Unfit};

/// The runs and workers of this coordinator's pool, a moment ago.
#[derive(Debug, Default)]
pub(super) struct Overview {
    pub(super) runs: Vec<RunWorkers>,
    pub(super) workers: usize,
}

/// A run, and who can work on it.
#[derive(Clone, Debug)]
pub(super) struct RunWorkers {
    pub(super) run: ActiveRun,
    pub(super) unfit: Vec<Unfit>,
    /// The live workers that can take its jobs.
    pub(super) capable: Vec<i64>,
    /// How many of its jobs they can run at once.
    pub(super) slots: u64,
}

impl RunWorkers {
    pub(super) fn has_purged(&self, worker: i64) -> bool {
        self.unfit.iter().any(|unfit| unfit.worker.id == worker && unfit.failure == Unfit::PURGED)
    }
}

pub(super) async fn supervise(scheduler: Arc<Scheduler>) {
    let mut notices = scheduler.store.listen();
    // Dropping the set, as aborting this task does, ends the drivers.
    let mut tasks = JoinSet::new();
    let mut drivers = HashMap::<(i64, i64), AbortHandle>::new();
    loop {
        match load_overview(&scheduler).await {
            Ok(overview) => {
                let held: Vec<_> = (overview.runs.iter().map(|run_workers| &run_workers.run))
                    .filter(|run| run.holder == scheduler.holder.name)
                    .map(|run| (run.id, run.epoch))
                    .collect();
                scheduler.overview.send_replace(Arc::new(overview));
                while tasks.try_join_next().is_some() {}
                // A driver whose run has moved on stops by itself, at its next checkpoint.
                drivers.retain(|_, driver| !driver.is_finished());
                for (run, epoch) in held {
                    let drive = || tasks.spawn(driver::drive(scheduler.clone(), run, epoch));
                    drivers.entry((run, epoch)).or_insert_with(drive);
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
        let renew_below = if run.holder == holder.name { Holder::HOLD_MS - 1000 } else { 0 };
        run.hold_left_ms < renew_below
    };
    if runs.iter().any(needs_holding) {
        store.hold_runs(holder).await?;
        runs = store.active_runs(holder).await?;
    }
    for run in runs.extract_if(.., |run| run.is_out_of_time).collect::<Vec<_>>() {
        store.stop_run(run.id, RunStatus::Paused, "it reached its --max-time").await?;
    }
    let unfit = store.unfit_workers(holder.pool()).await?;
    let workers = store.live_workers(holder.pool()).await?;
    let with_workers = |run: ActiveRun| {
        let unfit: Vec<_> = unfit.iter().filter(|unfit| unfit.run == run.id).cloned().collect();
        let capable: Vec<_> = (workers.iter())
            .filter(|worker| run.needs.are_met_by(&worker.info))
            .filter(|worker| !unfit.iter().any(|unfit| unfit.bars(worker)))
            .collect();
        let slots = capable.iter().map(|worker| u64::from(worker.info.threads / run.needs.cores));
        let slots = slots.sum();
        RunWorkers { capable: capable.iter().map(|worker| worker.id).collect(), slots, unfit, run }
    };
    Ok(Overview { runs: runs.into_iter().map(with_workers).collect(), workers: workers.len() })
}
