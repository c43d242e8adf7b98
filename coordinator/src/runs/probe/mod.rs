//! A perft or a suite that an outside engine counts. It goes from shallow to deep, and ends with
//! the first depth at which the engine is at fault. The limits on failures end it at one check, so
//! its figures do not depend on how the checks were cut into jobs.

mod check;

use plyfleet_proto::v1::{
    Defect, Finding, FinishedJob, PerftSpec, Probe, ProbeWork, Progress, RunStatus, Subject, Work,
    outcome, work,
};
use plyfleet_suites::suite::Case;
use serde::{Deserialize, Serialize};

use super::{BadResult, Ending, Logic, Needs, NewJob, OpenError, Outline, Pace};
use crate::report::{Cause, DepthCount, Details, Nodes, PerftReport, SuiteFailure, SuiteReport};
use check::{Check, cost, estimate};

const MAX_PROBES_PER_JOB: usize = 500;

/// More failures of one depth would tell nothing new.
const MAX_FAILURES: usize = 100;

/// An engine that stalls takes as long as the timeout for each.
const MAX_BREAKDOWNS: usize = 10;

/// Roughly what a slow engine counts in a second, to size the first jobs.
const NODES_PER_SECOND: f64 = 2e6;

/// Adapts the outline of a run that plyfleet would count, if a `subject` is to count it.
pub(super) fn outline(counted: Outline, subject: Option<&Subject>) -> Outline {
    let Some(subject) = subject else { return counted };
    let engine = subject.engine.clone().unwrap_or_default();
    Outline {
        title: format!("{}: {}", engine.name, counted.title),
        needs: Needs {
            level: u32::from(!subject.command.is_empty() || !subject.pattern.is_empty()),
            ..Needs::default()
        },
        ..counted
    }
    .with_engines(&[engine])
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct State {
    planned_checks: usize,
    /// A deep perft is counted in parts. In store format 3 it is not.
    #[serde(default)]
    has_parts: bool,
    found: Findings,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Findings {
    /// The checks that are folded, whether compared or skipped.
    passed_over: usize,
    checks: u64,
    skipped_positions: u64,
    cost: u64,
    nodes: f64,
    /// For a perft, what the engine counted.
    #[serde(default)]
    depths: Vec<DepthCount>,
    failures: Vec<SuiteFailure>,
    /// A job has checks that were not made, so no later job can be folded.
    #[serde(default)]
    is_cut_short: bool,
    /// The sum of the parts of a depth that are folded.
    #[serde(default)]
    parts: Nodes,
}

enum Source {
    Perft { each_depth: bool, root: Box<Check> },
    Suite { depth: u32, deeper_counts: u64, depth_0_counts: u64 },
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
        mut state: State,
    ) -> Result<Self, OpenError> {
        state.has_parts |= state.planned_checks == 0 && !spec.whole_counts;
        let (board, expected) = plyfleet_client::Perft::read(spec)?;
        let check = |depth| Check {
            file: String::new(),
            line: 0,
            fen: spec.fen.clone(),
            board,
            depth,
            expected: expected.filter(|_| depth == spec.depth).map(|nodes| nodes.0),
            is_first_of_position: depth == 1,
            cost: cost(estimate(&board, depth) as u128),
            part: None,
        };
        let source = Source::Perft { each_depth: spec.each_depth, root: check(spec.depth).into() };
        let parts = |whole: Check| if state.has_parts { whole.into_parts() } else { vec![whole] };
        Self::new(subject, source, (1..=spec.depth).map(check).flat_map(parts).collect(), state)
    }

    /// Each case has the place of its file's name.
    pub(super) fn of_suite(
        deepest: u32,
        (files, cases): (Vec<String>, Vec<(usize, Case)>),
        subject: &Subject,
        state: State,
    ) -> Result<Self, OpenError> {
        let (mut checks, mut deeper_counts, mut depth_0_counts) = (Vec::new(), 0, 0);
        for (file, case) in cases {
            // At depth 0 some engines start a search.
            let counts = case.counts.iter().filter(|(depth, _)| *depth > 0);
            depth_0_counts += (case.counts.len() - counts.clone().count()) as u64;
            for (place, &(depth, expected)) in counts.enumerate() {
                deeper_counts += u64::from(depth > deepest);
                checks.extend((depth <= deepest).then(|| Check {
                    file: files[file].clone(),
                    line: case.line,
                    fen: case.fen.clone(),
                    board: case.board,
                    depth,
                    expected: Some(expected),
                    is_first_of_position: place == 0,
                    cost: cost(expected),
                    part: None,
                }));
            }
        }
        checks.sort_by_key(|check| check.depth);
        let source = Source::Suite { depth: deepest, deeper_counts, depth_0_counts };
        Self::new(subject, source, checks, state)
    }

    fn new(
        subject: &Subject,
        source: Source,
        checks: Vec<Check>,
        state: State,
    ) -> Result<Self, OpenError> {
        if checks.is_empty() {
            return Err(OpenError::NoEngineCounts);
        }
        Ok(Self { subject: subject.clone(), source, checks, state })
    }

    /// The checks that were neither made nor skipped.
    fn unchecked(&self) -> u64 {
        let found = &self.state.found;
        // An engine skips every Chess960 position or none.
        let is_skipped = |check: &&Check| found.skipped_positions > 0 && check.board.is_chess960();
        let skipped = self.checks[..found.passed_over].iter().filter(is_skipped).count();
        ((self.checks.len() - skipped) as u64).saturating_sub(found.checks)
    }
}

impl Findings {
    fn is_at_limit(&self) -> bool {
        let causes = self.failures.iter().filter_map(|failure| failure.cause.as_ref());
        self.failures.len() >= MAX_FAILURES
            || causes.filter(|cause| cause.defect == Defect::Breakdown).count() >= MAX_BREAKDOWNS
    }

    fn add(&mut self, check: &Check, finding: &Finding, source: &Source) -> Result<(), BadResult> {
        self.passed_over += 1;
        self.cost += check.cost;
        if finding.skipped {
            self.skipped_positions += u64::from(check.is_first_of_position);
            return check
                .board
                .is_chess960()
                .then_some(())
                .ok_or(BadResult::Other("it skips a standard position"));
        }
        let number =
            |text: &String| Nodes::try_from(text.clone()).map_err(|_| BadResult::NotACount);
        let expected =
            check.expected.map_or_else(|| number(&finding.expected), |nodes| Ok(Nodes(nodes)))?;
        let found = finding.found.as_ref().map(number).transpose()?;
        let cause =
            finding.diagnosis.as_ref().map(|it| Cause::new(&check.board, it)).transpose()?;
        self.nodes += found.unwrap_or_default().0 as f64;
        let (Some(part), Source::Perft { root, .. }) = (check.part, source) else {
            self.checks += 1;
            if let (Source::Perft { .. }, Some(nodes)) = (source, found) {
                self.depths.push(report!(DepthCount { depth: check.depth, nodes }));
            }
            self.compare(check, expected, found, cause);
            return Ok(());
        };
        self.compare(check, expected, found, cause);
        let nodes = found.unwrap_or_default().0.saturating_mul(part.paths.into());
        self.parts.0 = self.parts.0.saturating_add(nodes);
        // The first wrong part shows the fault, and the rest may take hours.
        self.is_cut_short = !self.failures.is_empty();
        if part.is_last && !self.is_cut_short {
            self.checks += 1;
            let (depth, nodes) = (self.checks as u32, std::mem::take(&mut self.parts));
            self.depths.push(report!(DepthCount { depth, nodes }));
            if let Some(expected) = root.expected.filter(|_| depth == root.depth) {
                self.compare(root, Nodes(expected), Some(nodes), None);
            }
        }
        Ok(())
    }

    fn compare(
        &mut self,
        check: &Check,
        expected: Nodes,
        found: Option<Nodes>,
        cause: Option<Cause>,
    ) {
        if found != Some(expected) || cause.is_some() {
            let (fen, file, line, depth) =
                (check.fen.clone(), check.file.clone(), check.line, check.depth);
            self.failures.push(report!(SuiteFailure {
                fen,
                depth,
                expected,
                found,
                cause,
                file,
                line
            }));
        }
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
            work: Work { kind: Some(work::Kind::Probe(work)), ..Work::default() },
            ..NewJob::default()
        })
    }

    fn fold(&mut self, job: &FinishedJob) -> Result<Option<NewJob>, BadResult> {
        let (Some(work::Kind::Probe(work)), Some(outcome::Kind::Probe(outcome))) = job.kinds()
        else {
            return Err(BadResult::WrongKind("findings"));
        };
        let (findings, probes) = (&outcome.findings, work.probes.len());
        let has_fault = findings.last().is_some_and(|finding| finding.diagnosis.is_some());
        if findings.len() > probes || findings.len() < probes && !has_fault {
            return Err(BadResult::WrongNumber {
                what: "findings",
                found: findings.len(),
                asked: probes,
            });
        }
        let mut found = self.state.found.clone();
        let end = found.passed_over + probes;
        for (check, finding) in self.checks[found.passed_over..].iter().zip(findings) {
            if check.part.is_some() && !found.failures.is_empty() {
                break;
            }
            found.add(check, finding, &self.source)?;
            if found.is_at_limit() || found.is_cut_short {
                break;
            }
        }
        found.is_cut_short |= found.passed_over < end;
        self.state.found = found;
        Ok(None)
    }

    fn verdict(&self) -> Option<Ending> {
        let found = &self.state.found;
        let next = self.checks.get(found.passed_over).filter(|check| check.part.is_none());
        let next_depth = next.map_or(u32::MAX, |check| check.depth);
        let is_shown =
            |failure: &SuiteFailure| failure.cause.is_some() && failure.depth < next_depth;
        (found.is_cut_short || found.is_at_limit() || found.failures.iter().any(is_shown))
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
        let failures = found.failures.clone();
        let engine = self.subject.engine.as_ref().map(|engine| engine.name.clone());
        match self.source {
            Source::Perft { each_depth, root: ref last } => Details::Perft(report!(PerftReport {
                fen: last.board.to_string(),
                depth: last.depth,
                nodes: found.depths.iter().find(|row| row.depth == last.depth).map(|row| row.nodes),
                expected: last.expected.map(Nodes),
                depths: if each_depth { found.depths.clone() } else { Vec::new() },
                counted_depth: Some(found.depths.last().map_or(0, |row| row.depth)),
                engine,
                failures: Some(failures),
            })),
            Source::Suite { depth, deeper_counts, depth_0_counts } => {
                Details::Suite(report!(SuiteReport {
                    depth,
                    positions: self.checks.iter().filter(|check| check.is_first_of_position).count()
                        as u64,
                    checks: found.checks,
                    unchecked: Some(self.unchecked()),
                    reached_depth: self.checks[..found.passed_over].last().map(|check| check.depth),
                    skipped: found.skipped_positions,
                    deeper_counts,
                    depth_0_counts,
                    failed_checks: failures.len() as u64,
                    failures,
                    engine,
                }))
            }
        }
    }

    fn save(&self) -> String {
        serde_json::to_string(&self.state).expect("the state is plain data")
    }

    fn rewind(&mut self) {
        self.state.found = Findings::default();
    }
}

