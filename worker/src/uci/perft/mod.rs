//! Asking an outside program for a perft count, in whichever dialect it speaks.

mod answer;

use std::time::Duration;

use answer::Reading;

use plyfleet_engine::Board;
use plyfleet_proto::v1::{
    Ending, EngineSpec, GameRules, PerftDialect, Subject, engine_spec::Program,
};

use super::{StartError, engine::UciEngine, search_command::START_FEN};
use crate::{
    channel::{Channel, Streams},
    player::{EngineError, Stop},
    sandbox::Confinement,
};

/// How long a program has to show that it speaks a dialect.
const DIALECT_TIMEOUT: Duration = Duration::from_secs(5);

/// A count may take this long, and as long again for each [`SLOWEST_NODES_PER_MINUTE`].
const MIN_TIMEOUT: Duration = Duration::from_secs(60);
const SLOWEST_NODES_PER_MINUTE: u128 = 300_000;

/// Positions with different counts at depth 1, and no special move. The first two have a king and a
/// queen at home; the others serve a generator that gets pawns wrong.
const KNOWN_COUNTS: [(&str, u128); 4] = [
    (START_FEN, 20),
    ("r1bqkb1r/pppppppp/8/8/8/8/PPPPPPPP/R1BQKB1R w - - 0 1", 18),
    ("7k/7p/8/8/8/8/8/K7 w - - 0 1", 3),
    ("7k/7p/8/8/3K4/8/8/8 w - - 0 1", 8),
];

/// The commands that are tried, in turn. Some have a dialect's name.
const COMMANDS: [(&str, PerftDialect); 5] = [
    ("go perft {depth}", PerftDialect::Go),
    ("perft {depth}", PerftDialect::Total),
    ("perft {depth} {fen}", PerftDialect::Fen),
    ("perft depth {depth}", PerftDialect::Unknown),
    ("divide {depth}", PerftDialect::Unknown),
];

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

    /// The position after the moves.
    fn final_fen(&self) -> String {
        match self.position().parse::<Board>() {
            Ok(board) if !self.moves.is_empty() && board.is_chess960() => board.shredder_fen(),
            Ok(board) if !self.moves.is_empty() => board.to_string(),
            _ => self.fen.into(),
        }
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
    pub(crate) confinement: Confinement,
    /// The line that asks for a count; empty for a script, which gets arguments instead.
    command: String,
    reading: Reading,
    running: Option<UciEngine>,
    /// The last lines of the latest query that was not answered.
    failed_dialogue: String,
}

