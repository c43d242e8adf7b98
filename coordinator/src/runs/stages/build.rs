//! The stage that builds and benches revisions. A failure stands only once every worker that is
//! there or has just left has had its try, or three have: one may just have an old compiler.

use std::collections::BTreeSet;

use plyfleet_proto::{
    is_commit_hash,
    v1::{BuildWork, FinishedJob, Progress, RunStatus, Work, outcome, work},
};
use serde::{Deserialize, Serialize};

use crate::{
    report::{BuildReport, Details, Revision, Speed},
    runs::{BadResult, Ending, Logic, NewJob, Pace},
};

const MOST_WORKERS: usize = 3;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct State {
    is_planned: bool,
    failed_on: Vec<i64>,
    /// Their names without a final number, which is often that of the process.
    #[serde(default)]
    failed_machines: BTreeSet<String>,
    #[serde(rename = "report")]
    latest: Attempt,
}

/// What the latest worker found.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Attempt {
    commit: String,
    subject: String,
    bench: Option<u64>,
    base_bench: Option<u64>,
    speed: Option<Speed>,
    failure: Option<String>,
}

pub(super) struct Build {
    work: BuildWork,
    state: State,
}

impl Build {
    pub(super) fn new(work: BuildWork, state: State) -> Self {
        Self { work, state }
    }
}

impl Logic for Build {
    fn plan(&mut self, _: &Pace) -> Option<NewJob> {
        let work = Work { kind: Some(work::Kind::Build(self.work.clone())), ..Work::default() };
        let job =
            NewJob { size: 1, work, failed_on: self.state.failed_on.clone(), ..NewJob::default() };
        (!std::mem::replace(&mut self.state.is_planned, true)).then_some(job)
    }

    fn fold(&mut self, job: &FinishedJob) -> Result<Option<NewJob>, BadResult> {
        let (_, Some(outcome::Kind::Build(outcome))) = job.kinds() else {
            return Err(BadResult::WrongKind("build"));
        };
        let wanted = self.work.revisions.first().map_or("", |git| &git.commit);
        if !is_commit_hash(&outcome.commit) || !wanted.is_empty() && wanted != outcome.commit {
            return Err(BadResult::Other("it is of another commit"));
        }
        let failure = outcome
            .failure
            .chars()
            .take(16 << 10)
            .filter(|&c| !c.is_control() || c == '\n' || c == '\t');
        let state = &mut self.state;
        let Revision { commit, subject, .. } = Revision::new(&outcome.commit, &outcome.subject);
        state.latest = Attempt {
            commit,
            subject,
            bench: outcome.benches.first().map(|bench| bench.nodes).filter(|&nodes| nodes > 0),
            base_bench: outcome.benches.get(1).map(|bench| bench.nodes).filter(|&nodes| nodes > 0),
            speed: Speed::of(&Speed::rounds(&outcome.benches)),
            failure: Some(failure.collect::<String>()).filter(|failure| !failure.is_empty()),
        };
        state.is_planned = true;
        if state.latest.failure.is_some() && !state.failed_on.contains(&job.worker) {
            state.failed_on.push(job.worker);
            // A lender chooses its workers' names, so they all count as one.
            let machine = match job.worker_name.strip_prefix(&format!("{}/", job.contributor)) {
                Some(_) => &job.contributor,
                None => job.worker_name.trim_end_matches(|c: char| c.is_ascii_digit()),
            };
            state.failed_machines.insert(machine.into());
            state.is_planned = state.failed_machines.len() >= MOST_WORKERS;
        }
        Ok(None)
    }

    fn needs_trust(&self) -> bool {
        self.work.revisions.iter().any(|revision| revision.commit.is_empty())
    }

    fn verdict(&self) -> Option<Ending> {
        None
    }

    fn conclusion(&self) -> Ending {
        if self.state.latest.failure.is_some() { RunStatus::Failed } else { RunStatus::Passed }
            .into()
    }

    fn progress(&self) -> Progress {
        Progress::default()
    }

    fn details(&self) -> Details {
        let Attempt { commit, subject, bench, base_bench, speed, failure } = &self.state.latest;
        Details::Build(report!(BuildReport {
            revision: Revision::new(commit, subject),
            bench: *bench,
            base_bench: *base_bench,
            speed: *speed,
            failure: failure.clone()
        }))
    }

    fn save(&self) -> String {
        serde_json::to_string(&self.state).expect("the state is plain data")
    }

    fn rewind(&mut self) {
        self.state = State { is_planned: self.state.is_planned, ..State::default() };
    }
}
