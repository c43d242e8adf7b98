//! The real program, run as its users run it.

mod access;
mod chess;
mod cluster;
mod diagnosis;
#[cfg(unix)]
mod faults;
mod matches;
mod perft;
mod protocol;
#[cfg(unix)]
mod proxy;
mod scripted;
mod stores;
mod suite;
mod support;
mod upkeep;
