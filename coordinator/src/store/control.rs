//! Steering a run: pausing, cancelling, resuming, reprioritising and purging.

use plyfleet_proto::v1::{RunSpec, RunStatus};
use prost::Message;
use sqlx::Row;

use super::{Holder, Notice, Result, Store, Tx, Unfit, runs::read_status, storable};

pub(crate) enum Resumption {
    Resumed,
    /// It has its verdict, or the cluster is already at work on it.
    NothingToDo,
    /// A local command holds it, or did so a moment ago.
    HeldElsewhere,
}

impl Store {
    /// Pauses or cancels a run that has not ended. The jobs of a paused run may finish.
    pub(crate) async fn stop_run(&self, id: i64, status: RunStatus, cause: &str) -> Result<()> {
        let mut tx = self.begin().await?;
        let stop = self.sql(
            "UPDATE runs SET status = $2, cause = $3, epoch = epoch + 1, parked = 0, changed_ms = {now}
             WHERE id = $1 AND status IN ('queued', 'running', 'paused')",
        );
        let stopped = stop.bind(id).bind(status.word()).bind(cause).execute(&mut *tx).await?;
        if stopped.rows_affected() > 0 && status == RunStatus::Cancelled {
            self.close_run(&mut tx, id).await?;
        }
        self.commit_command(tx).await
    }

    /// Gives a stopped run to `holder`. A new `spec` also reopens an undecided one.
    pub(crate) async fn resume_run(
        &self,
        id: i64,
        holder: &Holder,
        max_time_ms: Option<i64>,
        spec: Option<&RunSpec>,
    ) -> Result<Resumption> {
        let mut tx = self.begin().await?;
        let select = self.sql(
            "SELECT status, is_local, holder, held_until_ms - {now} AS hold_left_ms
             FROM runs WHERE id = $1 {lock}",
        );
        let row = select.bind(id).fetch_one(&mut *tx).await?;
        let status = read_status(&row)?;
        let was_local = row.try_get::<i64, _>("is_local")? != 0;
        let is_held = status.is_active() && row.try_get::<i64, _>("hold_left_ms")? >= 0;
        if is_held && was_local && row.try_get::<String, _>("holder")? != holder.name {
            return Ok(Resumption::HeldElsewhere);
        }
        let is_settled = match status {
            RunStatus::Passed | RunStatus::Failed => true,
            RunStatus::Done | RunStatus::Undecided => spec.is_none(),
            _ => is_held && spec.is_none() && max_time_ms.is_none(),
        };
        if is_settled {
            return Ok(Resumption::NothingToDo);
        }
        self.sql(
            "UPDATE runs SET status = 'queued', cause = '', bad_input = 0, epoch = epoch + 1, parked = 0,
                is_local = $2, holder = $3, held_until_ms = {now} + $4, pause_at_ms = {now} + $5,
                spec = COALESCE($6, spec)
             WHERE id = $1",
        )
        .bind(id)
        .bind(i64::from(holder.is_local))
        .bind(&holder.name)
        .bind(Holder::HOLD_MS)
        .bind(max_time_ms)
        .bind(spec.map(Message::encode_to_vec))
        .execute(&mut *tx)
        .await?;
        // The workers that hold its leases cannot reach the new holder.
        if (was_local || holder.is_local) && !is_held {
            self.clear_queue(&mut tx, id).await?;
        }
        // Whoever resumes after an error has presumably mended the workers.
        if status == RunStatus::Error {
            let forgive = self.sql("DELETE FROM unfit_workers WHERE run_id = $1 AND failure <> $2");
            forgive.bind(id).bind(Unfit::PURGED as i64).execute(&mut *tx).await?;
        }
        self.requeue_unfinished(&mut tx, id).await?;
        self.commit_command(tx).await?;
        Ok(Resumption::Resumed)
    }

