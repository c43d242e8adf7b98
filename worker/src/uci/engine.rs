//! A running engine, from the handshake to each `bestmove`.

use std::time::Duration;

use plyfleet_proto::v1::{
    Dialect, Ending, EngineIdentity, EngineSpec, Fault, GameRules, Waits, engine_spec::Program,
};

use super::{
    Stop, Trouble,
    channel::{Channel, Wait},
    info::Thought,
    options::{self, Declared},
};
use crate::process::Cores;

const DEFAULT_STARTUP: Duration = Duration::from_secs(10);

/// For `readyok`, and for any output during a search without a clock.
const DEFAULT_SILENCE: Duration = Duration::from_secs(60);

/// For a search without a clock that keeps on writing.
const DEFAULT_SEARCH: Duration = Duration::from_secs(30 * 60);

/// How long we listen after a flag has fallen, to report the overrun.
const OVERRUN_GRACE: Duration = Duration::from_millis(100);

/// Tuning builds declare thousands of options.
const MAX_OPTIONS: usize = 50_000;

/// How much of an engine's own text a report repeats.
const EXCERPT_CHARS: usize = 100;

/// Why an engine is not ready to play.
#[derive(Debug)]
pub(crate) enum StartError {
    /// It could not be started, or cannot be set up as asked.
    Refused(String),
    /// It started and failed, with these last words.
    Trouble(Trouble, Box<Fault>),
}

/// The end of a search.
#[derive(Debug, Default)]
pub(crate) struct Reply {
    /// The word after `bestmove`. `None` if the time ran out first.
    pub(crate) best_move: Option<String>,
    pub(crate) thought: Thought,
    /// From the write of `go` to the read of `bestmove`.
    pub(crate) elapsed: Duration,
    /// How much of that we ourselves were held up.
    pub(crate) delay: Duration,
}

/// An engine that has answered `uci`. Dropping it kills it.
pub(crate) struct Engine {
    channel: Channel,
    identity: EngineIdentity,
    waits: Waits,
    /// Its `setoption` lines.
    settings: String,
    /// Whether the next game begins with them.
    needs_settings: bool,
    repeats_settings: bool,
    keeps_pv: bool,
    white_pov: bool,
}

impl Engine {
    /// Starts an engine, and checks its options against those that it declares.
    pub(crate) fn start(
        spec: &EngineSpec,
        rules: &GameRules,
        cores: Option<&Cores>,
        stop: Stop,
    ) -> Result<Self, StartError> {
        let program = spec.program.as_ref().ok_or(StartError::Refused("has no program".into()))?;
        let channel = Channel::open(program, cores, rules.keep_transcript).map_err(|error| {
            StartError::Refused(match program {
                Program::Local(local) if local.dir.is_empty() => {
                    format!("cannot start: {}: {error}", local.path)
                }
                Program::Local(local) => {
                    format!("cannot start: {} in {}: {error}", local.path, local.dir)
                }
                _ => format!("cannot start: {error}"),
            })
        })?;
        let mut engine = Self {
            channel,
            identity: EngineIdentity::default(),
            waits: spec.waits.unwrap_or_default(),
            settings: String::new(),
            needs_settings: true,
            repeats_settings: rules.dialect() == Dialect::Fastchess,
            keeps_pv: rules.keep_details,
            white_pov: spec.white_pov,
        };
        let declared = engine
            .handshake(spec, stop)
            .map_err(|trouble| StartError::Trouble(trouble, engine.fault("").into()))?;
        engine.choose_settings(spec, rules, &declared).map_err(StartError::Refused)?;
        Ok(engine)
    }

    pub(crate) fn identity(&self) -> &EngineIdentity {
        &self.identity
    }

    /// Prepares a game. No clock runs meanwhile, however large a table the engine must clear.
    pub(crate) fn new_game(&mut self, stop: Stop) -> Result<(), Trouble> {
        let settings = if self.needs_settings { self.settings.as_str() } else { "" };
        let lines = format!("{settings}ucinewgame\n");
        self.needs_settings = self.repeats_settings;
        self.synchronise(&lines, or_default(self.waits.new_game_ms, DEFAULT_SILENCE), stop)
    }

    /// Sends `question`, a `position` line and a `go` line, and waits for the move.
    pub(crate) fn search(
        &mut self,
        question: &str,
        allowed: Option<Duration>,
        is_white: bool,
        stop: Stop,
    ) -> Result<Reply, Trouble> {
        let ping = or_default(self.waits.ping_ms, DEFAULT_SILENCE);
        let mut wait = match (allowed, question.find("\ngo")) {
            // Reading the position is not charged to the clock.
            (Some(allowed), Some(end)) => {
                self.synchronise(&question[..=end], ping, stop)?;
                self.channel.send(&question[end + 1..], ping, stop)?;
                Wait::new("bestmove", allowed + OVERRUN_GRACE, stop)
            }
            _ => {
                self.channel.send(question, ping, stop)?;
                Wait::new("bestmove", or_default(self.waits.search_ms, DEFAULT_SEARCH), stop)
                    .with_silence(or_default(self.waits.search_ms, DEFAULT_SILENCE))
            }
        };
        let mut reply = Reply::default();
        while reply.best_move.is_none() {
            let line = match self.channel.line(&mut wait) {
                Err(Trouble::Broke(Ending::Stall, _)) if allowed.is_some() => break,
                line => line?,
            };
            if line.starts_with(b"info string") {
                continue;
            }
            let mut words = as_text(line)?.split_ascii_whitespace();
            match words.next() {
                Some("info") => reply.thought.update(words, self.keeps_pv),
                Some("bestmove") => reply.best_move = Some(excerpt(words.next().unwrap_or(""))),
                _ => {}
            }
        }
        if self.white_pov && !is_white {
            reply.thought.flip();
        }
        Ok(Reply { elapsed: wait.elapsed(), delay: wait.delay, ..reply })
    }

