//! The report of the stage that builds and benches a commit.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Findings, Revision};
use crate::{
    Speed,
    html::{Html, Links, parts::log},
};

/// A build and bench.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct BuildReport {
    /// The candidate, as the worker found it.
    #[serde(flatten)]
    pub revision: Revision,
    /// The nodes of the candidate's bench, if it has one.
    pub bench: Option<u64>,
    /// Those of the base's.
    pub base_bench: Option<u64>,
    /// Its speed beside the base's.
    pub speed: Option<Speed>,
    /// Why it failed, with the log.
    pub failure: Option<String>,
}

impl Findings for BuildReport {
    fn headline(&self) -> Vec<String> {
        let bench = self.bench.map(|nodes| format!("bench {nodes}"));
        bench.into_iter().chain(self.speed.map(|speed| format!("speed {speed}"))).collect()
    }

    fn html(&self, _: Links) -> Html {
        log(&self.to_string())
    }
}

impl fmt::Display for BuildReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.failure.iter().try_for_each(|failure| writeln!(f, "{failure}"))
    }
}
