//! The parts of a JUnit report.

use plyfleet_proto::v1::RunStatus;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

pub(crate) fn document(suites: impl Iterator<Item = TestSuite>) -> String {
    let mut report = quick_junit::Report::new("plyfleet");
    report.add_test_suites(suites);
    // quick-junit drops the control characters that XML forbids, but not these two.
    let xml = report.to_string().expect("writing to memory cannot fail");
    xml.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

/// A case that has no status was not run.
pub(crate) fn case(
    class: &str,
    name: &str,
    status: Option<RunStatus>,
    message: &str,
    text: &str,
) -> TestCase {
    let mut outcome = match status {
        Some(RunStatus::Done | RunStatus::Passed) => TestCaseStatus::success(),
        Some(RunStatus::Failed) => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Some(RunStatus::Error) => TestCaseStatus::non_success(NonSuccessKind::Error),
        _ => TestCaseStatus::skipped(),
    };
    let word = status.map_or("not run".into(), RunStatus::word);
    outcome.set_type(word).set_message(message).set_description(text);
    let is_success = matches!(outcome, TestCaseStatus::Success { .. });
    let mut case = TestCase::new(name, outcome);
    case.set_classname(format!("plyfleet.{class}"));
    if is_success {
        case.set_system_out(text);
    }
    case
}
