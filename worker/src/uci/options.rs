//! The options that an engine declares, and the values that it is given.

use plyfleet_proto::closest;

const KEYWORDS: [&str; 6] = ["name", "type", "default", "min", "max", "var"];

/// Why an option cannot be set. Each message is written to follow the engine's name.
#[derive(Debug, thiserror::Error)]
pub(crate) enum OptionError {
    #[error("doesn't have option {name}{}", suggestion(.closest.as_deref()))]
    Unknown { name: String, closest: Option<String> },
    #[error("was given the invalid value `{value}` for option {name}, which takes {expected}")]
    BadValue { name: String, value: String, expected: ExpectedValue },
}

/// The values that an option takes.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ExpectedValue {
    #[error("true or false")]
    Boolean,
    #[error("a whole number from {min} to {max}")]
    Number { min: f64, max: f64 },
    #[error("a number from {min} to {max}")]
    Decimal { min: f64, max: f64 },
    #[error("one of {}", .0.join(", "))]
    Choice(Vec<String>),
}

fn suggestion(name: Option<&str>) -> String {
    name.map(|name| format!("; did you mean `{name}`?")).unwrap_or_default()
}

/// One `option` line.
#[derive(Clone, Debug, Default)]
pub(crate) struct DeclaredOption {
    pub(crate) name: String,
    pub(crate) kind: String,
    pub(crate) default: String,
    pub(crate) min: Option<f64>,
    pub(crate) max: Option<f64>,
    pub(crate) choices: Vec<String>,
}

impl DeclaredOption {
    /// Reads the words that follow `option`. Names and values may hold spaces.
    pub(crate) fn parse<'a>(words: impl Iterator<Item = &'a str>) -> Self {
        let mut fields: Vec<(&str, Vec<&str>)> = Vec::new();
        for word in words {
            let kind = fields.iter().find(|(keyword, _)| *keyword == "type");
            let kind = kind.and_then(|(_, kind)| kind.first().copied());
            match fields.last_mut() {
                // Only `type` ends a name, which may well be "Book max depth".
                Some(("name", name)) if word != "type" => name.push(word),
                // A value may be a word that is a keyword elsewhere.
                Some(("default", value)) if kind == Some("string") => value.push(word),
                Some(("default" | "var", value))
                    if kind == Some("combo")
                        && (value.is_empty() || !matches!(word, "var" | "default")) =>
                {
                    value.push(word)
                }
                _ if KEYWORDS.contains(&word) => fields.push((word, Vec::new())),
                Some((_, value)) => value.push(word),
                None => {}
            }
        }
        let mut option = Self::default();
        for (keyword, words) in fields {
            let value = words.join(" ");
            match keyword {
                "name" if option.name.is_empty() => option.name = value,
                "type" => option.kind = value,
                "default" => option.default = value,
                "min" => option.min = value.parse().ok(),
                "max" => option.max = value.parse().ok(),
                "var" => option.choices.push(value),
                _ => {}
            }
        }
        option
    }

    /// UCI's spins are whole numbers, but tuning builds declare others.
    pub(crate) fn has_fractions(&self) -> bool {
        self.default.contains('.')
            || [self.min, self.max].iter().flatten().any(|it| it.fract() != 0.0)
    }

    /// The line that gives the option this value, or else what it takes.
    fn command(&self, value: &str) -> Result<String, ExpectedValue> {
        let (min, max) = (self.min.unwrap_or(f64::NEG_INFINITY), self.max.unwrap_or(f64::INFINITY));
        let lower = value.to_lowercase();
        let value = match (self.kind.as_str(), lower.as_str()) {
            ("button", "true" | "") => return Ok(format!("setoption name {}\n", self.name)),
            ("button", "false") => return Ok(String::new()),
            ("check", "true" | "false") => &lower,
            ("check" | "button", _) => return Err(ExpectedValue::Boolean),
            ("spin", _) if self.has_fractions() => match value.parse() {
                Ok(number) if (min..=max).contains(&number) => value,
                _ => return Err(ExpectedValue::Decimal { min, max }),
            },
            ("spin", _) => match value.parse::<i64>() {
                Ok(number) if (min..=max).contains(&(number as f64)) => value,
                _ => return Err(ExpectedValue::Number { min, max }),
            },
            ("combo", _) => (self.choices.iter())
                .find(|choice| choice.to_lowercase() == lower)
                .ok_or_else(|| ExpectedValue::Choice(self.choices.clone()))?,
            // Other engines would take it for a file's name.
            (_, "") if self.default == "<empty>" => "<empty>",
            _ => value,
        };
        Ok(format!("setoption name {} value {value}\n", self.name))
    }
}

/// The declared option of this name, whatever its case.
pub(crate) fn find<'a>(declared: &'a [DeclaredOption], name: &str) -> Option<&'a DeclaredOption> {
    declared.iter().find(|option| option.name.eq_ignore_ascii_case(name))
}

/// The `setoption` line for a value, in the engine's own spelling, or why there is none.
pub(crate) fn command(
    declared: &[DeclaredOption],
    name: &str,
    value: &str,
) -> Result<String, OptionError> {
    let Some(option) = find(declared, name) else {
        let near = closest(name, declared.iter().map(|option| option.name.as_str()));
        return Err(OptionError::Unknown { name: name.into(), closest: near.map(String::from) });
    };
    option.command(value).map_err(|expected| OptionError::BadValue {
        name: option.name.clone(),
        value: value.into(),
        expected,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_checked_against_the_declaration() {
        let declared = [
            "name Hash type spin default 16 min 1 max 1024",
            "name Move Overhead type spin default 10 min 0 max 5000",
            "name Clear Hash type button",
            "name Use max depth type check default false",
            "name Style type combo default Solid var Solid var Very Risky",
            "name Path type string default <empty>",
            "name Net type string default nn.nnue",
            "name X type spin default 0.5 min 0.1 max 2",
            "name Level type combo default default var default var max var a min b",
        ]
        .map(|line| DeclaredOption::parse(line.split(' ')));
        for (name, value, expected) in [
            ("move overhead", "30", "Move Overhead value 30"),
            ("Clear Hash", "true", "Clear Hash"),
            ("use max depth", "True", "Use max depth value true"),
            ("Style", "very risky", "Style value Very Risky"),
            ("Path", "/a b", "Path value /a b"),
            ("Path", "", "Path value <empty>"),
            ("Net", "", "Net value "),
            ("X", "1.25", "X value 1.25"),
            ("Level", "default", "Level value default"),
            ("Level", "max", "Level value max"),
            ("Level", "a min b", "Level value a min b"),
        ] {
            assert_eq!(
                command(&declared, name, value).unwrap(),
                format!("setoption name {expected}\n")
            );
        }
        for (name, value, expected) in [
            ("Hsah", "16", "did you mean `Hash`?"),
            ("Hash", "-1", "from 1 to 1024"),
            ("Hash", "16MB", "from 1 to 1024"),
            ("X", "2.5", "from 0.1 to 2"),
            ("Use max depth", "1", "true or false"),
            ("Style", "Mad", "one of Solid, Very Risky"),
        ] {
            let error = command(&declared, name, value).unwrap_err().to_string();
            assert!(error.contains(expected), "{error}");
        }
    }
}
