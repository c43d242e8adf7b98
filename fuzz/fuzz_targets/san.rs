//! The first line is a FEN or nothing, and the rest are moves. A move that is read is legal, and is
//! read again from its SAN and its UCI.
#![no_main]

use plyfleet_engine::Board;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (fen, moves) = text.split_once('\n').unwrap_or(("", text));
    let mut board = fen.parse().unwrap_or(Board::start());
    for word in moves.split(' ') {
        let Ok(mv) = board.parse_move(word) else { continue };
        assert!(board.legal_moves().contains(&mv));
        assert_eq!(board.parse_san(&board.san(mv)), Ok(mv));
        assert_eq!(board.parse_uci(&board.uci(mv)), Ok(mv));
        board.play_unchecked(mv);
    }
});
