//! The report of a bisection.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Findings, Revision, StageReport, stages};
use crate::{
    figures::counted,
    html::{
        Html, Links, join,
        parts::{card, tile, tiles},
    },
};

/// The search for a first bad commit.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BisectReport {
    /// The first bad commit, once it is found.
    pub first_bad: Option<Revision>,
    /// How many commits it may still be.
    pub suspects: u64,
    /// The stage that the bad commit fails, once that is known.
    pub criterion: Option<String>,
    /// Every stage so far, of every commit.
    pub stages: Vec<StageReport>,
}

/// Its failing stages are how it finds its answer, so they are no JUnit cases.
impl Findings for BisectReport {
    fn headline(&self) -> Vec<String> {
        vec![match &self.first_bad {
            Some(culprit) => format!("first bad commit: {culprit}"),
            None => format!("{} still suspect", counted(self.suspects, "commit")),
        }]
    }

    fn html(&self, links: Links) -> Html {
        let result = match &self.first_bad {
            Some(culprit) => culprit.tile("First bad commit"),
            None => tile("Suspects", self.suspects, "commits"),
        };
        let criterion = self.criterion.iter().map(|stage| tile("Failing stage", stage, ""));
        let evidence = (self.first_bad.as_ref())
            .and_then(|culprit| self.stages.iter().rposition(|it| it.commit == culprit.commit));
        let stages = stages::list(&self.stages, evidence, links);
        join([tiles([result, join(criterion)]), card("Stages", stages)])
    }

    fn stages(&self) -> &[StageReport] {
        &self.stages
    }
}

impl fmt::Display for BisectReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_telling =
            |stage: &&StageReport| !stage.is_good() || stage.name != StageReport::BUILD;
        for stage in self.stages.iter().filter(is_telling) {
            writeln!(
                f,
                "{} {:8} {}",
                stage.commit.get(..8).unwrap_or("?"),
                stage.name,
                stage.outcome()
            )?;
        }
        let Some(culprit) = &self.first_bad else {
            return writeln!(f, "\nStill suspect: {}", counted(self.suspects, "commit"));
        };
        let evidence = self.stages.iter().rfind(|stage| stage.commit == culprit.commit);
        evidence.iter().try_for_each(|stage| write!(f, "\n{}", stage.report))?;
        writeln!(f, "\nThe first bad commit is {} {}", culprit.commit, culprit.subject)
    }
}
