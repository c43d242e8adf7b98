//! The stage that builds and benches revisions. A failure stands only once every worker that is
//! there has had its try, or three have: one may just have an old compiler.

use plyfleet_proto::{
    is_commit_hash,
    v1::{BuildWork, FinishedJob, Progress, RunStatus, Work, outcome, work},
};
use serde::{Deserialize, Serialize};

use crate::{
    report::{BuildReport, Details, Revision, Speed},
    runs::{Ending, Logic, NewJob, Pace},
};

const MOST_WORKERS: usize = 3;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct State {
    is_planned: bool,
    failed_on: Vec<i64>,
    report: BuildReport,
}

pub(super) struct Building {
    work: BuildWork,
    state: State,
}

impl Building {
    pub(super) fn new(work: BuildWork, state: State) -> Self {
        Self { work, state }
    }
}

impl Logic for Building {
    fn plan(&mut self, _: &Pace) -> Option<NewJob> {
        let work = Work { kind: Some(work::Kind::Build(self.work.clone())) };
        let job =
            NewJob { size: 1, work, avoid: self.state.failed_on.clone(), ..NewJob::default() };
        (!std::mem::replace(&mut self.state.is_planned, true)).then_some(job)
    }

    fn fold(&mut self, job: &FinishedJob) -> Result<Option<NewJob>, String> {
        let (_, Some(outcome::Kind::Build(outcome))) = job.kinds() else {
            return Err("it holds no build".into());
        };
        let wanted = self.work.revisions.first().map_or("", |git| &git.commit);
        if !is_commit_hash(&outcome.commit) || !wanted.is_empty() && wanted != outcome.commit {
            return Err("it is of another commit".into());
        }
        let failure = outcome
            .failure
            .chars()
            .take(16 << 10)
            .filter(|&c| !c.is_control() || c == '\n' || c == '\t');
        let state = &mut self.state;
        state.report = BuildReport {
            revision: Revision::new(&outcome.commit, &outcome.subject),
            bench: outcome.benches.first().map(|bench| bench.nodes).filter(|&nodes| nodes > 0),
            speed: Speed::of(&Speed::rounds(&outcome.benches)),
            failure: Some(failure.collect::<String>()).filter(|failure| !failure.is_empty()),
        };
        if state.report.failure.is_some() && !state.failed_on.contains(&job.worker) {
            state.failed_on.push(job.worker);
            state.is_planned = state.failed_on.len() == MOST_WORKERS;
        }
        Ok(None)
    }

    fn verdict(&self) -> Option<Ending> {
        None
    }

    fn conclusion(&self) -> Ending {
        if self.state.report.failure.is_some() { RunStatus::Failed } else { RunStatus::Passed }
            .into()
    }

    fn progress(&self) -> Progress {
        Progress::default()
    }

    fn details(&self) -> Details {
        Details::Build(self.state.report.clone())
    }

    fn save(&self) -> String {
        serde_json::to_string(&self.state).expect("the state is plain data")
    }

    fn rewind(&mut self) {}
}
