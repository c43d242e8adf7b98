//! A series: nights of one test against a fixed base, in the order of their commits.

mod baseline;
mod history;
mod regressions;

pub use plyfleet_report::Night;
pub(crate) use {history::History, regressions::regressions};
