//! The plyfleet worker: leases jobs, counts nodes and plays games.

mod arbiter;
mod build;
mod config;
mod jobs;
mod lease;
mod machine;
mod process;
mod uci;

pub use config::Config;
pub use lease::{WorkerError, work};
pub use machine::Machine;
