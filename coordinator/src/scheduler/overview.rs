//! The runs and workers of a pool at one moment: who can work on what, and whose turn it is.
//! These are plain functions of what the store has said.

use std::{cmp::Reverse, collections::HashMap, sync::Arc};

use super::speeds::Classes;
use crate::{
    runs::{CLASSES, Needs},
    store::{ActiveRun, Departed, KnownWorker, LiveWorker, Unfit},
};

/// Besides one run for each slot, this many are kept open, since a run may have few jobs to give.
const SPARE_RUNS: usize = 4;

/// Each open run holds its book or its suite in memory.
const MAX_OPEN_RUNS: usize = 256;

/// Of the workers that have just left, a run waits for the latest few.
const MAX_AWAITED: usize = 16;

#[derive(Debug, Default)]
pub(super) struct Overview {
    /// Those that are not parked.
    pub(super) runs: Vec<RunWorkers>,
    /// In the order of their ids.
    pub(super) workers: Vec<LiveWorker>,
}

/// A run, and who can work on it.
#[derive(Clone, Debug, Default)]
pub(super) struct RunWorkers {
    pub(super) run: ActiveRun,
    pub(super) unfit: Vec<Unfit>,
    /// The live workers that can take its jobs, and how many of them each can run at once.
    pub(super) capable: Arc<[(i64, u64)]>,
    /// Those that could, and have gone a short time ago.
    pub(super) awaited: Vec<KnownWorker>,
    /// The lowest level of the pool's live workers.
    pub(super) level: u32,
    pub(super) classes: Classes,
    pub(super) slots: [u64; CLASSES],
    /// If none is capable, what the owner's bounds deny on one that otherwise would be.
    lack: Option<String>,
}

impl RunWorkers {
    pub(super) fn has_purged(&self, worker: i64) -> bool {
        self.unfit.iter().any(|unfit| unfit.worker.id == worker && unfit.failure == Unfit::PURGED)
    }

    pub(super) fn can_use(&self, worker: &KnownWorker) -> bool {
        self.run.needs.are_met_by(&worker.info) && !self.unfit.iter().any(|it| it.bars(worker))
    }

    /// The worker that the run waits for, when it has none.
    pub(super) fn wanted(&self) -> String {
        self.lack
            .as_ref()
            .map_or_else(|| self.run.needs.describe(), |it| format!("a worker with {it}"))
    }

    /// Whether a worker other than these is at hand.
    pub(super) fn has_other_than(&self, workers: &[i64]) -> bool {
        self.capable.iter().any(|(id, _)| !workers.contains(id))
    }

    /// A worker other than these that is waited for.
    pub(super) fn awaited_other_than(&self, workers: &[i64]) -> Option<&KnownWorker> {
        self.awaited.iter().find(|worker| !workers.contains(&worker.id))
    }

    /// Whether a job goes to `worker`. Where it has failed, it goes again only if it must.
    pub(super) fn suits(&self, worker: i64, avoid: &[i64], failed_on: &[i64]) -> bool {
        if failed_on.contains(&worker) {
            return !self.has_other_than(failed_on) && self.awaited_other_than(failed_on).is_none();
        }
        !avoid.contains(&worker) || !self.has_other_than(&[avoid, failed_on].concat())
    }
}

impl Overview {
    pub(super) fn new(
        runs: Vec<ActiveRun>,
        workers: Vec<LiveWorker>,
        departed: &[Departed],
        unfit: &[Unfit],
    ) -> Self {
        let mut restarts = HashMap::<&str, i64>::new();
        let joins = workers.iter().map(|it| (it.known.lasting_name(), it.joined_ms));
        for (name, joined_ms) in
            joins.chain(departed.iter().map(|it| (it.known.lasting_name(), it.joined_ms)))
        {
            let latest = restarts.entry(name).or_default();
            *latest = joined_ms.max(*latest);
        }
        // One that has started again is there, or has gone again, under another id.
        let is_away = |gone: &&Departed| restarts[gone.known.lasting_name()] <= gone.seen_ms;
        let level =
            workers.iter().map(|it| it.known.info.level).fold(plyfleet_proto::LEVEL, u32::min);
        let mut by_needs = HashMap::new();
        let with_workers = |run: ActiveRun| {
            let unfit = unfit.iter().filter(|unfit| unfit.run == run.id).cloned().collect();
            let classes = Classes::parse(&run.speed_classes);
            let mut it = RunWorkers { run, unfit, level, classes, ..RunWorkers::default() };
            let capable = || {
                let usable =
                    workers.iter().map(|worker| &worker.known).filter(|worker| it.can_use(worker));
                usable
                    .map(|worker| (worker.id, slots_of(worker, &it.run.needs)))
                    .collect::<Arc<[_]>>()
            };
            it.capable = match it.unfit.is_empty() {
                true => by_needs.entry(it.run.needs_text.clone()).or_insert_with(capable).clone(),
                false => capable(),
            };
            if it.capable.is_empty() {
                it.lack = workers
                    .iter()
                    .find_map(|worker| it.run.needs.beyond_bounds_of(&worker.known.info));
            }
            it.slots = it.classes.slots(&it.capable);
            let away = departed.iter().filter(is_away).map(|gone| &gone.known);
            it.awaited =
                away.filter(|worker| it.can_use(worker)).take(MAX_AWAITED).cloned().collect();
            it
        };
        Self { runs: runs.into_iter().map(with_workers).collect(), workers }
    }

