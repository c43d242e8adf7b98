//! What a run waits for.

use crate::v1::Run;

impl Run {
    /// What a queued or running run needs before it can go on, such as "a worker".
    pub fn waiting_for(&self) -> Option<&str> {
        self.cause.strip_prefix("waiting for ").filter(|_| self.status().is_active())
    }

    /// A run that waits has no speed and no time left, whatever they last were.
    #[doc(hidden)]
    pub fn drop_rates_if_waiting(&mut self) {
        let is_waiting = self.waiting_for().is_some();
        if let Some(progress) = self.progress.as_mut().filter(|_| is_waiting) {
            (progress.per_second, progress.seconds_left) = (None, None);
        }
    }
}
