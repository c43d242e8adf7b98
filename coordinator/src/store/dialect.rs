//! What differs between SQLite and Postgres.

use std::time::Duration;

use sqlx::migrate::Migrator;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dialect {
    Sqlite,
    Postgres,
}

impl Dialect {
    pub(super) fn of(location: &str) -> Self {
        if location.starts_with("postgres://") || location.starts_with("postgresql://") {
            Self::Postgres
        } else {
            Self::Sqlite
        }
    }

    /// A deferred SQLite transaction that reads and then writes fails if another wrote between.
    pub(super) fn begin(self) -> &'static str {
        match self {
            Self::Sqlite => "BEGIN IMMEDIATE",
            Self::Postgres => "BEGIN",
        }
    }

    /// How long a statement may take. SQLite's writers queue, also behind those of other processes.
    pub(super) fn time_limit(self) -> Duration {
        Duration::from_secs(if self == Self::Sqlite { 90 } else { 8 })
    }

    pub(super) fn migrator(self) -> &'static Migrator {
        match self {
            Self::Sqlite => &plyfleet_migrations::SQLITE,
            Self::Postgres => &plyfleet_migrations::POSTGRES,
        }
    }

    /// Fills in `{now}`, `{lock}` and `{skip_locked}`. SQLite has one writer, and needs no locks.
    pub(super) fn expand(self, template: &str) -> String {
        let (now, lock, skip_locked) = match self {
            Self::Sqlite => ("CAST(unixepoch('subsec') * 1000 AS INTEGER)", "", ""),
            Self::Postgres => (
                "CAST(date_part('epoch', statement_timestamp()) * 1000 AS BIGINT)",
                "FOR UPDATE",
                "FOR UPDATE SKIP LOCKED",
            ),
        };
        template.replace("{now}", now).replace("{lock}", lock).replace("{skip_locked}", skip_locked)
    }
}