    /// How many runs with these needs are open at a time.
    pub(super) fn open_runs(&self, needs: &Needs) -> usize {
        let usable = self.workers.iter().filter(|worker| needs.are_met_by(&worker.known.info));
        let slots: u64 = usable.map(|worker| slots_of(&worker.known, needs)).sum();
        (slots as usize + SPARE_RUNS).min(MAX_OPEN_RUNS)
    }

    /// Of the runs with these needs, the open ones to park and the `parked` ones to open. Those are
    /// given by id and priority.
    pub(super) fn turns(
        &self,
        needs_text: &str,
        open_runs: usize,
        parked: &[(i64, i64)],
    ) -> (Vec<&ActiveRun>, Vec<i64>) {
        // A run that waits for one worker in particular keeps no other from the rest.
        let open = self.runs.iter().filter(|it| {
            let is_held_up =
                it.run.failed_jobs > 0 || it.capable.is_empty() && !it.unfit.is_empty();
            it.run.needs_text == needs_text && !is_held_up
        });
        let others = self.runs.iter().filter(|it| it.run.needs_text == needs_text).count()
            - open.clone().count();
        let open_runs = open_runs.min(MAX_OPEN_RUNS.saturating_sub(others));
        let open = open.map(|it| (Reverse(it.run.priority), it.run.id, Some(&it.run)));
        let mut line: Vec<_> = open
            .chain(parked.iter().map(|&(id, priority)| (Reverse(priority), id, None)))
            .collect();
        line.sort_by_key(|&(priority, id, _)| (priority, id));
        let (first, rest) = line.split_at(open_runs.min(line.len()));
        let idle = rest
            .iter()
            .filter_map(|it| it.2)
            .filter(|run| run.leased_jobs == 0 && !run.has_results);
        (idle.collect(), first.iter().filter(|it| it.2.is_none()).map(|it| it.1).collect())
    }

    /// Why a worker gets none of the runs that there are, if that is so.
    pub(super) fn idle_because(&self, worker: &KnownWorker) -> Option<String> {
        let first = self.runs.first().filter(|_| !self.runs.iter().any(|it| it.can_use(worker)))?;
        Some(match first.unfit.iter().find(|unfit| unfit.bars(worker)) {
            Some(unfit) => {
                format!("it is left out of run {}: {}", first.run.id, first_line(&unfit.cause))
            }
            None => match first.run.needs.beyond_bounds_of(&worker.info) {
                Some(lack) => format!("run {} needs a worker with {lack}", first.run.id),
                None => format!("run {} needs {}", first.run.id, first.run.needs.describe()),
            },
        })
    }

    /// What a run waits for that has workers, and gets none of them.
    pub(super) fn rival_of(&self, run: &ActiveRun) -> Option<String> {
        let busy = self
            .runs
            .iter()
            .map(|it| &it.run)
            .filter(|other| other.id != run.id && other.leased_jobs > 0);
        Some(match busy.max_by_key(|other| (other.priority, Reverse(other.id)))? {
            other if other.priority > run.priority => {
                format!("a free worker; run {} has a higher priority", other.id)
            }
            _ => "a free worker".into(),
        })
    }
}

fn slots_of(worker: &KnownWorker, needs: &Needs) -> u64 {
    (worker.info.threads / needs.cores).into()
}

pub(super) fn first_line(text: &str) -> &str {
    text.lines().next().unwrap_or_default()
}

#[cfg(test)]
pub(super) mod tests {
    use plyfleet_proto::v1::WorkerInfo;

    use super::*;

    pub(in crate::scheduler) fn known(id: i64, name: &str) -> KnownWorker {
        KnownWorker { id, info: WorkerInfo { name: name.into(), threads: 1, ..<_>::default() } }
    }

    pub(in crate::scheduler) fn live(id: i64, name: &str, joined_ms: i64) -> LiveWorker {
        LiveWorker { known: known(id, name).into(), joined_ms, is_silent: false }
    }

    #[test]
    fn a_worker_that_has_left_is_waited_for_unless_it_has_started_again() {
        let gone = |id, name| Departed { known: known(id, name), seen_ms: 50, ..<_>::default() };
        let workers = vec![live(3, "a", 60), live(4, "b", 40)];
        let overview =
            Overview::new(vec![ActiveRun::default()], workers, &[gone(1, "a"), gone(2, "b")], &[]);
        let run = &overview.runs[0];
        assert_eq!(Vec::from_iter(run.awaited.iter().map(|it| it.id)), [2]);
        assert!(run.suits(4, &[], &[3]) && !run.suits(3, &[], &[3]));
        assert!(!run.suits(3, &[], &[3, 4]) && run.suits(3, &[], &[2, 3, 4]));
        assert!(run.suits(3, &[3, 4], &[]) && !run.suits(3, &[3], &[]));
    }

    #[test]
    fn the_most_urgent_runs_are_open_and_a_run_is_parked_only_when_idle() {
        let run = |id, leased_jobs| ActiveRun { id, leased_jobs, ..ActiveRun::default() };
        let overview = Overview::new(vec![run(1, 0), run(2, 1), run(3, 0)], Vec::new(), &[], &[]);
        let (to_park, to_open) = overview.turns("", 2, &[(9, 1), (4, 0)]);
        assert_eq!((Vec::from_iter(to_park.iter().map(|it| it.id)), to_open), (vec![3], vec![9]));
    }

    #[test]
    fn a_worker_is_told_what_it_lacks() {
        let run = ActiveRun {
            id: 7,
            needs: Needs { external: true, ..<_>::default() },
            ..<_>::default()
        };
        let overview = Overview::new(vec![run], Vec::new(), &[], &[]);
        let reason = overview.idle_because(&known(1, "a"));
        assert_eq!(reason.unwrap(), "run 7 needs a worker with --allow-external or --sandbox");
    }
}
