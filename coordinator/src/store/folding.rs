//! What a run's fold reads and writes: finished jobs in, new jobs and a checkpoint out.

use std::{collections::BTreeMap, ops::Range};

use plyfleet_proto::v1::{Failure, FinishedJob, Progress, RunSpec, RunStatus};
use prost::Message;
use sqlx::{Row, any::AnyRow};

use super::{
    Credit, Holder, Notice, Result, Store, Tx, batches, decode,
    runs::read_status,
    storable, worker_ids,
    workers::{KnownWorker, read_known},
};
use crate::{
    report::Listing,
    runs::{CLASSES, NewJob},
};

/// Where a run's fold stands.
#[derive(Clone, Debug, Default)]
pub(crate) struct Folding {
    pub(crate) run: i64,
    pub(crate) epoch: i64,
    pub(crate) status: RunStatus,
    pub(crate) planned_jobs: u64,
    pub(crate) folded_jobs: u64,
    /// The jobs before this one were planned before the last purge.
    pub(crate) purged_jobs: u64,
    pub(crate) elapsed_ms: i64,
    /// The latest workers whose leases have expired.
    pub(crate) lost_workers: Vec<String>,
}

pub(crate) struct Checkpoint {
    pub(crate) folding: Folding,
    /// The last of the planned jobs.
    pub(crate) new_jobs: Vec<NewJob>,
    /// Jobs were stored under their numbers or later ones, and no longer belong to the run.
    pub(crate) replaces_jobs: bool,
    /// The unfinished jobs before this one are not wanted. The worker is named in their place.
    pub(crate) dropped: Option<(u64, i64)>,
    /// By contributor, what the jobs that it has folded add.
    pub(crate) credits: BTreeMap<String, Credit>,
    /// The run is folded again from its start.
    pub(crate) replaces_credits: bool,
    /// What has changed, as it is stored.
    pub(crate) needs: Option<String>,
    pub(crate) speed_classes: Option<String>,
    pub(crate) state: String,
    pub(crate) details: String,
    pub(crate) listing: Option<Listing>,
    pub(crate) progress: Progress,
    pub(crate) cause: String,
    pub(crate) bad_input: bool,
}

/// A run's jobs that have no result.
#[derive(Debug, Default)]
pub(crate) struct QueueState {
    pub(crate) jobs: u64,
    /// The same for each speed class.
    pub(crate) by_class: [u64; CLASSES],
    pub(crate) leased: u64,
    pub(crate) expired: u64,
    /// Every job before this one is finished.
    pub(crate) first: Option<u64>,
    pub(crate) most_strikes: i64,
    /// What one of the leased jobs is doing to get ready; empty if none is.
    pub(crate) step: String,
}

/// The job of a run that has failed most.
#[derive(Debug, Default)]
pub(crate) struct FailingJob {
    pub(crate) number: i64,
    /// How often a worker has said that it failed, the latest cause, and those workers.
    pub(crate) failures: i64,
    pub(crate) cause: String,
    pub(crate) failed_on: Vec<i64>,
    /// Its worker, for each time that one went silent.
    pub(crate) expired_on: Vec<i64>,
}

/// The most that one read of results holds, unless its first job alone is larger.
const MAX_READ_BYTES: i64 = 4 << 20;

impl Store {
    /// A run's spec and saved state, and where its fold stands.
    pub(crate) async fn folding(&self, run: i64) -> Result<(RunSpec, Option<String>, Folding)> {
        let select = self.sql(
            "SELECT spec, checkpoint, epoch, status, planned_jobs, folded_jobs, purged_jobs, elapsed_ms,
                progress
             FROM runs WHERE id = $1",
        );
        let row = select.bind(run).fetch_one(&self.readers).await?;
        let progress =
            row.try_get::<Option<_>, _>("progress")?.map(decode::<Progress>).transpose()?;
        let folding = Folding {
            lost_workers: progress.unwrap_or_default().lost_workers,
            purged_jobs: row.try_get::<i64, _>("purged_jobs")? as u64,
            run,
            epoch: row.try_get("epoch")?,
            status: read_status(&row)?,
            planned_jobs: row.try_get::<i64, _>("planned_jobs")? as u64,
            folded_jobs: row.try_get::<i64, _>("folded_jobs")? as u64,
            elapsed_ms: row.try_get("elapsed_ms")?,
        };
        Ok((decode(row.try_get("spec")?)?, row.try_get("checkpoint")?, folding))
    }

