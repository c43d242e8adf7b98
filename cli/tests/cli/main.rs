//! The real program, run as its users run it.

mod access;
#[cfg(unix)]
mod check;
mod chess;
mod client;
#[cfg(unix)]
mod clock;
mod cluster;
mod count_reports;
#[cfg(unix)]
mod datagen;
mod deploy;
mod diagnosis;
#[cfg(unix)]
mod faults;
mod file_forms;
#[cfg(unix)]
mod fleet;
#[cfg(unix)]
mod insights;
mod manual;
mod matches;
#[cfg(unix)]
mod mixed_fleet;
#[cfg(unix)]
mod nightly;
mod perft;
#[cfg(unix)]
mod pgbouncer;
mod platforms;
mod protocol;
#[cfg(unix)]
mod proxy;
mod released;
#[cfg(unix)]
mod revisions;
mod rows;
#[cfg(target_os = "linux")]
mod sandbox;
mod scripted;
#[cfg(unix)]
mod slurm;
#[cfg(unix)]
mod solve;
#[cfg(unix)]
mod speed;
mod stores;
mod suite;
mod support;
mod team;
#[cfg(unix)]
mod tune;
mod upkeep;
#[cfg(unix)]
mod walkthroughs;
mod web;
#[cfg(windows)]
mod windows;
