//! Builds and checks a tune, which adjusts an engine's UCI options by SPSA.

use plyfleet_proto::v1::{EngineSpec, MatchSpec, TuneParameter, TuneSpec, run_spec::Kind};

use super::{Match, Spec};
use crate::{Engine, Result, Submission, attachments::Attachments};

const MAX_PARAMETERS: usize = 5000;

/// Tunes an engine's UCI options by SPSA.
#[derive(Clone, Debug)]
#[must_use]
pub struct Tune {
    spec: TuneSpec,
    games: Match,
}

impl Tune {
    /// The engine plays itself. `games` has the rounds, the book and the rules, and no engines.
    pub fn new(engine: Engine, games: Match) -> Self {
        let spec = TuneSpec { a_ratio: 0.1, alpha: 0.602, gamma: 0.101, ..TuneSpec::default() };
        Self { spec, games: games.engine(engine.clone().name("plus")).engine(engine.name("minus")) }
    }

    /// Adds options to tune.
    pub fn parameters(mut self, parameters: impl IntoIterator<Item = TuneParameter>) -> Self {
        self.spec.parameters.extend(parameters);
        self
    }

    /// The share of the run by which the fall of the learning rate is delayed; by default 0.1.
    pub fn a_ratio(mut self, share: f64) -> Self {
        self.spec.a_ratio = share;
        self
    }

    /// The exponent of that fall; by default 0.602.
    pub fn alpha(mut self, exponent: f64) -> Self {
        self.spec.alpha = exponent;
        self
    }

    /// The exponent by which the perturbation shrinks; by default 0.101.
    pub fn gamma(mut self, exponent: f64) -> Self {
        self.spec.gamma = exponent;
        self
    }

    /// Reads the book, and checks the run.
    pub fn build(self) -> Result<Submission> {
        let mut attachments = Attachments::default();
        let r#match = Some(self.games.into_spec(&mut attachments)?);
        Submission::new(Kind::Tune(TuneSpec { r#match, ..self.spec }), attachments)
    }
}

impl Spec for TuneSpec {
    fn check(&self) -> Result<()> {
        let is_plain = |games: &MatchSpec| {
            games.engines.len() == 2
                && games.games == 2
                && games.rounds.is_some()
                && games.sprt.is_none()
        };
        require!(
            self.r#match.as_ref().is_some_and(is_plain),
            "a tune plays a fixed number of pairs between two engines"
        );
        require!(
            (1..=MAX_PARAMETERS).contains(&self.parameters.len()),
            "a tune has 1 to {MAX_PARAMETERS} parameters"
        );
        require!(
            [self.a_ratio, self.alpha, self.gamma].iter().all(|it| (0.0..=2.0).contains(it)),
            "--a-ratio, --alpha and --gamma must lie from 0 to 2"
        );
        self.parameters.iter().try_for_each(TuneParameter::check)?;
        self.r#match.iter().try_for_each(Spec::check)
    }

    fn engines(&mut self) -> Vec<&mut EngineSpec> {
        self.r#match.iter_mut().flat_map(Spec::engines).collect()
    }

    fn matches(&self) -> Vec<(Option<&str>, &MatchSpec)> {
        self.r#match.iter().flat_map(Spec::matches).collect()
    }
}
