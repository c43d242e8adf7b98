//! An engine, from the keys that describe it.

use std::{
    env::consts::EXE_SUFFIX,
    fs::{self, FileType},
    path::{self, Path},
};

use crate::{
    KeyError, Setting,
    v1::{
        BuiltinProgram, EngineOption, EngineSpec, GitProgram, LocalProgram, Protocol, Waits,
        engine_spec::Program,
    },
};

const KEYS: &[&str] = &[
    "cmd",
    "name",
    "args",
    "arg",
    "dir",
    "tc",
    "st",
    "timemargin",
    "nodes",
    "depth",
    "plies",
    "option.NAME",
    "timeout",
    "startup",
    "restart",
    "initstr",
    "whitepov",
    "proto",
    "git",
    "rev",
    "build",
    "binary",
    "run",
    "buildtime",
    "net",
    "bench",
    "nps",
    "elo",
    "ponder",
    "book",
    "bookdepth",
    "options",
];

/// The longest name, option or line that an engine may be given, in bytes.
const MAX_TEXT: usize = 4096;

/// The default margin with `st=`. UCI's `movetime` asks for exactly that long a search, so the
/// reply of an engine that obeys is always a little late.
const MOVE_MARGIN_MS: u64 = 100;

/// The largest time or margin, a little over a year.
const MAX_MS: u64 = 1 << 36;

