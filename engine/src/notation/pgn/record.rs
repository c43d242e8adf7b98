//! One game of a PGN file: its tags, its moves and its result.

use std::fmt;
use std::str::FromStr;

use super::{EditError, Line};
use crate::notation::excerpt;
use crate::{Board, Color, Game, Outcome};

/// The tags that every game has, each with its value for "unknown". Result is the seventh.
const ROSTER: [(&str, &str); 6] = [
    ("Event", "?"),
    ("Site", "?"),
    ("Date", "????.??.??"),
    ("Round", "?"),
    ("White", "?"),
    ("Black", "?"),
];

/// A game's result, as PGN records it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum GameResult {
    /// `1-0` or `0-1`.
    Win(Color),
    /// `1/2-1/2`.
    Draw,
    /// `*`: the game goes on, or its result is not known.
    #[default]
    Unknown,
}

impl GameResult {
    /// `1-0`, `0-1`, `1/2-1/2` or `*`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Win(Color::White) => "1-0",
            Self::Win(Color::Black) => "0-1",
            Self::Draw => "1/2-1/2",
            Self::Unknown => "*",
        }
    }

    pub(super) fn from_text(text: &str) -> Option<Self> {
        match text {
            "1-0" | "1–0" => Some(Self::Win(Color::White)),
            "0-1" | "0–1" => Some(Self::Win(Color::Black)),
            "1/2-1/2" | "1/2–1/2" | "1/2" | "½-½" | "½–½" => Some(Self::Draw),
            "*" => Some(Self::Unknown),
            _ => None,
        }
    }
}

impl From<Outcome> for GameResult {
    fn from(outcome: Outcome) -> Self {
        outcome.winner().map_or(Self::Draw, Self::Win)
    }
}

impl FromStr for GameResult {
    type Err = EditError;

    fn from_str(text: &str) -> Result<Self, EditError> {
        Self::from_text(text.trim()).ok_or_else(|| EditError::Result(excerpt(text)))
    }
}

impl fmt::Display for GameResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// A game with its tags and annotations. It displays in export format, blank line included, and
/// that text reads back as an equal game.
///
/// The seven standard tags are always there. `SetUp`, `FEN` and `Variant` follow from the start.
///
/// ```
/// use plyfleet_engine::Board;
/// use plyfleet_engine::pgn::{GameResult, PgnGame};
///
/// let mut game = PgnGame::new(Board::start());
/// game.set_tag("Event", "A \"friendly\"")?;
/// game.set_result(GameResult::Draw);
/// let line = game.main_line_mut();
/// line.play(line.end().parse_san("e4")?)?;
/// line.comment("+0.30/12");
/// let mut variation = line.alternative()?;
/// variation.play(variation.end().parse_san("d4")?)?;
/// line.add_variation(variation)?;
/// assert!(game.to_string().ends_with("\n\n1. e4 {+0.30/12} (1. d4) 1/2-1/2\n\n"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PgnGame {
    roster: [String; 6],
    result: GameResult,
    variant: Option<String>,
    /// In the order in which they were first set.
    other_tags: Vec<(String, String)>,
    main_line: Line,
}

impl From<Line> for PgnGame {
    fn from(main_line: Line) -> Self {
        let roster = ROSTER.map(|(_, unknown)| unknown.to_owned());
        Self {
            roster,
            result: GameResult::Unknown,
            variant: None,
            other_tags: Vec::new(),
            main_line,
        }
    }
}

/// The game's moves, and its result if the rules have ended it.
impl From<&Game> for PgnGame {
    fn from(game: &Game) -> Self {
        let mut record = Self::new(*game.start());
        game.moves().iter().for_each(|&mv| record.main_line.play_unchecked(mv));
        record.result = game.outcome().map_or(GameResult::Unknown, GameResult::from);
        record
    }
}

impl PgnGame {
    /// A game of no moves from this position, with every tag unknown.
    pub fn new(start: Board) -> Self {
        Line::new(start).into()
    }

