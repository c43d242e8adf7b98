//! Taking in a new run, from a client or a schedule.

use plyfleet_proto::{
    random_secret,
    v1::{SubmitRequest, Token, engine_spec::Program},
};
use prost::Message;
use tonic::Status;

use super::Scheduler;
use crate::{
    review,
    runs::{self, Outline},
    store::NewRun,
};

const MAX_ACTIVE_RUNS: i64 = 10_000;
const MAX_SPEC_BYTES: usize = 1 << 20;

/// A limit in milliseconds, small enough to be added to a time.
pub(crate) fn time_limit(ms: Option<u64>) -> Option<i64> {
    ms.map(|ms| ms.min(1 << 52) as i64)
}

/// Refuses a priority above a member's bound.
pub(crate) fn check_priority(priority: i32, token: &Token) -> Result<(), Status> {
    match token.terms {
        Some(terms) if priority > terms.max_priority => Err(Status::failed_precondition(format!(
            "{} may give a run a priority of at most {}",
            token.name, terms.max_priority
        ))),
        _ => Ok(()),
    }
}

/// Refuses what no approval could cover.
fn check_approvable(outline: &Outline) -> Result<(), Status> {
    let mut programs = outline.engines.iter().filter_map(|engine| engine.program.as_ref());
    let fault = if programs.any(|it| matches!(it, Program::Git(git) if git.commit.is_empty())) {
        "name a branch and no commit"
    } else if !outline.series.is_empty() {
        "be a night of a series"
    } else {
        return Ok(());
    };
    Err(Status::failed_precondition(format!(
        "the run of a member who is not trusted cannot {fault}"
    )))
}

impl Scheduler {
    /// Refuses one more run of a member who has as many as it may, besides the one with this key.
    pub(crate) async fn check_room(&self, token: &Token, key: &str) -> Result<(), Status> {
        let Some(terms) = token.terms else { return Ok(()) };
        if self.store.count_unfinished(&token.name, key).await? >= terms.max_runs.into() {
            return Err(Status::failed_precondition(format!(
                "{} may have {} pending, queued, running or paused; cancel one, or wait for one to end",
                token.name,
                crate::report::figures::counted(terms.max_runs.into(), "run")
            )));
        }
        Ok(())
    }

    /// Checks and stores a run, and returns its id.
    pub(crate) async fn submit(
        &self,
        mut request: SubmitRequest,
        owner: &Token,
    ) -> Result<i64, Status> {
        let Scheduler { store, holder, .. } = self;

        let mut spec = request.spec.unwrap_or_default();
        if spec.encoded_len() > MAX_SPEC_BYTES || request.idempotency_key.len() > 200 {
            let limits = "a run's spec may have 1 MiB, and its idempotency key 200 bytes";
            return Err(Status::invalid_argument(limits));
        }
        let mut outline =
            runs::outline(&spec).map_err(|error| Status::invalid_argument(error.to_string()))?;
        for sha256 in outline.artifacts() {
            if !store.touch_artifact(sha256).await? {
                return Err(Status::invalid_argument(format!(
                    "artifact {sha256} was not uploaded"
                )));
            }
        }
        if store.count_active().await? >= MAX_ACTIVE_RUNS {
            let limit = format!("{MAX_ACTIVE_RUNS} runs are queued or running, which is the limit");
            return Err(Status::resource_exhausted(limit));
        }
        if request.idempotency_key.is_empty() {
            request.idempotency_key = random_secret();
        }
        // Runs with equal needs take turns, so sizes fall into few classes.
        let mebibytes = store.artifact_bytes(&outline.ships).await?.div_ceil(1 << 20);
        outline.needs.demand.disk_bytes = mebibytes.next_power_of_two() << 20;
        let mut is_pending = false;
        if let Some(terms) = owner.terms {
            // Else a member could take the key of another's run.
            request.idempotency_key.insert_str(0, &format!("member {}/", owner.name));
            check_priority(request.priority, owner)?;
            self.check_room(owner, &request.idempotency_key).await?;
            outline.needs.member.clone_from(&owner.name);
            if !terms.trusted && outline.needs.external {
                check_approvable(&outline)?;
                is_pending = !store.is_approved(&review::digest(&spec)).await?;
            }
        }
        if !outline.series.is_empty() {
            store.history(&outline.series, holder).await?.prepare(&mut spec);
        }
        let new = NewRun {
            idempotency_key: &request.idempotency_key,
            spec: &spec,
            outline: &outline,
            owner: &owner.name,
            is_pending,
            priority: request.priority,
            max_time_ms: time_limit(request.max_time_ms),
        };
        let id = store.create_run(new, holder).await?;
        tracing::info!(run = id, title = outline.title, "run submitted");
        Ok(id)
    }
}
