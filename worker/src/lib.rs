//! The plyfleet worker: leases jobs, counts nodes and plays games.

mod config;
mod jobs;
mod lease;
mod machine;

pub use config::Config;
pub use lease::{WorkerError, work};
pub use machine::Machine;
