//! Schedules, and when each is due.

use plyfleet_proto::v1::Schedule;
use prost::Message;
use sqlx::{Row, any::AnyRow};

use super::{Result, Store, Tx, decode, storable};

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
        tx.commit().await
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
}
