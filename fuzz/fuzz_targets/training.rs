//! A game in viriformat. What is read can be written in every format.
#![no_main]

use plyfleet_engine::training::{Filter, ScoredGame, write_bullet, write_pgn, write_text};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(game) = ScoredGame::parse(bytes, true) else { return };
    let (mut filter, mut out) = (Filter::default(), Vec::new());
    assert_eq!(write_bullet(&game, &mut filter, &mut out), write_text(&game, &mut filter, &mut out));
    _ = write_pgn(&game, 1, "a", &mut out);
});
