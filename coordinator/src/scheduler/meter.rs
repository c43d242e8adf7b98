//! Measures how fast a run goes as a whole, and how long it has left.

use std::collections::VecDeque;

use plyfleet_proto::v1::Progress;

/// The stretch of time over which a run's rate is taken, so that it follows the fleet's size.
const WINDOW_MS: i64 = 600_000;

#[derive(Debug, Default)]
pub(super) struct RateMeter {
    /// The elapsed milliseconds, amount and fraction, about once a second.
    samples: VecDeque<(i64, f64, f64)>,
}

impl RateMeter {
    /// Fills in the rate and the time left of a run in progress.
    pub(super) fn forecast(&mut self, elapsed_ms: i64, progress: &mut Progress) {
        let fraction = progress.fraction.unwrap_or(0.0);
        if self.samples.back().is_none_or(|last| elapsed_ms - last.0 >= 1000) {
            self.samples.push_back((elapsed_ms, progress.amount, fraction));
        }
        while self.samples.len() > 2 && elapsed_ms - self.samples[0].0 > WINDOW_MS {
            self.samples.pop_front();
        }
        let (then_ms, amount_then, fraction_then) = self.samples[0];
        let seconds = (elapsed_ms - then_ms) as f64 / 1000.0;
        if seconds > 0.0 && progress.amount > amount_then {
            progress.per_second = Some((progress.amount - amount_then) / seconds);
        }
        if let Some(games) = progress.games_left {
            progress.seconds_left = progress.per_second.map(|rate| games / rate);
        } else if fraction > fraction_then {
            progress.seconds_left = Some((1.0 - fraction) * seconds / (fraction - fraction_then));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_resumed_run_is_forecast_from_what_it_did_since() {
        let at = |fraction, amount| Progress { fraction: Some(fraction), amount, ..<_>::default() };
        let mut meter = RateMeter::default();
        meter.forecast(90_000, &mut at(0.5, 500.0));
        let mut progress = at(0.75, 750.0);
        meter.forecast(100_000, &mut progress);
        assert_eq!((progress.per_second, progress.seconds_left), (Some(25.0), Some(10.0)));
    }
}
