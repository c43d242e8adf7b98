//! Steering a run from its page.

use std::sync::Arc;

use axum::{Form, extract::State, response::Redirect};
use plyfleet_client::Submission;
use plyfleet_proto::v1::{
    self, ApproveRequest, ResumeRequest, Run, SetPriorityRequest, runs_server::Runs,
    team_server::Team,
};
use serde::Deserialize;
use tonic::{Response, Status};

use super::{
    Site,
    pages::run,
    submit,
    view::{Problem, RunId, View, required},
};

type Outcome = Result<Redirect, Problem>;

/// The fields of all the forms on a run's page.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Fields {
    /// The time of the latest entry of the run's log that the page has shown.
    seen: String,
    key: String,
    priority: String,
    digest: String,
}

/// Carries an action out unless somebody else has acted since the page was drawn. It leads to the
/// page of the run that the action returns, or back to this one's with the cause of a refusal.
async fn act(
    view: &View,
    id: i64,
    fields: &Fields,
    action: impl Future<Output = Result<Response<Run>, Problem>>,
) -> Outcome {
    let (seen_ms, visitor) =
        (fields.seen.parse().unwrap_or(i64::MAX), view.token.as_ref().map(|it| &it.name));
    let log = view.store.run_log(id).await?;
    let unseen = log.entries.iter().rfind(|it| it.time_ms > seen_ms && Some(&it.actor) != visitor);
    let done = match unseen {
        Some(entry) => Err(Status::failed_precondition(format!(
            "Nothing was done, since {} {} after your page was drawn. This is the run as it stands.",
            entry.actor, entry.action
        ))
        .into()),
        None => action.await,
    };
    match (done, view.report(id).await) {
        (Ok(run), _) => Ok(Redirect::to(&format!("/runs/{}", run.get_ref().id))),
        (Err(problem), Ok(report)) => Err(problem.on(run::page(view, &report, &log))),
        (Err(problem), Err(_)) => Err(problem),
    }
}

pub(super) async fn pause(
    State(site): State<Arc<Site>>,
    view: View,
    RunId(run): RunId,
    form: Optional,
) -> Outcome {
    let pause = async { Ok(site.runs().pause(view.call(v1::RunId { run })).await?) };
    act(&view, run, &fields(form), pause).await
}

pub(super) async fn cancel(
    State(site): State<Arc<Site>>,
    view: View,
    RunId(run): RunId,
    form: Optional,
) -> Outcome {
    let cancel = async { Ok(site.runs().cancel(view.call(v1::RunId { run })).await?) };
    act(&view, run, &fields(form), cancel).await
}

pub(super) async fn resume(
    State(site): State<Arc<Site>>,
    view: View,
    RunId(run): RunId,
    form: Optional,
) -> Outcome {
    let resume = async {
        submit::check_cluster(&site)?;
        Ok(site.runs().resume(view.call(ResumeRequest { run, ..ResumeRequest::default() })).await?)
    };
    act(&view, run, &fields(form), resume).await
}

pub(super) async fn rerun(
    State(site): State<Arc<Site>>,
    view: View,
    RunId(run): RunId,
    form: Optional,
) -> Outcome {
    let fields = fields(form);
    let rerun = async {
        let spec = site.runs().get_spec(view.call(v1::RunId { run })).await?.into_inner();
        let terms = view.token.as_ref().and_then(|token| token.terms);
        let priority =
            view.report(run).await?.run.priority.min(terms.map_or(i32::MAX, |it| it.max_priority));
        submit::start(&site, &view, Submission::rerun(spec), priority, &fields.key).await
    };
    act(&view, run, &fields, rerun).await
}

pub(super) async fn prioritize(
    State(site): State<Arc<Site>>,
    view: View,
    RunId(run): RunId,
    form: Optional,
) -> Outcome {
    let fields = fields(form);
    let prioritize = async {
        let priority = required("the priority", &fields.priority)?;
        Ok(site.runs().set_priority(view.call(SetPriorityRequest { run, priority })).await?)
    };
    act(&view, run, &fields, prioritize).await
}

pub(super) async fn approve(
    State(site): State<Arc<Site>>,
    view: View,
    RunId(run): RunId,
    form: Optional,
) -> Outcome {
    let fields = fields(form);
    let request = view.call(ApproveRequest { run, digest: fields.digest.clone() });
    act(&view, run, &fields, async { Ok(site.team().approve(request).await?) }).await
}

/// A program may send an action with no form at all.
type Optional = Result<Form<Fields>, axum::extract::rejection::FormRejection>;

fn fields(form: Optional) -> Fields {
    form.map(|Form(fields)| fields).unwrap_or_default()
}
