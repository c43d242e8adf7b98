//! A FEN that is read is written as one that gives the same position, with nothing to repair.
#![no_main]

use plyfleet_engine::{Board, Fen};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(Fen { board, .. }) = text.parse() else { return };
    for written in [board.to_string(), board.shredder_fen()] {
        let again: Fen = written.parse().unwrap();
        assert_eq!(again.warnings, []);
        assert_eq!(again.board.with_chess960(board.is_chess960()), board);
    }
    assert_eq!(Board::unpack(&board.pack().to_bytes()).unwrap().pack(), board.pack());
    assert_eq!(board.legal_moves().len(), board.count_legal_moves() as usize);
});
