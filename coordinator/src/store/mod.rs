//! All of the coordinator's state, in SQLite or Postgres. SQL and sqlx stay inside this module.
//!
//! Each statement is written once for both databases; [`Dialect`] fills in what differs.

mod artifacts;
mod control;
mod copy;
mod credits;
mod dashboard;
mod dialect;
mod error;
mod folding;
mod notices;
mod open;
mod parking;
mod postgres_url;
mod prune;
mod queue;
mod run_log;
mod runs;
mod samples;
mod schedules;
mod series;
mod sessions;
mod statement;
mod tokens;
mod webhooks;
mod workers;

use sqlx::{Any, AnyPool, Decode, Row, Type};

use dialect::Dialect;
use statement::{Statement, Tx};
pub(crate) use {
    control::{Purged, Resumption},
    credits::Credit,
    folding::{Checkpoint, FailingJob, Folding, QueueState},
    notices::Notice,
    queue::{Completion, Grant, Heartbeat, URGENT, Waiting},
    runs::{ActiveRun, Holder, NewRun, check_report},
    samples::SampledResult,
    webhooks::Delivery,
    workers::{Departed, KnownWorker, LiveWorker, Unfit, heartbeat_ms},
};
pub use {error::StoreError, prune::Pruned};

type Result<T> = std::result::Result<T, StoreError>;

/// An open store. Clones share its connections.
#[derive(Clone)]
pub struct Store {
    dialect: Dialect,
    /// What `--db` takes to open it, without any password.
    location: std::sync::Arc<str>,
    readers: AnyPool,
    /// On SQLite a single connection, so that this process's writers queue instead of colliding.
    writer: AnyPool,
    notices: notices::Board,
}

impl Store {
    async fn begin(&self) -> Result<Tx> {
        Tx::begin(&self.writer, self.dialect.begin(), self.dialect).await
    }

    fn sql(&self, template: &'static str) -> Statement {
        Statement::new(self.dialect.expand(template), self.dialect)
    }

    /// A statement whose `{rows}` become `rows` tuples of `width` parameters, numbered from `first`.
    fn sql_rows(
        &self,
        template: &'static str,
        first: usize,
        rows: usize,
        width: usize,
    ) -> Statement {
        let tuples = tuples(first, rows, width);
        Statement::new(self.dialect.expand(template).replace("{rows}", &tuples), self.dialect)
    }

    /// The first column of every row.
    async fn column<T>(&self, select: Statement) -> Result<Vec<T>>
    where
        T: for<'row> Decode<'row, Any> + Type<Any>,
    {
        let rows = select.fetch_all(&self.readers).await?;
        rows.iter().map(|row| Ok(row.try_get(0)?)).collect()
    }

    pub(crate) fn location(&self) -> &str {
        &self.location
    }

    /// Whether it answers.
    pub(crate) async fn ping(&self) -> Result<()> {
        self.sql("SELECT 1 FROM runs WHERE id = 0").fetch_all(&self.readers).await.map(drop)
    }

    /// Fails if runs could not be written to it. It changes nothing.
    pub async fn check_writable(&self) -> Result<()> {
        let mut tx = self.begin().await?;
        self.sql("UPDATE runs SET epoch = epoch WHERE id = 0").execute(&mut *tx).await.map(drop)
    }

    /// Closes the connections, which lets SQLite fold its log into the file.
    pub async fn close(&self) {
        self.readers.close().await;
        self.writer.close().await;
    }
}

/// Such as `($3,$4),($5,$6)`.
fn tuples(first: usize, rows: usize, width: usize) -> String {
    let tuple = |row| {
        let parameters = (0..width).map(|column| format!("${}", first + row * width + column));
        format!("({})", parameters.collect::<Vec<_>>().join(","))
    };
    (0..rows).map(tuple).collect::<Vec<_>>().join(",")
}

/// Cuts rows into batches whose sizes are powers of two, so that few statements need preparing.
fn batches<T>(mut rows: &[T]) -> impl Iterator<Item = &[T]> {
    std::iter::from_fn(move || {
        let size = 1 << rows.len().checked_ilog2()?.min(5);
        rows.split_off(..size)
    })
}

/// Postgres refuses a NUL in text, which an engine or a user may well send.
fn storable(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

/// Workers, as a column lists them.
fn worker_ids(text: &str) -> Vec<i64> {
    let mut ids: Vec<_> = text.split(' ').filter_map(|id| id.parse().ok()).collect();
    ids.sort_unstable();
    ids.dedup();
    ids
}

fn decode<M: prost::Message + Default>(bytes: Vec<u8>) -> Result<M> {
    M::decode(bytes.as_slice()).map_err(StoreError::damaged)
}
