//! The rows of a job. What is read is written the same, and counted without a panic.
#![no_main]

use plyfleet_engine::{
    Board,
    perft::{Counter, RowGraph, RowRegion, RowSource},
};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let root: Board = "r3k3/1P6/8/2pP4/8/8/6p1/R3K2R w KQq c6".parse().unwrap();
    if let Ok(region) = RowRegion::parse(&root, 4, text) {
        assert_eq!(RowRegion::parse(&root, 4, &region.to_text()).as_ref(), Ok(&region));
        RowSource::Region(region).into_graph(&Counter::new(), 4000).unwrap();
    }
    let levels = [text.to_owned()];
    for depth in [4, 5] {
        let Ok(graph) = RowGraph::parse(&root, depth, &levels) else { return };
        assert_eq!(RowGraph::parse(&root, depth, &graph.to_text()).as_ref(), Ok(&graph));
        Counter::new().rows(&graph, 4000).total(false).unwrap();
    }
});
