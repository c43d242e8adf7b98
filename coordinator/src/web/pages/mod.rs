//! The pages, one file each. Each is a function of reports, so a static copy shares them.

pub(super) mod contributors;
pub(super) mod game;
pub(super) mod game_list;
pub(super) mod history;
pub(super) mod insights;
pub(super) mod overview;
pub(super) mod review;
pub(super) mod run;
pub(super) mod workers;
