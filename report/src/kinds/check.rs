//! The report of a check of an engine's UCI.

use std::fmt;

use plyfleet_proto::v1::RunStatus;
use quick_junit::TestCase;
use serde::{Deserialize, Serialize};

use super::Findings;
use crate::{
    figures::counted,
    html::{
        Html, Links, join,
        parts::{card, collapsible, copyable, remark, tile, tiles},
    },
    junit,
};

/// What is wrong with the way in which an engine speaks UCI.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct CheckReport {
    /// The name that it gives itself, or else the one that it was given.
    pub engine: String,
    /// The trials that were made.
    pub trials: Vec<String>,
    /// What they found.
    pub findings: Vec<CheckFinding>,
    /// Its options that take a number.
    pub spins: Vec<Spin>,
}

/// One thing that an engine does wrong.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CheckFinding {
    /// Such as `stop_ignored`.
    pub kind: String,
    /// How bad it is.
    pub severity: Severity,
    /// In words.
    pub detail: String,
    /// The lines to (`>`) and from (`<`) the engine that show it.
    pub lines: Vec<String>,
}

/// How bad a finding is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Severity {
    /// It loses games, or hangs the program that drives the engine.
    Error,
    /// It breaks the protocol or a custom, but games can be played.
    #[default]
    Warning,
}

/// An option that takes a number.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Spin {
    pub name: String,
    pub integer: bool,
    pub default: f64,
    pub min: f64,
    pub max: f64,
}

impl CheckReport {
    /// How many findings are so bad.
    pub fn count(&self, severity: Severity) -> u64 {
        self.findings.iter().filter(|finding| finding.severity == severity).count() as u64
    }
}

impl CheckFinding {
    fn summary(&self) -> String {
        let severity = if self.severity == Severity::Error { "Error" } else { "Warning" };
        format!("{severity} ({}): {}", self.kind, self.detail)
    }
}

impl fmt::Display for CheckReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for finding in &self.findings {
            writeln!(f, "{}", finding.summary())?;
            finding.lines.iter().try_for_each(|line| writeln!(f, "    {line}"))?;
            writeln!(f)?;
        }
        writeln!(f, "Tried: {}", self.trials.join(", "))?;
        writeln!(f, "{}: {}", self.engine, self.headline().join(", "))
    }
}

impl Findings for CheckReport {
    fn headline(&self) -> Vec<String> {
        vec![
            counted(self.count(Severity::Error), "error"),
            counted(self.count(Severity::Warning), "warning"),
        ]
    }

    fn html(&self, _: Links) -> Html {
        let finding = |it: &CheckFinding| {
            collapsible(
                html!("{}", it.summary()),
                copyable(&it.lines.join("\n")),
                it.severity == Severity::Error,
            )
        };
        join([
            tiles([
                tile("Errors", self.count(Severity::Error), &self.engine),
                tile("Warnings", self.count(Severity::Warning), ""),
            ]),
            card("Findings", join(self.findings.iter().map(finding))),
            remark(format!("Tried: {}", self.trials.join(", "))),
        ])
    }

    fn junit_cases(&self, class: &str) -> Vec<TestCase> {
        let case = |it: &CheckFinding| {
            junit::case(class, &it.kind, Some(RunStatus::Failed), &it.detail, &it.lines.join("\n"))
        };
        self.findings.iter().filter(|it| it.severity == Severity::Error).map(case).collect()
    }
}
