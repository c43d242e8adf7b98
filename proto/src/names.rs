//! The words for statuses and roles: the same in JSON, in the store and on the command line.

use crate::v1::{Role, RunStatus};

impl RunStatus {
    /// Its word, such as `passed`.
    pub fn word(self) -> String {
        self.as_str_name().trim_start_matches("RUN_STATUS_").to_lowercase()
    }

    /// The status that a word names.
    pub fn from_word(word: &str) -> Option<Self> {
        Self::from_str_name(&format!("RUN_STATUS_{}", word.to_uppercase()))
    }

    /// Whether the run has ended without a fault.
    pub fn is_good(self) -> bool {
        matches!(self, Self::Done | Self::Passed)
    }

    /// Whether the run is queued or running, or waits for approval.
    pub fn is_active(self) -> bool {
        matches!(self, Self::Queued | Self::Running | Self::Pending)
    }
}

impl crate::v1::Trial {
    /// Every one, in the order in which they are made.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..).map_while(|number| Self::try_from(number).ok())
    }

    /// Its word, such as `handshake`.
    pub fn word(self) -> String {
        self.as_str_name().trim_start_matches("TRIAL_").to_lowercase()
    }
}

impl Role {
    /// Its word, such as `submit`.
    pub fn word(self) -> String {
        self.as_str_name().trim_start_matches("ROLE_").to_lowercase()
    }

    /// The role that a word names.
    pub fn from_word(word: &str) -> Option<Self> {
        Self::from_str_name(&format!("ROLE_{}", word.to_uppercase()))
    }
}

impl crate::v1::WorkerState {
    /// Its word in lists: `live`, `silent` or `lost`.
    pub fn word(self) -> String {
        self.as_str_name().trim_start_matches("WORKER_STATE_").to_lowercase()
    }
}
