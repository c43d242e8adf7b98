//! Playing games over UCI.

use std::time::Duration;

use plyfleet_engine::Color;
use plyfleet_proto::v1::{Ending, EngineIdentity, EngineSpec, Fault, GameRules};

use super::{
    StartError,
    engine::{DEFAULT_SILENCE, UciEngine, or_default},
    search::SearchReader,
    search_command::SearchCommand,
};
use crate::{
    arbiter::GameState,
    channel::Wait,
    player::{BestMove, EngineError, Player, Reply, Stop},
    process::Cores,
};

/// For a search without a clock that keeps on writing.
const DEFAULT_SEARCH: Duration = Duration::from_secs(30 * 60);

/// How long we listen after a flag has fallen, to report the overrun.
const OVERRUN_GRACE: Duration = Duration::from_millis(100);

/// How long an engine that ignores its node limit has to obey `stop`.
const STOP_GRACE: Duration = Duration::from_secs(10);

/// A UCI engine as a [`Player`].
pub(crate) struct UciPlayer {
    engine: UciEngine,
    command: SearchCommand,
    reader: SearchReader,
}

impl UciPlayer {
    pub(crate) fn start(
        spec: &EngineSpec,
        rules: &GameRules,
        cores: Option<&Cores>,
        stop: Stop,
    ) -> Result<Self, StartError> {
        Ok(Self {
            engine: UciEngine::start(spec, rules, cores, stop)?,
            command: SearchCommand::default(),
            reader: SearchReader::new(spec, rules)?,
        })
    }

    /// Has its replies list the choices that it went through.
    pub(crate) fn keeping_choices(mut self) -> Self {
        self.reader.keeps_choices = true;
        self
    }

    /// Sends the command, and begins the wait for a move that may take as long as is `allowed`.
    fn go<'a>(
        &mut self,
        allowed: Option<Duration>,
        stop: Stop<'a>,
    ) -> Result<Wait<'a>, EngineError> {
        let waits = self.engine.waits;
        let ping = or_default(waits.ping_ms, DEFAULT_SILENCE);
        let Some(allowed) = allowed else {
            self.engine.channel.send(self.command.text(), ping, stop)?;
            let wait = Wait::new("bestmove", or_default(waits.search_ms, DEFAULT_SEARCH), stop);
            return Ok(wait.with_silence(or_default(waits.search_ms, DEFAULT_SILENCE)));
        };
        // Reading the position is not charged to the clock.
        let (position, go) = self.command.lines();
        self.engine.synchronise(position, ping, stop)?;
        self.engine.channel.send(go, ping, stop)?;
        Ok(Wait::new("bestmove", allowed + OVERRUN_GRACE, stop))
    }
}

impl Player for UciPlayer {
    fn identity(&self) -> &EngineIdentity {
        &self.engine.identity
    }

    fn new_game(&mut self, _: Color, state: &GameState, stop: Stop) -> Result<(), EngineError> {
        self.command.new_game(state.game.start());
        self.engine.new_game(stop)
    }

    fn search(&mut self, state: &GameState, stop: Stop) -> Result<Reply, EngineError> {
        self.command.update(state);
        let allowed = state.running_clock().allowed();
        let mut wait = self.go(allowed, stop)?;
        self.reader.begin();
        // Nothing else would end the search of an engine that ignores its node limit.
        let mut may_stop = allowed.is_none() && state.running_clock().limits.depth == 0;
        let best_move = loop {
            let line = match self.engine.channel.line(&mut wait) {
                Err(EngineError::Failed(Ending::Stall, _)) if allowed.is_some() => {
                    self.reader.read_unread(state.game);
                    break BestMove::Missing;
                }
                line => line?,
            };
            self.reader.match_line(line);
            if line.starts_with(b"info string") {
                continue;
            }
            let line = as_text(line)?;
            let mut words = line.split_ascii_whitespace();
            match words.next() {
                Some("info") => self.reader.add_info(line, state.game),
                Some("bestmove") => {
                    break self.reader.best_move(words.next().unwrap_or(""), state.game);
                }
                _ => {}
            }
            if may_stop && self.reader.ignores_node_limit() {
                may_stop = false;
                self.engine.channel.interrupt("stop\n");
                if self.engine.waits.search_ms == 0 {
                    wait.shorten(
                        "bestmove after `stop`, which was sent as it ignores nodes=,",
                        STOP_GRACE,
                    );
                }
            }
        };
        let reply = self.reader.finish(best_move, self.command.lines().1);
        Ok(Reply { elapsed: wait.elapsed(), delay: wait.delay, ..reply })
    }

    fn fault_evidence(&mut self, state: Option<&GameState>) -> Fault {
        let Some(state) = state else { return self.engine.fault("") };
        self.command.update(state);
        self.engine.fault(self.command.text())
    }

    fn take_transcript(&mut self) -> Option<String> {
        self.engine.channel.take_transcript()
    }

    fn take_stderr(&mut self) -> String {
        self.engine.channel.take_stderr()
    }

    fn quit(self: Box<Self>) {
        self.engine.quit();
    }
}

/// Tabs and the escape codes of coloured output pass as text.
fn as_text(line: &[u8]) -> Result<&str, EngineError> {
    let is_binary = |byte: u8| byte < b' ' && !matches!(byte, b'\t' | b'\r' | 0x1b);
    // A fold, unlike `any`, is vectorised.
    let has_binary = line.iter().fold(false, |found, &byte| found | is_binary(byte));
    str::from_utf8(line).ok().filter(|_| !has_binary).ok_or_else(|| {
        let start = line[..line.len().min(24)].escape_ascii();
        EngineError::Failed(Ending::NotText, format!("it wrote a line that begins {start}"))
    })
}
