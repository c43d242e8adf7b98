//! A game in viriformat: a board of 32 bytes, four bytes for each move and its score, and four zeros.

use crate::{Bitboard, Board, BoardBuilder, Color, Move, Piece, PieceKind, Square};

/// The size of a position in viriformat and in bulletformat.
pub const BOARD_BYTES: usize = 32;

/// The score of a mate that is on the board. Each ply to it takes one off.
const MATE: i32 = 32_000;

/// Centipawns stay below this, and mates above.
const LEAST_MATE: i32 = 30_000;

/// The score of a move for which the engine gave none. It is beyond every trainer's limit.
pub const NO_SCORE: i16 = 32_001;

/// The code of a rook that may castle.
const CASTLING_ROOK: u8 = 6;

const EN_PASSANT: u16 = 1 << 14;
const CASTLING: u16 = 2 << 14;
const PROMOTION: u16 = 3 << 14;

/// Why bytes are no game.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum DataError {
    #[error("a game is cut short")]
    Length,
    #[error("a game begins with an impossible position")]
    Position,
    #[error("a game has a move that is not legal")]
    Move,
    #[error("a game has an impossible result")]
    Result,
}

/// The score of a mate so many plies away, for the side that mates.
pub fn score_of_mate(plies: u32) -> i16 {
    (MATE - plies.min((MATE - LEAST_MATE) as u32) as i32) as i16
}

/// The plies to a mate, if that is what the score says.
pub fn mate_in(score: i16) -> Option<u32> {
    let size = i32::from(score).abs();
    (LEAST_MATE..=MATE).contains(&size).then(|| (MATE - size) as u32)
}

/// Four bits for each piece, in the order of the squares. Black's have the highest.
#[inline]
pub(super) fn piece_codes(kinds: [u64; 6], black: u64, castling_rooks: u64) -> [u8; 16] {
    let [pawns, knights, bishops, rooks, queens, kings] = kinds;
    let planes = [
        knights | rooks & !castling_rooks | kings,
        bishops | rooks,
        queens | kings | castling_rooks,
        black,
    ];
    let (mut left, mut codes, mut shift) = (pawns | planes[0] | planes[1] | planes[2], 0u128, 0);
    while left != 0 && shift < 128 {
        let square = left.trailing_zeros();
        let code = (0..4).fold(0, |code, bit| code | (planes[bit] >> square & 1) << bit);
        (left, codes, shift) = (left & (left - 1), codes | u128::from(code) << shift, shift + 4);
    }
    codes.to_le_bytes()
}

/// The board of a game in which White scores so many half points. `None` if it has over 32 pieces.
pub fn pack_board(board: &Board, half_points: u8) -> Option<[u8; BOARD_BYTES]> {
    let (mut bytes, kinds) = ([0; BOARD_BYTES], PieceKind::ALL.map(|kind| board.pieces(kind).0));
    bytes[..8].copy_from_slice(&board.occupied().0.to_le_bytes());
    bytes[8..24].copy_from_slice(&piece_codes(
        kinds,
        board.color(Color::Black).0,
        board.castling_rooks().0,
    ));
    bytes[24] =
        (board.side_to_move().index() << 7 | board.en_passant().map_or(64, Square::index)) as u8;
    bytes[25] = board.halfmove_clock().min(255) as u8;
    bytes[26..28].copy_from_slice(&board.fullmove_number().to_le_bytes());
    bytes[30] = half_points;
    (board.occupied().0.count_ones() <= 32).then_some(bytes)
}

