//! An engine whose first moves come from a Polyglot book of its own.

use std::{fs::File, io};

use plyfleet_engine::{Board, Color, Move, polyglot};
use plyfleet_proto::v1::{EngineIdentity, EngineSpec, Fault};

use crate::{
    arbiter::{GameState, Verdict},
    player::{BestMove, EngineError, Player, Reply, Stop},
};

/// Once the book has no move in a game, the engine plays the rest.
pub(crate) struct BookPlayer {
    engine: Box<dyn Player>,
    book: File,
    most_plies: usize,
    is_in_book: bool,
}

impl BookPlayer {
    pub(crate) fn new(engine: Box<dyn Player>, spec: &EngineSpec) -> io::Result<Self> {
        let most_plies =
            if spec.book_depth == 0 { usize::MAX } else { 2 * spec.book_depth as usize };
        Ok(Self { engine, book: File::open(&spec.book_name)?, most_plies, is_in_book: true })
    }

    /// One of the book's moves, each as likely as its weight says.
    fn book_move(&mut self, GameState { game, seed, .. }: &GameState) -> Option<Move> {
        let plies =
            Some(game.moves().len()).filter(|&plies| self.is_in_book && plies < self.most_plies)?;
        let last = plies.checked_sub(1).map(|last| (&game.positions()[last], game.moves()[last]));
        let key = polyglot::key(game.board(), last);
        let moves = polyglot::moves(&mut self.book, game.board(), key).ok()?;
        let total: u64 = moves.iter().map(|it| u64::from(it.1)).sum();
        let mixed =
            u128::from(seed ^ key) * u128::from(seed.rotate_left(32) ^ 0x9e37_79b9_7f4a_7c15);
        let mut left = ((mixed >> 64) as u64 ^ mixed as u64).checked_rem(total)?;
        moves.into_iter().find_map(|(mv, weight)| {
            left.checked_sub(weight.into()).map(|rest| left = rest).is_none().then_some(mv)
        })
    }
}

impl Player for BookPlayer {
    fn identity(&self) -> &EngineIdentity {
        self.engine.identity()
    }

    fn cannot_start_from(&self, start: &Board) -> Option<&'static str> {
        self.engine.cannot_start_from(start)
    }

    fn is_reusable(&self) -> bool {
        self.engine.is_reusable()
    }

    fn new_game(&mut self, side: Color, state: &GameState, stop: Stop) -> Result<(), EngineError> {
        self.is_in_book = true;
        self.engine.new_game(side, state, stop)
    }

    fn search(&mut self, state: &GameState, stop: Stop) -> Result<Reply, EngineError> {
        if let Some(mv) = self.book_move(state) {
            return Ok(Reply {
                best_move: BestMove::Legal(mv),
                is_from_book: true,
                ..Reply::default()
            });
        }
        self.is_in_book = false;
        self.engine.search(state, stop)
    }

    fn opponent_to_move(&mut self, state: &GameState, stop: Stop) {
        self.engine.opponent_to_move(state, stop);
    }

    fn while_waiting(&mut self) {
        self.engine.while_waiting();
    }

    fn game_over(&mut self, verdict: Verdict, stop: Stop) {
        self.engine.game_over(verdict, stop);
    }

    fn fault_evidence(&mut self, state: Option<&GameState>) -> Fault {
        self.engine.fault_evidence(state)
    }

    fn take_transcript(&mut self) -> Option<String> {
        self.engine.take_transcript()
    }

    fn take_stderr(&mut self) -> String {
        self.engine.take_stderr()
    }

    fn quit(self: Box<Self>) {
        self.engine.quit();
    }
}
