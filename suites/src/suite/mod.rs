//! Perft suites: positions with their known counts, as JSON, as EPD or as rows of a table.

mod blocks;
mod error;
mod json;
mod lines;
#[cfg(test)]
mod tests;

use plyfleet_engine::{Board, Fen, perft::MAX_DEPTH};

use crate::text::excerpt;
use error::{CountError, LineError};

/// The bundled suite, as JSON.
pub const BUNDLED: &str = include_str!("../../data/perft.json");

/// [`BUNDLED`], of which each crate that names the constant would hold a copy.
#[doc(hidden)]
pub static BUNDLED_ONCE: &str = BUNDLED;

/// What reports call it.
pub const BUNDLED_NAME: &str = "the bundled suite";

/// A suite in which at least one position has a count.
///
/// ```
/// use plyfleet_suites::suite::Suite;
///
/// let suite = Suite::parse("4k3/8/8/8/8/8/8/4K2R w K - ;D1 15 ;D2 66")?;
/// assert_eq!(suite.cases[0].counts, [(1, 15), (2, 66)]);
/// # Ok::<(), plyfleet_suites::suite::SuiteError>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Suite {
    /// Its positions, in order.
    pub cases: Vec<Case>,
    /// What was passed over, each with its line.
    pub warnings: Vec<String>,
}

/// A position and its counts.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Case {
    /// The position.
    pub board: Board,
    /// The same, as the file has it.
    pub fen: String,
    /// Its line in the file, from 1.
    pub line: usize,
    /// Depths and their counts, shallowest first.
    pub counts: Vec<(u32, u128)>,
}

/// Why a text is no suite.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SuiteError {
    /// One place in it is wrong.
    #[error("line {line}: {cause}")]
    Line {
        /// From 1.
        line: usize,
        /// What is wrong there.
        cause: String,
    },
    /// It has nothing to check.
    #[error("it has no counts to check; expected JSON, `FEN ;D1 20 ;D2 400` or `FEN,20,400`")]
    NoCounts,
}

impl Suite {
    /// Reads a suite in any of its forms, which the text itself tells apart.
    pub fn parse(text: &str) -> Result<Self, SuiteError> {
        // Old Macs end lines with a carriage return alone.
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let is_json = |line: &str| {
            let rest = line.trim_start_matches(['[', ' ', '\t']);
            rest.starts_with('{') || rest.trim().is_empty() && line.contains('[')
        };
        let suite = match text.split_inclusive('\n').position(is_json) {
            Some(first) if !text.lines().take(first).any(lines::has_board) => {
                json::parse(&text, first)?
            }
            _ if blocks::is_form_of(&text) => blocks::parse(&text)?,
            _ => lines::parse(&text)?,
        };
        if suite.cases.is_empty() { Err(SuiteError::NoCounts) } else { Ok(suite) }
    }

    fn add(
        &mut self,
        line: usize,
        fen: &str,
        mut counts: Vec<(u32, u128)>,
    ) -> Result<(), LineError> {
        let fen = fen.split_whitespace().collect::<Vec<_>>().join(" ");
        let parsed: Fen =
            fen.parse().map_err(|cause| LineError::BadFen { fen: excerpt(&fen), cause })?;
        self.warnings
            .extend(parsed.warnings.iter().map(|warning| format!("line {line}: {warning}")));
        counts.sort_unstable();
        counts.dedup();
        if let Some(twice) = counts.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(LineError::ConflictingCounts(twice[0].0));
        }
        if let Some((depth, _)) = counts.last().filter(|(depth, _)| *depth > MAX_DEPTH) {
            return Err(LineError::TooDeep(*depth));
        }
        if counts.is_empty() {
            self.warnings.push(format!("line {line}: the position has no counts"));
        } else {
            self.cases.push(Case { board: parsed.board, fen, line, counts });
        }
        Ok(())
    }
}

/// Reads a node count, which may have thousands separators: `8902`, `8,902`, `8 902`, `8.902`.
pub fn parse_count(text: &str) -> Result<u128, String> {
    read_count(text).map_err(|error| error.to_string())
}

fn read_count(text: &str) -> Result<u128, CountError> {
    let text = text.trim().trim_matches('"').trim();
    // A spreadsheet may write a whole number as `8902.0`.
    let whole = text.strip_suffix(".0").or(text.strip_suffix(".00")).unwrap_or(text);
    let groups: Vec<_> = whole.split(|c: char| ",._'’".contains(c) || c.is_whitespace()).collect();
    let is_grouped = groups.len() == 1
        || groups[0].len() <= 3 && groups[1..].iter().all(|group| group.len() == 3);
    let digits = groups.concat();
    if groups[0].is_empty() || !is_grouped || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        let is_rounded = text.contains(['e', 'E']) && text.parse::<f64>().is_ok();
        let error = if is_rounded { CountError::Rounded } else { CountError::NotWhole };
        return Err(error(excerpt(text)));
    }
    digits.parse().map_err(|_| CountError::TooLarge(excerpt(text)))
}

/// The depth in a label such as `3`, `D3`, `depth 3` or `perft(3)`.
fn parse_depth(label: &str) -> Option<u32> {
    let label = label.trim().to_lowercase();
    let number = ["depth", "perft", "d"].iter().find_map(|word| label.strip_prefix(word));
    number
        .unwrap_or(&label)
        .trim_matches([' ', '_', '(', ')', ':'])
        .parse::<u8>()
        .ok()
        .map(u32::from)
}
