//! The client side of UCI, for engines that may do anything at all.
//!
//! Every wait has a limit, every buffer has a bound, and all of it happens on the caller's thread.

mod channel;
mod engine;
mod info;
mod options;
mod perft;

pub(crate) use channel::{Stop, Trouble};
pub(crate) use engine::{Engine, Reply, StartError};
pub(crate) use perft::{Answer, PerftEngine, Question};
