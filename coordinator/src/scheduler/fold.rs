//! The computing half of a driver: from finished jobs to the next checkpoint, with no store.

use std::collections::HashMap;

use plyfleet_proto::{
    sha256_hex,
    v1::{FinishedJob, Work},
};
use prost::Message;

use super::{
    credit,
    meter::RateMeter,
    overview::RunWorkers,
    speeds::{Classes, Speeds},
};
use crate::{
    runs::{CLASSES, Ending, Logic, Needs, NewJob, is_recount},
    store::{Checkpoint, Folding, QueueState},
};

/// The most jobs that one step folds, and the most that it plans.
pub(super) const JOBS_PER_STEP: u64 = 512;

/// Enough for every slot to have a job running, one ready and one waiting.
const QUEUED_PER_SLOT: u64 = 3;

/// This wider window lets the others go on while the first job's lease runs out.
const UNFOLDED_PER_SLOT: u64 = 64;

/// How often workers are put into speed classes, in the run's own time.
const CLASSIFY_MS: i64 = 1000;

/// A result that cannot be true.
pub(super) struct Rejection {
    pub(super) job: u64,
    pub(super) worker: i64,
    pub(super) cause: String,
}

pub(super) struct Fold {
    logic: Box<dyn Logic>,
    speeds: Speeds,
    /// That of the sizes in `speeds`.
    measure: u32,
    classified_ms: i64,
    /// What the store has.
    stored_classes: Option<Classes>,
    stored_needs: Option<(u32, bool)>,
    meter: RateMeter,
    /// After a purge, the recounts that the fold has asked for again. Most are among the jobs to come.
    recounts: HashMap<String, NewJob>,
    pub(super) folding: Folding,
}

impl Fold {
    pub(super) fn new(logic: Box<dyn Logic>, folding: Folding) -> Self {
        let (speeds, meter, recounts, stored_classes, stored_needs, classified_ms) = <_>::default();
        Self {
            measure: logic.measure(),
            logic,
            speeds,
            classified_ms,
            stored_classes,
            stored_needs,
            meter,
            recounts,
            folding,
        }
    }

    /// Folds `jobs`, and plans for the run's `workers` beside what is queued. `stuck` ends a run that
    /// has no verdict.
    pub(super) fn step(
        &mut self,
        jobs: &[FinishedJob],
        workers: &RunWorkers,
        queue: &QueueState,
        stuck: Option<Ending>,
    ) -> (Checkpoint, Option<Rejection>) {
        let stored_jobs = self.folding.planned_jobs;
        let mut new_jobs = Vec::new();
        let replaces_credits = self.folding.folded_jobs == 0 && self.folding.purged_jobs > 0;
        let rejection = self.fold(jobs, &mut new_jobs).err();
        let last_worker =
            jobs.iter().rfind(|job| job.number < self.folding.folded_jobs).map(|job| job.worker);
        if self.folding.elapsed_ms - self.classified_ms >= CLASSIFY_MS {
            self.speeds.classify(&workers.capable);
            self.classified_ms = self.folding.elapsed_ms;
        }
        if self.logic.verdict().is_none() && stuck.is_none() {
            // Superseded jobs are about to leave the queue.
            let is_superseded = self.folding.planned_jobs < stored_jobs;
            let mut queued = if is_superseded { [0; CLASSES] } else { queue.by_class };
            queued[0] += new_jobs.len() as u64;
            while self.logic.verdict().is_none() {
                self.plan(workers, &mut queued, &mut new_jobs);
                if !self.follow_measure() {
                    break;
                }
            }
        }
        self.drop_superseded(&new_jobs);

        let Self { logic, meter, folding, .. } = self;
        let replaces_jobs = folding.planned_jobs < stored_jobs;
        let is_drained =
            new_jobs.is_empty() && folding.folded_jobs == folding.planned_jobs && !replaces_jobs;
        let ending = logic.verdict().or(stuck).or_else(|| is_drained.then(|| logic.conclusion()));
        folding.planned_jobs += new_jobs.len() as u64;

        let mut progress = logic.progress();
        progress.lost_workers.clone_from(&folding.lost_workers);
        if ending.is_none() {
            meter.forecast(folding.elapsed_ms, &mut progress);
        } else if folding.elapsed_ms > 0 {
            progress.per_second = Some(progress.amount * 1000.0 / folding.elapsed_ms as f64);
        }
        let Ending { status, cause, bad_input } = ending.unwrap_or(folding.status.into());
        folding.status = status;
        let (details, stage) = (logic.details(), logic.stage());
        details.add_figures_to(&mut progress);
        let first_wanted = stage.as_ref().and_then(|stage| Some(stage.jobs.as_ref()?.start));
        let needs = &workers.run.needs;
        let cores = stage.map_or(needs.cores, |stage| stage.cores);
        let level = logic.level().max(needs.level);
        let trust = logic.needs_trust();
        let stored =
            self.stored_needs.replace((cores, trust)).unwrap_or((needs.cores, needs.trust));
        let classes = &self.speeds.classes;
        let has_other_classes =
            self.stored_classes.get_or_insert_with(|| workers.classes.clone()) != classes;
        if has_other_classes {
            self.stored_classes = Some(classes.clone());
        }
        let checkpoint = Checkpoint {
            dropped: first_wanted.filter(|&first| first > folding.folded_jobs).zip(last_worker),
            credits: credit::of(
                jobs.iter().filter(|job| job.number < folding.folded_jobs),
                needs.cores,
            ),
            replaces_credits,
            folding: folding.clone(),
            new_jobs,
            replaces_jobs,
            needs: (stored != (cores, trust) || level > needs.level)
                .then(|| Needs { cores, level, trust, ..needs.clone() }.to_text()),
            speed_classes: has_other_classes.then(|| classes.to_text()),
            state: logic.save(),
            details: details.to_json(),
            listing: details.findings().listing(),
            progress,
            cause,
            bad_input,
        };
        (checkpoint, rejection)
    }

