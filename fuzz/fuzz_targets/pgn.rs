//! A game that is read is written as one game, with the same moves, that is then written the same.
#![no_main]

use plyfleet_engine::pgn::Reader;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for game in Reader::new(bytes).flatten() {
        let written = game.to_string();
        let again: Vec<_> = Reader::new(written.as_bytes()).collect();
        let [Ok(again)] = &again[..] else { panic!("{written} gives {again:?}") };
        assert!(again.main_line().moves().eq(game.main_line().moves()));
        assert_eq!(again.to_string(), written);
    }
});
