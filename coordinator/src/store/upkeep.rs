//! Copying, backing up and pruning a store.

use std::{path::Path, time::Duration};

use sqlx::{AssertSqlSafe, Row, any::AnyRow};
use tokio_stream::StreamExt;

use super::{Dialect, Query, Result, Store, StoreError, Tx, batches, tuples};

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
    /// Writes a consistent copy of a SQLite store, which may be in use, to a new file.
    pub async fn back_up(&self, to: &Path) -> Result<()> {
        if self.dialect != Dialect::Sqlite {
            return Err(StoreError::Refused("a Postgres store is backed up with pg_dump".into()));
        }
        if to.exists() {
            return Err(StoreError::Refused(format!("{} exists already", to.display())));
        }
        let to = std::path::absolute(to)?.to_string_lossy().into_owned();
        self.sql("VACUUM INTO $1").bind(to).execute(&self.readers).await?;
        Ok(())
    }

    /// Copies a SQLite store, as it is at one instant, into an empty Postgres store: all of it or
    /// nothing. Returns the number of rows.
    pub async fn copy_to(&self, target: &Self) -> Result<u64> {
        if (self.dialect, target.dialect) != (Dialect::Sqlite, Dialect::Postgres) {
            return Err(StoreError::Refused("a copy goes from SQLite to Postgres".into()));
        }
        let (mut from, mut to) = (self.readers.begin().await?, target.begin().await?);
        // The tables are read off the schema, so that none can be forgotten.
        let tables = self.sql(
            "SELECT name FROM sqlite_master
             WHERE type = 'table' AND name NOT IN ('_sqlx_migrations', 'sqlite_sequence')
                AND name NOT LIKE 'sqlite_stat%'",
        );
        let mut rows = 0;
        for table in tables.fetch_all(&mut *from).await? {
            rows += self.copy_table(&table.try_get::<String, _>(0)?, &mut from, &mut to).await?;
        }
        let sequences =
            self.sql("SELECT CAST(name AS TEXT), CAST(seq AS INTEGER) FROM sqlite_sequence");
        for sequence in sequences.fetch_all(&mut *from).await? {
            let set = target.sql("SELECT setval(pg_get_serial_sequence($1, 'id'), $2)");
            let set =
                set.bind(sequence.try_get::<String, _>(0)?).bind(sequence.try_get::<i64, _>(1)?);
            set.execute(&mut *to).await?;
        }
        to.commit().await?;
        Ok(rows)
    }

    async fn copy_table(&self, table: &str, from: &mut Tx, to: &mut Tx) -> Result<u64> {
        let quoted = |name: &str| format!("\"{}\"", name.replace('"', "\"\""));
        let query = |sql: String| sqlx::query(AssertSqlSafe(sql));
        let info =
            self.sql("SELECT CAST(name AS TEXT), CAST(type AS TEXT) FROM pragma_table_info($1)");
        let (mut names, mut types) = (Vec::new(), Vec::<String>::new());
        for column in info.bind(table).fetch_all(&mut **from).await? {
            names.push(quoted(&column.try_get::<String, _>(0)?));
            types.push(column.try_get(1)?);
        }
        let (table, names) = (quoted(table), names.join(", "));
        if query(format!("SELECT 1 FROM {table} LIMIT 1"))
            .fetch_optional(&mut **to)
            .await?
            .is_some()
        {
            return Err(StoreError::Refused("the Postgres store is not empty".into()));
        }
        let mut source = query(format!("SELECT {names} FROM {table}")).fetch(&mut **from);
        let mut copied = 0;
        loop {
            let rows: Vec<_> = (&mut source).take(32).collect::<sqlx::Result<_>>().await?;
            for batch in batches(&rows) {
                let tuples = tuples(1, batch.len(), types.len());
                let insert = query(format!("INSERT INTO {table} ({names}) VALUES {tuples}"));
                let insert =
                    batch.iter().try_fold(insert, |insert, row| bind_row(insert, row, &types))?;
                copied += insert.execute(&mut **to).await?.rows_affected();
            }
            if rows.len() < 32 {
                return Ok(copied);
            }
        }
    }

    /// Deletes the jobs and results of runs that ended longer ago than `age`, and the artifacts that
    /// only they needed. Their reports stay, and so does every run that is paused or interrupted.
    pub async fn prune(&self, age: Duration) -> Result<Pruned> {
        let age_ms = age.as_millis().min(1 << 52) as i64;
        let mark = self.sql(
            "UPDATE runs SET pruned = 1, checkpoint = NULL WHERE pruned = 0
                AND changed_ms <= {now} - $1 AND status NOT IN ('queued', 'running', 'paused')",
        );
        let runs = mark.bind(age_ms).execute(&self.writer).await?.rows_affected();
        // Also those that an earlier, broken-off pruning has marked.
        let marked = self.sql(
            "SELECT id, planned_jobs FROM runs
             WHERE pruned = 1 AND EXISTS (SELECT 1 FROM jobs WHERE run_id = runs.id)",
        );
        for run in marked.fetch_all(&self.readers).await? {
            let (id, jobs): (i64, i64) = (run.try_get(0)?, run.try_get(1)?);
            for step in 1..=jobs / JOBS_PER_DELETE + 1 {
                for sql in [
                    "DELETE FROM results WHERE run_id = $1 AND number < $2",
                    "DELETE FROM jobs WHERE run_id = $1 AND number < $2",
                ] {
                    self.sql(sql)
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
        release.execute(&mut *tx).await?;
        let unused = self.sql(
            "DELETE FROM artifacts WHERE used_ms <= {now} - $1
                AND sha256 NOT IN (SELECT sha256 FROM run_artifacts)
                AND sha256 NOT IN (SELECT sha256 FROM schedule_artifacts) RETURNING upload",
        );
        let unused = unused.bind(age_ms).fetch_all(&mut *tx).await?;
        for artifact in &unused {
            let chunks = self.sql("DELETE FROM artifact_chunks WHERE upload = $1");
            chunks.bind(artifact.try_get::<String, _>(0)?).execute(&mut *tx).await?;
        }
        let broken_off = self.sql(
            "DELETE FROM artifact_chunks WHERE created_ms < {now} - 86400000
                AND upload NOT IN (SELECT upload FROM artifacts)",
        );
        broken_off.execute(&mut *tx).await?;
        tx.commit().await?;
        Ok(Pruned { runs, artifacts: unused.len() as u64 })
    }
}

/// Postgres needs to know the type even of a NULL.
fn bind_row(insert: Query, row: &AnyRow, types: &[String]) -> Result<Query> {
    types.iter().enumerate().try_fold(insert, |insert, (column, declared)| {
        Ok(match declared.as_str() {
            "TEXT" => insert.bind(row.try_get::<Option<String>, _>(column)?),
            "BLOB" => insert.bind(row.try_get::<Option<Vec<u8>>, _>(column)?),
            "DOUBLE PRECISION" => insert.bind(row.try_get::<Option<f64>, _>(column)?),
            _ => insert.bind(row.try_get::<Option<i64>, _>(column)?),
        })
    })
}
