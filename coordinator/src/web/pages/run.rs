//! A run's page: what every kind has, around the findings of its own kind.

use axum::response::Response;
use plyfleet_proto::v1::RunStatus;
use plyfleet_report::html;

use crate::{
    report::{
        Report,
        figures::{amount, duration, percent},
    },
    web::{
        actions,
        html::{GameSource, Html, Links, join, when},
        parts::{bar, card, code, copyable, link, moment, remark, status, warning},
        view::{Page, Problem, RunId, View},
    },
};

pub(in crate::web) async fn get(view: View, RunId(id): RunId) -> Result<Response, Problem> {
    Ok(view.respond(&page(&view, &view.report(id).await?)))
}

pub(in crate::web) fn page(view: &View, report: &Report) -> Page {
    let (run, word) = (&report.run, report.run.status().word());
    let json = view.either(format!("/api/v1/runs/{}", run.id), format!("run-{}.json", run.id));
    let facts = html!(
        r#"<p class="facts">{} {} {} · {} · {} · seed {} · {} {}</p>"#,
        status(&word),
        run.kind,
        run.id,
        moment(run.created_ms),
        duration(report.seconds()),
        run.seed,
        link(json, "JSON"),
        labels(report)
    );
    let cause = match run.status() {
        _ if run.cause.is_empty() => Html::default(),
        // Its stages and regressions say more.
        RunStatus::Failed if report.details.iter().any(|it| !it.stages().is_empty()) => {
            Html::default()
        }
        RunStatus::Error | RunStatus::Failed => warning(&run.cause),
        _ => remark(&run.cause),
    };
    let games = (!view.is_copy && !run.pruned).then_some(GameSource { run: run.id, stage: None });
    let findings = match &report.details {
        Some(details) => details.findings().html(Links { pages: view, games }),
        None => remark("It has no results yet."),
    };
    let body = html!(
        r#"<h1>{}</h1><div id="state">{}{}{}</div><div id="actions">{}</div><div id="findings">{}</div>{}"#,
        run.title,
        facts,
        cause,
        progress(report),
        actions::buttons(view, run),
        findings,
        card("Run it again", copyable(&format!("plyfleet rerun {}", run.id)))
    );
    let is_over = matches!(run.status(), RunStatus::Done | RunStatus::Passed | RunStatus::Failed);
    Page { title: format!("{word}: {}", run.title), body, is_live: !is_over }
}

pub(super) fn labels(report: &Report) -> Html {
    join(report.labels().iter().map(|label| html!("{} ", code(label))))
}

/// How far a run that has no verdict has come, how fast, and how long it has to go.
pub(super) fn progress(report: &Report) -> Html {
    let run = &report.run;
    let Some(progress) = &run.progress else { return Html::default() };
    let is_running = run.status() == RunStatus::Running;
    let rate = progress.per_second.map(|rate| format!("{} {}/s", amount(rate), progress.unit));
    let left = progress.seconds_left.map(|seconds| format!("{} left", duration(seconds.ceil())));
    let pace = rate.into_iter().chain(left).filter(|_| is_running);
    let words: Vec<_> =
        progress.fraction.map(percent).into_iter().chain(pace).chain(report.remarks()).collect();
    when(
        matches!(run.status(), RunStatus::Running | RunStatus::Paused | RunStatus::Interrupted),
        || {
            let bar = join(progress.fraction.map(|fraction| bar("Progress", fraction)));
            html!(r#"<div class="progress">{}<small>{}</small></div>"#, bar, words.join(" · "))
        },
    )
}
