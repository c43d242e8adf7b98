//! Creating, finding and holding runs.

use std::time::Duration;

use plyfleet_proto::{
    DEFAULT_THROUGHPUT,
    v1::{ListRunsRequest, Run, RunSpec, RunStatus},
};
use prost::Message;
use sqlx::{Row, any::AnyRow};

use super::{Notice, Result, Store, StoreError, decode, storable};
use crate::{
    report::Details,
    runs::{Needs, Outline},
};

/// A coordinator, as the holder of runs.
#[derive(Clone, Debug)]
pub(crate) struct Holder {
    pub(crate) name: String,
    /// It serves one command, and nobody else serves its runs.
    pub(crate) is_local: bool,
}

impl Holder {
    /// How long a run stays with a coordinator that has gone silent.
    pub(crate) const HOLD_MS: i64 = 5000;

    /// How long it trusts that it has missed no notice. A local one makes nearly all changes to its
    /// runs itself, and shares its cores with the engines.
    pub(crate) fn look_again(&self) -> Duration {
        Duration::from_millis(if self.is_local { 1000 } else { 500 })
    }

    /// The longest that progress goes unsaved, and the shortest time between a worker's heartbeats.
    pub(crate) fn report_interval(&self) -> Duration {
        2 * self.look_again()
    }

    /// The name under which its workers are listed.
    pub(crate) fn pool(&self) -> &str {
        if self.is_local { &self.name } else { "" }
    }
}

pub(crate) struct NewRun<'a> {
    pub(crate) idempotency_key: &'a str,
    pub(crate) spec: &'a RunSpec,
    pub(crate) outline: &'a Outline,
    pub(crate) owner: &'a str,
    /// It waits for approval.
    pub(crate) is_pending: bool,
    pub(crate) priority: i32,
    pub(crate) max_time_ms: Option<i64>,
}

/// A queued or running run that a holder may serve, and that is not parked.
#[derive(Clone, Debug, Default)]
pub(crate) struct ActiveRun {
    pub(crate) id: i64,
    pub(crate) priority: i64,
    pub(crate) throughput: i64,
    pub(crate) needs: Needs,
    /// The same, as it is stored.
    pub(crate) needs_text: String,
    pub(crate) speed_classes: String,
    pub(crate) holder: String,
    pub(crate) hold_left_ms: i64,
    pub(crate) epoch: i64,
    pub(crate) is_out_of_time: bool,
    pub(crate) leased_jobs: i64,
    /// Waiting jobs that some workers should not get.
    pub(crate) choosy_jobs: i64,
    /// Those of them that have failed somewhere.
    pub(crate) failed_jobs: i64,
    /// Results are waiting to be folded.
    pub(crate) has_results: bool,
}

/// The cause of a run that is pending.
pub(super) const AWAITING_APPROVAL: &str = "waiting for an admin's approval";

/// Selects runs as clients see them. `$1` is the asking holder: its own runs have not lapsed.
macro_rules! select_runs {
    ($details:literal, $rest:literal) => {
        concat!(
            "SELECT * FROM (SELECT id, kind, title, priority, created_ms, elapsed_ms, cause,
                bad_input, pruned, folded_jobs, progress, spec, search, series, owner,
                (SELECT COUNT(*) FROM unfit_workers WHERE run_id = runs.id AND failure = 0) AS purges, ",
            $details,
            " AS details,
                CASE WHEN status IN ('queued', 'running') AND is_local = 1 AND holder <> $1
                    AND held_until_ms < {now} THEN 'interrupted' ELSE status END AS status
             FROM runs) AS shown ",
            $rest
        )
    };
}
pub(super) use select_runs;

