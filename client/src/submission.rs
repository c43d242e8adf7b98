//! A run that is checked and ready to submit, with its files, seed, labels and priority.

use std::{fmt, time::Duration};

use plyfleet_proto::v1::{EngineSpec, RunSpec, run_spec::Kind};

use crate::{Error, Result, attachments::Attachments};

/// A run that is ready to be submitted.
#[must_use]
pub struct Submission {
    pub(crate) spec: RunSpec,
    pub(crate) attachments: Attachments,
    pub(crate) priority: i32,
    pub(crate) max_time: Option<Duration>,
    pub(crate) ships_programs: bool,
}

impl Submission {
    pub(crate) fn unchecked(kind: Option<Kind>, attachments: Attachments) -> Self {
        // A fresh seed is short enough to type, and for any JSON reader to keep exact.
        let seed = getrandom::u32().expect("the system has a source of randomness").into();
        let spec = RunSpec { seed, kind, ..RunSpec::default() };
        Self { spec, attachments, priority: 0, max_time: None, ships_programs: true }
    }

    /// The seed of everything random in the run. The default is a fresh one.
    pub fn seed(mut self, seed: impl Into<Option<u64>>) -> Self {
        self.spec.seed = seed.into().unwrap_or(self.spec.seed);
        self
    }

    /// A label to find the run by.
    pub fn label(mut self, key: &str, value: &str) -> Self {
        self.spec.labels.insert(key.into(), value.into());
        self
    }

    /// Runs of a higher priority get the workers first. The default is 0.
    pub fn priority(self, priority: i32) -> Self {
        Self { priority, ..self }
    }

    /// Runs of one priority share the cores in proportion to this. The default is 1,000.
    pub fn throughput(mut self, throughput: impl Into<Option<u32>>) -> Self {
        self.spec.throughput = throughput.into().unwrap_or(self.spec.throughput);
        self
    }

    /// The run pauses after this long.
    pub fn max_time(self, time: impl Into<Option<Duration>>) -> Self {
        Self { max_time: time.into(), ..self }
    }

    /// Whether engines' programs and files are sent along, as they are by default. Without that,
    /// the workers must find them at the same paths.
    pub fn ship_programs(self, ships_programs: bool) -> Self {
        Self { ships_programs, ..self }
    }

    /// What its user should be told before it starts.
    pub fn warnings(&self) -> &[String] {
        &self.attachments.warnings
    }

    /// The artifacts that go with it, if it ships no programs.
    #[doc(hidden)]
    pub fn files(&self) -> &[Vec<u8>] {
        &self.attachments.files
    }

    /// What the coordinator will be sent.
    pub fn spec(&self) -> &RunSpec {
        &self.spec
    }

    /// The same, for a setting that no builder has. The coordinator checks it again.
    pub fn spec_mut(&mut self) -> &mut RunSpec {
        &mut self.spec
    }
}

impl fmt::Debug for Submission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Submission").field("spec", &self.spec).finish_non_exhaustive()
    }
}

/// Does something with each engine, and names the one at which that fails.
pub(crate) fn for_each_engine(
    engines: Vec<&mut EngineSpec>,
    mut action: impl FnMut(&mut EngineSpec) -> Result<()>,
) -> Result<()> {
    engines.into_iter().try_for_each(|engine| {
        action(engine)
            .map_err(|cause| Error::Engine { name: engine.name.clone(), cause: cause.into() })
    })
}