impl PerftEngine {
    /// Starts the program, and proves its dialect before any count is believed. A wrong guess may
    /// start a search without end, so each is made with a process of its own.
    pub(crate) fn start(
        subject: &Subject,
        chess960: bool,
        confinement: &Confinement,
        stop: Stop,
    ) -> Result<Self, StartError> {
        let (spec, dialect) = (subject.engine.clone().unwrap_or_default(), subject.dialect());
        let startup_ms = spec.waits.unwrap_or_default().startup_ms;
        let mut engine = Self {
            spec,
            rules: GameRules { chess960, ..GameRules::default() },
            confinement: confinement.clone(),
            command: String::new(),
            reading: Reading::default(),
            running: None,
            failed_dialogue: String::new(),
        };
        let known =
            COMMANDS.into_iter().filter(|it| [it.1, PerftDialect::Unknown].contains(&dialect));
        let mut guesses: Vec<_> = known.map(|(command, _)| command).collect();
        if !subject.command.is_empty() {
            guesses = vec![&subject.command];
        }
        let mut causes = Vec::new();
        if !guesses.is_empty() {
            match UciEngine::start(&engine.spec, &engine.rules, confinement, None, stop) {
                Ok(started) => engine.running = Some(started),
                Err(error @ StartError::Handshake { .. }) if guesses.len() > 1 => {
                    causes.push(format!("it {}", error.to_string().trim_end()));
                    guesses.clear();
                }
                Err(error) => return Err(error),
            }
        }
        guesses.extend(guesses.is_empty().then_some(""));
        let limit =
            if startup_ms > 0 { Duration::from_millis(startup_ms) } else { DIALECT_TIMEOUT };
        for &guess in &guesses {
            engine.command = guess.into();
            let proven = engine
                .learn(&subject.pattern, limit, stop)
                .and_then(|()| engine.prove_dialect(limit, stop));
            let cause = match proven {
                Ok(()) => return Ok(engine),
                Err(EngineError::Stopped) => return Err(StartError::Stopped),
                Err(EngineError::Failed(_, cause)) => cause,
            };
            let asked = match guess {
                "" => "as a perftree script".into(),
                _ => format!("to `{}`", guess.replace("{depth}", "N").replace("{fen}", "FEN")),
            };
            let dialogue = match engine.running.take() {
                Some(mut running) => running.channel.recent_output().0,
                None => std::mem::take(&mut engine.failed_dialogue),
            };
            let is_telling = |line: &&str| !matches!(*line, "> isready" | "< readyok" | "< ");
            let lines: Vec<_> = dialogue.lines().filter(is_telling).collect();
            let shown =
                lines[lines.len().saturating_sub(4)..].iter().map(|it| format!("\n    {it}"));
            causes.push(format!("{asked}: {cause}{}", shown.collect::<String>()));
        }
        if subject.must_count {
            // Each query then records how it breaks down.
            return Ok(Self {
                command: guesses[0].into(),
                reading: Reading { pattern: subject.pattern.clone(), ..Reading::default() },
                ..engine
            });
        }
        Err(StartError::NoPerft(causes))
    }

    pub(crate) fn is_script(&self) -> bool {
        self.command.is_empty()
    }

    /// The same engine, with the way in which it has been found to count.
    pub(crate) fn as_found(&self) -> Subject {
        let named = COMMANDS.into_iter().find(|(command, _)| *command == self.command);
        let dialect = match named {
            _ if self.is_script() => PerftDialect::Script,
            Some((_, dialect)) => dialect,
            None => PerftDialect::Unknown,
        };
        Subject {
            engine: Some(self.spec.clone()),
            dialect: dialect.into(),
            command: if dialect == PerftDialect::Unknown {
                self.command.clone()
            } else {
                String::new()
            },
            pattern: self.reading.pattern.clone(),
            ..Subject::default()
        }
    }

    /// Finds how answers are read. A `pattern` that is given stands.
    fn learn(&mut self, pattern: &str, limit: Duration, stop: Stop) -> Result<(), EngineError> {
        let query = PerftQuery { fen: START_FEN, moves: &[], depth: answer::SAMPLE_DEPTH };
        let speaks_uci = !self.is_script();
        let mut sample = |uses_stderr| {
            self.reading = Reading { uses_stderr, ..Reading::default() };
            let learned = self
                .converse(query, "", limit, stop, |it| answer::learn(it, speaks_uci, limit, stop));
            // It has lines still to come, which would be taken for the next answer.
            self.running = None;
            learned.map(|reading| Reading { uses_stderr, ..reading })
        };
        let learned = match sample(false) {
            Err(EngineError::Failed(_, cause)) if answer::has_sample_count(&cause) => sample(true),
            learned => learned,
        };
        self.reading = match learned {
            Err(EngineError::Failed(..)) if !pattern.is_empty() => Reading::default(),
            learned => learned?,
        };
        if !pattern.is_empty() {
            self.reading.pattern = pattern.into();
        }
        Ok(())
    }