impl EngineSpec {
    /// [`parse_keys`](Self::parse_keys), with the files of this machine.
    pub fn from_keys<'a>(words: impl IntoIterator<Item = &'a str>) -> Result<Self, KeyError> {
        Self::parse_keys(words, &file_type_here)
    }

    /// Reads words such as `cmd=./engine`, `tc=8+0.08` and `option.Hash=16`. A later word
    /// overrides an earlier one. A path for which `file_type` finds something is made absolute, so
    /// that the run can be resumed from another folder.
    pub fn parse_keys<'a>(
        words: impl IntoIterator<Item = &'a str>,
        file_type: &dyn Fn(&Path) -> Option<FileType>,
    ) -> Result<Self, KeyError> {
        let mut engine = Self::default();
        let (mut command, mut dir, mut args) = (None, "", Vec::new());
        let (mut timeout_ms, mut startup_ms, mut margin_ms) = (0, None, None);
        let mut git = GitProgram::default();
        for word in words {
            let setting = Setting::parse(if word == "ponder" { "ponder=true" } else { word })?;
            if git.take_key(setting)? {
                continue;
            }
            let limits = engine.limits.get_or_insert_default();
            match setting.key {
                "cmd" => command = Some(setting),
                "dir" => dir = setting.text()?,
                "args" => args = split_words(setting)?,
                "arg" => args.push(setting.value.to_owned()),
                "name" => engine.name = setting.text()?.to_owned(),
                "tc" => engine.later_stages = limits.set_clock(setting)?,
                "st" => limits.move_ms = setting.duration()?.as_millis() as u64,
                "timemargin" => margin_ms = Some(setting.whole::<u32>()?.into()),
                "nodes" => limits.nodes = setting.positive()?,
                "depth" | "plies" => limits.depth = setting.positive()?,
                "timeout" => timeout_ms = setting.duration()?.as_millis() as u64,
                "startup" => startup_ms = Some(setting.duration()?.as_millis() as u64),
                "restart" => {
                    engine.restart =
                        setting.choice(&[("on", true), ("off", false), ("auto", false)])?;
                }
                "initstr" => {
                    engine.init_lines = setting.value.split("\\n").map(Into::into).collect()
                }
                "stderr" => return Err(setting.refuse("only `plyfleet match` writes that file")),
                "elo" => engine.elo = Some(setting.decimal()?),
                "options" => return Err(setting.refuse("no file is read here; use option.NAME=")),
                "whitepov" => engine.white_pov = setting.switch()?,
                "proto" => engine.set_protocol(
                    setting.choice(&[("uci", Protocol::Uci), ("xboard", Protocol::Xboard)])?,
                ),
                "ponder" => engine.ponder = setting.switch()?,
                "book" => engine.book_name = setting.text()?.into(),
                "bookdepth" => engine.book_depth = setting.positive()?,
                key => match key.strip_prefix("option.") {
                    Some(name) if !name.is_empty() => engine.set_option(name, setting.value),
                    _ => return Err(unknown_key(setting)),
                },
            }
        }
        if let Some(limits) = &mut engine.limits {
            limits.margin_ms =
                margin_ms.unwrap_or(if limits.move_ms > 0 { MOVE_MARGIN_MS } else { 0 });
        }
        let ready_ms = startup_ms.unwrap_or(timeout_ms);
        engine.waits = Some(Waits {
            startup_ms: ready_ms,
            new_game_ms: ready_ms,
            ping_ms: timeout_ms,
            search_ms: timeout_ms,
        });

        let program = match command {
            Some(command) => {
                let net = std::mem::take(&mut git.net_name);
                if git != (GitProgram { recipe: Some(<_>::default()), ..<_>::default() }) {
                    return Err(command.refuse("git=, rev=, build=, binary=, run=, bench= and nps= are for an engine that is built"));
                }
                if !net.is_empty() {
                    engine.set_option("EvalFile", &net);
                }
                locate(command, dir, args, file_type)?
            }
            None if git.url.is_empty() => {
                return Err(KeyError("no cmd=PROGRAM, cmd=builtin or git=URL".into()));
            }
            None => {
                git.recipe.get_or_insert_default().dir = dir.into();
                let rev = if git.rev.is_empty() { "HEAD".into() } else { git.rev.clone() };
                Program::Git(GitProgram { rev, args, ..git })
            }
        };
        if engine.name.is_empty() {
            engine.name = match &program {
                Program::Builtin(_) => "builtin".into(),
                Program::Git(git) => git.rev.clone(),
                Program::Shipped(shipped) => shipped.file_name.clone(),
                Program::Local(local) => {
                    Path::new(&local.path).file_stem().unwrap_or_default().display().to_string()
                }
            };
        }
        engine.program = Some(program);
        Ok(engine)
    }

    /// Refuses an engine that cannot play as described, wherever the description came from.
    pub fn check(&self) -> Result<(), KeyError> {
        let (limits, waits) = (self.limits.unwrap_or_default(), self.waits.unwrap_or_default());
        let options = self.options.iter().flat_map(|option| [&option.name, &option.value]);
        let mut texts = options.chain(&self.init_lines).chain([&self.name]);
        let clock_times = [limits.base_ms, limits.increment_ms, limits.move_ms, limits.margin_ms];
        let wait_times = [waits.startup_ms, waits.new_game_ms, waits.ping_ms, waits.search_ms];
        let fault = if self.program.is_none() || self.name.is_empty() {
            "has no program or no name"
        } else if texts.any(|text| text.len() > MAX_TEXT || text.contains(char::is_control)) {
            "has a name or an option with a control character, or of more than 4096 bytes"
        } else if limits.has_clock() && limits.move_ms > 0 {
            "has both tc= and st="
        } else if !limits.is_timed() && limits.nodes == 0 && limits.depth == 0 {
            "has no limit: give it tc=, st=, nodes= or depth="
        } else if clock_times.iter().chain(&wait_times).any(|&ms| ms > MAX_MS) {
            "has a time of more than a year"
        } else if !self.has_sound_stages() {
            "has stages of a clock that are empty, or that follow one without a number of moves"
        } else if self.ponder && !limits.has_clock() {
            "can ponder only with a clock: give it tc="
        } else if self.protocol() == Protocol::Xboard
            && (limits.nodes > 0 || matches!(self.program, Some(Program::Builtin(_))))
        {
            "has proto=xboard, which has no nodes= and no built-in engine"
        } else if self.protocol() == Protocol::Xboard && limits.move_ms % 1000 != 0 {
            "has proto=xboard, whose st= is in whole seconds"
        } else if self.elo.is_some_and(|elo| !(-1e4..=1e4).contains(&elo)) {
            "has an elo= beyond 10,000"
        } else {
            return Ok(());
        };
        Err(KeyError(format!("engine `{}` {fault}", self.name.escape_debug())))
    }

    /// The same for an engine that needs no search limit.
    pub fn check_without_limit(&self) -> Result<(), KeyError> {
        let mut engine = self.clone();
        (engine.limits.get_or_insert_default().depth, engine.ponder) = (1, false);
        engine.check()
    }

    fn has_sound_stages(&self) -> bool {
        let stages = Vec::from_iter(self.stages());
        let is_sound = |it: &crate::v1::ClockStage| {
            it.base_ms.max(it.increment_ms) <= MAX_MS && it.base_ms + it.increment_ms > 0
        };
        self.later_stages.is_empty()
            || stages.len() <= 16
                && stages.iter().all(is_sound)
                && stages.iter().rev().skip(1).all(|it| it.moves > 0)
    }

    /// The cores of a game between any two of these engines. They take turns, unless one ponders.
    pub fn cores_per_game(engines: &[Self]) -> u32 {
        let mut threads = Vec::from_iter(engines.iter().map(Self::threads));
        threads.sort_unstable();
        let at_once = if engines.iter().any(|engine| engine.ponder) { 2 } else { 1 };
        threads.iter().rev().take(at_once).fold(0, |sum: u32, &it| sum.saturating_add(it)).max(1)
    }

    /// The value given for a UCI option. Names ignore case.
    pub fn option(&self, name: &str) -> Option<&str> {
        let option = self.options.iter().find(|option| option.name.eq_ignore_ascii_case(name));
        option.map(|option| option.value.as_str())
    }

    /// Gives a UCI option a value, in place of any that it had.
    pub fn set_option(&mut self, name: &str, value: &str) {
        match self.options.iter_mut().find(|option| option.name.eq_ignore_ascii_case(name)) {
            Some(option) => option.value = value.into(),
            None => self.options.push(EngineOption {
                name: name.into(),
                value: value.into(),
                ..<_>::default()
            }),
        }
    }

    /// How many cores it searches on.
    pub fn threads(&self) -> u32 {
        self.largest_setting("Threads").and_then(|it| it.try_into().ok()).unwrap_or(1).max(1)
    }

    /// The largest number that an option, or a line of `initstr=`, sets this option to.
    pub(crate) fn largest_setting(&self, name: &str) -> Option<u64> {
        let options = self.options.iter().map(|it| format!("name {} value {}", it.name, it.value));
        let name = name.to_lowercase();
        let number = |line: String| {
            let words = Vec::from_iter(line.split_whitespace().map(str::to_lowercase));
            // Some engines, ours among them, do without the word `name`.
            let setting = words.windows(4).find(|words| {
                matches!(&*words[0], "name" | "setoption") && words[1..3] == [&name, "value"]
            })?;
            setting[3].parse().ok()
        };
        options.chain(self.init_lines.clone()).filter_map(number).max()
    }

    /// Whether it is a program other than plyfleet.
    pub fn is_external(&self) -> bool {
        !matches!(self.program, Some(Program::Builtin(_))) || !self.artifacts().is_empty()
    }
}

