//! A run as JUnit XML: a case for the run itself, one for each stage, one for each wrong count, and
//! a skipped one for each kind of count that was left out.

use std::time::Duration;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::{Details, Report};

impl Report {
    /// The report that `--junit` writes. A run or stage with no verdict counts as skipped.
    pub fn to_junit(&self) -> String {
        let run = &self.run;
        let text = self.details.as_ref().map(ToString::to_string).unwrap_or_default();
        let text = format!("{}\n{text}", run.cause);
        let mut whole =
            case(&run.kind, &run.title, &run.status().word(), &self.headline(), text.trim());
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
            suite.add_test_cases(parts(&run.kind, details));
        }
        let mut report = quick_junit::Report::new("plyfleet");
        report.add_test_suite(suite);
        // quick-junit drops the control characters that XML forbids, but not these two.
        let xml = report.to_string().expect("writing to memory cannot fail");
        xml.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
    }
}

fn parts(class: &str, details: &Details) -> Vec<TestCase> {
    let failures = match details {
        Details::Perft(perft) => perft.failures.as_deref().unwrap_or_default(),
        Details::Suite(suite) => &suite.failures,
        _ => &[],
    };
    let failures = failures.iter().map(|failure| {
        let name = format!("{} depth {}", failure.place(), failure.depth);
        let cause = failure.cause.as_ref();
        let message = cause.map_or("a wrong count".into(), |cause| cause.headline());
        let text = format!("{failure}{}", cause.map(ToString::to_string).unwrap_or_default());
        case(class, &name, "failed", &message, &text)
    });
    let left_out = match details {
        Details::Perft(perft) => {
            Vec::from_iter(perft.uncounted().map(|it| (it, "no count".into())))
        }
        Details::Suite(suite) => suite.left_out(),
        _ => Vec::new(),
    };
    let left_out = left_out.iter().map(|(what, reason)| case(class, what, "not run", reason, ""));
    let mut cases: Vec<_> = failures.chain(left_out).collect();
    // The failing stages of a bisection are how it finds its answer.
    if let Details::Test(test) = details {
        for stage in &test.stages {
            let (message, text) = (stage.report.headline(), stage.report.to_string());
            cases.push(case(class, &stage.name, &stage.status, &message, &text));
            cases.extend(parts(&format!("{class}.{}", stage.name), &stage.report));
        }
        cases.extend(test.later_stages.iter().map(|name| case(class, name, "not run", "", "")));
    }
    cases
}

fn case(class: &str, name: &str, status: &str, message: &str, text: &str) -> TestCase {
    let mut outcome = match status {
        "done" | "passed" => TestCaseStatus::success(),
        "failed" => TestCaseStatus::non_success(NonSuccessKind::Failure),
        "error" => TestCaseStatus::non_success(NonSuccessKind::Error),
        _ => TestCaseStatus::skipped(),
    };
    outcome.set_type(status).set_message(message).set_description(text);
    let is_success = matches!(outcome, TestCaseStatus::Success { .. });
    let mut case = TestCase::new(name, outcome);
    case.set_classname(format!("plyfleet.{class}"));
    if is_success {
        case.set_system_out(text);
    }
    case
}
