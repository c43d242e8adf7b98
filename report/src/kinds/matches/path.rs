//! The way that an SPRT's LLR has taken, in a bounded number of points.

use serde::{Deserialize, Serialize};

/// With this many, every other point is dropped.
const MAX_POINTS: usize = 128;

/// The LLR at even steps.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct LlrPath {
    /// The games from one point to the next, and before the first.
    pub(crate) step: u64,
    /// To two decimals.
    pub(crate) llr: Vec<f64>,
}

impl LlrPath {
    /// Takes in the LLR after each opening's games.
    pub(crate) fn record(&mut self, games: u64, llr: f64) {
        if self.step == 0 {
            self.step = games;
        }
        if games >= self.step * (self.llr.len() as u64 + 1) {
            self.llr.push((llr * 100.0).round() / 100.0);
        }
        if self.llr.len() >= MAX_POINTS {
            self.llr = self.llr.iter().copied().skip(1).step_by(2).collect();
            self.step *= 2;
        }
    }

    /// Each number of games with its LLR.
    pub(crate) fn points(&self) -> impl Iterator<Item = (u64, f64)> {
        self.llr.iter().zip(1..).map(|(&llr, place)| (place * self.step, llr))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.llr.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_path_keeps_few_points_and_each_is_true() {
        let mut path = LlrPath::default();
        (1..=100_000).for_each(|pairs| path.record(2 * pairs, pairs as f64));
        assert_eq!((path.step, path.llr.len()), (2048, 97));
        assert!(path.points().all(|(games, llr)| games as f64 == 2.0 * llr));
    }
}
