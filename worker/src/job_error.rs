//! Why a job has no result.

use std::fmt::Display;

use plyfleet_proto::v1::Failure;

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum JobError {
    #[error("the job was stopped")]
    Stopped,
    /// The coordinator is sent both: the first decides what it does, and the second is for people.
    #[error("{1}")]
    Failed(Failure, String),
}

/// The run asks for something that no worker could do.
pub(crate) fn bad_input(cause: impl Display) -> JobError {
    JobError::Failed(Failure::BadInput, cause.to_string())
}

/// A revision does not build, start or match its bench.
pub(crate) fn bad_revision(cause: impl Display) -> JobError {
    JobError::Failed(Failure::BadRevision, cause.to_string())
}

/// Something is wrong with this worker, and another may do better.
pub(crate) fn unfit_worker(cause: impl Display) -> JobError {
    JobError::Failed(Failure::UnfitWorker, cause.to_string())
}
