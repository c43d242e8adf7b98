//! Asking an outside program for a perft count, in whichever dialect it speaks.

use std::time::Duration;

use plyfleet_engine::{Board, DivideLine};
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

/// Positions with different counts at depth 1, and no special move. The first two have a king and a
/// queen at home; the others serve a generator that gets pawns wrong.
const KNOWN_COUNTS: [(&str, u128); 4] = [
    (START_FEN, 20),
    ("r1bqkb1r/pppppppp/8/8/8/8/PPPPPPPP/R1BQKB1R w - - 0 1", 18),
    ("7k/7p/8/8/8/8/8/K7 w - - 0 1", 3),
    ("7k/7p/8/8/3K4/8/8/8 w - - 0 1", 8),
];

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
    pub(crate) dialect: PerftDialect,
    running: Option<UciEngine>,
    /// The last lines of the latest query that was not answered.
    failed_dialogue: String,
}

impl PerftEngine {
    /// Starts the program, and proves its dialect before any count is believed. A wrong guess may start a
    /// search without end, so each is made with a process of its own.
    pub(crate) fn start(
        spec: &EngineSpec,
        dialect: PerftDialect,
        chess960: bool,
        must_count: bool,
        stop: Stop,
    ) -> Result<Self, StartError> {
        let rules = GameRules { chess960, ..GameRules::default() };
        let mut engine = Self {
            spec: spec.clone(),
            rules,
            dialect,
            running: None,
            failed_dialogue: String::new(),
        };
        let mut no_uci = None;
        if dialect != PerftDialect::Script {
            match UciEngine::start(spec, &engine.rules, None, stop) {
                Ok(started) => engine.running = Some(started),
                Err(error @ StartError::Handshake { .. }) => no_uci = Some(error),
                Err(error) => return Err(error),
            }
        }
        let guesses = match (dialect, no_uci) {
            (PerftDialect::Unknown, None) => {
                &[PerftDialect::Go, PerftDialect::Total, PerftDialect::Fen][..]
            }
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
            let cause = match engine.prove_dialect(limit, stop) {
                Ok(()) => return Ok(engine),
                Err(EngineError::Stopped) => return Err(StartError::Stopped),
                Err(EngineError::Failed(_, cause)) => cause,
            };
            let asked = match guess {
                PerftDialect::Go => "to `go perft N`",
                PerftDialect::Total => "to `perft N`",
                PerftDialect::Fen => "to `perft N FEN`",
                _ => "as a perftree script",
            };
            let dialogue = match engine.running.take() {
                Some(mut running) => running.channel.recent_output().0,
                None => std::mem::take(&mut engine.failed_dialogue),
            };
            let lines: Vec<_> = dialogue.lines().collect();
            let shown =
                lines[lines.len().saturating_sub(8)..].iter().map(|it| format!("\n    {it}"));
            causes.push(format!("{asked}: {cause}{}", shown.collect::<String>()));
        }
        if must_count {
            // Each query then records how it breaks down.
            return Ok(Self { dialect: guesses[0], ..engine });
        }
        Err(StartError::NoPerft(causes))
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
        let (position, depth) = (query.position() + "\n", query.depth);
        let (position, command) = match self.dialect {
            PerftDialect::Go => (position, format!("go perft {depth}\n")),
            PerftDialect::Fen => (String::new(), format!("perft {depth} {}\n", query.final_fen())),
            _ => (position, format!("perft {depth}\n")),
        };
        engine.configure(stop)?;
        // The wait for `readyok` passes over what followed the last total, which may repeat it.
        let sent = engine.synchronise(&position, limit, stop);
        let channel = &mut engine.channel;
        let sent = sent.and_then(|()| channel.send(&command, limit, stop));
        let answer = sent.and_then(|()| read_answer(channel, depth, limit, stop));
        let answer = answer.map_err(|error| {
            self.failed_dialogue = channel.recent_output().0;
            with_stderr(error, channel)
        })?;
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
        read_answer(&mut channel, query.depth, limit, stop)
            .map_err(|error| with_stderr(error, &mut channel))
    }
}

fn read_answer(
    channel: &mut Channel,
    depth: u32,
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
        let parsed =
            DivideLine::parse(&line).or_else(|| summary(&line, depth).map(DivideLine::Total));
        match (parsed, error) {
            (Some(DivideLine::Total(total)), _) => return Ok(PerftReply { total, rows }),
            (_, Some(error)) => return Err(error),
            (Some(DivideLine::Move(mv, nodes)), _) if rows.len() < MAX_ROWS => {
                rows.push((mv, nodes))
            }
            _ => {}
        }
    }
}

/// The count in a line such as `info depth 2 nodes 400 time 0`, unless it is that of another depth.
fn summary(line: &str, depth: u32) -> Option<u128> {
    let line = line.to_lowercase();
    let words: Vec<_> = line.split([' ', '\t', ':', '=']).filter(|word| !word.is_empty()).collect();
    let number = |word: &str| word.replace(',', "").parse::<u128>().ok();
    let after = |label| words.windows(2).find(|pair| pair[0] == label).and_then(|it| number(it[1]));
    let stated = after("depth").or_else(|| after("perft"));
    let is_whole = !words.iter().any(|word| matches!(*word, "currmove" | "move" | "pv"));
    after("nodes").filter(|_| is_whole && stated.is_none_or(|stated| stated == depth.into()))
}

/// Adds the last of the program's standard error.
fn with_stderr(error: EngineError, channel: &mut Channel) -> EngineError {
    let EngineError::Failed(ending, cause) = error else { return error };
    EngineError::Failed(
        ending,
        format!("{cause}\n{}", channel.recent_output().1).trim_end().to_owned(),
    )
}
