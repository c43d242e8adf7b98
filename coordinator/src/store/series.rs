//! The runs of a series.

use sqlx::Row;

use super::{
    Holder, Result, Store, decode,
    runs::{read_run, select_runs},
    storable,
};
use crate::series::History;

/// How many of a series' latest runs make its history.
const MAX_RUNS: i64 = 1000;

impl Store {
    pub(crate) async fn series_names(&self) -> Result<Vec<String>> {
        self.column(self.sql("SELECT DISTINCT series FROM runs WHERE series > '' ORDER BY series"))
            .await
    }

    /// A series' nights. A frequent schedule skips many runs, which would crowd them out.
    pub(crate) async fn history(&self, series: &str, viewer: &Holder) -> Result<History> {
        self.history_without("done", series, viewer).await
    }

    /// A series' nights, and the runs that were skipped.
    pub(crate) async fn whole_history(&self, series: &str, viewer: &Holder) -> Result<History> {
        self.history_without("", series, viewer).await
    }

    async fn history_without(
        &self,
        status: &str,
        series: &str,
        viewer: &Holder,
    ) -> Result<History> {
        let select = self.sql(select_runs!(
            "details",
            "WHERE series = $2 AND status <> $3 ORDER BY id DESC LIMIT $4"
        ));
        let select = select.bind(&viewer.name).bind(storable(series)).bind(status).bind(MAX_RUNS);
        let rows = select.fetch_all(&self.readers).await?;
        let runs = rows.iter().rev().map(|row| Ok((read_run(row)?, decode(row.try_get("spec")?)?)));
        Ok(History::new(runs.collect::<Result<Vec<_>>>()?))
    }

    /// Whether any run of a series is queued or running.
    pub(crate) async fn is_series_active(&self, series: &str, viewer: &Holder) -> Result<bool> {
        let select = self.sql(select_runs!(
            "''",
            "WHERE series = $2 AND status IN ('queued', 'running') LIMIT 1"
        ));
        let select = select.bind(&viewer.name).bind(storable(series));
        Ok(select.fetch_optional(&self.readers).await?.is_some())
    }
}
