//! `plyfleet.toml`: how an engine is built, and the stages that its revisions go through.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use plyfleet_proto::v1::{
    EngineSpec, GitProgram, Stage, Subject, SuiteFile, SuiteSpec, engine_spec::Program, stage,
};
use plyfleet_suites::{
    suite::parse_count,
    text::{Encoding, Text},
};
use serde::Deserialize;
use toml::Value;

use super::{Repository, Uploads, toml_text};
use crate::{matches, suite_file};

pub(crate) const FILE_NAME: &str = "plyfleet.toml";

/// The usual bounds, in normalized Elo.
const PRESETS: [(&str, [f64; 2]); 6] = [
    ("gainer", [0.0, 5.0]),
    ("non-regression", [-5.0, 0.0]),
    ("beginner", [0.0, 10.0]),
    ("fishtest-stc", [0.0, 2.0]),
    ("fishtest-ltc", [0.5, 2.5]),
    ("fishtest-non-regression", [-1.75, 0.25]),
];

const BUILD_KEYS: [&str; 9] =
    ["dir", "build", "binary", "buildtime", "net", "bench", "nps", "args", "arg"];

/// Values that are passed on as the command line's `KEY=VALUE`, which also checks them.
type Keys = BTreeMap<String, Value>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    #[serde(skip)]
    path: PathBuf,
    /// The branch that changes are compared with.
    pub(crate) base: Option<String>,
    book: Option<String>,
    draw: Option<String>,
    resign: Option<String>,
    engine: Keys,
    perft: Option<Perft>,
    #[serde(rename = "match")]
    matches: Vec<Match>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Perft {
    depth: Count,
    file: Option<String>,
    dialect: Option<String>,
}

#[derive(Deserialize)]
struct Match {
    name: String,
    sprt: Option<Value>,
    rounds: Option<Count>,
    book: Option<String>,
    #[serde(flatten)]
    engine: Keys,
}

/// A whole number, which may also be written as a string.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Value")]
struct Count(u32);

impl TryFrom<Value> for Count {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let count = parse_count(&plain(&value)).ok().and_then(|count| count.try_into().ok());
        count.map(Self).ok_or_else(|| format!("expected a whole number, found {value}"))
    }
}

/// What the command line changes in the file's stages.
#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Stages")]
pub(crate) struct StageOptions {
    /// The settings [default: plyfleet.toml in the repository's root]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Only these stages, after the build; names separated by commas
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    stage: Vec<String>,
    /// Engine keys that override the file's, such as tc=1+0.01, nodes=5000 or bench=none
    #[arg(long, num_args = 1.., value_name = "KEY=VALUE")]
    each: Vec<String>,
    /// The bounds of every match: elo0=0 elo1=5 …, or gainer, non-regression, beginner, fishtest-stc, fishtest-ltc, fishtest-non-regression
    #[arg(long, num_args = 1.., value_name = "PRESET|KEY=VALUE", alias = "preset")]
    sprt: Vec<String>,
    /// The most pairs of each match; in a series, their number [default there: 500]
    #[arg(long, value_name = "PAIRS")]
    rounds: Option<u64>,
}

/// What the matches of a run are for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Verdict,
    /// A test that stops early biases its Elo, so a series plays a fixed number of pairs.
    Series,
    /// Whether a commit has lost this much normalized Elo.
    Loss(f64),
}

impl Config {
    pub(crate) fn read(repository: &Repository, options: &StageOptions) -> Result<Self> {
        let root = repository.work_tree().unwrap_or(Path::new(""));
        let path = options.config.clone().unwrap_or_else(|| root.join(FILE_NAME));
        let name = path.display().to_string();
        let text = Text::read(&path, Encoding::default());
        let Text { text, warning, .. } =
            text.with_context(|| format!("cannot read {name} (`plyfleet init` writes one)"))?;
        anyhow::ensure!(warning.is_none(), "{name}: it is not UTF-8, as TOML must be");
        Ok(Self { path, ..Self::parse(&text).context(name)? })
    }

