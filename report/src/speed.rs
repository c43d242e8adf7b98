//! How fast one revision is beside another, from benches taken in turns.

use std::fmt;

use plyfleet_proto::v1::Bench;
use serde::{Deserialize, Serialize};
use statrs::{
    distribution::{ContinuousCDF, StudentsT},
    statistics::Statistics,
};

/// The candidate's speed over the base's.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Speed {
    /// The geometric mean over all rounds.
    pub ratio: f64,
    /// The ends of its 95% interval, by Student's t on the logarithms.
    pub ratio_low: f64,
    /// See `ratio_low`.
    pub ratio_high: f64,
    /// The candidate's nodes a second.
    pub nps: f64,
    /// The base's.
    pub base_nps: f64,
}

impl Speed {
    /// The two engines' speeds in each round that both have.
    #[doc(hidden)]
    pub fn rounds(benches: &[Bench]) -> Vec<[f64; 2]> {
        let [candidate, base] = benches else { return Vec::new() };
        let rounds =
            candidate.nps.iter().zip(&base.nps).map(|(&candidate, &base)| [candidate, base]);
        rounds.filter(|round| round.iter().all(|nps| (1e-3..1e15).contains(nps))).take(16).collect()
    }

    /// `None` with fewer than two rounds.
    #[doc(hidden)]
    pub fn of(rounds: &[[f64; 2]]) -> Option<Self> {
        let count = rounds.len() as f64;
        let t = StudentsT::new(0.0, 1.0, count - 1.0).ok()?.inverse_cdf(0.975);
        let logs = || rounds.iter().map(|[candidate, base]| (candidate / base).ln());
        let (mean, margin) = (logs().mean(), t * logs().std_dev() / count.sqrt());
        let [ratio, ratio_low, ratio_high] = [mean, mean - margin, mean + margin].map(f64::exp);
        let [nps, base_nps] = [0, 1].map(|side| rounds.iter().map(|round| round[side]).mean());
        Some(Self { ratio, ratio_low, ratio_high, nps, base_nps })
    }
}

impl fmt::Display for Speed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [change, low, high] = [self.ratio, self.ratio_low, self.ratio_high]
            .map(|ratio| crate::figures::signed(100.0 * (ratio - 1.0), 1));
        let Self { nps, base_nps, .. } = self;
        write!(f, "{change}% ({low}% to {high}%, 95%), {nps:.0} against {base_nps:.0} nps")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_is_students_on_the_logarithms() {
        // Logarithms 0, 1 and 2: mean 1, standard error 1/√3, and t = 4.303 from a printed table.
        let speed = Speed::of(&[0.0, 1.0, 2.0].map(|log: f64| [100.0 * log.exp(), 100.0])).unwrap();
        assert!((speed.ratio.ln() - 1.0).abs() < 1e-9);
        assert!((speed.ratio_high.ln() - 1.0 - 4.303 / 3f64.sqrt()).abs() < 1e-3);
        assert!(Speed::of(&[[1.0, 1.0]]).is_none());
    }
}
