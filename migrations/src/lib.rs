//! The schema of the plyfleet store, for SQLite and Postgres.
//!
//! Both folders hold the same versions. Applied files are checksummed, so a released one is never
//! edited: a change is a new file in each folder, and a step below with its SHA-384.
//!
//! `sqlx::migrate!` would write the steps, but it compiles sqlx, TLS and SQLite a second time.

use std::borrow::Cow;

use hex_literal::hex;
use sqlx::{
    SqlStr,
    migrate::{Migration, MigrationType, Migrator},
};

/// The migrations of a SQLite store.
pub static SQLITE: Migrator = migrator(&SQLITE_STEPS);

/// The migrations of a Postgres store.
pub static POSTGRES: Migrator = migrator(&POSTGRES_STEPS);

static SQLITE_STEPS: [Migration; 7] = [
    step(
        1,
        "runs and jobs",
        include_str!("../sqlite/0001_runs_and_jobs.sql"),
        &hex!(
            "42b718ae01c228e9af0daab889ace1f71a56049d4aafb096"
            "38b9e3cb00435ef21d077eb6cf89591a1352fc36657a0f96"
        ),
    ),
    step(
        2,
        "nightly",
        include_str!("../sqlite/0002_nightly.sql"),
        &hex!(
            "1ebb67ccddb3a33e88b0a019ff7e391c2b67ebb80fcfe975"
            "29a09c6abeccce61c21c130044a07221b6cfd2f4b9540d98"
        ),
    ),
    step(
        3,
        "sessions",
        include_str!("../sqlite/0003_sessions.sql"),
        &hex!(
            "e5f21fee40a587bbb2ce543ed89f4eb11737237306ee1a86"
            "33b2c645013da5f5d4b1fb0dfd25637d1f2c277439dc4915"
        ),
    ),
    step(
        4,
        "replays and stages",
        include_str!("../sqlite/0004_replays_and_stages.sql"),
        &hex!("9de388eb594d36036c251ba2e421fdd3d129e677634e423e"
            "8194b8f888464e4b527d36ac330ba6ba7d645fd5c31f5c3b"
        ),
    ),
    step(
        5,
        "fleet",
        include_str!("../sqlite/0005_fleet.sql"),
        &hex!(
            "6441ffec1bbf5d23d6a9e4cbd9c0f910bcd249ffeb9a684b"
            "08f5c297542cf947f5d3c2322349e3f20da2faf81ed77693"
        ),
    ),
    step(
        6,
        "expiries",
        include_str!("../sqlite/0006_expiries.sql"),
        &hex!(
            "06ace619849f75238f60c09df8d33645c05a886cda837c52"
            "9ef8c6576b9bed24d130aec345d49a390b158c549b12e962"
        ),
    ),
    step(
        7,
        "teams",
        include_str!("../sqlite/0007_teams.sql"),
        &hex!(
            "c99dc8728421c63d2c2c38b4cd7b373f67bd48406614b050"
            "6c8f834ed5252eaca017526f87cd4d1f8cb37778c6583afd"
        ),
    ),
];

static POSTGRES_STEPS: [Migration; 7] = [
    step(
        1,
        "runs and jobs",
        include_str!("../postgres/0001_runs_and_jobs.sql"),
        &hex!(
            "7dd67bc5b09683ad8aa03d066ec208c55727064967fdc47f"
            "174080014779948dde8e5005f48f0ca3691aabe33c07f2ee"
        ),
    ),
    step(
        2,
        "nightly",
        include_str!("../postgres/0002_nightly.sql"),
        &hex!(
            "221eb21f3e60bd3bae1ef790ade5d54fd32acb9778e238cc"
            "ce7e6d64934b684beb6e151bd5e754f8a12f3e1febc615d9"
        ),
    ),
    step(
        3,
        "sessions",
        include_str!("../postgres/0003_sessions.sql"),
        &hex!(
            "e5f21fee40a587bbb2ce543ed89f4eb11737237306ee1a86"
            "33b2c645013da5f5d4b1fb0dfd25637d1f2c277439dc4915"
        ),
    ),
    step(
        4,
        "replays and stages",
        include_str!("../postgres/0004_replays_and_stages.sql"),
        &hex!("9de388eb594d36036c251ba2e421fdd3d129e677634e423e"
            "8194b8f888464e4b527d36ac330ba6ba7d645fd5c31f5c3b"
        ),
    ),
    step(
        5,
        "fleet",
        include_str!("../postgres/0005_fleet.sql"),
        &hex!(
            "6441ffec1bbf5d23d6a9e4cbd9c0f910bcd249ffeb9a684b"
            "08f5c297542cf947f5d3c2322349e3f20da2faf81ed77693"
        ),
    ),
    step(
        6,
        "expiries",
        include_str!("../postgres/0006_expiries.sql"),
        &hex!(
            "06ace619849f75238f60c09df8d33645c05a886cda837c52"
            "9ef8c6576b9bed24d130aec345d49a390b158c549b12e962"
        ),
    ),
    step(
        7,
        "teams",
        include_str!("../postgres/0007_teams.sql"),
        &hex!(
            "1419489e6ce1ada7ca189a40cdda3bd22a80016a3c46b595"
            "150c6753eaceeacd51e7639579d4babbc0fb70ea7d05370d"
        ),
    ),
];

const fn step(
    version: i64,
    description: &'static str,
    sql: &'static str,
    checksum: &'static [u8],
) -> Migration {
    Migration {
        version,
        description: Cow::Borrowed(description),
        migration_type: MigrationType::Simple,
        sql: SqlStr::from_static(sql),
        checksum: Cow::Borrowed(checksum),
        no_tx: false,
    }
}

const fn migrator(steps: &'static [Migration]) -> Migrator {
    Migrator {
        migrations: Cow::Borrowed(steps),
        ignore_missing: false,
        locking: true,
        no_tx: false,
        table_name: Cow::Borrowed("_sqlx_migrations"),
        create_schemas: Cow::Borrowed(&[]),
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    #[tokio::test]
    async fn the_steps_are_what_sqlx_reads_from_the_folders() {
        for (folder, listed) in [("sqlite", &SQLITE), ("postgres", &POSTGRES)] {
            let read =
                Migrator::new(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).await.unwrap();
            let facts = |it: &Migration| {
                (
                    it.version,
                    it.description.clone(),
                    it.sql.as_str().to_owned(),
                    it.checksum.clone(),
                    it.no_tx,
                )
            };
            assert!(listed.iter().map(facts).eq(read.iter().map(facts)), "{folder}");
            assert_eq!(listed.table_name, read.table_name);
        }
    }
}
