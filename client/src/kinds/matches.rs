//! Builds and checks a match between two engines, or a tournament of more.

use std::{path::PathBuf, time::Duration};

use plyfleet_proto::v1::{
    BookSpec, Dialect, DrawRule, EngineSpec, GameRules, MatchSpec, PgnStyle, Pinning, ResignRule,
    SprtModel, SprtSpec, StartPosition, TablebaseRule, book_spec::Source, run_spec::Kind,
};
use plyfleet_report::{
    Scoreboard,
    stats::{Conditions, Model, Sprt},
};
use plyfleet_suites::book::{Book, BookOptions};

use super::Spec;
use crate::{
    Engine, Error, Result, Submission,
    attachments::{Attachments, file_name},
};

const DEFAULT_ROUNDS: u64 = 100;

/// Keeps a job's games within one message.
const MAX_PATTERNS: usize = 4;

/// Where a match's openings come from.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Openings {
    /// An EPD or PGN book. The default is the bundled sharp book.
    pub file: Option<PathBuf>,
    /// How to read that file.
    pub options: BookOptions,
    /// Whether they are played in the book's order. The default is an order drawn from the seed.
    pub sequential: Option<bool>,
    /// How many are passed over first.
    pub skip: u64,
}

impl Openings {
    /// The openings of a book.
    pub fn from_file(path: impl Into<PathBuf>) -> Self {
        Self { file: Some(path.into()), ..Self::default() }
    }
}

/// Plays engines against each other, for a number of rounds or until an SPRT decides.
#[derive(Clone, Debug)]
#[must_use]
pub struct Match {
    spec: MatchSpec,
    rules: GameRules,
    openings: Openings,
}

impl Default for Match {
    fn default() -> Self {
        let style = PgnStyle { event: "plyfleet match".into(), site: "?".into(), ..<_>::default() };
        let spec = MatchSpec { games: 2, pgn: Some(style), ..MatchSpec::default() };
        Self { spec, rules: GameRules::default(), openings: Openings::default() }
    }
}

impl Match {
    /// 100 pairs from the bundled sharp book, once it has two engines.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an engine. The first is the candidate. Engines of one name are told apart by a number.
    pub fn engine(mut self, Engine(mut engine): Engine) -> Self {
        let stem = engine.name.clone();
        for copy in 2.. {
            if !self.spec.engines.iter().any(|earlier| earlier.name == engine.name) {
                break;
            }
            engine.name = format!("{stem}_{copy}");
        }
        self.spec.engines.push(engine);
        self
    }

    /// Openings for each two engines. With an SPRT, the default is no limit.
    pub fn rounds(mut self, rounds: impl Into<Option<u64>>) -> Self {
        self.spec.rounds = rounds.into();
        self
    }

    /// Games from each opening.
    pub fn games(mut self, games: u32) -> Self {
        self.spec.games = games;
        self
    }

    /// Ends within a round, after this many games.
    pub fn max_games(mut self, games: impl Into<Option<u64>>) -> Self {
        self.spec.max_games = games.into();
        self
    }

    /// Stops once this test decides.
    pub fn sprt(mut self, sprt: impl Into<Option<SprtSpec>>) -> Self {
        self.spec.sprt = sprt.into();
        self
    }

    /// Counts single games, not pairs.
    pub fn trinomial(mut self, trinomial: bool) -> Self {
        self.spec.trinomial = trinomial;
        self
    }

    /// Plays from these openings.
    pub fn openings(mut self, openings: Openings) -> Self {
        self.openings = openings;
        self
    }

    /// Plays Chess960, from a book of its positions.
    pub fn chess960(mut self, chess960: bool) -> Self {
        self.rules.chess960 = chess960;
        self
    }

    /// Only this many of the first engines meet the rest. With 0, all meet all.
    pub fn gauntlet(mut self, seeds: u32) -> Self {
        self.spec.gauntlet_seeds = seeds;
        self
    }

    /// The first engine keeps its colour.
    pub fn no_swap(mut self, no_swap: bool) -> Self {
        self.spec.no_swap = no_swap;
        self
    }

    /// The first engine begins with Black.
    pub fn reverse(mut self, reverse: bool) -> Self {
        self.spec.reverse = reverse;
        self
    }

    /// When a game is adjudicated a draw.
    pub fn draw(mut self, rule: impl Into<Option<DrawRule>>) -> Self {
        self.rules.draw = rule.into();
        self
    }

