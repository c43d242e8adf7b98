//! An engine's repository, and the choice of a base in it.

mod base;
mod repository;

pub(crate) use base::Base;
pub use repository::Repository;
