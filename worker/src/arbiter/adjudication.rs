//! The rules of a match that end a game before chess does.

use plyfleet_engine::{Board, Color};
use plyfleet_proto::{
    Score,
    v1::{Dialect, Ending, GameRules},
};

use super::{Tablebases, Verdict, syzygy::Wdl};

/// The streaks that the rules look at. A move without a score breaks those that it would extend.
pub(super) struct Adjudicator<'a> {
    rules: &'a GameRules,
    tablebases: Option<&'a Tablebases>,
    book_plies: u64,
    played_plies: u64,
    /// Plies in a row with a score near zero.
    drawish_plies: u64,
    /// Plies in a row with a score beyond the resign rule's, of either sign.
    decisive_plies: u64,
    /// Each side's moves in a row with a score beyond it, below and above zero.
    losing: [u64; 2],
    winning: [u64; 2],
    last_is_negative: bool,
}

impl<'a> Adjudicator<'a> {
    pub(super) fn new(
        rules: &'a GameRules,
        tablebases: Option<&'a Tablebases>,
        book_plies: usize,
    ) -> Self {
        Self {
            rules,
            tablebases,
            book_plies: book_plies as u64,
            played_plies: 0,
            drawish_plies: 0,
            decisive_plies: 0,
            losing: [0; 2],
            winning: [0; 2],
            last_is_negative: false,
        }
    }

    /// Takes in a move's score, and the position after it.
    pub(super) fn record_move(&mut self, mover: Color, score: Option<Score>, board: &Board) {
        let value = score.map(|score| match score {
            Score::Centipawns(value) => i64::from(value),
            Score::Mates(_) => i64::MAX,
            Score::Mated(_) => -i64::MAX,
        });
        let extend = |streak: &mut u64, holds: &dyn Fn(i64) -> bool| {
            *streak = if value.is_some_and(holds) { *streak + 1 } else { 0 };
        };
        self.played_plies += 1;
        self.last_is_negative = value.is_some_and(i64::is_negative);
        if let Some(rule) = self.rules.draw {
            if board.halfmove_clock() == 0 {
                self.drawish_plies = 0;
            }
            extend(&mut self.drawish_plies, &|value| value.abs() <= rule.centipawns.into());
        }
        if let Some(rule) = self.rules.resign {
            let limit = i64::from(rule.centipawns);
            extend(&mut self.decisive_plies, &|value| value.abs() >= limit);
            extend(&mut self.losing[mover.index()], &|value| value <= -limit);
            extend(&mut self.winning[mover.index()], &|value| value >= limit);
        }
    }

    pub(super) fn verdict(&self, board: &Board) -> Option<Verdict> {
        let (resignation, draw) = (self.resignation(!board.side_to_move()), self.draw(board));
        let by_scores = match self.rules.dialect() {
            Dialect::Cutechess => draw.or(resignation),
            _ => resignation.or(draw),
        };
        self.by_tablebase(board).or(by_scores).or_else(|| self.by_length())
    }

    fn resignation(&self, mover: Color) -> Option<Verdict> {
        let rule = self.rules.resign?;
        let moves = u64::from(rule.moves);
        let is_losing = self.losing[mover.index()] >= moves;
        let resigns = match (rule.two_sided, self.rules.dialect()) {
            (false, _) => is_losing,
            (true, Dialect::Fastchess) => self.decisive_plies >= 2 * moves,
            (true, _) => is_losing && self.winning[(!mover).index()] >= moves,
        };
        (resigns && self.last_is_negative).then(|| Verdict::loss_for(mover, Ending::ResignRule))
    }

    fn draw(&self, board: &Board) -> Option<Verdict> {
        let rule = self.rules.draw?;
        let moves_made = match self.rules.dialect() {
            Dialect::Cutechess => (self.book_plies + self.played_plies) / 2,
            _ => u64::from(board.fullmove_number()) - 1,
        };
        (moves_made >= rule.after_move.into() && self.drawish_plies >= 2 * u64::from(rule.moves))
            .then(|| Verdict::draw(Ending::DrawRule))
    }

    fn by_length(&self) -> Option<Verdict> {
        let counts_book = self.rules.dialect() == Dialect::Cutechess;
        let plies = self.played_plies + if counts_book { self.book_plies } else { 0 };
        (plies >= 2 * u64::from(self.rules.max_moves?)).then(|| Verdict::draw(Ending::MoveLimit))
    }

    fn by_tablebase(&self, board: &Board) -> Option<Verdict> {
        let rule = self.rules.tablebases.as_ref()?;
        if rule.max_pieces > 0 && board.occupied().len() > rule.max_pieces {
            return None;
        }
        let loser = match self.tablebases?.probe(board, rule.ignore_fifty_moves)? {
            Wdl::Draw => return (!rule.skip_draws).then(|| Verdict::draw(Ending::Tablebase)),
            Wdl::Loss => board.side_to_move(),
            Wdl::Win => !board.side_to_move(),
        };
        (!rule.skip_wins).then(|| Verdict::loss_for(loser, Ending::Tablebase))
    }
}
