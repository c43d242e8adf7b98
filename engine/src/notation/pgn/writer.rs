//! PGN's export format.

use std::fmt::{self, Write};

use super::{Annotation, Line, PgnGame};
use crate::Color;

const MAX_COLUMNS: usize = 79;

impl fmt::Display for PgnGame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, value) in self.tags() {
            writeln!(f, "[{name} \"{}\"]", value.replace('\\', "\\\\").replace('"', "\\\""))?;
        }
        let mut text = Movetext::default();
        text.line(self.main_line())?;
        text.pending.push_str(self.result().as_str());
        text.end_word();
        write!(f, "\n{}\n\n", text.done)
    }
}

/// Move text, wrapped between words. A move and its number count as one word.
#[derive(Default)]
struct Movetext {
    done: String,
    column: usize,
    /// The word being written.
    pending: String,
}

impl Movetext {
    fn line(&mut self, line: &Line) -> fmt::Result {
        line.introduction().iter().for_each(|comment| self.comment(comment));
        let mut board = *line.start();
        let mut interrupted = true;
        for ply in line.plies() {
            match board.side_to_move() {
                Color::White => write!(self.pending, "{}. ", board.fullmove_number())?,
                Color::Black if interrupted => {
                    write!(self.pending, "{}... ", board.fullmove_number())?
                }
                Color::Black => {}
            }
            self.pending.push_str(&board.san(ply.mv));
            self.end_word();
            board.play_unchecked(ply.mv);
            interrupted = ply.annotations.iter().any(|note| !matches!(note, Annotation::Nag(_)));
            for annotation in &ply.annotations {
                match annotation {
                    Annotation::Nag(nag) => write!(self.pending, "${nag}")?,
                    Annotation::Comment(comment) => self.comment(comment),
                    Annotation::Variation(variation) => {
                        self.pending.push('(');
                        self.line(variation)?;
                        self.close_variation();
                    }
                }
                self.end_word();
            }
        }
        Ok(())
    }

    fn close_variation(&mut self) {
        if self.pending.is_empty() && self.column < MAX_COLUMNS {
            self.done.push(')');
            self.column += 1;
        } else {
            self.pending.push(')');
        }
    }

    /// A comment that fits on one line stays on one, for the scripts that search match output.
    fn comment(&mut self, comment: &str) {
        self.pending.push('{');
        let wrap = self.pending.len() + comment.len() >= MAX_COLUMNS;
        for (index, word) in comment.split(' ').enumerate() {
            // At the start of a line, `[` and `%` would look like a tag and an escape.
            if index > 0 && wrap && !word.starts_with(['[', '%']) {
                self.end_word();
            } else if index > 0 {
                self.pending.push(' ');
            }
            self.pending.push_str(word);
        }
        self.pending.push('}');
        self.end_word();
    }

    fn end_word(&mut self) {
        if self.column > 0 && !self.pending.is_empty() {
            let fits = self.column + 1 + self.pending.len() <= MAX_COLUMNS;
            self.done.push(if fits { ' ' } else { '\n' });
            self.column = if fits { self.column + 1 } else { 0 };
        }
        self.column += self.pending.len();
        self.done.push_str(&self.pending);
        self.pending.clear();
    }
}
