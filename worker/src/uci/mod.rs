//! The client side of UCI, for engines that may do anything at all.

mod check;
pub(crate) mod engine;
mod info;
pub(crate) mod options;
mod perft;
mod player;
mod search;
mod search_command;
mod start_error;

pub(crate) use check::make_trial;
pub(crate) use perft::{PerftEngine, PerftQuery, PerftReply};
pub(crate) use player::{OVERRUN_GRACE, UciPlayer, unclocked_wait};
pub(crate) use start_error::StartError;