impl Store {
    /// Stores a run, or finds the one that has its idempotency key.
    pub(crate) async fn create_run(&self, new: NewRun<'_>, holder: &Holder) -> Result<i64> {
        let labels = new.spec.labels.iter().map(|(key, value)| format!(" {key}={value}"));
        let search =
            format!("{}{} owner={}", new.outline.title, labels.collect::<String>(), new.owner)
                .to_lowercase();
        let mut tx = self.begin().await?;
        // An insert that conflicts would still use up a run's number.
        let find = self.sql("SELECT id FROM runs WHERE idempotency_key = $1");
        if let Some(row) = find.bind(storable(new.idempotency_key)).fetch_optional(&mut *tx).await?
        {
            return Ok(row.try_get(0)?);
        }
        let id = self
            .sql(
                "INSERT INTO runs (idempotency_key, kind, title, search, priority, created_ms,
                    changed_ms, pause_at_ms, status, is_local, holder, held_until_ms, needs, spec,
                    series, throughput, owner, unapproved, cause)
                 VALUES ($1, $2, $3, $4, $5, {now}, {now}, {now} + $6, $17, $7, $8,
                    {now} + $9, $10, $11, $12, $13, $14, $15, $16)
                 ON CONFLICT (idempotency_key) DO UPDATE SET kind = runs.kind RETURNING id",
            )
            .bind(storable(new.idempotency_key))
            .bind(new.outline.kind)
            .bind(storable(&new.outline.title))
            .bind(storable(&search))
            .bind(i64::from(new.priority))
            .bind(new.max_time_ms)
            .bind(i64::from(holder.is_local))
            .bind(&holder.name)
            .bind(Holder::HOLD_MS)
            .bind(new.outline.needs.to_text())
            .bind(new.spec.encode_to_vec())
            .bind(&new.outline.series)
            .bind(i64::from(throughput(new.spec)))
            .bind(storable(new.owner))
            .bind(i64::from(new.is_pending))
            .bind(if new.is_pending { AWAITING_APPROVAL } else { "" })
            .bind(if new.is_pending { RunStatus::Pending } else { RunStatus::Queued }.word())
            .fetch_one(&mut *tx)
            .await?
            .try_get(0)?;
        for sha256 in new.outline.artifacts() {
            self.sql("INSERT INTO run_artifacts VALUES ($1, $2) ON CONFLICT DO NOTHING")
                .bind(id)
                .bind(sha256)
                .execute(&mut *tx)
                .await?;
        }
        tx.commit().await?;
        self.notify(Notice::Fleet);
        Ok(id)
    }

    pub(crate) async fn run(&self, id: i64, viewer: &Holder) -> Result<Option<Run>> {
        let select = self.sql(select_runs!("details", "WHERE id = $2")).bind(&viewer.name).bind(id);
        select.fetch_optional(&self.readers).await?.as_ref().map(read_run).transpose()
    }

    pub(crate) async fn spec(&self, id: i64) -> Result<Option<RunSpec>> {
        let select = self.sql("SELECT spec FROM runs WHERE id = $1").bind(id);
        select.fetch_optional(&self.readers).await?.map(|row| decode(row.try_get(0)?)).transpose()
    }

    /// Runs without their details, newest first.
    pub(crate) async fn runs(&self, filter: &ListRunsRequest, viewer: &Holder) -> Result<Vec<Run>> {
        let status = Some(filter.status()).filter(|&status| status != RunStatus::Unspecified);
        let search = storable(&filter.search).to_lowercase();
        let patterns = search_patterns(&search);
        let sql = select_runs!(
            "''",
            "WHERE id < $2 AND $3 IN ('', kind) AND $4 IN ('', status) AND (id = $6 OR NOT EXISTS (
                SELECT 1 FROM (VALUES {rows}) AS words WHERE CASE WHEN column2 = 0 THEN search
                    ELSE ' ' || replace(replace(replace(search, '(', ' '), ')', ' '), ',', ' ') || ' ' END
                    NOT LIKE column1 ESCAPE '!'))
             ORDER BY id DESC LIMIT $5"
        );
        let mut select = self
            .sql_rows(sql, 7, patterns.len(), 2)
            .bind(&viewer.name)
            .bind(if filter.before > 0 { filter.before } else { i64::MAX })
            .bind(storable(&filter.kind))
            .bind(status.map(RunStatus::word).unwrap_or_default())
            .bind(i64::from(filter.limit))
            .bind(search.trim().parse::<i64>().unwrap_or(0));
        for (pattern, is_label) in patterns {
            select = select.bind(pattern).bind(i64::from(is_label));
        }
        select.fetch_all(&self.readers).await?.iter().map(read_run).collect()
    }

    pub(crate) async fn active_runs(&self, holder: &Holder) -> Result<Vec<ActiveRun>> {
        let select = self.sql(
            "SELECT id, priority, throughput, needs, speed_classes, holder,
                held_until_ms - {now} AS hold_left_ms, epoch,
                COALESCE(pause_at_ms - {now}, 1) AS time_left_ms,
                (SELECT COUNT(deadline_ms) FROM queue WHERE run_id = runs.id) AS leased,
                (SELECT COUNT(*) FROM queue WHERE run_id = runs.id
                    AND (avoid <> '' OR failed_on <> '')) AS choosy,
                (SELECT COUNT(*) FROM queue WHERE run_id = runs.id AND failed_on <> '') AS failed,
                COALESCE((SELECT MIN(number) FROM queue WHERE run_id = runs.id), planned_jobs)
                    - folded_jobs AS foldable
             FROM runs WHERE status IN ('queued', 'running') AND parked = 0
                AND CASE WHEN is_local = 1 THEN holder ELSE '' END = $1 ORDER BY id",
        );
        let read = |row: &AnyRow| {
            let needs_text: String = row.try_get("needs")?;
            Ok(ActiveRun {
                id: row.try_get("id")?,
                priority: row.try_get("priority")?,
                throughput: row.try_get("throughput")?,
                needs: serde_json::from_str(&needs_text).map_err(StoreError::damaged)?,
                needs_text,
                speed_classes: row.try_get("speed_classes")?,
                failed_jobs: row.try_get("failed")?,
                has_results: row.try_get::<i64, _>("foldable")? > 0,
                holder: row.try_get("holder")?,
                hold_left_ms: row.try_get("hold_left_ms")?,
                epoch: row.try_get("epoch")?,
                is_out_of_time: row.try_get::<i64, _>("time_left_ms")? <= 0,
                leased_jobs: row.try_get("leased")?,
                choosy_jobs: row.try_get("choosy")?,
            })
        };
        select.bind(holder.pool()).fetch_all(&self.readers).await?.iter().map(read).collect()
    }

    /// How many runs are queued or running.
    pub(crate) async fn count_active(&self) -> Result<i64> {
        let select = self.sql("SELECT COUNT(*) FROM runs WHERE status IN ('queued', 'running')");
        Ok(select.fetch_one(&self.readers).await?.try_get(0)?)
    }

    /// How many of an owner's runs may yet go on, besides the one with this idempotency key.
    pub(crate) async fn count_unfinished(&self, owner: &str, key: &str) -> Result<i64> {
        let select = self.sql(
            "SELECT COUNT(*) FROM runs WHERE owner = $1 AND idempotency_key <> $2
                AND status IN ('pending', 'queued', 'running', 'paused')",
        );
        Ok(select.bind(owner).bind(storable(key)).fetch_one(&self.readers).await?.try_get(0)?)
    }

    /// Renews the holder's own runs, and takes over those of a cluster's vanished coordinators.
    pub(crate) async fn hold_runs(&self, holder: &Holder) -> Result<()> {
        self.sql(
            "UPDATE runs SET holder = $1, held_until_ms = {now} + $2,
                epoch = epoch + CASE WHEN holder = $1 THEN 0 ELSE 1 END
             WHERE status IN ('queued', 'running') AND parked = 0
                AND (holder = $1 OR ($3 = 0 AND is_local = 0 AND held_until_ms < {now}))",
        )
        .bind(&holder.name)
        .bind(Holder::HOLD_MS)
        .bind(i64::from(holder.is_local))
        .execute(&self.writer)
        .await?;
        Ok(())
    }

    /// Lets go of the holder's runs at once, instead of letting them lapse.
    pub(crate) async fn release_runs(&self, holder: &Holder) -> Result<()> {
        self.sql(
            "UPDATE runs SET held_until_ms = 0, epoch = epoch + 1
             WHERE status IN ('queued', 'running') AND holder = $1",
        )
        .bind(&holder.name)
        .execute(&self.writer)
        .await?;
        Ok(())
    }
}

