//! Looking into a finished job.

use crate::v1::{FinishedJob, Stage, outcome, work};

impl FinishedJob {
    /// What was asked and what came back. A worker may have answered with any kind, or none.
    pub fn kinds(&self) -> (Option<&work::Kind>, Option<&outcome::Kind>) {
        let work = self.work.as_ref().and_then(|work| work.kind.as_ref());
        (work, self.outcome.as_ref().and_then(|outcome| outcome.kind.as_ref()))
    }

    /// In a run that has stages, how many of them come before the job's own, builds included.
    pub fn stage(&self) -> Option<u32> {
        // Store format 3 may have the stage only as a mark.
        let mark = || self.note.last_chunk().copied().map(u32::from_le_bytes);
        self.work.as_ref()?.stage.or_else(mark)
    }
}

impl Stage {
    /// The bytes that end the [note](FinishedJob::note) of a job whose stage follows `earlier`
    /// others, builds included. [`FinishedJob::stage`] tells the same.
    pub fn mark(earlier: usize) -> [u8; 4] {
        (earlier as u32).to_le_bytes()
    }
}
