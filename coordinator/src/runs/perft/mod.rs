//! A perft run: the tree is cut at a frontier, and each position's count is multiplied by the
//! number of paths that reach it. A large tree is counted by rows instead, after the count two plies
//! shallower, to which their paths must add up.

mod frontier;
mod regions;
mod rows;
mod tally;

use plyfleet_engine::{
    Board,
    perft::{Counter, RowPlanning},
};
use plyfleet_proto::v1::{
    CountNote, CountWork, Counting, FinishedJob, PerftSpec, Progress, RunStatus,
};
use serde::{Deserialize, Serialize};

use super::{
    BadResult, Ending, Inputs, Logic, NewJob, OpenError, Outline, Pace, RunKind,
    counts::{self, Counted, MAX_SUBTREES_PER_JOB, NODES_PER_SECOND, OVERFLOW},
    probe::{self, Probing},
    restore,
};
use crate::report::{DepthCount, Details, Nodes, PerftReport, Verification};
use frontier::{Frontier, root_moves};
use regions::Regions;
use rows::RowQueue;
use tally::Tally;

/// The tree is cut where the average sub-tree is no larger, so that even a lopsided one ends in
/// small jobs.
const NODES_PER_UNIT: f64 = 3e7;

impl RunKind for PerftSpec {
    fn outline(&self) -> Result<Outline, OpenError> {
        let ((root, _), counting) =
            (plyfleet_client::Perft::read(self)?, self.counting.clone().unwrap_or_default());
        let place =
            if root.pack() == Board::start().pack() { "the start position" } else { &self.fen };
        let outline = Outline {
            kind: "perft",
            title: format!("depth {} of {place}", self.depth),
            needs: counts::needs(&counting),
            ..Outline::default()
        };
        Ok(probe::outline(outline, self.subject.as_ref()))
    }

