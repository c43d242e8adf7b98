//! Fits the classical evaluation's weights on positions from the player's own games, and from a
//! teacher's. `label` and `watch` are optional.
//!
//! ```text
//! cargo run --release --example tune_evaluation -- play FIRST_SEED GAMES > samples.txt
//! cargo run --release --example tune_evaluation -- label /usr/games/stockfish < samples.txt > labelled.txt
//! cargo run --release --example tune_evaluation -- watch /usr/games/stockfish GAMES >> labelled.txt
//! cargo run --release --example tune_evaluation -- fit < labelled.txt > weights.rs
//! mv weights.rs engine/src/eval/weights.rs
//! ```

mod fit;
mod label;
mod play;
#[path = "../../src/eval/terms/mod.rs"]
mod terms;
#[path = "../../src/eval/weights.rs"]
mod weights;

use std::error::Error;

use plyfleet_engine::{Bitboard, Board, Color, Piece, PieceKind, Square, attacks, eval};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["play", first_seed, games] => {
            (first_seed.parse()?..).take(games.parse()?).for_each(play::print_samples);
            Ok(())
        }
        ["label", teacher] => label::print_samples(teacher),
        ["watch", teacher, games] => label::print_games(teacher, 0..games.parse()?),
        ["fit"] => fit::print_weights(),
        _ => Err("usage: tune_evaluation play FIRST_SEED GAMES | label PROGRAM | watch PROGRAM GAMES | fit".into()),
    }
}
