//! The report of a tune.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{FaultReport, Notices};

/// Where SPSA has taken the parameters.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TuneReport {
    /// The pairs played so far.
    pub(crate) pairs: u64,
    /// The pairs that it plays in all.
    pub(crate) rounds: u64,
    /// The parameters, in the file's order.
    pub(crate) parameters: Vec<TunedParameter>,
    /// After how many pairs each value of a parameter's `history` was taken.
    pub(crate) history_pairs: Vec<u64>,
    /// The first fault of each kind.
    pub(crate) faults: Vec<FaultReport>,
    /// How many games replayed an earlier one.
    #[serde(default)]
    pub(crate) repeated_games: u64,
    #[serde(default)]
    pub(crate) notices: Notices,
}

impl TuneReport {
    /// How many games it has played.
    pub fn games(&self) -> u64 {
        2 * self.pairs
    }
}

/// One UCI option.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[allow(missing_docs)]
pub(crate) struct TunedParameter {
    pub(crate) name: String,
    pub(crate) integer: bool,
    pub(crate) start: f64,
    pub(crate) min: f64,
    pub(crate) max: f64,
    /// Its value now, unrounded.
    pub(crate) value: f64,
    /// Its values over the run, evenly thinned.
    pub(crate) history: Vec<f64>,
}

/// OpenBench's `name, value` lines.
impl fmt::Display for TuneReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.faults.iter().try_for_each(|fault| writeln!(f, "{fault}"))?;
        self.parameters.iter().try_for_each(|TunedParameter { name, integer, value, .. }| {
            // Adding zero turns -0 into 0.
            writeln!(f, "{name}, {}", if *integer { value.round() + 0.0 } else { *value })
        })
    }
}
