//! Reads TOML with keys in any case, and names the line of each mistake.

use std::ops::Range;

use anyhow::{Result, anyhow};
use plyfleet_proto::closest;
use serde::de::DeserializeOwned;
use toml::{
    Spanned,
    de::{DeTable, DeValue, Deserializer},
};

pub(super) fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    let at = |span: Option<Range<usize>>, cause: &str| {
        let line = text[..span.map_or(0, |span| span.start)].matches('\n').count() + 1;
        anyhow!("line {line}: {cause}")
    };
    let mut table = DeTable::parse(text).map_err(|error| at(error.span(), error.message()))?;
    lower_keys(table.get_mut())
        .map_err(|key| at(Some(key.span()), &format!("`{key}` is there twice")))?;
    T::deserialize(Deserializer::from(table))
        .map_err(|error| at(error.span(), &with_suggestion(error.message())))
}

/// Drops a first line that is neither a setting, a table nor a comment. Every line keeps its number.
pub(super) fn without_title(text: &str) -> &str {
    match text.find('\n') {
        Some(end) if !text[..end].trim().is_empty() && !text[..end].contains(['=', '[', '#']) => {
            &text[end..]
        }
        _ => text,
    }
}

/// Serde quotes an unknown field, and then those that it knows.
fn with_suggestion(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    let unknown = quoted.next().filter(|_| message.starts_with("unknown field"));
    match unknown.and_then(|key| Some((key, closest(key, quoted)?))) {
        Some((key, near)) => format!("unknown key `{key}`; did you mean `{near}`?"),
        None => message.into(),
    }
}

/// Keys ignore case, as UCI options do anyway. The error is a key that is then there twice.
fn lower_keys(table: &mut DeTable) -> Result<(), Spanned<String>> {
    let mut entries = Vec::from_iter(std::mem::take(table));
    entries.sort_by_key(|(key, _)| key.span().start);
    for (key, mut value) in entries {
        match value.get_mut() {
            DeValue::Table(inner) => lower_keys(inner)?,
            DeValue::Array(items) => {
                for item in items.iter_mut() {
                    if let DeValue::Table(inner) = item.get_mut() {
                        lower_keys(inner)?;
                    }
                }
            }
            _ => {}
        }
        let lower = key.get_ref().to_lowercase();
        if table.insert(Spanned::new(key.span(), lower.clone().into()), value).is_some() {
            return Err(Spanned::new(key.span(), lower));
        }
    }
    Ok(())
}
