//! The player's tiny opening book: a few main lines, for variety against people.

use crate::{Board, Move};

const LINES: [&str; 14] = [
    "e4 e5 Nf3 Nc6 Bb5 a6 Ba4 Nf6 O-O Be7",
    "e4 e5 Nf3 Nc6 Bc4 Bc5 c3 Nf6 d3 d6",
    "e4 e5 Nf3 Nf6 Nxe5 d6 Nf3 Nxe4 d4 d5",
    "e4 c5 Nf3 d6 d4 cxd4 Nxd4 Nf6 Nc3 a6",
    "e4 c5 Nf3 e6 d4 cxd4 Nxd4 Nc6 Nc3 Qc7",
    "e4 e6 d4 d5 Nc3 Nf6 e5 Nfd7 f4 c5",
    "e4 c6 d4 d5 e5 Bf5 Nf3 e6 Be2 c5",
    "d4 d5 c4 e6 Nc3 Nf6 Bg5 Be7 e3 O-O",
    "d4 d5 c4 c6 Nf3 Nf6 Nc3 dxc4 a4 Bf5",
    "d4 Nf6 c4 e6 Nc3 Bb4 e3 O-O Bd3 d5",
    "d4 Nf6 c4 g6 Nc3 Bg7 e4 d6 Nf3 O-O",
    "c4 e5 Nc3 Nf6 Nf3 Nc6 g3 d5 cxd5 Nxd5",
    "c4 c5 Nf3 Nf6 Nc3 Nc6 g3 g6 Bg2 Bg7",
    "Nf3 d5 g3 Nf6 Bg2 e6 O-O Be7 d4 O-O",
];

/// The book's moves in a position, once for each line that has them.
pub(super) fn moves(position: &Board) -> Vec<Move> {
    let start = Board::start();
    let continuation = |line| {
        let mut board = start;
        start.parse_moves(line).expect("the book's lines are legal").into_iter().find(|&mv| {
            let before = board.pack();
            board.play_unchecked(mv);
            before == position.pack()
        })
    };
    LINES.into_iter().filter_map(continuation).collect()
}
