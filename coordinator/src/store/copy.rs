//! Copying a SQLite store, to a file or into Postgres.

use std::path::Path;

use sqlx::{AssertSqlSafe, Row, any::AnyRow};
use tokio_stream::StreamExt;

use super::{Dialect, Result, Statement, Store, StoreError, Tx, batches, tuples};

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
        self.sql("VACUUM INTO $1").long().bind(to).execute(&self.readers).await?;
        Ok(())
    }

    /// Copies a SQLite store, as it is at one instant, into an empty Postgres store: all of it or
    /// nothing. Returns the number of rows.
    pub async fn copy_to(&self, target: &Self) -> Result<u64> {
        if (self.dialect, target.dialect) != (Dialect::Sqlite, Dialect::Postgres) {
            return Err(StoreError::Refused("a copy goes from SQLite to Postgres".into()));
        }
        let (mut from, mut to) =
            (Tx::begin(&self.readers, "BEGIN", self.dialect).await?, target.begin().await?);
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
        let query = |sql: String| Statement::new(sql, Dialect::Postgres).long();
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
        let mut source =
            sqlx::query(AssertSqlSafe(format!("SELECT {names} FROM {table}"))).fetch(&mut **from);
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
}

/// Postgres needs to know the type even of a NULL.
fn bind_row(insert: Statement, row: &AnyRow, types: &[String]) -> Result<Statement> {
    types.iter().enumerate().try_fold(insert, |insert, (column, declared)| {
        Ok(match declared.as_str() {
            "TEXT" => insert.bind(row.try_get::<Option<String>, _>(column)?),
            "BLOB" => insert.bind(row.try_get::<Option<Vec<u8>>, _>(column)?),
            "DOUBLE PRECISION" => insert.bind(row.try_get::<Option<f64>, _>(column)?),
            _ => insert.bind(row.try_get::<Option<i64>, _>(column)?),
        })
    })
}
