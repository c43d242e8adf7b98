//! The plyfleet worker: leases jobs, counts nodes and plays games.

mod arbiter;
mod book_player;
mod build;
mod channel;
mod config;
mod context;
mod cpu_lock;
mod job_error;
mod jobs;
mod lease;
mod machine;
mod player;
mod process;
mod sandbox;
mod survey;
mod uci;
mod xboard;

pub use config::{Config, Sandbox};
pub use lease::{WorkerError, work};
pub use machine::Machine;
pub use sandbox::SandboxError;
#[doc(hidden)]
pub use survey::{Survey, SurveyError, survey};
