//! From what was typed into a form to a run. The builders read files that keys name, so keys that
//! could name one of the coordinator's are refused here.

use std::{collections::BTreeMap, fmt::Display, fs, path::PathBuf, str::FromStr};

use plyfleet_client::{
    Bisect, Check, Datagen, Engine, Match, Perft, Repository, Solve, SpeedTest, Stages, Submission,
    Suite, Test, Tune, is_file_option, parse_parameters,
};
use plyfleet_engine::Fen;
use plyfleet_proto::v1::{Counting, EngineSpec, SprtSpec, Subject};
use plyfleet_report::MatchError;
use plyfleet_suites::suite::parse_count;
use tempfile::TempDir;

use crate::web::view::{Problem, optional, required};

const KEYS: [&str; 22] = [
    "name",
    "tc",
    "st",
    "nodes",
    "depth",
    "timemargin",
    "timeout",
    "startup",
    "cmd",
    "args",
    "proto",
    "git",
    "rev",
    "dir",
    "build",
    "binary",
    "run",
    "bench",
    "nps",
    "perft",
    "perftcmd",
    "perftpattern",
];

/// A run, and warnings about the input.
pub(in crate::web) type Built = Result<(Submission, Vec<String>), Problem>;

pub(in crate::web) struct Typed {
    pub(in crate::web) values: BTreeMap<String, String>,
}

fn refusal(field: &str, cause: impl Display) -> Problem {
    Problem::bad_request(format!("{field}: {cause}"))
}

fn built(submission: Result<Submission, plyfleet_client::Error>) -> Built {
    Ok((submission.map_err(Problem::bad_request)?, Vec::new()))
}

impl Typed {
    pub(in crate::web) fn text(&self, name: &str) -> &str {
        self.values.get(name).map_or("", |value| value.trim())
    }

    fn optional<T: FromStr<Err: Display>>(
        &self,
        name: &str,
        field: &str,
    ) -> Result<Option<T>, Problem> {
        optional(field, self.text(name))
    }

    fn required<T: FromStr<Err: Display>>(&self, name: &str, field: &str) -> Result<T, Problem> {
        required(field, self.text(name))
    }

    /// The keys in these fields, after `first`. Without a program among them, it is the built-in one.
    fn keys(&self, first: &[String], names: &[&str]) -> Result<Vec<String>, Problem> {
        let mut words = first.to_vec();
        for name in names {
            let typed = shlex::split(self.text(name))
                .ok_or_else(|| refusal(name, "a quote is not closed"))?;
            for word in &typed {
                let (key, value) = word.split_once('=').unwrap_or((word, ""));
                let is_plain = value.parse::<f64>().is_ok() || value.parse::<bool>().is_ok();
                match key.strip_prefix("option.") {
                    Some(option) if is_file_option(option) && !is_plain => {
                        return Err(refusal(
                            name,
                            format!(
                                "`{word}` may name a file, which only the command line can send"
                            ),
                        ));
                    }
                    None if !KEYS.contains(&key) => {
                        let keys = KEYS.join("= ");
                        return Err(refusal(
                            name,
                            format!("`{word}` is none of the keys of a page: {keys}= option.NAME="),
                        ));
                    }
                    _ => {}
                }
            }
            words.extend(typed);
        }
        if !words.iter().any(|word| word.starts_with("cmd=") || word.starts_with("git=")) {
            words.push("cmd=builtin".into());
        }
        Ok(words)
    }

    fn engine_of(&self, first: &[String], names: &[&str]) -> Result<Engine, Problem> {
        let words = self.keys(first, names)?;
        let spec = EngineSpec::parse_keys(words.iter().map(String::as_str), &|_| None);
        spec.map(Engine::from).map_err(|error| refusal(&names.join(" or "), error))
    }

    fn engine(&self) -> Result<Engine, Problem> {
        self.engine_of(&[], &["engine"])
    }

    fn named_engine(&self, name: &str) -> Result<Engine, Problem> {
        self.engine_of(&[format!("name={name}")], &[name])
    }

    fn subject(&self) -> Result<Option<Subject>, Problem> {
        let words = self.keys(&[], &["engine"])?;
        let parse = || Subject::parse_keys(words.iter().map(String::as_str), &|_| None);
        (!self.text("engine").is_empty())
            .then(parse)
            .transpose()
            .map_err(|error| refusal("engine", error))
    }

    fn counting(&self) -> Counting {
        Counting { verify: self.values.contains_key("verify"), ..Counting::default() }
    }

    /// `None` if it has neither an SPRT nor a number of pairs.
    fn games(&self, engines: [Engine; 2]) -> Result<Option<Match>, Problem> {
        let sprt = match (self.optional("elo0", "elo0")?, self.optional("elo1", "elo1")?) {
            (Some(elo0), Some(elo1)) => Some(SprtSpec::new(elo0, elo1)),
            (None, None) => None,
            _ => return Err(Problem::bad_request("an SPRT needs both elo0 and elo1")),
        };
        let rounds = self.optional::<u64>("rounds", "the pairs")?;
        let games = engines.into_iter().fold(Match::new(), Match::engine);
        Ok((rounds.is_some() || sprt.is_some()).then(|| games.rounds(rounds).sprt(sprt)))
    }

