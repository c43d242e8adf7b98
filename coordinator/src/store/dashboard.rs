//! What only the dashboard asks for: summaries, single jobs, and its log-ins.

use plyfleet_proto::v1::Work;
use sqlx::{Any, Decode, Row, Type};

use super::{Query, Result, Store, StoreError, decode};

impl Store {
    async fn column<T>(&self, select: Query) -> Result<Vec<T>>
    where
        T: for<'row> Decode<'row, Any> + Type<Any>,
    {
        let rows = select.fetch_all(&self.readers).await?;
        rows.iter().map(|row| Ok(row.try_get(0)?)).collect()
    }

    /// The runs in progress, those that are served first at the front.
    pub(crate) async fn foremost_runs(&self, limit: u32) -> Result<Vec<i64>> {
        let select = self.sql(
            "SELECT id FROM runs WHERE status IN ('queued', 'running')
                AND (is_local = 0 OR held_until_ms >= {now})
             ORDER BY status DESC, priority DESC, id LIMIT $1",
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

    pub(crate) async fn series_names(&self) -> Result<Vec<String>> {
        self.column(self.sql("SELECT DISTINCT series FROM runs WHERE series > '' ORDER BY series"))
            .await
    }

    /// The last runs of a series that have a verdict, newest first.
    pub(crate) async fn night_ids(&self, series: &str, limit: u32) -> Result<Vec<i64>> {
        let select = self.sql(
            "SELECT id FROM runs WHERE series = $1 AND status IN ('passed', 'failed')
             ORDER BY id DESC LIMIT $2",
        );
        self.column(select.bind(series).bind(i64::from(limit))).await
    }

    /// A job's work and note.
    pub(crate) async fn planned_job(&self, run: i64, number: u64) -> Result<(Work, Vec<u8>)> {
        let select = self.sql("SELECT work, note FROM jobs WHERE run_id = $1 AND number = $2");
        let row = select.bind(run).bind(number as i64).fetch_optional(&self.readers).await?;
        let row = row.ok_or_else(|| StoreError::Refused(format!("run {run} was pruned")))?;
        Ok((decode(row.try_get(0)?)?, row.try_get(1)?))
    }

    pub(crate) async fn open_session(
        &self,
        secret_hash: &str,
        token_hash: &str,
        life_ms: i64,
    ) -> Result<()> {
        self.sql("DELETE FROM sessions WHERE expires_ms < {now}").execute(&self.writer).await?;
        let insert = self.sql("INSERT INTO sessions VALUES ($1, $2, {now} + $3)");
        insert.bind(secret_hash).bind(token_hash).bind(life_ms).execute(&self.writer).await?;
        Ok(())
    }

    /// The hash of the token that opened a session, while that lasts.
    pub(crate) async fn session_token(&self, secret_hash: &str) -> Result<Option<String>> {
        let select = self
            .sql("SELECT token_hash FROM sessions WHERE secret_hash = $1 AND expires_ms >= {now}");
        Ok(self.column(select.bind(secret_hash)).await?.pop())
    }

    pub(crate) async fn close_session(&self, secret_hash: &str) -> Result<()> {
        let delete = self.sql("DELETE FROM sessions WHERE secret_hash = $1");
        delete.bind(secret_hash).execute(&self.writer).await?;
        Ok(())
    }
}
