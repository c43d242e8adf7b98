//! Builds games from the lexer's tokens. After a mistake, it skips the rest of that game and reads
//! the next.

use std::io::BufRead;

use super::lexer::{Lexer, Located, Token};
use super::record::names_chess960;
use super::{
    EditError, Fault, GameResult, Line, MAX_GAME_BYTES, MAX_NESTING, MAX_TAGS, PgnError, PgnGame,
    PgnWarning,
};
use crate::notation::excerpt;
use crate::{Board, Fen, MoveError};

/// The games of UTF-8 text, read one at a time in constant memory.
///
/// A broken game is an `Err`, and the iterator goes on with the next game. Tags, move numbers and
/// the result may be missing, and moves may be in UCI notation.
pub struct Reader<R> {
    lexer: Lexer<R>,
    start: Board,
    game_line: u64,
    warnings: Vec<PgnWarning>,
    input_failed: bool,
}

impl<R: BufRead> Reader<R> {
    /// A reader at the start of `input`.
    pub fn new(input: R) -> Self {
        Self {
            lexer: Lexer::new(input),
            start: Board::start(),
            game_line: 0,
            warnings: Vec::new(),
            input_failed: false,
        }
    }

    /// Reads games that have no Variant tag as Chess960, if `chess960` is true.
    #[must_use]
    pub fn chess960(mut self, chess960: bool) -> Self {
        self.start = self.start.with_chess960(chess960);
        self
    }

    /// The line on which the last game began, from 1.
    pub fn game_line(&self) -> u64 {
        self.game_line
    }

    /// The warnings of the last call to `next`, also of one that found no more games.
    pub fn warnings(&self) -> &[PgnWarning] {
        &self.warnings
    }

    /// Feeds `draft` the tokens of one game.
    fn fill(&mut self, draft: &mut Draft) {
        while draft.result.is_none() || self.lexer.comment_follows_on_line() {
            match self.lexer.next() {
                Ok(None) => return,
                Ok(Some(located)) if draft.ends_before(&located) => return self.lexer.unread(),
                Ok(Some(located)) => {
                    if draft.take(located) == Taken::Title {
                        self.lexer.skip_line();
                    }
                }
                Err(error) => {
                    self.input_failed = matches!(error.fault, Fault::Io(_));
                    draft.in_moves = true;
                    if self.input_failed {
                        draft.error = Some(error);
                        return;
                    }
                    draft.error.get_or_insert(error);
                }
            }
        }
    }
}

impl<R: BufRead> Iterator for Reader<R> {
    type Item = Result<PgnGame, PgnError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.warnings.clear();
        if self.input_failed {
            return None;
        }
        let mut draft = Draft::new(self.start);
        self.fill(&mut draft);
        self.game_line = draft.first_line.unwrap_or(self.lexer.line);
        let game = draft.finish();
        self.warnings = draft.warnings;
        self.warnings.extend(self.lexer.bad_bytes.take().map(PgnWarning::BadBytes));
        game
    }
}

#[derive(PartialEq)]
enum Taken {
    Token,
    /// The token's line is no part of any game.
    Title,
}

/// A game being read.
struct Draft {
    first_line: Option<u64>,
    last_line: u64,
    bytes: usize,
    /// Each tag's line, name and value.
    tags: Vec<(u64, String, String)>,
    in_moves: bool,
    /// The line that moves are added to.
    line: Line,
    /// The lines around it, each with where its open variation began.
    outer: Vec<(Line, u64)>,
    result: Option<GameResult>,
    /// The first of the comments that came before anything else.
    leading_comment: Option<u64>,
    error: Option<PgnError>,
    warnings: Vec<PgnWarning>,
}

impl Draft {
    fn new(start: Board) -> Self {
        Self {
            first_line: None,
            last_line: 0,
            bytes: 0,
            tags: Vec::new(),
            in_moves: false,
            line: Line::new(start),
            outer: Vec::new(),
            result: None,
            leading_comment: None,
            error: None,
            warnings: Vec::new(),
        }
    }

    /// Whether a token starts the next game, although this one has had no result.
    fn ends_before(&self, located: &Located<'_>) -> bool {
        match located.token {
            Token::Tag { name, .. } => {
                self.in_moves || located.after_blank_line && self.tag(name).is_some()
            }
            Token::BrokenTag(_) => self.in_moves && located.starts_line && located.after_blank_line,
            // Bare lists of openings have one on each line.
            Token::MoveNumber("1") => {
                located.starts_line
                    && self.tags.is_empty()
                    && (self.error.is_some()
                        || self.outer.is_empty()
                            && !self.line.plies().is_empty()
                            && self.last_is_move())
            }
            _ => false,
        }
    }

    /// Whether `1` cannot be the number of Black's reply, which is repeated after an annotation.
    fn last_is_move(&self) -> bool {
        !matches!(self.line.plies(), [only] if !only.annotations.is_empty())
    }

    fn tag(&self, name: &str) -> Option<(u64, &str)> {
        let found = self.tags.iter().rfind(|(_, other, _)| other.eq_ignore_ascii_case(name));
        found.map(|(line, _, value)| (*line, value.as_str()))
    }

