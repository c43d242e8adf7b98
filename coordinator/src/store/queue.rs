//! Leases: granting, extending, completing, failing and expiring them.
//!
//! An expired lease keeps its secret until the job is leased again, so a worker that was only
//! out of reach can still deliver.

use std::collections::{HashMap, HashSet};

use plyfleet_proto::{
    random_secret,
    v1::{Failure, Lease, Work, WorkerRates},
};
use prost::Message;
use sqlx::Row;

use super::{ActiveRun, Notice, Result, Store, batches, decode, storable, worker_ids};

/// What a failed attempt costs a job, against one strike for an expired lease: workers also
/// vanish for reasons that have nothing to do with their jobs.
pub(super) const STRIKES_PER_FAILURE: i64 = 4;

/// Beside the bits of speed classes: a job of any class that the fold waits for, or that is not for
/// every worker.
pub(crate) const URGENT: u32 = 1 << 16;

/// A job that nobody holds.
pub(crate) struct Waiting {
    pub(crate) number: u64,
    /// Workers that get it only if they must, and [parties](super::KnownWorker::party) that never do.
    pub(crate) avoid: Vec<i64>,
    pub(crate) failed_on: Vec<i64>,
}

pub(crate) struct Grant {
    pub(crate) worker: i64,
    pub(crate) lease: Lease,
    pub(crate) work: Work,
}

pub(crate) struct Completion {
    pub(crate) worker: i64,
    pub(crate) lease: Lease,
    pub(crate) outcome: Vec<u8>,
    pub(crate) elapsed_us: i64,
    /// The job is to be done again elsewhere.
    pub(crate) is_sampled: bool,
}

pub(crate) struct Heartbeat {
    pub(crate) worker: i64,
    /// Each with its job's progress and step.
    pub(crate) leases: Vec<(Lease, f64, String)>,
    pub(crate) rates: Option<WorkerRates>,
}

impl Store {
    /// The strikes at which a job may end its run: three failures, or twelve expired leases.
    pub(crate) const MAX_STRIKES: i64 = 3 * STRIKES_PER_FAILURE;

