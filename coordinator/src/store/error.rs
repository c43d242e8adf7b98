//! Why the store failed, and whether waiting may help.

use std::{fmt::Display, io};

/// A failure of the store.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// It may answer later, as when Postgres is restarting.
    #[error("the store is unavailable: {0}")]
    Unavailable(String),
    /// Its disk is full, it is read-only, or its user lacks a right.
    #[error("the store cannot be written to; {advice} ({0})", advice = advice(.0))]
    Unwritable(String),
    /// It holds something that plyfleet did not write.
    #[error("the store is damaged, or is not a plyfleet store: {0}")]
    Damaged(String),
    /// What was asked cannot be done with this store.
    #[error("{0}")]
    Refused(String),
    /// A later release has migrated it.
    #[error(
        "the store has format {found}, and this plyfleet reads formats up to {known}; \
         upgrade plyfleet (the store was not changed)"
    )]
    #[non_exhaustive]
    TooNew {
        /// The store's format.
        found: i64,
        /// The latest format of this release.
        known: i64,
    },
}

fn advice(cause: &str) -> &'static str {
    if cause.contains("permission denied for schema") {
        "have the database's owner run `GRANT CREATE ON SCHEMA public TO USER`"
    } else if cause.contains("permission denied for") {
        "its user lacks a right; connect as the user who owns its tables"
    } else {
        "is its disk full, or is it read-only?"
    }
}

impl StoreError {
    pub(crate) fn damaged(cause: impl Display) -> Self {
        Self::Damaged(cause.to_string())
    }

    /// Whether somebody has to act before the store works again.
    pub(crate) fn is_lasting(&self) -> bool {
        !matches!(self, Self::Unavailable(_))
    }
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        let sqlx::Error::Database(database) = &error else {
            return match error {
                sqlx::Error::ColumnDecode { .. } => Self::damaged(error),
                _ => Self::Unavailable(error.to_string()),
            };
        };
        let message = database.message().to_owned();
        let code = database.code().unwrap_or_default();
        if database.try_downcast_ref::<sqlx::sqlite::SqliteError>().is_some() {
            // The low byte is the primary result code.
            match code.parse::<u32>().unwrap_or(0) & 0xff {
                // PERM, READONLY, IOERR, FULL, CANTOPEN
                3 | 8 | 10 | 13 | 14 => Self::Unwritable(message),
                // CORRUPT, NOTADB
                11 | 26 => Self::Damaged(message),
                _ => Self::Unavailable(message),
            }
        } else {
            match &*code {
                // read_only_sql_transaction, insufficient_privilege, disk_full, io_error
                "25006" | "42501" | "53100" | "58030" => Self::Unwritable(message),
                // The driver always sends that parameter.
                _ if message.contains("unsupported startup parameter: extra_float_digits") => {
                    Self::Refused(format!(
                        "PgBouncer needs `ignore_startup_parameters = extra_float_digits` in its settings ({message})"
                    ))
                }
                // data_corrupted, index_corrupted
                "XX001" | "XX002" => Self::Damaged(message),
                _ => Self::Unavailable(message),
            }
        }
    }
}

impl From<io::Error> for StoreError {
    fn from(error: io::Error) -> Self {
        Self::Unwritable(error.to_string())
    }
}

impl From<StoreError> for tonic::Status {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Unavailable(_) | StoreError::Unwritable(_) => {
                Self::unavailable(error.to_string())
            }
            StoreError::Refused(_) | StoreError::TooNew { .. } => {
                Self::failed_precondition(error.to_string())
            }
            StoreError::Damaged(_) => Self::data_loss(error.to_string()),
        }
    }
}
