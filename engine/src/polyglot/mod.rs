//! Polyglot books: entries of 16 bytes in the order of their keys, each with a move and its weight.

mod keys;

use std::io::{self, Read, Seek, SeekFrom};

use crate::{Board, Color, Move, PieceKind, Square};
use keys::KEYS;

const ENTRY_BYTES: usize = 16;

/// Why bytes are no book.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum PolyglotError {
    #[error("the Polyglot book is cut short: it has {0} bytes, and each entry has 16")]
    Torn(usize),
    #[error("the Polyglot book is not sorted: entry {0} has a lower key than the one before")]
    Unsorted(usize),
    #[error("it is empty")]
    Empty,
}

/// Refuses a book that a search by key would misread.
pub fn check(bytes: &[u8]) -> Result<(), PolyglotError> {
    let (entries, []) = bytes.as_chunks::<ENTRY_BYTES>() else {
        return Err(PolyglotError::Torn(bytes.len()));
    };
    match entries.windows(2).position(|pair| pair[0][..8] > pair[1][..8]) {
        Some(place) => Err(PolyglotError::Unsorted(place + 2)),
        None if entries.is_empty() => Err(PolyglotError::Empty),
        None => Ok(()),
    }
}

/// Whether the bytes begin as a book does, and as no text does.
pub fn is_book(bytes: &[u8]) -> bool {
    // Entries whose key is 0 hold a header.
    let entries = || bytes.chunks_exact(ENTRY_BYTES).filter(|entry| entry[..8] != [0; 8]).take(64);
    entries().all(|entry| entry[8] < 0x50)
        && entries().any(|entry| entry[10..].contains(&0))
        && entries().any(|entry| entry[2..8].iter().any(|&byte| byte >= 0x80))
        && !bytes.starts_with(&[0xff, 0xfe])
        && !bytes.starts_with(&[0xfe, 0xff])
}

/// The key of a position. After a pawn's double step it has the file if a pawn stands beside that one,
/// even if the capture is not legal, and so it depends on the `last` position and move.
pub fn key(board: &Board, last: Option<(&Board, Move)>) -> u64 {
    let (mover, mut key) = (board.side_to_move(), 0);
    for square in board.occupied() {
        let piece = board.piece_at(square).expect("it is occupied");
        key ^= KEYS[64 * (2 * piece.kind.index() + usize::from(piece.color == Color::White))
            + square.index()];
    }
    for rook in board.castling_rooks() {
        let side = if rook.rank() == 0 { Color::White } else { Color::Black };
        key ^= KEYS[768 + 2 * side.index() + usize::from(rook < board.king(side))];
    }
    let is_beside = |pawn: Square, to: Square| pawn.rank() == to.rank() && pawn.distance(to) == 1;
    let double_step = last.filter(|(before, mv)| {
        before.kind_at(mv.from()) == Some(PieceKind::Pawn)
            && mv.from().distance(mv.to()) == 2
            && board
                .pieces_of(mover, PieceKind::Pawn)
                .into_iter()
                .any(|pawn| is_beside(pawn, mv.to()))
    });
    if let Some(square) = double_step.map(|(_, mv)| mv.to()).or(board.en_passant()) {
        key ^= KEYS[772 + usize::from(square.file())];
    }
    key ^ if mover == Color::White { KEYS[780] } else { 0 }
}

/// The legal moves that a book has under a position's key, each with a weight above 0.
pub fn moves(
    book: &mut (impl Read + Seek),
    board: &Board,
    key: u64,
) -> io::Result<Vec<(Move, u16)>> {
    let entries = book.seek(SeekFrom::End(0))? / ENTRY_BYTES as u64;
    let mut entry = |place: u64| {
        let mut bytes = [0; ENTRY_BYTES];
        book.seek(SeekFrom::Start(place * ENTRY_BYTES as u64))?;
        book.read_exact(&mut bytes).map(|()| u128::from_be_bytes(bytes))
    };
    let (mut low, mut high) = (0, entries);
    while low < high {
        let middle = low.midpoint(high);
        if ((entry(middle)? >> 64) as u64) < key { low = middle + 1 } else { high = middle }
    }
    let mut moves = Vec::new();
    for place in low..entries {
        let entry = entry(place)?;
        if (entry >> 64) as u64 != key {
            break;
        }
        let (code, weight) = ((entry >> 48) as u16, (entry >> 32) as u16);
        let [from, to] =
            [code >> 6, code].map(|it| Square::new(it as u8 & 63).expect("it is below 64"));
        // Castling is the king's move onto its rook, though some books have it as UCI does.
        let mv = match usize::from(code >> 12) {
            0 => Some(Move::new(from, to))
                .filter(|&mv| board.is_legal(mv))
                .or(board.parse_uci(&format!("{from}{to}")).ok()),
            kind => PieceKind::ALL
                .get(kind)
                .map(|&kind| Move::new(from, to).promoting(kind))
                .filter(|&mv| board.is_legal(mv)),
        };
        moves.extend(mv.filter(|_| weight > 0).map(|mv| (mv, weight)));
    }
    Ok(moves)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key_after(fen: &str, moves: &str) -> u64 {
        let (mut board, mut last) = (fen.parse::<Board>().unwrap(), None);
        for text in moves.split_whitespace() {
            let mv = board.parse_uci(text).unwrap();
            last = Some((board, mv));
            board.play_unchecked(mv);
        }
        key(&board, last.as_ref().map(|(before, mv)| (before, *mv)))
    }

    /// The first five are the examples of the format's description, and the last is python-chess's.
    #[test]
    fn keys_are_the_published_ones() {
        for (moves, expected) in [
            ("", 0x463b_9618_1691_fc9c),
            ("e2e4", 0x823c_9b50_fd11_4196),
            ("e2e4 d7d5 e4e5 f7f5", 0x22a4_8b5a_8e47_ff78),
            ("e2e4 d7d5 e4e5 f7f5 e1e2 e8f7", 0x00fd_d303_c946_bdd9),
            ("a2a4 b7b5 h2h4 b5b4 c2c4 b4c3 a1a3", 0x5c3f_9b82_9b27_9560),
        ] {
            assert_eq!(key_after("startpos", moves), expected, "{moves}");
        }
        assert_eq!(key_after("7k/2p5/8/KP5r/8/8/8/8 b - -", "c7c5"), 0xd9ef_8fcd_0163_b2aa);
    }
}
