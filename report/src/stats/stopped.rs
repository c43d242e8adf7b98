//! The estimate after a sequential test.
//!
//! Stopping at a bound pushes the plain Elo away from the middle of the hypotheses. Treating the
//! LLR as Brownian motion between two absorbing bounds gives a median-unbiased one.

use std::f64::consts::PI;

use serde::{Deserialize, Serialize};

use super::{Counts, Sprt, normal_cdf, planning::pass_probability, score_of};

/// Logistic Elo that allows for the stopping rule.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stopped {
    /// As likely to be too high as too low.
    pub elo: f64,
    /// The low end of its 95% interval.
    pub elo_low: f64,
    /// The high end.
    pub elo_high: f64,
    /// The likelihood of superiority.
    pub los: f64,
}

impl Stopped {
    pub(super) fn estimate(test: &Sprt, counts: Counts) -> Self {
        let walk = Walk::new(test, counts);
        Self {
            elo: walk.elo_where(0.5),
            elo_low: walk.elo_where(0.975),
            elo_high: walk.elo_where(0.025),
            los: walk.chance_of_worse(0.0).clamp(0.0, 1.0),
        }
    }
}

/// The path of the LLR, with time counted in samples.
struct Walk {
    lower: f64,
    upper: f64,
    /// The drift is `gain` times the true score's lead over `middle`.
    gain: f64,
    middle: f64,
    variance: f64,
    end: f64,
    time: f64,
}

impl Walk {
    fn new(test: &Sprt, counts: Counts) -> Self {
        let (samples, observed) = counts.observed();
        let (lower, upper) = test.bounds();
        let [s0, s1] = [test.elo0, test.elo1].map(|elo| test.score_at(elo, counts, &observed));
        let (gain, middle) = ((s1 - s0) / observed.moment(2), s0.midpoint(s1));
        let drift = gain * (observed.mean() - middle);
        let end = (samples * drift).clamp(lower, upper);
        let time = if end == samples * drift { samples } else { end / drift };
        Self { lower, upper, gain, middle, variance: gain * (s1 - s0), end, time }
    }

    /// The chance that an engine of this strength would have done worse than was observed.
    fn chance_of_worse(&self, elo: f64) -> f64 {
        let Self { lower: a, upper: b, end: y, .. } = *self;
        let drift = self.gain * (score_of(elo) - self.middle);
        let (width, gamma) = (b - a, drift / self.variance);
        let (shift, spread) = (drift * self.time, self.variance * self.time);

        // Where the series converges badly, one reflection in each bound is enough.
        if spread / width.powi(2) < 0.01 || (gamma * width).abs() > 15.0 {
            let rho = spread.sqrt();
            return normal_cdf((y - shift) / rho)
                + reflection(gamma * a, (2.0 * a - y + shift) / rho)
                - reflection(gamma * b, (y - 2.0 * b - shift) / rho);
        }
        let term = |j: u32| {
            let k = f64::from(j) * PI / width;
            let (sin, cos) = (k * (y - a)).sin_cos();
            let decay = gamma * gamma + k * k;
            let weight = (gamma * y - decay * spread / 2.0).exp() * (-k * a).sin();
            weight * 2.0 * (gamma * sin - k * cos) / (width * decay)
        };
        1.0 - pass_probability(2.0 * gamma, a, b) + (1..=50).map(term).sum::<f64>()
    }

    /// The chance falls as the strength rises.
    fn elo_where(&self, chance: f64) -> f64 {
        let (mut low, mut high) = (-1000f64, 1000f64);
        for _ in 0..64 {
            let middle = low.midpoint(high);
            *(if self.chance_of_worse(middle) > chance { &mut low } else { &mut high }) = middle;
        }
        low.midpoint(high)
    }
}

/// exp(2k)Φ(x), by the tail's expansion where the first factor would overflow.
fn reflection(k: f64, x: f64) -> f64 {
    if k < 5.0 {
        (2.0 * k).exp() * normal_cdf(x)
    } else {
        (2.0 * k - x * x / 2.0).exp() * (x.powi(-3) - 1.0 / x) / (2.0 * PI).sqrt()
    }
}
