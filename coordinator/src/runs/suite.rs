//! A suite: each of its counts is a unit of work, sized by the count that it expects.

use plyfleet_proto::v1::{
    CountNote, CountWork, Counting, FinishedJob, Progress, RunStatus, SuiteSpec,
};
use plyfleet_suites::suite::{self, Case};
use serde::{Deserialize, Serialize};

use super::{
    BadResult, Ending, Inputs, Logic, NewJob, OpenError, Outline, Pace, RunKind,
    counts::{self, Counted, MAX_SUBTREES_PER_JOB, NODES_PER_SECOND},
    probe::{self, Probing},
    restore,
};
use crate::report::{Details, Nodes, SuiteFailure, SuiteReport, Verification};

const MAX_LISTED_FAILURES: usize = 1000;

impl RunKind for SuiteSpec {
    fn outline(&self) -> Result<Outline, OpenError> {
        let counting = self.counting.clone().unwrap_or_default();
        let names: Vec<_> = self.files.iter().map(|file| file.name.as_str()).collect();
        let names =
            if names.is_empty() { suite::BUNDLED_NAME.to_owned() } else { names.join(", ") };
        let outline = Outline {
            kind: "suite",
            title: format!("{names} to depth {}", self.depth),
            needs: counts::needs(&counting),
            reads: self.files.iter().map(|file| file.artifact.clone()).collect(),
            ..Outline::default()
        };
        Ok(probe::outline(outline, self.subject.as_ref()))
    }

    fn open(
        &self,
        seed: u64,
        saved: Option<&str>,
        inputs: Inputs,
    ) -> Result<Box<dyn Logic>, OpenError> {
        let cases = read(self, &inputs)?;
        Ok(match &self.subject {
            Some(subject) => {
                Box::new(Probing::of_suite(self.depth, cases, subject, restore(saved)?)?)
            }
            None => Box::new(Suite::open(self, cases, seed, restore(saved)?)?),
        })
    }
}

/// A position, with the number of its file.
type FiledCase = (usize, Case);

