//! A Polyglot book. Whatever it holds, it gives only legal moves.
#![no_main]

use plyfleet_engine::{Board, polyglot};
use plyfleet_suites::book::{Book, BookOptions};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let board: Board = "r3k3/1P6/8/2pP4/8/8/8/R3K2R w KQq c6".parse().unwrap();
    _ = (polyglot::check(bytes), polyglot::is_book(bytes));
    let moves = polyglot::moves(&mut std::io::Cursor::new(bytes), &board, 0).unwrap();
    assert!(moves.iter().all(|&(mv, _)| board.is_legal(mv)));

    // No fuzzer would guess the start position's key, so the first entries are given it.
    let key = polyglot::key(&Board::start(), None).to_be_bytes();
    let mut bytes = bytes.to_vec();
    bytes.chunks_exact_mut(16).take(2).for_each(|entry| entry[..8].copy_from_slice(&key));
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    if let Ok((book, _)) = Book::read(file.path(), &BookOptions::default()) {
        assert!((0..book.size()).all(|place| book.opening(place).is_ok()));
    }
});