    fn open(&self, seed: u64, saved: Option<&str>, _: Inputs) -> Result<Box<dyn Logic>, OpenError> {
        Ok(match &self.subject {
            Some(subject) => Box::new(Probing::of_perft(self, subject, restore(saved)?)?),
            None => Box::new(Perft::open(self, seed, restore(saved)?)?),
        })
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct State {
    /// One for each depth whose plan has begun.
    tallies: Vec<Tally>,
    /// How many units or rows of the last of them are planned.
    planned_units: u64,
    /// What is left of it, if it is planned by regions.
    #[serde(default)]
    regions: Option<Regions>,
    verification: Verification,
    /// Why the run cannot go on.
    dead_end: Option<String>,
}

struct Perft {
    spec: PerftSpec,
    counting: Counting,
    root: Board,
    expected: Option<Nodes>,
    seed: u64,
    state: State,
    /// That of the last tally.
    cut: Cut,
}

/// How a tree is cut into jobs.
enum Cut {
    Frontier(Frontier),
    Rows(Box<RowQueue>),
    /// They are in the state.
    Regions,
}

/// Rows cannot tell the first moves apart.
fn row_planning(spec: &PerftSpec, root: &Board, depth: u32) -> Option<RowPlanning> {
    let merges = spec.counting.as_ref().is_none_or(|counting| counting.hash_bytes != Some(0));
    RowPlanning::of(root, depth).filter(|_| merges && !spec.divide)
}

impl Perft {
    fn open(spec: &PerftSpec, seed: u64, mut state: State) -> Result<Self, OpenError> {
        let (root, expected) = plyfleet_client::Perft::read(spec)?;
        let counting = spec.counting.clone().unwrap_or_default();
        let merge = counting.hash_bytes != Some(0);
        let cut = match state.tallies.last() {
            _ if state.regions.is_some() => Cut::Regions,
            Some(tally) if tally.has_rows => {
                let rows = RowQueue::new(&root, tally.depth, state.planned_units as usize);
                let damaged =
                    || <serde_json::Error as serde::de::Error>::custom("it has no such rows");
                Cut::Rows(rows.ok_or_else(damaged)?.into())
            }
            Some(tally) => {
                let mut frontier = Frontier::new(&root, merge, |ply, _| ply < tally.ply);
                for _ in 0..state.planned_units {
                    frontier.next_unit();
                }
                Cut::Frontier(frontier)
            }
            None => {
                let mut depth = if spec.each_depth { spec.depth.min(1) } else { spec.depth };
                while row_planning(spec, &root, depth).is_some() {
                    depth -= 2;
                }
                Cut::Frontier(begin(&root, merge, depth, &mut state))
            }
        };
        Ok(Self { spec: spec.clone(), counting, root, expected, seed, state, cut })
    }

    fn last_tally(&self) -> &Tally {
        self.state.tallies.last().expect("opening begins a depth")
    }

    /// The tally of the run's own depth, once it is complete.
    fn total(&self) -> Option<&Tally> {
        Some(self.last_tally())
            .filter(|tally| tally.depth == self.spec.depth && tally.is_complete())
    }

    fn plan_at_last_depth(&mut self, pace: &Pace) -> Option<NewJob> {
        let tally = self.last_tally();
        let (depth, rest) = (tally.depth, tally.depth - tally.ply);
        let guess = NODES_PER_SECOND / tally.nodes_per_path();
        let mut work = CountWork {
            stats: self.spec.stats,
            counting: Some(self.counting.clone()),
            key_seed: self.seed,
            fitting_hash_bytes: counts::fitting_hash(&self.root, depth, tally.estimate),
            ..CountWork::default()
        };
        let mut note = CountNote { place: depth.into(), ..CountNote::default() };
        let frontier = match &mut self.cut {
            Cut::Frontier(frontier) => frontier,
            Cut::Rows(queue) => {
                let (size, rows) = queue.next(pace)?;
                self.state.planned_units = queue.taken as u64;
                return Some(counts::job(size, CountWork { rows: Some(rows), ..work }, &note));
            }
            Cut::Regions => {
                let (size, rows) = self.state.regions.as_mut()?.next(&self.root, depth, pace)?;
                return Some(counts::job(size, CountWork { rows: Some(rows), ..work }, &note));
            }
        };
        let size = pace.size(frontier.units_left(), guess) as usize;
        while work.depths.len() < size.min(MAX_SUBTREES_PER_JOB)
            && let Some(unit) = frontier.next_unit()
        {
            work.positions.extend(unit[0].board.to_bytes());
            work.depths.push(rest);
            note.spans.push(unit.len() as u32);
            note.roots.extend(unit.iter().map(|entry| u32::from(entry.root)));
            note.paths.extend(unit.iter().map(|entry| u64::from(entry.paths)));
        }
        let units = work.depths.len() as u64;
        self.state.planned_units += units;
        (units > 0).then(|| counts::job(units, work, &note))
    }

    /// Starts the plan of a later depth.
    fn begin_next(&mut self, depth: u32, pace: &Pace) -> Cut {
        let planning = row_planning(&self.spec, &self.root, depth).filter(|_| pace.level > 0);
        self.state.regions = (planning == Some(RowPlanning::ByRegion)).then(Regions::whole);
        let cut = planning.and_then(|planning| match planning {
            RowPlanning::Whole => {
                RowQueue::new(&self.root, depth, 0).map(|it| Cut::Rows(it.into()))
            }
            RowPlanning::ByRegion => Some(Cut::Regions),
        });
        let Some(cut) = cut else {
            let merge = self.counting.hash_bytes != Some(0);
            return Cut::Frontier(begin(&self.root, merge, depth, &mut self.state));
        };
        self.state.tallies.push(Tally::of_rows(depth, estimate(&self.root, depth)));
        self.state.planned_units = 0;
        self.pass_on_paths();
        cut
    }

    /// Tells rows what their paths must add up to, which a purge may change.
    fn pass_on_paths(&mut self) {
        for place in 1..self.state.tallies.len() {
            let (earlier, later) = self.state.tallies.split_at_mut(place);
            earlier.iter().for_each(|other| later[0].expect_paths(other));
        }
    }
}

fn estimate(root: &Board, depth: u32) -> f64 {
    Counter::new().estimate(root, depth, 256).map_or(f64::MAX, |guess| guess.nodes)
}

/// Starts the plan of one depth, by a frontier.
fn begin(root: &Board, merge: bool, depth: u32, state: &mut State) -> Frontier {
    let (counter, estimate) = (Counter::new(), estimate(root, depth));
    // The last ply stays with the workers, who classify its moves for `--stats`.
    let go_on =
        |ply, paths| ply + 1 < depth && (ply == 0 || estimate / paths as f64 > NODES_PER_UNIT);
    let frontier = Frontier::new(root, merge, go_on);
    let paths_below = |mv| {
        let paths = counter.count(&root.after_unchecked(mv), frontier.ply - 1);
        paths.expect("a frontier is shallow")
    };
    let paths = match frontier.ply {
        0 => vec![1],
        _ => root_moves(root).into_iter().map(paths_below).collect(),
    };
    state.tallies.push(Tally::new(depth, frontier.ply, estimate, paths));
    state.planned_units = 0;
    frontier
}

impl Logic for Perft {
    fn plan(&mut self, pace: &Pace) -> Option<NewJob> {
        let measure = self.measure();
        while self.measure() == measure {
            let job = self.plan_at_last_depth(pace);
            let depth = self.last_tally().depth;
            if job.is_some() || depth == self.spec.depth {
                return job;
            }
            // Each depth is shown as it ends, and rows are checked against an earlier one.
            if !self.last_tally().is_complete() {
                return None;
            }
            self.cut = self.begin_next(depth + if self.spec.each_depth { 1 } else { 2 }, pace);
        }
        None
    }

    fn fold(&mut self, job: &FinishedJob) -> Result<Option<NewJob>, BadResult> {
        match counts::judge(job, &mut self.state.verification)? {
            Counted::Recount(job) => return Ok(Some(*job)),
            Counted::Unsettled(cause) => self.state.dead_end = Some(cause),
            Counted::Settled(counts, note) => {
                let mut tallies = self.state.tallies.iter_mut();
                let tally = tallies.find(|tally| u64::from(tally.depth) == note.place);
                if tally
                    .ok_or(BadResult::Other("its depth is not planned"))?
                    .add(&counts, &note)
                    .is_none()
                {
                    self.state.dead_end = Some(OVERFLOW.into());
                }
                self.pass_on_paths();
            }
        }
        Ok(None)
    }

    fn level(&self) -> u32 {
        self.last_tally().has_rows.into()
    }

    fn measure(&self) -> u32 {
        Some(self.last_tally()).filter(|tally| tally.has_rows).map_or(0, |tally| tally.depth)
    }

    fn verdict(&self) -> Option<Ending> {
        self.state.dead_end.clone().map(Ending::error)
    }

    fn conclusion(&self) -> Ending {
        match (self.total(), self.expected) {
            (None, _) => Ending::error(format!(
                "the plan's multiplicities do not add up to the count at ply {}",
                self.last_tally().ply
            )),
            (Some(_), None) => RunStatus::Done.into(),
            (Some(total), Some(expected)) if total.nodes() == expected => RunStatus::Passed.into(),
            (Some(_), Some(_)) => RunStatus::Failed.into(),
        }
    }

    fn progress(&self) -> Progress {
        let tally = self.last_tally();
        let is_last_depth = tally.depth == self.spec.depth;
        let is_shown = |it: &&Tally| self.spec.each_depth || it.depth == self.spec.depth;
        Progress {
            fraction: Some(if is_last_depth { tally.fraction() } else { 0.0 }),
            amount: self
                .state
                .tallies
                .iter()
                .filter(is_shown)
                .map(|tally| tally.nodes().0 as f64)
                .sum(),
            unit: "nodes".into(),
            ..Progress::default()
        }
    }

    fn details(&self) -> Details {
        let spec = &self.spec;
        let stats = |tally: &Tally| spec.stats.then(|| tally.stats());
        let row = |tally: &Tally| {
            report!(DepthCount { depth: tally.depth, nodes: tally.nodes(), stats: stats(tally) })
        };
        let finished =
            self.state.tallies.iter().filter(|tally| spec.each_depth && tally.is_complete());
        let moves = root_moves(&self.root).into_iter().map(|mv| self.root.uci(mv));
        Details::Perft(report!(PerftReport {
            fen: self.root.to_string(),
            depth: spec.depth,
            nodes: self.total().map(Tally::nodes),
            expected: self.expected,
            divide: self.total().filter(|_| spec.divide).map(|total| total.divide(moves)),
            stats: self.total().and_then(stats),
            depths: finished.map(row).collect(),
            verification: self.counting.verify.then(|| self.state.verification.clone()),
        }))
    }

    fn save(&self) -> String {
        serde_json::to_string(&self.state).expect("the state is plain data")
    }

    fn rewind(&mut self) {
        self.state.tallies.iter_mut().for_each(Tally::rewind);
        (self.state.dead_end, self.state.verification) = <_>::default();
    }
}

#[cfg(test)]
mod tests {
    use plyfleet_engine::perft::RowSource;
    use plyfleet_proto::v1::{CountOutcome, Outcome, outcome, work};

    use super::*;

    #[test]
    fn a_count_by_regions_goes_on_from_its_saved_state() {
        let (root, counter) = (Board::start(), Counter::new());
        let spec = PerftSpec { fen: root.to_string(), depth: 6, ..PerftSpec::default() };
        let mut tally = Tally::of_rows(6, 1e8);
        let mut shallower = Tally::new(4, 0, 0.0, vec![1]);
        let note = CountNote { spans: vec![1], roots: vec![0], paths: vec![1], ..<_>::default() };
        shallower.add(&[vec![197_281]], &note);
        tally.expect_paths(&shallower);
        let state =
            State { tallies: vec![tally], regions: Some(Regions::whole()), ..<_>::default() };
        let (mut run, mut jobs) = (Perft::open(&spec, 0, state).unwrap(), 0);
        while let Some(job) = run.plan(&Pace::new(2, Some(1e4))) {
            let Some(work::Kind::Count(CountWork { rows: Some(rows), .. })) = &job.work.kind else {
                panic!("it has no rows")
            };
            let source = RowSource::parse(&root, 6, &[], rows.region.as_deref()).unwrap();
            let graph = source.into_graph(&counter, 1 << 20).unwrap();
            let sums = counter.rows(&graph, 1 << 20).total(false).unwrap();
            let counts = sums.figures(false).iter().map(u128::to_string).collect();
            let kind = Some(outcome::Kind::Count(CountOutcome { counts, ..<_>::default() }));
            let (work, outcome) = (Some(job.work), Some(Outcome { kind }));
            run.fold(&FinishedJob { work, outcome, note: job.note, ..<_>::default() }).unwrap();
            run = Perft::open(&spec, 0, restore(Some(&run.save())).unwrap()).unwrap();
            jobs += 1;
        }
        assert_eq!((run.total().map(Tally::nodes), jobs > 10), (Some(Nodes(119_060_324)), true));
    }
}
