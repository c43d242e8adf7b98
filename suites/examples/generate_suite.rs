//! Writes the bundled perft suite to standard output. The same seed gives the same file.
//!
//! ```text
//! cargo run --release -p plyfleet-suites --example generate_suite > suites/data/perft.json
//! ```
//!
//! Most positions are sparse and built round one rule that move generators get wrong, so that six
//! plies are cheap and a failure is easy to read. A check or an en passant square always comes from
//! a move that was really played.

use std::collections::HashSet;
use std::error::Error;
use std::io::{self, BufWriter, Write};

use plyfleet_engine::PieceKind::{Bishop, King, Knight, Pawn, Queen, Rook};
use plyfleet_engine::perft::{Counter, Table};
use plyfleet_engine::{Bitboard, Board, BoardBuilder, Color, Piece, PieceKind, Square, attacks};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

const SEED: u64 = 1;
const DEPTHS: u32 = 6;

/// Draws a position, or gives up on this try.
type Theme = fn(&mut Dice) -> Option<Board>;

/// Each theme, its number of positions, and the most nodes that one may have at depth 4.
const THEMES: [(Theme, usize, u128); 8] = [
    (|dice| castling(dice, false), 900, 200_000),
    (|dice| castling(dice, true), 1_300, 200_000),
    (en_passant, 1_200, 80_000),
    (promotion, 1_100, 80_000),
    (pin, 1_000, 100_000),
    (check, 1_000, 100_000),
    (|dice| game(dice, false), 150, 900_000),
    (|dice| game(dice, true), 150, 900_000),
];

fn main() -> Result<(), Box<dyn Error>> {
    let table = Table::new(64 << 20)?;
    let counter = Counter::new().table(&table);
    let mut dice = Dice(ChaCha8Rng::seed_from_u64(SEED));
    let mut seen = HashSet::new();
    let mut output = BufWriter::new(io::stdout().lock());
    let mut separator = "[";
    for (theme, positions, most_nodes) in THEMES {
        let wanted = seen.len() + positions;
        while seen.len() < wanted {
            let Some(board) = theme(&mut dice) else { continue };
            if counter.count(&board, 4)? > most_nodes || !seen.insert(board.pack()) {
                continue;
            }
            let fen = if board.is_chess960() { board.shredder_fen() } else { board.to_string() };
            let counts = (1..=DEPTHS)
                .map(|depth| Ok(format!("\"{depth}\": {}", counter.count(&board, depth)?)))
                .collect::<Result<Vec<_>, Box<dyn Error>>>()?
                .join(", ");
            write!(output, "{separator}\n{{\"FEN\": \"{fen}\", \"Depths\": {{{counts}}}}}")?;
            separator = ",";
        }
    }
    writeln!(output, "\n]")?;
    Ok(output.flush()?)
}

struct Dice(ChaCha8Rng);

impl Dice {
    fn below(&mut self, bound: u8) -> u8 {
        (self.0.next_u32() % u32::from(bound)) as u8
    }

    fn pick<T>(&mut self, choices: impl IntoIterator<Item = T>) -> Option<T> {
        let mut choices: Vec<T> = choices.into_iter().collect();
        let index = self.0.next_u32().checked_rem(choices.len() as u32)?;
        Some(choices.swap_remove(index as usize))
    }

    fn square(&mut self) -> Option<Square> {
        Square::new(self.below(64))
    }
}

/// A position being drawn. Ranks are counted from the side of whoever owns the piece.
struct Sketch {
    builder: BoardBuilder,
    taken: Bitboard,
    us: Color,
}

impl Sketch {
    fn new(dice: &mut Dice) -> Self {
        let us = Color::ALL[usize::from(dice.below(2))];
        Self { builder: BoardBuilder::new().side_to_move(us), taken: Bitboard::EMPTY, us }
    }

    fn put(&mut self, color: Color, kind: PieceKind, square: Square) -> Option<Square> {
        if self.taken.contains(square) {
            return None;
        }
        self.taken |= square.bitboard();
        self.builder = self.builder.place(square, Piece::new(color, kind));
        Some(square)
    }

    fn put_at(&mut self, color: Color, kind: PieceKind, file: u8, rank: u8) -> Option<Square> {
        self.put(color, kind, Square::at(file, rank)?.relative_to(color))
    }

    /// Adds up to `extras` pieces anywhere, and refuses a position that is illegal or a check.
    fn finish(mut self, dice: &mut Dice, extras: u8) -> Option<Board> {
        for _ in 0..dice.below(extras + 1) {
            let kind =
                dice.pick([Pawn, Pawn, Pawn, Pawn, Knight, Knight, Bishop, Bishop, Rook, Queen])?;
            self.put(dice.pick(Color::ALL)?, kind, dice.square()?)?;
        }
        self.builder.build().ok().filter(|board| !board.is_check())
    }
}

