//! `plyfleet test`: a build, and then each stage until one fails.

use plyfleet_proto::v1::{BuildWork, GitProgram, RunStatus, SuiteSpec, TestSpec, run_spec::Kind};

use super::{Course, Step, has_match, instantiate};
use crate::{
    report::{Details, StageReport, TestReport},
    runs::{Ending, Outline},
    series,
};

pub(in crate::runs) fn outline(spec: &TestSpec) -> Result<Outline, String> {
    let (Some(candidate), Some(base)) = (&spec.candidate, &spec.base) else {
        return Err("a test needs a candidate and a base".into());
    };
    if spec.series.len() > 100 || spec.series.contains(char::is_control) {
        return Err("a series' name is plain text of at most 100 bytes".into());
    }
    let title = TestReport::planned(spec).title(candidate.short_name(), base.short_name());
    let outline = super::outline("test", title, &spec.stages, &[candidate, base])?;
    Ok(Outline { series: spec.series.clone(), ..outline })
}

pub(in crate::runs) struct Test(pub(in crate::runs) TestSpec);

impl Test {
    /// With the commit that the build has found, where a schedule named only a branch.
    fn candidate(&self, stages: &[StageReport]) -> GitProgram {
        let mut candidate = self.0.candidate.clone().unwrap_or_default();
        if let Some(Details::Build(build)) = stages.first().map(|stage| &stage.report)
            && candidate.commit.is_empty()
        {
            (candidate.commit, candidate.subject) =
                (build.revision.commit.clone(), build.revision.subject.clone());
        }
        candidate
    }

    fn previous_commit(&self) -> Option<String> {
        self.0
            .baseline
            .as_ref()
            .map(|baseline| baseline.commit.clone())
            .filter(|commit| !commit.is_empty())
    }

    fn is_skipped(&self, stages: &[StageReport]) -> bool {
        self.0.skip_known_commit && self.previous_commit() == Some(self.candidate(stages).commit)
    }

    fn report(&self, stages: Vec<StageReport>) -> TestReport {
        let mut report = TestReport::planned(&self.0);
        report.candidate = (&self.candidate(&stages)).into();
        // The worker has looked the branch up, and built nothing.
        if !stages.is_empty() && self.is_skipped(&stages) {
            report.series = None;
            return report;
        }
        report.later_stages.drain(..stages.len().min(report.later_stages.len()));
        report.stages = stages;
        if let Some(baseline) = self.0.baseline.as_ref().filter(|_| report.series.is_some()) {
            report.set_regressions(series::regressions(&report, baseline));
        }
        report
    }
}

impl Course for Test {
    fn next(&self, ended: &[StageReport]) -> Step {
        let (spec, candidate) = (&self.0, self.candidate(ended));
        let base = spec.base.clone().unwrap_or_default();
        let Some(last) = ended.last() else {
            let known_commit =
                self.previous_commit().filter(|_| spec.skip_known_commit).unwrap_or_default();
            let work = BuildWork {
                revisions: vec![candidate, base],
                known_commit,
                skip_bench: false,
                try_uci: has_match(&spec.stages),
            };
            return Step::Build { commit: String::new(), work };
        };
        if self.is_skipped(ended) {
            let cause = format!("{} was tested already", candidate.short_name());
            return Step::End(Ending { cause, ..RunStatus::Done.into() });
        }
        if !last.is_good() {
            let status = RunStatus::from_word(&last.status).unwrap_or(RunStatus::Failed);
            return Step::End(Ending {
                cause: format!("stage {} {}", last.name, last.outcome()),
                ..status.into()
            });
        }
        match spec.stages.get(ended.len() - 1) {
            Some(stage) => match instantiate(stage, [&candidate, &base]) {
                Ok(mut kind) => {
                    if let Kind::Suite(SuiteSpec { subject: Some(subject), .. }) = &mut kind {
                        let mut earlier = spec.baseline.iter().flat_map(|it| &it.stages);
                        subject.must_count = earlier.any(|result| result.name == stage.name);
                    }
                    Step::Run { commit: String::new(), name: stage.name.clone(), kind: kind.into() }
                }
                Err(cause) => Step::End(Ending::bad_input(cause)),
            },
            None if self.report(ended.to_vec()).regressions.is_empty() => {
                Step::End(RunStatus::Passed.into())
            }
            None => Step::End(Ending { cause: "a regression".into(), ..RunStatus::Failed.into() }),
        }
    }

    fn details(&self, stages: Vec<StageReport>) -> Details {
        Details::Test(self.report(stages).into())
    }
}
