//! What plyfleet's runs have found, and the statistics of matches.
//!
//! A [`Report`] is one value for each run. The terminal's text, JSON, JUnit, Markdown and the
//! dashboard's page are all rendered from it.

#[doc(hidden)]
#[macro_use]
pub mod html;

mod estimate;
pub mod figures;
mod junit;
mod kinds;
mod markdown;
mod report;
mod speed;
pub mod stats;
#[doc(hidden)]
pub mod status_word;
mod workers;

#[doc(hidden)]
pub use estimate::RunEstimate;
pub use {
    kinds::*,
    report::Report,
    speed::Speed,
    workers::{contributor_json, worker_json},
};
