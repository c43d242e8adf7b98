//! The findings of tests and bisections, stage by stage.

use super::run::findings;
use crate::{
    report::{BisectReport, Revision, StageReport, TestReport},
    web::{
        games::Source,
        html::{Html, join, when},
        parts::{card, code, copyable, fold, link, row, short, status, tile, tiles, warning},
        view::View,
    },
};

fn revision(name: &str, revision: &Revision) -> Html {
    tile(name, revision.short(), &revision.subject)
}

/// Such as `1a2b3c4d..5e6f7a8b`: the commits that are new since the night before.
pub(super) fn commit_range(test: &TestReport) -> String {
    let since = test.previous_commit.as_deref().map(|commit| format!("{}..", short(commit)));
    since.unwrap_or_default() + test.candidate.short()
}

pub(super) fn test(view: &View, test: &TestReport, source: Option<Source>) -> Html {
    let regressions = test
        .regressions
        .iter()
        .map(|it| warning(format!("Regression in {}: {it}", commit_range(test))));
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
        row(series),
        card("Stages", join([stages(view, &test.stages, source), join(later)])),
        card("For the commit message", copyable(&test.block().to_string())),
    ])
}

pub(super) fn bisect(view: &View, bisect: &BisectReport, source: Option<Source>) -> Html {
    let result = match &bisect.first_bad {
        Some(culprit) => revision("First bad commit", culprit),
        None => tile("Suspects", bisect.suspects, "commits"),
    };
    let criterion = bisect.criterion.iter().map(|stage| tile("Failing stage", stage, ""));
    join([tiles([result, join(criterion)]), card("Stages", stages(view, &bisect.stages, source))])
}

fn stages(view: &View, stages: &[StageReport], source: Option<Source>) -> Html {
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
        let body = findings(view, &stage.report, source);
        match body.is_empty() {
            true => html!(r#"<p class="later">{}</p>"#, summary),
            false => fold(summary, body, place as usize + 1 == stages.len()),
        }
    }))
}
