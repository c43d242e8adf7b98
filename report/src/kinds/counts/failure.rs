//! A count that is not the expected one.

use std::fmt;

use plyfleet_proto::v1::RunStatus;
use quick_junit::TestCase;
use serde::{Deserialize, Serialize};

use super::{Cause, Nodes};
use crate::junit;

/// A count that differs.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SuiteFailure {
    /// The position, as the suite gives it.
    pub fen: String,
    /// The depth of the count.
    pub depth: u32,
    /// The suite's count.
    pub expected: Nodes,
    /// What was counted; `None` if the engine broke down.
    pub found: Option<Nodes>,
    /// Where an outside engine goes wrong; `None` if plyfleet counts as it does.
    pub cause: Option<Cause>,
    /// The name of the suite's file; empty for a perft run.
    pub file: String,
    /// The position's line in it.
    pub line: usize,
}

impl SuiteFailure {
    /// What to make of the expected count of an outside engine's failure, if it is in doubt.
    pub(crate) fn doubt(&self) -> Option<&'static str> {
        (self.cause.is_some() && self.found == Some(self.expected))
            .then_some("plyfleet counts otherwise, so the expected count is wrong too")
    }

    pub(crate) fn junit_case(&self, class: &str) -> TestCase {
        let (name, cause) = (format!("{} depth {}", self.place(), self.depth), self.cause.as_ref());
        let message = cause.map_or("a wrong count".into(), Cause::headline);
        let text = format!("{self}{}", cause.map(ToString::to_string).unwrap_or_default());
        junit::case(class, &name, Some(RunStatus::Failed), &message, &text)
    }

    /// Its file and line, such as `standard.epd:7`.
    pub(crate) fn place(&self) -> String {
        if self.file.is_empty() { "perft".into() } else { format!("{}:{}", self.file, self.line) }
    }
}

impl fmt::Display for SuiteFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { fen, depth, expected, .. } = self;
        let found = self.found.map_or("nothing".into(), String::from);
        writeln!(f, "FAILED {}: {fen}", self.place())?;
        writeln!(f, "  depth {depth}: expected {expected}, found {found}")?;
        self.doubt().iter().try_for_each(|doubt| writeln!(f, "  {doubt}"))
    }
}

/// Writes failures, those of one cause together: the simplest in full, and a few others by name.
pub(crate) fn write_failures(f: &mut fmt::Formatter<'_>, failures: &[SuiteFailure]) -> fmt::Result {
    let mut groups = Vec::<(String, Vec<_>)>::new();
    for failure in failures {
        let Some(cause) = &failure.cause else {
            write!(f, "{failure}")?;
            continue;
        };
        let headline = cause.headline();
        match groups.iter_mut().find(|(known, _)| *known == headline) {
            Some((_, group)) => group.push((failure, cause)),
            None => groups.push((headline, vec![(failure, cause)])),
        }
    }
    for (headline, mut group) in groups {
        group.sort_by_key(|(_, cause)| {
            (cause.moves.len(), cause.fen.matches(char::is_alphabetic).count())
        });
        let (first, cause) = group[0];
        writeln!(f, "== {headline} ==\n{first}{cause}")?;
        if group.len() > 1 {
            let places: Vec<_> =
                group[1..].iter().take(5).map(|(other, _)| other.place()).collect();
            writeln!(
                f,
                "  {} more fail like this, such as {}\n",
                group.len() - 1,
                places.join(", ")
            )?;
        }
    }
    Ok(())
}