    /// The moves that were played.
    pub fn main_line(&self) -> &Line {
        &self.main_line
    }

    /// The moves that were played, to add to.
    pub fn main_line_mut(&mut self) -> &mut Line {
        &mut self.main_line
    }

    /// The result.
    pub fn result(&self) -> GameResult {
        self.result
    }

    /// Sets the result, and with it the Result tag.
    pub fn set_result(&mut self, result: GameResult) {
        self.result = result;
    }

    /// Every tag's name and value, in the order in which they are written.
    pub fn tags(&self) -> Vec<(&str, String)> {
        let start = self.main_line.start();
        let mut tags: Vec<_> =
            ROSTER.iter().map(|&(name, _)| name).zip(self.roster.clone()).collect();
        tags.push(("Result", self.result.to_string()));
        if *start != Board::start() {
            tags.extend([("SetUp", "1".to_owned()), ("FEN", start.to_string())]);
        }
        tags.extend(self.tag("Variant").map(|variant| ("Variant", variant.to_owned())));
        tags.extend(self.other_tags.iter().map(|(name, value)| (name.as_str(), value.clone())));
        tags
    }

    /// The value of a tag, whatever the case of its name. For `FEN` and `SetUp`, see the main
    /// line's [`start`](Line::start).
    pub fn tag(&self, name: &str) -> Option<&str> {
        let is = |other: &str| name.eq_ignore_ascii_case(other);
        if let Some(index) = ROSTER.iter().position(|(known, _)| is(known)) {
            Some(&self.roster[index])
        } else if is("Result") {
            Some(self.result.as_str())
        } else if is("Variant") {
            let chess960 = self.main_line.start().is_chess960();
            let given =
                self.variant.as_deref().filter(|name| names_chess960(name) == Some(chess960));
            given.or(chess960.then_some("Chess960"))
        } else {
            self.other_tags.iter().find(|(other, _)| is(other)).map(|(_, value)| value.as_str())
        }
    }

    /// Sets a tag. Control characters in the value become spaces. `FEN` and `SetUp` cannot be set,
    /// and `Variant` only to another name of the game's own.
    pub fn set_tag(&mut self, name: &str, value: &str) -> Result<(), EditError> {
        let is = |other: &str| name.eq_ignore_ascii_case(other);
        let value = value.replace(char::is_control, " ");
        if name.is_empty() || !name.bytes().all(is_name_byte) {
            return Err(EditError::TagName(excerpt(name)));
        } else if let Some(fixed) = ["FEN", "SetUp"].into_iter().find(|fixed| is(fixed)) {
            return Err(EditError::StartTag(fixed));
        } else if let Some(index) = ROSTER.iter().position(|(known, _)| is(known)) {
            self.roster[index] = value;
        } else if is("Result") {
            self.result = value.parse()?;
        } else if is("Variant") {
            let chess960 = self.main_line.start().is_chess960();
            if names_chess960(&value) != Some(chess960) {
                return Err(EditError::StartTag("Variant"));
            }
            self.variant = Some(value).filter(|value| value != "Chess960");
        } else if let Some(tag) = self.other_tags.iter_mut().find(|(other, _)| is(other)) {
            tag.1 = value;
        } else {
            self.other_tags.push((name.to_owned(), value));
        }
        Ok(())
    }
}

pub(super) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_+#=:-".contains(&byte)
}

/// Whether a Variant tag names Chess960 or standard chess; `None` for any other game.
pub(super) fn names_chess960(variant: &str) -> Option<bool> {
    match variant.to_ascii_lowercase().replace([' ', '-'], "").as_str() {
        "" | "?" | "standard" | "chess" | "normal" | "classical" | "fromposition" => Some(false),
        "chess960" | "960" | "frc" | "dfrc" | "fischerandom" | "fischerrandom" | "freestyle" => {
            Some(true)
        }
        _ => None,
    }
}
