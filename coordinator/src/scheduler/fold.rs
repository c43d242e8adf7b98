//! The computing half of a driver: from finished jobs to the next checkpoint, with no store.

use plyfleet_proto::v1::FinishedJob;

use super::meter::RateMeter;
use crate::{
    runs::{Ending, JobSpeed, Logic, Pace},
    store::{Checkpoint, Folding},
};

/// The most jobs that one step folds, and the most that it plans.
pub(super) const JOBS_PER_STEP: u64 = 512;

/// A result that cannot be true.
pub(super) struct Rejection {
    pub(super) job: u64,
    pub(super) worker: i64,
    pub(super) cause: String,
}

pub(super) struct Fold {
    logic: Box<dyn Logic>,
    speed: JobSpeed,
    meter: RateMeter,
    pub(super) folding: Folding,
}

impl Fold {
    pub(super) fn new(logic: Box<dyn Logic>, folding: Folding) -> Self {
        Self { logic, speed: JobSpeed::default(), meter: RateMeter::default(), folding }
    }

    /// Folds `jobs`, and plans for `slots` beside the `queued` jobs. `stuck` ends a run that has
    /// no verdict.
    pub(super) fn step(
        &mut self,
        jobs: &[FinishedJob],
        slots: u64,
        queued: u64,
        stuck: Option<Ending>,
    ) -> (Checkpoint, Option<Rejection>) {
        let Self { logic, speed, meter, folding } = self;
        let mut new_jobs = Vec::new();
        let mut rejection = None;
        for job in jobs {
            if logic.verdict().is_some() {
                break;
            }
            match logic.fold(job) {
                Ok(follow_up) => new_jobs.extend(follow_up),
                Err(cause) => {
                    let cause = format!("its result for job {} is impossible: {cause}", job.number);
                    rejection = Some(Rejection { job: job.number, worker: job.worker, cause });
                    break;
                }
            }
            speed.add(job);
            folding.folded_jobs += 1;
        }

        if logic.verdict().is_none() && stuck.is_none() {
            let pace = Pace::new(slots, speed.size_per_second());
            // Enough for every slot to have a job running, one ready and one waiting. The wider
            // window lets the others go on while the first job's lease runs out.
            let unfolded = folding.planned_jobs - folding.folded_jobs;
            let room =
                (3 * slots).saturating_sub(queued).min((64 * slots).saturating_sub(unfolded));
            let room = (room.min(JOBS_PER_STEP) as usize).saturating_sub(new_jobs.len());
            new_jobs.extend(std::iter::from_fn(|| logic.plan(&pace)).take(room));
        }
        let is_drained = new_jobs.is_empty() && folding.folded_jobs == folding.planned_jobs;
        let ending = logic.verdict().or(stuck).or_else(|| is_drained.then(|| logic.conclusion()));
        folding.planned_jobs += new_jobs.len() as u64;

        let mut progress = logic.progress();
        if ending.is_none() {
            meter.forecast(folding.elapsed_ms, &mut progress);
        } else if folding.elapsed_ms > 0 {
            progress.per_second = Some(progress.amount * 1000.0 / folding.elapsed_ms as f64);
        }
        let Ending { status, cause, bad_input } = ending.unwrap_or(folding.status.into());
        folding.status = status;
        let details = logic.details();
        let checkpoint = Checkpoint {
            folding: folding.clone(),
            new_jobs,
            state: logic.save(),
            details: details.to_json(),
            listing: details.findings().listing(),
            progress,
            cause,
            bad_input,
        };
        (checkpoint, rejection)
    }
}
