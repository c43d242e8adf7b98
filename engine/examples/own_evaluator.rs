//! Plugs an evaluator of one's own into the search, and plays it against the random mover.

use plyfleet_engine::eval::{Evaluator, Material};
use plyfleet_engine::pgn::PgnGame;
use plyfleet_engine::search::{AlphaBeta, Limits, RandomMover, Searcher};
use plyfleet_engine::{Board, Color, Game};

/// Counts material, and likes its pieces near the other king.
struct Swarm;

impl Evaluator for Swarm {
    fn evaluate(&self, board: &Board) -> i32 {
        let nearness = |color: Color| -> i32 {
            let king = board.king(!color);
            board.color(color).into_iter().map(|square| 7 - i32::from(square.distance(king))).sum()
        };
        Material.evaluate(board)
            + 3 * (nearness(board.side_to_move()) - nearness(!board.side_to_move()))
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let players: [&mut dyn Searcher; 2] = [&mut AlphaBeta::new(Swarm), &mut RandomMover::new(1)];
    let mut game = Game::default();
    while game.outcome().is_none() {
        let report = players[game.board().side_to_move().index()].search(&game, &Limits::depth(5));
        game.play(report.best_move().ok_or("a game that goes on has a move")?)?;
    }
    print!("{}", PgnGame::from(&game));
    Ok(())
}
