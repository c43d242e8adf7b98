//! Openings from an engine's own `genfens`, as OpenBench asks for them.

use std::{fs, time::Duration};

use plyfleet_engine::{Board, training::GENFENS_BLOCK as BLOCK};
use plyfleet_proto::v1::{
    DatagenWork, Ending, EngineSpec, LocalProgram, OpeningSource, engine_spec::Program,
};

use super::random::Random;
use crate::{
    build,
    channel::{Channel, Streams, Wait},
    context::Context,
    job_error::{JobError, bad_input},
    player::{EngineError, Stop},
    sandbox::Confinement,
    uci::engine::or_default,
};

/// OpenBench's limit. `timeout=` replaces it.
const SILENCE: Duration = Duration::from_secs(15);

/// The block of openings that a job has last asked for.
#[derive(Default)]
pub(super) struct Genfens {
    block: u64,
    openings: Vec<Board>,
}

impl Genfens {
    /// The opening of the game with this number; `None` if openings are to be random.
    pub(super) fn opening(
        &mut self,
        number: u64,
        work: &DatagenWork,
        engine: &EngineSpec,
        confinement: &Confinement,
        context: &Context,
    ) -> Result<Option<Board>, JobError> {
        let source = work.openings.as_ref().map(|it| it.source()).unwrap_or_default();
        let program = match &engine.program {
            _ if source == OpeningSource::Random => return Ok(None),
            Some(Program::Local(program)) => program,
            _ if source == OpeningSource::Auto => return Ok(None),
            _ => return Err(bad_input("the built-in engine has no genfens")),
        };
        if self.openings.is_empty() || self.block != number / BLOCK {
            // A program that has the word must answer it. That tells a silent one from one without it.
            let is_required = source == OpeningSource::Genfens
                || confinement.can_read(program.path.as_ref()) && names_genfens(program);
            self.openings =
                generate(number / BLOCK, work, engine, program, confinement, is_required, context)?;
            self.block = number / BLOCK;
        }
        Ok(self.openings.get((number % BLOCK) as usize).copied())
    }
}

fn names_genfens(program: &LocalProgram) -> bool {
    let word = b"string genfens";
    fs::read(&program.path).is_ok_and(|bytes| bytes.windows(word.len()).any(|it| it == word))
}

/// A block's openings; none if the engine gives none, and need not.
fn generate(
    block: u64,
    work: &DatagenWork,
    engine: &EngineSpec,
    program: &LocalProgram,
    confinement: &Confinement,
    is_required: bool,
    context: &Context,
) -> Result<Vec<Board>, JobError> {
    let (rules, stop): (_, Stop) =
        (work.openings.clone().unwrap_or_default(), &|| context.is_stopped());
    let file = Some(&rules.genfens_book).filter(|name| !name.is_empty());
    let file = file.map(|name| build::artifact(name, "book.epd", context)).transpose()?;
    let book = file.as_ref().map_or("None".into(), |file| file.display().to_string());
    let seed = Random::new(work.seed, block).next();
    let command = format!("genfens {BLOCK} seed {seed} book {book} {}", rules.genfens_text)
        .trim_end()
        .to_owned();
    let args = [&program.args[..], &[command.clone(), "quit".into()]].concat();
    let opened = Channel::open(
        &Program::Local(LocalProgram { args, ..program.clone() }),
        &confinement.clone().reading(file),
        None,
        Streams::default(),
    );
    let mut channel = opened
        .map_err(|error| bad_input(format!("engine `{}` cannot start: {error}", engine.name)))?;
    if !is_required {
        // One that takes no arguments would wait for commands.
        channel.interrupt("quit\n");
    }
    let silence = or_default(engine.waits.unwrap_or_default().search_ms, SILENCE);
    let chess960 = work.rules.as_ref().is_some_and(|rules| rules.chess960);
    let (mut openings, mut wait) = (Vec::new(), Wait::new("opening", silence, stop));
    let cause = loop {
        let line = match channel.line(&mut wait) {
            Ok(line) => String::from_utf8_lossy(line).into_owned(),
            Err(EngineError::Stopped) => return Err(JobError::Stopped),
            Err(EngineError::Failed(ending, _))
                if ending != Ending::Stall && openings.is_empty() && !is_required =>
            {
                return Ok(openings);
            }
            Err(EngineError::Failed(ending, detail)) => {
                let how = if ending == Ending::Stall { "fell silent" } else { "ended" };
                break format!("{how} after {} of {BLOCK} openings: {detail}", openings.len());
            }
        };
        let Some(fen) = line.strip_prefix("info string genfens ") else { continue };
        match fen.parse::<Board>() {
            Ok(board) if board.is_chess960() && !chess960 => {
                break format!("printed `{fen}`, which needs --chess960");
            }
            Ok(board) => openings.push(board),
            Err(error) => break format!("printed a bad FEN, `{}`: {error}", fen.escape_debug()),
        }
        if openings.len() as u64 == BLOCK {
            return Ok(openings);
        }
        wait = Wait::new("opening", silence, stop);
    };
    let (dialogue, errors) = channel.recent_output();
    Err(bad_input(format!(
        "the genfens of engine `{}` {cause}\nIt was started with \"{command}\" \"quit\". --random-plies 8 makes openings without it.\n{dialogue}{errors}",
        engine.name
    )))
}
