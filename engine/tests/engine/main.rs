//! The engine crate, tested through its public interface.

mod board;
mod half_blind;
mod notation;
mod perft;
mod pgn;
mod reference;
mod rules;
mod search;
mod support;
mod uci;
