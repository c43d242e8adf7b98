//! A series as the pages, the badge, the CSV and the gauges read it, so that they all agree.

use super::view::{Problem, View, slug};
use crate::{
    report::{Details, StageReport, Statistics, SuiteReport, figures::elo},
    series::{History, Night},
};

pub(super) struct Series {
    pub(super) name: String,
    pub(super) history: History,
}

impl Series {
    async fn load(view: &View, name: String) -> Result<Self, Problem> {
        Ok(Self { history: view.store.history(&name, &view.holder).await?, name })
    }

    /// The series with this name or slug.
    pub(super) async fn find(view: &View, wanted: &str) -> Result<Self, Problem> {
        let mut names = view.store.series_names().await?.into_iter();
        let name = names.find(|name| name == wanted || slug(name) == wanted);
        let name =
            name.ok_or_else(|| Problem::not_found(format!("there is no series `{wanted}`")))?;
        Self::load(view, name).await
    }

    pub(super) async fn all(view: &View) -> Result<Vec<Self>, Problem> {
        let mut all = Vec::new();
        for name in view.store.series_names().await? {
            all.push(Self::load(view, name).await?);
        }
        Ok(all)
    }

    pub(super) fn newest(&self) -> Option<Night> {
        self.history.nights().next()
    }
}

impl Night {
    /// Its status, or what is worse than that status says.
    pub(super) fn verdict(&self) -> String {
        if !self.test.regressions.is_empty() {
            "regression".into()
        } else if self.elo() == Some(f64::NEG_INFINITY) {
            "every game lost".into()
        } else {
            self.run.status().word()
        }
    }

    /// The results of its last match, if it has played all its stages.
    pub(super) fn statistics(&self) -> Option<&Statistics> {
        Some(&self.test.last_match().filter(|_| self.test.is_complete())?.statistics)
    }

    /// Infinite if it lost or won every game.
    pub(super) fn elo(&self) -> Option<f64> {
        let statistics = self.statistics()?;
        statistics.estimates.elo.or(Some((statistics.score()? - 0.5) * f64::INFINITY))
    }

    /// Its Elo in a few words, with or without the interval.
    pub(super) fn elo_text(&self, with_interval: bool) -> Option<String> {
        Some(match self.elo()? {
            f64::NEG_INFINITY => "every game lost".into(),
            f64::INFINITY => "every game won".into(),
            _ if with_interval => self.statistics()?.elo_text(),
            value => elo(Some(value), None),
        })
    }

    /// The last suite that it began.
    pub(super) fn suite(&self) -> Option<(&StageReport, &SuiteReport)> {
        self.test.stages.iter().rev().find_map(|stage| match &stage.report {
            Details::Suite(suite) => Some((stage, suite)),
            _ => None,
        })
    }
}