    /// When a game is adjudicated a loss.
    pub fn resign(mut self, rule: impl Into<Option<ResignRule>>) -> Self {
        self.rules.resign = rule.into();
        self
    }

    /// A draw after this many moves by each engine.
    pub fn max_moves(mut self, moves: impl Into<Option<u32>>) -> Self {
        self.rules.max_moves = moves.into();
        self
    }

    /// Adjudicates by the Syzygy tables on the workers.
    pub fn tablebases(mut self, rule: impl Into<Option<TablebaseRule>>) -> Self {
        self.rules.tablebases = rule.into();
        self
    }

    /// The most games that a local run plays at once. With 0, as many as it has cores for.
    pub fn concurrency(mut self, games: u32) -> Self {
        self.spec.concurrency = games;
        self
    }

    /// Gives each game cores of its own.
    pub fn pinning(mut self, pinning: impl Into<Option<Pinning>>) -> Self {
        self.rules.pinning = pinning.into();
        self
    }

    /// Rests this long before each game.
    pub fn pause(mut self, time: Duration) -> Self {
        self.rules.pause_ms = time.as_millis().try_into().unwrap_or(u64::MAX);
        self
    }

    /// How its games are written as PGN.
    pub fn pgn_style(mut self, style: PgnStyle) -> Self {
        self.rules.keep_details |= !style.fields.is_empty();
        self.spec.pgn = Some(style);
        self
    }

    /// Keeps every UCI line with its game.
    pub fn keep_transcript(mut self, keep: bool) -> Self {
        self.rules.keep_transcript = keep;
        self
    }

    /// Keeps what the engines write to standard error with each game.
    pub fn keep_stderr(mut self, keep: bool) -> Self {
        self.rules.keep_stderr = keep;
        self
    }

    /// Keeps each move's nodes, variation and latency, even if no PGN comment shows them.
    pub fn keep_details(mut self, keep: bool) -> Self {
        self.rules.keep_details |= keep;
        self
    }

    /// For each of these regular expressions, a move's comment gets the engine's last line that
    /// matches.
    pub fn line_patterns(mut self, patterns: Vec<String>) -> Self {
        self.rules.keep_details |= !patterns.is_empty();
        self.rules.line_patterns = patterns;
        self
    }

    /// Whether a variation with a mate score has to mate, as it has by default.
    pub fn check_mate_pvs(mut self, check: bool) -> Self {
        self.rules.skip_mate_check = !check;
        self
    }

    /// Follows the rules and defaults of fastchess or cutechess-cli.
    pub fn dialect(mut self, dialect: Dialect) -> Self {
        self.rules.set_dialect(dialect);
        self
    }

    /// An option that an engine lacks is a warning, and no error.
    pub fn skip_bad_options(mut self, skip: bool) -> Self {
        self.rules.skip_bad_options = skip;
        self
    }

    /// Ends the match when an engine crashes or stalls.
    pub fn stop_at_fault(mut self, stop: bool) -> Self {
        self.spec.stop_at_fault = stop;
        self
    }

    /// Reads the book, and checks the run.
    pub fn build(self) -> Result<Submission> {
        let mut attachments = Attachments::default();
        Submission::new(Kind::Match(self.into_spec(&mut attachments)?), attachments)
    }

    /// Its rules, and its book if it names a file.
    pub(super) fn into_rules(
        mut self,
        attachments: &mut Attachments,
    ) -> Result<(GameRules, Option<BookSpec>)> {
        let book =
            self.openings.file.is_some().then(|| self.openings.open(&mut self.rules, attachments));
        Ok((self.rules, book.transpose()?.map(|(book, _)| book)))
    }