    fn stage(&self) -> Option<u32> {
        self.logic.stage().map(|stage| stage.place)
    }

    /// Forgets the speeds, and says so, if the sizes of jobs have got another measure.
    fn follow_measure(&mut self) -> bool {
        let measure = self.logic.measure();
        let has_changed = std::mem::replace(&mut self.measure, measure) != measure;
        if has_changed {
            self.speeds = Speeds::default();
        }
        has_changed
    }

    /// Forgets the stored jobs that a stage no longer counts among its own.
    fn drop_superseded(&mut self, new_jobs: &[NewJob]) {
        if let Some(wanted) = self.logic.stage().and_then(|stage| stage.jobs) {
            let folding = &mut self.folding;
            folding.planned_jobs = folding.planned_jobs.min(wanted.end - new_jobs.len() as u64);
            folding.purged_jobs = folding.purged_jobs.min(folding.planned_jobs);
        }
    }

    fn fold(&mut self, jobs: &[FinishedJob], new_jobs: &mut Vec<NewJob>) -> Result<(), Rejection> {
        for job in jobs {
            self.drop_superseded(new_jobs);
            if self.logic.verdict().is_some() || job.number >= self.folding.planned_jobs {
                break;
            }
            let (stage, is_repeat) = (self.stage(), job.number < self.folding.purged_jobs);
            let recount = job.work.as_ref().filter(|work| is_repeat && is_recount(work));
            let recount = recount.map(|work| fingerprint(work, &job.note));
            // A recount of a result that was purged confirms nothing.
            if recount.as_ref().is_none_or(|recount| self.recounts.contains_key(recount)) {
                let follow_up = self.logic.fold(job).map_err(|cause| Rejection {
                    job: job.number,
                    worker: job.worker,
                    cause: format!("its result for job {} is impossible: {cause}", job.number),
                })?;
                recount.map(|recount| self.recounts.remove(&recount));
                match follow_up {
                    Some(next) if is_repeat && is_recount(&next.work) => {
                        self.recounts.insert(fingerprint(&next.work, &next.note), next);
                    }
                    next => new_jobs.extend(next),
                }
            }
            if !self.follow_measure() && (stage.is_none() || job.stage() == stage) {
                self.speeds.add(job);
            }
            self.folding.folded_jobs += 1;
        }
        if self.folding.folded_jobs >= self.folding.purged_jobs {
            new_jobs.extend(self.recounts.drain().map(|(_, job)| job));
        }
        self.drop_superseded(new_jobs);
        Ok(())
    }

    /// Plans for the class that has the fewest jobs for its slots, until all have enough.
    fn plan(
        &mut self,
        workers: &RunWorkers,
        queued: &mut [u64; CLASSES],
        new_jobs: &mut Vec<NewJob>,
    ) {
        let mut slots = self.speeds.classes.slots(&workers.capable);
        slots[0] += u64::from(slots == [0; CLASSES]);
        let (paces, all_slots) = (self.speeds.paces(&slots), slots.iter().sum::<u64>());
        let unfolded = self.folding.planned_jobs - self.folding.folded_jobs;
        let room = (UNFOLDED_PER_SLOT * all_slots).saturating_sub(unfolded).min(JOBS_PER_STEP);
        while (new_jobs.len() as u64) < room {
            let wanting =
                (0..CLASSES).filter(|&class| queued[class] < QUEUED_PER_SLOT * slots[class]);
            let emptiest =
                wanting.min_by(|&a, &b| (queued[a] * slots[b]).cmp(&(queued[b] * slots[a])));
            let Some((class, job)) = emptiest
                .and_then(|it| Some((it, self.logic.plan(&paces[it].at_level(workers.level))?)))
            else {
                return;
            };
            queued[class] += 1;
            new_jobs.push(NewJob { class, ..job });
        }
    }
}

fn fingerprint(work: &Work, note: &[u8]) -> String {
    sha256_hex(&[&work.encode_to_vec(), note].concat())
}
