//! A fixed set of searches, whose node count is the player's signature.

use std::fmt;
use std::time::Duration;

use super::{AlphaBeta, Limits, Searcher, per_second};
use crate::Game;
use crate::eval::Classical;

const POSITIONS: [&str; 12] = [
    "startpos",
    "startpos moves e4 c5 Nf3 d6 d4 cxd4 Nxd4 Nf6 Nc3 a6 Be3 e5 Nb3 Be6 f3 Be7 Qd2 O-O O-O-O",
    "startpos moves d4 Nf6 c4 g6 Nc3 Bg7 e4 d6 Nf3 O-O Be2 e5 O-O Nc6 d5 Ne7 Ne1 Nd7",
    "startpos moves e4 e5 Nf3 Nc6 Bb5 Nf6 O-O Nxe4 d4 Nd6 Bxc6 dxc6 dxe5 Nf5 Qxd8 Kxd8",
    "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq -",
    "r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w kq -",
    "r4rk1/1pp1qppp/p1np1n2/2b1p1B1/2B1P1b1/P1NP1N2/1PP1QPPP/R4RK1 w - -",
    "bbqnnrkr/pppppppp/8/8/8/8/PPPPPPPP/BBQNNRKR w KQkq -",
    "8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - -",
    "8/5pk1/1p2n1p1/p2p3p/P2P3P/1P2BPP1/5K2/8 b - -",
    "6k1/5p2/4q1p1/7p/1Q5P/P5P1/5PK1/8 w - -",
    "8/8/8/3k4/8/8/8/R3K3 w - -",
];

/// The result of [`bench`]. It displays as `123 nodes 456 nps`, which OpenBench reads.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Bench {
    /// The positions visited: the same on every machine.
    pub nodes: u64,
    /// The time spent searching.
    pub elapsed: Duration,
}

impl Bench {
    /// The depth of the usual bench.
    pub const DEPTH: u32 = 13;

    /// The positions visited in a second.
    pub fn nodes_per_second(&self) -> u64 {
        per_second(self.nodes, self.elapsed)
    }
}

impl fmt::Display for Bench {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} nodes {} nps", self.nodes, self.nodes_per_second())
    }
}

/// Searches twelve positions to `depth` with the built-in player's defaults.
pub fn bench(depth: u32) -> Bench {
    let mut searcher = AlphaBeta::new(Classical::default());
    let mut total = Bench::default();
    for text in POSITIONS {
        searcher.new_game();
        let game = Game::new(text.parse().expect("the bench's positions are valid"));
        let report = searcher.search(&game, &Limits::depth(depth));
        total.nodes += report.nodes;
        total.elapsed += report.elapsed;
    }
    total
}
