//! Builds plyfleet's runs, submits them to a cluster, and follows them to their reports.
//!
//! Each kind of run has a builder: [`Perft`], [`Suite`], [`Match`], [`Tune`], [`Test`], [`Bisect`],
//! [`Solve`], [`SpeedTest`], [`Check`] and [`Datagen`]. Its `build` reads the files that it names and checks everything, which gives a
//! [`Submission`]. A [`Client`] submits that, and a [`Follower`] tells what happens to the run.
//!
//! ```no_run
#![doc = include_str!("../examples/play_match.rs")]
//! ```

#[macro_use]
mod error;

mod attachments;
mod client;
mod engine;
mod follow;
mod games;
mod git;
mod kinds;
mod option_file;
mod parameters;
mod platforms;
mod series;
mod submission;

#[doc(hidden)]
pub use {attachments::is_file_option, git::within_repositories, parameters::parse_parameters};
pub use {
    client::Client,
    engine::Engine,
    error::Error,
    follow::{Event, Follower},
    games::{GameBatch, JobReader, MatchGames},
    git::Repository,
    kinds::*,
    option_file::read_options,
    plyfleet_proto as proto, plyfleet_report as report,
    series::Series,
    submission::Submission,
};

type Result<T> = std::result::Result<T, Error>;
