//! Asking an outside program for a perft count, in whichever dialect it speaks.

use std::time::Duration;

use plyfleet_engine::DivideLine;
use plyfleet_proto::v1::{Ending, EngineSpec, GameRules, PerftDialect, engine_spec::Program};

use super::{StartError, engine::UciEngine, search_command::START_FEN};
use crate::{
    channel::{Channel, Wait},
    player::{EngineError, Stop},
};

/// How long a program has to show that it speaks a dialect.
const DIALECT_TIMEOUT: Duration = Duration::from_secs(5);

/// A count may take this long, and as long again for each [`SLOWEST_NODES_PER_MINUTE`].
const MIN_TIMEOUT: Duration = Duration::from_secs(60);
const SLOWEST_NODES_PER_MINUTE: u128 = 300_000;

/// More rows than this are no divide.
const MAX_ROWS: usize = 2000;

#[derive(Clone, Copy)]
pub(crate) struct PerftQuery<'a> {
    pub(crate) fen: &'a str,
    pub(crate) moves: &'a [String],
    pub(crate) depth: u32,
}

impl PerftQuery<'_> {
    pub(crate) fn position(&self) -> String {
        let moves = if self.moves.is_empty() { "" } else { " moves " };
        format!("position fen {}{moves}{}", self.fen, self.moves.join(" "))
    }
}

#[derive(Debug, Default)]
pub(crate) struct PerftReply {
    pub(crate) total: u128,
    /// Empty if the program prints only a total.
    pub(crate) rows: Vec<(String, u128)>,
}

/// A program that counts. After a breakdown it is started again for the next query.
pub(crate) struct PerftEngine {
    spec: EngineSpec,
    rules: GameRules,
    pub(crate) dialect: PerftDialect,
    running: Option<UciEngine>,
}

impl PerftEngine {
    /// Starts the program, and finds out its dialect if that is unknown. A wrong guess may start a
    /// search without end, so each is made with a process of its own.
    pub(crate) fn start(
        spec: &EngineSpec,
        dialect: PerftDialect,
        chess960: bool,
        must_count: bool,
        stop: Stop,
    ) -> Result<Self, StartError> {
        let rules = GameRules { chess960, ..GameRules::default() };
        let mut engine = Self { spec: spec.clone(), rules, dialect, running: None };
        let mut no_uci = None;
        if dialect != PerftDialect::Script {
            match UciEngine::start(spec, &engine.rules, None, stop) {
                Ok(started) => engine.running = Some(started),
                Err(error @ StartError::Handshake { .. }) => no_uci = Some(error),
                Err(error) => return Err(error),
            }
        }
        let guesses = match (dialect, no_uci) {
            (PerftDialect::Unknown, None) => &[PerftDialect::Go, PerftDialect::Total][..],
            (PerftDialect::Unknown, Some(_)) => &[PerftDialect::Script],
            (_, Some(error)) => return Err(error),
            (_, None) => &[dialect],
        };
        let startup_ms = spec.waits.unwrap_or_default().startup_ms;
        let limit =
            if startup_ms > 0 { Duration::from_millis(startup_ms) } else { DIALECT_TIMEOUT };
        let mut causes = Vec::new();
        for &guess in guesses {
            engine.dialect = guess;
            match engine.ask_within(
                PerftQuery { fen: START_FEN, moves: &[], depth: 1 },
                limit,
                stop,
            ) {
                Ok(_) => return Ok(engine),
                Err(EngineError::Stopped) => return Err(StartError::Stopped),
                Err(EngineError::Failed(_, cause)) => causes.push(match guess {
                    PerftDialect::Go => format!("to `go perft 1`: {cause}"),
                    PerftDialect::Total => format!("to `perft 1`: {cause}"),
                    _ => format!("as a perftree script: {cause}"),
                }),
            }
        }
        if must_count {
            // Each query then records how it breaks down.
            return Ok(Self { dialect: guesses[0], ..engine });
        }
        Err(StartError::NoPerft(causes))
    }

