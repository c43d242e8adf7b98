//! The kinds of run. Each is a [`Logic`]: a plan and a fold that are pure functions of the spec
//! and the results, with no SQL and no clock.

/// A struct literal for a report. Reports may gain fields, so no other crate can write one out.
macro_rules! report {
    ($type:ident { $($field:ident $(: $value:expr)?),* $(,)? }) => {{
        let mut report = $type::default();
        $(report.$field = report!(@value $field $($value)?);)*
        report
    }};
    (@value $field:ident) => { $field };
    (@value $field:ident $value:expr) => { $value };
}

mod bisect;
mod book;
mod check;
mod counts;
mod datagen;
mod error;
mod logic;
mod matches;
mod needs;
mod pace;
mod perft;
mod probe;
mod solve;
mod speed;
mod speed_test;
mod stages;
mod suite;
mod test;
mod tune;

use plyfleet_proto::v1::{RunSpec, run_spec::Kind};

use logic::{RunKind, plain, restore};
pub(crate) use {
    counts::is_recount,
    error::{BadResult, OpenError, RoundsError},
    logic::{Ending, Inputs, Logic, NewJob, Outline, Stage},
    needs::Needs,
    pace::{CLASSES, Pace},
    speed::JobSpeed,
};

/// The [`Outline::kind`] of each.
pub(crate) const KINDS: [&str; 10] =
    ["match", "test", "tune", "bisect", "perft", "suite", "solve", "speed", "check", "datagen"];

fn run_kind(kind: &Kind) -> &dyn RunKind {
    match kind {
        Kind::Perft(spec) => spec,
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
}

fn checked(spec: &RunSpec) -> Result<&dyn RunKind, OpenError> {
    plyfleet_client::check(spec)?;
    Ok(run_kind(spec.kind.as_ref().expect("the check refuses a spec without a kind")))
}

/// Checks a spec quickly, and says what the scheduler has to know of it.
pub(crate) fn outline(spec: &RunSpec) -> Result<Outline, OpenError> {
    checked(spec)?.outline()
}

/// Sets a run up, from its start or from what [`Logic::save`] gave. This may take seconds.
pub(crate) fn open(
    spec: &RunSpec,
    saved: Option<&str>,
    inputs: Inputs,
) -> Result<Box<dyn Logic>, OpenError> {
    checked(spec)?.open(spec.seed, saved, inputs)
}

/// The spec with a new limit on its pairs, for `resume --rounds`.
pub(crate) fn with_rounds(mut spec: RunSpec, rounds: u64) -> Result<RunSpec, RoundsError> {
    match &mut spec.kind {
        Some(Kind::Match(games)) => matches::extend(games, rounds)?,
        Some(Kind::Test(test)) => test::extend(test, rounds)?,
        _ => return Err(RoundsError::NoMatch),
    }
    Ok(spec)
}
