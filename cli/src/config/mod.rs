//! `plyfleet.toml`: how an engine is built, and the stages that its revisions go through.

mod project;
mod toml_text;

use std::{
    collections::BTreeMap,
    env,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use plyfleet_client::{Engine, Error, Match, Openings, Repository, Solve, Stages, Suite};
use plyfleet_proto::v1::{SprtSpec, TablebaseRule};
use plyfleet_report::StageReport;
use plyfleet_suites::{
    suite::parse_count,
    text::{Encoding, Text},
};
use serde::Deserialize;
use toml::Value;

use crate::matches::keys;
pub(crate) use project::Project;

pub(crate) const FILE_NAME: &str = "plyfleet.toml";

const BUILD_KEYS: [&str; 10] =
    ["dir", "build", "binary", "run", "buildtime", "net", "bench", "nps", "args", "arg"];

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
    /// A folder of Syzygy tables, or several, separated as in PATH.
    tb: Option<String>,
    /// An option that a revision lacks is a warning, as in OpenBench, and no error.
    skip_bad_options: bool,
    engine: Keys,
    perft: Option<PerftStage>,
    solve: Option<SolveStage>,
    #[serde(rename = "match")]
    matches: Vec<MatchStage>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PerftStage {
    depth: Count,
    file: Option<String>,
    dialect: Option<String>,
    command: Option<String>,
    pattern: Option<String>,
}

#[derive(Deserialize)]
struct SolveStage {
    file: String,
    /// It fails if fewer are solved.
    at_least: Option<Count>,
    #[serde(flatten)]
    engine: Keys,
}

#[derive(Deserialize)]
struct MatchStage {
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
    type Error = anyhow::Error;

    fn try_from(value: Value) -> Result<Self> {
        let count = parse_count(&plain(&value)).ok().and_then(|count| count.try_into().ok());
        count.map(Self).with_context(|| format!("expected a whole number, found {value}"))
    }
}

/// What the command line changes in the file's stages.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Stages")]
pub(crate) struct StageOptions {
    /// The settings [default: plyfleet.toml in the repository's root]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Run only the build and these stages, such as perft,stc
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    stage: Vec<String>,
    /// Engine keys that override the file's, such as tc=1+0.01, nodes=5000 or bench=none
    #[arg(long, num_args = 1.., value_name = "KEY=VALUE")]
    each: Vec<String>,
    /// The bounds of every match: elo0=0 elo1=5 …, or gainer, non-regression, beginner, fishtest-stc, fishtest-ltc, fishtest-non-regression
    #[arg(long, num_args = 1.., value_name = "PRESET|KEY=VALUE", alias = "preset")]
    sprt: Vec<String>,
    /// End each match after this many pairs. A series always plays this many [default in a series: 500]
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
        ensure!(warning.is_none(), "{name}: it is not UTF-8, as TOML must be");
        let untitled = toml_text::without_title(&text);
        if untitled.len() < text.len() {
            note!("warning: {name}: its first line is taken as a title; a comment starts with #");
        }
        Ok(Self { path, ..Self::parse(untitled).context(name)? })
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
                ("net" | "options" | "book", path) => {
                    words.push(format!("{key}={}", self.resolve(&plain(path))))
                }
                _ => words.push(format!("{key}={}", plain(value))),
            }
        }
        // A limit on the command line takes the place of the file's.
        if options.each.iter().any(|word| is_limit(word)) {
            words.retain(|word| !is_limit(word));
        }
        words.extend(options.each.iter().cloned());
        words
    }

    /// Says where in the file a builder's error lies, if it lies in a stage.
    pub(crate) fn locate(&self, error: Error) -> anyhow::Error {
        match error {
            Error::Stage { name, cause } => anyhow!(cause).context(self.place(&name)),
            error => error.into(),
        }
    }

    fn place(&self, stage: &str) -> String {
        format!("{}, stage {stage}", self.path.display())
    }

    fn engine(&self, stage: &Keys, options: &StageOptions) -> Result<Engine> {
        Ok(Engine::from_keys(self.engine_keys(stage, options).iter().map(String::as_str))?)
    }

    /// The build, and the stages that the options choose.
    pub(crate) fn stages(&self, options: &StageOptions, purpose: Purpose) -> Result<Stages> {
        let file = self.path.display();
        let engine =
            self.engine(&Keys::new(), options).with_context(|| format!("{file}, [engine]"))?;
        let mut stages = Stages::new(engine).folder(self.path.with_file_name(""));
        let matches = self.matches.iter().map(|games| games.name.as_str());
        let names: Vec<_> = self
            .perft
            .iter()
            .map(|_| "perft")
            .chain(self.solve.iter().map(|_| "solve"))
            .chain(matches)
            .collect();
        if names.is_empty() {
            note!("warning: {file} has no [perft] and no [[match]], so only the build is checked");
        }
        for wanted in options.stage.iter().filter(|wanted| *wanted != StageReport::BUILD) {
            let is_known = names.iter().any(|name| name.eq_ignore_ascii_case(wanted));
            ensure!(is_known, "{file} has no stage `{wanted}`");
        }
        let is_chosen = |name: &str| {
            options.stage.is_empty() || options.stage.iter().any(|it| it.eq_ignore_ascii_case(name))
        };
        if let Some(perft) = &self.perft {
            let suite = self.suite(perft, options).with_context(|| self.place("perft"))?;
            if is_chosen("perft") {
                stages = stages.suite("perft", suite);
            }
        }
        if let Some(stage) = &self.solve {
            // A limit on the command line is meant for the games. `at_least` goes with the file's.
            let each = options.each.iter().filter(|word| !is_limit(word)).cloned().collect();
            let engine = self
                .solver(&StageOptions { each, ..options.clone() })
                .with_context(|| self.place("solve"))?;
            let suite = Solve::new(engine)
                .skip_bad_options(self.skip_bad_options)
                .file(self.resolve(&stage.file));
            if is_chosen("solve") {
                stages = stages
                    .solve("solve", suite.at_least(stage.at_least.map_or(0, |it| it.0.into())));
            }
        }
        for stage in &self.matches {
            let games =
                self.games(stage, options, purpose).with_context(|| self.place(&stage.name))?;
            if is_chosen(&stage.name) {
                stages = stages.games(&stage.name, games);
            }
        }
        Ok(stages)
    }

    /// The engine with the keys of `[solve]`. A clock is meant for games, and is left out.
    fn solver(&self, options: &StageOptions) -> Result<Engine> {
        let own = self.solve.as_ref().map(|stage| stage.engine.clone()).unwrap_or_default();
        refuse_build_keys(&own)?;
        let mut keys = self.engine_keys(&own, options);
        keys.retain(|word| !word.starts_with("tc=") && !word.starts_with("ponder"));
        Ok(Engine::from_keys(keys.iter().map(String::as_str))?)
    }

    /// The book and the rules of a match stage, or those of the whole file.
    fn rules(&self, stage: Option<&MatchStage>) -> Result<Rules> {
        let book = stage.and_then(|stage| stage.book.as_ref()).or(self.book.as_ref());
        let rule = |text: &Option<String>| text.as_deref().map(words).filter(|it| !it.is_empty());
        let folders = |paths: &String| {
            env::join_paths(env::split_paths(paths).map(|it| self.resolve(&it.to_string_lossy())))
        };
        Ok(Rules {
            book: book.map(|book| self.resolve(book)),
            draw: rule(&self.draw),
            resign: rule(&self.resign),
            tb: self
                .tb
                .as_ref()
                .map(folders)
                .transpose()?
                .map(|paths| paths.to_string_lossy().into()),
            skip_bad_options: self.skip_bad_options,
        })
    }

    fn suite(&self, perft: &PerftStage, options: &StageOptions) -> Result<Suite> {
        ensure!(perft.depth.0 > 0, "its depth must be at least 1");
        let mut keys = self.engine_keys(&Keys::new(), options);
        let own = [
            ("perft", &perft.dialect),
            ("perftcmd", &perft.command),
            ("perftpattern", &perft.pattern),
        ];
        keys.extend(
            own.into_iter().filter_map(|(key, value)| Some(format!("{key}={}", value.as_ref()?))),
        );
        let subject = Engine::subject_from_keys(keys.iter().map(String::as_str))?;
        let suite = Suite::new().depth(perft.depth.0).engine(subject);
        Ok(perft.file.iter().fold(suite, |suite, name| suite.named_file(name, self.resolve(name))))
    }

    fn games(&self, stage: &MatchStage, options: &StageOptions, purpose: Purpose) -> Result<Match> {
        refuse_build_keys(&stage.engine)?;
        // The file's rounds are meant for its own bounds, and may be too few for a bisection's.
        let in_file = stage.rounds.filter(|_| !matches!(purpose, Purpose::Loss(_)));
        let rounds = options.rounds.or(in_file.map(|rounds| rounds.0.into()));
        let engine = self.engine(&stage.engine, options)?;
        Ok(self
            .rules(Some(stage))?
            .games()?
            .engine(engine.clone().name("dev"))
            .engine(engine.name("base"))
            .rounds(rounds.or((purpose == Purpose::Series).then_some(500)))
            .sprt(stage.sprt(options, purpose)?))
    }
}

