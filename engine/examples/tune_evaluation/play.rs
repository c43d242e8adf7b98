//! Self-play, which gives each quiet position a target: White's expected share of the point.

use plyfleet_engine::eval::Classical;
use plyfleet_engine::search::{AlphaBeta, Limits, RandomMover, Score, Searcher};
use plyfleet_engine::{Board, Color, Game, PieceKind};

const RANDOM_PLIES: usize = 7;
const MAX_PLIES: usize = 240;
const NODES: u64 = 1500;
/// A game ends at this lead, in centipawns.
const DECISIVE: i32 = 900;
/// As in TD(λ): a target is mostly the next ply's target, and for the rest its own search's score.
/// That is far less noisy than the game's result.
const LAMBDA: f64 = 0.93;

/// The share of the point that a lead in centipawns is worth.
pub(crate) fn expectation(lead: f64) -> f64 {
    1.0 / (1.0 + (-lead / 200.0).exp())
}

/// Plays one game, and prints a line `target FEN` for each of its quiet positions.
pub(crate) fn print_samples(seed: u64) {
    let (mut opener, mut player) = (RandomMover::new(seed), AlphaBeta::new(Classical::default()));
    player.settings.hash_mib = 1;
    let mut game = Game::default();
    let mut searched = Vec::new();
    let mut lead = 0i32;
    while game.outcome().is_none() && game.moves().len() < MAX_PLIES && lead.abs() < DECISIVE {
        let in_opening = game.moves().len() < RANDOM_PLIES + seed as usize % 2;
        let searcher: &mut dyn Searcher = if in_opening { &mut opener } else { &mut player };
        let (board, report) = (*game.board(), searcher.search(&game, &Limits::nodes(NODES)));
        let mv = report.best_move().expect("the game is not over");
        lead = match report.score {
            Score::Centipawns(centipawns) => centipawns,
            Score::Mate(moves) => moves.signum() * 2 * DECISIVE,
        } * if board.side_to_move() == Color::White { 1 } else { -1 };
        if !in_opening {
            let quiet = !board.is_check() && board.captured(mv).or(mv.promotion()).is_none();
            searched.push((board, lead, quiet));
        }
        game.play(mv).expect("searchers play legal moves");
    }
    let drawn = game.outcome().is_some_and(|outcome| outcome.winner().is_none());
    let mut target =
        if drawn || game.moves().len() == MAX_PLIES { 0.5 } else { expectation(lead.into()) };
    for (board, lead, quiet) in searched.into_iter().rev() {
        target = LAMBDA * target + (1.0 - LAMBDA) * expectation(lead.into());
        if quiet && lead.abs() < DECISIVE && is_plain_sum(&board) {
            println!("{target:.4} {board}");
        }
    }
}

/// Leaves out the pawnless endings, which the evaluation judges by rules of their own.
pub(crate) fn is_plain_sum(board: &Board) -> bool {
    Color::ALL.into_iter().all(|color| !board.pieces_of(color, PieceKind::Pawn).is_empty())
}
