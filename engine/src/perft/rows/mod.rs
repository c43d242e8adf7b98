//! Counting each distinct position two plies above the leaves once, without a table.
//!
//! The side that makes the ply before is the *owner*. A *row* holds the positions in which the owner
//! has made the same moves, in any order. It is made from its *edges*: each is a row two plies up,
//! and a move of the owner. Every path follows exactly one chain of edges, so the count is exact
//! however the positions fall into rows. `docs/rows.md` has the method.

mod count;
mod graph;
mod maker;
mod merger;
mod owner_move;
mod plan;
mod region;
mod sampling;
#[cfg(test)]
mod tests;

pub use count::{RowCounter, RowSums};
pub use graph::{RowGraph, RowGraphError};
pub use plan::{RowPlan, RowPlanning};
pub use region::{RowRegion, RowSource};
