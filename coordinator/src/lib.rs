//! The plyfleet coordinator: plans runs, leases their jobs and folds the results.
//!
//! A [`Coordinator`] serves a [`Store`] over gRPC and as a dashboard. A local run embeds one, and
//! `plyfleet serve` is one; there is no second implementation.

mod access;
mod coordinator;
mod grpc;
mod nightly;
mod review;
mod runs;
mod scheduler;
pub mod series;
mod server;
mod store;
mod web;

pub use coordinator::{Config, Coordinator, Scope};
pub use plyfleet_report::{self as report, stats};
pub use server::Tls;
pub use store::{Pruned, Store, StoreError};
pub use web::{Dashboard, write_dashboard};