    pub(crate) async fn epoch(&self, run: i64) -> Result<i64> {
        let select = self.sql("SELECT epoch FROM runs WHERE id = $1").bind(run);
        Ok(select.fetch_one(&self.readers).await?.try_get(0)?)
    }

    pub(crate) async fn queue_state(&self, folding: &Folding) -> Result<QueueState> {
        let select = self.sql(
            "SELECT COUNT(*), COUNT(deadline_ms), COUNT(CASE WHEN deadline_ms < {now} THEN 1 END),
                COALESCE(MIN(number), -1), COALESCE(MAX(strikes), 0),
                COALESCE(MAX(CASE WHEN deadline_ms IS NOT NULL THEN step END), ''), class
             FROM queue WHERE run_id = $1 AND number >= $2 GROUP BY class",
        );
        let select = select.bind(folding.run).bind(folding.folded_jobs as i64);
        let mut state = QueueState::default();
        for row in select.fetch_all(&self.readers).await? {
            let count = |column| row.try_get::<i64, _>(column).map(|count| count as u64);
            state.jobs += count(0)?;
            state.by_class[(count(6)? as usize).min(CLASSES - 1)] += count(0)?;
            state.leased += count(1)?;
            state.expired += count(2)?;
            state.first = state.first.into_iter().chain([count(3)?]).min();
            state.most_strikes = state.most_strikes.max(row.try_get(4)?);
            state.step = state.step.max(row.try_get(5)?);
        }
        Ok(state)
    }

    pub(crate) async fn worst_job(&self, run: i64) -> Result<Option<FailingJob>> {
        let select = self.sql(
            "SELECT number, strikes, cause, failed_on, expired_on FROM queue
             WHERE run_id = $1 ORDER BY strikes DESC, failed_on DESC, number LIMIT 1",
        );
        let Some(row) = select.bind(run).fetch_optional(&self.readers).await? else {
            return Ok(None);
        };
        let expired_on = worker_ids(&row.try_get::<String, _>(4)?);
        Ok(Some(FailingJob {
            number: row.try_get(0)?,
            failures: (row.try_get::<i64, _>(1)? - expired_on.len() as i64)
                / super::queue::STRIKES_PER_FAILURE,
            expired_on,
            cause: row.try_get(2)?,
            failed_on: worker_ids(&row.try_get::<String, _>(3)?),
        }))
    }

    /// The workers that have lately delivered results of a run.
    pub(crate) async fn proven_workers(&self, folding: &Folding) -> Result<Vec<KnownWorker>> {
        let select = self.sql(
            "SELECT id, info FROM workers WHERE id IN
                (SELECT worker_id FROM results WHERE run_id = $1 AND number >= $2 AND void = 0)",
        );
        let select = select.bind(folding.run).bind(folding.folded_jobs as i64 - 10_000);
        select.fetch_all(&self.readers).await?.iter().map(read_known).collect()
    }

    /// The first jobs in `numbers`, in order: as many as fit a few megabytes, up to the first that
    /// has no good result.
    pub(crate) async fn finished_jobs(
        &self,
        run: i64,
        mut numbers: Range<u64>,
    ) -> Result<Vec<FinishedJob>> {
        if numbers.end > numbers.start + 1 {
            let select = self.sql(
                "SELECT results.number, CAST(length(work) + length(note) + length(outcome) AS BIGINT)
                 FROM results
                 JOIN jobs ON jobs.run_id = results.run_id AND jobs.number = results.number
                 WHERE results.run_id = $1 AND results.number >= $2 AND results.number < $3
                    AND void = 0
                 ORDER BY results.number",
            );
            let select = select.bind(run).bind(numbers.start as i64).bind(numbers.end as i64);
            let mut bytes = 0;
            for row in select.fetch_all(&self.readers).await? {
                bytes += row.try_get::<i64, _>(1)?;
                if bytes > MAX_READ_BYTES {
                    numbers.end = (row.try_get::<i64, _>(0)? as u64).max(numbers.start + 1);
                    break;
                }
            }
        }
        if numbers.is_empty() {
            return Ok(Vec::new());
        }
        let select = self.sql(
            "SELECT results.number, size, work, note, outcome, worker_id, name, elapsed_us, contributor
             FROM results
             JOIN jobs ON jobs.run_id = results.run_id AND jobs.number = results.number
             JOIN workers ON workers.id = worker_id
             WHERE results.run_id = $1 AND results.number >= $2 AND results.number < $3
                AND void = 0
             ORDER BY results.number, attempt",
        );
        let select = select.bind(run).bind(numbers.start as i64).bind(numbers.end as i64);
        let mut jobs = Vec::new();
        for row in select.fetch_all(&self.readers).await? {
            if row.try_get::<i64, _>(0)? as u64 == numbers.start + jobs.len() as u64 {
                jobs.push(read_finished(&row)?);
            }
        }
        Ok(jobs)
    }

