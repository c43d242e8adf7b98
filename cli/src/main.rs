//! Perft verification and SPRT testing for chess engines, on a laptop or a cluster.

#[macro_use]
mod output;

mod announcement;
mod commands;
mod config;
mod data;
mod exit;
mod follow;
mod home;
mod local_worker;
mod logging;
mod matches;
mod options;
mod outage;
mod parameters;
mod progress;
mod query;
mod session;
mod signals;
mod sub_counts;
mod subject;
mod table;
mod units;

use std::env;

use clap::Parser;
use plyfleet_worker::Machine;

use commands::Command;
use exit::Exit;

/// Is my move generator right, and is my change stronger? Perft and SPRT for chess engines, on a
/// laptop or a cluster.
#[derive(Parser)]
#[command(name = "plyfleet", version = env!("FULL_VERSION"))]
#[command(after_help = "Examples:
  plyfleet perft 6 --divide
  plyfleet suite
  plyfleet match --engine cmd=builtin depth=4 --engine cmd=builtin depth=2 --sprt elo0=0 elo1=10")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

fn main() {
    if let Some(exit) = matches::drop_in::run(&env::args_os().collect::<Vec<_>>()) {
        exit.now()
    }
    let wants_json = env::args_os().any(|argument| argument == "--json");
    let command = Arguments::try_parse_from(subject::end_key_lists(env::args_os()))
        .map(|arguments| arguments.command);
    let exit = match command {
        Ok(command) => command.run().unwrap_or_else(|error| exit::report(&error, wants_json)),
        Err(usage) => exit::report_usage(&usage, wants_json),
    };
    exit.now()
}

/// Runs a command that needs the network or the store. It gets few threads, since they wake one
/// another, and the cores are for the jobs.
fn block_on(command: impl Future<Output = anyhow::Result<Exit>>) -> anyhow::Result<Exit> {
    block_on_threads(Machine::cores() / 4, command)
}

/// The same, with about this many threads for its tasks.
fn block_on_threads(
    threads: u32,
    command: impl Future<Output = anyhow::Result<Exit>>,
) -> anyhow::Result<Exit> {
    if cfg!(target_os = "macos") {
        // It allows 256 open files until asked, and each engine takes four.
        rlimit::increase_nofile_limit(u64::MAX).ok();
    }
    let threads = threads.clamp(1, 8) as usize;
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(threads).enable_all().build()?;
    let exit = runtime.block_on(command);
    runtime.shutdown_background();
    exit
}
