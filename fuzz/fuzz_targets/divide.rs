//! A line of another program's divide that is read says the same in Stockfish's form.
#![no_main]

use plyfleet_engine::{Board, DivideLine};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Some(line) = DivideLine::parse(text) else { return };
    let written = match &line {
        DivideLine::Move(mv, nodes) => {
            let (missing, extra) = Board::start().compare_moves([mv.as_str()]);
            assert_eq!(missing.len(), 19 + extra.len());
            format!("{mv}: {nodes}")
        }
        DivideLine::Total(nodes) => format!("Nodes searched: {nodes}"),
        _ => return,
    };
    assert_eq!(DivideLine::parse(&written), Some(line));
});
