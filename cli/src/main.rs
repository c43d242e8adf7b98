//! Perft verification and SPRT testing for chess engines, on a laptop or a cluster.

fn main() {}
