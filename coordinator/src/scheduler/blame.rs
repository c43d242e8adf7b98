//! Whose fault a failure is, and so whether a run goes on, waits or ends.
//!
//! A failure is charged to its worker until another worker fails in the same way. So no single
//! machine ends a run while a fit one is at hand, or has only just left.

use std::{collections::BTreeSet, time::Duration};

use plyfleet_proto::v1::{Failure, RunStatus};
use plyfleet_report::figures::duration;

use super::overview::{RunWorkers, first_line};
use crate::{
    runs::Ending,
    store::{FailingJob, KnownWorker, Unfit},
};

const MAX_FAILURES: i64 = 3;

/// Workers also go silent for reasons that have nothing to do with their jobs.
const MAX_EXPIRIES: usize = 12;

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
    pub(super) proven: Vec<KnownWorker>,
    /// How long a worker that has left is waited for.
    pub(super) worker_wait: Duration,
    /// It is a command's own run.
    pub(super) is_local: bool,
}

impl Case<'_> {
    pub(super) fn outlook(&self) -> Outlook {
        let workers = self.workers;
        if let Some(job) = &self.worst_job {
            let tried = [&job.failed_on[..], &job.expired_on].concat();
            if job.failures >= MAX_FAILURES
                && (self.has_two_sound(&job.failed_on) || self.is_everybody(&job.failed_on))
            {
                return Outlook::Ends(keeps_failing(job, &job.cause));
            } else if job.expired_on.len() >= MAX_EXPIRIES && self.is_everybody(&tried)
                || job.expired_on.len() >= 3 * MAX_EXPIRIES && self.has_two_sound(&job.expired_on)
            {
                return Outlook::Ends(keeps_failing(job, "its worker went silent"));
            } else if !job.failed_on.is_empty()
                && !workers.has_other_than(&job.failed_on)
                && let Some(worker) = workers.awaited_other_than(&job.failed_on)
            {
                return self.waits_for(worker, "a job has failed on every other");
            }
        }
        if !workers.capable.is_empty() {
            return Outlook::GoesOn;
        }
        let Some(unfit) = workers.unfit.iter().max_by_key(|unfit| unfit.failure) else {
            return Outlook::Waits(workers.wanted());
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
        let is_barred =
            |it: &KnownWorker| workers.unfit.iter().any(|unfit| unfit.worker.id == it.id);
        let has_worked = !self.proven.iter().all(is_barred);
        Outlook::Ends(match (unfit.failure, &self.worst_job) {
            (Failure::BadInput, _) if !has_worked => Ending::bad_input(cause),
            (Failure::BadRevision, _) if !has_worked => {
                Ending { cause, ..RunStatus::Failed.into() }
            }
            (Failure::Attempt, Some(job)) if job.failures > 0 => keeps_failing(job, &job.cause),
            _ => Ending::error(cause),
        })
    }

    /// One lender's workers count as one.
    fn has_two_sound(&self, workers: &[i64]) -> bool {
        let sound = self.proven.iter().filter(|it| workers.contains(&it.id));
        BTreeSet::from_iter(sound.map(KnownWorker::party)).len() >= 2
    }

    /// Whether these are all the workers that are at hand or waited for, and some are at hand.
    fn is_everybody(&self, ids: &[i64]) -> bool {
        let workers = self.workers;
        !workers.capable.is_empty()
            && !workers.has_other_than(ids)
            && workers.awaited_other_than(ids).is_none()
    }

    fn waits_for(&self, worker: &KnownWorker, reason: &str) -> Outlook {
        let time = duration(self.worker_wait.as_secs_f64());
        Outlook::Waits(format!(
            "worker {} to return, for up to {time} after it left; {reason}",
            worker.info.name
        ))
    }
}

fn keeps_failing(job: &FailingJob, cause: &str) -> Ending {
    Ending::error(format!("job {} keeps failing: {cause}", job.number))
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

    /// Workers are digits, and 8 and 9 are of one lender. The job has failed three times on `failed_on`, if that names any.
    fn outlook(
        present: &[i64],
        away: &[i64],
        unfit: &[(i64, Failure)],
        failed_on: &[i64],
        proven: &[i64],
    ) -> String {
        let job = FailingJob { failures: 3, failed_on: failed_on.into(), ..<_>::default() };
        outlook_of(present, away, unfit, Some(job).filter(|_| !failed_on.is_empty()), proven)
    }

    fn outlook_of(
        present: &[i64],
        away: &[i64],
        unfit: &[(i64, Failure)],
        worst_job: Option<FailingJob>,
        proven: &[i64],
    ) -> String {
        let known = |id: i64| {
            let mut worker = known(id, &id.to_string());
            worker.info.lender = if id >= 8 { "eve".into() } else { String::new() };
            worker
        };
        let present = present.iter().map(|&id| live(id, &id.to_string(), 0)).collect();
        let away: Vec<_> =
            away.iter().map(|&id| Departed { known: known(id), ..<_>::default() }).collect();
        let bar = |&(id, failure)| Unfit { worker: known(id), failure, cause: "no".into(), run: 0 };
        let unfit: Vec<_> = unfit.iter().map(bar).collect();
        let overview = Overview::new(vec![ActiveRun::default()], present, &away, &unfit);
        let case = Case {
            workers: &overview.runs[0],
            worst_job,
            proven: proven.iter().map(|&id| known(id)).collect(),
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
        assert_eq!(outlook(&[1, 8, 9], &[], &[], &[8, 9], &[8, 9]), "goes on");
    }

    #[test]
    fn a_lease_that_expired_is_no_failure_of_the_job() {
        let outlook = |present: &[i64], expiries| {
            let (failed_on, expired_on) = (vec![1], (0..expiries).map(|it| 2 + it % 2).collect());
            let job = FailingJob { failures: 3, failed_on, expired_on, ..<_>::default() };
            outlook_of(present, &[], &[], Some(job), &[2, 3])
        };
        assert_eq!([11, 12].map(|times| outlook(&[1, 2, 3], times)), ["goes on", "error"]);
        assert_eq!([35, 36].map(|times| outlook(&[1, 2, 3, 4], times)), ["goes on", "error"]);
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
