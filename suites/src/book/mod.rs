//! Opening books: EPD, FEN, PGN and Polyglot files, plain or packed, and the two that plyfleet bundles.
//!
//! ```
//! use plyfleet_suites::book::{Book, BookOptions};
//!
//! let (book, _warnings) = Book::parse("1. e4 c5 2. Nf3 *", &BookOptions::default())?;
//! assert_eq!(book.opening(0)?.moves.len(), 3);
//! # Ok::<(), plyfleet_suites::book::BookError>(())
//! ```

mod epd;
mod pgn;
mod polyglot;
mod sharp;
#[cfg(test)]
mod tests;

use std::{borrow::Cow, path::Path};

use plyfleet_engine::{
    Board, Color, Fen, FenError, Game,
    polyglot::{PolyglotError, is_book},
};
use rand_mt::Mt64;

use crate::text::{Encoding, Text, read_file, unpack};
use sharp::Sharp;

/// In the line of an opening, it stands before each of its tags.
const TAG_MARK: char = '\x1f';

const BUNDLED: &str = include_str!("../../data/book.epd");

/// Why a book cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BookError {
    /// The file cannot be read or unpacked.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// An opening is wrong.
    #[error("line {line}: {cause}")]
    Line {
        /// Counted from 1.
        line: usize,
        /// What is wrong there.
        cause: String,
    },
    /// There is nothing to play.
    #[error("it holds no openings")]
    Empty,
    /// It is not a sound Polyglot book.
    #[error(transparent)]
    Polyglot(#[from] PolyglotError),
}

/// The notation of a book.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BookFormat {
    /// A position on each line, as EPD or FEN.
    Epd,
    /// Games, whose moves are played before the engines take over.
    Pgn,
    /// Moves by position. Its lines from the start position are the openings, by default of up to 16 plies.
    Polyglot,
}

/// How to read a book.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct BookOptions {
    /// By default, what the text looks like.
    pub format: Option<BookFormat>,
    /// Keep at most this many moves of each opening, counting both sides'.
    pub plies: Option<usize>,
    /// For a file without a byte-order mark.
    pub encoding: Encoding,
    /// Whether the book is one of Chess960. If not, castling rights that only Chess960 allows are
    /// dropped. By default it is one if it has more than a stray opening with such rights.
    pub chess960: Option<bool>,
}

/// Openings, at least one. Each is decoded when it is asked for, so millions open quickly.
#[derive(Debug)]
pub struct Book {
    openings: Openings,
}

#[derive(Debug)]
enum Openings {
    /// A line for each: a FEN, and perhaps `moves` and moves.
    Lines {
        text: String,
        starts: Vec<usize>,
    },
    Sharp(Sharp),
}

/// What was found while reading a book.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Findings {
    /// Some opening has castling rights that only Chess960 allows.
    pub needs_chess960: bool,
    /// What to tell the user, after the file's name.
    pub warnings: Vec<String>,
}

impl Book {
    /// Our own 524,288 openings in which White stands clearly better: the default of a match.
    pub fn sharp() -> Self {
        Self { openings: Openings::Sharp(Sharp::open()) }
    }

    /// Our own 6,000 balanced openings.
    pub fn bundled() -> Self {
        Self::index(BUNDLED.into()).expect("the bundled book is not empty")
    }

    /// The start position alone.
    pub fn start_position() -> Self {
        Self { openings: Openings::Lines { text: "startpos\n".into(), starts: vec![0] } }
    }

    /// Reads a file, which may be packed by zip, gzip or zstd, and checks every opening.
    pub fn read(path: &Path, options: &BookOptions) -> Result<(Self, Findings), BookError> {
        let bytes = unpack(&read_file(path)?)?;
        if options.format.map_or_else(|| is_book(&bytes), |format| format == BookFormat::Polyglot) {
            let mut checked =
                polyglot::read(&bytes, options.plies.unwrap_or(polyglot::DEFAULT_PLIES))?;
            return Ok((Self::index(std::mem::take(&mut checked.text))?, checked.findings()));
        }
        let Text { text, warning, .. } = Text::decode(&bytes, options.encoding);
        drop(bytes);
        let (book, mut findings) =
            Self::parse(&text, options).map_err(|error| match (error, &warning) {
                (BookError::Line { line, cause }, Some(warning)) => {
                    BookError::Line { line, cause: format!("{cause}; {warning}") }
                }
                (error, _) => error,
            })?;
        findings.warnings.extend(warning);
        Ok((book, findings))
    }