    /// A number in the output may be an echo, or the count of another position. So the answers have
    /// to grow with the depth, and be right for two positions.
    fn prove_dialect(&mut self, limit: Duration, stop: Stop) -> Result<(), EngineError> {
        let mut count = |fen, depth| {
            let reply = self.ask_within(PerftQuery { fen, moves: &[], depth }, limit, stop);
            reply.map(|reply| reply.total)
        };
        let unproven = |cause| Err(EngineError::Failed(Ending::Stall, cause));
        let mut answers = Vec::new();
        for (fen, _) in KNOWN_COUNTS {
            answers.push(count(fen, 1)?);
            let right =
                answers.iter().zip(KNOWN_COUNTS).filter(|(found, known)| **found == known.1);
            if right.count() == 2 {
                return match count(START_FEN, 2)? {
                    deeper if deeper > answers[0] => Ok(()),
                    deeper => {
                        unproven(format!("it answers {deeper} at depth 2, so it ignores the depth"))
                    }
                };
            }
        }
        let known = KNOWN_COUNTS.map(|(_, nodes)| nodes);
        unproven(format!("it answers {answers:?} for positions that have {known:?} moves"))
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
        let reading = self.reading.clone();
        let after = if reading.needs_flush { "isready\n" } else { "" };
        self.converse(query, after, limit, stop, |it| {
            answer::read(it, &reading, query.depth, limit, stop)
        })
    }

    /// Asks for a count, sends the lines of `after`, and has the answer `read`.
    fn converse<T>(
        &mut self,
        query: PerftQuery,
        after: &str,
        limit: Duration,
        stop: Stop,
        read: impl FnOnce(&mut Channel) -> Result<T, EngineError>,
    ) -> Result<T, EngineError> {
        if self.is_script() {
            let mut channel = self.start_script(query)?;
            return read(&mut channel).map_err(|error| self.with_evidence(error, &mut channel));
        }
        let streams = Streams { merges_stderr: self.reading.uses_stderr, ..Streams::default() };
        let start = || {
            UciEngine::start_with(&self.spec, &self.rules, &self.confinement, None, streams, stop)
        };
        let started = self.running.take().map_or_else(start, Ok);
        let mut engine = started.map_err(|error| match error {
            StartError::Stopped => EngineError::Stopped,
            StartError::Handshake { ending, fault } => EngineError::Failed(ending, fault.detail),
            error => EngineError::Failed(Ending::Crash, error.to_string()),
        })?;
        let command = self.command.replace("{depth}", &query.depth.to_string());
        let (position, command) = match command.contains("{fen}") {
            true => (String::new(), command.replace("{fen}", &query.final_fen())),
            false => (query.position() + "\n", command),
        };
        // The wait for `readyok` passes over what followed the last total, which may repeat it.
        let sent = engine.configure(stop).and_then(|()| engine.synchronise(&position, limit, stop));
        let channel = &mut engine.channel;
        let sent = sent.and_then(|()| channel.send(&format!("{command}\n{after}"), limit, stop));
        let answer = sent
            .and_then(|()| read(channel))
            .map_err(|error| self.with_evidence(error, channel))?;
        self.running = Some(engine);
        Ok(answer)
    }

    fn start_script(&self, query: PerftQuery) -> Result<Channel, EngineError> {
        let crash = |cause: String| EngineError::Failed(Ending::Crash, cause);
        let Some(Program::Local(mut script)) = self.spec.program.clone() else {
            return Err(crash("it is no script".into()));
        };
        script.args.extend([query.depth.to_string(), query.fen.to_owned()]);
        script.args.extend((!query.moves.is_empty()).then(|| query.moves.join(" ")));
        let path = script.path.clone();
        let streams = Streams { merges_stderr: self.reading.uses_stderr, ..Streams::default() };
        let channel = Channel::open(&Program::Local(script), &self.confinement, None, streams);
        channel.map_err(|error| crash(format!("cannot start {path}: {error}")))
    }

    /// Keeps the dialogue, and adds the last of the program's standard error.
    fn with_evidence(&mut self, error: EngineError, channel: &mut Channel) -> EngineError {
        let EngineError::Failed(ending, cause) = error else { return error };
        let stderr;
        (self.failed_dialogue, stderr) = channel.recent_output();
        EngineError::Failed(ending, format!("{cause}\n{stderr}").trim_end().to_owned())
    }
}
