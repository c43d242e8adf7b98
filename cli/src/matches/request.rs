//! From a match's options and the user's files to a spec that is complete.

use std::{collections::HashSet, path::Path};

use anyhow::{Context, Result, anyhow, bail, ensure};
use plyfleet_coordinator::{
    report::Scoreboard,
    stats::{Conditions, Model, Sprt},
};
use plyfleet_proto::{
    sha256_hex,
    v1::{
        BookSpec, BundledBookEdition, Dialect, EngineSpec, GameRules, MatchSpec, PgnStyle, Pinning,
        SprtModel, StartPosition, TablebaseRule, book_spec::Source,
    },
};
use plyfleet_suites::book::Book;

use super::{
    args::{AdjudicationArgs, MatchArgs, TableResults, Tournament},
    keys::{self, Log, Target},
};

const DEFAULT_ROUNDS: u64 = 100;

/// A match that has been checked, and all that goes with it.
pub(super) struct Request {
    pub(super) spec: MatchSpec,
    /// The packed book, if it has to be uploaded.
    pub(super) book: Option<Vec<u8>>,
    pub(super) warnings: Vec<String>,
    pub(super) pgn: Option<Target>,
    pub(super) epd: Option<Target>,
    pub(super) log: Option<Log>,
}

impl Request {
    pub(super) fn new(args: &MatchArgs, dialect: Dialect) -> Result<Self> {
        let records = &args.records;
        let mut style = PgnStyle {
            event: records.event.clone(),
            site: records.site.clone(),
            ..PgnStyle::default()
        };
        let pgn =
            records.pgnout.as_deref().map(|words| keys::pgnout(words, &mut style)).transpose()?;
        let epd = records.epdout.as_deref().map(keys::epdout).transpose()?;
        let log = records.log.as_deref().map(keys::log).transpose()?;
        let sprt = args.sprt.as_deref().map(keys::sprt).transpose()?;
        let rules = GameRules {
            dialect: dialect.into(),
            chess960: args.chess960,
            skip_bad_options: dialect != Dialect::Plyfleet,
            pinning: args.pin.as_deref().map(keys::cores).transpose()?.map(|cpus| Pinning { cpus }),
            pause_ms: args.wait.into(),
            keep_details: !style.fields.is_empty(),
            keep_transcript: log.as_ref().is_some_and(|log| log.has_dialogue),
            ..adjudication(&args.adjudication)?
        };
        let spec = MatchSpec {
            engines: engines(&args.engines.0, &args.each)?,
            rules: Some(rules),
            rounds: args.rounds.or(sprt.is_none().then_some(DEFAULT_ROUNDS)),
            games: args.games,
            no_swap: args.noswap,
            reverse: args.reverse,
            gauntlet_seeds: match (args.tournament, args.seeds) {
                (Tournament::Gauntlet, seeds) => seeds.unwrap_or(1),
                (Tournament::Roundrobin, None) => 0,
                (Tournament::Roundrobin, Some(_)) => bail!("--seeds needs --tournament gauntlet"),
            },
            trinomial: args.trinomial
                || sprt.is_some_and(|sprt| sprt.model() == SprtModel::Bayesian),
            sprt,
            pgn: Some(style),
            concurrency: args.concurrency.unwrap_or(0),
            ..MatchSpec::default()
        };
        let openings_needed =
            Scoreboard::new(&spec).map_err(|cause| anyhow!(cause))?.total_openings();
        let mut request = Self { spec, book: None, warnings: Vec::new(), pgn, epd, log };
        let needed = openings_needed.into_iter().chain(request.longest_average_test()).min();
        request.open_book(args, dialect, needed)?;
        Ok(request)
    }

