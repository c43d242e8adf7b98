//! What a night is compared with: the combined results of the nights before it.

use std::collections::HashSet;

use plyfleet_proto::v1::{Baseline, StageResult, TestSpec, stage};

use super::{Night, history::Entry};
use crate::report::{RegressionKind, TestReport};

/// How many nights are combined.
const POOLED_NIGHTS: usize = 7;

/// `before` are the runs before tonight's, oldest first.
pub(super) fn baseline(before: &[Entry], tonight: &TestSpec) -> Option<Baseline> {
    let base = |spec: &TestSpec| spec.base.as_ref().map(|it| (it.commit.clone(), it.net.clone()));
    let nights: Vec<_> =
        before.iter().rev().filter_map(|entry| Some((entry.night()?, &entry.spec))).collect();
    let stages = latest_results(nights.iter().map(|(night, _)| night));
    let last = nights.iter().find(|(night, _)| night.test.stage_results().next().is_some())?;
    let comparable = || {
        let same_base = nights.iter().filter(|(_, spec)| base(spec) == base(tonight));
        same_base.map(|(night, _)| night).filter(|night| night.has_verdict())
    };
    let (played_commit, pairs) =
        pool(comparable(), |test| test.final_pairs().filter(|_| has_same_match(test, tonight)));
    let (benched_commit, speed_ratios) = pool(comparable(), |test| Some(test.speed()?.ratio));
    let sum = pairs.into_iter().reduce(|a, b| std::array::from_fn(|cell| a[cell] + b[cell]));
    Some(Baseline {
        commit: last.0.commit().into(),
        was_broken: last.0.test.stage_results().any(|(_, has_failed)| has_failed),
        pentanomial: sum.map(Vec::from).unwrap_or_default(),
        speed_ratios,
        played_commit,
        benched_commit,
        stages,
    })
}

fn latest_results<'a>(nights: impl Iterator<Item = &'a Night>) -> Vec<StageResult> {
    let results = nights.flat_map(|night| {
        night.test.stage_results().map(|(name, has_failed)| StageResult {
            name: name.into(),
            commit: night.commit().into(),
            has_failed,
        })
    });
    let mut seen = HashSet::new();
    results.filter(|result| seen.insert(result.name.clone())).collect()
}

/// The figures of the latest nights that have one, and the commit of the very latest.
fn pool<'a, T>(
    nights: impl Iterator<Item = &'a Night>,
    figure: impl Fn(&TestReport) -> Option<T>,
) -> (String, Vec<T>) {
    let (mut commit, mut figures, mut seen) = (None, Vec::new(), HashSet::new());
    for night in nights {
        let Some(figure) = figure(&night.test) else { continue };
        commit.get_or_insert(night.commit());
        // The same commit and seed may give the very same games.
        if seen.insert((night.commit(), night.run.seed)) {
            figures.push(figure);
        }
        // A fall is the new level, and is not reported again every night.
        let has_fallen = night.test.regressions().iter().any(|it| it.kind != RegressionKind::Stage);
        if has_fallen || figures.len() == POOLED_NIGHTS {
            break;
        }
    }
    (commit.unwrap_or_default().into(), figures)
}

/// Whether a night's last match had the limit and the book that the new one's will have.
fn has_same_match(test: &TestReport, tonight: &TestSpec) -> bool {
    let planned = tonight.stages.iter().rev().find_map(|stage| match &stage.kind {
        Some(stage::Kind::Match(games)) => {
            Some((games.engines.first()?.limit_text(), &games.book.as_ref()?.name))
        }
        _ => None,
    });
    planned
        == test
            .last_match()
            .and_then(|games| Some((games.engines.first()?.limit.clone(), &games.book)))
}
