//! The sharp book's data, which `examples/generate_sharp_book.rs` wrote and which never changes.
//!
//! Every opening is a line of 16 plies from the start position. The lines are sorted, and stand in
//! groups of 32; the last group may have fewer. A group begins with its length in bytes, as a
//! little-endian `u16`.
//!
//! A move is a byte: its number among the legal moves, sorted by the square left, the square
//! reached and the letter of the promotion. Squares run from a1 along the ranks to h8, and castling
//! reaches the rook's. The top bit marks a line's last move. The first line of a group is whole,
//! and each other leaves out the first moves that it shares with the one before.

use plyfleet_engine::{Board, PieceKind};

const DATA: &[u8] = include_bytes!("../../data/sharp.bin");
const PLIES: usize = 16;
const GROUP: usize = 32;
const LAST_MOVE: u8 = 0x80;
/// Neighbours in the data are much alike, so consecutive places are this many lines apart. It
/// is odd and the number of lines is a power of two, so every line has one place.
const STRIDE: u64 = 311_473;

/// Where each group is. An opening is decoded when it is asked for.
#[derive(Debug)]
pub(super) struct Sharp {
    groups: Vec<&'static [u8]>,
    size: usize,
}

impl Sharp {
    pub(super) fn open() -> Self {
        let (mut groups, mut rest) = (Vec::new(), DATA);
        while let [low, high, bytes @ ..] = rest {
            let group;
            (group, rest) = bytes.split_at(u16::from_le_bytes([*low, *high]).into());
            groups.push(group);
        }
        let (last, full) = groups.split_last().expect("the sharp book is not empty");
        Self { size: full.len() * GROUP + positions(last).count(), groups }
    }

    pub(super) fn size(&self) -> usize {
        self.size
    }

    pub(super) fn position(&self, place: usize) -> Board {
        let line = self.line_at(place);
        positions(self.groups[line / GROUP]).nth(line % GROUP).expect("the group has this line")
    }

    /// Every position as a line of FEN, in the order of their places.
    pub(super) fn text(&self) -> String {
        let boards: Vec<_> = self.groups.iter().flat_map(|group| positions(group)).collect();
        (0..self.size).map(|place| boards[self.line_at(place)].to_string() + "\n").collect()
    }

    fn line_at(&self, place: usize) -> usize {
        (place as u64 * STRIDE % self.size as u64) as usize
    }
}

/// The position at the end of each line of a group.
fn positions(group: &[u8]) -> impl Iterator<Item = Board> {
    let mut boards = [Board::start(); PLIES + 1];
    group.split_inclusive(|byte| byte & LAST_MOVE != 0).map(move |moves| {
        for (ply, byte) in (PLIES - moves.len()..).zip(moves) {
            boards[ply + 1] = after(&boards[ply], byte & !LAST_MOVE);
        }
        boards[PLIES]
    })
}

fn after(board: &Board, number: u8) -> Board {
    let mut moves = board.legal_moves();
    let (_, mv, _) = moves.select_nth_unstable_by_key(number.into(), |mv| {
        (mv.from().index(), mv.to().index(), mv.promotion().map(PieceKind::letter))
    });
    board.after_unchecked(*mv)
}
