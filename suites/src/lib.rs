//! Perft suites and opening books: readers, and the ones that plyfleet bundles.

pub mod archive;
pub mod book;
pub mod suite;
pub mod text;
