//! Text diagrams, with White at the bottom.

use crate::{Board, Piece, Square};

/// Each square's contents, from a8 at `[0][0]` to h1 at `[7][7]`.
pub(crate) fn array<T>(contents: impl Fn(Square) -> T) -> [[T; 8]; 8] {
    std::array::from_fn(|row| {
        std::array::from_fn(|file| contents(Square::wrapping((56 - row * 8 + file) as u8)))
    })
}

/// Draws each square's symbol, or a dot. The `marked` square is put in parentheses.
pub(crate) fn draw(symbol: impl Fn(Square) -> Option<char>, marked: Option<Square>) -> String {
    let mut text = String::new();
    for rank in (0..8).rev() {
        let mut row = format!("{} ", rank + 1);
        for square in (0..8).filter_map(|file| Square::at(file, rank)) {
            let (open, close) = if marked == Some(square) { ('(', ')') } else { (' ', ' ') };
            row.extend([open, symbol(square).unwrap_or('.'), close]);
        }
        text.extend([row.trim_end(), "\n"]);
    }
    text + "   a  b  c  d  e  f  g  h"
}

impl Board {
    /// The position as nine lines of text, with White at the bottom.
    ///
    /// ```
    /// let diagram = plyfleet_engine::Board::start().diagram();
    /// assert_eq!(diagram.lines().next(), Some("8  r  n  b  q  k  b  n  r"));
    /// ```
    pub fn diagram(&self) -> String {
        draw(|square| self.piece_at(square).map(Piece::letter), None)
    }
}