    fn stages(&self) -> Result<(Stages, Repository), Problem> {
        let url: String = self.required("repository", "the repository")?;
        let engine = self.engine_of(&[format!("git={url}")], &["build", "each"])?;
        let mut stages = Stages::new(engine.clone());
        if let Some(depth) = self.optional::<u32>("depth", "the perft depth")? {
            stages = stages.suite("perft", Suite::new().depth(depth).engine(engine.clone()));
        }
        if let Some(games) = self.games([engine.clone().name("dev"), engine.name("base")])? {
            stages = stages.games("match", games);
        }
        Ok((stages, Repository::open(&url).map_err(Problem::bad_request)?))
    }

    /// The positions as a file, which lasts as long as the folder.
    fn positions(&self) -> Result<(TempDir, PathBuf), Problem> {
        let write = |folder: TempDir| {
            let file = folder.path().join("positions.epd");
            fs::write(&file, self.text("positions")).map(|()| (folder, file))
        };
        TempDir::new()
            .and_then(write)
            .map_err(|error| tonic::Status::unavailable(error.to_string()).into())
    }
}

/// The same for a run of typed positions, whose file means nothing to the visitor.
fn built_from(folder: &TempDir, submission: Result<Submission, plyfleet_client::Error>) -> Built {
    let place = format!("{}{}", folder.path().display(), std::path::MAIN_SEPARATOR);
    built(submission)
        .map_err(|problem| Problem { message: problem.message.replace(&place, ""), ..problem })
}

pub(super) fn games(typed: &Typed) -> Built {
    let games = typed.games([typed.named_engine("candidate")?, typed.named_engine("base")?])?;
    built(games.ok_or_else(|| Problem::bad_request(MatchError::Endless))?.build())
}

pub(super) fn test(typed: &Typed) -> Built {
    let rev: String = typed.required("rev", "the revision")?;
    let (stages, repository) = typed.stages()?;
    let base = Some(typed.text("base")).filter(|base| !base.is_empty());
    built(Test::new(stages).rev(&rev).base(base).build(&repository))
}

pub(super) fn bisect(typed: &Typed) -> Built {
    let good: String = typed.required("good", "the good revision")?;
    let bad: String = typed.required("bad", "the bad revision")?;
    let (stages, repository) = typed.stages()?;
    built(Bisect::new(stages, &good, &bad).build(&repository))
}

pub(super) fn tune(typed: &Typed) -> Built {
    let parameters = parse_parameters(typed.text("parameters"))
        .map_err(|error| refusal("the parameters", error))?;
    let games = Match::new().rounds(typed.required::<u64>("rounds", "the pairs")?);
    built(Tune::new(typed.engine()?, games).parameters(parameters).build())
}

pub(super) fn perft(typed: &Typed) -> Built {
    let fen = typed.optional::<Fen>("fen", "the position")?;
    let (board, warnings) =
        fen.map_or((plyfleet_engine::Board::start(), Vec::new()), |fen| (fen.board, fen.warnings));
    let expect = Some(typed.text("expect")).filter(|count| !count.is_empty()).map(parse_count);
    let expect = expect.transpose().map_err(|error| refusal("the expected count", error))?;
    let perft = Perft::new(typed.required("depth", "the depth")?)
        .position(&board)
        .expect(expect)
        .counting(typed.counting());
    let perft = match typed.subject()? {
        Some(subject) => perft.engine(subject),
        None => perft.divide(true),
    };
    Ok((
        built(perft.build())?.0,
        warnings.iter().map(|warning| format!("the position: {warning}")).collect(),
    ))
}

pub(super) fn suite(typed: &Typed) -> Built {
    let suite =
        Suite::new().depth(typed.required::<u32>("depth", "the depth")?).counting(typed.counting());
    let suite = typed.subject()?.into_iter().fold(suite, Suite::engine);
    let (folder, file) = typed.positions()?;
    let suite = if typed.text("positions").is_empty() {
        suite
    } else {
        suite.named_file("positions.epd", file)
    };
    built_from(&folder, suite.build())
}

pub(super) fn solve(typed: &Typed) -> Built {
    let (folder, file) = typed.positions()?;
    built_from(&folder, Solve::new(typed.engine()?).file(file).build())
}

pub(super) fn speed(typed: &Typed) -> Built {
    let speed = SpeedTest::new(typed.named_engine("candidate")?, typed.named_engine("base")?);
    built(speed.rounds(typed.required("rounds", "the rounds")?).build())
}

pub(super) fn check(typed: &Typed) -> Built {
    built(Check::new(typed.engine()?).build())
}

pub(super) fn datagen(typed: &Typed) -> Built {
    built(
        Datagen::new(typed.engine()?, Match::new())
            .games(typed.required::<u64>("games", "the games")?)
            .build(),
    )
}
