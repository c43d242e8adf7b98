//! The real program, run as its users run it.

mod cluster;
mod perft;
mod suite;
mod support;
