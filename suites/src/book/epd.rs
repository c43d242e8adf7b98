//! Books with a position on each line: a FEN, or EPD with its operations.

use std::{num::NonZero, thread};

use super::{BookError, CheckedOpenings};
use crate::text::excerpt;

/// Smaller books are not worth a thread.
const BYTES_PER_THREAD: usize = 1 << 20;

const MAX_LINE_BYTES: usize = 64 << 10;

/// A file with no position in this many lines is something other than a book with a title.
const MAX_TITLE_LINES: usize = 100;

#[derive(Debug, thiserror::Error)]
#[error("it holds two positions")]
struct TwoPositions;

pub(super) fn is_comment(line: &str) -> bool {
    line.starts_with(['#', '%', ';']) || line.starts_with("//")
}

pub(super) fn read(text: &str, plies: usize) -> Result<CheckedOpenings, BookError> {
    let end = if text.contains('\n') { b'\n' } else { b'\r' };
    let threads = thread::available_parallelism().map_or(1, NonZero::get);
    let share = text.len().div_ceil(threads).max(BYTES_PER_THREAD);
    let is_position = |line: &str| {
        !is_comment(line.trim_start())
            && (line.matches('/').count() >= 4 || line.contains("startpos"))
    };
    let titles = text.split(char::from(end)).take(MAX_TITLE_LINES).position(is_position);
    thread::scope(|scope| {
        let (mut parts, mut rest, mut first_line) = (Vec::new(), text, 1);
        while !rest.is_empty() {
            let beyond = rest.bytes().skip(share).position(|byte| byte == end);
            let part;
            (part, rest) = rest.split_at(beyond.map_or(rest.len(), |beyond| share + beyond + 1));
            let lines = part.split(char::from(end)).zip(first_line..);
            parts.push(scope.spawn(move || check(lines, titles.unwrap_or(0), plies)));
            first_line += part.bytes().filter(|&byte| byte == end).count();
        }
        let mut parts =
            parts.into_iter().map(|part| part.join().expect("checking a position does not panic"));
        let mut checked = parts.next().transpose()?.unwrap_or_default();
        for part in parts {
            checked.append(part?);
        }
        Ok(checked)
    })
}

fn check<'a>(
    lines: impl Iterator<Item = (&'a str, usize)>,
    title_lines: usize,
    plies: usize,
) -> Result<CheckedOpenings, BookError> {
    let (mut checked, mut opening) = (CheckedOpenings::default(), String::new());
    for (text, line) in lines {
        let text =
            text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{1a}'));
        if text.len() > MAX_LINE_BYTES {
            return Err(BookError::Line {
                line,
                cause: "it is longer than the limit of 64 KiB".into(),
            });
        } else if text.chars().all(|c| matches!(c, ',' | ' ' | '\t')) || is_comment(text) {
            continue;
        } else if line <= title_lines {
            checked.titles.record(line, Some(excerpt(text)));
        } else {
            as_fen(text, plies, &mut opening)
                .map_err(|error| BookError::Line { line, cause: error.to_string() })?;
            checked.add(line, &opening)?;
        }
    }
    Ok(checked)
}

/// Writes a line's position as a FEN, with any moves that follow it. Of EPD's operations, only
/// the counters matter.
fn as_fen(line: &str, plies: usize, fen: &mut String) -> Result<(), TwoPositions> {
    let line = line.strip_prefix("[FEN ").unwrap_or(line).trim_start_matches('"');
    let end = line.bytes().position(|byte| matches!(byte, b';' | b',' | b'"' | b'|' | b'#'));
    let (position, rest) = line.split_at(end.unwrap_or(line.len()));
    // An address of Lichess has underscores for spaces.
    let words = position.split(|c: char| c.is_whitespace() || c == '_');
    let mut words = words.filter(|word| !word.is_empty()).peekable();
    fen.clear();
    let fields = if words.peek() == Some(&"startpos") { 1 } else { 4 };
    words.by_ref().take(fields).for_each(|field| fen.extend([field, " "]));
    let is_counter =
        |word: &&str| *word != "-" && word.starts_with(|c: char| c.is_ascii_digit() || c == '-');
    let mut counters = [words.next_if(is_counter), words.next_if(is_counter)];

    let has_moves = words.next_if_eq(&"moves").is_some();
    if !has_moves && (words.peek().is_some() || !rest.is_empty()) {
        // Every other piece lies between quotes, where anything may stand.
        let unquoted = line.split('"').step_by(2).flat_map(|piece| piece.split([' ', '\t', ';']));
        let mut operations = unquoted.filter(|word| !word.is_empty()).skip(1);
        while let Some(word) = operations.next() {
            match word {
                "hmvc" => counters[0] = operations.next(),
                "fmvn" => counters[1] = operations.next(),
                _ if word.matches('/').count() == 7 => return Err(TwoPositions),
                _ => {}
            }
        }
    }
    if counters != [None; 2] {
        fen.extend([counters[0].unwrap_or("0"), " ", counters[1].unwrap_or("1"), " "]);
    }
    if has_moves {
        fen.push_str("moves ");
        words.take(plies).for_each(|word| fen.extend([word, " "]));
    }
    fen.pop();
    Ok(())
}
