//! Steering a run: approving, pausing, cancelling, resuming, reprioritising and purging.

use plyfleet_proto::v1::{RunSpec, RunStatus};
use prost::Message;
use sqlx::Row;

use super::{
    Holder, Notice, Result, Store, Tx, Unfit,
    runs::{AWAITING_APPROVAL, read_status},
    storable,
};

pub(crate) enum Resumption {
    Resumed,
    /// It has its verdict, or the cluster is already at work on it.
    NothingToDo,
    /// A local command holds it, or did so a moment ago.
    HeldElsewhere,
}

/// Whose results a purge voids.
#[derive(Clone, Copy)]
pub(crate) enum Purged<'a> {
    Worker(&'a str),
    Lender(&'a str),
}

impl Store {
    pub(crate) async fn is_approved(&self, digest: &str) -> Result<bool> {
        let select = self.sql("SELECT digest FROM approvals WHERE digest = $1").bind(digest);
        Ok(!self.column::<String>(select).await?.is_empty())
    }

    /// Lets a member's run start, and any later one with the same digest. Returns false if it needs
    /// no approval. Its `--max-time` does not count the wait.
    pub(crate) async fn approve(&self, id: i64, digest: &str, admin: &str) -> Result<bool> {
        let mut tx = self.begin().await?;
        let approve = self.sql(
            "UPDATE runs SET unapproved = 0, epoch = epoch + 1, held_until_ms = 0,
                pause_at_ms = pause_at_ms + ({now} - changed_ms),
                cause = CASE WHEN status = 'pending' THEN '' ELSE cause END,
                status = CASE WHEN status = 'pending' THEN 'queued' ELSE status END
             WHERE id = $1 AND unapproved = 1",
        );
        if approve.bind(id).execute(&mut *tx).await?.rows_affected() == 0 {
            return Ok(false);
        }
        let keep = self.sql("INSERT INTO approvals VALUES ($1) ON CONFLICT DO NOTHING");
        keep.bind(digest).execute(&mut *tx).await?;
        self.log_in(&mut tx, id, admin, "approved it").await?;
        self.commit_command(tx).await.map(|()| true)
    }

    /// Pauses or cancels a run that has not ended. The jobs of a paused run may finish.
    pub(crate) async fn stop_run(
        &self,
        id: i64,
        status: RunStatus,
        cause: &str,
        actor: Option<&str>,
    ) -> Result<()> {
        let mut tx = self.begin().await?;
        let stop = self.sql(
            "UPDATE runs SET status = $2, cause = $3, epoch = epoch + 1, parked = 0, changed_ms = {now}
             WHERE id = $1 AND status IN ('queued', 'running', 'paused', 'pending') AND status <> $2",
        );
        let stopped = stop.bind(id).bind(status.word()).bind(cause).execute(&mut *tx).await?;
        if let Some(actor) = actor.filter(|_| stopped.rows_affected() > 0) {
            self.log_in(&mut tx, id, actor, &format!("{} it", status.word())).await?;
        }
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
        actor: Option<&str>,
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
            "UPDATE runs SET status = CASE WHEN unapproved = 1 THEN 'pending' ELSE 'queued' END,
                cause = CASE WHEN unapproved = 1 THEN $7 ELSE '' END, changed_ms = {now},
                bad_input = 0, epoch = epoch + 1, parked = 0,
                is_local = CASE WHEN unapproved = 1 THEN 0 ELSE $2 END,
                holder = $3, held_until_ms = {now} + $4, pause_at_ms = {now} + $5,
                spec = COALESCE($6, spec)
             WHERE id = $1",
        )
        .bind(id)
        .bind(i64::from(holder.is_local))
        .bind(&holder.name)
        .bind(Holder::HOLD_MS)
        .bind(max_time_ms)
        .bind(spec.map(Message::encode_to_vec))
        .bind(AWAITING_APPROVAL)
        .execute(&mut *tx)
        .await?;
        if let Some(actor) = actor.filter(|_| !status.is_active() || spec.is_some()) {
            let action = if spec.is_some() { "gave it more rounds" } else { "resumed it" };
            self.log_in(&mut tx, id, actor, action).await?;
        }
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

    pub(crate) async fn set_priority(&self, id: i64, priority: i32, actor: &str) -> Result<()> {
        let mut tx = self.begin().await?;
        let update = self.sql("UPDATE runs SET priority = $2 WHERE id = $1 AND priority <> $2");
        if update.bind(id).bind(i64::from(priority)).execute(&mut *tx).await?.rows_affected() > 0 {
            self.log_in(&mut tx, id, actor, &format!("set its priority to {priority}")).await?;
        }
        self.commit_command(tx).await
    }

    /// Voids somebody's results and rewinds the fold; a run that had ended is left paused.
    /// Returns how many results there were.
    pub(crate) async fn purge(&self, id: i64, whose: Purged<'_>, actor: &str) -> Result<u64> {
        let (name, lender, action) = match whose {
            Purged::Worker(name) => (Some(storable(name)), None, format!("purged worker {name}")),
            Purged::Lender(name) => (None, Some(name), format!("purged the workers of {name}")),
        };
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
             WHERE run_id = $1 AND worker_id IN (SELECT id FROM workers WHERE name = $2 OR contributor = $3)",
        );
        take_back.bind(id).bind(&name).bind(lender).execute(&mut *tx).await?;
        let void = self.sql(
            "UPDATE results SET void = 1 WHERE run_id = $1 AND void = 0
                AND worker_id IN (SELECT id FROM workers WHERE name = $2 OR contributor = $3)",
        );
        let voided =
            void.long().bind(id).bind(&name).bind(lender).execute(&mut *tx).await?.rows_affected();
        if voided == 0 {
            return Ok(0);
        }
        // A stage that was decided may now need the jobs that were dropped.
        let dropped =
            self.sql("UPDATE results SET void = 1 WHERE run_id = $1 AND length(outcome) = 0");
        dropped.long().bind(id).execute(&mut *tx).await?;
        let ban = self.sql(
            "INSERT INTO unfit_workers SELECT $1, id, $4, 'its results were purged', {now} FROM workers
             WHERE name = $2 OR contributor = $3 ON CONFLICT (run_id, worker_id)
             DO UPDATE SET failure = excluded.failure, cause = excluded.cause",
        );
        ban.bind(id).bind(&name).bind(lender).bind(Unfit::PURGED as i64).execute(&mut *tx).await?;
        self.requeue_unfinished(&mut tx, id).await?;
        self.log_in(&mut tx, id, actor, &action).await?;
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
