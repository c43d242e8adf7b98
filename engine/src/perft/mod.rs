//! Counts the leaves of the tree of legal moves.
//!
//! A [`Counter`] walks the tree down to two plies above the leaves. There, most moves are
//! settled by arithmetic on the replies to a null move, and a vector [`Kernel`] counts the replies
//! to the others. A [`Table`] remembers sub-trees. Perft ignores every draw rule.
//!
//! ```
//! use plyfleet_engine::Board;
//! use plyfleet_engine::perft::{Counter, Table};
//!
//! let board: Board = "8/8/4k3/8/8/2K5/8/8 w - - 0 1".parse()?;
//! let table = Table::new(16 << 20)?;
//! assert_eq!(Counter::new().table(&table).count(&board, 12)?, 19_620_095_397);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod counter;
mod estimate;
mod geometry;
mod kernel;
mod key;
mod lanes;
mod levels;
mod moves;
mod position;
mod rows;
mod self_check;
mod stats;
mod table;
mod walk;

pub use counter::{Counter, MAX_DEPTH, PerftError};
pub use estimate::Estimate;
pub use kernel::{Kernel, KernelError};
#[doc(hidden)]
pub use rows::{
    RowCounter, RowGraph, RowGraphError, RowPlan, RowPlanning, RowRegion, RowSource, RowSums,
};
pub use stats::Stats;
pub use table::{Table, TableError};
