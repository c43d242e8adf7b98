//! What only the dashboard asks for: summaries and single jobs.

use plyfleet_proto::v1::FinishedJob;
use sqlx::Row;

use super::{Result, Store, StoreError, decode};

impl Store {
    /// The runs in progress, those that are served first at the front.
    pub(crate) async fn foremost_runs(&self, limit: u32) -> Result<Vec<i64>> {
        let select = self.sql(
            "SELECT id FROM runs WHERE status IN ('queued', 'running', 'pending')
                AND (is_local = 0 OR held_until_ms >= {now})
             ORDER BY CASE status WHEN 'running' THEN 0 WHEN 'pending' THEN 1 ELSE 2 END, priority DESC, id LIMIT $1",
        );
        self.column(select.bind(i64::from(limit))).await
    }

    /// How many runs have each status. `queued` and `running` are there even with none.
    pub(crate) async fn runs_by_status(&self) -> Result<Vec<(String, i64)>> {
        let select = self.sql(
            "SELECT status, CAST(SUM(runs) AS BIGINT) FROM (
                SELECT status, COUNT(*) AS runs FROM runs
                    WHERE status NOT IN ('queued', 'running') GROUP BY status
                UNION ALL SELECT CASE WHEN is_local = 1 AND held_until_ms < {now}
                    THEN 'interrupted' ELSE status END, 1
                    FROM runs WHERE status IN ('queued', 'running')
                UNION ALL SELECT 'queued', 0 UNION ALL SELECT 'running', 0
             ) AS counted GROUP BY status ORDER BY status",
        );
        let rows = select.fetch_all(&self.readers).await?;
        rows.iter().map(|row| Ok((row.try_get(0)?, row.try_get(1)?))).collect()
    }

    /// How many jobs of the runs in progress wait, and how many are leased.
    pub(crate) async fn queue_sizes(&self) -> Result<[i64; 2]> {
        let select = self.sql(
            "SELECT COUNT(*) - COUNT(deadline_ms), COUNT(deadline_ms)
             FROM runs JOIN queue ON run_id = runs.id WHERE status IN ('queued', 'running')
                AND (is_local = 0 OR held_until_ms >= {now})",
        );
        let row = select.fetch_one(&self.readers).await?;
        Ok([row.try_get(0)?, row.try_get(1)?])
    }

    /// A job with only its work and note.
    pub(crate) async fn planned_job(&self, run: i64, number: u64) -> Result<FinishedJob> {
        let select = self.sql("SELECT work, note FROM jobs WHERE run_id = $1 AND number = $2");
        let row = select.bind(run).bind(number as i64).fetch_optional(&self.readers).await?;
        let row = row.ok_or_else(|| StoreError::Refused(format!("run {run} was pruned")))?;
        let (work, note) = (Some(decode(row.try_get(0)?)?), row.try_get(1)?);
        Ok(FinishedJob { number, work, note, ..FinishedJob::default() })
    }
}
