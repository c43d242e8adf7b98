//! The plyfleet coordinator: plans runs, leases their jobs and folds the results.

pub mod stats;
