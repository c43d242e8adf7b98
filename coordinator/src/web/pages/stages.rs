//! The findings of tests and bisections, stage by stage.

use super::run::findings;
use crate::{
    report::{BisectReport, Revision, StageReport, TestReport},
    web::{
        games::Source,
        html::{Html, join, when},
        parts::{
            card, code, copyable, fold, link, remark, row, short, status, tile, tiles, warning,
        },
        view::View,
    },
};

fn revision(name: &str, revision: &Revision) -> Html {
    tile(name, revision.short(), &revision.subject)
}

pub(super) fn test(view: &View, test: &TestReport, source: Option<Source>) -> Html {
    let regressions =
        test.regression_lines().into_iter().map(|line| warning(format!("Regression in {line}")));
    let choice = test.base_choice.iter().map(|choice| remark(format!("The base is {choice}.")));
    let notes = test.notes.iter().map(|note| remark(format!("Note: {note}.")));
    let original =
        test.rerun_of.map(|run| link(view.run_link(run), format!("A rerun of run {run}")));
    let may_pass = test.regressions.is_empty() && test.stage_results().all(|(_, failed)| !failed);
    let later = test
        .later_stages
        .iter()
        .map(|name| html!(r#"<p class="later">{} <b>{}</b></p>"#, status("not run"), name));
    let series = test
        .series
        .iter()
        .map(|name| link(view.series_link(name), format!("The history of {name}")));
    join([
        join(regressions),
        tiles([revision("Candidate", &test.candidate), revision("Base", &test.base)]),
        join(choice.chain(notes)),
        row(series.chain(original)),
        card("Stages", join([stages(view, &test.stages, None, source), join(later)])),
        card(
            if may_pass { "For the commit message" } else { "Results" },
            copyable(&test.block().to_string()),
        ),
    ])
}

pub(super) fn bisect(view: &View, bisect: &BisectReport, source: Option<Source>) -> Html {
    let result = match &bisect.first_bad {
        Some(culprit) => revision("First bad commit", culprit),
        None => tile("Suspects", bisect.suspects, "commits"),
    };
    let criterion = bisect.criterion.iter().map(|stage| tile("Failing stage", stage, ""));
    let evidence = (bisect.first_bad.as_ref())
        .and_then(|culprit| bisect.stages.iter().rposition(|it| it.commit == culprit.commit));
    let stages = stages(view, &bisect.stages, evidence, source);
    join([tiles([result, join(criterion)]), card("Stages", stages)])
}

/// The stage at `open`, or else the last, is unfolded.
fn stages(
    view: &View,
    stages: &[StageReport],
    open: Option<usize>,
    source: Option<Source>,
) -> Html {
    let open = open.or(stages.len().checked_sub(1));
    join(stages.iter().zip(0..).map(|(stage, place)| {
        let commit = when(!stage.commit.is_empty(), || code(short(&stage.commit)));
        let summary = html!(
            "{} <b>{}</b> {} {}",
            status(&stage.status),
            stage.name,
            commit,
            stage.report.headline()
        );
        let source = source.map(|source| Source { stage: Some(place), ..source });
        let cause = when(!stage.cause.is_empty(), || remark(&stage.cause));
        let body = join([cause, findings(view, &stage.report, source)]);
        match body.is_empty() {
            true => html!(r#"<p class="later">{}</p>"#, summary),
            false => fold(summary, body, open == Some(place as usize)),
        }
    }))
}
