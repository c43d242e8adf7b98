//! The judge of one game: moves, scores and times in, a verdict out.
//!
//! It is a pure state machine. Protocols, processes and the passing of time stay outside it.

mod adjudication;
mod clock;
#[cfg_attr(all(target_env = "msvc", not(c11_atomics)), path = "no_syzygy.rs")]
mod syzygy;
#[cfg(test)]
mod tests;
mod variation;

use std::time::Duration;

use adjudication::Adjudicator;
pub(crate) use clock::Clock;
use plyfleet_engine::{Board, Color, Game, Move, MoveError};
use plyfleet_proto::{
    Score,
    v1::{ClockStage, Dialect, Ending, GameResult, GameRules, SearchLimits},
};
pub(crate) use syzygy::Tablebases;
pub(crate) use variation::VariationCheck;

/// How a game ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Verdict {
    pub(crate) result: GameResult,
    pub(crate) ending: Ending,
}

impl Verdict {
    fn draw(ending: Ending) -> Self {
        Self { result: GameResult::Draw, ending }
    }

    pub(crate) fn loss_for(loser: Color, ending: Ending) -> Self {
        Self { result: GameResult::win_for(loser == Color::Black), ending }
    }
}

/// Why a reply was not played.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum RejectedMove {
    Late { overrun_ms: u64 },
    Illegal,
}

/// The game so far and its clocks, as a player is shown them.
pub(crate) struct GameState<'a> {
    pub(crate) game: &'a Game,
    /// Its moves in coordinate notation, the book's included, with spaces between. The record needs
    /// this text anyway, so no player has to write a move again.
    pub(crate) move_text: &'a str,
    /// White's and Black's.
    pub(crate) clocks: &'a [Clock; 2],
    /// For what is left to chance. The games of a pair have the same.
    pub(crate) seed: u64,
}

impl GameState<'_> {
    /// The clock of the side to move.
    pub(crate) fn running_clock(&self) -> &Clock {
        &self.clocks[self.game.board().side_to_move().index()]
    }
}

/// A game in progress.
pub(crate) struct Arbiter<'a> {
    game: Game,
    rules: &'a GameRules,
    clocks: [Clock; 2],
    adjudicator: Adjudicator<'a>,
    move_text: String,
    /// Where in that text the book's moves end.
    book_end: usize,
    seed: u64,
}

impl<'a> Arbiter<'a> {
    /// Sets up a game after the book's moves. `limits` are White's and Black's.
    pub(crate) fn new(
        start: Board,
        book_moves: &str,
        limits: [SearchLimits; 2],
        rules: &'a GameRules,
        tablebases: Option<&'a Tablebases>,
    ) -> Result<Self, MoveError> {
        let mut arbiter = Self {
            game: Game::new(start.with_chess960(rules.chess960)),
            rules,
            clocks: limits.map(|limits| Clock::new(limits, rules.dialect())),
            adjudicator: Adjudicator::new(rules, tablebases, book_moves.split_whitespace().count()),
            move_text: String::new(),
            book_end: 0,
            seed: 0,
        };
        for text in book_moves.split_whitespace() {
            arbiter.advance(arbiter.game.board().parse_uci(text)?);
        }
        arbiter.book_end = arbiter.move_text.len();
        Ok(arbiter)
    }

    /// Gives White's and Black's clocks the stages that follow their first.
    pub(crate) fn with_stages(mut self, stages: [&[ClockStage]; 2]) -> Self {
        for (clock, stages) in self.clocks.iter_mut().zip(stages) {
            clock.later_stages = stages.iter().rev().copied().collect();
        }
        self
    }

    pub(crate) fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    pub(crate) fn state(&self) -> GameState<'_> {
        GameState {
            game: &self.game,
            move_text: &self.move_text,
            clocks: &self.clocks,
            seed: self.seed,
        }
    }

    pub(crate) fn side_to_move(&self) -> Color {
        self.game.board().side_to_move()
    }

    /// The end of the game, if it has come. The rules of chess outrank those of the match.
    pub(crate) fn verdict(&self) -> Option<Verdict> {
        let Some(outcome) = self.game.outcome() else {
            return self.adjudicator.verdict(self.game.board());
        };
        let ending = Ending::from_word(outcome.name()).expect("the protocol names every outcome");
        Some(
            outcome
                .winner()
                .map_or(Verdict::draw(ending), |winner| Verdict::loss_for(!winner, ending)),
        )
    }

    /// Plays the mover's reply, which took `elapsed`. `legal_move` is `None` if it held none.
    pub(crate) fn play(
        &mut self,
        legal_move: Option<Move>,
        score: Option<Score>,
        depth: u32,
        elapsed: Duration,
    ) -> Result<(), RejectedMove> {
        let mover = self.side_to_move();
        self.clocks[mover.index()]
            .charge(elapsed)
            .map_err(|overrun_ms| RejectedMove::Late { overrun_ms })?;
        self.advance(legal_move.ok_or(RejectedMove::Illegal)?);
        let is_searched = depth > 0 || self.rules.dialect() != Dialect::Cutechess;
        self.adjudicator.record_move(mover, score.filter(|_| is_searched), self.game.board());
        Ok(())
    }

    /// The verdict on a side that is at fault.
    pub(crate) fn forfeit(&self, side: Color, ending: Ending) -> Verdict {
        let board = self.game.board();
        let is_drawn = match self.rules.dialect() {
            Dialect::Plyfleet => ending == Ending::TimeForfeit && !board.could_mate(!side),
            Dialect::Fastchess => false,
            Dialect::Cutechess => board.color(!side).len() == 1,
        };
        if is_drawn { Verdict::draw(ending) } else { Verdict::loss_for(side, ending) }
    }

    pub(crate) fn time_left_ms(&self, side: Color) -> u64 {
        self.clocks[side.index()].shown_ms()
    }

    /// The engines' moves in coordinate notation.
    pub(crate) fn moves(&self) -> &str {
        self.move_text[self.book_end..].trim_start()
    }

    fn advance(&mut self, legal_move: Move) {
        if !self.move_text.is_empty() {
            self.move_text.push(' ');
        }
        self.move_text.push_str(&self.game.board().uci(legal_move));
        self.game.play(legal_move).expect("the move is legal");
    }
}