impl MatchStage {
    fn sprt(&self, options: &StageOptions, purpose: Purpose) -> Result<Option<SprtSpec>> {
        let bounds = match (purpose, &self.sprt) {
            (Purpose::Series, _) if !options.sprt.is_empty() => {
                bail!("a series plays a fixed number of pairs, and takes no --sprt")
            }
            (Purpose::Series, _) => return Ok(None),
            _ if !options.sprt.is_empty() => options.sprt.clone(),
            (Purpose::Loss(elo), _) => {
                return Ok(Some(SprtSpec { alpha: 0.01, beta: 0.01, ..SprtSpec::new(-elo, 0.0) }));
            }
            (_, Some(Value::Array(bounds))) if bounds.len() == 2 => {
                vec![format!("elo0={}", bounds[0]), format!("elo1={}", bounds[1])]
            }
            (_, Some(bounds)) => words(&plain(bounds)),
            (_, None) if self.rounds.is_some() => return Ok(None),
            (_, None) => vec!["gainer".into()],
        };
        (!bounds.is_empty()).then(|| keys::sprt(&bounds)).transpose()
    }
}

/// What the file says of games. The command line's own settings go before it.
#[derive(Default)]
pub(crate) struct Rules {
    pub(crate) book: Option<String>,
    pub(crate) draw: Option<Vec<String>>,
    pub(crate) resign: Option<Vec<String>>,
    pub(crate) tb: Option<String>,
    pub(crate) skip_bad_options: bool,
}

impl Rules {
    pub(crate) fn games(self) -> Result<Match> {
        Ok(Match::new()
            .openings(self.book.map(Openings::from_file).unwrap_or_default())
            .draw(self.draw.as_deref().map(keys::draw).transpose()?)
            .resign(self.resign.as_deref().map(keys::resign).transpose()?)
            .tablebases(self.tb.map(|paths| TablebaseRule { paths, ..<_>::default() }))
            .skip_bad_options(self.skip_bad_options))
    }
}

fn refuse_build_keys(stage: &Keys) -> Result<()> {
    match stage.keys().find(|key| BUILD_KEYS.contains(&key.as_str())) {
        Some(key) => bail!("`{key}` is the same for every stage, and belongs in [engine]"),
        None => Ok(()),
    }
}

fn is_limit(word: &str) -> bool {
    ["tc=", "st=", "nodes=", "depth="].iter().any(|key| word.starts_with(key))
}

fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(String::from).collect()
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
