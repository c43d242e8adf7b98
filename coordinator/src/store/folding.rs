//! What a run's fold reads and writes: finished jobs in, new jobs and a checkpoint out.

use std::ops::Range;

use plyfleet_proto::v1::{Failure, FinishedJob, Progress, RunSpec, RunStatus};
use prost::Message;
use sqlx::{Row, any::AnyRow};

use super::{Notice, Result, Store, batches, decode, runs::read_status, storable};
use crate::{report::Listing, runs::NewJob};

/// Where a run's fold stands.
#[derive(Clone, Debug)]
pub(crate) struct Folding {
    pub(crate) run: i64,
    pub(crate) epoch: i64,
    pub(crate) status: RunStatus,
    pub(crate) planned_jobs: u64,
    pub(crate) folded_jobs: u64,
    pub(crate) elapsed_ms: i64,
}

pub(crate) struct Checkpoint {
    pub(crate) folding: Folding,
    /// The last of the planned jobs.
    pub(crate) new_jobs: Vec<NewJob>,
    pub(crate) state: String,
    pub(crate) details: String,
    pub(crate) listing: Option<Listing>,
    pub(crate) progress: Progress,
    pub(crate) cause: String,
    pub(crate) bad_input: bool,
}

/// A run's jobs that have no result.
#[derive(Debug)]
pub(crate) struct QueueState {
    pub(crate) jobs: u64,
    pub(crate) leased: u64,
    pub(crate) expired: u64,
    /// Every job before this one is finished.
    pub(crate) first: Option<u64>,
    pub(crate) most_strikes: i64,
    /// What one of the leased jobs is doing to get ready; empty if none is.
    pub(crate) step: String,
}

impl Store {
    /// A run's spec and saved state, and where its fold stands.
    pub(crate) async fn folding(&self, run: i64) -> Result<(RunSpec, Option<String>, Folding)> {
        let select = self.sql(
            "SELECT spec, checkpoint, epoch, status, planned_jobs, folded_jobs, elapsed_ms
             FROM runs WHERE id = $1",
        );
        let row = select.bind(run).fetch_one(&self.readers).await?;
        let folding = Folding {
            run,
            epoch: row.try_get("epoch")?,
            status: read_status(&row)?,
            planned_jobs: row.try_get::<i64, _>("planned_jobs")? as u64,
            folded_jobs: row.try_get::<i64, _>("folded_jobs")? as u64,
            elapsed_ms: row.try_get("elapsed_ms")?,
        };
        Ok((decode(row.try_get("spec")?)?, row.try_get("checkpoint")?, folding))
    }

    pub(crate) async fn queue_state(&self, folding: &Folding) -> Result<QueueState> {
        let select = self.sql(
            "SELECT COUNT(*), COUNT(deadline_ms), COUNT(CASE WHEN deadline_ms < {now} THEN 1 END),
                COALESCE(MIN(number), -1), COALESCE(MAX(strikes), 0),
                COALESCE(MAX(CASE WHEN deadline_ms IS NOT NULL THEN step END), '')
             FROM queue WHERE run_id = $1 AND number >= $2",
        );
        let select = select.bind(folding.run).bind(folding.folded_jobs as i64);
        let row = select.fetch_one(&self.readers).await?;
        Ok(QueueState {
            jobs: row.try_get::<i64, _>(0)? as u64,
            leased: row.try_get::<i64, _>(1)? as u64,
            expired: row.try_get::<i64, _>(2)? as u64,
            first: row.try_get::<i64, _>(3)?.try_into().ok(),
            most_strikes: row.try_get(4)?,
            step: row.try_get(5)?,
        })
    }

    /// The number of the job that has failed most, and its last failure.
    pub(crate) async fn worst_job(&self, run: i64) -> Result<Option<(i64, String)>> {
        let select = self
            .sql("SELECT number, cause FROM queue WHERE run_id = $1 ORDER BY strikes DESC LIMIT 1");
        let row = select.bind(run).fetch_optional(&self.readers).await?;
        row.map(|row| Ok((row.try_get(0)?, row.try_get(1)?))).transpose()
    }

    /// The jobs in `numbers`, in order, up to the first that has no good result.
    pub(crate) async fn finished_jobs(
        &self,
        run: i64,
        numbers: Range<u64>,
    ) -> Result<Vec<FinishedJob>> {
        if numbers.is_empty() {
            return Ok(Vec::new());
        }
        let select = self.sql(
            "SELECT results.number, size, work, note, outcome, worker_id, name, elapsed_us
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

    /// Commits a step of the fold. Returns false, having written nothing, if the run was steered or
    /// taken over since the fold began.
    pub(crate) async fn checkpoint(&self, step: &Checkpoint) -> Result<bool> {
        let folding = &step.folding;
        let mut tx = self.begin().await?;
        let update = self
            .sql(
                "UPDATE runs SET status = $3, cause = $4, bad_input = $5, planned_jobs = $6,
                    folded_jobs = $7, elapsed_ms = $8, progress = $9, details = $10,
                    checkpoint = $11, changed_ms = {now}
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
            .bind(&step.state);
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
        let first = folding.planned_jobs as i64 - step.new_jobs.len() as i64;
        let mut numbers = first..;
        for batch in batches(&step.new_jobs) {
            let mut insert = self.sql_rows("INSERT INTO jobs VALUES {rows}", 1, batch.len(), 6);
            for (job, number) in batch.iter().zip(&mut numbers) {
                let avoid: Vec<_> = job.avoid.iter().map(i64::to_string).collect();
                insert = insert.bind(folding.run).bind(number).bind(job.size as i64);
                insert = insert.bind(avoid.join(" ")).bind(job.work.encode_to_vec());
                insert = insert.bind(&job.note);
            }
            insert.execute(&mut *tx).await?;
        }
        if !folding.status.is_active() {
            self.close_run(&mut tx, folding.run).await?;
        } else if !step.new_jobs.is_empty() {
            let enqueue = self.sql(
                "INSERT INTO queue (run_id, number, avoid)
                 SELECT run_id, number, avoid FROM jobs WHERE run_id = $1 AND number >= $2",
            );
            enqueue.bind(folding.run).bind(first).execute(&mut *tx).await?;
        }
        tx.commit().await?;
        self.notify(Notice::Report(folding.run));
        if !folding.status.is_active() {
            self.notify(Notice::Fleet);
        } else if !step.new_jobs.is_empty() {
            self.notify(Notice::Jobs);
        }
        Ok(true)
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
    })
}
