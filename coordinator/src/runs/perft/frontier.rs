//! The positions some plies below the root, with how often each is reached from each root move.
//!
//! They come in the order of their packed form, so a position's number follows from the root and the
//! ply alone, and neighbours are alike. Equal positions are merged by comparing them whole. The
//! last ply, which may have tens of millions of entries, is made one slice of that order at a time.

use plyfleet_engine::{Board, Move, PackedBoard};

/// The most entries that are sorted at once: 160 MB.
const SLICE_ENTRIES: u64 = 4_000_000;

/// Each slice costs a pass over the ply before.
const MAX_SLICES: u64 = 48;

/// Bounds the independent count that checks the multiplicities, and lets them fit 32 bits.
const MAX_PATHS: u64 = 1_000_000_000;

const MAX_PLY: u32 = 7;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Entry {
    pub(super) board: PackedBoard,
    /// The place of the first move among [`root_moves`].
    pub(super) root: u16,
    pub(super) paths: u32,
}

pub(super) fn root_moves(root: &Board) -> Vec<Move> {
    let mut moves = root.legal_moves().to_vec();
    moves.sort_by_key(|&mv| root.uci(mv));
    moves
}

pub(super) struct Frontier {
    pub(super) ply: u32,
    merge: bool,
    /// The ply before, while there are slices still to make.
    parents: Vec<Entry>,
    /// The bounds of those slices, last first: above one position, and up to another.
    slices: Vec<(Option<PackedBoard>, Option<PackedBoard>)>,
    entries: Vec<Entry>,
    taken: usize,
}

impl Frontier {
    /// Expands `root` for as long as `go_on`, given the ply and its number of paths, says so and the
    /// limits allow.
    pub(super) fn new(root: &Board, merge: bool, go_on: impl Fn(u32, u64) -> bool) -> Self {
        Self::with_slices_of(SLICE_ENTRIES, root, merge, go_on)
    }

    fn with_slices_of(
        slice_entries: u64,
        root: &Board,
        merge: bool,
        go_on: impl Fn(u32, u64) -> bool,
    ) -> Self {
        let entries = vec![Entry { board: root.pack(), root: 0, paths: 1 }];
        let (parents, slices) = Default::default();
        let mut frontier = Self { ply: 0, merge, parents, slices, entries, taken: 0 };
        let mut paths = 1;
        while frontier.ply < MAX_PLY && frontier.slices.is_empty() && go_on(frontier.ply, paths) {
            let mut children = 0;
            paths = 0;
            for (board, entries) in positions(&frontier.entries) {
                let moves = u64::from(board.count_legal_moves());
                children += moves * entries.len() as u64;
                paths += moves * entries.iter().map(|entry| u64::from(entry.paths)).sum::<u64>();
            }
            let slices = children.div_ceil(slice_entries);
            if paths > MAX_PATHS || slices > MAX_SLICES {
                break;
            }
            frontier.ply += 1;
            frontier.parents = std::mem::take(&mut frontier.entries);
            if frontier.ply == 1 {
                let moves = root_moves(root).into_iter().zip(0..);
                let entry = |(mv, place)| Entry {
                    board: root.after_unchecked(mv).pack(),
                    root: place,
                    paths: 1,
                };
                frontier.entries = moves.map(entry).collect();
                frontier.entries.sort_unstable();
            } else {
                frontier.slices = cut(&frontier.parents, slices as usize);
                frontier.make_slice();
            }
        }
        frontier
    }

    /// The entries of the next unit of work, which all have one position.
    pub(super) fn next_unit(&mut self) -> Option<&[Entry]> {
        while self.taken == self.entries.len() && self.make_slice() {}
        let rest = &self.entries[self.taken..];
        let unit = rest.chunk_by(|a, b| self.merge && a.board == b.board).next()?;
        self.taken += unit.len();
        Some(unit)
    }

    /// About how many units are left, once the last slice is made.
    pub(super) fn units_left(&self) -> Option<u64> {
        let rest = &self.entries[self.taken..];
        let sample = &rest[..rest.len().min(1000)];
        let units = sample.chunk_by(|a, b| self.merge && a.board == b.board).count();
        self.slices.is_empty().then(|| (rest.len() * units / sample.len().max(1)) as u64)
    }

    fn make_slice(&mut self) -> bool {
        let Some((above, up_to)) = self.slices.pop() else { return false };
        self.entries.clear();
        self.taken = 0;
        for (parent, entries) in positions(&self.parents) {
            for board in parent.children().map(|(_, child)| child.pack()) {
                if above.is_none_or(|low| board > low) && up_to.is_none_or(|high| board <= high) {
                    self.entries.extend(entries.iter().map(|&entry| Entry { board, ..entry }));
                }
            }
        }
        self.entries.sort_unstable();
        if self.merge {
            self.entries.dedup_by(|next, kept| {
                let same = (next.board, next.root) == (kept.board, kept.root);
                kept.paths += if same { next.paths } else { 0 };
                same
            });
        }
        if self.slices.is_empty() {
            self.parents = Vec::new();
        }
        true
    }
}

fn positions(entries: &[Entry]) -> impl Iterator<Item = (Board, &[Entry])> {
    entries.chunk_by(|a, b| a.board == b.board).map(|same| (same[0].board.to_board(), same))
}

/// Bounds that cut the children of `parents` into slices of about one size, from a sample.
fn cut(parents: &[Entry], slices: usize) -> Vec<(Option<PackedBoard>, Option<PackedBoard>)> {
    let mut bounds = vec![None];
    if slices > 1 {
        let sampled = parents.iter().step_by(parents.len().div_ceil(4000));
        let children = sampled.flat_map(|parent| parent.board.to_board().children());
        let mut sample: Vec<_> = children.map(|(_, child)| child.pack()).collect();
        sample.sort_unstable();
        let inner = (1..slices).filter_map(|slice| sample.get(slice * sample.len() / slices));
        bounds.extend(inner.copied().map(Some));
    }
    bounds.push(None);
    bounds.windows(2).rev().map(|pair| (pair[0], pair[1])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn units(slice_entries: u64, merge: bool, ply: u32) -> Vec<Vec<Entry>> {
        let go_on = |reached, _| reached < ply;
        let mut frontier = Frontier::with_slices_of(slice_entries, &Board::start(), merge, go_on);
        assert_eq!(frontier.ply, ply);
        std::iter::from_fn(|| frontier.next_unit().map(<[_]>::to_vec)).collect()
    }

    #[test]
    fn the_start_position_has_the_published_numbers_of_positions_and_paths() {
        for (ply, positions, paths) in
            [(0, 1, 1), (1, 20, 20), (3, 5362, 8902), (4, 72_078, 197_281)]
        {
            let units = units(SLICE_ENTRIES, true, ply);
            assert_eq!(units.len(), positions);
            assert_eq!(units.iter().flatten().map(|entry| entry.paths).sum::<u32>(), paths);
        }
    }

    #[test]
    fn without_merging_every_path_is_a_unit() {
        assert_eq!(units(SLICE_ENTRIES, false, 3).len(), 8902);
    }

    #[test]
    fn slicing_changes_neither_the_units_nor_their_order() {
        for merge in [true, false] {
            assert_eq!(units(500, merge, 3), units(SLICE_ENTRIES, merge, 3));
        }
    }
}
