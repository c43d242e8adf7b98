//! A line of legal moves with its annotations, variations among them.

use super::{EditError, MAX_NESTING};
use crate::{Board, Game, IllegalMove, Move};

/// What may follow a move.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Annotation {
    /// A numeric annotation glyph: 1 is `!`, 2 is `?`, and so on.
    Nag(u8),
    /// A comment.
    Comment(String),
    /// A line that could have been played in place of the move.
    Variation(Box<Line>),
}

/// A move and what is written after it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ply {
    /// The move.
    pub mv: Move,
    /// Its annotations, in order.
    pub annotations: Vec<Annotation>,
}

/// A game's main line, or a variation. It is built from first move to last, and is always legal.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Line {
    start: Board,
    before_last: Board,
    end: Board,
    introduction: Vec<String>,
    plies: Vec<Ply>,
    nesting: usize,
}

impl Line {
    /// A line of no moves from this position.
    pub fn new(start: Board) -> Self {
        Self {
            start,
            before_last: start,
            end: start,
            introduction: Vec::new(),
            plies: Vec::new(),
            nesting: 0,
        }
    }

    /// The position before the first move.
    pub fn start(&self) -> &Board {
        &self.start
    }

    /// The position after the last move.
    pub fn end(&self) -> &Board {
        &self.end
    }

    /// The comments before the first move.
    pub fn introduction(&self) -> &[String] {
        &self.introduction
    }

    /// The moves with their annotations.
    pub fn plies(&self) -> &[Ply] {
        &self.plies
    }

    /// The bare moves.
    pub fn moves(&self) -> impl Iterator<Item = Move> {
        self.plies.iter().map(|ply| ply.mv)
    }

    /// The bare moves as a game, which knows its positions and its outcome.
    pub fn to_game(&self) -> Game {
        Game::from_legal_moves(self.start, self.moves())
    }

    /// Adds a move if it is legal.
    pub fn play(&mut self, mv: Move) -> Result<(), IllegalMove> {
        if !self.end.is_legal(mv) {
            return Err(IllegalMove(mv));
        }
        self.play_unchecked(mv);
        Ok(())
    }

    pub(super) fn play_unchecked(&mut self, mv: Move) {
        self.before_last = self.end;
        self.end.play_unchecked(mv);
        self.plies.push(Ply { mv, annotations: Vec::new() });
    }

    /// Adds a comment after the last move. Runs of spaces and control characters become one space,
    /// and `}`, which would end the comment, becomes `)`.
    pub fn comment(&mut self, text: &str) {
        let mut clean = String::with_capacity(text.len());
        for word in text
            .split(|c: char| c.is_whitespace() || c.is_control())
            .filter(|word| !word.is_empty())
        {
            if !clean.is_empty() {
                clean.push(' ');
            }
            clean.push_str(word);
        }
        if clean.contains('}') {
            clean = clean.replace('}', ")");
        }
        match self.plies.last_mut() {
            Some(ply) => ply.annotations.push(Annotation::Comment(clean)),
            None => self.introduction.push(clean),
        }
    }

    /// Adds a numeric annotation glyph to the last move.
    pub fn nag(&mut self, nag: u8) -> Result<(), EditError> {
        self.plies.last_mut().ok_or(EditError::NoMove)?.annotations.push(Annotation::Nag(nag));
        Ok(())
    }

    /// An empty line from the position before the last move, to fill and [add](Self::add_variation).
    pub fn alternative(&self) -> Result<Self, EditError> {
        self.plies.last().map(|_| Self::new(self.before_last)).ok_or(EditError::NoMove)
    }

    /// Adds a line that could have been played in place of the last move.
    pub fn add_variation(&mut self, variation: Self) -> Result<(), EditError> {
        let ply = self.plies.last_mut().ok_or(EditError::NoMove)?;
        if variation.start != self.before_last {
            return Err(EditError::VariationStart);
        }
        if variation.nesting >= MAX_NESTING {
            return Err(EditError::TooDeep);
        }
        self.nesting = self.nesting.max(variation.nesting + 1);
        ply.annotations.push(Annotation::Variation(Box::new(variation)));
        Ok(())
    }
}
