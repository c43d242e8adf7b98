//! Jobs that check an outside engine's counts, and look for the cause of each wrong one.

mod descent;

use std::sync::atomic::Ordering::Relaxed;

use plyfleet_engine::{
    Board,
    perft::{Counter, Table},
};
use plyfleet_proto::v1::{
    Defect, Diagnosis, Failure, Finding, PerftDialect, Probe, ProbeOutcome, ProbeWork, Subject,
};

use super::{Context, JobError, bad_input, refusal};
use crate::{
    build,
    uci::{PerftEngine, Question, StartError, Stop, Trouble},
};
use descent::{Descent, Halt};

/// A run ends at this many faults, so a job need not go past them.
const MAX_FAULTS: usize = 100;

/// The same for breakdowns, each of which may take as long as the timeout.
const MAX_BREAKDOWNS: usize = 10;

/// The engine of one thread, which keeps running from job to job.
pub(crate) struct Stand {
    subject: Subject,
    standard: PerftEngine,
    /// Once it has been tried, the engine set up for Chess960, if it can be.
    chess960: Option<Option<PerftEngine>>,
    table: Table,
}

impl Stand {
    fn set(subject: Subject, stop: Stop) -> Result<Self, JobError> {
        subject.check().map_err(bad_input)?;
        let spec = subject.engine.clone().unwrap_or_default();
        let standard =
            PerftEngine::start(&spec, subject.dialect(), false, subject.must_count, stop);
        let table = Table::new(16 << 20);
        Ok(Self {
            standard: standard.map_err(|error| refusal(&spec, error))?,
            chess960: None,
            table: table
                .map_err(|error| JobError::Failed(Failure::UnfitWorker, error.to_string()))?,
            subject,
        })
    }

    fn try_chess960(&mut self, stop: Stop) -> Result<(), JobError> {
        let (spec, dialect) =
            (self.subject.engine.clone().unwrap_or_default(), self.standard.dialect);
        if self.chess960.is_none() && dialect != PerftDialect::Script {
            self.chess960 = Some(match PerftEngine::start(&spec, dialect, true, false, stop) {
                Ok(engine) => Some(engine),
                Err(StartError::Refused(cause)) if cause.contains("UCI_Chess960") => None,
                Err(error) => return Err(refusal(&spec, error)),
            });
        }
        Ok(())
    }
}

pub(super) fn run(
    work: &ProbeWork,
    stand: &mut Option<Stand>,
    context: &Context,
) -> Result<ProbeOutcome, JobError> {
    let stop: Stop = &|| context.control.stop.load(Relaxed);
    let mut subject = work.subject.clone().unwrap_or_default();
    subject.engine = build::prepare(subject.engine.as_slice(), context)?.engines.pop();
    let stand = match stand.take().filter(|stand| stand.subject == subject) {
        Some(kept) => stand.insert(kept),
        None => stand.insert(Stand::set(subject, stop)?),
    };
    if work.probes.iter().any(|probe| probe.chess960) {
        stand.try_chess960(stop)?;
    }
    let Stand { subject, standard, chess960, table } = stand;
    let counter = Counter::new().table(&*table).stop_flag(&context.control.stop);
    let mut findings = Vec::<Finding>::new();
    for probe in &work.probes {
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
                let cause = format!(
                    "engine `{name}` cannot play Chess960: it lists no option UCI_Chess960"
                );
                return Err(bad_input(cause));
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
    let question = Question { fen: &probe.fen, moves: &[], depth: probe.depth };
    let (found, diagnosis) = match engine.ask(question, ours, stop) {
        Ok(answer) if answer.total == ours => (Some(ours), None),
        Ok(answer) => {
            let descent = Descent::new(engine, counter, stop, &probe.fen, board);
            (
                Some(answer.total),
                Some(descent.diagnose(probe.depth).map_err(|Halt| JobError::Stopped)?),
            )
        }
        Err(Trouble::Stopped) => return Err(JobError::Stopped),
        Err(Trouble::Broke(_, detail)) => {
            let defect = Defect::Breakdown.into();
            (
                None,
                Some(Diagnosis { defect, position: question.position(), detail, ..<_>::default() }),
            )
        }
    };
    Ok(Finding {
        skipped: false,
        expected: probe.expected.clone().unwrap_or_else(|| ours.to_string()),
        found: found.map(|nodes| nodes.to_string()),
        diagnosis,
    })
}