/// The only look at the file system in this crate, for the callers of `from_keys`.
pub(crate) fn file_type_here(path: &Path) -> Option<FileType> {
    Some(fs::metadata(path).ok()?.file_type())
}

fn unknown_key(setting: Setting) -> KeyError {
    match setting.key.to_lowercase().as_str() {
        "hash" | "threads" => {
            setting.refuse(format_args!("a UCI option is set as `option.{}`", setting.key))
        }
        _ => setting.unknown(KEYS),
    }
}

/// A `cmd=` that names a file is that file; any other is a program and its first arguments.
fn locate(
    command: Setting,
    dir: &str,
    args: Vec<String>,
    file_type: &dyn Fn(&Path) -> Option<FileType>,
) -> Result<Program, KeyError> {
    if command.text()? == "builtin" {
        return match args.is_empty() {
            true => Ok(Program::Builtin(BuiltinProgram {})),
            false => Err(command.refuse("the built-in engine takes no arguments")),
        };
    }
    let absolute = |path: &Path| path::absolute(path).ok()?.into_os_string().into_string().ok();
    let existing = |name: &str| {
        // On Windows, `engine` also stands for `engine.exe`.
        [name.to_owned(), format!("{name}{EXE_SUFFIX}")]
            .into_iter()
            .flat_map(|name| [Path::new(dir).join(&name), name.into()])
            .find(|path| file_type(path).is_some_and(|it| it.is_file()))
            .and_then(|path| absolute(&path))
    };
    let mut words = match existing(command.value) {
        Some(_) => vec![command.value.to_owned()],
        None => split_words(command)?,
    };
    let name = words.remove(0);
    words.extend(args);
    let local_dir = Some(Path::new(dir))
        .filter(|dir| file_type(dir).is_some_and(|it| it.is_dir()))
        .and_then(absolute);
    Ok(Program::Local(LocalProgram {
        path: existing(&name).unwrap_or(name),
        args: words,
        dir: local_dir.unwrap_or_else(|| dir.into()),
        ..LocalProgram::default()
    }))
}

