//! Perft suites and opening books: readers, and the ones that plyfleet bundles.

pub mod archive;
pub mod book;
#[doc(hidden)]
pub mod games;
pub mod suite;
pub mod text;
