//! A run's page: what every kind has, around the findings of its own kind.

use axum::response::Response;
use plyfleet_proto::{
    random_secret,
    v1::{Role, Run, RunLog, RunStatus},
};
use plyfleet_report::html;

use crate::{
    access::may_steer,
    report::{
        Report,
        figures::{amount, duration, games_left, percent},
    },
    web::{
        html::{GameSource, Html, Links, join, when},
        parts::{
            Column::Words, bar, card, code, collapsible, link, log, moment, remark, row, status,
            table, text, warning,
        },
        submit::WARNED,
        view::{Page, Problem, RunId, View, hidden},
    },
};

pub(in crate::web) async fn get(view: View, RunId(id): RunId) -> Result<Response, Problem> {
    Ok(view.respond(&page(&view, &view.report(id).await?, &view.store.run_log(id).await?)))
}

pub(in crate::web) fn page(view: &View, report: &Report, run_log: &RunLog) -> Page {
    let (run, word) = (&report.run, report.run.status().word());
    let json = view.either(format!("/api/v1/runs/{}", run.id), format!("run-{}.json", run.id));
    let facts = html!(
        r#"<p class="facts">{} {} {}{} · {} · {} · seed {} · {} {}</p>"#,
        status(&word),
        run.kind,
        run.id,
        owner(run),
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
    let warnings = run_log.entries.iter().filter_map(|entry| entry.action.strip_prefix(WARNED));
    let notes = join([
        join(warnings.map(|it| warning(format!("Warning: {it}")))),
        when(run.pruned, || {
            remark(
                "Its games and sub-counts were deleted by `plyfleet store prune`. Its report stays.",
            )
        }),
        when(view.has_ended, || ending(view, run)),
    ]);
    let body = html!(
        r#"<h1>{}</h1><div id="state">{}{}{}{}</div><div id="actions">{}</div><div id="findings">{}</div><div id="log">{}</div>{}"#,
        run.title,
        facts,
        cause,
        progress(report),
        notes,
        buttons(view, run, run_log),
        findings,
        history(run_log),
        card("Run it again", view.command(&format!("rerun {}", run.id)))
    );
    // Even a run that has ended changes, by a purge or with more rounds.
    Page { title: format!("{word}: {}", run.title), body, is_live: true }
}

pub(super) fn owner(run: &Run) -> Html {
    when(!run.owner.is_empty(), || html!(" by {}", run.owner))
}

/// The last that a page says before its command exits.
fn ending(view: &View, run: &Run) -> Html {
    let (offer, command) = match is_resumable(run) {
        true => ("To go on with the run:", "resume"),
        false => ("To see the run again:", "show"),
    };
    join([
        remark(format!("The command that served this page has ended. {offer}")),
        view.command(&format!("{command} {}", run.id)),
    ])
}

fn is_resumable(run: &Run) -> bool {
    use RunStatus::{Cancelled, Error, Interrupted, Paused};
    matches!(run.status(), Paused | Interrupted | Cancelled | Error) && !run.pruned
}

/// The buttons that fit a run's status and the visitor's role.
fn buttons(view: &View, run: &Run, run_log: &RunLog) -> Html {
    let seen_ms = run_log.entries.iter().map(|entry| entry.time_ms).max().unwrap_or(0);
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
    let is_own = view.token.as_ref().is_some_and(|token| may_steer(token, run));
    let steering = |is_offered, action, fields| {
        form(is_offered && is_own, action, join([hidden("seen", seen_ms), fields]))
    };
    let is_active = run.status().is_active();
    let is_unfinished =
        is_active || matches!(run.status(), RunStatus::Paused | RunStatus::Interrupted);
    let may_review = run.status() == RunStatus::Pending && view.role() != Some(Role::Member);
    let cancel = html!(
        r#"<details class="confirm"><summary class="button danger">Cancel</summary><button class="danger">Yes, cancel run {}</button></details>"#,
        run.id
    );
    let priority = html!(
        r#"<label>Priority <input name="priority" type="number" required value="{}"></label> <button>Set</button>"#,
        run.priority
    );
    when(view.may_steer(), || {
        row([
            when(may_review, || {
                html!(
                    r#"<a id="review" class="button primary" href="/runs/{}/review">Review its code</a>"#,
                    run.id
                )
            }),
            steering(is_active, "pause", html!("<button>Pause</button>")),
            steering(
                is_resumable(run) && view.may_submit(),
                "resume",
                html!("<button>Resume</button>"),
            ),
            steering(is_unfinished, "cancel", cancel),
            form(
                view.may_submit(),
                "rerun",
                join([hidden("key", random_secret()), html!("<button>Rerun</button>")]),
            ),
            steering(is_unfinished, "priority", priority),
        ])
    })
}

/// Who has done what to it, and the workers that cannot serve it.
fn history(run_log: &RunLog) -> Html {
    let entries = run_log.entries.iter().filter(|entry| !entry.action.starts_with(WARNED));
    let entries =
        entries.map(|it| [text(moment(it.time_ms)), html!("<b>{}</b> {}", it.actor, it.action)]);
    let left_out = run_log.left_out.iter().map(|worker| {
        let summary =
            html!("<b>{}</b>: {}", worker.name, worker.cause.lines().next().unwrap_or_default());
        collapsible(summary, log(&worker.cause), false)
    });
    join([
        card("Workers left out", join(left_out)),
        card("Log", table([Words("When"), Words("What")], entries)),
    ])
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
    let pace = rate
        .into_iter()
        .chain(progress.games_left.map(games_left))
        .chain(left)
        .filter(|_| is_running);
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
