//! A comparison of two engines' speeds.

use plyfleet_proto::v1::{EngineSpec, SpeedSpec, engine_spec::Program, run_spec::Kind};

use super::Spec;
use crate::{Engine, Result, Submission, attachments::Attachments};

/// Runs two engines' benches in pairs, until it is settled which is faster.
#[derive(Clone, Debug)]
#[must_use]
pub struct SpeedTest(SpeedSpec);

impl SpeedTest {
    /// The engines need no limits.
    pub fn new(candidate: Engine, base: Engine) -> Self {
        Self(SpeedSpec {
            engines: vec![candidate.0, base.0],
            margin: 0.005,
            rounds: 500,
            ..<_>::default()
        })
    }

    /// Speeds that differ by less than this share are the same; by default 0.005.
    pub fn margin(mut self, share: f64) -> Self {
        self.0.margin = share;
        self
    }

    /// It is undecided after this many rounds of four benches; by default 500.
    pub fn rounds(mut self, rounds: u64) -> Self {
        self.0.rounds = rounds;
        self
    }

    /// The words that follow `bench` on the engines' command lines.
    pub fn bench_args(mut self, words: Vec<String>) -> Self {
        self.0.bench_args = words;
        self
    }

    /// Checks the run.
    pub fn build(self) -> Result<Submission> {
        Submission::new(Kind::Speed(self.0), Attachments::default())
    }
}

impl Spec for SpeedSpec {
    fn check(&self) -> Result<()> {
        require!(self.engines.len() == 2, "speeds are compared between two engines");
        require!((0.0..=0.5).contains(&self.margin), "--margin must lie from 0 to 50 percent");
        require!((1..=1_000_000).contains(&self.rounds), "--rounds must lie from 1 to 1,000,000");
        for engine in &self.engines {
            engine.check_without_limit()?;
            match &engine.program {
                Some(Program::Builtin(_)) => require!(
                    false,
                    "a bench needs a program; for the built-in engine, give `cmd=plyfleet`"
                ),
                Some(Program::Git(git)) => require!(
                    !git.lacks_bench,
                    "speeds are compared by the bench, and bench=off says that there is none"
                ),
                _ => {}
            }
        }
        Ok(())
    }

    fn engines(&mut self) -> Vec<&mut EngineSpec> {
        self.engines.iter_mut().collect()
    }
}
