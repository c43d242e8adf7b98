//! A series: nights of one test against a fixed base, and the rule that calls one a regression.
//!
//! A night is compared with the pooled nights before it, never with one alone, and only a fall of
//! three standard errors counts. So about one sound night in 700 raises a false alarm.

use plyfleet_proto::v1::{Baseline, Run, RunStatus, TestSpec, stage};

use crate::report::{Details, Report, TestReport};

/// How many nights make a baseline.
const POOLED_NIGHTS: usize = 7;

const STANDARD_ERRORS: f64 = 3.0;

/// Benches differ between days by more than their rounds show, so less than this is never a fall.
const LEAST_SLOWDOWN: f64 = 0.05;

/// One finished test of a series.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Night {
    /// Its run.
    pub run: Run,
    /// What it found.
    pub test: TestReport,
}

impl Night {
    /// The night that a run was, unless it has no verdict or was skipped.
    pub fn of(run: Run) -> Option<Self> {
        let Report { run, details: Some(Details::Test(test)) } = run.into() else { return None };
        let is_over = matches!(run.status(), RunStatus::Passed | RunStatus::Failed);
        (is_over && test.series.is_some()).then_some(Self { run, test: *test })
    }
}

/// The name of the stage that failed for a reason other than strength.
fn broken_stage(test: &TestReport) -> Option<&str> {
    let mut stages = test.stages.iter().filter(|stage| !matches!(stage.report, Details::Match(_)));
    stages.find(|stage| stage.status == "failed").map(|stage| stage.name.as_str())
}

fn pairs(test: &TestReport) -> Option<[u64; 5]> {
    let is_over = test.later_stages.is_empty() && test.stages.iter().all(|stage| stage.is_good());
    test.last_match().filter(|_| is_over)?.statistics.pentanomial
}

fn speed_ratio(test: &TestReport) -> Option<f64> {
    Some(test.build()?.speed?.ratio)
}

/// Whether a night's last match had the limit and the book that the new one's will have.
fn has_same_match(test: &TestReport, tonight: &TestSpec) -> bool {
    let planned = tonight.stages.iter().rev().find_map(|stage| match &stage.kind {
        Some(stage::Kind::Match(games)) => {
            Some((games.engines.first()?.limits?.to_string(), &games.book.as_ref()?.name))
        }
        _ => None,
    });
    planned
        == test
            .last_match()
            .and_then(|games| Some((games.engines.first()?.limit.clone(), &games.book)))
}

/// What a new night is compared with. `nights` are the series', newest first.
pub(crate) fn baseline(nights: &[Night], tonight: &TestSpec) -> Option<Baseline> {
    let last = &nights.first()?.test;
    let base = &tonight.base.as_ref()?.commit;
    let mut baseline = Baseline {
        commit: last.candidate.commit.clone(),
        was_broken: broken_stage(last).is_some(),
        ..Baseline::default()
    };
    let comparable =
        nights.iter().map(|night| &night.test).take_while(|test| test.base.commit == *base);
    for test in comparable
        .filter(|test| broken_stage(test).is_none() && has_same_match(test, tonight))
        .take(POOLED_NIGHTS)
    {
        if let Some(pairs) = pairs(test) {
            baseline.pentanomial.resize(5, 0);
            baseline.pentanomial.iter_mut().zip(pairs).for_each(|(sum, count)| *sum += count);
        }
        baseline.speed_ratios.extend(speed_ratio(test));
        // A regression is the new level, and is not reported again every night.
        if !test.regressions.is_empty() {
            break;
        }
    }
    Some(baseline)
}

/// Each way in which a night is worse than its baseline.
pub(crate) fn regressions(test: &TestReport, baseline: &Baseline) -> Vec<String> {
    let broken = broken_stage(test).filter(|_| !baseline.was_broken);
    let broken = broken.map(|stage| format!("stage {stage} fails, and did not the night before"));
    let weaker = pairs(test).and_then(|pairs| weakening(&pairs, &baseline.pentanomial));
    let slower = test.build().and_then(|build| build.speed).and_then(|speed| {
        let usual = baseline.speed_ratios.iter().copied().reduce(f64::min)?;
        let loss = 100.0 * (1.0 - speed.ratio / usual);
        (speed.ratio_high < usual * (1.0 - LEAST_SLOWDOWN))
            .then(|| format!("its bench is {loss:.1}% slower"))
    });
    [broken, weaker, slower].into_iter().flatten().collect()
}

fn weakening(tonight: &[u64], before: &[u64]) -> Option<String> {
    let ((score, variance), (usual, usual_variance)) = (score(tonight)?, score(before)?);
    let fall = (usual - score) / (variance + usual_variance).sqrt();
    let elo = |score: f64| 400.0 * (score / (1.0 - score)).log10();
    (fall > STANDARD_ERRORS).then(|| {
        format!(
            "its Elo fell from {:.1} to {:.1}, by {fall:.1} standard errors",
            elo(usual),
            elo(score)
        )
    })
}

/// The mean score and its variance. Half a pair more in each cell keeps a one-sided night from
/// looking certain.
fn score(pairs: &[u64]) -> Option<(f64, f64)> {
    let cells =
        || pairs.iter().zip(0..5).map(|(&count, cell)| (count as f64 + 0.5, f64::from(cell) / 4.0));
    let total: f64 = cells().map(|(count, _)| count).sum();
    let mean = cells().map(|(count, score)| count * score).sum::<f64>() / total;
    let spread = cells().map(|(count, score)| count * (score - mean).powi(2)).sum::<f64>() / total;
    (!pairs.is_empty()).then_some((mean, spread / total))
}

#[cfg(test)]
mod tests {
    use rand_chacha::rand_core::{Rng, SeedableRng};

    use super::*;

    /// How many of 2,000 nights of 500 pairs raise an alarm, after seven even ones.
    fn alarms(shares: [u32; 5]) -> usize {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(3);
        let mut play = |shares: [u32; 5], pairs| {
            let mut counts = [0; 5];
            for _ in 0..pairs {
                let draw = random.next_u32() % 100;
                counts[(0..5).find(|&cell| draw < shares[..=cell].iter().sum()).unwrap()] += 1;
            }
            counts
        };
        let before = [175, 875, 1400, 875, 175];
        (0..2000).filter(|_| weakening(&play(shares, 500), &before).is_some()).count()
    }

    #[test]
    fn noise_seldom_raises_an_alarm_and_a_real_fall_nearly_always() {
        assert!(alarms([5, 25, 40, 25, 5]) <= 6);
        // A score of 43.5%, or 45 Elo less.
        assert!(alarms([9, 30, 41, 18, 2]) >= 1980);
    }

    #[test]
    fn a_night_with_nothing_to_compare_or_too_few_pairs_is_no_regression() {
        assert_eq!(weakening(&[100, 0, 0, 0, 0], &[]), None);
        assert_eq!(weakening(&[2, 0, 0, 0, 0], &[0, 0, 2, 0, 0]), None);
        assert!(weakening(&[100, 0, 0, 0, 0], &[0, 0, 100, 0, 0]).is_some());
    }
}