/// Reads what [`pack_board`] wrote.
pub fn unpack_board(bytes: &[u8; BOARD_BYTES]) -> Result<Board, DataError> {
    let occupied = Bitboard(u64::from_le_bytes(*bytes.first_chunk().expect("it has 32")));
    let (mut builder, mut rooks) = (BoardBuilder::new(), Bitboard::EMPTY);
    for (square, place) in occupied.into_iter().zip(0..32) {
        let code = bytes[8 + place / 2] >> (place % 2 * 4) & 15;
        let kind = match code & 7 {
            CASTLING_ROOK => {
                rooks |= square.bitboard();
                PieceKind::Rook
            }
            code => *PieceKind::ALL.get(usize::from(code)).ok_or(DataError::Position)?,
        };
        builder = builder.place(square, Piece::new(Color::ALL[usize::from(code >> 3)], kind));
    }
    let built = builder
        .castling_rooks(rooks)
        .side_to_move(Color::ALL[usize::from(bytes[24] >> 7)])
        .en_passant(Square::new(bytes[24] & 127))
        .halfmove_clock(bytes[25].into())
        .fullmove_number(u16::from_le_bytes([bytes[26], bytes[27]]))
        .build();
    built
        .ok()
        .filter(|board| pack_board(board, bytes[30]) == Some(*bytes))
        .ok_or(DataError::Position)
}

#[inline]
fn move_code(board: &Board, mv: Move) -> u16 {
    let flags = match mv.promotion() {
        Some(kind) => PROMOTION | (kind.index() as u16 - 1) << 12,
        None if board.is_castling(mv) => CASTLING,
        None if board.is_en_passant(mv) => EN_PASSANT,
        None => 0,
    };
    (mv.from().index() | mv.to().index() << 6) as u16 | flags
}

/// A game of legal moves, each with the score before it from White's side.
pub fn pack_game(
    start: &Board,
    moves: impl Iterator<Item = (Move, i16)>,
    half_points: u8,
) -> Option<Vec<u8>> {
    let (mut bytes, mut board) = (pack_board(start, half_points)?.to_vec(), *start);
    for (mv, score) in moves {
        bytes.extend([move_code(&board, mv).to_le_bytes(), score.to_le_bytes()].as_flattened());
        board.play_unchecked(mv);
    }
    bytes.extend([0; 4]);
    Some(bytes)
}

/// A game whose moves are yet to be checked.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ScoredGame<'a> {
    /// All of it, in viriformat.
    pub bytes: &'a [u8],
    /// Its first position.
    pub start: Board,
    /// White's.
    pub half_points: u8,
    moves: &'a [[u8; 4]],
}

/// A position of a game.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Step<'a> {
    /// The position.
    pub board: &'a Board,
    /// What was played in it.
    pub mv: Move,
    /// From White's side.
    pub score: i16,
}

impl<'a> ScoredGame<'a> {
    /// Reads one whole game.
    pub fn parse(bytes: &'a [u8], chess960: bool) -> Result<Self, DataError> {
        let (board, rest) = bytes.split_first_chunk().ok_or(DataError::Length)?;
        let ([moves @ .., [0, 0, 0, 0]], []) = rest.as_chunks() else {
            return Err(DataError::Length);
        };
        let start = unpack_board(board)?.with_chess960(chess960);
        (board[30] <= 2)
            .then_some(Self { bytes, start, half_points: board[30], moves })
            .ok_or(DataError::Result)
    }

    /// One for each move.
    pub fn positions(&self) -> usize {
        self.moves.len()
    }

    /// Plays it through, and shows each position before its move.
    pub fn replay(&self, visit: &mut dyn FnMut(Step)) -> Result<(), DataError> {
        let mut board = self.start;
        for &[low, high, score_low, score_high] in self.moves {
            let code = u16::from_le_bytes([low, high]);
            let [from, to] =
                [code, code >> 6].map(|it| Square::new(it as u8 & 63).expect("it is below 64"));
            let mv = match code & PROMOTION {
                PROMOTION => {
                    Move::new(from, to).promoting(PieceKind::ALL[usize::from(code >> 12 & 3) + 1])
                }
                _ => Move::new(from, to),
            };
            if !board.is_legal(mv) || move_code(&board, mv) != code {
                return Err(DataError::Move);
            }
            visit(Step {
                board: &board,
                mv,
                score: i16::from_le_bytes([score_low, score_high]).max(-i16::MAX),
            });
            board.play_unchecked(mv);
        }
        let result =
            board.outcome().map(|it| it.winner().map_or(1, |side| 2 - 2 * side.index() as u8));
        result
            .is_none_or(|result| result == self.half_points)
            .then_some(())
            .ok_or(DataError::Result)
    }
}
