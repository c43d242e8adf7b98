//! The workers that have registered, and the runs for which they are unfit.

use std::{collections::HashMap, sync::Arc, time::Duration};

use plyfleet_proto::v1::{CurrentJob, Failure, Worker, WorkerInfo, WorkerState};
use prost::Message;
use sqlx::{Row, any::AnyRow};

use super::{Notice, Result, Store, Tx, decode, storable};

/// How long a worker that kept failing is left out of a run. It may only have been overloaded.
const FAILING_BAR_MS: i64 = 600_000;

/// How long a lost worker is listed, and how many are.
const LIST_LOST_MS: i64 = 600_000;
const MAX_LOST: i64 = 1000;

#[derive(Clone, Debug, Default)]
pub(crate) struct KnownWorker {
    pub(crate) id: i64,
    pub(crate) info: WorkerInfo,
}

impl KnownWorker {
    /// Whose word it gives: all of a lender's workers are one party, and any other worker is its own.
    /// The number is negative, so that it is no worker's id.
    pub(crate) fn party(&self) -> i64 {
        if self.info.lender.is_empty() {
            return -self.id;
        }
        let hash = plyfleet_proto::sha256_hex(self.info.lender.as_bytes());
        -(i64::from_str_radix(&hash[..14], 16).expect("it is hexadecimal") | 1 << 60)
    }

