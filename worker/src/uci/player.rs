//! Playing games over UCI.

use std::time::Duration;

use plyfleet_engine::{Color, Move};
use plyfleet_proto::v1::{
    Ending, EngineIdentity, EngineSpec, Fault, GameRules, Waits, WarningKind,
};

use super::{
    StartError,
    engine::{DEFAULT_SILENCE, UciEngine, or_default},
    search::SearchReader,
    search_command::SearchCommand,
};
use crate::{
    arbiter::{GameState, Verdict},
    channel::Wait,
    player::{BestMove, EngineError, Player, Reply, Stop},
    process::Cores,
    sandbox::Confinement,
};

/// For a search without a clock that keeps on writing.
const DEFAULT_SEARCH: Duration = Duration::from_secs(30 * 60);

/// How long we listen after a flag has fallen, to report the overrun.
pub(crate) const OVERRUN_GRACE: Duration = Duration::from_millis(100);

/// How long an engine that ponders or ignores its node limit has to obey `stop`.
const STOP_GRACE: Duration = Duration::from_secs(10);

/// More than fit the pipe that an engine fills while it ponders.
const MAX_PONDER_LINES: usize = 10_000;

/// A UCI engine as a [`Player`].
pub(crate) struct UciPlayer {
    engine: UciEngine,
    command: SearchCommand,
    reader: SearchReader,
    may_ponder: bool,
    pondering: Pondering,
}

#[derive(Clone, Copy, PartialEq)]
enum Pondering {
    No,
    /// Its last `bestmove` has named this answer.
    Guessed(Move),
    On(Move),
    /// It could not be stopped.
    Stuck,
}

impl UciPlayer {
    pub(crate) fn start(
        spec: &EngineSpec,
        rules: &GameRules,
        confinement: &Confinement,
        cores: Option<&Cores>,
        stop: Stop,
    ) -> Result<Self, StartError> {
        Ok(Self {
            engine: UciEngine::start(spec, rules, confinement, cores, stop)?,
            command: SearchCommand::default(),
            reader: SearchReader::new(spec, rules)?,
            may_ponder: spec.ponder,
            pondering: Pondering::No,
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
            return Ok(unclocked_wait("bestmove", waits, stop));
        };
        // Reading the position is not charged to the clock.
        let (position, go) = self.command.lines();
        self.engine.synchronise(position, ping, stop)?;
        self.engine.channel.send(go, ping, stop)?;
        Ok(Wait::new("bestmove", allowed + OVERRUN_GRACE, stop))
    }

    /// Begins the search of `state`: by `ponderhit`, if it is pondering on that, and otherwise afresh.
    /// Also says whether its guess was right, if it had one.
    fn begin<'a>(
        &mut self,
        state: &GameState,
        stop: Stop<'a>,
    ) -> Result<(Wait<'a>, Option<bool>), EngineError> {
        let allowed = state.running_clock().allowed();
        self.reader.begin();
        let Pondering::On(guess) = self.pondering else {
            return Ok((self.go(allowed, stop)?, None));
        };
        let is_hit = state.game.moves().last() == Some(&guess);
        if let Some(line) = self.read_pondering(is_hit.then_some(state), stop)? {
            self.reader.begin();
            self.reader.warn(WarningKind::BestmoveBeforePonderhit, None, &line);
        } else if let Some(allowed) = allowed.filter(|_| is_hit) {
            self.engine.channel.interrupt("ponderhit\n");
            return Ok((Wait::new("bestmove", allowed + OVERRUN_GRACE, stop), Some(true)));
        } else {
            self.stop_pondering(stop)?;
        }
        Ok((self.go(allowed, stop)?, Some(is_hit)))
    }

    /// Takes in what it has written while pondering, which counts if that was on `state`. Returns its
    /// `bestmove` line, if it has not waited.
    fn read_pondering(
        &mut self,
        state: Option<&GameState>,
        stop: Stop,
    ) -> Result<Option<String>, EngineError> {
        self.pondering = Pondering::No;
        let mut wait = Wait::new("line", STOP_GRACE, stop);
        for _ in 0..MAX_PONDER_LINES {
            if !self.engine.channel.has_line_within(Duration::ZERO, stop) {
                break;
            }
            let line = String::from_utf8_lossy(self.engine.channel.line(&mut wait)?);
            match state {
                _ if line.starts_with("bestmove") => return Ok(Some(line.into_owned())),
                Some(state) if line.starts_with("info") && !line.starts_with("info string") => {
                    self.reader.add_info(&line, state.game)
                }
                _ => {}
            }
        }
        Ok(None)
    }

