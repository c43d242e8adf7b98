//! A run with its findings, and the forms that every kind of run shares.

use std::{fmt::Write, time::Duration};

use plyfleet_proto::v1::{Run, RunStatus};
use quick_junit::TestSuite;
use serde_json::{Value, json};

use crate::{
    Details,
    figures::duration,
    junit,
    markdown::{block, sign, span},
};

/// A run and what it has found so far.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// What every kind of run has.
    pub run: Run,
    /// What its own kind has; `None` before its first fold, in lists, and for an unknown kind.
    pub details: Option<Details>,
}

impl From<Run> for Report {
    fn from(mut run: Run) -> Self {
        // A run is stopped without its fold, so the stage that it was in is stored as running.
        if run.status() != RunStatus::Running {
            // Within a JSON string these quotes would be escaped, so only the field matches.
            let status = format!(r#""status":"{}""#, run.status().word());
            run.details_json = run.details_json.replace(r#""status":"running""#, &status);
        }
        Self { details: serde_json::from_str(&run.details_json).ok(), run }
    }
}

impl Report {
    /// The time for which the run has worked.
    pub fn seconds(&self) -> f64 {
        self.run.elapsed_ms as f64 / 1000.0
    }

    /// The object that `--json` prints.
    pub fn to_json(&self) -> Value {
        let run = &self.run;
        let created = chrono::DateTime::from_timestamp_millis(run.created_ms);
        let mut object = json!({
            "run": run.id,
            "kind": run.kind,
            "status": run.status().word(),
            "seconds": self.seconds(),
            "title": run.title,
            "owner": Some(&run.owner).filter(|owner| !owner.is_empty()),
            "created": created.map(|time| time.to_rfc3339_opts(chrono::SecondsFormat::Secs, true)),
            "seed": run.seed,
            "priority": run.priority,
            "throughput": run.throughput,
            "labels": run.labels.iter().collect::<std::collections::BTreeMap<_, _>>(),
            "progress": run.progress.as_ref().and_then(|progress| progress.fraction),
            "cause": Some(&run.cause).filter(|cause| !cause.is_empty()),
            "standing": run.progress.as_ref().filter(|it| it.games.is_some() || !it.stage.is_empty()).map(|it| {
                let stage = Some(&it.stage).filter(|stage| !stage.is_empty());
                json!({ "stage": stage, "games": it.games, "elo": it.elo, "elo_error": it.elo_error, "llr": it.llr, "games_left": it.games_left.filter(|_| run.status().is_active()).map(f64::round) })
            }),
            "waiting_for": run.waiting_for(),
            "lost_workers": run.progress.as_ref().map_or(&[][..], |progress| &progress.lost_workers),
        });
        if let (Value::Object(fields), Ok(Value::Object(details))) =
            (&mut object, serde_json::from_str(&run.details_json))
        {
            fields.extend(details);
        }
        object
    }

    /// What it has found, or else why it has found nothing, in one line.
    pub fn headline(&self) -> String {
        let is_telling = self.run.status() == RunStatus::Error || self.run.status().is_active();
        let cause =
            self.run.cause.lines().next().map(|line| line.chars().take(200).collect::<String>());
        let found = self.details.as_ref().map(Details::headline).filter(|found| !found.is_empty());
        if is_telling { cause.or(found) } else { found.or(cause) }.unwrap_or_default()
    }

    /// What a run is doing to get ready, and which of its workers are silent or lost.
    #[doc(hidden)]
    pub fn remarks(&self) -> Vec<String> {
        let Some(progress) = &self.run.progress else { return Vec::new() };
        let is_active = self.run.status().is_active();
        let named = |word, names: &[String]| {
            (!names.is_empty()).then(|| format!("{word}: {}", names.join(" ")))
        };
        let remarks = [
            Some(progress.step.clone()).filter(|step| is_active && !step.is_empty()),
            named("silent", &progress.silent_workers).filter(|_| is_active),
            named("lost", &progress.lost_workers),
        ];
        remarks.into_iter().flatten().collect()
    }

    /// Its labels as `KEY=VALUE`, in order.
    pub fn labels(&self) -> Vec<String> {
        let mut labels: Vec<_> =
            self.run.labels.iter().map(|(key, value)| format!("{key}={value}")).collect();
        labels.sort();
        labels
    }

    /// The report that `--junit` writes. A run or stage with no verdict counts as skipped.
    pub fn to_junit(&self) -> String {
        Self::junit_of([self])
    }

    /// The same for several runs, each as a suite.
    pub fn junit_of<'a>(reports: impl IntoIterator<Item = &'a Self>) -> String {
        junit::document(reports.into_iter().map(Self::junit_suite))
    }

    fn junit_suite(&self) -> TestSuite {
        let run = &self.run;
        let (status, text) = (Some(run.status()), self.cause_and_details());
        let mut whole = junit::case(&run.kind, &run.title, status, &self.headline(), text.trim());
        whole.set_time(Duration::from_millis(run.elapsed_ms.max(0) as u64));

        let mut suite = TestSuite::new(format!("plyfleet {}", run.kind));
        suite
            .add_property(("run", &*run.id.to_string()))
            .add_property(("seed", &*run.seed.to_string()));
        for label in self.labels() {
            suite.add_property(("label", &*label));
        }
        suite.add_test_case(whole);
        if let Some(details) = &self.details {
            suite.add_test_cases(details.findings().junit_cases(&run.kind));
        }
        suite
    }

    /// The summary that `--markdown` writes.
    pub fn to_markdown(&self) -> String {
        let (run, status) = (&self.run, self.run.status());
        let mut text = format!(
            "### {} {} {}: {}\n\n",
            sign(status),
            run.kind,
            status.word(),
            span(&run.title)
        );
        let headline = self.headline();
        if !headline.is_empty() {
            _ = writeln!(text, "{}\n", span(&headline));
        }
        let labels: String =
            self.labels().iter().map(|label| format!(", {}", span(label))).collect();
        let time = duration(self.seconds());
        _ = writeln!(text, "Run {}, {time}, seed {}{labels}\n", run.id, run.seed);
        text.extend(self.details.iter().map(|details| details.findings().markdown()));
        text + &block(self.cause_and_details().trim_matches('\n'))
    }

    fn cause_and_details(&self) -> String {
        let details = self.details.as_ref().map(ToString::to_string).unwrap_or_default();
        format!("{}\n{details}", self.run.cause)
    }
}
