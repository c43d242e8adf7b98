//! The real program, run as its users run it.

mod access;
mod chess;
mod cluster;
mod matches;
mod perft;
mod protocol;
mod scripted;
mod stores;
mod suite;
mod support;
mod upkeep;