    /// Its `bestmove` is for another position, and is dropped. No clock runs meanwhile.
    fn stop_pondering(&mut self, stop: Stop) -> Result<(), EngineError> {
        self.engine.channel.interrupt("stop\n");
        let mut wait = Wait::new(
            "bestmove after `stop`",
            or_default(self.engine.waits.ping_ms, STOP_GRACE),
            stop,
        );
        while !self.engine.channel.line(&mut wait)?.starts_with(b"bestmove") {}
        Ok(())
    }

    /// Notes the word after `ponder`, which answers the move `played`.
    fn note_guess(&mut self, word: &str, played: Move, state: &GameState) {
        let board = state.game.board().after_unchecked(played);
        match board.parse_uci(word) {
            Ok(guess) if board.after_unchecked(guess).outcome().is_none() => {
                self.pondering = Pondering::Guessed(guess)
            }
            Err(_) if !matches!(word, "0000" | "(none)" | "none") => {
                let word = super::engine::excerpt(word);
                let line = format!("bestmove {} ponder {word}", state.game.board().uci(played));
                self.reader.warn(WarningKind::IllegalPonderMove, Some(&word), &line);
            }
            _ => {}
        }
    }
}

/// The wait for a move where no clock runs.
pub(crate) fn unclocked_wait<'a>(awaited: &'static str, waits: Waits, stop: Stop<'a>) -> Wait<'a> {
    let wait = Wait::new(awaited, or_default(waits.search_ms, DEFAULT_SEARCH), stop);
    wait.with_silence(or_default(waits.search_ms, DEFAULT_SILENCE))
}

impl Player for UciPlayer {
    fn identity(&self) -> &EngineIdentity {
        &self.engine.identity
    }

    fn new_game(&mut self, _: Color, state: &GameState, stop: Stop) -> Result<(), EngineError> {
        self.command.new_game(state.game.start());
        self.pondering = Pondering::No;
        self.engine.new_game(stop)
    }

    fn search(&mut self, state: &GameState, stop: Stop) -> Result<Reply, EngineError> {
        self.command.update(state);
        let allowed = state.running_clock().allowed();
        let (mut wait, is_ponder_hit) = self.begin(state, stop)?;
        self.pondering = Pondering::No;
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
                    let best_move = self.reader.best_move(words.next().unwrap_or(""), state.game);
                    if let (true, &BestMove::Legal(mv), Some("ponder"), Some(guess)) =
                        (self.may_ponder, &best_move, words.next(), words.next())
                    {
                        let guess = guess.to_owned();
                        self.note_guess(&guess, mv, state);
                    }
                    break best_move;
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
        Ok(Reply { elapsed: wait.elapsed(), delay: wait.delay, is_ponder_hit, ..reply })
    }

    fn opponent_to_move(&mut self, state: &GameState, stop: Stop) {
        if let Pondering::Guessed(guess) = self.pondering {
            let lines = self.command.ponder_lines(state, &state.game.board().uci(guess));
            // If it is gone, the next read says so.
            _ = self.engine.channel.send(&lines, STOP_GRACE, stop);
            self.pondering = Pondering::On(guess);
        }
    }

    fn while_waiting(&mut self) {
        if matches!(self.pondering, Pondering::On(_)) {
            self.engine.channel.keep_latest();
        }
    }

    fn game_over(&mut self, _: Verdict, stop: Stop) {
        let is_on =
            matches!(std::mem::replace(&mut self.pondering, Pondering::No), Pondering::On(_));
        if is_on && self.stop_pondering(stop).is_err() {
            self.pondering = Pondering::Stuck;
        }
    }

    fn is_reusable(&self) -> bool {
        self.pondering != Pondering::Stuck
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
