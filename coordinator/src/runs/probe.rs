//! A perft or a suite that an outside engine counts. It goes from shallow to deep, and ends with
//! the first depth at which the engine is at fault.

use plyfleet_engine::{Board, Fen, perft::Counter};
use plyfleet_proto::v1::{
    Finding, FinishedJob, PerftSpec, Probe, ProbeWork, Progress, RunStatus, Subject, SuiteSpec,
    Work, outcome, work,
};
use serde::{Deserialize, Serialize};

use super::{Ending, Inputs, Logic, Needs, NewJob, Outline, Pace, perft, suite};
use crate::report::{Cause, Details, Nodes, PerftReport, SuiteFailure, SuiteReport};

const MAX_PROBES_PER_JOB: usize = 500;

/// More failures of one depth would tell nothing new.
const MAX_FAILURES: usize = 100;

/// Roughly what a slow engine counts in a second, to size the first jobs.
const NODES_PER_SECOND: f64 = 2e6;

/// Adapts the outline of a run that plyfleet would count, if a `subject` is to count it.
pub(super) fn outline(counted: Outline, subject: Option<&Subject>) -> Result<Outline, String> {
    let Some(subject) = subject else { return Ok(counted) };
    subject.check().map_err(|error| error.to_string())?;
    let engine = subject.engine.clone().unwrap_or_default();
    Ok(Outline {
        title: format!("{}: {}", engine.name, counted.title),
        needs: Needs::default(),
        has_follow_ups: false,
        ..counted
    }
    .with_engines(&[engine]))
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct State {
    planned_checks: usize,
    found: Findings,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Findings {
    /// The checks that are folded, whether compared, skipped or left out after faults.
    passed_over: usize,
    checks: u64,
    skipped_positions: u64,
    cost: u64,
    nodes: f64,
    /// The right count of the latest check.
    last_expected: Option<Nodes>,
    failures: Vec<SuiteFailure>,
}

struct Check {
    file: String,
    line: usize,
    fen: String,
    board: Board,
    depth: u32,
    expected: Option<u128>,
    is_first_of_position: bool,
    /// In nodes.
    cost: u64,
}

enum Source {
    Perft,
    Suite { depth: u32, deeper_counts: u64 },
}

pub(super) struct Probing {
    subject: Subject,
    source: Source,
    checks: Vec<Check>,
    state: State,
}

impl Probing {
    pub(super) fn of_perft(
        spec: &PerftSpec,
        subject: &Subject,
        state: State,
    ) -> Result<Self, String> {
        let (board, expected) = (perft::root(spec)?, perft::expected(spec)?);
        let check = |depth| Check {
            file: String::new(),
            line: 0,
            fen: spec.fen.clone(),
            board,
            depth,
            expected: expected.filter(|_| depth == spec.depth).map(|nodes| nodes.0),
            is_first_of_position: depth == 1,
            cost: cost(
                Counter::new()
                    .estimate(&board, depth, 64)
                    .map_or(u128::MAX, |guess| guess.nodes as u128),
            ),
        };
        Self::new(subject, Source::Perft, (1..=spec.depth).map(check).collect(), state)
    }

    pub(super) fn of_suite(
        spec: &SuiteSpec,
        subject: &Subject,
        state: State,
        inputs: &Inputs,
    ) -> Result<Self, String> {
        let (mut checks, mut deeper_counts) = (Vec::new(), 0);
        let (files, cases) = suite::read(spec, inputs)?;
        for (file, case) in cases {
            // At depth 0 some engines start a search.
            let counts = case.counts.iter().filter(|(depth, _)| *depth > 0);
            for (place, &(depth, expected)) in counts.enumerate() {
                deeper_counts += u64::from(depth > spec.depth);
                checks.extend((depth <= spec.depth).then(|| Check {
                    file: files[file].clone(),
                    line: case.line,
                    fen: case.fen.clone(),
                    board: case.board,
                    depth,
                    expected: Some(expected),
                    is_first_of_position: place == 0,
                    cost: cost(expected),
                }));
            }
        }
        checks.sort_by_key(|check| check.depth);
        Self::new(subject, Source::Suite { depth: spec.depth, deeper_counts }, checks, state)
    }

    fn new(
        subject: &Subject,
        source: Source,
        checks: Vec<Check>,
        state: State,
    ) -> Result<Self, String> {
        if checks.is_empty() {
            return Err("there is no count to check: an engine counts from depth 1".into());
        }
        Ok(Self { subject: subject.clone(), source, checks, state })
    }
}

fn cost(nodes: u128) -> u64 {
    nodes.min(1 << 36) as u64 + 2000
}

impl Check {
    /// The cleaned FEN. An en passant square stays even if the capture is illegal, since finding
    /// that out is the engine's task.
    fn fen_for_engine(&self) -> String {
        let board = self.board;
        let clean = if board.is_chess960() { board.shredder_fen() } else { board.to_string() };
        let mut fields: Vec<_> = clean.split(' ').collect();
        let is_plain =
            self.fen.parse().is_ok_and(|fen: Fen| fen.warnings.is_empty() && fen.moves.is_empty());
        let given = self.fen.split_whitespace().nth(3);
        let is_square = |text: &&str| matches!(text.as_bytes(), [b'a'..=b'h', b'3' | b'6']);
        fields[3] = given.filter(is_square).filter(|_| is_plain).unwrap_or(fields[3]);
        fields.join(" ")
    }
}

impl Findings {
    fn add(&mut self, check: &Check, finding: &Finding) -> Result<(), String> {
        if finding.skipped {
            self.skipped_positions += u64::from(check.is_first_of_position);
            return check
                .board
                .is_chess960()
                .then_some(())
                .ok_or("it skips a standard position".into());
        }
        let number =
            |text: &String| Nodes::try_from(text.clone()).map_err(|error| error.to_string());
        let expected =
            check.expected.map_or_else(|| number(&finding.expected), |nodes| Ok(Nodes(nodes)))?;
        let found = finding.found.as_ref().map(number).transpose()?;
        let cause =
            finding.diagnosis.as_ref().map(|it| Cause::new(&check.board, it)).transpose()?;
        self.checks += 1;
        self.nodes += expected.0 as f64;
        self.last_expected = Some(expected);
        if (found != Some(expected) || cause.is_some()) && self.failures.len() < MAX_FAILURES {
            let (fen, file, line, depth) =
                (check.fen.clone(), check.file.clone(), check.line, check.depth);
            self.failures.push(SuiteFailure { fen, depth, expected, found, cause, file, line });
        }
        Ok(())
    }
}

impl Logic for Probing {
    fn plan(&mut self, pace: &Pace) -> Option<NewJob> {
        let rest = &self.checks[self.state.planned_checks..];
        let of_one_depth = rest.chunk_by(|a, b| a.depth == b.depth).next()?;
        let budget =
            pace.size(Some(of_one_depth.iter().map(|check| check.cost).sum()), NODES_PER_SECOND);
        let (mut probes, mut size) = (Vec::new(), 0);
        for check in of_one_depth.iter().take(MAX_PROBES_PER_JOB) {
            if size >= budget {
                break;
            }
            size += check.cost;
            probes.push(Probe {
                fen: check.fen_for_engine(),
                chess960: check.board.is_chess960(),
                depth: check.depth,
                expected: check.expected.map(|nodes| nodes.to_string()),
            });
        }
        self.state.planned_checks += probes.len();
        let may_skip = matches!(self.source, Source::Suite { .. });
        let work = ProbeWork { subject: Some(self.subject.clone()), probes, may_skip };
        Some(NewJob {
            size,
            work: Work { kind: Some(work::Kind::Probe(work)) },
            ..NewJob::default()
        })
    }

    fn fold(&mut self, job: &FinishedJob) -> Result<Option<NewJob>, String> {
        let (Some(work::Kind::Probe(work)), Some(outcome::Kind::Probe(outcome))) = job.kinds()
        else {
            return Err("it holds no findings".into());
        };
        let (findings, probes) = (&outcome.findings, work.probes.len());
        let has_fault = findings.last().is_some_and(|finding| finding.diagnosis.is_some());
        if findings.len() > probes || findings.len() < probes && !has_fault {
            return Err(format!("it has {} findings for {probes} positions", findings.len()));
        }
        let mut found = self.state.found.clone();
        for (check, finding) in self.checks[found.passed_over..].iter().zip(findings) {
            found.add(check, finding)?;
        }
        found.passed_over += probes;
        found.cost += job.size;
        self.state.found = found;
        Ok(None)
    }

    fn verdict(&self) -> Option<Ending> {
        let Findings { failures, passed_over, .. } = &self.state.found;
        let next_depth = self.checks.get(*passed_over).map_or(u32::MAX, |check| check.depth);
        let is_shown =
            |failure: &SuiteFailure| failure.cause.is_some() && failure.depth < next_depth;
        (failures.len() == MAX_FAILURES || failures.iter().any(is_shown))
            .then(|| RunStatus::Failed.into())
    }

    fn conclusion(&self) -> Ending {
        match &self.state.found {
            found if found.checks == 0 => Ending::bad_input(
                "nothing was checked: every position is Chess960, which the engine does not play"
                    .into(),
            ),
            found if found.failures.is_empty() => RunStatus::Passed.into(),
            _ => RunStatus::Failed.into(),
        }
    }

    fn progress(&self) -> Progress {
        let cost: u64 = self.checks.iter().map(|check| check.cost).sum();
        Progress {
            fraction: Some(self.state.found.cost as f64 / cost as f64),
            amount: self.state.found.nodes,
            unit: "nodes".into(),
            ..Progress::default()
        }
    }

    fn details(&self) -> Details {
        let found = &self.state.found;
        let (failures, last) = (found.failures.clone(), &self.checks[self.checks.len() - 1]);
        let engine = self.subject.engine.as_ref().map(|engine| engine.name.clone());
        match self.source {
            Source::Perft => Details::Perft(PerftReport {
                fen: last.board.to_string(),
                depth: last.depth,
                nodes: found.last_expected.filter(|_| found.passed_over == self.checks.len()),
                engine,
                failures: Some(failures),
                ..PerftReport::default()
            }),
            Source::Suite { depth, deeper_counts } => Details::Suite(SuiteReport {
                depth,
                positions: self.checks.iter().filter(|check| check.is_first_of_position).count()
                    as u64,
                checks: found.checks,
                skipped: found.skipped_positions,
                deeper_counts,
                failed_checks: failures.len() as u64,
                failures,
                engine,
                verification: None,
            }),
        }
    }

    fn save(&self) -> String {
        serde_json::to_string(&self.state).expect("the state is plain data")
    }

    fn rewind(&mut self) {
        self.state.found = Findings::default();
    }
}