    /// Shows `assign` the run's first waiting jobs of the speed classes whose bits are set, and
    /// leases those for which it names a worker. None is shown if the run's needs or its epoch have
    /// changed, since the caller may then not know of a purge.
    pub(crate) async fn lease(
        &self,
        ActiveRun { id: run, needs_text, epoch, .. }: &ActiveRun,
        classes: u32,
        limit: usize,
        lease_ms: i64,
        mut assign: impl FnMut(&Waiting) -> Option<i64>,
    ) -> Result<Vec<Grant>> {
        let (run, mut tx) = (*run, self.begin().await?);
        let select = self.sql(
            "SELECT number, attempt, avoid, (SELECT work FROM jobs
                WHERE jobs.run_id = $1 AND jobs.number = queue.number), failed_on
             FROM queue WHERE run_id = $1 AND deadline_ms IS NULL
                AND ((($3 >> CAST(class AS INTEGER)) & 1) = 1 OR ($3 >> 16) = 1 AND (avoid <> ''
                    OR failed_on <> '' OR number = (SELECT MIN(number) FROM queue WHERE run_id = $1)))
                AND (SELECT needs FROM runs WHERE id = $1 AND epoch = $5) = $4
             ORDER BY number LIMIT $2 {skip_locked}",
        );
        let mut grants = Vec::new();
        let select = select.bind(run).bind(limit as i64).bind(i64::from(classes)).bind(needs_text);
        for row in select.bind(epoch).fetch_all(&mut *tx).await? {
            let waiting = Waiting {
                number: row.try_get::<i64, _>(0)? as u64,
                avoid: worker_ids(&row.try_get::<String, _>(2)?),
                failed_on: worker_ids(&row.try_get::<String, _>(4)?),
            };
            if let Some(worker) = assign(&waiting) {
                let attempt = row.try_get::<i64, _>(1)? as u32 + 1;
                let lease = Lease { run, job: waiting.number, attempt, secret: random_secret() };
                grants.push(Grant { worker, lease, work: decode(row.try_get(3)?)? });
            }
        }
        for batch in batches(&grants) {
            let sql = "UPDATE queue SET attempt = attempt + 1, worker_id = granted.column2,
                    secret = granted.column3, deadline_ms = {now} + $2, progress = 0, step = ''
                 FROM (VALUES {rows}) AS granted WHERE run_id = $1 AND number = granted.column1";
            let mut update = self.sql_rows(sql, 3, batch.len(), 3).bind(run).bind(lease_ms);
            for Grant { worker, lease, .. } in batch {
                update = update.bind(lease.job as i64).bind(worker).bind(&lease.secret);
            }
            update.execute(&mut *tx).await?;
        }
        tx.commit().await?;
        Ok(grants)
    }

    /// Commits results together, and says of each whether the store has it, now or from before.
    pub(crate) async fn complete(&self, completions: &[Completion]) -> Result<Vec<bool>> {
        let mut tx = self.begin().await?;
        let mut attempts = HashMap::new();
        for batch in batches(completions) {
            let sql = "DELETE FROM queue WHERE (run_id, number, worker_id, secret) IN
                    (SELECT column1, column2, column3, column4 FROM (VALUES {rows}) AS held)
                 RETURNING secret, run_id, number, worker_id, attempt";
            let mut delete = self.sql_rows(sql, 1, batch.len(), 4);
            for Completion { worker, lease, .. } in batch {
                delete = delete.bind(lease.run).bind(lease.job as i64);
                delete = delete.bind(worker).bind(storable(&lease.secret));
            }
            for row in delete.fetch_all(&mut *tx).await? {
                let place: (i64, i64, i64) = (row.try_get(1)?, row.try_get(2)?, row.try_get(3)?);
                attempts.insert((row.try_get::<String, _>(0)?, place), row.try_get::<i64, _>(4)?);
            }
        }
        let mut fresh = Vec::new();
        let mut accepted = Vec::new();
        for done in completions {
            let place = (done.lease.run, done.lease.job as i64, done.worker);
            let attempt = attempts.remove(&(done.lease.secret.clone(), place));
            fresh.extend(attempt.map(|attempt| (done, attempt)));
            accepted.push(attempt.is_some());
        }
        for batch in batches(&fresh) {
            let sql =
                "INSERT INTO results (run_id, number, attempt, worker_id, elapsed_us, outcome, sampled)
                 VALUES {rows}";
            let mut insert = self.sql_rows(sql, 1, batch.len(), 7);
            for (done, attempt) in batch {
                insert = insert.bind(done.lease.run).bind(done.lease.job as i64).bind(attempt);
                insert = insert.bind(done.worker).bind(done.elapsed_us).bind(&done.outcome);
                insert = insert.bind(i64::from(done.is_sampled));
            }
            insert.execute(&mut *tx).await?;
        }
        for (done, accepted) in completions.iter().zip(&mut accepted).filter(|(_, new)| !**new) {
            let earlier = self.sql(
                "SELECT 1 FROM results
                 WHERE run_id = $1 AND number = $2 AND attempt = $3 AND worker_id = $4",
            );
            let earlier = earlier.bind(done.lease.run).bind(done.lease.job as i64);
            let earlier = earlier.bind(i64::from(done.lease.attempt)).bind(done.worker);
            *accepted = earlier.fetch_optional(&mut *tx).await?.is_some();
        }
        tx.commit().await?;
        for run in fresh.iter().map(|(done, _)| done.lease.run).collect::<HashSet<_>>() {
            self.notify(Notice::Results(run));
        }
        Ok(accepted)
    }

    /// Marks workers alive, extends the leases that they list, and returns those that each has lost.
    pub(crate) async fn heartbeats(
        &self,
        beats: &[Heartbeat],
        lease_ms: i64,
    ) -> Result<Vec<Vec<Lease>>> {
        let mut tx = self.begin().await?;
        for batch in batches(beats) {
            // One may arrive after its worker has left.
            let sql = "UPDATE workers SET seen_ms = {now}, alive_until_ms = {now} + $1,
                    rates = heard.column2
                 FROM (VALUES {rows}) AS heard WHERE id = heard.column1 AND alive_until_ms > seen_ms";
            let mut alive = self.sql_rows(sql, 2, batch.len(), 2).bind(lease_ms);
            for Heartbeat { worker, rates, .. } in batch {
                alive = alive.bind(worker).bind(rates.as_ref().map(Message::encode_to_vec));
            }
            alive.execute(&mut *tx).await?;
        }
        let leases: Vec<_> = (beats.iter())
            .flat_map(|beat| beat.leases.iter().map(|held| (beat.worker, held)))
            .collect();
        let mut kept = HashSet::<(i64, String)>::new();
        for batch in batches(&leases) {
            let sql = "UPDATE queue SET deadline_ms = {now} + $1, progress = held.column5,
                    step = held.column6
                 FROM (VALUES {rows}) AS held
                 WHERE run_id = held.column1 AND number = held.column2
                    AND worker_id = held.column3 AND secret = held.column4
                 RETURNING worker_id, secret";
            let mut extend = self.sql_rows(sql, 2, batch.len(), 6).bind(lease_ms);
            for (worker, (lease, progress, step)) in batch {
                let progress = if progress.is_nan() { 0.0 } else { progress.clamp(0.0, 1.0) };
                extend = extend.bind(lease.run).bind(lease.job as i64).bind(worker);
                extend = extend.bind(storable(&lease.secret)).bind(progress).bind(storable(step));
            }
            for row in extend.fetch_all(&mut *tx).await? {
                kept.insert((row.try_get(0)?, row.try_get(1)?));
            }
        }
        tx.commit().await?;
        let lost = |beat: &Heartbeat| {
            let leases = beat.leases.iter().map(|(lease, ..)| lease);
            let is_lost = |lease: &&Lease| !kept.contains(&(beat.worker, lease.secret.clone()));
            leases.filter(is_lost).cloned().collect()
        };
        Ok(beats.iter().map(lost).collect())
    }

    /// Returns a leased job to the queue, with what its failure means for the job and the worker.
    /// A worker that `keeps_failing` is left out of the run for a while.
    pub(crate) async fn fail(
        &self,
        worker: i64,
        lease: &Lease,
        failure: Failure,
        cause: &str,
        keeps_failing: bool,
    ) -> Result<()> {
        let mut tx = self.begin().await?;
        let release = self
            .sql(
                "UPDATE queue SET worker_id = NULL, secret = NULL, deadline_ms = NULL,
                    strikes = strikes + $5, cause = CASE WHEN $5 > 0 THEN $6 ELSE cause END,
                    failed_on = CASE WHEN $5 > 0 THEN failed_on || ' ' || worker_id ELSE failed_on END
                 WHERE run_id = $1 AND number = $2 AND worker_id = $3 AND secret = $4",
            )
            .bind(lease.run)
            .bind(lease.job as i64)
            .bind(worker)
            .bind(storable(&lease.secret))
            .bind(if failure == Failure::Attempt { STRIKES_PER_FAILURE } else { 0 })
            .bind(storable(cause));
        let was_held = release.execute(&mut *tx).await?.rows_affected() > 0;
        let is_unfit = was_held
            && (keeps_failing || !matches!(failure, Failure::HandedBack | Failure::Attempt));
        if is_unfit {
            self.mark_unfit(&mut tx, lease.run, worker, failure, cause).await?;
        }
        tx.commit().await?;
        self.notify(if is_unfit { Notice::Fleet } else { Notice::Jobs });
        self.notify(Notice::Results(lease.run));
        Ok(())
    }

    /// Returns the run's expired leases to the queue, and the names of the workers that had them.
    pub(crate) async fn expire_leases(&self, run: i64) -> Result<Vec<String>> {
        let expire = self.sql(
            "UPDATE queue SET deadline_ms = NULL, strikes = strikes + 1,
                expired_on = expired_on || ' ' || worker_id,
                avoid = avoid || ' ' || worker_id
             WHERE run_id = $1 AND deadline_ms < {now}
             RETURNING (SELECT name FROM workers WHERE id = worker_id)",
        );
        let rows = expire.bind(run).fetch_all(&self.writer).await?;
        self.notify(Notice::Jobs);
        rows.iter().map(|row| Ok(row.try_get(0)?)).collect()
    }

    /// The workers that hold leases of a run.
    pub(crate) async fn lease_holders(&self, run: i64) -> Result<Vec<i64>> {
        let select = self.sql(
            "SELECT DISTINCT worker_id FROM queue WHERE run_id = $1 AND deadline_ms IS NOT NULL",
        );
        self.column(select.bind(run)).await
    }

    /// Marks a worker gone, and returns its leases to the queue. That it is alive no longer than it
    /// was seen tells it from one that was lost.
    pub(crate) async fn leave(&self, worker: i64) -> Result<()> {
        let mut tx = self.begin().await?;
        for sql in [
            "UPDATE workers SET seen_ms = {now}, alive_until_ms = {now} WHERE id = $1",
            "UPDATE queue SET worker_id = NULL, secret = NULL, deadline_ms = NULL
             WHERE worker_id = $1",
        ] {
            self.sql(sql).bind(worker).execute(&mut *tx).await?;
        }
        tx.commit().await?;
        self.notify(Notice::Fleet);
        Ok(())
    }
}
