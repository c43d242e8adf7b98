//! All of the coordinator's state, in SQLite or Postgres. SQL and sqlx stay inside this module.
//!
//! Each statement is written once for both databases; [`Dialect`] fills in what differs.

mod artifacts;
mod control;
mod copy;
mod dashboard;
mod dialect;
mod error;
mod folding;
mod notices;
mod open;
mod postgres_url;
mod prune;
mod queue;
mod runs;
mod schedules;
mod series;
mod sessions;
mod tokens;
mod webhooks;
mod workers;

use sqlx::{Any, AnyPool, AssertSqlSafe, Decode, Row, Transaction, Type, any::AnyArguments};

use dialect::Dialect;
pub(crate) use {
    control::Resumption,
    folding::{Checkpoint, Folding, QueueState},
    notices::Notice,
    queue::{Completion, Heartbeat, Waiting},
    runs::{ActiveRun, Holder, NewRun},
    webhooks::Delivery,
    workers::{KnownWorker, Unfit},
};
pub use {error::StoreError, prune::Pruned};

type Result<T> = std::result::Result<T, StoreError>;
type Query = sqlx::query::Query<'static, Any, AnyArguments>;
type Tx = Transaction<'static, Any>;

/// An open store. Clones share its connections.
#[derive(Clone)]
pub struct Store {
    dialect: Dialect,
    readers: AnyPool,
    /// On SQLite a single connection, so that this process's writers queue instead of colliding.
    writer: AnyPool,
    notices: notices::Board,
}

impl Store {
    async fn begin(&self) -> Result<Tx> {
        Ok(self.writer.begin_with(self.dialect.begin()).await?)
    }

    fn sql(&self, template: &'static str) -> Query {
        sqlx::query(AssertSqlSafe(self.dialect.expand(template)))
    }

    /// A statement whose `{rows}` become `rows` tuples of `width` parameters, numbered from `first`.
    fn sql_rows(&self, template: &'static str, first: usize, rows: usize, width: usize) -> Query {
        let tuples = tuples(first, rows, width);
        sqlx::query(AssertSqlSafe(self.dialect.expand(template).replace("{rows}", &tuples)))
    }

    /// The first column of every row.
    async fn column<T>(&self, select: Query) -> Result<Vec<T>>
    where
        T: for<'row> Decode<'row, Any> + Type<Any>,
    {
        let rows = select.fetch_all(&self.readers).await?;
        rows.iter().map(|row| Ok(row.try_get(0)?)).collect()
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

fn decode<M: prost::Message + Default>(bytes: Vec<u8>) -> Result<M> {
    M::decode(bytes.as_slice()).map_err(StoreError::damaged)
}