    pub(crate) async fn set_priority(&self, id: i64, priority: i32) -> Result<()> {
        let update = self.sql("UPDATE runs SET priority = $2 WHERE id = $1");
        update.bind(id).bind(i64::from(priority)).execute(&self.writer).await?;
        self.notify(Notice::Fleet);
        Ok(())
    }

    /// Voids a worker's results and rewinds the fold; a run that had ended is left paused.
    /// Returns how many results there were.
    pub(crate) async fn purge(&self, id: i64, worker_name: &str) -> Result<u64> {
        let name = storable(worker_name);
        let mut tx = self.begin().await?;
        let rewind = self.sql(
            "UPDATE runs SET folded_jobs = 0, purged_jobs = planned_jobs, epoch = epoch + 1,
                status = CASE WHEN status IN ('queued', 'running') THEN status ELSE 'paused' END,
                cause = CASE WHEN status IN ('queued', 'running') THEN cause
                    ELSE 'its figures still count a purged worker, until it is resumed' END
             WHERE id = $1",
        );
        rewind.bind(id).execute(&mut *tx).await?;
        let take_back = self.sql(
            "UPDATE queue SET worker_id = NULL, secret = NULL, deadline_ms = NULL
             WHERE run_id = $1 AND worker_id IN (SELECT id FROM workers WHERE name = $2)",
        );
        take_back.bind(id).bind(&name).execute(&mut *tx).await?;
        let void = self.sql(
            "UPDATE results SET void = 1 WHERE run_id = $1 AND void = 0
                AND worker_id IN (SELECT id FROM workers WHERE name = $2)",
        );
        let voided = void.long().bind(id).bind(&name).execute(&mut *tx).await?.rows_affected();
        if voided == 0 {
            return Ok(0);
        }
        // A stage that was decided may now need the jobs that were dropped.
        let dropped =
            self.sql("UPDATE results SET void = 1 WHERE run_id = $1 AND length(outcome) = 0");
        dropped.long().bind(id).execute(&mut *tx).await?;
        let ban = self.sql(
            "INSERT INTO unfit_workers SELECT $1, id, $3, 'its results were purged', {now} FROM workers
             WHERE name = $2 ON CONFLICT (run_id, worker_id)
             DO UPDATE SET failure = excluded.failure, cause = excluded.cause",
        );
        ban.bind(id).bind(&name).bind(Unfit::PURGED as i64).execute(&mut *tx).await?;
        self.requeue_unfinished(&mut tx, id).await?;
        self.commit_command(tx).await?;
        Ok(voided)
    }

    pub(super) async fn clear_queue(&self, tx: &mut Tx, id: i64) -> Result<()> {
        self.sql("DELETE FROM queue WHERE run_id = $1").bind(id).execute(&mut **tx).await?;
        Ok(())
    }

    /// Queues every unfolded job that has no good result and is not queued already.
    pub(super) async fn requeue_unfinished(&self, tx: &mut Tx, id: i64) -> Result<()> {
        self.sql(
            "INSERT INTO queue (run_id, number, avoid, failed_on, attempt)
             SELECT run_id, number, avoid, failed_on, (SELECT COALESCE(MAX(attempt), 0) FROM results
                WHERE results.run_id = $1 AND results.number = jobs.number)
             FROM jobs WHERE run_id = $1 AND number >= (SELECT folded_jobs FROM runs WHERE id = $1)
                AND NOT EXISTS (SELECT 1 FROM queue
                    WHERE queue.run_id = $1 AND queue.number = jobs.number)
                AND NOT EXISTS (SELECT 1 FROM results
                    WHERE results.run_id = $1 AND results.number = jobs.number AND void = 0)",
        )
        .long()
        .bind(id)
        .execute(&mut **tx)
        .await?;
        Ok(())
    }

    async fn commit_command(&self, tx: Tx) -> Result<()> {
        tx.commit().await?;
        self.notify(Notice::Fleet);
        Ok(())
    }
}