    /// The channel, for commands beyond UCI, once the engine has its options.
    pub(super) fn configured(&mut self, stop: Stop) -> Result<&mut Channel, Trouble> {
        if self.needs_settings {
            self.new_game(stop)?;
        }
        Ok(&mut self.channel)
    }

    /// The evidence of a fault that followed `question`.
    pub(crate) fn fault(&mut self, question: &str) -> Fault {
        let (dialogue, stderr) = self.channel.last_words();
        let reproduce = format!("uci\n{}ucinewgame\nisready\n{question}", self.settings);
        Fault { dialogue, stderr, reproduce, ..Fault::default() }
    }

    /// All that was said since the last call, if the rules ask for it.
    pub(crate) fn take_transcript(&mut self) -> Option<String> {
        self.channel.take_transcript()
    }

    /// Ends the engine politely, but within a second.
    pub(crate) fn quit(self) {
        self.channel.quit();
    }

    fn handshake(&mut self, spec: &EngineSpec, stop: Stop) -> Result<Vec<Declared>, Trouble> {
        let limit = or_default(self.waits.startup_ms, DEFAULT_STARTUP);
        let lines: String = spec.init_lines.iter().flat_map(|line| [line, "\n"]).collect();
        self.channel.send(&(lines + "uci\n"), limit, stop)?;
        let (mut wait, mut declared) = (Wait::new("uciok", limit, stop), Vec::new());
        loop {
            // Authors write their names in any encoding.
            let line = String::from_utf8_lossy(self.channel.line(&mut wait)?);
            let line = line.replace(char::is_control, " ");
            let mut words = line.split_ascii_whitespace();
            match words.next() {
                Some("uciok") => return Ok(declared),
                Some("option") if declared.len() < MAX_OPTIONS => {
                    declared.push(Declared::parse(words))
                }
                Some("id") => {
                    let (field, text) = (words.next(), words.collect::<Vec<_>>().join(" "));
                    match field {
                        Some("name") => self.identity.name = excerpt(&text),
                        Some("author") => self.identity.author = excerpt(&text),
                        _ => {}
                    }
                }
                _ => {}
            }
        }
    }

    fn choose_settings(
        &mut self,
        spec: &EngineSpec,
        rules: &GameRules,
        declared: &[Declared],
    ) -> Result<(), String> {
        let default = |name| options::find(declared, name).map(|option| excerpt(&option.default));
        self.identity.threads = default("Threads").unwrap_or_default();
        self.identity.hash = default("Hash").unwrap_or_default();

        // Engines clear their table with as many threads as they have by then.
        let mut wanted: Vec<_> = spec.options.iter().collect();
        wanted.sort_by_key(|option| !option.name.eq_ignore_ascii_case("Threads"));
        for option in wanted {
            match options::command(declared, &option.name, &option.value) {
                Ok(line) => self.settings.push_str(&line),
                Err(cause) if rules.skip_bad_options => {
                    self.identity.warnings.push(cause);
                    continue;
                }
                Err(cause) => return Err(cause),
            }
            match option.name.to_lowercase().as_str() {
                "threads" => self.identity.threads = option.value.clone(),
                "hash" => self.identity.hash = option.value.clone(),
                _ => {}
            }
        }
        if rules.chess960 {
            let line = options::command(declared, "UCI_Chess960", "true");
            self.settings +=
                &line.map_err(|_| "cannot play Chess960: it lists no option UCI_Chess960")?;
        }
        Ok(())
    }

    /// Sends lines, and waits until the engine has dealt with them.
    fn synchronise(&mut self, lines: &str, limit: Duration, stop: Stop) -> Result<(), Trouble> {
        self.channel.send(&format!("{lines}isready\n"), limit, stop)?;
        let mut wait = Wait::new("readyok", limit, stop);
        while self.channel.line(&mut wait)? != b"readyok" {}
        Ok(())
    }
}

fn or_default(ms: u64, default: Duration) -> Duration {
    if ms == 0 { default } else { Duration::from_millis(ms) }
}

/// Tabs and the escape codes of coloured output pass as text.
fn as_text(line: &[u8]) -> Result<&str, Trouble> {
    let is_binary = |byte: u8| byte < b' ' && !matches!(byte, b'\t' | b'\r' | 0x1b);
    // A fold, unlike `any`, is vectorised.
    let has_binary = line.iter().fold(false, |found, &byte| found | is_binary(byte));
    str::from_utf8(line).ok().filter(|_| !has_binary).ok_or_else(|| {
        let start = line[..line.len().min(24)].escape_ascii();
        Trouble::Broke(Ending::NotText, format!("it wrote a line that begins {start}"))
    })
}

fn excerpt(text: &str) -> String {
    text.chars().filter(|c| !c.is_control()).take(EXCERPT_CHARS).collect()
}
