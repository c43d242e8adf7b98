//! The JSON form: entries `{"FEN": …, "Depths": {"1": 20, …}}`, in a list or one after another.
//! An entry may also be `{"fen": …, "depth": 1, "nodes": 20}`.
//!
//! In some files the key `"0"` holds depth 1. That is decided once for a file, by what most of its
//! entries say: a single entry can mislead, having one legal move or a wrong count.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::value::RawValue;

use super::{Case, LineError, Suite, SuiteError, excerpt, parse_depth, read_count};

/// Reads the JSON that starts after `title_lines`.
pub(super) fn parse(text: &str, title_lines: usize) -> Result<Suite, SuiteError> {
    let is_comment =
        |line: &str| ["#", "//"].iter().any(|mark| line.trim_start().starts_with(mark));
    let lines = text.lines().enumerate();
    let kept =
        lines.map(|(index, line)| if index < title_lines || is_comment(line) { "" } else { line });
    let mut text: String = kept.flat_map(|line| [line, "\n"]).collect();
    text.pop();

    let mut entries = Vec::new();
    for value in serde_json::Deserializer::from_str(&text).into_iter::<&RawValue>() {
        let value = value.map_err(|error| {
            let place = format!(" at line {} column {}", error.line(), error.column());
            let cause = error.to_string().replace(&place, "");
            LineError::BrokenJson { column: error.column(), cause }.at(error.line())
        })?;
        entries.extend(serde_json::from_str(value.get()).unwrap_or_else(|_| vec![value]));
    }

    let mut suite = Suite::default();
    let (mut line, mut counted_to) = (1, 0);
    for entry in entries {
        let start = entry.get().as_ptr().addr() - text.as_ptr().addr();
        let before = &text[counted_to..start];
        // The FEN's own line is the one to show.
        let to_fen = entry.get().split('/').next().filter(|_| entry.get().contains('/'));
        (line, counted_to) = (line + before.matches('\n').count(), start);
        let line = line + to_fen.unwrap_or_default().matches('\n').count();
        read_entry(entry)
            .and_then(|(fen, counts)| suite.add(line, &fen, counts))
            .map_err(|error| error.at(line))?;
    }
    let votes: Vec<_> = suite.cases.iter().filter_map(is_zero_based).collect();
    if 2 * votes.iter().filter(|&&vote| vote).count() > votes.len() {
        let counts = suite.cases.iter_mut().flat_map(|case| &mut case.counts);
        counts.for_each(|(depth, _)| *depth += 1);
    }
    Ok(suite)
}

fn is_zero_based(case: &Case) -> Option<bool> {
    let moves = u128::from(case.board.count_legal_moves());
    match case.counts[..] {
        [(0, 1), (1, second), ..] => Some(second != moves && moves == 1),
        [(0, first), ..] => Some(first != 1),
        _ => None,
    }
}

fn read_entry(entry: &RawValue) -> Result<(String, Vec<(u32, u128)>), LineError> {
    let Fields(fields) =
        serde_json::from_str(entry.get()).map_err(|_| LineError::NoEntry(excerpt(entry.get())))?;
    let field = |name: &'static str| {
        let mut found = fields.iter().filter(|(key, _)| key.trim().eq_ignore_ascii_case(name));
        match (found.next(), found.next()) {
            (Some((_, value)), None) => Ok(*value),
            (None, _) => Err(LineError::MissingField(name)),
            _ => Err(LineError::RepeatedField(name)),
        }
    };
    let fen = serde_json::from_str(field("FEN")?.get()).map_err(|_| LineError::FenNotString)?;
    let depths = match (field("Depths"), field("depth"), field("nodes")) {
        (Err(LineError::MissingField(_)), Ok(depth), Ok(nodes)) => {
            vec![(depth.get().trim_matches('"').to_owned(), nodes)]
        }
        (depths, ..) => {
            serde_json::from_str::<Fields>(depths?.get()).map_err(|_| LineError::DepthsNotObject)?.0
        }
    };
    let read_field = |(key, value): (String, &RawValue)| {
        let depth = parse_depth(&key).ok_or_else(|| LineError::BadKey(excerpt(&key)))?;
        let text = serde_json::from_str(value.get()).unwrap_or_else(|_| value.get().to_owned());
        Ok((depth, read_count(&text).map_err(|cause| LineError::BadValue { key, cause })?))
    };
    Ok((fen, depths.into_iter().map(read_field).collect::<Result<_, LineError>>()?))
}

/// An object's fields, repeats included, with their values as text so that no count is rounded.
struct Fields<'a>(Vec<(String, &'a RawValue)>);

impl<'de> Deserialize<'de> for Fields<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Fields<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(field) = map.next_entry()? {
            self.0.push(field);
        }
        Ok(self)
    }
}
