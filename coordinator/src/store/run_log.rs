//! Who has done what to a run, and which workers it has had to leave out.

use plyfleet_proto::v1::{LeftOutWorker, LogEntry, RunLog};
use sqlx::{Row, any::AnyRow};

use super::{Result, Store, Tx, Unfit, storable};

impl Store {
    /// The actor of what no token has asked for.
    pub(crate) const COORDINATOR: &str = "coordinator";

    pub(crate) async fn log(&self, run: i64, actor: &str, action: &str) -> Result<()> {
        let mut tx = self.begin().await?;
        self.sql("SELECT id FROM runs WHERE id = $1 {lock}").bind(run).execute(&mut *tx).await?;
        self.log_in(&mut tx, run, actor, action).await?;
        tx.commit().await
    }

    /// The transaction has locked the run's row, which keeps the numbers apart.
    pub(super) async fn log_in(
        &self,
        tx: &mut Tx,
        run: i64,
        actor: &str,
        action: &str,
    ) -> Result<()> {
        let insert = self.sql(
            "INSERT INTO run_log SELECT $1, COALESCE(MAX(number), 0) + 1, {now}, $2, $3
             FROM run_log WHERE run_id = $1",
        );
        insert
            .bind(run)
            .bind(storable(actor))
            .bind(storable(action))
            .execute(&mut **tx)
            .await
            .map(drop)
    }

    /// Its latest 200 entries, and its first 10 workers that were left out.
    pub(crate) async fn run_log(&self, run: i64) -> Result<RunLog> {
        let select = self.sql(
            "SELECT time_ms, actor, action FROM run_log WHERE run_id = $1 ORDER BY number DESC LIMIT 200",
        );
        let rows = select.bind(run).fetch_all(&self.readers).await?;
        let read = |row: &AnyRow| {
            Ok(LogEntry {
                time_ms: row.try_get(0)?,
                actor: row.try_get(1)?,
                action: row.try_get(2)?,
            })
        };
        let entries = rows.iter().rev().map(read).collect::<Result<_>>()?;
        let select = self.sql(
            "SELECT name, cause FROM unfit_workers JOIN workers ON workers.id = worker_id
             WHERE run_id = $1 AND failure <> $2 AND pool = '' ORDER BY worker_id LIMIT 10",
        );
        let rows = select.bind(run).bind(Unfit::PURGED as i64).fetch_all(&self.readers).await?;
        let read =
            |row: &AnyRow| Ok(LeftOutWorker { name: row.try_get(0)?, cause: row.try_get(1)? });
        Ok(RunLog { entries, left_out: rows.iter().map(read).collect::<Result<_>>()? })
    }
}
