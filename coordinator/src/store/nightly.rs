//! Schedules, webhooks, and the deliveries that are still owed.

use plyfleet_proto::v1::{Schedule, Webhook};
use prost::Message;
use sqlx::{Row, any::AnyRow};

use super::{Result, Store, Tx, decode, storable};

/// A run's end that a webhook has yet to hear of.
pub(crate) struct Delivery {
    pub(crate) webhook: Webhook,
    pub(crate) run: i64,
    /// This one included.
    pub(crate) attempts: i64,
}

impl Store {
    /// The time on the database's clock, which all coordinators share.
    pub(crate) async fn now_ms(&self) -> Result<i64> {
        Ok(self.sql("SELECT {now}").fetch_one(&self.readers).await?.try_get(0)?)
    }

    pub(crate) async fn put_schedule(
        &self,
        schedule: &Schedule,
        artifacts: Vec<&String>,
    ) -> Result<()> {
        let mut tx = self.begin().await?;
        self.delete_schedule(&mut tx, &schedule.name).await?;
        let insert = self.sql("INSERT INTO schedules VALUES ($1, $2, $3)").bind(&schedule.name);
        insert.bind(schedule.next_ms).bind(schedule.encode_to_vec()).execute(&mut *tx).await?;
        for sha256 in artifacts {
            let keep =
                self.sql("INSERT INTO schedule_artifacts VALUES ($1, $2) ON CONFLICT DO NOTHING");
            keep.bind(&schedule.name).bind(storable(sha256)).execute(&mut *tx).await?;
        }
        Ok(tx.commit().await?)
    }

    /// Whether there was one.
    pub(crate) async fn remove_schedule(&self, name: &str) -> Result<bool> {
        let mut tx = self.begin().await?;
        let existed = self.delete_schedule(&mut tx, &storable(name)).await?;
        tx.commit().await?;
        Ok(existed)
    }

    async fn delete_schedule(&self, tx: &mut Tx, name: &str) -> Result<bool> {
        self.sql("DELETE FROM schedule_artifacts WHERE schedule = $1")
            .bind(name)
            .execute(&mut **tx)
            .await?;
        let delete = self.sql("DELETE FROM schedules WHERE name = $1").bind(name);
        Ok(delete.execute(&mut **tx).await?.rows_affected() > 0)
    }

    /// The schedules that are due by that time.
    pub(crate) async fn schedules(&self, due_by_ms: i64) -> Result<Vec<Schedule>> {
        let select =
            self.sql("SELECT next_ms, schedule FROM schedules WHERE next_ms <= $1 ORDER BY name");
        let read =
            |row: &AnyRow| Ok(Schedule { next_ms: row.try_get(0)?, ..decode(row.try_get(1)?)? });
        select.bind(due_by_ms).fetch_all(&self.readers).await?.iter().map(read).collect()
    }

    /// Moves a schedule's time, unless another coordinator has moved it already.
    pub(crate) async fn reschedule(&self, schedule: &Schedule, next_ms: i64) -> Result<()> {
        let update = self.sql("UPDATE schedules SET next_ms = $3 WHERE name = $1 AND next_ms = $2");
        update
            .bind(&schedule.name)
            .bind(schedule.next_ms)
            .bind(next_ms)
            .execute(&self.writer)
            .await?;
        Ok(())
    }

    pub(crate) async fn put_webhook(&self, webhook: &Webhook) -> Result<()> {
        let put = self.sql(
            "INSERT INTO webhooks VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET webhook = $2",
        );
        put.bind(&webhook.name).bind(webhook.encode_to_vec()).execute(&self.writer).await?;
        Ok(())
    }

    pub(crate) async fn webhooks(&self) -> Result<Vec<Webhook>> {
        let rows =
            self.sql("SELECT webhook FROM webhooks ORDER BY name").fetch_all(&self.readers).await?;
        rows.iter().map(|row| decode(row.try_get(0)?)).collect()
    }

    /// Whether there was one.
    pub(crate) async fn remove_webhook(&self, name: &str) -> Result<bool> {
        let name = storable(name);
        let mut tx = self.begin().await?;
        self.sql("DELETE FROM deliveries WHERE webhook = $1").bind(&name).execute(&mut *tx).await?;
        let deleted =
            self.sql("DELETE FROM webhooks WHERE name = $1").bind(&name).execute(&mut *tx).await?;
        tx.commit().await?;
        Ok(deleted.rows_affected() > 0)
    }

    /// What goes with the end of a run, in the transaction that ends it.
    pub(super) async fn close_run(&self, tx: &mut Tx, run: i64) -> Result<()> {
        self.clear_queue(tx, run).await?;
        let owe = self.sql(
            "INSERT INTO deliveries (webhook, run_id, next_ms) SELECT name, $1, {now} FROM webhooks
             WHERE true ON CONFLICT DO NOTHING",
        );
        owe.bind(run).execute(&mut **tx).await?;
        Ok(())
    }

    /// Takes a delivery that is due, and keeps other coordinators from it for `hold_ms`.
    pub(crate) async fn claim_delivery(&self, hold_ms: i64) -> Result<Option<Delivery>> {
        loop {
            let due = self.sql(
                "SELECT webhooks.webhook, run_id, attempts FROM deliveries
                 JOIN webhooks ON name = deliveries.webhook WHERE next_ms <= {now}
                 ORDER BY next_ms LIMIT 1",
            );
            let Some(row) = due.fetch_optional(&self.readers).await? else { return Ok(None) };
            let attempts = row.try_get::<i64, _>(2)? + 1;
            let delivery =
                Delivery { webhook: decode(row.try_get(0)?)?, run: row.try_get(1)?, attempts };
            let claim = self.sql(
                "UPDATE deliveries SET attempts = $3, next_ms = {now} + $4
                 WHERE webhook = $1 AND run_id = $2 AND attempts = $3 - 1",
            );
            let claim =
                claim.bind(&delivery.webhook.name).bind(delivery.run).bind(attempts).bind(hold_ms);
            if claim.execute(&self.writer).await?.rows_affected() > 0 {
                return Ok(Some(delivery));
            }
        }
    }

    /// Has a delivery tried again after so long, or else forgets it.
    pub(crate) async fn settle_delivery(
        &self,
        delivery: &Delivery,
        retry_ms: Option<i64>,
    ) -> Result<()> {
        let settle = match retry_ms {
            Some(_) => self.sql(
                "UPDATE deliveries SET next_ms = {now} + $3 WHERE webhook = $1 AND run_id = $2",
            ),
            None => self.sql("DELETE FROM deliveries WHERE webhook = $1 AND run_id = $2"),
        };
        let settle = settle.bind(&delivery.webhook.name).bind(delivery.run);
        retry_ms
            .into_iter()
            .fold(settle, |settle, ms| settle.bind(ms))
            .execute(&self.writer)
            .await?;
        Ok(())
    }
}
