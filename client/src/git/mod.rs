//! An engine's repository, and the choice of a base in it.

mod base;
mod parts;
mod reach;
mod repository;
mod working_tree;

pub(crate) use base::Base;
pub(crate) use parts::PartPacker;
pub(crate) use working_tree::WorkingTree;
pub use {reach::within_repositories, repository::Repository};
