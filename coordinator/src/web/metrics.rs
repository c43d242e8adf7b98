//! The state of the fleet in Prometheus's text format. All of it is read from the store, so any
//! coordinator of a cluster gives the same answer.

use std::fmt::Write;

use axum::{http::header::CONTENT_TYPE, response::IntoResponse};

use super::{
    pages::workers::Fleet,
    series::Series,
    view::{Problem, View},
};

#[derive(Default)]
struct Gauges(String);

impl Gauges {
    fn plain(&mut self, name: &str, help: &str, value: f64) {
        self.family(name, help, [(String::new(), value)]);
    }

    fn family(&mut self, name: &str, help: &str, samples: impl IntoIterator<Item = (String, f64)>) {
        _ = writeln!(self.0, "# HELP plyfleet_{name} {help}\n# TYPE plyfleet_{name} gauge");
        for (labels, value) in samples {
            let value = value.to_string().replace("inf", "Inf");
            _ = writeln!(self.0, "plyfleet_{name}{labels} {value}");
        }
    }
}

fn label(name: &str, value: &str) -> String {
    let value = value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
    format!("{{{name}=\"{value}\"}}")
}

pub(super) async fn get(view: View) -> Result<impl IntoResponse, Problem> {
    let mut gauges = Gauges::default();
    let runs = view.store.runs_by_status().await?.into_iter();
    let runs = runs.map(|(status, count)| (label("status", &status), count as f64));
    gauges.family("runs", "Stored runs.", runs);
    let jobs = ["waiting", "leased"].into_iter().zip(view.store.queue_sizes().await?);
    let jobs = jobs.map(|(state, count)| (label("state", state), count as f64));
    gauges.family("jobs", "Jobs of active runs that have no result yet.", jobs);

    let fleet = Fleet::of(&view.store.worker_list().await?);
    gauges.plain("workers", "Workers that were heard from within one lease.", fleet.workers as f64);
    gauges.plain("busy_workers", "Those that hold a job.", fleet.busy as f64);
    gauges.plain("cores", "The cores that they offer.", fleet.cores as f64);
    gauges.plain("nodes_per_second", "The perft nodes that they count.", fleet.nodes_per_second);
    gauges.plain("games_per_second", "The games that they play.", fleet.games_per_minute / 60.0);

    let all = Series::all(&view).await?;
    // A night in progress would make every gauge jump, and with it every alert.
    let ended = all.iter().filter_map(|series| {
        Some((&series.name, series.history.nights().find(|it| !it.run.status().is_active())?))
    });
    let ended: Vec<_> = ended.collect();
    let nights = || ended.iter().map(|(name, night)| (label("series", name), night));
    let passes = nights().map(|(labels, night)| (labels, f64::from(night.verdict() == "passed")));
    gauges.family("series_passed", "1 if the last night passed, and 0 otherwise.", passes);
    let elos = nights().filter_map(|(labels, night)| Some((labels, night.elo()?)));
    gauges.family("series_elo", "The last night's Elo against the base.", elos);
    let regressions = nights().map(|(labels, night)| (labels, night.test.regressions.len() as f64));
    gauges.family("series_regressions", "The ways in which the last night regressed.", regressions);
    let times = nights().map(|(labels, night)| (labels, (night.run.created_ms / 1000) as f64));
    gauges.family("series_timestamp_seconds", "When the last night began.", times);
    Ok(([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], gauges.0))
}
