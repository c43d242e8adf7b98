//! The kinds of run. Each module has one kind's builder, and the only check of its spec: builders
//! and the coordinator both use it.

mod bisect;
mod check;
mod datagen;
mod matches;
mod perft;
mod solve;
mod speed;
mod stages;
mod suite;
mod test;
mod tune;

use plyfleet_proto::v1::{EngineSpec, MatchSpec, RunSpec, run_spec::Kind};

use crate::{Error, Result, Submission, attachments::Attachments, submission::for_each_engine};
pub use {
    bisect::*, check::Check, datagen::Datagen, matches::*, perft::*, solve::*, speed::*, stages::*,
    suite::*, test::*, tune::*,
};

/// The spec in a [`Kind`], as the given reference to a [`Spec`].
macro_rules! spec_of {
    ($kind:expr, $reference:ty) => {
        match $kind {
            Kind::Perft(spec) => spec as $reference,
            Kind::Suite(spec) => spec,
            Kind::Match(spec) => spec,
            Kind::Tune(spec) => spec,
            Kind::Test(spec) => spec,
            Kind::Bisect(spec) => spec,
            Kind::Solve(spec) => spec,
            Kind::Speed(spec) => spec,
            Kind::Check(spec) => spec,
            Kind::Datagen(spec) => spec,
        }
    };
}

/// The spec of a kind of run.
trait Spec {
    /// Refuses a run that cannot be carried out. It is quick, and reads no file.
    fn check(&self) -> Result<()>;

    /// The engines that it names itself, whose programs may have to be packed.
    fn engines(&mut self) -> Vec<&mut EngineSpec> {
        Vec::new()
    }

    /// The matches that it plays, each with the name of its stage.
    fn matches(&self) -> Vec<(Option<&str>, &MatchSpec)> {
        Vec::new()
    }

    /// Drops what belongs to the command that started the run.
    fn prepare_rerun(&mut self) {}
}

/// Refuses a spec that cannot be carried out, wherever it came from.
pub fn check(spec: &RunSpec) -> Result<()> {
    let unknown = "this coordinator does not know that kind of run; upgrade it";
    check_kind(spec.kind.as_ref().ok_or_else(|| Error::Invalid(unknown.into()))?)?;
    crate::platforms::check(&engines_in(&mut spec.clone()))
}

fn check_kind(kind: &Kind) -> Result<()> {
    spec_of!(kind, &dyn Spec).check()
}

/// The matches that a run plays, each with the name of its stage if the run has stages.
pub fn matches_in(spec: &RunSpec) -> Vec<(Option<&str>, &MatchSpec)> {
    spec.kind.as_ref().map(|kind| spec_of!(kind, &dyn Spec).matches()).unwrap_or_default()
}

pub(crate) fn engines_in(spec: &mut RunSpec) -> Vec<&mut EngineSpec> {
    spec.kind.as_mut().map(|kind| spec_of!(kind, &mut dyn Spec).engines()).unwrap_or_default()
}

impl Submission {
    /// A new run with the settings and the seed of an earlier one on the same cluster.
    pub fn rerun(mut spec: RunSpec) -> Self {
        spec.kind.iter_mut().for_each(|kind| spec_of!(kind, &mut dyn Spec).prepare_rerun());
        Self { spec, ..Self::unchecked(None, Attachments::default()) }
    }

    fn new(kind: Kind, attachments: Attachments) -> Result<Self> {
        let mut this = Self::unchecked(Some(kind), attachments);
        check(&this.spec)?;
        for_each_engine(engines_in(&mut this.spec), |engine| this.attachments.add_build(engine))?;
        Ok(this)
    }
}
