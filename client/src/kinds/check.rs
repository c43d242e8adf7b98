//! Builds and checks a run of `check`, which tests whether an engine follows UCI.

use plyfleet_proto::v1::{CheckSpec, EngineSpec, Trial, run_spec::Kind};

use super::Spec;
use crate::{Engine, Result, Submission, attachments::Attachments};

/// Tries whether an engine speaks UCI as it should.
#[derive(Clone, Debug)]
#[must_use]
pub struct Check(CheckSpec);

impl Check {
    /// Makes every trial. The engine needs no limit.
    pub fn new(engine: Engine) -> Self {
        Self(CheckSpec { engine: Some(engine.0), ..CheckSpec::default() })
    }

    /// Makes only the trials that are added so.
    pub fn trial(mut self, trial: Trial) -> Self {
        self.0.push_trials(trial);
        self
    }

    /// Checks the run.
    pub fn build(self) -> Result<Submission> {
        Submission::new(Kind::Check(self.0), Attachments::default())
    }
}

impl Spec for CheckSpec {
    fn check(&self) -> Result<()> {
        require!(
            self.trials().count() == self.trials.len(),
            "this coordinator does not know that trial; upgrade it"
        );
        let engine = self.engine.clone().unwrap_or_default();
        require!(
            engine.protocol() == plyfleet_proto::v1::Protocol::Uci,
            "this command needs a UCI engine"
        );
        Ok(engine.check_without_limit()?)
    }

    fn engines(&mut self) -> Vec<&mut EngineSpec> {
        self.engine.iter_mut().collect()
    }
}