    fn take(&mut self, Located { token, line, bytes, .. }: Located<'_>) -> Taken {
        if self.first_line.is_none() && self.error.is_none() {
            match token {
                Token::Word(word)
                    if matches!(self.line.end().parse_move(word), Err(MoveError::Syntax(_))) =>
                {
                    self.skip(line);
                    return Taken::Title;
                }
                Token::Comment(_) => _ = self.leading_comment.get_or_insert(line),
                Token::Tag { .. } => {
                    self.skip_leading_comments();
                    self.first_line = Some(line);
                }
                _ => self.first_line = Some(line),
            }
        }
        self.last_line = line;
        self.bytes += bytes;
        if self.bytes > MAX_GAME_BYTES || self.tags.len() > MAX_TAGS {
            self.error.get_or_insert(PgnError { line, fault: Fault::TooLong });
        }
        let starts_moves =
            !matches!(token, Token::Tag { .. } | Token::BrokenTag(_) | Token::Comment(_));
        if starts_moves && !self.in_moves {
            self.begin_moves();
        }
        if let Token::Result(result) = token {
            // Inside a variation, a result only says how that line would end.
            self.result = (self.outer.is_empty() || self.error.is_some() && self.tags.is_empty())
                .then_some(result);
        } else if self.error.is_none() {
            self.error = self.add(token, line).err().map(|fault| PgnError { line, fault });
        }
        Taken::Token
    }

    fn skip(&mut self, line: u64) {
        if self.warnings.is_empty() {
            self.warnings.push(PgnWarning::Skipped(line));
        }
    }

    fn skip_leading_comments(&mut self) {
        if let Some(line) = self.leading_comment.take() {
            self.skip(line);
            self.line = Line::new(*self.line.start());
        }
    }

    /// The tags are complete, so the start position is known.
    fn begin_moves(&mut self) {
        self.in_moves = true;
        match self.start_position() {
            Ok(start) => {
                let early = std::mem::replace(&mut self.line, Line::new(start));
                early.introduction().iter().for_each(|comment| self.line.comment(comment));
            }
            Err(error) => _ = self.error.get_or_insert(error),
        }
    }

    fn start_position(&mut self) -> Result<Board, PgnError> {
        let mut start = *self.line.start();
        let chess960 = match self.tag("Variant") {
            Some((line, name)) => names_chess960(name)
                .ok_or_else(|| PgnError { line, fault: Fault::Variant(excerpt(name)) })?,
            None => start.is_chess960(),
        };
        if let Some((line, text)) = self.tag("FEN") {
            let fen: Fen =
                text.parse().map_err(|error| PgnError { line, fault: Fault::Fen(error) })?;
            self.warnings
                .extend(fen.warnings.into_iter().map(|warning| PgnWarning::Fen(line, warning)));
            start = fen.board;
        }
        Ok(start.with_chess960(chess960))
    }

    fn add(&mut self, token: Token<'_>, line: u64) -> Result<(), Fault> {
        match token {
            Token::Tag { name, value } => self.tags.push((line, name.to_owned(), value)),
            Token::BrokenTag(text) => return Err(Fault::Tag(text)),
            Token::Comment(text) => self.line.comment(text),
            Token::Nag(nag) => self.line.nag(nag).map_err(Fault::Edit)?,
            Token::Word(word) if word.starts_with('$') => return Err(Fault::Nag(excerpt(word))),
            Token::Word(word) => {
                let board = self.line.end();
                let mv = board
                    .parse_move(word)
                    .map_err(|cause| Fault::Move { cause, fen: board.to_string() })?;
                self.line.play_unchecked(mv);
            }
            Token::Open if self.outer.len() == MAX_NESTING => {
                return Err(Fault::Edit(EditError::TooDeep));
            }
            Token::Open => {
                let variation = self.line.alternative().map_err(Fault::Edit)?;
                self.outer.push((std::mem::replace(&mut self.line, variation), line));
            }
            Token::Close => {
                let (outer, _) = self.outer.pop().ok_or(Fault::StrayParenthesis)?;
                let variation = std::mem::replace(&mut self.line, outer);
                self.line.add_variation(variation).map_err(Fault::Edit)?;
            }
            Token::MoveNumber(_) | Token::Result(_) => {}
        }
        Ok(())
    }

    /// The game; `None` if the input held no more.
    fn finish(&mut self) -> Option<Result<PgnGame, PgnError>> {
        if self.first_line.is_none() && self.error.is_none() {
            self.skip_leading_comments();
            return None;
        }
        if !self.in_moves {
            self.begin_moves();
        }
        let unclosed =
            self.outer.first().map(|&(_, line)| PgnError { line, fault: Fault::OpenVariation });
        if let Some(error) = self.error.take().or(unclosed) {
            return Some(Err(error));
        }
        let empty = Line::new(*self.line.start());
        let mut game = PgnGame::from(std::mem::replace(&mut self.line, empty));
        for (_, name, value) in &self.tags {
            // Only tags that restate the start position, and a Result that is none, are refused.
            let _ = game.set_tag(name, value);
        }
        if game.result() != GameResult::Unknown && self.result != Some(game.result()) {
            self.warnings.push(PgnWarning::Result(self.last_line));
        }
        if let Some(result) = self.result.filter(|&result| result != GameResult::Unknown) {
            game.set_result(result);
        }
        Some(Ok(game))
    }
}
