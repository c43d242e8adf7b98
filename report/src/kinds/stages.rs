//! What the reports of `test` and `bisect` share: commits, and a report for each stage.

use std::fmt;

use plyfleet_proto::v1::{GitProgram, RunStatus};
use serde::{Deserialize, Serialize};

use super::Details;
use crate::html::{
    GameSource, Html, Links, join,
    parts::{code, collapsible, remark, short, status, tile},
    when,
};

/// A commit.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Revision {
    /// Its full hash; empty until a schedule's branch has been looked up.
    pub commit: String,
    /// The first line of its message.
    pub subject: String,
    /// The network that it is built with, if one is named. One from outside the commit has its hash.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub net: Option<String>,
}

/// One stage, finished or not.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StageReport {
    /// Such as `build`, `perft` or `stc`.
    pub name: String,
    /// The commit that it tests, in a bisection.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub commit: String,
    /// How it has ended; until then, the status of its run.
    #[serde(with = "crate::status_word")]
    pub status: RunStatus,
    /// Why it has ended without a verdict, or has failed without one.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub cause: String,
    /// What it found, as the report of a run of its kind.
    pub report: Details,
}

impl Revision {
    pub(super) fn tile(&self, name: &str) -> Html {
        tile(name, self.short(), self.description())
    }

    fn description(&self) -> String {
        let net = self.net.as_ref().map(|net| format!(", with the network {net}"));
        format!("{}{}", self.subject, net.unwrap_or_default())
    }

    /// The first eight digits of its hash.
    pub fn short(&self) -> &str {
        self.commit.get(..8).unwrap_or("?")
    }

    #[doc(hidden)]
    pub fn new(commit: &str, subject: &str) -> Self {
        Self { commit: commit.to_owned(), subject: plain_line(subject, 200), net: None }
    }
}

pub(super) fn plain_line(text: &str, most_chars: usize) -> String {
    text.chars().take(most_chars).map(|c| if c.is_control() { ' ' } else { c }).collect()
}

impl From<&GitProgram> for Revision {
    fn from(git: &GitProgram) -> Self {
        let name = plain_line(git.net_name.rsplit(['/', '\\']).next().unwrap_or_default(), 200);
        let hash =
            git.net.get(..8).map(|hash| format!(" ({})", plain_line(hash, 8))).unwrap_or_default();
        let net = (!name.is_empty()).then(|| name + &hash);
        Self { net, ..Self::new(&git.commit, &git.subject) }
    }
}

impl fmt::Display for Revision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.short(), self.description())
    }
}

impl StageReport {
    /// The name of the stage that builds and benches a commit, before any other.
    pub const BUILD: &str = "build";

    #[doc(hidden)]
    pub fn new(name: &str, commit: &str, status: RunStatus, cause: &str, report: Details) -> Self {
        Self { name: name.into(), commit: commit.into(), status, cause: cause.into(), report }
    }

    /// Whether it has ended without a fault.
    pub fn is_good(&self) -> bool {
        self.status.is_good()
    }

    /// Its status, with the cause if there is one.
    pub fn outcome(&self) -> String {
        match self.cause.as_str() {
            "" => self.status.word(),
            cause => format!("{}: {cause}", self.status.word()),
        }
    }
}

/// The stage at `open`, or else the last, is unfolded.
pub(super) fn list(stages: &[StageReport], open: Option<usize>, links: Links) -> Html {
    let open = open.or(stages.len().checked_sub(1));
    join(stages.iter().zip(0..).map(|(stage, place)| {
        let commit = when(!stage.commit.is_empty(), || code(short(&stage.commit)));
        let summary = html!(
            "{} <b>{}</b> {} {}",
            status(&stage.status.word()),
            stage.name,
            commit,
            stage.report.headline()
        );
        let games = links.games.map(|source| GameSource { stage: Some(place), ..source });
        let cause = when(!stage.cause.is_empty(), || remark(&stage.cause));
        let body = join([cause, stage.report.findings().html(Links { games, ..links })]);
        match body.is_empty() {
            true => html!(r#"<p class="later">{}</p>"#, summary),
            false => collapsible(summary, body, open == Some(place as usize)),
        }
    }))
}
