//! A run's findings in one line, for lists and summaries.

use plyfleet_proto::v1::RunStatus;

use super::{
    Details, Report, StageReport,
    figures::{counted, grouped},
};

impl Details {
    /// The stages that have begun, if it is a run that has stages.
    pub(crate) fn stages(&self) -> &[StageReport] {
        match self {
            Self::Test(test) => &test.stages,
            Self::Bisect(bisect) => &bisect.stages,
            _ => &[],
        }
    }

    pub(crate) fn headline(&self) -> String {
        let parts = match self {
            Self::Perft(perft) => return perft.headline().join(", "),
            Self::Suite(suite) => return suite.headline().join(", "),
            Self::Match(games) => {
                let (whose, statistics) = match games.standings.first() {
                    Some(leader) => (format!("{} leads with ", leader.name), &leader.statistics),
                    None => (String::new(), &games.statistics),
                };
                vec![
                    statistics
                        .estimates
                        .elo
                        .map(|_| format!("{whose}{} Elo", statistics.elo_text())),
                    statistics.sprt.map(|sprt| format!("LLR {:.2}", sprt.llr)),
                    Some(counted(games.total_games(), "game")),
                    (games.repeated_games > 0)
                        .then(|| format!("{} replayed", grouped(games.repeated_games))),
                ]
            }
            Self::Tune(tune) => vec![Some(format!("{} of {} pairs", tune.pairs, tune.rounds))],
            Self::Build(build) => vec![
                build.bench.map(|nodes| format!("bench {nodes}")),
                build.speed.map(|speed| format!("speed {speed}")),
            ],
            Self::Test(test) if !test.regressions.is_empty() => {
                vec![Some(format!("regression in {}", test.regression_lines().join("; in ")))]
            }
            Self::Bisect(bisect) => vec![Some(match &bisect.first_bad {
                Some(culprit) => format!("first bad commit: {culprit}"),
                None => format!("{} commits are suspect", bisect.suspects),
            })],
            other => vec![other.stages().last().map(|stage| match stage.report.headline() {
                headline if headline.is_empty() => format!("{} {}", stage.name, stage.status),
                headline => format!("{}: {headline}", stage.name),
            })],
        };
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

impl Report {
    /// What it has found, or else why it has found nothing.
    pub(crate) fn headline(&self) -> String {
        let is_telling = self.run.status() == RunStatus::Error || self.run.status().is_active();
        let cause =
            self.run.cause.lines().next().map(|line| line.chars().take(200).collect::<String>());
        let found = self.details.as_ref().map(Details::headline).filter(|found| !found.is_empty());
        if is_telling { cause.or(found) } else { found.or(cause) }.unwrap_or_default()
    }

    /// Its labels as `KEY=VALUE`, in order.
    pub(crate) fn labels(&self) -> Vec<String> {
        let mut labels: Vec<_> =
            self.run.labels.iter().map(|(key, value)| format!("{key}={value}")).collect();
        labels.sort();
        labels
    }
}
