//! How long a test will take, and how it will end, at a supposed true strength.

use serde::{Deserialize, Serialize};

use super::{Counts, Model, NELO_SCALE, Sprt, StatsError, score_of};

/// What games are like. Only the logistic model depends on it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Conditions {
    /// The share of games that are drawn.
    pub draw_ratio: f64,
    /// The book's imbalance, as a root mean square in Elo.
    pub rms_bias: f64,
}

impl Default for Conditions {
    /// Those that fishtest assumes: strong engines and an unbalanced book.
    fn default() -> Self {
        Self { draw_ratio: 0.49, rms_bias: 191.0 }
    }
}

/// What to expect of a test.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Forecast {
    /// The supposed strength, in the model's unit.
    pub elo: f64,
    /// The chance of H1.
    pub pass_probability: f64,
    /// The mean length.
    pub expected_games: f64,
}

impl Sprt {
    /// What to expect if the true strength is `elo`, in the model's unit.
    pub fn forecast(&self, elo: f64, conditions: Conditions) -> Result<Forecast, StatsError> {
        if !(-1000.0..=1000.0).contains(&elo) {
            return Err(StatsError(format!("the supposed Elo, {elo}, must lie within ±1000")));
        }
        let strengths = [self.elo0, elo, self.elo1];
        let ([low, truth, high], game_variance) = match self.model {
            Model::Normalized => (strengths, NELO_SCALE.powi(2)),
            Model::Logistic => (strengths.map(score_of), conditions.game_variance()?),
            Model::Bayesian => return Err(StatsError("the bayesian model has no forecast".into())),
        };
        let h = (2.0 * truth - low - high) / (high - low);
        let variance = (high - low).powi(2) / game_variance;
        let (a, b) = self.bounds();
        let expected_games = expected_time(h, a, b) / variance;
        Ok(Forecast { elo, pass_probability: pass_probability(h, a, b), expected_games })
    }

    /// The mean number of games that a test with these counts has yet to play. The true strength is
    /// not known, so the mean is also over the strengths that the counts leave likely. Before any
    /// game, those lie normally about the middle of the bounds, with each bound one deviation away.
    pub fn games_left(&self, counts: Counts) -> Option<f64> {
        const POINTS: i32 = 12;
        let (width, game_variance) = match self.model {
            Model::Normalized => (self.elo1 - self.elo0, NELO_SCALE.powi(2)),
            Model::Logistic => (score_of(self.elo1) - score_of(self.elo0), game_variance(counts)?),
            Model::Bayesian => return None,
        };
        let (variance, llr, (a, b)) =
            (width.powi(2) / game_variance, self.llr(counts), self.bounds());
        let precision = 1.0 + variance * counts.games() as f64 / 4.0;
        let (mut sum, mut weights) = (0.0, 0.0);
        for z in (-POINTS..=POINTS).map(|step| 3.0 * f64::from(step) / f64::from(POINTS)) {
            let (h, weight) = (llr / 2.0 / precision + z / precision.sqrt(), (-z * z / 2.0).exp());
            sum += weight * expected_time(h, a - llr, b - llr);
            weights += weight;
        }
        (a < llr && llr < b).then_some(sum / weights / variance)
    }
}

/// That of one game's score: as observed, once there are enough games.
fn game_variance(counts: Counts) -> Option<f64> {
    if counts.samples() < 50 || !counts.vary() {
        return Conditions::default().game_variance().ok();
    }
    let (cells, samples) = (counts.cells(), counts.samples() as f64);
    let moment = |power| {
        let scores = (0..).map(|place| f64::from(place) / (cells.len() - 1) as f64);
        scores.zip(cells).map(|(score, &count)| score.powi(power) * count as f64).sum::<f64>()
            / samples
    };
    Some((moment(2) - moment(1).powi(2)) * counts.games_per_sample() as f64)
}

/// The mean time until such a motion as that of [`pass_probability`] ends, if its variance is 1.
fn expected_time(h: f64, a: f64, b: f64) -> f64 {
    let pass = pass_probability(h, a, b);
    if is_driftless(h, a, b) { -a * b } else { 2.0 * (pass * b + (1.0 - pass) * a) / h }
}

impl Conditions {
    fn game_variance(self) -> Result<f64, StatsError> {
        let Self { draw_ratio, rms_bias } = self;
        let variance = (1.0 - draw_ratio) / 4.0 - (score_of(rms_bias) - 0.5).powi(2);
        if draw_ratio >= 0.0 && variance > 0.0 {
            return Ok(variance);
        }
        Err(StatsError(format!(
            "no games have a draw ratio of {draw_ratio} (a fraction) with a bias of {rms_bias} Elo"
        )))
    }
}

/// The chance that Brownian motion from 0 reaches `b` before `a`, where `h` is twice its drift
/// over its variance.
pub(super) fn pass_probability(h: f64, a: f64, b: f64) -> f64 {
    if is_driftless(h, a, b) {
        -a / (b - a)
    } else if h > 0.0 {
        (h * a).exp_m1() / (h * (a - b)).exp_m1()
    } else {
        1.0 - (h * b).exp_m1() / (h * (b - a)).exp_m1()
    }
}

fn is_driftless(h: f64, a: f64, b: f64) -> bool {
    (h * (b - a)).abs() < 1e-6
}
