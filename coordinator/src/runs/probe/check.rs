//! One count that an outside engine is asked for.

use std::collections::HashMap;

use plyfleet_engine::{Board, Fen, perft::Counter};

/// A perft is split into sub-trees of at most this many nodes, or until there are this many of them.
const NODES_PER_PART: f64 = 2e7;
const MANY_PARTS: usize = 2000;

pub(super) struct Check {
    pub(super) file: String,
    pub(super) line: usize,
    pub(super) fen: String,
    pub(super) board: Board,
    pub(super) depth: u32,
    pub(super) expected: Option<u128>,
    pub(super) is_first_of_position: bool,
    /// In nodes.
    pub(super) cost: u64,
    pub(super) part: Option<Part>,
}

/// What makes a check a sub-tree of a perft.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub(super) paths: u64,
    pub(super) is_last: bool,
}

pub(super) fn cost(nodes: u128) -> u64 {
    nodes.min(1 << 36) as u64 + 2000
}

pub(super) fn estimate(board: &Board, depth: u32) -> f64 {
    Counter::new().estimate(board, depth, 64).map_or(f64::MAX, |guess| guess.nodes)
}

impl Check {
    /// The distinct positions some plies down, if it is too large for one job.
    pub(super) fn into_parts(self) -> Vec<Self> {
        let nodes = estimate(&self.board, self.depth);
        let (mut level, mut depth) = (vec![(self.board, 1u64)], self.depth);
        let paths = |level: &[(Board, u64)]| level.iter().map(|it| it.1 as f64).sum::<f64>();
        // The engine still makes the moves of some plies itself, and the paths fit 64 bits.
        let least_depth = depth.saturating_sub(6).max(4);
        while nodes / paths(&level) > NODES_PER_PART
            && level.len() < MANY_PARTS
            && depth > least_depth
        {
            let (mut places, mut next) = (HashMap::new(), Vec::new());
            for (board, paths) in &level {
                for (_, child) in board.children() {
                    let place = *places.entry(child.pack()).or_insert(next.len());
                    next.resize(next.len().max(place + 1), (child, 0));
                    next[place].1 += paths;
                }
            }
            (level, depth) = (next, depth - 1);
        }
        if depth == self.depth || level.is_empty() {
            return vec![self];
        }
        let (cost, last) = (cost((nodes / paths(&level)) as u128), level.len() - 1);
        let part = |(place, (board, paths)): (usize, (Board, u64))| Self {
            file: String::new(),
            fen: board.to_string(),
            board,
            depth,
            expected: None,
            cost,
            part: Some(Part { paths, is_last: place == last }),
            ..self
        };
        level.into_iter().enumerate().map(part).collect()
    }

    /// The cleaned FEN. An en passant square stays even if the capture is illegal, since finding
    /// that out is the engine's task.
    pub(super) fn fen_for_engine(&self) -> String {
        let board = self.board;
        let clean = if board.is_chess960() { board.shredder_fen() } else { board.to_string() };
        let mut fields: Vec<_> = clean.split(' ').collect();
        let is_plain =
            self.fen.parse().is_ok_and(|fen: Fen| fen.warnings.is_empty() && fen.moves.is_empty());
        let given = self.fen.split_whitespace().nth(3);
        let is_square = |text: &&str| matches!(text.as_bytes(), [b'a'..=b'h', b'3' | b'6']);
        fields[3] = given.filter(is_square).filter(|_| is_plain).unwrap_or(fields[3]);
        fields.join(" ")
    }
}
