//! Deleting what ended runs no longer need.

use std::time::Duration;

use sqlx::Row;

use super::{Result, Store};

/// Pruning deletes this many jobs at a time, so that live runs are not held up.
const JOBS_PER_DELETE: i64 = 1000;

/// What [`Store::prune`] removed.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Pruned {
    /// Runs whose games and sub-counts are gone.
    pub runs: u64,
    /// Artifacts that no run needs any more.
    pub artifacts: u64,
}

impl Store {
    /// Deletes the jobs and results of runs that ended longer ago than `age`, and the artifacts that
    /// only they needed. Their reports stay, and so does every run that is paused or interrupted.
    pub async fn prune(&self, age: Duration) -> Result<Pruned> {
        let age_ms = age.as_millis().min(1 << 52) as i64;
        let mark = self.sql(
            "UPDATE runs SET pruned = 1, checkpoint = NULL WHERE pruned = 0
                AND changed_ms <= {now} - $1 AND status NOT IN ('queued', 'running', 'paused', 'pending')",
        );
        let runs = mark.long().bind(age_ms).execute(&self.writer).await?.rows_affected();
        // Also those that an earlier, broken-off pruning has marked.
        let marked = self.sql(
            "SELECT id, planned_jobs FROM runs
             WHERE pruned = 1 AND EXISTS (SELECT 1 FROM jobs WHERE run_id = runs.id)",
        );
        for run in marked.long().fetch_all(&self.readers).await? {
            let (id, jobs): (i64, i64) = (run.try_get(0)?, run.try_get(1)?);
            for step in 1..=jobs / JOBS_PER_DELETE + 1 {
                for sql in [
                    "DELETE FROM results WHERE run_id = $1 AND number < $2",
                    "DELETE FROM jobs WHERE run_id = $1 AND number < $2",
                ] {
                    self.sql(sql)
                        .long()
                        .bind(id)
                        .bind(step * JOBS_PER_DELETE)
                        .execute(&self.writer)
                        .await?;
                }
            }
        }
        let mut tx = self.begin().await?;
        let release = self.sql(
            "DELETE FROM run_artifacts WHERE run_id IN (SELECT id FROM runs WHERE pruned = 1)",
        );
        release.long().execute(&mut *tx).await?;
        let unused = self.sql(
            "DELETE FROM artifacts WHERE used_ms <= {now} - $1
                AND sha256 NOT IN (SELECT sha256 FROM run_artifacts)
                AND sha256 NOT IN (SELECT sha256 FROM schedule_artifacts) RETURNING upload",
        );
        let unused = unused.long().bind(age_ms).fetch_all(&mut *tx).await?;
        for artifact in &unused {
            let chunks = self.sql("DELETE FROM artifact_chunks WHERE upload = $1");
            chunks.long().bind(artifact.try_get::<String, _>(0)?).execute(&mut *tx).await?;
        }
        let broken_off = self.sql(
            "DELETE FROM artifact_chunks WHERE created_ms < {now} - 86400000
                AND upload NOT IN (SELECT upload FROM artifacts)",
        );
        broken_off.long().execute(&mut *tx).await?;
        tx.commit().await?;
        Ok(Pruned { runs, artifacts: unused.len() as u64 })
    }
}
