//! Runs that wait for their turn. They are found by an index, so it costs nothing that there are many.

use sqlx::Row;

use super::{ActiveRun, Holder, Notice, Result, Store};

impl Store {
    /// The [needs](ActiveRun::needs_text) that parked runs have.
    pub(crate) async fn parked_needs(&self) -> Result<Vec<String>> {
        self.column(self.sql("SELECT DISTINCT needs FROM runs WHERE parked = 1")).await
    }

    /// The id and the priority of the first parked runs with these needs.
    pub(crate) async fn first_parked(&self, needs: &str, limit: usize) -> Result<Vec<(i64, i64)>> {
        let select = self.sql(
            "SELECT id, priority FROM runs WHERE parked = 1 AND needs = $1
             ORDER BY priority DESC, id LIMIT $2",
        );
        let rows = select.bind(needs).bind(limit as i64).fetch_all(&self.readers).await?;
        rows.iter().map(|row| Ok((row.try_get(0)?, row.try_get(1)?))).collect()
    }

    /// The parked runs that have reached their `--max-time`.
    pub(crate) async fn parked_out_of_time(&self) -> Result<Vec<i64>> {
        self.column(self.sql("SELECT id FROM runs WHERE parked = 1 AND pause_at_ms <= {now}")).await
    }

    pub(crate) async fn park(&self, run: &ActiveRun, cause: &str) -> Result<()> {
        let park = self.sql(
            "UPDATE runs SET parked = 1, cause = $3, epoch = epoch + 1
             WHERE id = $1 AND epoch = $2 AND status IN ('queued', 'running')",
        );
        park.bind(run.id).bind(run.epoch).bind(cause).execute(&self.writer).await?;
        self.notify(Notice::Report(run.id));
        Ok(())
    }

    /// Gives a parked run to `holder`, unless another coordinator was quicker.
    pub(crate) async fn unpark(&self, id: i64, holder: &Holder) -> Result<()> {
        let unpark = self.sql(
            "UPDATE runs SET parked = 0, cause = '', epoch = epoch + 1, holder = $2,
                held_until_ms = {now} + $3
             WHERE id = $1 AND parked = 1",
        );
        unpark.bind(id).bind(&holder.name).bind(Holder::HOLD_MS).execute(&self.writer).await?;
        self.notify(Notice::Fleet);
        Ok(())
    }
}
