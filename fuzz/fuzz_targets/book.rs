//! Every opening of a book that is accepted, as EPD or as PGN, can be played.
#![no_main]

use plyfleet_suites::book::{Book, BookOptions};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok((book, findings)) = Book::parse(text, &BookOptions::default()) else { return };
    for place in 0..book.size() {
        let opening = book.opening(place).unwrap();
        assert!(findings.needs_chess960 || !opening.start.is_chess960());
    }
});