    pub(super) fn into_spec(self, attachments: &mut Attachments) -> Result<MatchSpec> {
        let Self { mut spec, mut rules, openings } = self;
        spec.rounds = spec.rounds.or(spec.sprt.is_none().then_some(DEFAULT_ROUNDS));
        spec.trinomial |= spec.sprt.is_some_and(|sprt| sprt.model() == SprtModel::Bayesian);
        // A mistake in the settings is told before a large book is read.
        let most_openings = Scoreboard::for_match(&spec)?.total_openings();
        let (book, size) = openings.open(&mut rules, attachments)?;
        let needed = most_openings.into_iter().chain(longest_average_test(&spec)).min();
        if let Some(needed) = needed.filter(|&needed| needed > size as u64) {
            attachments.warnings.push(format!(
                "the book has {size} openings and this match may need {needed}, so openings repeat after that many"
            ));
        }
        for engine in spec.engines.iter().filter(|it| {
            !it.ponder && it.option("Ponder").is_some_and(|it| it.eq_ignore_ascii_case("true"))
        }) {
            attachments.warnings.push(format!(
                "engine `{}` has option.Ponder=true, but only the key `ponder` lets it ponder",
                engine.name
            ));
        }
        let asks_for_960 = |engine: &EngineSpec| {
            engine.option("UCI_Chess960").is_some_and(|value| value.eq_ignore_ascii_case("true"))
        };
        require!(
            rules.chess960 || !spec.engines.iter().any(asks_for_960),
            "option.UCI_Chess960 changes how an engine castles; ask for Chess960 with --chess960"
        );
        Ok(MatchSpec { book: Some(book), rules: Some(rules), ..spec })
    }
}

impl Openings {
    /// The book and its size. One with Chess960 positions switches that on.
    fn open(
        self,
        rules: &mut GameRules,
        attachments: &mut Attachments,
    ) -> Result<(BookSpec, usize)> {
        let named = |source, name| BookSpec { source: Some(source), name, ..BookSpec::default() };
        let is_own_dialect = rules.dialect() == Dialect::Plyfleet;
        let warnings = &mut attachments.warnings;
        let (book, size) = match &self.file {
            Some(path) => {
                let (place, mut options) = (path.display(), self.options);
                options.chess960 = rules.chess960.then_some(true).or(options.chess960);
                let (book, findings) = Book::read(path, &options)
                    .map_err(|cause| Error::Book { path: path.clone(), cause })?;
                warnings
                    .extend(findings.warnings.iter().map(|warning| format!("{place}: {warning}")));
                if findings.needs_chess960 && !rules.chess960 {
                    warnings.push(format!("{place} has Chess960 positions, so Chess960 is played"));
                    rules.chess960 = true;
                }
                let name = file_name(path).replace(char::is_control, " ");
                (named(Source::Artifact(attachments.add(book.pack())), name), book.size())
            }
            None => {
                require!(
                    !rules.chess960,
                    "Chess960 needs a book of its positions: --openings file=F"
                );
                if is_own_dialect {
                    (BookSpec::sharp(), Book::sharp().size())
                } else {
                    warnings.push(
                        "no opening book was given, so every game has the start position".into(),
                    );
                    (named(Source::StartPosition(StartPosition {}), String::new()), usize::MAX)
                }
            }
        };
        let sequential = self.sequential.unwrap_or(!is_own_dialect);
        Ok((BookSpec { sequential, skip: self.skip, ..book }, size))
    }
}

/// The openings that a match's SPRT takes on average, if the truth lies between the hypotheses.
fn longest_average_test(spec: &MatchSpec) -> Option<u64> {
    let mut sprt = Sprt::try_from(spec.sprt.as_ref()?).ok()?;
    if sprt.model == Model::Bayesian {
        // It has no forecast of its own, and its unit is near enough.
        sprt.model = Model::Logistic;
    }
    let forecast = sprt.forecast(sprt.elo0.midpoint(sprt.elo1), Conditions::default()).ok()?;
    Some((forecast.expected_games / f64::from(spec.games)).ceil() as u64)
}

impl Spec for MatchSpec {
    fn check(&self) -> Result<()> {
        Scoreboard::for_match(self)?;
        require!(
            self.rules.as_ref().is_none_or(|rules| rules.line_patterns.len() <= MAX_PATTERNS),
            "a match takes match_line= up to {MAX_PATTERNS} times"
        );
        let source = self.book.as_ref().and_then(|book| book.source.as_ref());
        require!(source.is_some(), "the match has no book, or one that this release does not know");
        Ok(())
    }

    fn engines(&mut self) -> Vec<&mut EngineSpec> {
        self.engines.iter_mut().collect()
    }

    fn matches(&self) -> Vec<(Option<&str>, &MatchSpec)> {
        vec![(None, self)]
    }

    fn prepare_rerun(&mut self) {
        (self.pgn_file, self.epd_file) = (None, None);
    }
}
