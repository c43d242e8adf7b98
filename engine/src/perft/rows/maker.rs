//! Making a row from its edges, in bounded memory.

use std::collections::{HashMap, VecDeque};
use std::rc::Rc;

use super::graph::RowGraph;
use super::merger::{BYTES_PER_POSITION, Merger, Row, hash};
use super::region::reply_class;
use crate::perft::PerftError;
use crate::perft::moves::MoveList;
use crate::perft::position::Position;

/// About how many distinct positions the replies make of each one before them.
const GROWTH: usize = 12;

/// Each part of a row costs a pass over all the replies. Past this many, merging is left incomplete.
const MAX_PARTS: usize = 8;

/// The replies to this many positions have their slots fetched together.
const BATCH: usize = 4;

/// Is given a row, whole or in pieces.
pub(super) type Sink<'a> = &'a mut dyn FnMut(&mut Maker, &Row) -> Result<(), PerftError>;

/// One thread's scratch space, for one graph.
pub(super) struct Maker {
    /// The most positions that are merged at once.
    capacity: usize,
    /// Ancestors that were made whole, by level and number; and the same in the order of their making.
    kept: HashMap<(usize, usize), Rc<Row>>,
    order: VecDeque<(usize, usize)>,
    kept_positions: usize,
    /// For each level, the mergers before and after the replies.
    mergers: Vec<[Merger; 2]>,
    list: MoveList,
    children: Vec<Position>,
    hashes: Vec<u64>,
}

impl Maker {
    /// The ancestors get a third of `bytes`, the last level's replies another, and the rest is ample
    /// for the levels above, which are each a tenth as large.
    pub(super) fn new(bytes: u64) -> Self {
        let capacity = (bytes.min(1 << 30) as usize / 3 / BYTES_PER_POSITION).max(1);
        let (kept, order, mergers, children, hashes) = <_>::default();
        let list = MoveList::new();
        Self { capacity, kept, order, kept_positions: 0, mergers, list, children, hashes }
    }

    /// Gives `sink` a row that is `level` moves of the owner below the root.
    pub(super) fn make(
        &mut self,
        graph: &RowGraph,
        level: usize,
        number: usize,
        sink: Sink,
    ) -> Result<(), PerftError> {
        if level == 0 {
            let mut positions = vec![Position::of(&graph.root)];
            if !graph.depth.is_multiple_of(2) {
                self.list.expand(&positions.remove(0), &mut positions);
            }
            return sink(self, &Row { paths: vec![1; positions.len()], positions });
        }
        if level == 1 && graph.replies != u64::MAX {
            return self.make_from_edges(graph, level, number, &mut |maker, piece| {
                let all = piece.positions.iter().zip(&piece.paths);
                let (positions, paths) =
                    all.filter(|(it, _)| graph.replies >> reply_class(it) & 1 == 1).unzip();
                sink(maker, &Row { positions, paths })
            });
        }
        self.make_from_edges(graph, level, number, sink)
    }

    fn make_from_edges(
        &mut self,
        graph: &RowGraph,
        level: usize,
        number: usize,
        sink: Sink,
    ) -> Result<(), PerftError> {
        if self.mergers.len() <= level {
            self.mergers.resize_with(level + 1, <_>::default);
        }
        let [mut moved, mut replied] = std::mem::take(&mut self.mergers[level]);
        let capacity = (self.capacity >> (2 * (graph.levels.len() - level))).max(1);
        moved.clear(256);
        for edge in graph.levels[level - 1].edges(number) {
            self.make_ancestor(graph, level - 1, edge.parent as usize, &mut |maker, parent| {
                for (position, &paths) in parent.positions.iter().zip(&parent.paths) {
                    let Some(child) = edge.mv.play(position, &mut maker.list) else { continue };
                    moved.add(&child, hash(&child), paths);
                    if moved.len() > capacity / 2 {
                        maker.reply(&moved.row, &mut replied, capacity, sink)?;
                        moved.clear(moved.len());
                    }
                }
                Ok(())
            })?;
        }
        self.reply(&moved.row, &mut replied, capacity, sink)?;
        self.mergers[level] = [moved, replied];
        Ok(())
    }

    /// The same, for a row that its neighbours are likely to need too.
    fn make_ancestor(
        &mut self,
        graph: &RowGraph,
        level: usize,
        number: usize,
        sink: Sink,
    ) -> Result<(), PerftError> {
        if let Some(row) = self.kept.get(&(level, number)).cloned() {
            return sink(self, &row);
        }
        let (mut pieces, mut whole) = (0, None);
        self.make(graph, level, number, &mut |maker, piece| {
            pieces += 1;
            whole = (pieces == 1 && piece.paths.len() <= maker.capacity / 4).then(|| piece.clone());
            sink(maker, piece)
        })?;
        let Some(row) = whole else { return Ok(()) };
        // An empty row takes memory too.
        self.kept_positions += row.paths.len() + 1;
        self.kept.insert((level, number), row.into());
        self.order.push_back((level, number));
        while self.kept_positions > self.capacity
            && let Some(oldest) = self.order.pop_front()
        {
            self.kept_positions -= self.kept.remove(&oldest).map_or(0, |row| row.paths.len() + 1);
        }
        Ok(())
    }

    /// Plays every reply to `moved`, and merges the positions. If they would not fit, it does so for
    /// one share of their hashes at a time.
    fn reply(
        &mut self,
        moved: &Row,
        replied: &mut Merger,
        capacity: usize,
        sink: Sink,
    ) -> Result<(), PerftError> {
        let expected = GROWTH * moved.paths.len();
        let parts = expected.div_ceil(capacity).next_power_of_two().min(MAX_PARTS);
        for part in 0..parts as u64 {
            replied.clear((expected / parts).min(capacity));
            for (positions, paths) in moved.positions.chunks(BATCH).zip(moved.paths.chunks(BATCH)) {
                let Self { list, children, hashes, .. } = self;
                let mut ends = [0; BATCH];
                children.clear();
                for (position, end) in positions.iter().zip(&mut ends) {
                    list.expand(position, children);
                    *end = children.len();
                }
                hashes.clear();
                hashes.extend(children.iter().map(hash).inspect(|&hash| replied.prefetch(hash)));
                let mut start = 0;
                for (&paths, end) in paths.iter().zip(ends) {
                    for (child, &hash) in children[start..end].iter().zip(&hashes[start..end]) {
                        if hash & (parts as u64 - 1) == part {
                            replied.add(child, hash, paths);
                        }
                    }
                    start = end;
                }
                if replied.len() >= capacity {
                    sink(self, &replied.row)?;
                    replied.clear(capacity);
                }
            }
            sink(self, &replied.row)?;
        }
        Ok(())
    }
}
