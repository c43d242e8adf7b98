//! The mean of a stream of numbers, with an interval that holds however often it is looked at.

use serde::{Deserialize, Serialize};

const ALPHA: f64 = 0.05;

/// The precision of the prior on the mean over the deviation. It decides soonest near effects of 0.5.
const PRECISION: f64 = 4.0;

/// Welford's running sums.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Moments {
    count: u64,
    mean: f64,
    squares: f64,
}

impl Moments {
    /// Takes in a number.
    pub fn add(&mut self, value: f64) {
        let surprise = value - self.mean;
        self.count += 1;
        self.mean += surprise / self.count as f64;
        self.squares += surprise * (value - self.mean);
    }

    pub(crate) fn count(&self) -> u64 {
        self.count
    }

    pub(crate) fn mean(&self) -> Option<f64> {
        (self.count > 0).then_some(self.mean)
    }

    /// Half the width of the usual 95% interval, for a single look.
    pub(crate) fn error(&self) -> Option<f64> {
        let count = self.count as f64;
        (self.count > 1).then(|| 1.96 * (self.squares / (count - 1.0) / count).sqrt())
    }

    /// Half the width of Wang and Ramdas's 95% confidence sequence for a mean with unknown variance
    /// (2023). The first few numbers give none.
    pub(crate) fn radius(&self) -> Option<f64> {
        let (count, total) = (self.count as f64, self.count as f64 + PRECISION);
        let root = (ALPHA * ALPHA * PRECISION / total).powf(1.0 / count);
        let divisor = root * total - PRECISION;
        (divisor > 0.0).then(|| (self.squares / count * total * (1.0 - root) / divisor).sqrt())
    }
}
