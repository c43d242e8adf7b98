//! A tuned parameter that makes sense.

use crate::{KeyError, v1::TuneParameter};

impl TuneParameter {
    /// Refuses a parameter that cannot be tuned as described.
    pub fn check(&self) -> Result<(), KeyError> {
        let Self { start, min, max, c_end, r_end, .. } = *self;
        let fault = if self.name.is_empty()
            || self.name.len() > 200
            || self.name.contains(char::is_control)
        {
            "its name must be plain text"
        } else if ![start, min, max, c_end, r_end].iter().all(|number| number.abs() < 1e15) {
            "its numbers must be finite"
        } else if !(min..=max).contains(&start) {
            "its start must lie from its min to its max"
        } else if self.is_integer && (min.fract() != 0.0 || max.fract() != 0.0) {
            "an integer's min and max must be whole"
        } else if c_end < 1e-15 || r_end < 0.0 {
            "c_end must be above 0, and r_end not below"
        } else {
            return Ok(());
        };
        Err(KeyError(format!("parameter `{}`: {fault}", self.name.escape_debug())))
    }
}
