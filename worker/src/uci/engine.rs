//! A running UCI engine: its handshake and its options, which games and counts both need.

use std::{io, time::Duration};

use plyfleet_proto::v1::{
    Dialect, EngineIdentity, EngineSpec, Fault, GameRules, Waits, engine_spec::Program,
};

use super::{
    StartError,
    options::{self, DeclaredOption, OptionError},
};
use crate::{
    channel::{Channel, Streams, Wait},
    player::{EngineError, Stop},
    process::Cores,
    sandbox::Confinement,
};

pub(crate) const DEFAULT_STARTUP: Duration = Duration::from_secs(10);

/// For `readyok`, and for any output during a search without a clock.
pub(crate) const DEFAULT_SILENCE: Duration = Duration::from_secs(60);

/// Tuning builds declare thousands of options.
pub(crate) const MAX_OPTIONS: usize = 50_000;

/// How much of an engine's own text a report repeats.
const EXCERPT_CHARS: usize = 100;

/// An engine that has answered `uci`. Dropping it kills it.
pub(super) struct UciEngine {
    pub(super) channel: Channel,
    pub(super) identity: EngineIdentity,
    pub(super) waits: Waits,
    pub(super) declared: Vec<DeclaredOption>,
    /// What it is sent before `uci`.
    init_lines: String,
    /// Its `setoption` lines.
    settings: String,
    /// Whether the next game begins with them.
    needs_settings: bool,
    repeats_settings: bool,
    /// Whether it has been answered, if it asked to be registered.
    has_registered: bool,
}

impl UciEngine {
    /// Starts an engine, and checks its options against those that it declares.
    pub(super) fn start(
        spec: &EngineSpec,
        rules: &GameRules,
        confinement: &Confinement,
        cores: Option<&Cores>,
        stop: Stop,
    ) -> Result<Self, StartError> {
        let streams = Streams { keeps_transcript: rules.keep_transcript, ..Streams::default() };
        Self::start_with(spec, rules, confinement, cores, streams, stop)
    }

    pub(super) fn start_with(
        spec: &EngineSpec,
        rules: &GameRules,
        confinement: &Confinement,
        cores: Option<&Cores>,
        streams: Streams,
        stop: Stop,
    ) -> Result<Self, StartError> {
        let channel = launch(spec, confinement, cores, streams)?;
        let mut engine = Self {
            channel,
            identity: EngineIdentity::default(),
            waits: spec.waits.unwrap_or_default(),
            declared: Vec::new(),
            init_lines: spec.init_lines.iter().flat_map(|line| [line, "\n"]).collect(),
            settings: String::new(),
            needs_settings: true,
            repeats_settings: rules.dialect() == Dialect::Fastchess,
            has_registered: false,
        };
        let declared = engine.handshake(stop).map_err(|error| match error {
            EngineError::Stopped => StartError::Stopped,
            EngineError::Failed(ending, detail) => {
                StartError::Handshake { ending, fault: Fault { detail, ..engine.fault("") }.into() }
            }
        })?;
        engine.choose_settings(spec, rules, &declared)?;
        Ok(Self { declared, ..engine })
    }

    /// Prepares a game. No clock runs meanwhile, however large a table the engine must clear.
    pub(super) fn new_game(&mut self, stop: Stop) -> Result<(), EngineError> {
        let settings = if self.needs_settings { self.settings.as_str() } else { "" };
        let lines = format!("{settings}ucinewgame\n");
        self.needs_settings = self.repeats_settings;
        self.synchronise(&lines, or_default(self.waits.new_game_ms, DEFAULT_SILENCE), stop)
    }

    /// Gives the engine its options, unless it has them.
    pub(super) fn configure(&mut self, stop: Stop) -> Result<(), EngineError> {
        if self.needs_settings { self.new_game(stop) } else { Ok(()) }
    }

    /// The evidence of a fault that followed the lines of `command`.
    pub(super) fn fault(&mut self, command: &str) -> Fault {
        let (dialogue, stderr) = self.channel.recent_output();
        let reproduce =
            format!("{}uci\n{}ucinewgame\nisready\n{command}", self.init_lines, self.settings);
        Fault { dialogue, stderr, reproduce, ..Fault::default() }
    }

