//! Series, schedules and webhooks.

mod history;
mod regressions;
mod schedules;

use serde_json::Value;

use crate::support::Home;

const NIGHT: &str = "--stage perft,stc --rounds 12 --each nodes=60";

/// Tests a night of the series `main`, and returns its report.
#[track_caller]
fn night(home: &Home, options: &str, exit: i32) -> Value {
    home.run(&format!("test --series main --json {options}")).exits(exit).json()
}

/// A file of the series `main` in the static dashboard, such as `.html` or `-badge.svg`.
fn published(home: &Home, ending: &str) -> String {
    home.run("report site").exits(0);
    home.read(&format!("site/series-main{ending}"))
}

/// The words of the badge, and whether it is green.
fn badge(home: &Home) -> (String, bool) {
    let svg = published(home, "-badge.svg");
    let title = svg.split_once("<title>main: ").unwrap().1.split_once('<').unwrap().0;
    (title.into(), svg.contains("#1a7f37"))
}

/// The value of one of the series' gauges.
fn gauge(home: &Home, name: &str) -> Option<String> {
    let (_server, url) = home.serve("");
    let prefix = format!("plyfleet_series_{name}{{series=\"main\"}} ");
    let metrics = crate::web::http::get(&format!("{url}/metrics")).body;
    metrics.lines().find_map(|line| Some(line.strip_prefix(&prefix)?.into()))
}
