//! Starting a run from a page.

use std::{collections::BTreeMap, sync::Arc};

use axum::{
    Form,
    extract::{Path, Query, State},
    response::{IntoResponse, Redirect, Response},
};
use plyfleet_client::Submission;
use plyfleet_proto::{
    CHUNK_BYTES, sha256_hex,
    v1::{Chunk, Run, SubmitRequest, runs_server::Runs},
};
use plyfleet_report::{RunEstimate, html};
use tonic::Status;

use super::{
    Site,
    forms::{self, RunForm, Typed},
    html::Html,
    pages::workers::Fleet,
    parts::{card, link, log, row},
    view::{Page, Problem, View, optional},
};
use crate::{grpc::ArtifactService, store::Store};

/// How the entries of a run's log begin that its page shows as warnings.
pub(super) const WARNED: &str = "warned: ";

type Values = BTreeMap<String, String>;

fn page(site: &Site, form: &RunForm, typed: Option<&Values>, estimate: Html) -> Page {
    let kinds = forms::FORMS.iter().map(|other| match other.kind == form.kind {
        true => html!(r#"<b aria-current="page">{}</b>"#, other.kind),
        false => link(format!("/new?kind={}", other.kind), other.kind),
    });
    let body =
        html!("<h1>New run</h1>{}{}{}", row(kinds), estimate, form.html(typed, &site.repositories));
    Page { title: "New run".into(), body, is_live: false }
}

pub(super) async fn form(
    State(site): State<Arc<Site>>,
    view: View,
    Query(query): Query<Values>,
) -> Result<Response, Problem> {
    check_cluster(&site)?;
    let form = RunForm::of(query.get("kind").map_or("match", String::as_str))?;
    Ok(view.respond(&page(&site, form, None, Html::default())))
}

pub(super) async fn post(
    State(site): State<Arc<Site>>,
    view: View,
    Path(kind): Path<String>,
    Form(values): Form<Values>,
) -> Result<Response, Problem> {
    check_cluster(&site)?;
    let form = RunForm::of(&kind)?;
    let outcome = async {
        let typed = Typed { values: values.clone() };
        let priority = optional("the priority", typed.text("priority"))?.unwrap_or(0);
        // It may clone a repository.
        let allowed = site.repositories.clone();
        let build = move || plyfleet_client::within_repositories(allowed, || (form.build)(&typed));
        let built = tokio::task::spawn_blocking(build).await;
        let (submission, warnings) =
            built.map_err(|panic| Status::internal(panic.to_string()))??;
        if values.contains_key("estimate") {
            let cores = Fleet::of(&view.store.worker_list().await?).cores;
            let estimate = RunEstimate::of(&plyfleet_client::matches_in(submission.spec()), cores);
            let estimate = html!(
                r#"<div id="estimate">{}</div>"#,
                card("Estimate", log(&estimate.to_string()))
            );
            return Ok(view.respond(&page(&site, form, Some(&values), estimate)));
        }
        // The same form with other input is another run.
        let key = values.get("key").map(|_| sha256_hex(format!("{values:?}").as_bytes()));
        let warnings = [&warnings, submission.warnings()].concat();
        let id =
            start(&site, &view, submission, priority, &key.unwrap_or_default()).await?.get_ref().id;
        if view.store.run_log(id).await?.entries.is_empty() {
            for warning in warnings {
                view.store.log(id, Store::COORDINATOR, &format!("{WARNED}{warning}")).await?;
            }
        }
        Ok(Redirect::to(&format!("/runs/{id}")).into_response())
    };
    outcome
        .await
        .map_err(|problem: Problem| problem.on(page(&site, form, Some(&values), Html::default())))
}

/// A second click sends the same `key`, and so starts no second run.
pub(super) async fn start(
    site: &Site,
    view: &View,
    submission: Submission,
    priority: i32,
    key: &str,
) -> Result<tonic::Response<Run>, Problem> {
    check_cluster(site)?;
    let (artifacts, token) =
        (ArtifactService(view.store.clone()), view.token.clone().unwrap_or_default());
    for file in submission.files() {
        if !view.store.touch_artifact(&sha256_hex(file)).await? {
            let chunks = Vec::from_iter(
                file.chunks(CHUNK_BYTES).map(|data| Ok(Chunk { data: data.into() })),
            );
            artifacts.put(&token, tokio_stream::iter(chunks)).await?;
        }
    }
    let (spec, idempotency_key) = (Some(submission.spec().clone()), key.into());
    let request = SubmitRequest { spec, idempotency_key, priority, ..SubmitRequest::default() };
    Ok(site.runs().submit(view.call(request)).await?)
}

pub(super) fn check_cluster(site: &Site) -> Result<(), Status> {
    let refusal = "this command serves only its own run; `plyfleet serve` takes others";
    if site.scheduler.holder.is_local { Err(Status::failed_precondition(refusal)) } else { Ok(()) }
}
