//! Warns when the same test was submitted before, since repeating a test makes a false pass
//! likelier.

use anyhow::Result;
use plyfleet_client::Client;
use plyfleet_proto::{
    Connection, rpc,
    v1::{GitProgram, ListRunsRequest, RunStatus, TestSpec, run_spec::Kind},
};

use crate::{options::Place, session::Session};

/// Notes the latest run with the same code and stages. A series repeats its tests on purpose.
pub(super) async fn tell(place: &Place, spec: &TestSpec) -> Result<()> {
    let [candidate, base] =
        [&spec.candidate, &spec.base].map(|git| git.as_ref().map_or("", GitProgram::short_name));
    let request = ListRunsRequest {
        kind: "test".into(),
        search: format!("{candidate} {base}"),
        limit: 20,
        ..<_>::default()
    };
    let look = async |connection: &Connection| {
        for run in rpc!(connection, runs.list_runs(request)).await?.runs {
            if !matches!(run.status(), RunStatus::Cancelled | RunStatus::Error)
                && let Some(Kind::Test(other)) =
                    Client::from(connection.clone()).spec(run.id).await?.kind
                && other.stages == spec.stages
                && code(&other) == code(spec)
            {
                let (id, status) = (run.id, run.status().word());
                note!(
                    "note: run {id} is the same test, and is {status}; trying until a test passes makes a false pass likelier"
                );
                break;
            }
        }
        Ok(())
    };
    if spec.series.is_empty() { Session::ask(place, look).await } else { Ok(()) }
}

/// Its revisions, however they were named and packed.
fn code(spec: &TestSpec) -> [GitProgram; 2] {
    [&spec.candidate, &spec.base].map(|git| {
        let GitProgram { commit, recipe, net, args, .. } = git.clone().unwrap_or_default();
        GitProgram { commit, recipe, net, args, ..GitProgram::default() }
    })
}
