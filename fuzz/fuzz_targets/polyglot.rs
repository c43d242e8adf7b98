//! A Polyglot book. Whatever it holds, it gives only legal moves.
#![no_main]

use plyfleet_engine::{Board, polyglot};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let board: Board = "r3k3/1P6/8/2pP4/8/8/8/R3K2R w KQq c6".parse().unwrap();
    _ = (polyglot::check(bytes), polyglot::is_book(bytes));
    let moves = polyglot::moves(&mut std::io::Cursor::new(bytes), &board, 0).unwrap();
    assert!(moves.iter().all(|&(mv, _)| board.is_legal(mv)));
});