#[cfg(test)]
mod tests {
    use plyfleet_proto::v1::{Diagnosis, Outcome, ProbeOutcome, SuiteSpec};

    use super::*;
    use crate::runs::{Inputs, RunKind};

    #[test]
    fn the_first_wrong_part_of_a_deep_perft_ends_it() {
        let fen = plyfleet_engine::Board::start().to_string();
        let spec = PerftSpec { fen, depth: 6, subject: Some(Subject::default()), ..<_>::default() };
        let mut run = spec.open(0, None, Inputs::new()).unwrap();
        while run.verdict().is_none() {
            let job = run.plan(&Pace::new(1, Some(1.0))).unwrap();
            let Some(work::Kind::Probe(work)) = &job.work.kind else { panic!("it is a probe") };
            let is_wrong = work.probes[0].fen.contains("7P/PPPPPPP1");
            let found = Some(if is_wrong { "2" } else { "1" }.into());
            let findings = vec![Finding { found, expected: "1".into(), ..Finding::default() }];
            let kind = Some(outcome::Kind::Probe(ProbeOutcome { findings }));
            let (work, outcome) = (Some(job.work), Some(Outcome { kind }));
            run.fold(&FinishedJob { work, outcome, ..FinishedJob::default() }).unwrap();
        }
        let Details::Perft(report) = run.details() else { panic!("it is a perft") };
        let failures = report.failures.unwrap();
        assert_eq!((report.nodes, report.counted_depth), (None, Some(5)));
        assert_eq!((failures.len(), failures[0].depth), (1, 5));
    }

    /// Workers of the first release end a job at its tenth fault.
    #[test]
    fn a_job_that_ends_early_ends_the_run_and_its_rest_is_unchecked() {
        let spec = SuiteSpec { depth: 1, subject: Some(Subject::default()), ..<_>::default() };
        let mut run = spec.open(0, None, Inputs::new()).unwrap();
        let job = run.plan(&Pace::new(1, None)).unwrap();
        let fault = Finding {
            found: Some("999".into()),
            diagnosis: Some(Diagnosis::default()),
            ..Finding::default()
        };
        let kind = Some(outcome::Kind::Probe(ProbeOutcome { findings: vec![fault; 10] }));
        let (work, outcome) = (Some(job.work), Some(Outcome { kind }));
        run.fold(&FinishedJob { work, outcome, size: job.size, ..FinishedJob::default() }).unwrap();

        assert_eq!(run.verdict(), Some(RunStatus::Failed.into()));
        let Details::Suite(report) = run.details() else { panic!("it is a suite") };
        assert_eq!((report.checks, report.unchecked), (10, Some(report.positions - 10)));
        assert_eq!(run.progress().amount, 9990.0);
    }
}
