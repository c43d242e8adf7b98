//! A way in which a night is worse than those before it, and the commits that may have caused it.

use serde::{Deserialize, Serialize};

use super::TestReport;

/// One way in which a night is worse.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Regression {
    /// What has become worse.
    pub kind: RegressionKind,
    /// The last commit that is known to be good in this respect.
    pub since: Option<String>,
    /// In words.
    pub text: String,
}

/// What a regression is of.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RegressionKind {
    /// A stage has begun to fail.
    Stage,
    /// The Elo has fallen.
    Strength,
    /// The bench is slower.
    Speed,
}

impl Regression {
    #[doc(hidden)]
    pub fn new(kind: RegressionKind, since: Option<String>, text: String) -> Self {
        Self { kind, since, text }
    }
}

impl TestReport {
    #[doc(hidden)]
    pub fn set_regressions(&mut self, regressions: Vec<Regression>) {
        if let Some(widest) = regressions.first() {
            self.previous_commit = widest.since.clone();
        }
        self.regressions = regressions.iter().map(|it| it.text.clone()).collect();
        self.regression_details = regressions;
    }

    /// Its regressions, also if the stored report has only their words.
    pub fn regressions(&self) -> Vec<Regression> {
        if !self.regression_details.is_empty() {
            return self.regression_details.clone();
        }
        let from_words = |text: &String| {
            let kind = match text {
                _ if text.starts_with("its Elo") => RegressionKind::Strength,
                _ if text.starts_with("its bench") => RegressionKind::Speed,
                _ => RegressionKind::Stage,
            };
            Regression { kind, since: self.previous_commit.clone(), text: text.clone() }
        };
        self.regressions.iter().map(from_words).collect()
    }

    /// Such as `1a2b3c4d..5e6f7a8b`: the commits after `since`, up to the candidate.
    #[doc(hidden)]
    pub fn range(&self, since: Option<&str>) -> String {
        let candidate = self.candidate.short();
        match since {
            Some(since) if since == self.candidate.commit => candidate.into(),
            Some(since) => format!("{}..{candidate}", since.get(..8).unwrap_or("?")),
            None => format!("{candidate} or before"),
        }
    }

    /// Each regression as `RANGE: WHAT`.
    #[doc(hidden)]
    pub fn regression_lines(&self) -> Vec<String> {
        let line = |it: Regression| format!("{}: {}", self.range(it.since.as_deref()), it.text);
        self.regressions().into_iter().map(line).collect()
    }
}
