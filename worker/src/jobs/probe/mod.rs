//! Jobs that check an outside engine's counts, and look for the cause of each wrong one.

mod diagnose;

use plyfleet_engine::{
    Board,
    perft::{Counter, Table},
};
use plyfleet_proto::v1::{Defect, Diagnosis, Finding, Probe, ProbeOutcome, ProbeWork, Subject};

use super::start_failure;
use crate::{
    build::{self, BuildCache},
    context::Context,
    job_error::{JobError, bad_input, unfit_worker},
    player::{EngineError, Stop},
    sandbox::Confinement,
    uci::{PerftEngine, PerftQuery, StartError},
};
use diagnose::{Diagnoser, Stopped};

/// A run ends at this many faults, so a job need not go past them.
const MAX_FAULTS: usize = 100;

/// The same for breakdowns, each of which may take as long as the timeout.
const MAX_BREAKDOWNS: usize = 10;

/// The engine of one thread, which keeps running from job to job.
pub(crate) struct ProbedEngine {
    subject: Subject,
    standard: PerftEngine,
    /// Once it has been tried, the engine set up for Chess960, if it can be.
    chess960: Option<Option<PerftEngine>>,
    table: Table,
}

impl ProbedEngine {
    fn start(subject: Subject, confinement: &Confinement, stop: Stop) -> Result<Self, JobError> {
        subject.check().map_err(bad_input)?;
        let spec = subject.engine.clone().unwrap_or_default();
        let standard = PerftEngine::start(&subject, false, confinement, stop);
        let table = Table::new(16 << 20);
        Ok(Self {
            standard: standard.map_err(|error| start_failure(&spec, error))?,
            chess960: None,
            table: table.map_err(unfit_worker)?,
            subject,
        })
    }

    fn try_chess960(&mut self, stop: Stop) -> Result<(), JobError> {
        let spec = self.subject.engine.clone().unwrap_or_default();
        if self.chess960.is_none() && !self.standard.is_script() {
            self.chess960 = Some(
                match PerftEngine::start(
                    &self.standard.as_found(),
                    true,
                    &self.standard.confinement,
                    stop,
                ) {
                    Ok(engine) => Some(engine),
                    Err(StartError::NoChess960) => None,
                    Err(error) => return Err(start_failure(&spec, error)),
                },
            );
        }
        Ok(())
    }
}

pub(super) fn run(
    work: &ProbeWork,
    probed: &mut Option<ProbedEngine>,
    builds: &BuildCache,
    context: &Context,
) -> Result<ProbeOutcome, JobError> {
    let stop: Stop = &|| context.is_stopped();
    let mut subject = work.subject.clone().unwrap_or_default();
    let mut prepared = build::prepare(subject.engine.as_slice(), builds, context)?;
    subject.engine = prepared.engines.pop();
    let probed = match probed.take().filter(|probed| probed.subject == subject) {
        Some(kept) => probed.insert(kept),
        None => probed.insert(ProbedEngine::start(subject, &prepared.confinement, stop)?),
    };
    if work.probes.iter().any(|probe| probe.chess960) {
        probed.try_chess960(stop)?;
    }
    let ProbedEngine { subject, standard, chess960, table } = probed;
    let counter = Counter::new().table(&*table).stop_flag(&context.control.stop);
    let mut findings = Vec::<Finding>::new();
    for probe in &work.probes {
        let _cpus = context.resources.cpu_lock.lock_shared();
        let engine = if probe.chess960 {
            chess960.as_mut().and_then(Option::as_mut)
        } else {
            Some(&mut *standard)
        };
        findings.push(match engine {
            Some(engine) => check(probe, engine, &counter, stop)?,
            None if work.may_skip => Finding { skipped: true, ..Finding::default() },
            None => {
                let name = subject.engine.as_ref().map_or("", |engine| &engine.name);
                return Err(bad_input(format!("engine `{name}` {}", StartError::NoChess960)));
            }
        });
        context.control.set_progress(findings.len(), work.probes.len());
        let faults = findings.iter().filter_map(|finding| finding.diagnosis.as_ref());
        let breakdowns = faults.clone().filter(|fault| fault.defect() == Defect::Breakdown);
        if faults.count() == MAX_FAULTS || breakdowns.count() == MAX_BREAKDOWNS {
            break;
        }
    }
    Ok(ProbeOutcome { findings })
}

fn check(
    probe: &Probe,
    engine: &mut PerftEngine,
    counter: &Counter,
    stop: Stop,
) -> Result<Finding, JobError> {
    if probe.fen.contains(char::is_control) {
        return Err(bad_input("a FEN holds a control character"));
    }
    let board = probe.fen.parse::<Board>().map_err(bad_input)?.with_chess960(probe.chess960);
    let ours = match counter.count(&board, probe.depth) {
        Err(_) if stop() => return Err(JobError::Stopped),
        ours => ours.map_err(bad_input)?,
    };
    let query = PerftQuery { fen: &probe.fen, moves: &[], depth: probe.depth };
    let (found, diagnosis) = match engine.ask(query, ours, stop) {
        Ok(answer) if answer.total == ours => (Some(ours), None),
        Ok(answer) => {
            let diagnoser = Diagnoser::new(engine, counter, stop, &probe.fen, board);
            (
                Some(answer.total),
                Some(diagnoser.diagnose(probe.depth).map_err(|Stopped| JobError::Stopped)?),
            )
        }
        Err(EngineError::Stopped) => return Err(JobError::Stopped),
        Err(EngineError::Failed(_, detail)) => {
            let defect = Defect::Breakdown.into();
            (None, Some(Diagnosis { defect, position: query.position(), detail, ..<_>::default() }))
        }
    };
    Ok(Finding {
        skipped: false,
        expected: probe.expected.clone().unwrap_or_else(|| ours.to_string()),
        found: found.map(|nodes| nodes.to_string()),
        diagnosis,
    })
}
