//! Perft suites, test suites and opening books: readers, and the ones that plyfleet bundles.

pub mod archive;
pub mod book;
#[doc(hidden)]
pub mod games;
#[doc(hidden)]
pub mod problems;
pub mod suite;
pub mod text;
