//! Starting the tests that schedules ask for.

use std::{sync::Arc, time::Duration};

use chrono::DateTime;
use croner::{
    errors::CronError,
    parser::{CronParser, Seconds},
};
use plyfleet_proto::{
    is_transient,
    v1::{RunSpec, Schedule, SubmitRequest, Token},
};
use tonic::Status;

use crate::scheduler::Scheduler;

#[derive(Debug, thiserror::Error)]
#[error("`{line}` is no usable cron line, such as `0 3 * * *`: {cause}")]
pub(crate) struct BadCronLine {
    line: String,
    cause: CronError,
}

/// The first time after `now_ms` that a cron line names.
pub(crate) fn next_ms(cron: &str, now_ms: i64) -> Result<i64, BadCronLine> {
    let now = DateTime::from_timestamp(now_ms / 1000, 0).unwrap_or_default();
    let parser = CronParser::builder().seconds(Seconds::Disallowed).build();
    let next = parser.parse(cron).and_then(|cron| cron.find_next_occurrence(&now, false));
    next.map(|time| time.timestamp_millis())
        .map_err(|cause| BadCronLine { line: cron.into(), cause })
}

pub(crate) async fn keep(scheduler: Arc<Scheduler>) {
    loop {
        if let Err(status) = fire_due(&scheduler).await {
            tracing::debug!(cause = status.message(), "the schedules were not looked at");
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

/// A schedule that was due many times while no coordinator ran fires once.
async fn fire_due(scheduler: &Scheduler) -> Result<(), Status> {
    let Scheduler { store, holder, .. } = scheduler;
    let now_ms = store.now_ms().await?;
    for schedule in store.schedules(now_ms).await? {
        let Schedule { name, cron, spec, priority, next_ms: due_ms, owner } = schedule.clone();
        // A night is judged by those before it, so it waits for them.
        if store.is_series_active(&name, holder).await? {
            continue;
        }
        let request = SubmitRequest {
            spec: spec.map(|spec| RunSpec { seed: due_ms as u64, ..spec }),
            // However many coordinators see it due, this makes one run.
            idempotency_key: format!("schedule {due_ms} {name}"),
            priority,
            max_time_ms: None,
        };
        match scheduler.submit(request, &Token { name: owner, ..Token::default() }).await {
            Err(status) if is_transient(&status) => return Err(status),
            Err(refusal) => {
                tracing::warn!(name, cause = refusal.message(), "a schedule's test was refused")
            }
            Ok(_) => {}
        }
        store.reschedule(&schedule, next_ms(&cron, now_ms).unwrap_or(i64::MAX)).await?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_time_is_in_utc_and_never_now() {
        let hour = 3_600_000;
        assert_eq!(next_ms("0 3 * * *", 1).unwrap(), 3 * hour);
        assert_eq!(next_ms("0 3 * * *", 3 * hour + 1).unwrap(), 27 * hour);
        assert!(next_ms("* * * * * * *", 0).is_err() && next_ms("nightly", 0).is_err());
    }
}