    /// Commits a step of the fold, and renews the hold. Returns false, having written nothing, if the
    /// run was steered or taken over since the fold began.
    pub(crate) async fn checkpoint(&self, step: &Checkpoint) -> Result<bool> {
        let folding = &step.folding;
        let mut tx = self.begin().await?;
        let update = self
            .sql(
                "UPDATE runs SET status = $3, cause = $4, bad_input = $5, planned_jobs = $6,
                    folded_jobs = $7, elapsed_ms = $8, progress = $9, details = $10,
                    checkpoint = $11, changed_ms = {now}, needs = COALESCE($12, needs),
                    speed_classes = COALESCE($13, speed_classes), purged_jobs = $14,
                    held_until_ms = {now} + $15
                 WHERE id = $1 AND epoch = $2",
            )
            .bind(folding.run)
            .bind(folding.epoch)
            .bind(folding.status.word())
            .bind(storable(&step.cause))
            .bind(i64::from(step.bad_input))
            .bind(folding.planned_jobs as i64)
            .bind(folding.folded_jobs as i64)
            .bind(folding.elapsed_ms)
            .bind(step.progress.encode_to_vec())
            .bind(&step.details)
            .bind(&step.state)
            .bind(&step.needs)
            .bind(&step.speed_classes)
            .bind(folding.purged_jobs as i64)
            .bind(Holder::HOLD_MS);
        if update.execute(&mut *tx).await?.rows_affected() == 0 {
            return Ok(false);
        }
        if let Some(Listing { title, search }) = &step.listing {
            let relist = self.sql(
                "UPDATE runs SET title = $2, search = search || $3
                 WHERE id = $1 AND replace(search, $3, '') = search",
            );
            let search = storable(&format!(" {search}").to_lowercase());
            relist.bind(folding.run).bind(storable(title)).bind(search).execute(&mut *tx).await?;
        }
        self.change_jobs(&mut tx, step).await?;
        self.add_credits(&mut tx, step).await?;
        if !folding.status.is_active() {
            self.close_run(&mut tx, folding.run).await?;
        }
        tx.commit().await?;
        self.notify(Notice::Report(folding.run));
        if !folding.status.is_active() || step.needs.is_some() || step.speed_classes.is_some() {
            self.notify(Notice::Fleet);
        } else if !step.new_jobs.is_empty() {
            self.notify(Notice::Jobs);
        }
        Ok(true)
    }

