//! The statistics of matches, as plain functions of counts. They follow fishtest's.
//!
//! No figure is ever NaN or infinite: one that is undefined is `None`.
//!
//! ```
//! use plyfleet_report::stats::{Counts, Decision, Model, Sprt};
//!
//! let sprt = Sprt::new(Model::Normalized, 0.0, 5.0, 0.05, 0.05)?;
//! let state = sprt.state(Counts::Pairs([20, 480, 1000, 540, 30]));
//! assert_eq!(state.decision, Decision::Continue);
//! assert!((state.llr - 1.69).abs() < 0.01);
//! # Ok::<(), plyfleet_report::stats::StatsError>(())
//! ```

mod counts;
mod estimates;
mod likelihood;
mod moments;
mod planning;
mod ratings;
mod sprt;
#[doc(hidden)]
pub mod spsa;
mod stopped;
#[cfg(test)]
mod tests;
mod workers;

use std::f64::consts::{LN_10, SQRT_2};

pub use counts::Counts;
pub use estimates::Estimates;
#[doc(hidden)]
pub use moments::Moments;
pub use planning::{Conditions, Forecast};
pub(crate) use ratings::{Encounter, rating_errors, ratings};
pub use sprt::{Decision, Model, Sprt, SprtState};
use statrs::function::erf::{erfc, erfc_inv};
pub use stopped::Stopped;
pub use workers::WorkerCheck;

/// Why a statistical question has no answer.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct StatsError(String);

/// The half-width of a 95% interval, in standard errors.
const Z95: f64 = 1.959963984540054;

/// Normalized Elo per unit of a game's t-value.
const NELO_SCALE: f64 = 800.0 / LN_10;

/// The expected score at a logistic Elo difference.
fn score_of(elo: f64) -> f64 {
    1.0 / (1.0 + 10f64.powf(-elo / 400.0))
}

/// The logistic Elo of a score, held within ±1199.83.
fn elo_of(score: f64) -> f64 {
    let score = score.clamp(0.001, 0.999);
    400.0 * (score / (1.0 - score)).log10()
}

/// Built on `erfc`, which keeps the tails.
fn normal_cdf(x: f64) -> f64 {
    erfc(-x / SQRT_2) / 2.0
}

/// The point that a standard normal variable exceeds with this probability.
fn upper_quantile(tail: f64) -> f64 {
    SQRT_2 * erfc_inv(2.0 * tail)
}
