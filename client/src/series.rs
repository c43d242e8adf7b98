//! Places a new nightly test in its series: finds the series' base, and the tested commits that
//! come after this one.

use plyfleet_proto::{
    Connection, rpc,
    v1::{GitProgram, ListRunsRequest, RunId, run_spec::Kind},
};
use plyfleet_report::{Night, StageReport};

use crate::{Result, git::Repository};

/// A series of tests against a fixed base, as a cluster has it now.
#[derive(Debug)]
pub struct Series {
    pub(crate) name: String,
    /// Newest first.
    nights: Vec<Night>,
    /// That of the newest night in which it was built.
    pub(crate) base: Option<GitProgram>,
}

impl Series {
    /// Its nights, newest first.
    pub fn nights(&self) -> &[Night] {
        &self.nights
    }

    pub(crate) async fn fetch(connection: &Connection, name: &str) -> Result<Self> {
        let request = ListRunsRequest { series: name.into(), ..<_>::default() };
        let runs = rpc!(connection, runs.list_runs(request)).await?.runs;
        let nights: Vec<_> = runs.into_iter().filter_map(Night::so_far).collect();
        let was_built =
            |night: &&Night| night.test.stages.first().is_some_and(StageReport::is_good);
        let mut base = None;
        if let Some(run) = nights.iter().find(was_built).map(|night| night.run.id)
            && let Some(Kind::Test(test)) =
                rpc!(connection, runs.get_spec(RunId { run })).await?.kind
        {
            base = test.base;
        }
        Ok(Self { name: name.into(), nights, base })
    }

    /// The first of the series' commits that come after `commit`, whose date is `time`.
    pub(crate) fn later_commit(
        &self,
        repository: &Repository,
        commit: &str,
        time: Option<i64>,
    ) -> Option<&str> {
        let is_later = |night: &&Night| match repository.merge_base(night.commit(), commit) {
            Some(fork) if fork == night.commit() => false,
            Some(fork) if fork == commit => true,
            // A shallow clone has no ancestry to go by.
            _ => night.commit_time().zip(time).is_some_and(|(then, time)| then > time),
        };
        let known = self.nights.iter().filter(|night| !night.commit().is_empty());
        known.take_while(is_later).last().map(Night::commit)
    }
}
