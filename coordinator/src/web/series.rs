//! Finding a series and its nights.

use super::view::{Problem, View, slug};
use crate::series::{History, Night};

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