fn castling(dice: &mut Dice, chess960: bool) -> Option<Board> {
    let mut sketch = Sketch::new(dice);
    let king = if chess960 { 1 + dice.below(6) } else { 4 };
    let rook_files = if chess960 { [dice.below(king), 7 - dice.below(7 - king)] } else { [0, 7] };
    let mut rooks = Bitboard::EMPTY;
    for color in Color::ALL {
        if dice.below(4) == 0 {
            sketch.put(color, King, dice.square()?)?;
            continue;
        }
        sketch.put_at(color, King, king, 0)?;
        for file in rook_files {
            if dice.below(3) > 0 {
                rooks |= sketch.put_at(color, Rook, file, 0)?.bitboard();
            }
        }
        // An enemy on the home rank tests the squares that the king and rook leave and cross.
        if dice.below(4) == 0 {
            sketch.put_at(!color, dice.pick([Knight, Bishop, Rook])?, dice.below(8), 7)?;
        }
    }
    sketch.builder = sketch.builder.castling_rooks(rooks).chess960(chess960);
    sketch.finish(dice, 5).filter(|_| !rooks.is_empty())
}

/// A double push beside an enemy pawn, played or about to be, often on a line to a king.
fn en_passant(dice: &mut Dice) -> Option<Board> {
    let mut sketch = Sketch::new(dice);
    let (us, file) = (sketch.us, dice.below(8));
    let pusher = sketch.put_at(us, Pawn, file, 1)?;
    let pushed = Square::at(file, 3)?.relative_to(us);
    let capturer = sketch.put_at(!us, Pawn, dice.pick([file.wrapping_sub(1), file + 1])?, 4)?;
    if dice.below(4) == 0 {
        sketch.put_at(!us, Pawn, (2 * file).wrapping_sub(capturer.file()), 4)?;
    }
    let (owner, through) = (dice.pick([us, !us, !us])?, dice.pick([pushed, capturer])?);
    let king = sketch.put(owner, King, dice.square()?)?;
    sketch.put(!owner, King, dice.square()?)?;
    if dice.below(4) > 0 {
        put_sniper(&mut sketch, dice, !owner, king, through)?;
    }
    let board = sketch.finish(dice, 4)?;
    let (_, after) = board.children().find(|(mv, _)| (mv.from(), mv.to()) == (pusher, pushed))?;
    Some(if after.en_passant().is_some() && dice.below(4) > 0 { after } else { board })
}

fn promotion(dice: &mut Dice) -> Option<Board> {
    let mut sketch = Sketch::new(dice);
    for color in Color::ALL {
        sketch.put(color, King, dice.square()?)?;
        for _ in 0..dice.below(3) + u8::from(color == sketch.us) {
            let file = dice.below(8);
            sketch.put_at(color, Pawn, file, dice.pick([6, 6, 6, 5])?)?;
            if dice.below(3) == 0 {
                let victim = dice.pick([Knight, Bishop, Rook])?;
                sketch.put_at(!color, victim, (file + dice.below(3)).wrapping_sub(1), 0)?;
            }
        }
    }
    sketch.finish(dice, 3)
}

fn pin(dice: &mut Dice) -> Option<Board> {
    let mut sketch = Sketch::new(dice);
    let us = sketch.us;
    let king = sketch.put(us, King, dice.square()?)?;
    sketch.put(!us, King, dice.square()?)?;
    for _ in 0..=dice.below(3) {
        let kind = dice.pick([Pawn, Pawn, Pawn, Knight, Bishop, Rook, Queen])?;
        let lines = attacks::piece(Piece::new(us, Queen), king, sketch.taken);
        let shield = sketch.put(us, kind, dice.pick(lines)?)?;
        put_sniper(&mut sketch, dice, !us, king, shield)?;
    }
    sketch.finish(dice, 4).filter(|board| !board.pinned().is_empty())
}

/// A check, often discovered or double, and now and then a mate.
fn check(dice: &mut Dice) -> Option<Board> {
    let mut sketch = Sketch::new(dice);
    let us = sketch.us;
    let king = sketch.put(!us, King, dice.square()?)?;
    sketch.put(us, King, dice.square()?)?;
    let screen = sketch.put(us, dice.pick([Pawn, Knight, Bishop, Rook])?, dice.square()?)?;
    put_sniper(&mut sketch, dice, us, king, screen)?;
    let board = sketch.finish(dice, 8)?;
    let checkers = dice.pick([1, 1, 2])?;
    dice.pick(
        board.children().map(|(_, after)| after).filter(|after| after.checkers().len() == checkers),
    )
}

/// Puts a slider of `color` behind `screen`, aimed at `king`.
fn put_sniper(
    sketch: &mut Sketch,
    dice: &mut Dice,
    color: Color,
    king: Square,
    screen: Square,
) -> Option<Square> {
    let line = attacks::line(king, screen).into_iter();
    let behind =
        dice.pick(line.filter(|&square| attacks::between(king, square).contains(screen)))?;
    let straight = king.file() == screen.file() || king.rank() == screen.rank();
    let slider = if straight { Rook } else { Bishop };
    sketch.put(color, dice.pick([slider, slider, slider, Queen])?, behind)
}

/// A crowded position from a random game.
fn game(dice: &mut Dice, chess960: bool) -> Option<Board> {
    let mut board =
        if chess960 { Board::chess960_start(dice.pick(0..960)?)? } else { Board::start() };
    for _ in 0..dice.below(60) {
        board = dice.pick(board.children())?.1;
    }
    Some(board)
}