    /// Checks every opening of a book's text.
    pub fn parse(text: &str, options: &BookOptions) -> Result<(Self, Findings), BookError> {
        let read = match options.format.unwrap_or_else(|| format_of(text)) {
            BookFormat::Epd => epd::read,
            BookFormat::Pgn => pgn::read,
            BookFormat::Polyglot => |text: &str, plies| polyglot::read(text.as_bytes(), plies),
        };
        let mut checked = read(text, options.plies.unwrap_or(usize::MAX))?;
        let (odd, all) = (checked.chess960_openings.len(), checked.openings);
        if !options
            .chess960
            .unwrap_or(checked.is_variant || 2 * odd > all || odd >= (all / 100).max(2))
        {
            checked.drop_chess960_rights()?;
        }
        let book = Self::index(std::mem::take(&mut checked.text))?;
        Ok((book, checked.findings()))
    }

    /// The form in which a book is sent to a coordinator.
    pub fn pack(&self) -> Vec<u8> {
        zstd::bulk::compress(self.text().as_bytes(), 1).expect("compressing in memory cannot fail")
    }

    /// Opens what [`pack`](Self::pack) made. Openings are checked as they are asked for.
    pub fn unpack(bytes: &[u8]) -> Result<Self, BookError> {
        Self::index(String::from_utf8(unpack(bytes)?).map_err(std::io::Error::other)?)
    }

    /// How many openings it has.
    pub fn size(&self) -> usize {
        match &self.openings {
            Openings::Lines { starts, .. } => starts.len(),
            Openings::Sharp(sharp) => sharp.size(),
        }
    }

    /// The opening at this place, counted from 0. The book wraps round.
    pub fn opening(&self, place: usize) -> Result<Fen, BookError> {
        let place = place % self.size();
        let line = match &self.openings {
            Openings::Lines { .. } => self.fields(place).next().unwrap_or_default(),
            Openings::Sharp(sharp) => &sharp.position(place).to_string(),
        };
        line.parse::<Fen>()
            .map_err(|error| BookError::Line { line: place + 1, cause: error.to_string() })
    }

    /// The `ECO`, `Opening` and `Variation` tags of the opening at this place. Those that it lacks are empty.
    pub fn tags(&self, place: usize) -> [&str; 3] {
        let mut tags = self.fields(place % self.size()).skip(1);
        [(); 3].map(|()| tags.next().unwrap_or_default())
    }

    fn fields(&self, place: usize) -> impl Iterator<Item = &str> {
        let line = match &self.openings {
            Openings::Lines { text, starts } => text[starts[place]..].lines().next(),
            Openings::Sharp(_) => None,
        };
        line.unwrap_or_default().split(TAG_MARK)
    }

    /// Every place once, in the order that fastchess draws from the same seed.
    pub fn shuffled(&self, seed: u64) -> Vec<usize> {
        let mut random = Mt64::new(seed);
        let mut order: Vec<usize> = (0..self.size()).collect();
        for place in 0..order.len() {
            let ahead = random.next_u64() % (order.len() - place) as u64;
            order.swap(place, place + ahead as usize);
        }
        order
    }

    fn text(&self) -> Cow<'_, str> {
        match &self.openings {
            Openings::Lines { text, .. } => text.into(),
            Openings::Sharp(sharp) => sharp.text().into(),
        }
    }

    fn index(text: String) -> Result<Self, BookError> {
        let ends = text.match_indices('\n').map(|(end, _)| end + 1);
        let starts: Vec<_> =
            [0].into_iter().chain(ends).filter(|&start| start < text.len()).collect();
        if starts.is_empty() {
            Err(BookError::Empty)
        } else {
            Ok(Self { openings: Openings::Lines { text, starts } })
        }
    }
}

/// The castling field for those of a board's rights whose king and rook stand as in standard chess.
fn standard_rights(board: &Board) -> String {
    let rights = [
        ("K", Color::White, "e1", "h1"),
        ("Q", Color::White, "e1", "a1"),
        ("k", Color::Black, "e8", "h8"),
        ("q", Color::Black, "e8", "a8"),
    ];
    let held = rights.into_iter().filter(|&(_, side, king, rook)| {
        board.king(side).to_string() == king
            && board.castling_rooks().into_iter().any(|square| square.to_string() == rook)
    });
    Some(held.map(|right| right.0).collect::<String>())
        .filter(|it| !it.is_empty())
        .unwrap_or("-".into())
}

/// PGN opens with a tag or a numbered move; a FEN's first field has slashes and no point.
fn format_of(text: &str) -> BookFormat {
    let is_pgn = |line: &str| match line.split_whitespace().next()? {
        _ if epd::is_comment(line.trim_start()) => None,
        word if word.starts_with(['[', '{']) || word.starts_with("1.") => Some(true),
        word => word.contains('/').then_some(false),
    };
    match text.split(['\n', '\r']).take(1000).find_map(is_pgn) {
        Some(true) => BookFormat::Pgn,
        _ => BookFormat::Epd,
    }
}

