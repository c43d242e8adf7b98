//! `plyfleet test`: a build, and then each stage until one fails.

use plyfleet_proto::v1::{
    BuildWork, GitProgram, RunStatus, SuiteSpec, TestSpec, run_spec::Kind, stage,
};
use plyfleet_report::{Details, StageReport, TestReport};

use super::{
    Ending, Inputs, Logic, OpenError, Outline, RoundsError, RunKind, matches, restore,
    stages::{self, EndedStage, StagePlan, Staged, State, Step, has_uci_match},
};
use crate::series;

impl RunKind for TestSpec {
    fn outline(&self) -> Result<Outline, OpenError> {
        let [candidate, base] =
            [&self.candidate, &self.base].map(|it| it.clone().unwrap_or_default());
        let title = TestReport::planned(self).title(candidate.short_name(), base.short_name());
        let outline = stages::outline("test", title, &self.stages, &[&candidate, &base])?;
        Ok(Outline { series: self.series.clone(), ..outline })
    }

    fn open(
        &self,
        seed: u64,
        saved: Option<&str>,
        inputs: Inputs,
    ) -> Result<Box<dyn Logic>, OpenError> {
        Ok(Box::new(Staged::open(
            Test(self.clone()),
            seed,
            restore::<State>(saved)?.reopened(),
            inputs,
        )))
    }
}

/// Raises the rounds of each match that has fewer.
pub(super) fn extend(spec: &mut TestSpec, rounds: u64) -> Result<(), RoundsError> {
    let extended = spec.stages.iter_mut().filter_map(|stage| match &mut stage.kind {
        Some(stage::Kind::Match(games)) => Some(matches::extend(games, rounds)),
        _ => None,
    });
    extended.reduce(Result::or).unwrap_or(Err(RoundsError::NoMatch))
}

struct Test(TestSpec);

impl Test {
    /// With the commit that the build has found, where a schedule named only a branch.
    fn candidate(&self, ended: &[EndedStage]) -> GitProgram {
        let mut candidate = self.0.candidate.clone().unwrap_or_default();
        if let Some(Details::Build(build)) = ended.first().map(|stage| &stage.details)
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

    fn is_skipped(&self, ended: &[EndedStage]) -> bool {
        self.0.skip_known_commit && self.previous_commit() == Some(self.candidate(ended).commit)
    }

    fn report(&self, ended: &[EndedStage], stages: Vec<StageReport>) -> TestReport {
        let mut report = TestReport::planned(&self.0);
        report.candidate = (&self.candidate(ended)).into();
        // The worker has looked the branch up, and built nothing.
        if !stages.is_empty() && self.is_skipped(ended) {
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

impl StagePlan for Test {
    fn next(&self, ended: &[EndedStage]) -> Step {
        let (spec, candidate) = (&self.0, self.candidate(ended));
        let base = spec.base.clone().unwrap_or_default();
        let Some(last) = ended.last() else {
            let known_commit =
                self.previous_commit().filter(|_| spec.skip_known_commit).unwrap_or_default();
            let work = BuildWork {
                revisions: vec![candidate, base],
                known_commit,
                skip_bench: false,
                try_uci: has_uci_match(&spec.stages),
            };
            return Step::Build { commit: String::new(), work };
        };
        if self.is_skipped(ended) {
            let cause = format!("{} was tested already", candidate.short_name());
            return Step::End(Ending { cause, ..RunStatus::Done.into() });
        }
        if !last.is_good() {
            return Step::End(Ending {
                cause: format!("stage {} {}", last.name, last.report().outcome()),
                ..last.status.into()
            });
        }
        match spec.stages.get(ended.len() - 1) {
            Some(stage) => {
                let mut step = Step::run(stage, String::new(), [&candidate, &base]);
                if let Step::Run { kind, .. } = &mut step
                    && let Kind::Suite(SuiteSpec { subject: Some(subject), .. }) = &mut **kind
                {
                    let mut earlier = spec.baseline.iter().flat_map(|it| &it.stages);
                    subject.must_count = earlier.any(|result| result.name == stage.name);
                }
                step
            }
            None if self
                .report(ended, ended.iter().map(EndedStage::report).collect())
                .regressions
                .is_empty() =>
            {
                Step::End(RunStatus::Passed.into())
            }
            None => Step::End(Ending { cause: "a regression".into(), ..RunStatus::Failed.into() }),
        }
    }

    fn details(&self, ended: &[EndedStage], stages: Vec<StageReport>) -> Details {
        Details::Test(self.report(ended, stages).into())
    }
}
