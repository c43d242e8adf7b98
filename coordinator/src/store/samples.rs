//! The sampled results of lenders, and the repeats that check them.

use plyfleet_proto::v1::{Outcome, Work};
use sqlx::{Row, any::AnyRow};

use super::{
    Folding, Notice, Result, Store, Waiting, decode, worker_ids,
    workers::{KnownWorker, read_known},
};

/// A job that has a sampled result.
pub(crate) struct Sample {
    pub(crate) number: u64,
    /// Its repeat, while that has no result.
    pub(crate) queued: Option<Waiting>,
    pub(crate) is_leased: bool,
}

pub(crate) struct SampledResult {
    pub(crate) worker: KnownWorker,
    pub(crate) outcome: Outcome,
    /// The coordinator has put it in place of a result.
    pub(crate) is_empty: bool,
}

impl Store {
    /// Those that are not folded, in order. A job stays one when its sampled result is voided, since
    /// the repeats may differ among themselves.
    pub(crate) async fn samples(&self, folding: &Folding) -> Result<Vec<Sample>> {
        let select = self.sql(
            "SELECT DISTINCT results.number, avoid, failed_on, COALESCE(deadline_ms, 0) FROM results
             LEFT JOIN queue ON queue.run_id = results.run_id AND queue.number = results.number
             WHERE results.run_id = $1 AND results.number >= $2 AND sampled = 1
                AND EXISTS (SELECT 1 FROM results AS good
                    WHERE good.run_id = $1 AND good.number = results.number AND good.void = 0)
             ORDER BY results.number",
        );
        let read = |row: &AnyRow| {
            let number = row.try_get::<i64, _>(0)? as u64;
            let lists =
                row.try_get::<Option<String>, _>(1)?.zip(row.try_get::<Option<String>, _>(2)?);
            let queued = lists.map(|(avoid, failed_on)| Waiting {
                number,
                avoid: worker_ids(&avoid),
                failed_on: worker_ids(&failed_on),
            });
            Ok(Sample { number, queued, is_leased: row.try_get::<i64, _>(3)? != 0 })
        };
        let select = select.bind(folding.run).bind(folding.folded_jobs as i64);
        select.fetch_all(&self.readers).await?.iter().map(read).collect()
    }

    /// A job's work, and its results in the order in which they came.
    pub(crate) async fn sampled_results(
        &self,
        run: i64,
        job: u64,
    ) -> Result<(Work, Vec<SampledResult>)> {
        let select = self.sql(
            "SELECT worker_id, info, outcome, elapsed_us FROM results JOIN workers ON workers.id = worker_id
             WHERE run_id = $1 AND number = $2 AND void = 0 ORDER BY attempt",
        );
        let rows = select.bind(run).bind(job as i64).fetch_all(&self.readers).await?;
        let read = |row: &AnyRow| {
            let outcome: Outcome = decode(row.try_get(2)?)?;
            let is_empty = outcome.kind.is_none() && row.try_get::<i64, _>(3)? == 0;
            Ok(SampledResult { worker: read_known(row)?, outcome, is_empty })
        };
        let work = self.planned_job(run, job).await?.work.unwrap_or_default();
        Ok((work, rows.iter().map(read).collect::<Result<_>>()?))
    }

    /// Queues a finished job again, for any party but these.
    pub(crate) async fn queue_repeat(&self, run: i64, job: u64, parties: &[i64]) -> Result<()> {
        let insert = self.sql(
            "INSERT INTO queue (run_id, number, avoid, attempt)
             SELECT run_id, number, $3, MAX(attempt) FROM results WHERE run_id = $1 AND number = $2
             GROUP BY run_id, number ON CONFLICT DO NOTHING",
        );
        let parties = Vec::from_iter(parties.iter().map(i64::to_string)).join(" ");
        insert.bind(run).bind(job as i64).bind(parties).execute(&self.writer).await?;
        // The dispatcher has to learn that not every job is for every worker.
        self.notify(Notice::Fleet);
        Ok(())
    }

    /// Takes a repeat out of the queue, unless a worker has it or the job has lost its other results.
    pub(crate) async fn withdraw_repeat(&self, run: i64, job: u64) -> Result<()> {
        let delete = self.sql(
            "DELETE FROM queue WHERE run_id = $1 AND number = $2 AND deadline_ms IS NULL
                AND EXISTS (SELECT 1 FROM results WHERE run_id = $1 AND number = $2 AND void = 0)",
        );
        delete.bind(run).bind(job as i64).execute(&self.writer).await.map(drop)
    }

    /// Lets the fold have a job's first result.
    pub(crate) async fn release_sample(&self, run: i64, job: u64) -> Result<()> {
        let update = self.sql("UPDATE results SET sampled = 0 WHERE run_id = $1 AND number = $2");
        update.bind(run).bind(job as i64).execute(&self.writer).await.map(drop)
    }

    /// The lenders who are set aside, and still have results in this run.
    pub(crate) async fn lenders_set_aside_in(&self, run: i64) -> Result<Vec<String>> {
        let select = self.sql(
            "SELECT name FROM tokens WHERE set_aside <> '' AND EXISTS (SELECT 1 FROM results
                JOIN workers ON workers.id = worker_id
                WHERE run_id = $1 AND void = 0 AND contributor = tokens.name)",
        );
        self.column(select.long().bind(run)).await
    }

    /// Bars a lender and takes its jobs back. Returns the runs that may have its results, and whether
    /// each is unfinished.
    pub(crate) async fn set_aside(&self, lender: &str, cause: &str) -> Result<Vec<(i64, bool)>> {
        let mut tx = self.begin().await?;
        let bar = self.sql("UPDATE tokens SET set_aside = $2 WHERE name = $1");
        bar.bind(lender).bind(super::storable(cause)).execute(&mut *tx).await?;
        for sql in [
            "UPDATE workers SET seen_ms = {now}, alive_until_ms = {now}
             WHERE contributor = $1 AND alive_until_ms > {now}",
            "UPDATE queue SET worker_id = NULL, secret = NULL, deadline_ms = NULL
             WHERE worker_id IN (SELECT id FROM workers WHERE contributor = $1)",
        ] {
            self.sql(sql).bind(lender).execute(&mut *tx).await?;
        }
        tx.commit().await?;
        let select = self.sql(
            "SELECT id, status FROM runs WHERE id IN (SELECT run_id FROM credits WHERE contributor = $1)
                OR status IN ('queued', 'running', 'paused') AND EXISTS (SELECT 1 FROM results
                    JOIN workers ON workers.id = worker_id
                    WHERE run_id = runs.id AND number >= folded_jobs AND contributor = $1)",
        );
        let read = |row: &AnyRow| {
            let status: String = row.try_get(1)?;
            Ok((row.try_get(0)?, matches!(&*status, "queued" | "running" | "paused")))
        };
        select.long().bind(lender).fetch_all(&self.readers).await?.iter().map(read).collect()
    }
}
