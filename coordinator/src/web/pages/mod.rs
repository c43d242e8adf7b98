//! The pages, one file each. Each is a function of reports, so a static copy shares them.

mod counts;
pub(super) mod game;
pub(super) mod history;
mod matches;
pub(super) mod overview;
pub(super) mod run;
mod stages;
mod tune;
pub(super) mod workers;