/// The names of the suite's files, and its positions.
fn read(spec: &SuiteSpec, inputs: &Inputs) -> Result<(Vec<String>, Vec<FiledCase>), OpenError> {
    let mut texts = Vec::new();
    for file in &spec.files {
        let text = inputs.get(&file.artifact).and_then(|bytes| str::from_utf8(bytes).ok());
        texts.push((file.name.as_str(), text.ok_or(OpenError::NotText(file.name.clone()))?));
    }
    if texts.is_empty() {
        texts.push((suite::BUNDLED_NAME, suite::BUNDLED_ONCE));
    }
    let mut cases = Vec::new();
    for (number, (name, text)) in texts.iter().enumerate() {
        let suite =
            suite::Suite::parse(text).map_err(|error| OpenError::Suite(name.to_string(), error))?;
        cases.extend(suite.cases.into_iter().map(|case| (number, case)));
    }
    Ok((texts.iter().map(|(name, _)| name.to_string()).collect(), cases))
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct State {
    planned_checks: usize,
    found: Findings,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Findings {
    checks: u64,
    cost: u64,
    nodes: f64,
    failed_checks: u64,
    /// The number of a check, and what was counted for it.
    failures: Vec<(usize, Nodes)>,
    verification: Verification,
    dead_end: Option<String>,
}

struct Check {
    case: usize,
    depth: u32,
    expected: u128,
}

impl Check {
    /// In nodes. The cap keeps sums in range whatever a file claims.
    fn cost(&self) -> u64 {
        self.expected.min(1 << 36) as u64 + 10_000
    }
}

struct Suite {
    depth: u32,
    counting: Counting,
    seed: u64,
    files: Vec<String>,
    cases: Vec<FiledCase>,
    checks: Vec<Check>,
    positions: u64,
    deeper_counts: u64,
    cost: u64,
    unplanned_cost: u64,
    fitting_hash_bytes: u64,
    state: State,
}

impl Suite {
    fn open(
        spec: &SuiteSpec,
        (files, cases): (Vec<String>, Vec<FiledCase>),
        seed: u64,
        state: State,
    ) -> Result<Self, OpenError> {
        let mut checks = Vec::new();
        for (case, (_, Case { counts, .. })) in cases.iter().enumerate() {
            let wanted = counts.iter().filter(|(depth, _)| *depth <= spec.depth);
            checks.extend(wanted.map(|&(depth, expected)| Check { case, depth, expected }));
        }
        if checks.is_empty() {
            return Err(OpenError::NoCounts(spec.depth));
        }
        // Positions share next to nothing, so the table need only serve the largest.
        let fit = |check: &Check| {
            counts::fitting_hash(&cases[check.case].1.board, check.depth, check.expected as f64)
        };
        let all_counts: usize = cases.iter().map(|(_, case)| case.counts.len()).sum();
        Ok(Self {
            positions: checks.chunk_by(|a, b| a.case == b.case).count() as u64,
            deeper_counts: (all_counts - checks.len()) as u64,
            fitting_hash_bytes: checks.iter().map(fit).max().unwrap_or(0),
            depth: spec.depth,
            counting: spec.counting.clone().unwrap_or_default(),
            seed,
            files,
            cases,
            cost: checks.iter().map(Check::cost).sum(),
            unplanned_cost: checks.iter().skip(state.planned_checks).map(Check::cost).sum(),
            checks,
            state,
        })
    }
}

impl Logic for Suite {
    fn plan(&mut self, pace: &Pace) -> Option<NewJob> {
        let first = self.state.planned_checks;
        let budget = pace.size(Some(self.unplanned_cost), NODES_PER_SECOND);
        let mut work = CountWork {
            counting: Some(self.counting.clone()),
            key_seed: self.seed,
            fitting_hash_bytes: self.fitting_hash_bytes,
            ..CountWork::default()
        };
        let mut cost = 0;
        for check in self.checks.iter().skip(first).take(MAX_SUBTREES_PER_JOB) {
            if cost >= budget {
                break;
            }
            cost += check.cost();
            work.positions.extend(self.cases[check.case].1.board.pack().to_bytes());
            work.depths.push(check.depth);
        }
        self.state.planned_checks += work.depths.len();
        self.unplanned_cost -= cost;
        let note = CountNote { place: first as u64, ..CountNote::default() };
        (cost > 0).then(|| counts::job(cost, work, &note))
    }

    fn fold(&mut self, job: &FinishedJob) -> Result<Option<NewJob>, BadResult> {
        let found = &mut self.state.found;
        match counts::judge(job, &mut found.verification)? {
            Counted::Recount(job) => return Ok(Some(*job)),
            Counted::Unsettled(cause) => found.dead_end = Some(cause),
            Counted::Settled(counts, note) => {
                for (row, number) in counts.iter().zip(note.place as usize..) {
                    found.checks += 1;
                    found.nodes += row[0] as f64;
                    if row[0] != self.checks[number].expected {
                        found.failed_checks += 1;
                        found.failures.push((number, Nodes(row[0])));
                    }
                }
                found.cost += job.size;
                found.failures.sort_unstable();
                found.failures.truncate(MAX_LISTED_FAILURES);
            }
        }
        Ok(None)
    }

    fn verdict(&self) -> Option<Ending> {
        self.state.found.dead_end.clone().map(Ending::error)
    }

    fn conclusion(&self) -> Ending {
        match self.state.found.failed_checks {
            0 => RunStatus::Passed.into(),
            _ => RunStatus::Failed.into(),
        }
    }

    fn progress(&self) -> Progress {
        Progress {
            fraction: Some(self.state.found.cost as f64 / self.cost as f64),
            amount: self.state.found.nodes,
            unit: "nodes".into(),
            ..Progress::default()
        }
    }

    fn details(&self) -> Details {
        let found = &self.state.found;
        let failure = |&(number, found): &(usize, Nodes)| {
            let Check { case, depth, expected } = self.checks[number];
            let (file, Case { fen, line, .. }) = &self.cases[case];
            let file = self.files[*file].clone();
            report!(SuiteFailure {
                fen: fen.clone(),
                depth,
                expected: Nodes(expected),
                found: Some(found),
                file,
                line: *line,
            })
        };

        Details::Suite(report!(SuiteReport {
            depth: self.depth,
            positions: self.positions,
            checks: found.checks,
            unchecked: Some(self.checks.len() as u64 - found.checks),
            deeper_counts: self.deeper_counts,
            failed_checks: found.failed_checks,
            failures: found.failures.iter().map(failure).collect(),
            verification: self.counting.verify.then(|| found.verification.clone()),
        }))
    }

    fn save(&self) -> String {
        serde_json::to_string(&self.state).expect("the state is plain data")
    }

    fn rewind(&mut self) {
        self.state.found = Findings::default();
    }
}
