//! The rules that call a night a regression.
//!
//! A night is compared with the pooled nights before it, never with one alone, and only a fall of
//! three standard errors counts. So about one sound night in 700 raises a false alarm.

use plyfleet_proto::v1::Baseline;

use crate::{
    report::{Regression, RegressionKind, TestReport, figures::elo},
    stats::{Counts, Estimates},
};

const STANDARD_ERRORS: f64 = 3.0;

/// Benches differ between days by more than their rounds show, so less than this is never a fall.
const LEAST_SLOWDOWN: f64 = 0.05;

/// Each way in which a night is worse than its baseline. The first has the widest range, since a
/// night that passes a stage or plays has also been benched.
pub(crate) fn regressions(test: &TestReport, baseline: &Baseline) -> Vec<Regression> {
    let fall = |kind, commit: &String, text| {
        let since = if commit.is_empty() { &baseline.commit } else { commit };
        Regression::new(kind, Some(since.clone()), text)
    };
    let weaker = test.final_pairs().zip(baseline.pentanomial[..].try_into().ok());
    let weaker = weaker.and_then(|(pairs, before)| weakening(pairs, before));
    let weaker = weaker.map(|text| fall(RegressionKind::Strength, &baseline.played_commit, text));
    let slower = slowdown(test, &baseline.speed_ratios);
    let slower = slower.map(|text| fall(RegressionKind::Speed, &baseline.benched_commit, text));
    [breakage(test, baseline), weaker, slower].into_iter().flatten().collect()
}

fn breakage(test: &TestReport, baseline: &Baseline) -> Option<Regression> {
    let (name, _) = test.stage_results().find(|&(_, has_failed)| has_failed)?;
    let (had_failed, since) = match baseline.stages.iter().find(|result| result.name == name) {
        Some(result) => (result.has_failed, Some(&result.commit)),
        None if baseline.stages.is_empty() => (baseline.was_broken, Some(&baseline.commit)),
        None => (false, None),
    };
    let text = format!("stage {name} fails, and did not the night before");
    (!had_failed).then(|| Regression::new(RegressionKind::Stage, since.cloned(), text))
}

fn slowdown(test: &TestReport, before: &[f64]) -> Option<String> {
    let (speed, usual) = (test.speed()?, before.iter().copied().reduce(f64::min)?);
    let loss = 100.0 * (1.0 - speed.ratio / usual);
    let [from, to] = [usual, speed.ratio].map(|ratio| 100.0 * (ratio - 1.0));
    (speed.ratio_high < usual * (1.0 - LEAST_SLOWDOWN)).then(|| {
        let [from, to] = [from, to].map(|percent| crate::report::figures::signed(percent, 1));
        format!("its bench is {loss:.1}% slower: from {from}% to {to}% against the base")
    })
}

fn weakening(tonight: [u64; 5], before: [u64; 5]) -> Option<String> {
    let ((score, variance), (usual, usual_variance)) = (score(tonight)?, score(before)?);
    let fall = (usual - score) / (variance + usual_variance).sqrt();
    (fall > STANDARD_ERRORS).then(|| {
        let [from, to] = [before, tonight].map(elo_text);
        format!("its Elo fell from {from} to {to}, by {fall:.1} standard errors")
    })
}

/// The Elo as the night's own report has it. Only a perfect score has none.
fn elo_text(pairs: [u64; 5]) -> String {
    match Estimates::of(Counts::Pairs(pairs)).elo {
        None if pairs[0] > 0 => "a score of 0%".into(),
        None => "a score of 100%".into(),
        value => elo(value, None),
    }
}

/// The mean score and its variance. Half a pair more in each cell keeps a one-sided night from
/// looking certain.
fn score(pairs: [u64; 5]) -> Option<(f64, f64)> {
    let cells =
        || pairs.iter().zip(0..5).map(|(&count, cell)| (count as f64 + 0.5, f64::from(cell) / 4.0));
    let total: f64 = cells().map(|(count, _)| count).sum();
    let mean = cells().map(|(count, score)| count * score).sum::<f64>() / total;
    let spread = cells().map(|(count, score)| count * (score - mean).powi(2)).sum::<f64>() / total;
    (pairs != [0; 5]).then_some((mean, spread / total))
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
        (0..2000).filter(|_| weakening(play(shares, 500), before).is_some()).count()
    }

    #[test]
    fn noise_seldom_raises_an_alarm_and_a_real_fall_nearly_always() {
        assert!(alarms([5, 25, 40, 25, 5]) <= 6);
        // A score of 43.5%, or 45 Elo less.
        assert!(alarms([9, 30, 41, 18, 2]) >= 1980);
    }

    #[test]
    fn a_night_with_nothing_to_compare_or_too_few_pairs_is_no_regression() {
        assert_eq!(weakening([100, 0, 0, 0, 0], [0; 5]), None);
        assert_eq!(weakening([2, 0, 0, 0, 0], [0, 0, 2, 0, 0]), None);
        assert!(weakening([100, 0, 0, 0, 0], [0, 0, 100, 0, 0]).is_some());
    }

    #[test]
    fn a_short_night_is_reported_with_the_elo_of_its_score() {
        // Half a point of 20: 400 log10(1/39) = -636.4, less a little for the empty cells.
        let text = weakening([9, 1, 0, 0, 0], [0, 0, 10, 0, 0]).unwrap();
        assert!(text.starts_with("its Elo fell from +0.0 to -63"), "{text}");
        let text = weakening([10, 0, 0, 0, 0], [0, 0, 0, 0, 10]).unwrap();
        assert!(text.contains("from a score of 100% to a score of 0%"), "{text}");
    }
}
