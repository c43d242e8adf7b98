//! The two kinds of store, for tests that must hold on both.
// Only the tests that send signals stop the server.
#![cfg_attr(not(unix), allow(dead_code))]

use std::{
    process::Command,
    sync::{RwLock, RwLockReadGuard, RwLockWriteGuard},
};

use plyfleet_proto::random_secret;
use sqlx::{AnyConnection, AssertSqlSafe, Connection};
use tempfile::TempDir;

/// A test that restarts the Postgres server has it to itself.
static SERVER: RwLock<()> = RwLock::new(());

/// Declares two tests for each function that takes a `&TestStore`.
macro_rules! on_both_stores {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[test]
            fn sqlite() {
                super::$test(&$crate::stores::TestStore::sqlite());
            }

            #[test]
            #[ignore = "needs Postgres"]
            fn postgres() {
                let _server = $crate::stores::share_postgres();
                super::$test(&$crate::stores::TestStore::postgres());
            }
        }
    )*};
}
pub(crate) use on_both_stores;

pub(crate) fn share_postgres() -> RwLockReadGuard<'static, ()> {
    SERVER.read().unwrap_or_else(|poisoned| poisoned.into_inner())
}

pub(crate) fn own_postgres() -> RwLockWriteGuard<'static, ()> {
    SERVER.write().unwrap_or_else(|poisoned| poisoned.into_inner())
}

/// Has `.ci/postgres` do something to the server. The caller must [own](own_postgres) that.
pub(crate) fn control_postgres(action: &str) {
    let folder =
        std::env::var("PLYFLEET_TEST_POSTGRES_FOLDER").expect("the server's folder is named");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../.ci/postgres");
    assert!(Command::new(script).args([action, &folder]).status().unwrap().success());
}

/// Thaws the server when it is dropped, also if the test fails.
struct Frozen;

impl Drop for Frozen {
    fn drop(&mut self) {
        control_postgres("thaw");
    }
}

pub(crate) fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(future)
}

/// An empty store.
pub(crate) struct TestStore {
    /// What `--db` takes.
    pub(crate) location: String,
    folder: Option<TempDir>,
}

impl TestStore {
    pub(crate) fn sqlite() -> Self {
        let folder = TempDir::new().unwrap();
        let location = folder.path().join("store.db").to_str().unwrap().to_owned();
        Self { location, folder: Some(folder) }
    }

    /// A new database on the server at `PLYFLEET_TEST_POSTGRES`, a URL without a database.
    pub(crate) fn postgres() -> Self {
        let server =
            std::env::var("PLYFLEET_TEST_POSTGRES").expect("PLYFLEET_TEST_POSTGRES is set");
        let name = format!("test_{}", random_secret());
        execute(&format!("{server}/postgres"), &format!("CREATE DATABASE {name}"));
        Self { location: format!("{server}/{name}"), folder: None }
    }

    pub(crate) fn is_postgres(&self) -> bool {
        self.folder.is_none()
    }

    /// The flag that names it.
    pub(crate) fn db(&self) -> String {
        format!("--db '{}'", self.location)
    }

    /// Meanwhile Postgres answers nothing, and SQLite takes no write.
    pub(crate) fn while_frozen(&self, action: impl FnOnce()) {
        if self.is_postgres() {
            let _frozen = Frozen;
            control_postgres("freeze");
            return action();
        }
        sqlx::any::install_default_drivers();
        block_on(async {
            let mut connection =
                AnyConnection::connect(&format!("sqlite:{}", self.location)).await.unwrap();
            sqlx::raw_sql("PRAGMA busy_timeout = 60000; BEGIN EXCLUSIVE")
                .execute(&mut connection)
                .await
                .unwrap();
            action();
            connection.close().await.unwrap();
        });
    }

    /// Runs SQL behind plyfleet's back, and returns the number of rows that it gave.
    pub(crate) fn execute(&self, sql: &str) -> usize {
        let scheme = if self.is_postgres() { "" } else { "sqlite:" };
        execute(&format!("{scheme}{}", self.location), sql)
    }
}

fn execute(url: &str, sql: &str) -> usize {
    sqlx::any::install_default_drivers();
    block_on(async {
        let mut connection = AnyConnection::connect(url).await.unwrap();
        let rows = sqlx::raw_sql(AssertSqlSafe(sql)).fetch_all(&mut connection).await.unwrap();
        connection.close().await.unwrap();
        rows.len()
    })
}
