//! An engine's repository, and the choice of a base in it.

mod base;
mod parts;
mod repository;

pub(crate) use base::Base;
pub(crate) use parts::PartPacker;
pub use repository::Repository;