    pub(crate) fn parse(text: &str) -> Result<Self> {
        toml_text::parse(text)
    }

    /// A path that the file gives, from the file's own folder.
    fn resolve(&self, path: &str) -> String {
        self.path.with_file_name(path).display().to_string()
    }

    fn engine_keys(&self, stage: &Keys, options: &StageOptions) -> Vec<String> {
        let mut words = vec!["git=.".to_owned()];
        for (key, value) in self.engine.iter().chain(stage) {
            match (key.as_str(), value) {
                ("options" | "option", Value::Table(table)) => {
                    words.extend(
                        table.iter().map(|(name, value)| format!("option.{name}={}", plain(value))),
                    );
                }
                ("net", path) => words.push(format!("net={}", self.resolve(&plain(path)))),
                _ => words.push(format!("{key}={}", plain(value))),
            }
        }
        // A limit on the command line takes the place of the file's.
        let is_limit = |word: &String| {
            ["tc=", "st=", "nodes=", "depth="].iter().any(|key| word.starts_with(key))
        };
        if options.each.iter().any(is_limit) {
            words.retain(|word| !is_limit(word));
        }
        words.extend(options.each.iter().cloned());
        words
    }

    /// How any revision is built.
    pub(crate) fn revision(
        &self,
        repository: &Repository,
        options: &StageOptions,
        uploads: &mut Uploads,
    ) -> Result<GitProgram> {
        let keys = self.engine_keys(&Keys::new(), options);
        let engine = EngineSpec::from_keys(keys.iter().map(String::as_str));
        let engine = engine.with_context(|| format!("{}, [engine]", self.path.display()))?;
        let Some(Program::Git(mut git)) = engine.program else {
            unreachable!("its keys hold git=")
        };
        // A network that is committed changes with the revision, as any source file does.
        match Some(&git.net_name)
            .filter(|name| !name.is_empty())
            .and_then(|name| repository.tracked(name))
        {
            Some(path) => git.net_name = path,
            None => uploads.add_net(&mut git)?,
        }
        Ok(git)
    }

    pub(crate) fn stages(
        &self,
        options: &StageOptions,
        purpose: Purpose,
        uploads: &mut Uploads,
    ) -> Result<Vec<Stage>> {
        let place = |name: &str| format!("{}, stage {name}", self.path.display());
        let mut stages = Vec::new();
        if let Some(perft) = &self.perft {
            let suite = self.suite(perft, options, uploads).with_context(|| place("perft"))?;
            stages.push(Stage { name: "perft".into(), kind: Some(stage::Kind::Suite(suite)) });
        }
        for games in &self.matches {
            let spec = self
                .match_words(games, options, purpose)
                .and_then(|words| matches::spec_of(words, uploads));
            let kind = Some(stage::Kind::Match(spec.with_context(|| place(&games.name))?));
            stages.push(Stage { name: games.name.clone(), kind });
        }
        if stages.is_empty() {
            note!(
                "warning: {} has no [perft] and no [[match]], so only the build is checked",
                self.path.display()
            );
        }
        for stage in &mut stages {
            let engines = match &mut stage.kind {
                Some(stage::Kind::Match(games)) => games.engines.iter_mut().collect(),
                Some(stage::Kind::Suite(suite)) => {
                    suite.subject.iter_mut().flat_map(|it| &mut it.engine).collect()
                }
                None => Vec::new(),
            };
            let folder = self.path.with_file_name("");
            engines.into_iter().try_for_each(|engine| uploads.add_option_files(engine, &folder))?;
        }
        let is_named = |stage: &Stage, name: &String| stage.name.eq_ignore_ascii_case(name);
        if let Some(unknown) = options
            .stage
            .iter()
            .find(|name| *name != "build" && !stages.iter().any(|stage| is_named(stage, name)))
        {
            bail!("{} has no stage `{unknown}`", self.path.display());
        }
        stages.retain(|stage| {
            options.stage.is_empty() || options.stage.iter().any(|name| is_named(stage, name))
        });
        Ok(stages)
    }

