//! The engine crate, tested through its public interface.

mod board;
mod perft;
mod reference;
mod support;