    /// Lets the engine exit by itself, but within a second.
    pub(super) fn quit(self) {
        self.channel.close("quit\n");
    }

    fn handshake(&mut self, stop: Stop) -> Result<Vec<DeclaredOption>, EngineError> {
        let limit = or_default(self.waits.startup_ms, DEFAULT_STARTUP);
        let lines = self.init_lines.clone();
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
                    declared.push(DeclaredOption::parse(words))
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
        declared: &[DeclaredOption],
    ) -> Result<(), StartError> {
        self.settings = settings(spec, rules, declared, &mut self.identity)?;
        if spec.ponder && spec.option("Ponder").is_none() {
            self.settings.extend(options::command(declared, "Ponder", "true"));
        }
        if rules.chess960 {
            let line = options::command(declared, "UCI_Chess960", "true");
            self.settings += &line.map_err(|_| StartError::NoChess960)?;
        }
        Ok(())
    }

    /// Sends lines, and waits until the engine has dealt with them.
    pub(super) fn synchronise(
        &mut self,
        lines: &str,
        limit: Duration,
        stop: Stop,
    ) -> Result<(), EngineError> {
        let has_asked = self.channel.has_unread(b"registration error");
        let is_due = has_asked && !std::mem::replace(&mut self.has_registered, true);
        let answer = if is_due { "register later\n" } else { "" };
        self.channel.send(&format!("{answer}{lines}isready\n"), limit, stop)?;
        let mut wait = Wait::new("readyok", limit, stop);
        loop {
            match self.channel.line(&mut wait)? {
                b"readyok" => return Ok(()),
                b"registration error" if !std::mem::replace(&mut self.has_registered, true) => {
                    self.channel.send("register later\n", limit, stop)?
                }
                _ => {}
            }
        }
    }
}

pub(crate) fn launch(
    spec: &EngineSpec,
    confinement: &Confinement,
    cores: Option<&Cores>,
    streams: Streams,
) -> Result<Channel, StartError> {
    let program = spec.program.as_ref().ok_or(StartError::NoProgram)?;
    Channel::open(program, confinement, cores, streams).map_err(|error| {
        StartError::Launch(match program {
            Program::Local(local) if local.dir.is_empty() => {
                io::Error::other(format!("{}: {error}", local.path))
            }
            Program::Local(local) => {
                io::Error::other(format!("{} in {}: {error}", local.path, local.dir))
            }
            _ => error,
        })
    })
}

/// The `setoption` lines for an engine's options. `identity` learns the values in force, and what was left out.
pub(crate) fn settings(
    spec: &EngineSpec,
    rules: &GameRules,
    declared: &[DeclaredOption],
    identity: &mut EngineIdentity,
) -> Result<String, StartError> {
    let mut settings = String::new();
    let default = |name| options::find(declared, name).map(|option| excerpt(&option.default));
    identity.threads = default("Threads").unwrap_or_default();
    identity.hash = default("Hash").unwrap_or_default();

    // Engines clear their table with as many threads as they have by then.
    let mut wanted: Vec<_> = spec.options.iter().collect();
    wanted.sort_by_key(|option| !option.name.eq_ignore_ascii_case("Threads"));
    for option in wanted {
        match options::command(declared, &option.name, &option.value) {
            Ok(line) => settings.push_str(&line),
            Err(cause) if rules.skip_bad_options => {
                identity.warnings.push(cause.to_string());
                if let OptionError::BadValue { name, value, .. } = cause {
                    identity.invalid_values.push(format!("{name}; {value}"));
                }
                continue;
            }
            Err(cause) => return Err(cause.into()),
        }
        match option.name.to_lowercase().as_str() {
            "threads" => identity.threads = option.value.clone(),
            "hash" => identity.hash = option.value.clone(),
            _ => {}
        }
    }
    Ok(settings)
}

pub(crate) fn or_default(ms: u64, default: Duration) -> Duration {
    if ms == 0 { default } else { Duration::from_millis(ms) }
}

pub(crate) fn excerpt(text: &str) -> String {
    text.chars().filter(|c| !c.is_control()).take(EXCERPT_CHARS).collect()
}