    pub(crate) fn lasting_name(&self) -> &str {
        let WorkerInfo { name, lasting_name, .. } = &self.info;
        if lasting_name.is_empty() { name } else { lasting_name }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct LiveWorker {
    pub(crate) known: Arc<KnownWorker>,
    pub(crate) joined_ms: i64,
    pub(crate) is_silent: bool,
}

/// A worker that has left or was lost.
#[derive(Clone, Debug, Default)]
pub(crate) struct Departed {
    pub(crate) known: KnownWorker,
    pub(crate) joined_ms: i64,
    pub(crate) seen_ms: i64,
    pub(crate) is_lost: bool,
}

/// A worker that is not to be offered a run again.
#[derive(Clone, Debug, Default)]
pub(crate) struct Unfit {
    pub(crate) run: i64,
    pub(crate) worker: KnownWorker,
    pub(crate) failure: Failure,
    pub(crate) cause: String,
}

impl Unfit {
    /// The `failure` of a worker whose results were purged. No worker is barred for reporting it.
    pub(crate) const PURGED: Failure = Failure::HandedBack;

    /// A restart may mend any other fault, but does not undo a purge.
    pub(crate) fn bars(&self, worker: &KnownWorker) -> bool {
        worker.id == self.worker.id
            || self.failure == Self::PURGED && worker.lasting_name() == self.worker.lasting_name()
    }
}

impl Store {
    pub(crate) async fn register(
        &self,
        key_hash: &str,
        info: &WorkerInfo,
        contributor: &str,
        pool: &str,
        lease_ms: i64,
    ) -> Result<i64> {
        let insert = self.sql(
            "INSERT INTO workers (key_hash, name, pool, seen_ms, alive_until_ms, info, joined_ms,
                contributor)
             VALUES ($1, $2, $3, {now}, {now} + $4, $5, {now}, $6)
             ON CONFLICT (key_hash) DO UPDATE SET pool = excluded.pool, seen_ms = excluded.seen_ms,
                alive_until_ms = excluded.alive_until_ms
             RETURNING id",
        );
        let insert = insert.bind(key_hash).bind(storable(&info.name)).bind(pool).bind(lease_ms);
        // SQLite commits, and so may fail, only after the last row has been fetched.
        let rows =
            insert.bind(info.encode_to_vec()).bind(contributor).fetch_all(&self.writer).await?;
        self.notify(Notice::Fleet);
        Ok(rows.first().ok_or(sqlx::Error::RowNotFound)?.try_get(0)?)
    }

    pub(crate) async fn worker(&self, key_hash: &str, pool: &str) -> Result<Option<KnownWorker>> {
        let select = self.sql("SELECT id, info FROM workers WHERE key_hash = $1 AND pool = $2");
        let row = select.bind(key_hash).bind(pool).fetch_optional(&self.readers).await?;
        row.as_ref().map(read_known).transpose()
    }

    /// The pool's live workers in the order of their ids, and the latest that have gone `within` this
    /// time. One statement reads both, so that none is missed as it comes or goes. Those that are
    /// `known` are not read again.
    pub(crate) async fn pool_workers(
        &self,
        pool: &str,
        known: &[LiveWorker],
        within: Duration,
    ) -> Result<(Vec<LiveWorker>, Vec<Departed>)> {
        let select = self.sql(
            "SELECT id, CASE WHEN id > $2 THEN info END, joined_ms, seen_ms, alive_until_ms,
                {now} AS now_ms
             FROM workers WHERE alive_until_ms > {now} AND pool = $1
             UNION ALL SELECT * FROM (
                SELECT id, info, joined_ms, seen_ms, alive_until_ms, {now} AS now_ms FROM workers
                WHERE alive_until_ms <= {now} AND alive_until_ms > {now} - $3 AND pool = $1
                ORDER BY alive_until_ms DESC LIMIT $4) AS gone",
        );
        let select = select.bind(pool).bind(known.last().map_or(0, |last| last.known.id));
        let select = select.bind(within.as_millis().min(1 << 52) as i64).bind(MAX_LOST);
        let rows = select.fetch_all(&self.readers).await?;
        let (mut live, mut departed) = (Vec::new(), Vec::new());
        for row in &rows {
            let [id, joined_ms, seen_ms, until_ms, now_ms] =
                [0, 2, 3, 4, 5].map(|it| row.try_get::<i64, _>(it));
            let (id, joined_ms, seen_ms, until_ms, now_ms) =
                (id?, joined_ms?, seen_ms?, until_ms?, now_ms?);
            if until_ms <= now_ms {
                let is_lost = until_ms > seen_ms;
                departed.push(Departed { known: read_known(row)?, joined_ms, seen_ms, is_lost });
                continue;
            }
            let known = match known.binary_search_by_key(&id, |worker| worker.known.id) {
                Ok(place) => known[place].known.clone(),
                Err(_) if row.try_get::<Option<Vec<u8>>, _>(1)?.is_some() => {
                    read_known(row)?.into()
                }
                Err(_) => {
                    let select = self.sql("SELECT id, info FROM workers WHERE id = $1").bind(id);
                    read_known(&select.fetch_one(&self.readers).await?)?.into()
                }
            };
            let is_silent = is_silent(now_ms - seen_ms, until_ms - seen_ms, rows.len());
            live.push(LiveWorker { known, joined_ms, is_silent });
        }
        live.sort_by_key(|worker| worker.known.id);
        departed.sort_by_key(|worker| -worker.seen_ms);
        Ok((live, departed))
    }

    /// The workers of a cluster that have lately gone without a word.
    pub(crate) async fn lost_workers(&self) -> Result<Vec<Worker>> {
        let select = self.sql(
            "SELECT id, info, rates, {now} - seen_ms FROM workers
             WHERE alive_until_ms <= {now} AND alive_until_ms > {now} - $1
                AND alive_until_ms > seen_ms AND pool = ''
             ORDER BY alive_until_ms DESC LIMIT $2",
        );
        let rows = select.bind(LIST_LOST_MS).bind(MAX_LOST).fetch_all(&self.readers).await?;
        rows.iter().map(|row| read_listed(row, WorkerState::Lost)).collect()
    }

    /// The live workers of every pool, with their rates and jobs.
    pub(crate) async fn worker_list(&self) -> Result<Vec<Worker>> {
        let held = self.sql(
            "SELECT worker_id, run_id, number, progress FROM queue WHERE deadline_ms IS NOT NULL
             ORDER BY run_id, number",
        );
        let mut jobs = HashMap::<i64, Vec<_>>::new();
        for row in held.fetch_all(&self.readers).await? {
            jobs.entry(row.try_get(0)?).or_default().push(CurrentJob {
                run: row.try_get(1)?,
                job: row.try_get::<i64, _>(2)? as u64,
                progress: row.try_get(3)?,
            });
        }
        let select = self.sql(
            "SELECT id, info, rates, {now} - seen_ms, alive_until_ms - seen_ms FROM workers
             WHERE alive_until_ms > {now} ORDER BY name, id",
        );
        let rows = select.fetch_all(&self.readers).await?;
        let read = |row: &AnyRow| {
            let is_silent = is_silent(row.try_get(3)?, row.try_get(4)?, rows.len());
            let worker =
                read_listed(row, if is_silent { WorkerState::Silent } else { WorkerState::Live })?;
            Ok(Worker { jobs: jobs.remove(&worker.id).unwrap_or_default(), ..worker })
        };
        rows.iter().map(read).collect()
    }

    /// The workers that are unfit for runs in progress.
    pub(crate) async fn unfit_workers(&self) -> Result<Vec<Unfit>> {
        let select = self.sql(
            "SELECT worker_id, info, run_id, failure, unfit_workers.cause FROM runs
             JOIN unfit_workers ON run_id = runs.id JOIN workers ON workers.id = worker_id
             WHERE status IN ('queued', 'running') AND parked = 0
                AND (failure <> $1 OR since_ms > {now} - $2)
             ORDER BY worker_id",
        );
        let read = |row: &AnyRow| {
            let failure = Failure::try_from(row.try_get::<i64, _>(3)? as i32);
            Ok(Unfit {
                worker: read_known(row)?,
                run: row.try_get(2)?,
                failure: failure.unwrap_or(Failure::UnfitWorker),
                cause: row.try_get(4)?,
            })
        };
        let select = select.bind(Failure::Attempt as i64).bind(FAILING_BAR_MS);
        select.fetch_all(&self.readers).await?.iter().map(read).collect()
    }

    pub(super) async fn mark_unfit(
        &self,
        tx: &mut Tx,
        run: i64,
        worker: i64,
        failure: Failure,
        cause: &str,
    ) -> Result<()> {
        let insert = self.sql(
            "INSERT INTO unfit_workers VALUES ($1, $2, $3, $4, {now}) ON CONFLICT (run_id, worker_id)
             DO UPDATE SET failure = excluded.failure, cause = excluded.cause, since_ms = excluded.since_ms
             WHERE unfit_workers.failure = $5",
        );
        let insert = insert.bind(run).bind(worker).bind(failure as i64).bind(storable(cause));
        insert.bind(Failure::Attempt as i64).execute(&mut **tx).await?;
        Ok(())
    }
}

/// Short for a small fleet, so that cancellations arrive soon; a large one sends about a hundred
/// heartbeats a second in all.
pub(crate) fn heartbeat_ms(lease_ms: i64, workers: usize) -> i64 {
    (workers as i64 * 10).max(1000).min(lease_ms / 3)
}

/// Whether a worker has missed its heartbeats.
fn is_silent(silent_ms: i64, lease_ms: i64, workers: usize) -> bool {
    silent_ms > (5 * heartbeat_ms(lease_ms, workers)).min(2 * lease_ms / 3)
}

fn read_listed(row: &AnyRow, state: WorkerState) -> Result<Worker> {
    let KnownWorker { id, info } = read_known(row)?;
    Ok(Worker {
        id,
        info: Some(info),
        rates: row.try_get::<Option<_>, _>(2)?.map(decode).transpose()?,
        silent_ms: row.try_get(3)?,
        state: state.into(),
        jobs: Vec::new(),
    })
}

pub(super) fn read_known(row: &AnyRow) -> Result<KnownWorker> {
    Ok(KnownWorker { id: row.try_get(0)?, info: decode(row.try_get(1)?)? })
}
