//! A way in which a night is worse than those before it, and the commits that may have caused it.

use serde::{Deserialize, Serialize};

use super::TestReport;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Regression {
    pub(crate) kind: RegressionKind,
    /// The last commit that is known to be good in this respect.
    pub(crate) since: Option<String>,
    pub(crate) text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum RegressionKind {
    /// A stage has begun to fail.
    Stage,
    Strength,
    Speed,
}

impl TestReport {
    pub(crate) fn set_regressions(&mut self, regressions: Vec<Regression>) {
        if let Some(widest) = regressions.first() {
            self.previous_commit = widest.since.clone();
        }
        self.regressions = regressions.iter().map(|it| it.text.clone()).collect();
        self.regression_details = regressions;
    }

    /// Its regressions, also if the stored report has only their words.
    pub(crate) fn regressions(&self) -> Vec<Regression> {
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
    pub(crate) fn range(&self, since: Option<&str>) -> String {
        let candidate = self.candidate.short();
        match since {
            Some(since) if since == self.candidate.commit => candidate.into(),
            Some(since) => format!("{}..{candidate}", since.get(..8).unwrap_or("?")),
            None => format!("{candidate} or before"),
        }
    }

    /// Each regression as `RANGE: WHAT`.
    pub(crate) fn regression_lines(&self) -> Vec<String> {
        let line = |it: Regression| format!("{}: {}", self.range(it.since.as_deref()), it.text);
        self.regressions().into_iter().map(line).collect()
    }
}
