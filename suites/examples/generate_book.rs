//! Prints the bundled balanced book, one FEN on each line.
//!
//! ```text
//! cargo run --release --example generate_book > suites/data/book.epd
//! ```
//!
//! Each ply is drawn from the moves that a shallow search finds nearly as good as the best. An
//! opening is kept if it is new, quiet, and level by a deeper search. The output follows from the
//! seed and from the built-in player, so it depends on the player's version: a later player gives
//! other openings than the bundled ones, which stay as they are.

use std::collections::HashSet;

use plyfleet_engine::eval::Classical;
use plyfleet_engine::search::{AlphaBeta, Limits, Score, Searcher};
use plyfleet_engine::{Game, Move};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

const SEED: u64 = 1;
const OPENINGS: usize = 6000;
const PLIES: usize = 8;
/// How many centipawns worse than the best move a book move may be.
const TOLERANCE: i32 = 35;
/// The scores, for White, that count as level. The first move is worth about 25.
const LEVEL: std::ops::RangeInclusive<i32> = -20..=65;

type Player = AlphaBeta<Classical>;

fn main() {
    let mut random = ChaCha8Rng::seed_from_u64(SEED);
    let mut player = Player::new(Classical::default());
    let mut seen = HashSet::new();
    let mut kept = 0;
    while kept < OPENINGS {
        let Some(game) = opening(&mut player, &mut random) else { continue };
        if seen.insert(game.board().pack()) && is_quiet_and_level(&mut player, &game) {
            println!("{}", game.board());
            kept += 1;
        }
    }
}

fn opening(player: &mut Player, random: &mut ChaCha8Rng) -> Option<Game> {
    let mut game = Game::default();
    for _ in 0..PLIES {
        let best = score(player, &game, &[])?;
        let mut moves = game.board().legal_moves().to_vec();
        let mv = std::iter::from_fn(|| {
            let index = (random.next_u32() as usize).checked_rem(moves.len())?;
            Some(moves.swap_remove(index))
        })
        .find(|&mv| score(player, &game, &[mv]).is_some_and(|score| score >= best - TOLERANCE))?;
        game.play(mv).ok()?;
    }
    Some(game)
}

/// The shallow score of the best of `moves`, or of all moves if none is given.
fn score(player: &mut Player, game: &Game, moves: &[Move]) -> Option<i32> {
    let mut limits = Limits::depth(3);
    limits.moves = moves.to_vec();
    match player.search(game, &limits).score {
        Score::Centipawns(score) => Some(score),
        Score::Mate(_) => None,
    }
}

fn is_quiet_and_level(player: &mut Player, game: &Game) -> bool {
    let (board, report) = (game.board(), player.search(game, &Limits::nodes(4000)));
    !board.is_check()
        && game.repetitions() == 1
        && report.best_move().is_some_and(|mv| board.captured(mv).is_none())
        && matches!(report.score, Score::Centipawns(score) if LEVEL.contains(&score))
}
