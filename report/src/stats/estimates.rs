//! Elo, its interval and the other figures that need no hypothesis.

use serde::{Deserialize, Serialize};

use super::{Counts, NELO_SCALE, Z95, elo_of, normal_cdf};

/// What the counts say about the engine under test. Ratios are fractions, not percentages.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Estimates {
    /// Logistic Elo.
    pub elo: Option<f64>,
    /// Half the width of its 95% interval.
    pub elo_error: Option<f64>,
    /// The ends of that interval. Far from an even score, `elo` is not in its middle.
    pub elo_low: Option<f64>,
    /// See `elo_low`.
    pub elo_high: Option<f64>,
    /// Normalized Elo: the score's lead in units of its own spread.
    pub nelo: Option<f64>,
    /// Half the width of its 95% interval.
    pub nelo_error: Option<f64>,
    /// The likelihood of superiority.
    pub los: Option<f64>,
    /// The share of even samples: of pairs, where pairs are counted.
    pub draw_ratio: Option<f64>,
    /// Pairs won for each pair lost.
    pub pairs_ratio: Option<f64>,
}

impl Estimates {
    /// The figures of these counts.
    pub fn of(counts: Counts) -> Self {
        let ratio = |part: u64, whole: u64| (whole > 0).then(|| part as f64 / whole as f64);
        let [worse, even, better] = counts.by_sign();
        let (samples, observed) = counts.observed();
        let (mean, variance) = (observed.mean(), observed.moment(2));
        let cells = counts.cells();
        let has_inner_result = cells[1..cells.len() - 1].iter().any(|&count| count > 0);
        let mut estimates = Self {
            elo: (counts.vary() || has_inner_result).then(|| elo_of(mean)),
            draw_ratio: ratio(even, counts.samples()),
            pairs_ratio: ratio(better, worse).filter(|_| matches!(counts, Counts::Pairs(_))),
            ..Self::default()
        };
        if counts.vary() {
            let error = (variance / samples).sqrt();
            let games = counts.games_per_sample() as f64;
            let t = (mean - 0.5) / variance.sqrt();
            // The delta method: the variance of t depends on the skew and the kurtosis.
            let skew = observed.moment(3) / variance.powf(1.5);
            let kurtosis = observed.moment(4) / variance.powi(2);
            let t_variance = (1.0 - t * skew + t * t * (kurtosis - 1.0) / 4.0).max(0.0);
            let [low, high] = [mean - Z95 * error, mean + Z95 * error].map(elo_of);
            (estimates.elo_low, estimates.elo_high) = (Some(low), Some(high));
            estimates.elo_error = Some((high - low) / 2.0);
            estimates.nelo = Some(NELO_SCALE * t / games.sqrt());
            estimates.nelo_error = Some(Z95 * NELO_SCALE * (t_variance / (games * samples)).sqrt());
            estimates.los = Some(normal_cdf((mean - 0.5) / error));
        }
        estimates
    }

    pub(crate) fn elo_range(&self) -> Option<(f64, f64)> {
        self.elo_low.zip(self.elo_high)
    }

    /// The interval, if `elo` ± `elo_error` would miss its ends by over a tenth of that error.
    pub(crate) fn lopsided_range(&self) -> Option<(f64, f64)> {
        let (elo, error) = self.elo.zip(self.elo_error)?;
        self.elo_range().filter(|&(low, high)| (low.midpoint(high) - elo).abs() > error / 10.0)
    }
}