    /// Asks for a count of about `nodes`, which sets how long the program may take.
    pub(crate) fn ask(
        &mut self,
        query: PerftQuery,
        nodes: u128,
        stop: Stop,
    ) -> Result<PerftReply, EngineError> {
        let limit = match self.spec.waits.unwrap_or_default().search_ms {
            0 => MIN_TIMEOUT * (1 + (nodes / SLOWEST_NODES_PER_MINUTE).min(500_000) as u32),
            ms => Duration::from_millis(ms),
        };
        self.ask_within(query, limit, stop)
    }

    fn ask_within(
        &mut self,
        query: PerftQuery,
        limit: Duration,
        stop: Stop,
    ) -> Result<PerftReply, EngineError> {
        if self.dialect == PerftDialect::Script {
            return self.ask_script(query, limit, stop);
        }
        let started = self
            .running
            .take()
            .map_or_else(|| UciEngine::start(&self.spec, &self.rules, None, stop), Ok);
        let mut engine = started.map_err(|error| match error {
            StartError::Stopped => EngineError::Stopped,
            StartError::Handshake { ending, fault } => EngineError::Failed(ending, fault.detail),
            error => EngineError::Failed(Ending::Crash, error.to_string()),
        })?;
        let go = if self.dialect == PerftDialect::Go { "go " } else { "" };
        let lines = format!("{}\n{go}perft {}\n", query.position(), query.depth);
        let channel = engine.configured(stop)?;
        let sent = channel.send(&lines, limit, stop);
        let answer = sent.and_then(|()| read_answer(channel, limit, stop));
        let answer = answer.map_err(|error| with_stderr(error, channel))?;
        self.running = Some(engine);
        Ok(answer)
    }

    fn ask_script(
        &self,
        query: PerftQuery,
        limit: Duration,
        stop: Stop,
    ) -> Result<PerftReply, EngineError> {
        let crash = |cause: String| EngineError::Failed(Ending::Crash, cause);
        let Some(Program::Local(mut script)) = self.spec.program.clone() else {
            return Err(crash("it is no script".into()));
        };
        script.args.extend([query.depth.to_string(), query.fen.to_owned()]);
        script.args.extend((!query.moves.is_empty()).then(|| query.moves.join(" ")));
        let path = script.path.clone();
        let channel = Channel::open(&Program::Local(script), None, false);
        let mut channel =
            channel.map_err(|error| crash(format!("cannot start {path}: {error}")))?;
        read_answer(&mut channel, limit, stop).map_err(|error| with_stderr(error, &mut channel))
    }
}

fn read_answer(
    channel: &mut Channel,
    limit: Duration,
    stop: Stop,
) -> Result<PerftReply, EngineError> {
    let (mut wait, mut rows) = (Wait::new("count", limit, stop), Vec::new());
    loop {
        let (line, error) = match channel.line(&mut wait) {
            Ok(line) => (String::from_utf8_lossy(line).into_owned(), None),
            // A script may end without a newline.
            Err(error @ EngineError::Failed(Ending::Crash, _)) => {
                (channel.unfinished_line(), Some(error))
            }
            Err(error) => return Err(error),
        };
        if line.starts_with("bestmove")
            || line.starts_with("info depth") && line.contains(" score ")
        {
            return Err(EngineError::Failed(Ending::Stall, "it began a search instead".into()));
        }
        match (DivideLine::parse(&line), error) {
            (Some(DivideLine::Total(total)), _) => return Ok(PerftReply { total, rows }),
            (_, Some(error)) => return Err(error),
            (Some(DivideLine::Move(mv, nodes)), _) if rows.len() < MAX_ROWS => {
                rows.push((mv, nodes))
            }
            _ => {}
        }
    }
}

/// Adds the last of the program's standard error.
fn with_stderr(error: EngineError, channel: &mut Channel) -> EngineError {
    let EngineError::Failed(ending, cause) = error else { return error };
    EngineError::Failed(
        ending,
        format!("{cause}\n{}", channel.recent_output().1).trim_end().to_owned(),
    )
}
