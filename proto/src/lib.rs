//! The gRPC protocol of plyfleet, and the checked types that travel over it.

mod artifact;
mod book;
mod connection;
mod demand;
mod engine;
mod games;
mod job;
mod keys;
mod limits;
mod names;
mod program;
mod run;
mod subject;
mod tune;

pub use artifact::{CHUNK_BYTES, MAX_ARTIFACT_BYTES, sha256_hex};
pub use connection::{Backoff, ConnectError, Connection, Wire, is_transient};
#[doc(hidden)]
pub use demand::{Demand, MAX_RUNNING_ENGINES, is_among_repositories};
pub use games::Score;
pub use keys::{KeyError, Setting, closest};
pub use program::{is_commit_hash, platform};

/// The messages and services of package `plyfleet.v1`. Messages gain fields, so build them with
/// `..Default::default()`.
#[allow(missing_docs, clippy::all)]
pub mod v1 {
    include!("generated/plyfleet.v1.rs");
}

/// The protocol's encoded file descriptor set, for gRPC reflection.
pub const DESCRIPTORS: &[u8] = include_bytes!("generated/descriptors.bin");

/// Raised whenever a worker of an earlier release would misread a job.
pub const PROTOCOL: u32 = 1;

/// How much of the protocol this release's worker understands. It is raised whenever jobs gain
/// something that an earlier worker would pass over.
#[doc(hidden)]
pub const LEVEL: u32 = 1;

/// The throughput of a run that states none.
pub const DEFAULT_THROUGHPUT: u32 = 1000;

/// The largest message that either side accepts.
pub const MAX_MESSAGE_BYTES: usize = 16 << 20;

/// A fresh secret of 128 bits, in hexadecimal.
pub fn random_secret() -> String {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    hex::encode(bytes)
}
