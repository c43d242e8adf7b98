//! Lists of `KEY=VALUE` words, in which engines, books and tests are described.

use std::{str::FromStr, time::Duration};

/// No time on a command line may exceed a year, so that sums of times cannot overflow.
const MAX_SECONDS: f64 = 366.0 * 86_400.0;

/// A word that cannot be used, and why.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct KeyError(pub(crate) String);

/// One `KEY=VALUE` word.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Setting<'a> {
    /// What stands before the first `=`.
    pub key: &'a str,
    /// What follows it.
    pub value: &'a str,
}

impl<'a> Setting<'a> {
    /// Splits a word. Control characters are refused: a value must stay on its line of UCI or PGN.
    pub fn parse(word: &'a str) -> Result<Self, KeyError> {
        if word.contains(char::is_control) {
            return Err(KeyError(format!("`{}` holds a control character", word.escape_debug())));
        }
        match word.split_once('=') {
            Some((key, value)) => Ok(Self { key: key.trim(), value: value.trim() }),
            None => Err(KeyError(format!("`{word}` is not of the form KEY=VALUE"))),
        }
    }

    /// An error that names this word.
    pub fn refuse(&self, reason: impl std::fmt::Display) -> KeyError {
        KeyError(format!("`{}={}`: {reason}", self.key, self.value))
    }

    /// The error for a key that is none of `known`.
    pub fn unknown(&self, known: &[&str]) -> KeyError {
        let pattern = self.key.split_once('.').map(|(head, _)| format!("{head}.NAME"));
        let hint = match closest(pattern.as_deref().unwrap_or(self.key), known.iter().copied()) {
            Some(key) => format!("did you mean `{key}`?"),
            None => format!("the keys are {}", known.join(", ")),
        };
        KeyError(format!("unknown key `{}`; {hint}", self.key))
    }

    /// The value, which must not be empty.
    pub fn text(&self) -> Result<&'a str, KeyError> {
        Some(self.value).filter(|value| !value.is_empty()).ok_or_else(|| self.refuse("no value"))
    }

    /// The value as a whole number.
    pub fn whole<T: TryFrom<u64>>(&self) -> Result<T, KeyError> {
        let number = self.parsed::<u64>("a whole number, 0 or more")?;
        number.try_into().map_err(|_| self.refuse("the number is too large"))
    }

    /// The value as a whole number above zero.
    pub fn positive<T: TryFrom<u64>>(&self) -> Result<T, KeyError> {
        self.parsed::<std::num::NonZeroU64>("a whole number, 1 or more")?;
        self.whole()
    }

    /// The value as a decimal number.
    pub fn decimal(&self) -> Result<f64, KeyError> {
        self.parsed("a number, with a point for decimals")
    }

    /// The value as a time above zero: seconds, or a number with `ms`, `s`, `m` or `h`.
    pub fn duration(&self) -> Result<Duration, KeyError> {
        let units = [("ms", 0.001), ("s", 1.0), ("m", 60.0), ("h", 3600.0), ("", 1.0)];
        let with_unit = |(unit, scale)| milliseconds(self.value.strip_suffix(unit)?, scale);
        let time = units.into_iter().find_map(with_unit).filter(|&ms| ms > 0);
        time.map(Duration::from_millis)
            .ok_or_else(|| self.refuse("expected seconds, from 0.001 up to a year"))
    }

    /// The value as a switch.
    pub fn switch(&self) -> Result<bool, KeyError> {
        self.choice(&[("true", true), ("false", false), ("on", true), ("off", false)])
    }

    /// The value, which must be a regular expression.
    pub fn pattern(&self) -> Result<&'a str, KeyError> {
        let pattern = self.text()?;
        let checked = regex_lite::Regex::new(&pattern.replace("{depth}", "1"));
        checked.map(|_| pattern).map_err(|cause| self.refuse(cause))
    }

    /// What the value stands for, among named choices. Case is ignored.
    pub fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T, KeyError> {
        let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(self.value));
        chosen.map(|&(_, choice)| choice).ok_or_else(|| {
            let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
            self.refuse(format_args!("expected one of {}", names.join(", ")))
        })
    }

    fn parsed<T: FromStr>(&self, expected: &str) -> Result<T, KeyError> {
        self.value.parse().map_err(|_| self.refuse(format_args!("expected {expected}")))
    }
}

/// The known name that `name` is most likely a slip for, if any is near.
pub fn closest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let distances =
        known.into_iter().map(|known| (strsim::osa_distance(&name, &known.to_lowercase()), known));
    let near = |&(distance, _): &(usize, _)| distance <= (name.chars().count() / 3).max(1);
    distances.filter(near).min_by_key(|&(distance, _)| distance).map(|(_, known)| known)
}

/// A decimal number of units of `scale` seconds, cut to whole milliseconds.
pub(crate) fn milliseconds(number: &str, scale: f64) -> Option<u64> {
    let seconds = number.parse::<f64>().ok()? * scale;
    // Without the nudge, 1.001 s would be cut to 1000 ms.
    (0.0..=MAX_SECONDS).contains(&seconds).then_some((seconds * 1000.0 + 1e-6) as u64)
}