/// A run that has stopped is never shown as if it had found nothing, when its report is damaged.
pub(crate) fn check_report(run: &Run) -> Result<()> {
    let has_verdict = matches!(
        run.status(),
        RunStatus::Done | RunStatus::Passed | RunStatus::Failed | RunStatus::Undecided
    );
    if has_verdict || !run.status().is_active() && !run.details_json.is_empty() {
        serde_json::from_str::<Details>(&run.details_json).map_err(|cause| {
            StoreError::damaged(format!("the report of run {} cannot be read: {cause}", run.id))
        })?;
    }
    Ok(())
}

/// A pattern for each word, and whether it is a label. `branch=main` is not found in `branch=main-next`,
/// but `branch=` is.
fn search_patterns(search: &str) -> Vec<(String, bool)> {
    const MAX_WORDS: usize = 100;
    let pattern = |word: &str| {
        let literal = word.replace('!', "!!").replace('%', "!%").replace('_', "!_");
        match word.contains('=') && !word.ends_with('=') {
            true => (format!("% {} %", literal.replace(['(', ')', ','], " ")), true),
            false => (format!("%{literal}%"), false),
        }
    };
    let words = search.split_whitespace().take(MAX_WORDS);
    words.chain(search.trim().is_empty().then_some("")).map(pattern).collect()
}

fn throughput(spec: &RunSpec) -> u32 {
    if spec.throughput == 0 { DEFAULT_THROUGHPUT } else { spec.throughput }
}

pub(super) fn read_run(row: &AnyRow) -> Result<Run> {
    let spec: RunSpec = decode(row.try_get("spec")?)?;
    let mut run = Run {
        throughput: throughput(&spec),
        purges: row.try_get::<i64, _>("purges")? as u64,
        id: row.try_get("id")?,
        kind: row.try_get("kind")?,
        status: read_status(row)?.into(),
        owner: row.try_get("owner")?,
        title: row.try_get("title")?,
        labels: spec.labels,
        seed: spec.seed,
        priority: row.try_get::<i64, _>("priority")? as i32,
        created_ms: row.try_get("created_ms")?,
        elapsed_ms: row.try_get("elapsed_ms")?,
        progress: row.try_get::<Option<_>, _>("progress")?.map(decode).transpose()?,
        cause: row.try_get("cause")?,
        bad_input: row.try_get::<i64, _>("bad_input")? != 0,
        pruned: row.try_get::<i64, _>("pruned")? != 0,
        details_json: row.try_get("details")?,
        folded_jobs: row.try_get::<i64, _>("folded_jobs")? as u64,
    };
    run.drop_rates_if_waiting();
    Ok(run)
}

pub(super) fn read_status(row: &AnyRow) -> Result<RunStatus> {
    let word: String = row.try_get("status")?;
    RunStatus::from_word(&word).ok_or_else(|| StoreError::damaged(format!("status `{word}`")))
}
