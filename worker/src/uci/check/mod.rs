//! Trials of an engine's UCI. Each is some steps, and a step that breaks the engine does not end the rest.

mod declarations;
mod searches;
mod session;

use plyfleet_proto::v1::{CheckOutcome, Complaint, EngineSpec, Trial};

use super::StartError;
use crate::{player::Stop, sandbox::Confinement};
use session::Session;

/// What an engine does wrong is the outcome. Only a program that cannot be started is an error.
pub(crate) fn make_trial(
    trial: Trial,
    spec: &EngineSpec,
    confinement: &Confinement,
    stop: Stop,
) -> Result<CheckOutcome, StartError> {
    let mut session = match Session::start(spec, confinement, stop) {
        Err(StartError::Handshake { fault, .. }) => {
            let lines = fault.dialogue.lines().chain(fault.stderr.lines()).map(String::from);
            let detail = format!("it does not answer `uci` with `uciok`: {}", fault.detail);
            let complaint = Complaint {
                kind: "no_uciok".into(),
                is_error: true,
                detail,
                lines: lines.collect(),
            };
            return Ok(CheckOutcome {
                complaints: vec![complaint],
                is_dead: true,
                ..<_>::default()
            });
        }
        started => started?,
    };
    match trial {
        Trial::Handshake => declarations::handshake(&mut session),
        Trial::Options => declarations::options(&mut session),
        Trial::Stop => searches::stop(&mut session),
        Trial::Ready => searches::ready(&mut session),
        Trial::Limits => searches::limits(&mut session),
        Trial::Clocks => searches::clocks(&mut session),
        Trial::Positions => searches::positions(&mut session),
        Trial::Repeats => searches::repeats(&mut session),
    }
    Ok(session.outcome)
}
