//! The findings of a tune: each parameter over time.

use super::matches;
use crate::{
    report::{TuneReport, TunedParameter},
    web::{
        chart::{Chart, Level},
        html::{Html, join},
        parts::{card, columns, copyable, fold, grouped, remark, text, tile, tiles},
    },
};

/// More would make a page that is slow to draw and of no use to read.
const MOST_CHARTS: usize = 100;

pub(super) fn findings(report: &TuneReport) -> Html {
    let faults = report.faults.iter().map(|it| fold(text(it.summary()), matches::fault(it), false));
    let mut values = report.clone();
    values.faults.clear();
    let charted = &report.parameters[..report.parameters.len().min(MOST_CHARTS)];
    let remark = if charted.len() < report.parameters.len() {
        format!("{MOST_CHARTS} are drawn")
    } else {
        String::new()
    };
    join([
        matches::notices(&report.notices),
        tiles([
            tile("Pairs", grouped(report.pairs), format!("of {}", grouped(report.rounds))),
            tile("Parameters", report.parameters.len(), remark),
        ]),
        columns(charted.iter().map(|parameter| card(&parameter.name, chart(report, parameter)))),
        card("Faults", join(faults)),
        card("Values", copyable(&values.to_string())),
    ])
}

fn chart(report: &TuneReport, parameter: &TunedParameter) -> Html {
    let TunedParameter { name, start, value, min, max, history, .. } = parameter;
    let history =
        report.history_pairs.iter().zip(history).map(|(&pairs, &value)| (pairs as f64, value));
    let course =
        format!("From {start} to {value:.2} in {} pairs, within {min} to {max}", report.pairs);
    let chart = Chart {
        description: format!("{name}: {course}"),
        line: [(0.0, *start)]
            .into_iter()
            .chain(history)
            .chain([(report.pairs as f64, *value)])
            .collect(),
        levels: vec![Level { y: *start, name: "start".into(), tone: "idle" }],
        ..Chart::default()
    };
    join([chart.draw(), remark(course)])
}
