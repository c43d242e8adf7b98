//! A check of an engine's UCI: one job for each trial.

use plyfleet_proto::v1::{
    CheckSpec, CheckWork, FinishedJob, Progress, RunStatus, Trial, outcome, work,
};
use plyfleet_report::{CheckFinding, CheckReport, Details, Severity, Spin};
use serde::{Deserialize, Serialize};

use super::{
    BadResult, Ending, Inputs, Logic, NewJob, OpenError, Outline, Pace, RunKind, plain, restore,
};

/// What is kept of one trial.
const MAX_FINDINGS: usize = 30;
const MAX_LINES: usize = 20;
const MAX_SPINS: usize = 5000;

impl RunKind for CheckSpec {
    fn outline(&self) -> Result<Outline, OpenError> {
        let name = self.engine.as_ref().map_or("", |engine| &engine.name);
        Ok(Outline::of_engines("check", format!("the UCI of {name}"), self.engine.as_slice()))
    }

    fn open(&self, _: u64, saved: Option<&str>, _: Inputs) -> Result<Box<dyn Logic>, OpenError> {
        let is_wanted =
            |trial: &Trial| self.trials.is_empty() || self.trials().any(|it| it == *trial);
        let trials = Trial::all().filter(is_wanted).collect();
        Ok(Box::new(Check { spec: self.clone(), trials, state: restore(saved)? }))
    }
}

#[derive(Default, Serialize, Deserialize)]
struct State {
    planned: usize,
    report: CheckReport,
    is_dead: bool,
}

struct Check {
    spec: CheckSpec,
    trials: Vec<Trial>,
    state: State,
}

impl Logic for Check {
    fn plan(&mut self, _: &Pace) -> Option<NewJob> {
        let trial = (*self.trials.get(self.state.planned)?).into();
        self.state.planned += 1;
        Some(NewJob::of(
            1,
            work::Kind::Check(CheckWork { engine: self.spec.engine.clone(), trial }),
        ))
    }

    fn fold(&mut self, job: &FinishedJob) -> Result<Option<NewJob>, BadResult> {
        let (Some(work::Kind::Check(work)), Some(outcome::Kind::Check(outcome))) = job.kinds()
        else {
            return Err(BadResult::WrongKind("trial"));
        };
        let State { report, is_dead, .. } = &mut self.state;
        report.trials.push(work.trial().word());
        *is_dead = outcome.is_dead;
        for complaint in outcome.complaints.iter().take(MAX_FINDINGS) {
            let finding = report!(CheckFinding {
                kind: plain(&complaint.kind, 40),
                severity: if complaint.is_error { Severity::Error } else { Severity::Warning },
                detail: plain(&complaint.detail, 500),
                lines: complaint.lines.iter().take(MAX_LINES).map(|it| plain(it, 8000)).collect(),
            });
            if !report
                .findings
                .iter()
                .any(|it| it.kind == finding.kind && it.detail == finding.detail)
            {
                report.findings.push(finding);
            }
        }
        if work.trial() == Trial::Handshake {
            report.engine = plain(&outcome.name, 100);
            let spins =
                outcome.spins.iter().filter(|it| (it.default + it.min + it.max).is_finite());
            let spin = |it: &plyfleet_proto::v1::SpinOption| {
                report!(Spin {
                    name: plain(&it.name, 200),
                    integer: it.is_integer,
                    default: it.default,
                    min: it.min,
                    max: it.max
                })
            };
            report.spins = spins.take(MAX_SPINS).map(spin).collect();
        }
        Ok(None)
    }

    fn verdict(&self) -> Option<Ending> {
        self.state.is_dead.then(|| RunStatus::Failed.into())
    }

    fn conclusion(&self) -> Ending {
        if self.state.report.count(Severity::Error) > 0 {
            RunStatus::Failed
        } else {
            RunStatus::Passed
        }
        .into()
    }

    fn progress(&self) -> Progress {
        let amount = self.state.report.trials.len() as f64;
        Progress {
            fraction: Some(amount / self.trials.len() as f64),
            amount,
            unit: "trials".into(),
            ..<_>::default()
        }
    }

    fn details(&self) -> Details {
        let mut report = self.state.report.clone();
        if let Some(engine) = self.spec.engine.as_ref().filter(|_| report.engine.is_empty()) {
            report.engine.clone_from(&engine.name);
        }
        Details::Check(report)
    }

    fn save(&self) -> String {
        serde_json::to_string(&self.state).expect("the state is plain data")
    }

    fn rewind(&mut self) {
        self.state = State { planned: self.state.planned, ..State::default() };
    }
}
