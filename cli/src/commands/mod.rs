//! The subcommands, one file each.

mod against;
mod approval;
mod audit;
mod bench;
mod bisect;
mod board;
pub(crate) mod check;
mod contributors;
mod datagen;
mod doctor;
mod estimate;
mod export;
mod init;
mod manual;
mod matches;
mod perft;
mod pgn;
mod position;
mod report;
mod rerun;
mod resume;
mod runs;
mod schedule;
mod self_play;
mod serve;
mod show;
mod slurm;
mod solve;
mod speed;
mod stats;
mod steer;
mod store;
mod suite;
mod test;
mod token;
mod tune;
mod uci;
mod watch;
mod webhook;
mod worker;
mod workers;

use anyhow::Result;
use plyfleet_worker::Machine;

use crate::{block_on, block_on_threads, exit::Exit};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Perft(perft::Args),
    Suite(suite::Args),
    Match(Box<matches::Args>),
    Stats(stats::Args),
    Tune(tune::Args),
    Init(init::Args),
    Test(test::Args),
    Bisect(bisect::Args),
    Speed(speed::Args),
    Solve(solve::Args),
    Check(check::Args),
    Datagen(Box<datagen::Args>),
    Serve(serve::Args),
    Worker(worker::Args),
    Runs(runs::Args),
    Show(show::Args),
    Watch(watch::Args),
    Pause(steer::Pause),
    Resume(resume::Args),
    Cancel(steer::Cancel),
    Prioritize(steer::Prioritize),
    Purge(steer::Purge),
    Review(approval::Review),
    Approve(approval::Approve),
    Rerun(rerun::Args),
    Export(export::Args),
    Report(report::Args),
    Audit(audit::Args),
    Workers(workers::Args),
    Contributors(contributors::Args),
    Token(token::Args),
    Schedule(schedule::Args),
    Webhook(webhook::Args),
    Store(store::Args),
    Slurm(slurm::Args),
    Doctor(doctor::Args),
    Completions(manual::Completions),
    Man(manual::Man),
    Uci(uci::Args),
    Bench(bench::Args),
    Board(board::Args),
    Pgn(pgn::Args),
}

impl Command {
    pub(crate) fn run(self) -> Result<Exit> {
        match self {
            Self::Perft(args) => block_on(args.run()),
            Self::Suite(args) => block_on(args.run()),
            Self::Match(args) => block_on(args.run()),
            Self::Stats(args) => args.run(),
            Self::Tune(args) => block_on(args.run()),
            Self::Init(args) => args.run(),
            Self::Test(args) => block_on(args.run()),
            Self::Bisect(args) => block_on(args.run()),
            Self::Speed(args) => block_on(args.run()),
            Self::Solve(args) => block_on(args.run()),
            Self::Check(args) => block_on(args.run()),
            Self::Datagen(args) => block_on(args.run()),
            Self::Serve(args) => block_on_threads(Machine::cores(), args.run()),
            Self::Worker(args) => block_on(args.run()),
            Self::Runs(args) => block_on(args.run()),
            Self::Show(args) => block_on(args.run()),
            Self::Watch(args) => block_on(args.run()),
            Self::Pause(args) => block_on(args.run()),
            Self::Resume(args) => block_on(args.run()),
            Self::Cancel(args) => block_on(args.run()),
            Self::Prioritize(args) => block_on(args.run()),
            Self::Purge(args) => block_on(args.run()),
            Self::Review(args) => block_on(args.run()),
            Self::Approve(args) => block_on(args.run()),
            Self::Contributors(args) => block_on(args.run()),
            Self::Rerun(args) => block_on(args.run()),
            Self::Export(args) => block_on(args.run()),
            Self::Report(args) => block_on(args.run()),
            Self::Audit(args) => args.run(),
            Self::Uci(args) => args.run(),
            Self::Bench(args) => args.run(),
            Self::Board(args) => args.run(),
            Self::Pgn(args) => args.run(),
            Self::Workers(args) => block_on(args.run()),
            Self::Token(args) => block_on(args.run()),
            Self::Schedule(args) => block_on(args.run()),
            Self::Webhook(args) => block_on(args.run()),
            Self::Store(args) => block_on(args.run()),
            Self::Slurm(args) => args.run(),
            Self::Doctor(args) => block_on(args.run()),
            Self::Completions(args) => args.run(),
            Self::Man(args) => args.run(),
        }
    }
}
