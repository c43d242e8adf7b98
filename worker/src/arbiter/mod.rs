//! The judge of one game: moves, scores and times in, a verdict out.
//!
//! It is a pure state machine. Processes and the passing of time stay outside it.

mod adjudication;
mod clock;
mod syzygy;
#[cfg(test)]
mod tests;

use std::{fmt::Write, time::Duration};

use adjudication::Adjudicator;
use clock::Clock;
use plyfleet_engine::{Board, Color, Game, Move, MoveError};
use plyfleet_proto::{
    Score,
    v1::{Dialect, Ending, GameResult, GameRules, SearchLimits},
};
pub(crate) use syzygy::Tablebases;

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

    fn loss_for(loser: Color, ending: Ending) -> Self {
        Self { result: GameResult::win_for(loser == Color::Black), ending }
    }
}

/// Why a reply was not played.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Foul {
    Late { overrun_ms: u64 },
    Illegal,
}

/// A game in progress.
pub(crate) struct Arbiter<'a> {
    game: Game,
    rules: &'a GameRules,
    clocks: [Clock; 2],
    adjudicator: Adjudicator<'a>,
    /// The `position` line, which grows by a move at a time, and after it the latest `go` line.
    question: String,
    position_end: usize,
    /// Where in that line the engines' own moves begin.
    book_end: Option<usize>,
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
        let start = start.with_chess960(rules.chess960);
        let question = match start.to_string() {
            // Naming the rooks' files leaves an engine nothing to guess.
            _ if start.is_chess960() => format!("position fen {}", start.shredder_fen()),
            fen if fen == Board::start().to_string() => "position startpos".into(),
            fen => format!("position fen {fen}"),
        };
        let mut arbiter = Self {
            game: Game::new(start),
            rules,
            clocks: limits.map(|limits| Clock::new(limits, rules.dialect())),
            adjudicator: Adjudicator::new(rules, tablebases, book_moves.split_whitespace().count()),
            position_end: question.len(),
            question,
            book_end: None,
        };
        for text in book_moves.split_whitespace() {
            arbiter.advance(arbiter.game.board().parse_uci(text)?);
        }
        Ok(arbiter)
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

    /// The `position` and `go` lines for the side to move, and how long it may take.
    pub(crate) fn question(&mut self) -> (&str, Option<Duration>) {
        let [white, black] = &self.clocks;
        let own = &self.clocks[self.side_to_move().index()];
        let has_clock = own.limits.has_clock();
        let on_clock = |value: u64| if has_clock { value } else { 0 };
        self.question.truncate(self.position_end);
        self.question.push_str("\ngo");
        for (name, value) in [
            ("nodes", own.limits.nodes),
            ("depth", own.limits.depth.into()),
            ("movetime", own.limits.move_ms),
            ("wtime", on_clock(white.shown_ms())),
            ("btime", on_clock(black.shown_ms())),
            ("winc", on_clock(white.limits.increment_ms)),
            ("binc", on_clock(black.limits.increment_ms)),
            ("movestogo", on_clock(own.moves_to_go.into())),
        ] {
            if value > 0 {
                _ = write!(self.question, " {name} {value}");
            }
        }
        self.question.push('\n');
        (&self.question, own.allowed())
    }

    /// Plays the mover's reply, which took `elapsed`.
    pub(crate) fn play(
        &mut self,
        text: &str,
        score: Option<Score>,
        depth: u32,
        elapsed: Duration,
    ) -> Result<(), Foul> {
        let mover = self.side_to_move();
        self.clocks[mover.index()]
            .charge(elapsed)
            .map_err(|overrun_ms| Foul::Late { overrun_ms })?;
        let mv = self.game.board().parse_uci(text).map_err(|_| Foul::Illegal)?;
        let length = self.advance(mv);
        self.book_end.get_or_insert(self.position_end - length);
        let is_searched = depth > 0 || self.rules.dialect() != Dialect::Cutechess;
        self.adjudicator.note(mover, score.filter(|_| is_searched), self.game.board());
        Ok(())
    }

    /// The verdict on a side that is at fault.
    pub(crate) fn forfeit(&self, side: Color, ending: Ending) -> Verdict {
        let board = self.game.board();
        let is_spared = match self.rules.dialect() {
            Dialect::Plyfleet => ending == Ending::TimeForfeit && !board.could_mate(!side),
            Dialect::Fastchess => false,
            Dialect::Cutechess => board.color(!side).len() == 1,
        };
        if is_spared { Verdict::draw(ending) } else { Verdict::loss_for(side, ending) }
    }

    pub(crate) fn time_left_ms(&self, side: Color) -> u64 {
        self.clocks[side.index()].shown_ms()
    }

    /// The engines' moves in UCI notation.
    pub(crate) fn moves(&self) -> &str {
        &self.question[self.book_end.unwrap_or(self.position_end)..self.position_end]
    }

    /// Plays a legal move, and returns the length of its text.
    fn advance(&mut self, mv: Move) -> usize {
        let text = self.game.board().uci(mv);
        self.question.truncate(self.position_end);
        self.question.extend([if self.game.moves().is_empty() { " moves " } else { " " }, &text]);
        self.position_end = self.question.len();
        self.game.play(mv).expect("parsed moves are legal");
        text.len()
    }
}
