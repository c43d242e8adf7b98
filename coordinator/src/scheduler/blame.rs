//! Whose fault a failure is, and so whether a run goes on, waits or ends.
//!
//! A failure is charged to its worker until another worker fails in the same way. So no single
//! machine ends a run while a fit one is at hand, or has only just left.

use std::time::Duration;

use plyfleet_proto::v1::{Failure, RunStatus};
use plyfleet_report::figures::duration;

use super::overview::{RunWorkers, first_line};
use crate::{
    runs::Ending,
    store::{FailingJob, KnownWorker, Store, Unfit},
};

#[derive(Debug, PartialEq)]
pub(super) enum Outlook {
    GoesOn,
    /// Completes "waiting for".
    Waits(String),
    Ends(Ending),
}

/// What is known of a run that has unfinished jobs.
pub(super) struct Case<'a> {
    pub(super) workers: &'a RunWorkers,
    pub(super) worst_job: Option<FailingJob>,
    /// The workers that have delivered results of it.
    pub(super) proven: Vec<i64>,
    /// How long a worker that has left is waited for.
    pub(super) worker_wait: Duration,
    /// It is a command's own run.
    pub(super) is_local: bool,
}

impl Case<'_> {
    pub(super) fn outlook(&self) -> Outlook {
        let workers = self.workers;
        if let Some(job) = self.worst_job.as_ref().filter(|job| !job.failed_on.is_empty()) {
            let awaited = workers.awaited_other_than(&job.failed_on);
            let has_other = workers.has_other_than(&job.failed_on);
            let sound_workers = job.failed_on.iter().filter(|id| self.proven.contains(id)).count();
            let has_been_everywhere =
                !has_other && awaited.is_none() && !workers.capable.is_empty();
            // Workers also go silent for reasons that have nothing to do with their jobs.
            let is_proven_bad = sound_workers >= 2
                && (!job.cause.ends_with("went silent") || job.strikes >= 3 * Store::MAX_STRIKES);
            if job.strikes >= Store::MAX_STRIKES && (is_proven_bad || has_been_everywhere) {
                return Outlook::Ends(keeps_failing(job));
            } else if let Some(worker) = awaited.filter(|_| !has_other) {
                return self.waits_for(worker, "a job has failed on every other");
            }
        }
        if !workers.capable.is_empty() {
            return Outlook::GoesOn;
        }
        let Some(unfit) = workers.unfit.iter().max_by_key(|unfit| unfit.failure) else {
            return Outlook::Waits(workers.run.needs.describe());
        };
        let name = &unfit.worker.info.name;
        if unfit.failure == Unfit::PURGED {
            return Outlook::Waits(format!(
                "{}, since {name} was purged",
                workers.run.needs.describe()
            ));
        } else if let Some(worker) = workers.awaited.first() {
            return self.waits_for(worker, &format!("on {name}: {}", first_line(&unfit.cause)));
        }
        let cause = match self.is_local && workers.unfit.len() == 1 {
            true => unfit.cause.clone(),
            false => format!("no worker can run this; on {name}: {}", unfit.cause),
        };
        // What has worked on one machine is not to blame for failing on another.
        let is_barred = |id: &i64| workers.unfit.iter().any(|unfit| unfit.worker.id == *id);
        let has_worked = !self.proven.iter().all(is_barred);
        Outlook::Ends(match (unfit.failure, &self.worst_job) {
            (Failure::BadInput, _) if !has_worked => Ending::bad_input(cause),
            (Failure::BadRevision, _) if !has_worked => {
                Ending { cause, ..RunStatus::Failed.into() }
            }
            (Failure::Attempt, Some(job)) if job.strikes > 0 => keeps_failing(job),
            _ => Ending::error(cause),
        })
    }

    fn waits_for(&self, worker: &KnownWorker, reason: &str) -> Outlook {
        let time = duration(self.worker_wait.as_secs_f64());
        Outlook::Waits(format!(
            "worker {} to return, for up to {time} after it left; {reason}",
            worker.info.name
        ))
    }
}

fn keeps_failing(job: &FailingJob) -> Ending {
    Ending::error(format!("job {} keeps failing: {}", job.number, job.cause))
}

#[cfg(test)]
mod tests {
    use super::{
        super::overview::{
            Overview,
            tests::{known, live},
        },
        *,
    };
    use crate::store::{ActiveRun, Departed};

    /// Workers are digits. The job has failed three times on `failed_on`, if that names any.
    fn outlook(
        present: &[i64],
        away: &[i64],
        unfit: &[(i64, Failure)],
        failed_on: &[i64],
        proven: &[i64],
    ) -> String {
        let known = |id: i64| known(id, &id.to_string());
        let present = present.iter().map(|&id| live(id, &id.to_string(), 0)).collect();
        let away: Vec<_> =
            away.iter().map(|&id| Departed { known: known(id), ..<_>::default() }).collect();
        let bar = |&(id, failure)| Unfit { worker: known(id), failure, cause: "no".into(), run: 0 };
        let unfit: Vec<_> = unfit.iter().map(bar).collect();
        let overview = Overview::new(vec![ActiveRun::default()], present, &away, &unfit);
        let job = FailingJob {
            strikes: Store::MAX_STRIKES,
            failed_on: failed_on.into(),
            ..<_>::default()
        };
        let case = Case {
            workers: &overview.runs[0],
            worst_job: Some(job).filter(|_| !failed_on.is_empty()),
            proven: proven.into(),
            worker_wait: Duration::from_secs(600),
            is_local: false,
        };
        match case.outlook() {
            Outlook::GoesOn => "goes on".into(),
            Outlook::Waits(what) => format!("waits for {}", what.split([',', ';']).next().unwrap()),
            Outlook::Ends(ending) if ending.bad_input => "bad input".into(),
            Outlook::Ends(ending) => ending.status.word(),
        }
    }

    #[test]
    fn a_job_ends_its_run_only_if_no_fit_worker_is_left_or_two_sound_ones_fail_it() {
        assert_eq!(outlook(&[1, 2], &[], &[], &[1], &[1]), "goes on");
        assert_eq!(outlook(&[1, 2, 3, 4], &[], &[], &[1, 2, 3], &[1]), "goes on");
        assert_eq!(outlook(&[1], &[2], &[], &[1], &[]), "waits for worker 2 to return");
        assert_eq!(outlook(&[], &[], &[], &[1], &[]), "waits for a worker");
        assert_eq!(outlook(&[1], &[], &[], &[1], &[]), "error");
        assert_eq!(outlook(&[1, 2, 3], &[], &[], &[1, 2], &[1, 2]), "error");
    }

    #[test]
    fn a_revision_fails_only_if_it_has_worked_nowhere() {
        let broken = [(1, Failure::BadRevision)];
        assert_eq!(outlook(&[1, 2], &[], &broken, &[], &[]), "goes on");
        assert_eq!(outlook(&[1], &[2], &broken, &[], &[]), "waits for worker 2 to return");
        assert_eq!(outlook(&[1], &[], &broken, &[], &[2]), "error");
        assert_eq!(outlook(&[1], &[], &broken, &[], &[1]), "failed");
        assert_eq!(outlook(&[1], &[], &[(1, Failure::UnfitWorker)], &[], &[]), "error");
        assert_eq!(outlook(&[1], &[], &[(1, Failure::BadInput)], &[], &[]), "bad input");
        assert_eq!(outlook(&[1], &[], &[(1, Unfit::PURGED)], &[], &[]), "waits for a worker");
    }
}
