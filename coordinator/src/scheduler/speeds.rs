//! Sizing jobs by the speed of the workers that take them.
//!
//! Jobs are planned before anybody asks for them. So a run's workers are put into classes, each a
//! third as fast as the one before, and each class has its own jobs in the queue. All jobs then take
//! about as long, and a slow machine holds up neither the fold nor the end of the run.

use std::collections::HashMap;

use plyfleet_proto::v1::FinishedJob;

use crate::{
    runs::{CLASSES, JobSpeed, Pace},
    store::URGENT,
};

const CLASS_RATIO: f64 = 3.0;

/// A worker changes its class only once it is this far beyond the border, in classes.
const HYSTERESIS: f64 = 0.15;

/// The class of each worker that is not among the fastest. One that has not been timed is in class 0.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Classes(HashMap<i64, usize>);

impl Classes {
    pub(super) fn parse(text: &str) -> Self {
        let entry = |word: &str| {
            let (worker, class) = word.split_once(':')?;
            Some((worker.parse().ok()?, class.parse::<usize>().ok()?.min(CLASSES - 1)))
        };
        Self(text.split(' ').filter_map(entry).collect())
    }

    pub(super) fn to_text(&self) -> String {
        self.0
            .iter()
            .map(|(worker, class)| format!("{worker}:{class}"))
            .collect::<Vec<_>>()
            .join(" ")
    }

    pub(super) fn of(&self, worker: i64) -> usize {
        self.0.get(&worker).copied().unwrap_or(0)
    }

    /// The slots of each class, given those of each worker.
    pub(super) fn slots(&self, workers: &[(i64, u64)]) -> [u64; CLASSES] {
        let mut slots = [0; CLASSES];
        workers.iter().for_each(|&(worker, own)| slots[self.of(worker)] += own);
        slots
    }
}

/// The classes whose jobs a worker of `class` takes, as bits: first its own and those that have no
/// worker left, and otherwise any smaller jobs, and those larger ones that others may never take.
pub(super) fn choices(class: usize, slots: &[u64; CLASSES]) -> [u32; 2] {
    let bits = |is_chosen: &dyn Fn(usize) -> bool| {
        (0..CLASSES).filter(|&it| is_chosen(it)).map(|it| 1 << it).sum()
    };
    let urgent = if slots[..class].iter().any(|&slots| slots > 0) { URGENT } else { 0 };
    [
        bits(&|other| other == class || slots[other] == 0),
        bits(&|other| other > class && slots[other] > 0) | urgent,
    ]
}

/// How fast each worker has been in one run, or in one stage of it.
#[derive(Default)]
pub(super) struct Speeds {
    by_worker: HashMap<i64, JobSpeed>,
    by_class: [JobSpeed; CLASSES],
    pub(super) classes: Classes,
}

impl Speeds {
    pub(super) fn add(&mut self, job: &FinishedJob) {
        self.by_worker.entry(job.worker).or_default().add(job);
        self.by_class[self.classes.of(job.worker)].add(job);
    }

    /// Puts the present `workers`, in the order of their ids, into classes, and forgets all others.
    pub(super) fn classify(&mut self, workers: &[(i64, u64)]) {
        self.by_worker.retain(|id, _| workers.binary_search_by_key(id, |worker| worker.0).is_ok());
        let timed = || {
            self.by_worker.iter().filter_map(|(&id, speed)| Some((id, speed.size_per_second()?)))
        };
        let mut speeds: Vec<_> = timed().map(|(_, speed)| speed).collect();
        speeds.sort_by(|a, b| b.total_cmp(a));
        // Not the very fastest, which may only have had easy jobs.
        let top = speeds.get(speeds.len() / 10).copied().unwrap_or(1.0);
        let classified = timed().map(|(id, speed)| {
            let (place, old) = ((top / speed).log(CLASS_RATIO), self.classes.of(id));
            let stays = (old as f64 - HYSTERESIS..old as f64 + 1.0 + HYSTERESIS).contains(&place);
            (id, if stays { old } else { (place as usize).min(CLASSES - 1) })
        });
        let classes = Classes(classified.filter(|&(_, class)| class > 0).collect());
        // A class's speed is that of its members, so it is measured anew when they change.
        for class in 0..CLASSES {
            let has_changed =
                timed().any(|(id, _)| (classes.of(id) == class) != (self.classes.of(id) == class));
            if has_changed {
                let members = self.by_worker.iter().filter(|(id, _)| classes.of(**id) == class);
                self.by_class[class] = JobSpeed::mean(members.map(|(_, speed)| *speed));
            }
        }
        self.classes = classes;
    }

    /// How to size the jobs of each class.
    pub(super) fn paces(&self, slots: &[u64; CLASSES]) -> [Pace; CLASSES] {
        let all = slots.iter().sum::<u64>().max(1);
        let speeds = self.by_class.map(JobSpeed::size_per_second);
        let total: f64 = speeds
            .iter()
            .zip(slots)
            .map(|(speed, &slots)| speed.unwrap_or(0.0) * slots as f64)
            .sum();
        speeds.map(|speed| match speed {
            Some(speed) if total > 0.0 => Pace::for_class(all, speed, speed * all as f64 / total),
            speed => Pace::new(all, speed),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_worker_gets_jobs_that_take_it_as_long() {
        let (mut speeds, workers) = (Speeds::default(), [(1, 1), (2, 1), (3, 1)]);
        for (worker, size) in [(1, 2000), (2, 1800), (3, 100)] {
            speeds.add(&FinishedJob { worker, size, elapsed_us: 1_000_000, ..<_>::default() });
        }
        speeds.classify(&workers);
        assert_eq!(Classes::parse(&speeds.classes.to_text()), Classes([(3, 2)].into()));
        let slots = speeds.classes.slots(&workers);
        let sizes = speeds.paces(&slots).map(|pace| pace.size(None, 1.0));
        assert_eq!((sizes[0] / 100, sizes[2] / 10), (38, 20));
        assert_eq!(
            [choices(0, &slots), choices(2, &slots)],
            [[0b11011, 0b00100], [0b11110, URGENT]]
        );
    }
}
