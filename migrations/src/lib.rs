//! The schema of the plyfleet store, for SQLite and Postgres.
//!
//! Both folders hold the same versions. Applied files are checksummed, so a released one is never
//! edited: a change is a new file in each folder.

use sqlx::migrate::Migrator;

/// The migrations of a SQLite store.
pub static SQLITE: Migrator = sqlx::migrate!("./sqlite");

/// The migrations of a Postgres store.
pub static POSTGRES: Migrator = sqlx::migrate!("./postgres");