/// Openings that have passed, as lines of a [`Book`], and the warnings about them.
#[derive(Default)]
struct CheckedOpenings {
    text: String,
    openings: usize,
    /// Those that need Chess960: the line of each in the file, and its start in `text`.
    chess960_openings: Vec<(usize, usize)>,
    /// A game is one of Chess960 by its `Variant` tag alone.
    is_variant: bool,
    dropped_rights: RepeatedWarning,
    titles: RepeatedWarning,
    repaired: RepeatedWarning,
    finished: RepeatedWarning,
}

/// How often something was seen, and the line and description of the first.
#[derive(Default)]
struct RepeatedWarning {
    count: usize,
    first: Option<(usize, String)>,
}

impl RepeatedWarning {
    fn record(&mut self, line: usize, what: Option<impl ToString>) {
        if let Some(what) = what {
            self.count += 1;
            self.first.get_or_insert_with(|| (line, what.to_string()));
        }
    }

    fn append(&mut self, later: Self) {
        self.count += later.count;
        self.first = self.first.take().or(later.first);
    }

    fn warning(self, preface: &str) -> Option<String> {
        let (line, what) = self.first?;
        Some(match self.count {
            1 => format!("line {line}: {preface}{what}"),
            count => format!("line {line}: {preface}{what} (the first of {count} like it)"),
        })
    }
}

impl CheckedOpenings {
    /// Checks one opening, written as [`Fen`] reads it.
    fn add(&mut self, line: usize, opening: &str) -> Result<(), BookError> {
        let fen = opening
            .parse::<Fen>()
            .map_err(|error| BookError::Line { line, cause: error.to_string() })?;
        let outcome =
            if fen.moves.is_empty() { fen.board.outcome() } else { Game::from(&fen).outcome() };
        self.repaired.record(line, fen.warnings.first());
        self.finished.record(line, outcome);
        self.chess960_openings.extend(fen.start.is_chess960().then_some((line, self.text.len())));
        self.openings += 1;
        self.text.extend([opening, "\n"]);
        Ok(())
    }

    /// Gives the last opening its tags.
    fn add_tags(&mut self, tags: [Option<&str>; 3]) {
        if tags.iter().any(Option::is_some) {
            self.text.pop();
            for tag in tags.map(Option::unwrap_or_default) {
                self.text.extend(
                    [TAG_MARK].into_iter().chain(tag.chars().filter(|c| !c.is_control()).take(200)),
                );
            }
            self.text.push('\n');
        }
    }

    fn append(&mut self, later: Self) {
        let moved = |(line, start)| (line, start + self.text.len());
        self.chess960_openings.extend(later.chess960_openings.into_iter().map(moved));
        self.text += &later.text;
        self.openings += later.openings;
        self.titles.append(later.titles);
        self.repaired.append(later.repaired);
        self.finished.append(later.finished);
    }

    /// Leaves each opening only the castling rights that standard chess has.
    fn drop_chess960_rights(&mut self) -> Result<(), BookError> {
        let (mut text, mut copied) = (String::new(), 0);
        for (line, start) in std::mem::take(&mut self.chess960_openings) {
            let unreadable = |error: FenError| BookError::Line { line, cause: error.to_string() };
            let opening = self.text[start..].split(['\n', TAG_MARK]).next().unwrap_or_default();
            let mut fields: Vec<_> = opening.split(' ').collect();
            let rights = standard_rights(&opening.parse::<Fen>().map_err(unreadable)?.start);
            let mut from_placement = fields.iter_mut().skip_while(|field| !field.contains('/'));
            let given = from_placement.nth(2).map_or("", |it| std::mem::replace(it, &rights));
            let change = format!("castling rights {given} become {rights}: the rest need Chess960");
            self.dropped_rights.record(line, Some(change));
            let repaired = fields.join(" ");
            repaired.parse::<Fen>().map_err(unreadable)?;
            text.extend([&self.text[copied..start], &repaired]);
            copied = start + opening.len();
        }
        self.text.replace_range(..copied, &text);
        self.is_variant = false;
        Ok(())
    }

    fn findings(self) -> Findings {
        let warnings = [
            self.titles.warning("read as a title: "),
            self.repaired.warning(""),
            self.dropped_rights.warning(""),
            self.finished.warning("the game is already over: "),
        ];
        Findings {
            needs_chess960: self.is_variant || !self.chess960_openings.is_empty(),
            warnings: warnings.into_iter().flatten().collect(),
        }
    }
}