    fn open_book(&mut self, args: &MatchArgs, dialect: Dialect, needed: Option<u64>) -> Result<()> {
        let mut openings = keys::openings(&args.openings)?;
        openings.options.encoding = args.encoding.unwrap_or_default();
        let rules = self.spec.rules.get_or_insert_default();
        let named = |source, name| BookSpec { source: Some(source), name, ..BookSpec::default() };
        let (book, size) = match &openings.file {
            Some(path) => {
                let place = path.display();
                let (book, findings) =
                    Book::read(path, &openings.options).with_context(|| format!("book {place}"))?;
                self.warnings
                    .extend(findings.warnings.iter().map(|warning| format!("{place}: {warning}")));
                if findings.needs_chess960 && !rules.chess960 {
                    self.warnings
                        .push(format!("{place} has Chess960 positions, so Chess960 is played"));
                    rules.chess960 = true;
                }
                let source = Source::Artifact(sha256_hex(self.book.insert(book.pack())));
                (named(source, file_name(path)), book.size())
            }
            None if args.chess960 => {
                bail!("Chess960 needs a book of its positions: --openings file=F")
            }
            None if dialect == Dialect::Plyfleet => {
                (BookSpec::bundled(BundledBookEdition::Sharp), Book::sharp().size())
            }
            None => {
                self.warnings
                    .push("no opening book was given, so every game has the start position".into());
                (named(Source::StartPosition(StartPosition {}), String::new()), usize::MAX)
            }
        };

        if let Some(needed) = needed.filter(|&needed| needed > size as u64) {
            self.warnings.push(format!(
                "the book has {size} openings and this match may need {needed}, so openings repeat after that many"
            ));
        }
        let asks_for_960 = |engine: &EngineSpec| {
            engine.option("UCI_Chess960").is_some_and(|value| value.eq_ignore_ascii_case("true"))
        };
        ensure!(
            rules.chess960 || !self.spec.engines.iter().any(asks_for_960),
            "option.UCI_Chess960 changes how an engine castles; ask for Chess960 with --chess960"
        );
        let sequential = openings.sequential.unwrap_or(dialect != Dialect::Plyfleet);
        self.spec.book = Some(BookSpec { sequential, skip: openings.skip, ..book });
        Ok(())
    }

    /// The openings that its SPRT takes on average, if the truth lies between the hypotheses.
    fn longest_average_test(&self) -> Option<u64> {
        let mut sprt = Sprt::try_from(self.spec.sprt.as_ref()?).ok()?;
        if sprt.model == Model::Bayesian {
            // It has no forecast of its own, and its unit is near enough.
            sprt.model = Model::Logistic;
        }
        let forecast = sprt.forecast(sprt.elo0.midpoint(sprt.elo1), Conditions::default()).ok()?;
        Some((forecast.expected_games / f64::from(self.spec.games)).ceil() as u64)
    }
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().replace(char::is_control, " ")
}

/// Engines of one name are told apart by a number.
fn engines(lists: &[Vec<String>], each: &[String]) -> Result<Vec<EngineSpec>> {
    ensure!(
        lists.len() >= 2,
        "a match needs two engines: --engine cmd=A tc=8+0.08 --engine cmd=B tc=8+0.08"
    );
    let mut names = HashSet::new();
    let engine = |(words, number): (&Vec<String>, u32)| {
        let words = words.iter().chain(each).map(String::as_str);
        let mut engine =
            EngineSpec::from_keys(words).with_context(|| format!("engine {number}"))?;
        let stem = engine.name.clone();
        for copy in 2.. {
            if names.insert(engine.name.clone()) {
                break;
            }
            engine.name = format!("{stem}_{copy}");
        }
        Ok(engine)
    };
    lists.iter().zip(1..).map(engine).collect()
}

fn adjudication(args: &AdjudicationArgs) -> Result<GameRules> {
    Ok(GameRules {
        draw: args.draw.as_deref().map(keys::draw).transpose()?,
        resign: args.resign.as_deref().map(keys::resign).transpose()?,
        max_moves: args.maxmoves,
        tablebases: args.tb.clone().map(|paths| TablebaseRule {
            paths,
            max_pieces: args.tbpieces.unwrap_or(0),
            ignore_fifty_moves: args.tbignore50,
            skip_wins: args.tbadjudicate == Some(TableResults::Draw),
            skip_draws: args.tbadjudicate == Some(TableResults::WinLoss),
        }),
        ..GameRules::default()
    })
}
