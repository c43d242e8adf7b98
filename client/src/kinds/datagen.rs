//! Self-play that makes training data.

use plyfleet_proto::{
    sha256_hex,
    v1::{
        DataFiles, DatagenSpec, EngineSpec, OpeningRules, OpeningSource, book_spec::Source,
        run_spec::Kind,
    },
};
use plyfleet_suites::book::Book;

use super::{Match, Spec};
use crate::{Engine, Error, Result, Submission, attachments::Attachments};

/// Has an engine play itself, and keeps the games with their scores.
#[derive(Clone, Debug)]
#[must_use]
pub struct Datagen {
    spec: DatagenSpec,
    games: Match,
}

impl Datagen {
    /// `games` has the rules and any book, and no engines. It needs a number of positions or of games.
    pub fn new(engine: Engine, games: Match) -> Self {
        let openings = Some(OpeningRules { max_score: 600, ..OpeningRules::default() });
        Self {
            spec: DatagenSpec { engine: Some(engine.0), openings, ..DatagenSpec::default() },
            games,
        }
    }

    /// It ends with the game that brings it to so many positions.
    pub fn positions(mut self, positions: impl Into<Option<u64>>) -> Self {
        self.spec.positions = positions.into().unwrap_or(0);
        self
    }

    /// It ends after so many games.
    pub fn games(mut self, games: impl Into<Option<u64>>) -> Self {
        self.spec.games = games.into().unwrap_or(0);
        self
    }

    /// Where the openings come from. By default that is `genfens`, or else 8 or 9 random plies.
    pub fn openings(mut self, rules: OpeningRules) -> Self {
        self.spec.openings = Some(rules);
        self
    }

    /// What the command that follows the run writes.
    #[doc(hidden)]
    pub fn files(mut self, files: DataFiles) -> Self {
        self.spec.files = Some(files);
        self
    }

    /// Reads the book, and checks the run.
    pub fn build(self) -> Result<Submission> {
        let (mut attachments, mut spec) = (Attachments::default(), self.spec);
        let (rules, book) = self.games.into_rules(&mut attachments)?;
        let openings = spec.openings.get_or_insert_default();
        // `genfens` would have to be told of Chess960 in the engine's own words.
        if openings.source() == OpeningSource::Auto
            && (rules.chess960 || openings.random_plies.is_some())
        {
            openings.set_source(OpeningSource::Random);
        }
        if let Some(Source::Artifact(name)) = book.as_ref().and_then(|book| book.source.as_ref()) {
            if openings.source() != OpeningSource::Random {
                let packed = attachments.files.iter().find(|file| sha256_hex(file) == *name);
                let text = fens(packed.expect("the book was just added"))
                    .map_err(|it| Error::Invalid(it.to_string()))?;
                openings.genfens_book = attachments.add(text.into_bytes());
            }
            spec.book = book;
        }
        Submission::new(Kind::Datagen(DatagenSpec { rules: Some(rules), ..spec }), attachments)
    }
}

/// A line for each opening, as `genfens` reads a book.
fn fens(packed: &[u8]) -> std::result::Result<String, plyfleet_suites::book::BookError> {
    let book = Book::unpack(packed)?;
    (0..book.size()).map(|place| Ok(format!("{}\n", book.opening(place)?.board))).collect()
}

impl Spec for DatagenSpec {
    fn check(&self) -> Result<()> {
        let openings = self.openings.clone().unwrap_or_default();
        require!(
            self.positions > 0 || self.games > 0,
            "it needs a number of positions or of games, above 0"
        );
        require!(
            openings.random_plies.is_none_or(|plies| plies <= 200),
            "--random-plies is at most 200"
        );
        require!(
            openings.genfens_text.len() <= 4096
                && !openings.genfens_text.contains(char::is_control),
            "--genfens takes plain text of at most 4096 bytes"
        );
        let engine = self.engine.clone().unwrap_or_default();
        require!(!engine.ponder, "an engine that plays itself for data does not ponder");
        Ok(engine.check()?)
    }

    fn engines(&mut self) -> Vec<&mut EngineSpec> {
        self.engine.iter_mut().collect()
    }

    fn prepare_rerun(&mut self) {
        self.files = None;
    }
}
