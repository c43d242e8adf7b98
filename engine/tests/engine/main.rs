//! The engine crate, tested through its public interface.

mod board;
mod support;
