//! The generalised sequential probability ratio test.

use std::fmt;

use plyfleet_proto::v1;
use serde::{Deserialize, Serialize};

use super::{Counts, NELO_SCALE, StatsError, Stopped, counts::Distribution, likelihood, score_of};

/// The unit of a test's bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Model {
    /// Normalized Elo, in which a test's length depends on neither the book nor the draw rate.
    Normalized,
    /// Ordinary Elo.
    Logistic,
    /// BayesElo, on single games.
    Bayesian,
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Normalized => "normalized",
            Self::Logistic => "logistic",
            Self::Bayesian => "bayesian",
        })
    }
}

/// What a test says of some counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Decision {
    /// The strength is nearer to `elo0`.
    H0,
    /// The strength is nearer to `elo1`.
    H1,
    /// More games are needed.
    #[serde(rename = "continue")]
    Continue,
}

/// A test of H0 (the strength is `elo0`) against H1 (it is `elo1`).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sprt {
    /// The unit of the bounds.
    pub model: Model,
    /// The strength under H0.
    pub elo0: f64,
    /// The strength under H1.
    pub elo1: f64,
    /// The risk of accepting H1 when H0 holds.
    pub alpha: f64,
    /// The risk of accepting H0 when H1 holds.
    pub beta: f64,
}

/// A test, and where it stands.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SprtState {
    /// The question.
    #[serde(flatten)]
    pub test: Sprt,
    /// The log-likelihood ratio of H1 to H0.
    pub llr: f64,
    /// Below this, H0 is accepted.
    pub lower: f64,
    /// Above this, H1 is accepted.
    pub upper: f64,
    /// The answer so far.
    pub decision: Decision,
    /// Once decided, an estimate that allows for having stopped at a bound.
    pub stopped: Option<Stopped>,
}

impl Sprt {
    /// Checks that the bounds and risks make a test.
    pub fn new(
        model: Model,
        elo0: f64,
        elo1: f64,
        alpha: f64,
        beta: f64,
    ) -> Result<Self, StatsError> {
        let limit = if model == Model::Normalized { 100.0 } else { 1000.0 };
        let fault = if !(elo0.abs() <= limit && elo1.abs() <= limit) {
            format!("elo0={elo0} and elo1={elo1} must lie within ±{limit} in the {model} model")
        } else if elo1 - elo0 < 1e-6 {
            format!("elo0={elo0} must be less than elo1={elo1}")
        } else if !(alpha.is_normal()
            && beta.is_normal()
            && alpha.min(beta) > 0.0
            && alpha + beta < 1.0)
        {
            format!("alpha={alpha} and beta={beta} must be above 0, and add up to less than 1")
        } else {
            return Ok(Self { model, elo0, elo1, alpha, beta });
        };
        Err(StatsError(fault))
    }

    /// Refuses counts that the model cannot judge.
    pub fn admits(&self, counts: Counts) -> Result<(), StatsError> {
        if self.model == Model::Bayesian && matches!(counts, Counts::Pairs(_)) {
            return Err(StatsError("the bayesian model counts games (L,D,W), not pairs".into()));
        }
        Ok(())
    }

    /// The values of the LLR at which H0 and H1 are accepted.
    pub(crate) fn bounds(&self) -> (f64, f64) {
        ((self.beta / (1.0 - self.alpha)).ln(), ((1.0 - self.beta) / self.alpha).ln())
    }

    /// The log-likelihood ratio of H1 to H0.
    pub fn llr(&self, counts: Counts) -> f64 {
        let [losses, _, wins] = counts.by_sign();
        if counts.samples() == 0 || (self.model == Model::Bayesian && (losses == 0 || wins == 0)) {
            return 0.0;
        }
        let (samples, observed) = counts.observed();
        let fit = |elo: f64| match self.model {
            Model::Normalized => likelihood::with_t_value(&observed, t_value(elo, counts)),
            _ => likelihood::with_mean(&observed, self.score_at(elo, counts, &observed)),
        };
        let (h0, h1) = (fit(self.elo0), fit(self.elo1));
        let term = |cell: usize| observed.shares[cell] * (h1.shares[cell] / h0.shares[cell]).ln();
        samples * (0..observed.cells).map(term).sum::<f64>()
    }

    /// What an LLR decides.
    pub fn decide(&self, llr: f64) -> Decision {
        match self.bounds() {
            (_, upper) if llr > upper => Decision::H1,
            (lower, _) if llr < lower => Decision::H0,
            _ => Decision::Continue,
        }
    }

    /// Where the test stands on these counts.
    pub fn state(&self, counts: Counts) -> SprtState {
        let (llr, (lower, upper)) = (self.llr(counts), self.bounds());
        let decision = self.decide(llr);
        let stopped = (decision != Decision::Continue && counts.vary())
            .then(|| Stopped::estimate(self, counts));
        SprtState { test: *self, llr, lower, upper, decision, stopped }
    }

    /// The mean score that a strength in the model's unit stands for.
    pub(super) fn score_at(&self, elo: f64, counts: Counts, observed: &Distribution) -> f64 {
        match self.model {
            Model::Normalized => 0.5 + t_value(elo, counts) * observed.moment(2).sqrt(),
            Model::Logistic => score_of(elo),
            Model::Bayesian => {
                let (lost, won) = (observed.shares[0], observed.shares[observed.cells - 1]);
                let draw_elo = 200.0 * ((1.0 / lost - 1.0) * (1.0 / won - 1.0)).log10();
                0.5 + (score_of(elo - draw_elo) - score_of(-elo - draw_elo)) / 2.0
            }
        }
    }
}

fn t_value(nelo: f64, counts: Counts) -> f64 {
    nelo * (counts.games_per_sample() as f64).sqrt() / NELO_SCALE
}

impl TryFrom<&v1::SprtSpec> for Sprt {
    type Error = StatsError;

    fn try_from(spec: &v1::SprtSpec) -> Result<Self, StatsError> {
        let model = match spec.model() {
            v1::SprtModel::Normalized => Model::Normalized,
            v1::SprtModel::Logistic => Model::Logistic,
            v1::SprtModel::Bayesian => Model::Bayesian,
        };
        Self::new(model, spec.elo0, spec.elo1, spec.alpha, spec.beta)
    }
}
