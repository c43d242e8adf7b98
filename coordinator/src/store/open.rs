//! Connecting to a store, and bringing its schema up to date.

use std::{
    fs::{self, File},
    io::Read,
    path::{self, Path},
    time::Duration,
};

use sqlx::{AnyPool, AssertSqlSafe, Row, any::AnyPoolOptions, migrate::MigrateError};

use super::{Dialect, Result, Store, StoreError, notices, postgres_url, statement};

/// The queue is tiny when analysed and full of dead rows a moment later, so a plan that scans it
/// is always wrong. Commits wait for the disk whatever the server's default is.
const POSTGRES_SETTINGS: &str = "SET enable_seqscan = off; SET enable_bitmapscan = off; \
    SET enable_hashjoin = off; SET enable_mergejoin = off; SET jit = off; \
    SET plan_cache_mode = force_generic_plan; SET idle_in_transaction_session_timeout = '20s'; \
    SELECT set_config('synchronous_commit', 'on', false) \
    WHERE current_setting('synchronous_commit') = 'off'";

/// Nothing here may read the file: the pool would hide its error. Commits wait for the disk by
/// default, but on macOS only `fullfsync` gets them past its cache.
const SQLITE_SETTINGS: &str = "PRAGMA busy_timeout = 30000; PRAGMA fullfsync = on";

/// The first format that has all of today's tables.
const READABLE_FORMAT: i64 = 3;

/// A store that cannot be written, such as a backup, needs no migration to be read.
fn unless_readable(migrated: Result<()>, format: i64) -> Result<()> {
    match migrated {
        Err(StoreError::Unwritable(_)) if format >= READABLE_FORMAT => Ok(()),
        other => other,
    }
}

impl Store {
    /// Opens the store at a `postgres://` URL or in a SQLite file, creating and migrating it as
    /// needed.
    pub async fn open(location: &str) -> Result<Self> {
        sqlx::any::install_default_drivers();
        match Dialect::of(location) {
            Dialect::Postgres => Self::open_postgres(location).await,
            Dialect::Sqlite => Self::open_sqlite(&path::absolute(location)?).await,
        }
    }

    async fn open_postgres(url: &str) -> Result<Self> {
        postgres_url::check(url)?;
        // The pool would retry a refused connection, and then report only its own timeout.
        let first = <sqlx::AnyConnection as sqlx::Connection>::connect(url);
        let first = async { sqlx::Connection::close(first.await?).await };
        statement::within(Dialect::Postgres.time_limit(), first).await?;

        let pool = pool(url, 8, POSTGRES_SETTINGS, Duration::from_secs(10))?;
        let store = Self {
            dialect: Dialect::Postgres,
            location: "postgres://…".into(),
            readers: pool.clone(),
            writer: pool.clone(),
            notices: notices::Board::over_postgres(url, pool),
        };
        let format = store.format().await?;
        if format < store.latest_format() {
            unless_readable(store.migrate().await, format)?;
        }
        Ok(store)
    }

