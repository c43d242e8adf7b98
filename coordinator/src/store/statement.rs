//! Statements and transactions with a time limit, so that a database that is frozen or cut off
//! gives an error and never a wait without end.

use std::{
    ops::{Deref, DerefMut},
    sync::Mutex,
    time::{Duration, Instant},
};

use sqlx::{
    Any, AnyConnection, AnyPool, AssertSqlSafe, Connection, Encode, Executor, Transaction, Type,
    any::{AnyArguments, AnyQueryResult, AnyRow},
    query::Query,
};

use super::{Dialect, Result, StoreError};

/// For a statement that goes through all of a run, or all of the store.
const LONG_LIMIT: Duration = Duration::from_secs(1800);

/// For this long after a limit was reached, connections may be waiting for an answer that never comes.
const DISTRUST: Duration = Duration::from_secs(60);

static LAST_TIMEOUT: Mutex<Option<Instant>> = Mutex::new(None);

pub(super) async fn within<T>(
    limit: Duration,
    call: impl Future<Output = sqlx::Result<T>>,
) -> Result<T> {
    let Ok(answer) = tokio::time::timeout(limit, call).await else {
        *LAST_TIMEOUT.lock().expect("never poisoned") = Some(Instant::now());
        return Err(StoreError::Unavailable(format!("no answer in {} s", limit.as_secs())));
    };
    Ok(answer?)
}

/// Whether a connection may go back into its pool. The pool's own check has no limit.
pub(super) async fn is_reusable(connection: &mut AnyConnection) -> sqlx::Result<bool> {
    let last_timeout = *LAST_TIMEOUT.lock().expect("never poisoned");
    if last_timeout.is_some_and(|last| last.elapsed() < DISTRUST) {
        let ping = tokio::time::timeout(Duration::from_secs(1), connection.ping()).await;
        // Only after an error does the pool close it without waiting.
        ping.map_err(|_| sqlx::Error::PoolTimedOut)??;
    }
    Ok(true)
}

pub(super) struct Statement {
    query: Query<'static, Any, AnyArguments>,
    limit: Duration,
}

impl Statement {
    pub(super) fn new(sql: String, dialect: Dialect) -> Self {
        Self { query: sqlx::query(AssertSqlSafe(sql)), limit: dialect.time_limit() }
    }

    /// It may take long even when all is well.
    pub(super) fn long(self) -> Self {
        Self { limit: LONG_LIMIT, ..self }
    }

    pub(super) fn bind<'a>(self, value: impl Encode<'a, Any> + Type<Any>) -> Self {
        Self { query: self.query.bind(value), ..self }
    }

    pub(super) async fn execute(
        self,
        on: impl Executor<'_, Database = Any>,
    ) -> Result<AnyQueryResult> {
        within(self.limit, self.query.execute(on)).await
    }

    pub(super) async fn fetch_all(
        self,
        on: impl Executor<'_, Database = Any>,
    ) -> Result<Vec<AnyRow>> {
        within(self.limit, self.query.fetch_all(on)).await
    }

    pub(super) async fn fetch_one(self, on: impl Executor<'_, Database = Any>) -> Result<AnyRow> {
        within(self.limit, self.query.fetch_one(on)).await
    }

    pub(super) async fn fetch_optional(
        self,
        on: impl Executor<'_, Database = Any>,
    ) -> Result<Option<AnyRow>> {
        within(self.limit, self.query.fetch_optional(on)).await
    }
}

/// A transaction, which is rolled back if it is dropped.
pub(super) struct Tx {
    transaction: Transaction<'static, Any>,
    limit: Duration,
}

impl Tx {
    pub(super) async fn begin(
        pool: &AnyPool,
        statement: &'static str,
        dialect: Dialect,
    ) -> Result<Self> {
        let limit = dialect.time_limit();
        Ok(Self { transaction: within(limit, pool.begin_with(statement)).await?, limit })
    }

    /// After an error it may have been committed all the same, as when a connection is lost.
    pub(super) async fn commit(self) -> Result<()> {
        within(self.limit, self.transaction.commit()).await
    }
}

impl Deref for Tx {
    type Target = AnyConnection;

    fn deref(&self) -> &AnyConnection {
        &self.transaction
    }
}

impl DerefMut for Tx {
    fn deref_mut(&mut self) -> &mut AnyConnection {
        &mut self.transaction
    }
}
