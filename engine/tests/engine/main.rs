//! The engine crate, tested through its public interface.

mod board;
mod notation;
mod perft;
mod pgn;
mod reference;
mod rules;
mod support;