    async fn open_sqlite(path: &Path) -> Result<Self> {
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder)?;
        let url = url::Url::from_file_path(path)
            .map_err(|()| StoreError::Unwritable("its path is not usable".into()))?;
        let file = match url.host_str() {
            // A share on Windows, as in `\\host\share`.
            Some(host) => format!("%5C%5C{host}{}", url.path()),
            None if cfg!(windows) => url.path().trim_start_matches('/').to_owned(),
            None => url.path().to_owned(),
        };
        let mode = if is_frozen(path) { "ro&immutable=true" } else { "rwc" };
        let url = format!("sqlite:{file}?mode={mode}");
        let store = Self {
            dialect: Dialect::Sqlite,
            location: path.to_string_lossy().into(),
            readers: pool(&url, 4, SQLITE_SETTINGS, Duration::from_secs(60))?,
            writer: pool(&url, 1, SQLITE_SETTINGS, Duration::from_secs(60))?,
            notices: notices::Board::default(),
        };
        let format = store.format().await?;
        let journal = if is_on_network(folder) { "delete" } else { "wal" };
        let found = store.sql("PRAGMA journal_mode").fetch_one(&store.writer).await?;
        if format < store.latest_format() || found.try_get::<String, _>(0)? != journal {
            let prepared = store.prepare_sqlite(path, journal).await;
            // A current store can be used in the mode that it has.
            if format < store.latest_format() {
                unless_readable(prepared, format)?;
            }
        }
        Ok(store)
    }

    async fn prepare_sqlite(&self, path: &Path, journal: &str) -> Result<()> {
        // SQLite's migrator takes no lock.
        let lock = File::create(path.with_added_extension("lock"))?;
        let locking = tokio::task::spawn_blocking(move || lock.lock().map(|()| lock));
        let _lock = locking.await.map_err(std::io::Error::other)??;
        // The switch does not wait for another first start that is reading the file.
        for tries_left in (0..200).rev() {
            let switch = sqlx::query(AssertSqlSafe(format!("PRAGMA journal_mode = {journal}")));
            match switch.execute(&self.writer).await.map_err(StoreError::from) {
                Ok(_) => break,
                Err(StoreError::Unavailable(_)) if tries_left > 0 => {}
                Err(error) => return Err(error),
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        self.migrate().await
    }

    fn latest_format(&self) -> i64 {
        self.dialect.migrator().iter().map(|step| step.version).max().unwrap_or(0)
    }

    /// The last migration that the store has; 0 if it is empty. It only reads, so a newer store
    /// stays unharmed.
    async fn format(&self) -> Result<i64> {
        let has_versions = self.sql(match self.dialect {
            Dialect::Sqlite => "SELECT 1 FROM sqlite_master WHERE name = '_sqlx_migrations'",
            Dialect::Postgres => "SELECT 1 WHERE to_regclass('_sqlx_migrations') IS NOT NULL",
        });
        if has_versions.fetch_optional(&self.writer).await?.is_none() {
            return Ok(0);
        }
        let latest = self.sql("SELECT COALESCE(MAX(version), 0) FROM _sqlx_migrations");
        let found: i64 = latest.fetch_one(&self.writer).await?.try_get(0)?;
        let known = self.latest_format();
        if found > known {
            return Err(StoreError::TooNew { found, known });
        }
        Ok(found)
    }

    async fn migrate(&self) -> Result<()> {
        self.dialect.migrator().run(&self.writer).await.map_err(|error| match error {
            MigrateError::Execute(cause) | MigrateError::ExecuteMigration(cause, _) => cause.into(),
            other => StoreError::damaged(other),
        })
    }
}

fn pool(url: &str, size: u32, settings: &'static str, wait: Duration) -> Result<AnyPool> {
    let options = AnyPoolOptions::new()
        .max_connections(size)
        .acquire_timeout(wait)
        .test_before_acquire(false)
        .after_release(|connection, _| Box::pin(statement::is_reusable(connection)))
        .after_connect(move |connection, _| {
            Box::pin(async move { sqlx::raw_sql(settings).execute(connection).await.map(drop) })
        });
    Ok(options.connect_lazy(url)?)
}

/// Whether the file is read-only, in WAL mode, and open nowhere. Unless SQLite is told so, it cannot
/// read it in a read-only folder, and elsewhere leaves a read-only `-shm` file that stops writers.
/// With a rollback journal nothing shows that a store is in use, so that one is read under locks.
fn is_frozen(path: &Path) -> bool {
    let mut log = path.as_os_str().to_owned();
    log.push("-wal");
    let is_wal = || {
        let mut header = [0; 19];
        File::open(path).and_then(|mut file| file.read_exact(&mut header)).is_ok()
            && header[18] == 2
    };
    !Path::new(&log).exists() && File::options().write(true).open(path).is_err() && is_wal()
}

/// WAL needs memory that all users of the file share, which a network file system cannot give.
#[cfg(target_os = "linux")]
fn is_on_network(folder: &Path) -> bool {
    rustix::fs::statfs(folder).is_ok_and(|system| is_network_type(system.f_type as u32))
}

#[cfg(target_os = "linux")]
fn is_network_type(magic: u32) -> bool {
    // NFS, SMB, SMB2, CIFS, Lustre, GPFS, BeeGFS, Ceph, AFS, PanFS, FUSE and 9p.
    const MAGICS: [u32; 12] = [
        0x6969, 0x517b, 0xfe534d42, 0xff534d42, 0x0bd00bd0, 0x47504653, 0x19830326, 0x00c36400,
        0x5346414f, 0xaad7aaea, 0x65735546, 0x01021997,
    ];
    MAGICS.contains(&magic)
}

#[cfg(target_os = "macos")]
fn is_on_network(folder: &Path) -> bool {
    const MNT_LOCAL: u32 = 0x1000;
    rustix::fs::statfs(folder).is_ok_and(|system| system.f_flags & MNT_LOCAL == 0)
}

/// A mapped drive, too, resolves to its share.
#[cfg(windows)]
fn is_on_network(folder: &Path) -> bool {
    fs::canonicalize(folder).is_ok_and(|path| path.to_string_lossy().starts_with(r"\\?\UNC\"))
}

#[cfg(not(any(target_os = "linux", target_os = "macos", windows)))]
fn is_on_network(_folder: &Path) -> bool {
    false
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    #[ignore = "needs Linux's headers"]
    fn fuse_and_9p_get_no_wal_and_local_file_systems_do() {
        let header = fs::read_to_string("/usr/include/linux/magic.h").unwrap();
        let is_network = |name: &str| {
            let number = header.split_whitespace().skip_while(|&word| word != name).nth(1);
            is_network_type(u32::from_str_radix(&number.expect(name)[2..], 16).unwrap())
        };
        for name in ["FUSE_SUPER_MAGIC", "V9FS_MAGIC", "NFS_SUPER_MAGIC", "CIFS_SUPER_MAGIC"] {
            assert!(is_network(name), "{name}");
        }
        for name in ["EXT4_SUPER_MAGIC", "BTRFS_SUPER_MAGIC", "TMPFS_MAGIC"] {
            assert!(!is_network(name), "{name}");
        }
    }
}
