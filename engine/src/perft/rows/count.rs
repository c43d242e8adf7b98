//! Counting the leaves below rows.

use super::graph::RowGraph;
use super::maker::Maker;
use super::merger::Row;
use crate::perft::kernel::LastPlies;
use crate::perft::walk::{Settings, Walker};
use crate::perft::{PerftError, Stats};

/// The positions that the kernel is given at once, between two looks at the stop flag.
const CHUNK: usize = 4096;

/// What some rows add up to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RowSums {
    /// The leaves. The other figures are 0 unless they were asked for.
    pub stats: Stats,
    /// The paths to the rows' positions. Over all rows, that is the count at their ply.
    pub paths: u128,
    /// The positions that were counted.
    pub positions: u64,
}

impl RowSums {
    /// The nodes; `with_stats`, the other figures; and last the paths.
    pub fn figures(&self, with_stats: bool) -> Vec<u128> {
        let figures = self.stats.to_array().into_iter().take(if with_stats { 9 } else { 1 });
        figures.chain([self.paths]).collect()
    }
}

/// Counts the rows of one graph, on one thread. Neighbours share work.
pub struct RowCounter<'a> {
    graph: &'a RowGraph,
    settings: Settings<'a>,
    maker: Maker,
    last_plies: LastPlies,
}

impl<'a> RowCounter<'a> {
    pub(in crate::perft) fn new(graph: &'a RowGraph, settings: Settings<'a>, bytes: u64) -> Self {
        Self { graph, settings, maker: Maker::new(bytes), last_plies: LastPlies::new() }
    }

    /// The sums of all the graph's rows.
    pub fn total(&mut self, with_stats: bool) -> Result<RowSums, PerftError> {
        let mut sums = RowSums::default();
        (0..self.graph.rows()).try_for_each(|row| self.add(row, with_stats, &mut sums))?;
        Ok(sums)
    }

    /// Adds a row to `sums`; `with_stats`, also the kinds of its last moves.
    ///
    /// # Panics
    ///
    /// If the graph has no such row.
    pub fn add(
        &mut self,
        row: usize,
        with_stats: bool,
        sums: &mut RowSums,
    ) -> Result<(), PerftError> {
        let Self { graph, settings, maker, last_plies } = self;
        maker.make(graph, graph.levels.len(), row, &mut |_, piece| {
            sums.paths += piece.paths.iter().map(|&paths| u128::from(paths)).sum::<u128>();
            sums.positions += piece.paths.len() as u64;
            let more = match with_stats {
                true => stats(piece, settings)?,
                false => Stats { nodes: nodes(piece, settings, last_plies)?, ..Stats::default() },
            };
            sums.stats = sums.stats.checked_add(more).ok_or(PerftError::Overflow)?;
            Ok(())
        })
    }
}

/// A piece has under 2³² positions, each with under 2⁶⁴ paths and 2³² leaves, so this cannot overflow.
fn nodes(piece: &Row, settings: &Settings, scratch: &mut LastPlies) -> Result<u128, PerftError> {
    let mut nodes = 0;
    for (positions, paths) in piece.positions.chunks(CHUNK).zip(piece.paths.chunks(CHUNK)) {
        settings.check_stop()?;
        for (&leaves, &paths) in
            settings.kernel.count_two_plies(scratch, positions).iter().zip(paths)
        {
            nodes += u128::from(leaves) * u128::from(paths);
        }
    }
    Ok(nodes)
}

fn stats(piece: &Row, settings: &Settings) -> Result<Stats, PerftError> {
    let (mut walker, mut sum) = (Walker::new(settings), Stats::default());
    for (position, &paths) in piece.positions.iter().zip(&piece.paths) {
        let more = walker.walk::<Stats>(position, 2)?.checked_mul(paths.into());
        sum = more.and_then(|more| sum.checked_add(more)).ok_or(PerftError::Overflow)?;
    }
    Ok(sum)
}