    fn suite(
        &self,
        perft: &Perft,
        options: &StageOptions,
        uploads: &mut Uploads,
    ) -> Result<SuiteSpec> {
        let mut keys = self.engine_keys(&Keys::new(), options);
        keys.extend(perft.dialect.iter().map(|dialect| format!("perft={dialect}")));
        let mut files = Vec::new();
        if let Some(name) = &perft.file {
            let (_, text) = suite_file::read(self.resolve(name).as_ref(), Encoding::default())?;
            files.push(SuiteFile { name: name.clone(), artifact: uploads.add(text.into_bytes()) });
        }
        let subject = Some(Subject::from_keys(keys.iter().map(String::as_str))?);
        anyhow::ensure!(perft.depth.0 > 0, "its depth must be at least 1");
        Ok(SuiteSpec { files, depth: perft.depth.0, subject, counting: None })
    }

    /// The stage as the options of `plyfleet match`.
    fn match_words(
        &self,
        games: &Match,
        options: &StageOptions,
        purpose: Purpose,
    ) -> Result<Vec<String>> {
        if let Some(key) = games.engine.keys().find(|key| BUILD_KEYS.contains(&key.as_str())) {
            bail!("`{key}` is the same for every stage, and belongs in [engine]");
        }
        let split = |text: &Option<String>| {
            text.iter().flat_map(|text| text.split_whitespace()).map(String::from).collect()
        };
        // The file's rounds are meant for its own bounds, and may be too few for a bisection's.
        let in_file = games.rounds.filter(|_| !matches!(purpose, Purpose::Loss(_)));
        let rounds = options.rounds.or(in_file.map(|rounds| rounds.0.into()));
        let rounds = rounds.or((purpose == Purpose::Series).then_some(500));
        let bounds = match (purpose, &games.sprt) {
            (Purpose::Series, _) if !options.sprt.is_empty() => {
                bail!("a series plays a fixed number of pairs, and takes no --sprt")
            }
            (Purpose::Series, _) => Vec::new(),
            _ if !options.sprt.is_empty() => options.sprt.clone(),
            (Purpose::Loss(elo), _) => vec![
                format!("elo0={}", -elo),
                "elo1=0".into(),
                "alpha=0.01".into(),
                "beta=0.01".into(),
            ],
            (_, Some(Value::Array(bounds))) if bounds.len() == 2 => {
                vec![format!("elo0={}", bounds[0]), format!("elo1={}", bounds[1])]
            }
            (_, Some(bounds)) => split(&Some(plain(bounds))),
            (_, None) if games.rounds.is_some() => Vec::new(),
            (_, None) => vec!["gainer".into()],
        };
        let words = matches::words([
            ("--engine", vec!["name=dev".into()]),
            ("--engine", vec!["name=base".into()]),
            ("--each", self.engine_keys(&games.engine, options)),
            ("--draw", split(&self.draw)),
            ("--resign", split(&self.resign)),
            (
                "--openings",
                games
                    .book
                    .iter()
                    .chain(&self.book)
                    .take(1)
                    .map(|book| format!("file={}", self.resolve(book)))
                    .collect(),
            ),
            ("--rounds", rounds.iter().map(u64::to_string).collect()),
            ("--sprt", bounds.into_iter().map(expand_preset).collect::<Result<Vec<_>>>()?.concat()),
        ]);
        Ok(words.collect())
    }
}

fn expand_preset(word: String) -> Result<Vec<String>> {
    match PRESETS.iter().find(|(name, _)| name.eq_ignore_ascii_case(&word)) {
        Some((_, [elo0, elo1])) => Ok(vec![format!("elo0={elo0}"), format!("elo1={elo1}")]),
        None if word.contains('=') => Ok(vec![word]),
        None => {
            bail!("`{word}` is no preset; there are {}", PRESETS.map(|(name, _)| name).join(", "))
        }
    }
}

/// A value without TOML's quotes; a list as words.
fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(words) => {
            words.iter().map(|word| format!("\"{}\"", plain(word))).collect::<Vec<_>>().join(" ")
        }
        other => other.to_string(),
    }
}
