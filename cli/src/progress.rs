//! A run's progress on standard error: a bar on a terminal, and an occasional line elsewhere.

use std::{
    collections::HashSet,
    io::{self, IsTerminal},
    time::{Duration, Instant},
};

use indicatif::{ProgressBar, ProgressStyle};
use plyfleet_proto::v1::{Run, RunStatus};
pub(crate) use plyfleet_report::figures::{amount, duration, percent};
use plyfleet_report::{Details, Report};

use crate::output::SCREEN;

const STEPS: u64 = 10_000;
const FIRST_NOTICE: Duration = Duration::from_secs(10);

pub(crate) struct ProgressView {
    bar: Option<ProgressBar>,
    start: Instant,
    next_line: Duration,
    last_cause: String,
    last_step: String,
    told_notices: HashSet<&'static str>,
}

impl ProgressView {
    pub(crate) fn new() -> Self {
        let bar = io::stderr().is_terminal().then(|| SCREEN.add(ProgressBar::new(STEPS)));
        Self {
            bar,
            start: Instant::now(),
            next_line: Duration::from_secs(2),
            last_cause: String::new(),
            last_step: String::new(),
            told_notices: HashSet::new(),
        }
    }

    pub(crate) fn show(&mut self, report: &Report) {
        let run = &report.run;
        let fraction = run.progress.as_ref().and_then(|progress| progress.fraction);
        let step = run.progress.as_ref().map_or("", |progress| &progress.step);
        let elapsed = self.start.elapsed();
        // A short run tells them once, at its end.
        if elapsed >= FIRST_NOTICE {
            warn_of_notices(report, |key| self.told_notices.insert(key));
        }
        if let Some(bar) = &self.bar {
            let gauge = if fraction.is_some() { "[{bar:24}]" } else { "{spinner}" };
            let style = ProgressStyle::with_template(&format!("{gauge} {{wide_msg}}"));
            bar.set_style(style.expect("the template is valid").progress_chars("=> "));
            bar.set_position((fraction.unwrap_or(0.0) * STEPS as f64) as u64);
            bar.set_message(summary(run));
        } else if elapsed >= self.next_line
            || !step.is_empty() && step != self.last_step
            || !run.cause.is_empty()
                && run.cause != self.last_cause
                && elapsed > Duration::from_millis(300)
        {
            note!("{}", summary(run));
            self.last_cause.clone_from(&run.cause);
            self.last_step = step.into();
            self.next_line =
                elapsed + (elapsed / 2).clamp(Duration::from_secs(10), Duration::from_secs(300));
        }
    }
}

impl Drop for ProgressView {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}

/// Writes those of a run's notices whose key `is_wanted`.
pub(crate) fn warn_of_notices(report: &Report, mut is_wanted: impl FnMut(&'static str) -> bool) {
    let notices = report.details.iter().filter_map(Details::notices).flat_map(|it| it.iter());
    for (_, text) in notices.filter(|&(key, _)| is_wanted(key)) {
        note!("warning: {text}");
    }
}

/// Such as `run 7 running: 41.0%, 1.20G nodes in 3s, 400M nodes/s, 4s left`.
pub(crate) fn summary(run: &Run) -> String {
    let is_active = run.status().is_active();
    let mut parts = Vec::new();
    if let Some(progress) = &run.progress {
        let unit = &progress.unit;
        let is_over =
            matches!(run.status(), RunStatus::Done | RunStatus::Passed | RunStatus::Failed);
        parts.extend(progress.fraction.filter(|_| !is_over).map(percent));
        let time = duration(run.elapsed_ms as f64 / 1000.0);
        parts.push(match is_active && !progress.step.is_empty() && progress.amount == 0.0 {
            true => time,
            false => format!("{} {unit} in {time}", amount(progress.amount)),
        });
        parts.extend(progress.per_second.map(|rate| format!("{} {unit}/s", amount(rate))));
        parts.extend(
            progress.games_left.filter(|_| is_active).map(plyfleet_report::figures::games_left),
        );
        let left = progress.seconds_left.filter(|_| is_active);
        parts.extend(left.map(|seconds| format!("{} left", duration(seconds.ceil()))));
    }
    parts.extend(Report::from(Run { details_json: String::new(), ..run.clone() }).remarks());
    if run.status() == RunStatus::Error {
        return format!("error: {} (run {})", run.cause, run.id);
    }
    parts.extend(Some(run.cause.clone()).filter(|cause| !cause.is_empty()));
    let colon = if parts.is_empty() { "" } else { ": " };
    format!("run {} {}{colon}{}", run.id, run.status().word(), parts.join(", "))
}