    /// Stores and queues a step's new jobs, and removes those that it does not want.
    async fn change_jobs(&self, tx: &mut Tx, step: &Checkpoint) -> Result<()> {
        let run = step.folding.run;
        let first = step.folding.planned_jobs as i64 - step.new_jobs.len() as i64;
        if step.replaces_jobs {
            for sql in [
                "DELETE FROM queue WHERE run_id = $1 AND number >= $2",
                "DELETE FROM results WHERE run_id = $1 AND number >= $2",
                "DELETE FROM jobs WHERE run_id = $1 AND number >= $2",
            ] {
                self.sql(sql).long().bind(run).bind(first).execute(&mut **tx).await?;
            }
        }
        if let Some((end, worker)) = step.dropped {
            let drop = self.sql(
                "DELETE FROM queue WHERE run_id = $1 AND number < $2 RETURNING number, attempt",
            );
            // An empty result for each keeps the run's jobs without a gap.
            let rows = drop.bind(run).bind(end as i64).fetch_all(&mut **tx).await?;
            for batch in batches(&rows) {
                let sql = "INSERT INTO results (run_id, number, attempt, worker_id, elapsed_us, outcome) VALUES {rows}";
                let mut insert = self.sql_rows(sql, 1, batch.len(), 6);
                for row in batch {
                    insert = insert
                        .bind(run)
                        .bind(row.try_get::<i64, _>(0)?)
                        .bind(row.try_get::<i64, _>(1)? + 1);
                    insert = insert.bind(worker).bind(0i64).bind(Vec::<u8>::new());
                }
                insert.execute(&mut **tx).await?;
            }
        }
        let listed = |ids: &[i64]| ids.iter().map(i64::to_string).collect::<Vec<_>>().join(" ");
        let mut numbers = first..;
        for batch in batches(&step.new_jobs) {
            let mut store = self.sql_rows("INSERT INTO jobs VALUES {rows}", 1, batch.len(), 7);
            let sql = "INSERT INTO queue (run_id, number, avoid, failed_on, class) VALUES {rows}";
            let mut enqueue = self.sql_rows(sql, 1, batch.len(), 5);
            for (job, number) in batch.iter().zip(&mut numbers) {
                store = store.bind(run).bind(number).bind(job.size as i64).bind(listed(&job.avoid));
                store = store
                    .bind(job.work.encode_to_vec())
                    .bind(&job.note)
                    .bind(listed(&job.failed_on));
                enqueue = enqueue.bind(run).bind(number).bind(listed(&job.avoid));
                enqueue = enqueue.bind(listed(&job.failed_on)).bind(job.class as i64);
            }
            store.execute(&mut **tx).await?;
            enqueue.execute(&mut **tx).await?;
        }
        Ok(())
    }

    /// Ends a run that cannot be folded at all, and keeps its last checkpoint.
    pub(crate) async fn abandon(
        &self,
        folding: &Folding,
        cause: &str,
        bad_input: bool,
    ) -> Result<()> {
        let mut tx = self.begin().await?;
        let update = self.sql(
            "UPDATE runs SET status = 'error', cause = $3, bad_input = $4, changed_ms = {now}
             WHERE id = $1 AND epoch = $2",
        );
        let update = update.bind(folding.run).bind(folding.epoch).bind(storable(cause));
        if update.bind(i64::from(bad_input)).execute(&mut *tx).await?.rows_affected() > 0 {
            self.close_run(&mut tx, folding.run).await?;
        }
        tx.commit().await?;
        self.notify(Notice::Fleet);
        Ok(())
    }

    /// Voids a result that cannot be true, bars its worker from the run, and queues the job again.
    pub(crate) async fn reject(&self, run: i64, job: u64, worker: i64, cause: &str) -> Result<()> {
        let mut tx = self.begin().await?;
        // Commands requeue too; the run's row keeps the two apart.
        self.sql("SELECT id FROM runs WHERE id = $1 {lock}").bind(run).execute(&mut *tx).await?;
        let void = self.sql("UPDATE results SET void = 1 WHERE run_id = $1 AND number = $2");
        void.bind(run).bind(job as i64).execute(&mut *tx).await?;
        self.mark_unfit(&mut tx, run, worker, Failure::UnfitWorker, cause).await?;
        self.requeue_unfinished(&mut tx, run).await?;
        tx.commit().await?;
        self.notify(Notice::Fleet);
        Ok(())
    }
}

fn read_finished(row: &AnyRow) -> Result<FinishedJob> {
    Ok(FinishedJob {
        number: row.try_get::<i64, _>(0)? as u64,
        size: row.try_get::<i64, _>(1)? as u64,
        work: Some(decode(row.try_get(2)?)?),
        note: row.try_get(3)?,
        outcome: Some(decode(row.try_get(4)?)?),
        worker: row.try_get(5)?,
        worker_name: row.try_get(6)?,
        elapsed_us: row.try_get::<i64, _>(7)? as u64,
        contributor: row.try_get(8)?,
    })
}
