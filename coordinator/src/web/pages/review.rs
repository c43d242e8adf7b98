//! The outside code of a run, for an admin to read and approve.

use axum::response::Response;
use plyfleet_proto::v1::{Role, RunStatus};
use plyfleet_report::html;

use crate::{
    review,
    web::{
        html::{Html, PageLinks, join, when},
        parts::{card, collapsible, link, log, remark, text, warning},
        view::{Page, Problem, RunId, View, hidden},
    },
};

pub(in crate::web) async fn get(view: View, RunId(id): RunId) -> Result<Response, Problem> {
    let run = view.report(id).await?.run;
    let review = review::of(&view.store.spec(id).await?.unwrap_or_default(), &view.store).await?;
    let approve = when(
        run.status() == RunStatus::Pending && view.role() == Some(Role::Admin),
        || {
            html!(
                r#"<form id="approve" method="post" action="/runs/{}/approve">{}{}<button class="primary">Approve</button></form>"#,
                id,
                hidden("digest", &review.digest),
                remark(
                    "Workers will then build and start this code. The approval also covers reruns of this run, and nothing else."
                )
            )
        },
    );
    let body = join([
        html!(
            r#"<h1>The code of run {}</h1><p class="facts">{} · by {}</p>"#,
            id,
            link(view.run_link(id), &run.title),
            run.owner
        ),
        join(review.warnings.iter().map(warning)),
        card("Programs and builds", log(&review.programs)),
        card("Changes", diff(&review.diff)),
        card("Settings", collapsible(text("All of them"), log(&review.settings), false)),
        card("Approval", approve),
    ]);
    Ok(view.respond(&Page { title: format!("The code of run {id}"), body, is_live: false }))
}

/// Long lines wrap, so that nothing can hide beyond the edge.
fn diff(text: &str) -> Html {
    let lines = text.lines().map(|line| match line.as_bytes().first() {
        Some(b'+') => html!("<ins>{}</ins>\n", line),
        Some(b'-') => html!("<del>{}</del>\n", line),
        _ => html!("{}\n", line),
    });
    when(!text.is_empty(), || html!(r#"<pre class="diff">{}</pre>"#, join(lines)))
}