/// Splits at spaces outside quotes. A backslash is an ordinary character, as in a Windows path.
pub(crate) fn split_words(setting: Setting) -> Result<Vec<String>, KeyError> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    for character in setting.value.chars() {
        match (quote, character) {
            (None, ' ') => words.extend(word.take()),
            (None, '"' | '\'') => {
                quote = Some(character);
                word.get_or_insert_default();
            }
            (Some(open), _) if open == character => quote = None,
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.extend(word);
    quote.map_or(Ok(words), |_| Err(setting.refuse("a quote is not closed")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn engine(keys: &str) -> Result<EngineSpec, String> {
        let engine = EngineSpec::from_keys(keys.split('|')).map_err(|error| error.to_string())?;
        engine.check().map(|()| engine).map_err(|error| error.to_string())
    }

    #[test]
    fn time_controls_are_read_in_every_form() {
        for (tc, expected, written) in [
            ("8+0.08", (0, 8000, 80), "8+0.08"),
            ("40/1:30+1.001s", (40, 90_000, 1001), "40/90+1.001"),
            ("0+0.0129", (0, 0, 12), "0+0.012"),
            ("inf/10+0.1", (0, 10_000, 100), "10+0.1"),
            ("inf", (0, 0, 0), "-"),
        ] {
            let limits = engine(&format!("cmd=builtin|depth=1|tc={tc}")).unwrap().limits.unwrap();
            assert_eq!((limits.period_moves, limits.base_ms, limits.increment_ms), expected);
            assert_eq!(limits.time_control(), written);
        }
    }

    #[test]
    fn later_keys_override_and_commands_split_outside_quotes() {
        let keys =
            r#"cmd=C:\bin/sf.exe -q|args=--net "a b" ''|nodes=5|option.Hash=1|option.hash=2"#;
        let engine = engine(keys).unwrap();
        let Some(Program::Local(program)) = &engine.program else { panic!("{engine:?}") };
        assert_eq!(program.path, r"C:\bin/sf.exe");
        assert_eq!(program.args, ["-q", "--net", "a b", ""]);
        assert_eq!((engine.name.as_str(), engine.option("HASH")), ("sf", Some("2")));
    }

    #[test]
    fn mistakes_are_named() {
        for (keys, expected) in [
            ("cmd=builtin|dpeth=3", "did you mean `depth`?"),
            ("cmd=builtin|Hash=3", "`option.Hash`"),
            ("cmd=builtin|depth=0", "`depth=0`"),
            ("cmd=builtin|tc=1,5", "`tc=1,5`"),
            ("cmd=builtin|tc=-1", "`tc=-1`"),
            ("cmd=builtin|tc=nan", "`tc=nan`"),
            ("cmd=builtin|tc=1|st=1", "both tc= and st="),
            ("cmd=builtin|tc=inf", "no limit"),
            ("cmd=builtin|depth=1|option.A=1\nquit", "control character"),
            ("cmd=x|proto=usi", "one of uci, xboard"),
            ("cmd=x|proto=xboard|nodes=1", "no nodes="),
            ("cmd=x|proto=xboard|st=0.9", "whole seconds"),
            ("cmd=x|ponder|depth=1", "only with a clock"),
            ("cmd=x|tc=60,40/60", "follow one without"),
            ("cmd=x|tc=40/60,", "`tc=40/60,`"),
            ("cmd=", "no value"),
            ("depth=1", "no cmd="),
        ] {
            let error = engine(keys).unwrap_err();
            assert!(error.contains(expected), "{keys}: {error}");
        }
    }
}
