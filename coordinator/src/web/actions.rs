//! Steering a run from its page.

use std::sync::Arc;

use axum::{Form, extract::State, response::Redirect};
use plyfleet_client::Submission;
use plyfleet_proto::v1::{
    self, ResumeRequest, Run, RunStatus, SetPriorityRequest, runs_server::Runs,
};
use plyfleet_report::html;
use serde::Deserialize;
use tonic::{Request, Response, Status};

use super::{
    Site,
    html::{Html, when},
    parts::row,
    submit,
    view::{Problem, RunId, View},
};

pub(super) type Outcome = Result<Redirect, Problem>;

/// The buttons that fit a run's status and the visitor's role.
pub(super) fn buttons(view: &View, run: &Run) -> Html {
    let form = |is_offered, action: &str, fields: Html| {
        when(is_offered, || {
            html!(
                r#"<form id="{1}" method="post" action="/runs/{0}/{1}">{2}</form>"#,
                run.id,
                action,
                fields
            )
        })
    };
    let is_active = run.status().is_active();
    let is_stopped = matches!(run.status(), RunStatus::Paused | RunStatus::Interrupted);
    let priority = html!(
        r#"<label>Priority <input name="priority" type="number" required value="{}"></label> <button>Set</button>"#,
        run.priority
    );
    when(view.may_steer(), || {
        row([
            form(is_active, "pause", html!("<button>Pause</button>")),
            form(is_stopped && view.may_submit(), "resume", html!("<button>Resume</button>")),
            form(
                is_active || is_stopped,
                "cancel",
                html!(r#"<button class="danger">Cancel</button>"#),
            ),
            form(view.may_submit(), "rerun", html!("<button>Rerun</button>")),
            form(is_active || is_stopped, "priority", priority),
        ])
    })
}

/// Leads to the page of the run that a call returned.
pub(super) fn show(reply: Result<Response<Run>, Status>) -> Outcome {
    Ok(Redirect::to(&format!("/runs/{}", reply?.get_ref().id)))
}

pub(super) async fn pause(State(site): State<Arc<Site>>, RunId(run): RunId) -> Outcome {
    show(site.runs().pause(Request::new(v1::RunId { run })).await)
}

pub(super) async fn cancel(State(site): State<Arc<Site>>, RunId(run): RunId) -> Outcome {
    show(site.runs().cancel(Request::new(v1::RunId { run })).await)
}

pub(super) async fn resume(State(site): State<Arc<Site>>, RunId(run): RunId) -> Outcome {
    submit::check_cluster(&site)?;
    show(site.runs().resume(Request::new(ResumeRequest { run, ..ResumeRequest::default() })).await)
}

pub(super) async fn rerun(State(site): State<Arc<Site>>, RunId(run): RunId) -> Outcome {
    let spec = site.runs().get_spec(Request::new(v1::RunId { run })).await?.into_inner();
    submit::start(&site, Submission::rerun(spec)).await
}

#[derive(Deserialize)]
pub(super) struct Priority {
    priority: String,
}

pub(super) async fn prioritize(
    State(site): State<Arc<Site>>,
    RunId(run): RunId,
    Form(form): Form<Priority>,
) -> Outcome {
    let priority = submit::required("the priority", &form.priority)?;
    show(site.runs().set_priority(Request::new(SetPriorityRequest { run, priority })).await)
}
