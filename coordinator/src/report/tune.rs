//! The report of a tune.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::FaultReport;

/// Where SPSA has taken the parameters.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TuneReport {
    /// The pairs played so far.
    pub pairs: u64,
    /// The pairs that it plays in all.
    pub rounds: u64,
    /// The parameters, in the file's order.
    pub parameters: Vec<TunedParameter>,
    /// After how many pairs each value of a parameter's `history` was taken.
    pub history_pairs: Vec<u64>,
    /// The first fault of each kind.
    pub faults: Vec<FaultReport>,
}

/// One UCI option.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct TunedParameter {
    pub name: String,
    pub integer: bool,
    pub start: f64,
    pub min: f64,
    pub max: f64,
    /// Its value now, unrounded.
    pub value: f64,
    /// Its values over the run, evenly thinned.
    pub history: Vec<f64>,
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
