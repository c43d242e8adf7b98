//! Taking in a new run, from a client or a schedule.

use plyfleet_proto::{random_secret, v1::SubmitRequest};
use prost::Message;
use tonic::Status;

use super::Scheduler;
use crate::{runs, store::NewRun};

const MAX_ACTIVE_RUNS: i64 = 10_000;
const MAX_SPEC_BYTES: usize = 1 << 20;

/// A limit in milliseconds, small enough to be added to a time.
pub(crate) fn time_limit(ms: Option<u64>) -> Option<i64> {
    ms.map(|ms| ms.min(1 << 52) as i64)
}

impl Scheduler {
    /// Checks and stores a run, and returns its id.
    pub(crate) async fn submit(&self, mut request: SubmitRequest) -> Result<i64, Status> {
        let Scheduler { store, holder, .. } = self;

        let mut spec = request.spec.unwrap_or_default();
        if spec.encoded_len() > MAX_SPEC_BYTES || request.idempotency_key.len() > 200 {
            let limits = "a run's spec may have 1 MiB, and its idempotency key 200 bytes";
            return Err(Status::invalid_argument(limits));
        }
        let outline =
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
        if !outline.series.is_empty() {
            store.history(&outline.series, holder).await?.prepare(&mut spec);
        }
        let new = NewRun {
            idempotency_key: &request.idempotency_key,
            spec: &spec,
            outline: &outline,
            priority: request.priority,
            max_time_ms: time_limit(request.max_time_ms),
        };
        let id = store.create_run(new, holder).await?;
        tracing::info!(run = id, title = outline.title, "run submitted");
        Ok(id)
    }
}
