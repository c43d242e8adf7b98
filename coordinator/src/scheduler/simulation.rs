//! A fleet in simulated time, served by the real fold and the real choice of jobs.

use std::collections::BTreeMap;

use plyfleet_proto::v1::{FinishedJob, Progress, RunStatus};
use plyfleet_report::{Details, SuiteReport};
use rand_chacha::{
    ChaCha8Rng,
    rand_core::{Rng, SeedableRng},
};

use super::{
    fold::Fold,
    overview::{Overview, tests::live},
    speeds::{Classes, choices},
};
use crate::{
    runs::{BadResult, Ending, Logic, NewJob, Pace},
    store::{ActiveRun, Folding, QueueState, URGENT},
};

const TICK_MS: i64 = 100;

/// A run of this many units of work.
struct Units(u64);

impl Logic for Units {
    fn plan(&mut self, pace: &Pace) -> Option<NewJob> {
        let size = pace.size(Some(self.0), 1000.0);
        self.0 = self.0.checked_sub(size)?;
        Some(NewJob { size, ..NewJob::default() })
    }

    fn fold(&mut self, _: &FinishedJob) -> Result<Option<NewJob>, BadResult> {
        Ok(None)
    }

    fn verdict(&self) -> Option<Ending> {
        None
    }

    fn conclusion(&self) -> Ending {
        RunStatus::Done.into()
    }

    fn progress(&self) -> Progress {
        Progress::default()
    }

    fn details(&self) -> Details {
        Details::Suite(SuiteReport::default())
    }

    fn save(&self) -> String {
        String::new()
    }

    fn rewind(&mut self) {}
}

struct Outcome {
    /// For each tick, the share of the cores that had a job.
    busy: Vec<f64>,
    /// The longest time for which the fold waited for one job, once every worker was timed.
    longest_wait_ms: i64,
}

/// Workers of one core each, with these units a second, do ten minutes' work. A job takes from half
/// to one and a half times what its size suggests.
fn simulate(speeds: &[f64]) -> Outcome {
    let workers = (0..speeds.len() as i64).map(|id| live(id, "", 0)).collect();
    let mut run = Overview::new(vec![ActiveRun::default()], workers, &[], &[]).runs.remove(0);
    let logic = Box::new(Units(600 * speeds.iter().sum::<f64>() as u64));
    let mut fold = Fold::new(logic, Folding { status: RunStatus::Running, ..Folding::default() });
    let mut random = ChaCha8Rng::seed_from_u64(1);
    // Unfinished jobs by number: their class and size, and whether they are leased.
    let mut queue = BTreeMap::<u64, (usize, u64, bool)>::new();
    let mut held = vec![None::<(FinishedJob, i64)>; speeds.len()];
    let mut finished = BTreeMap::new();
    let (mut outcome, mut last_fold_ms) = (Outcome { busy: Vec::new(), longest_wait_ms: 0 }, 0);
    for now in (0..).step_by(TICK_MS as usize) {
        for (worker, own) in held.iter_mut().enumerate() {
            let mut free_since = now;
            if let Some((job, end)) = own.take_if(|(_, end)| *end <= now) {
                queue.remove(&job.number);
                finished.insert(job.number, job);
                free_since = end;
            }
            let open = choices(run.classes.of(worker as i64), &run.slots)
                .into_iter()
                .filter(|_| own.is_none());
            let first = queue.keys().next();
            let waiting = |classes: u32| {
                queue.iter().find(|(number, job)| {
                    let is_urgent = classes & URGENT != 0 && Some(*number) == first;
                    !job.2 && (classes >> job.0 & 1 == 1 || is_urgent)
                })
            };
            if let Some((&number, &(class, size, _))) = open.filter_map(waiting).next() {
                let luck = 0.5 + f64::from(random.next_u32()) / f64::from(u32::MAX);
                let elapsed_us = (1e6 * luck * size as f64 / speeds[worker]) as u64;
                let job = FinishedJob {
                    number,
                    size,
                    worker: worker as i64,
                    elapsed_us,
                    ..<_>::default()
                };
                *own = Some((job, free_since + elapsed_us as i64 / 1000));
                queue.insert(number, (class, size, true));
            }
        }
        outcome.busy.push(held.iter().flatten().count() as f64 / speeds.len() as f64);

        let ready: Vec<_> =
            (fold.folding.folded_jobs..).map_while(|number| finished.remove(&number)).collect();
        if !ready.is_empty() || now < 150_000 {
            last_fold_ms = now;
        }
        outcome.longest_wait_ms = outcome.longest_wait_ms.max(now - last_fold_ms);
        let mut state = QueueState::default();
        queue.values().for_each(|job| state.by_class[job.0] += 1);
        fold.folding.elapsed_ms = now;
        let (step, _) = fold.step(&ready, &run, &state, None);
        if !step.folding.status.is_active() {
            break;
        }
        let first = step.folding.planned_jobs - step.new_jobs.len() as u64;
        queue.extend((first..).zip(step.new_jobs.iter().map(|job| (job.class, job.size, false))));
        if let Some(text) = step.speed_classes {
            run.classes = Classes::parse(&text);
            run.slots = run.classes.slots(&run.capable);
        }
    }
    outcome
}

#[test]
fn workers_whose_speeds_differ_twentyfold_are_kept_busy_to_the_end() {
    let spread: Vec<_> =
        (0..200).map(|place| 1000.0 * 20f64.powf(f64::from(place) / 199.0)).collect();
    let one_slow = [vec![1000.0], vec![20_000.0; 199]].concat();
    for speeds in [spread, one_slow] {
        let Outcome { busy, longest_wait_ms } = simulate(&speeds);
        let (minute, seconds) =
            ((60_000 / TICK_MS) as usize, busy.len() as f64 * TICK_MS as f64 / 1000.0);
        let mean = |ticks: &[f64]| ticks.iter().sum::<f64>() / ticks.len() as f64;
        let worst_minute =
            busy[..busy.len() - minute].windows(minute).step_by(10).map(mean).fold(1.0, f64::min);
        println!(
            "busy in the worst minute {worst_minute:.3}; {seconds} s; the fold waited {longest_wait_ms} ms"
        );
        assert!(worst_minute >= 0.95 && seconds < 620.0 && longest_wait_ms < 20_000);
    }
}
