//! One game of a match, and how it is announced.

use plyfleet_engine::{Board, Color, FenError, Game, MoveError, pgn::EditError};
use plyfleet_proto::v1::{
    Dialect, Ending, FinishedJob, GameRecord, GameResult, GamesOutcome, GamesWork, Pairing,
    outcome, work,
};

use super::FaultReport;

/// Why the record of a game cannot be used. The message follows words such as "game 7".
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum GameError {
    /// Its opening is no position.
    #[error("has no position: {0}")]
    Position(#[from] FenError),
    /// One of its moves cannot be played.
    #[error("is not legal: {0}")]
    Move(#[from] MoveError),
    /// It has moves after a mate or a draw by the rules.
    #[error("goes on after its end")]
    PastItsEnd,
    /// PGN cannot hold one of its tags.
    #[error(transparent)]
    Tag(#[from] EditError),
}

/// A game that counts, as a worker has played it.
#[derive(Clone, Copy, Debug)]
pub struct PlayedGame<'a> {
    /// Its place in the match, from 1.
    pub number: u64,
    /// From 1. The games of a pair share theirs.
    pub round: u64,
    /// What the worker recorded.
    pub record: &'a GameRecord,
    /// The places of White and Black among the engines.
    #[doc(hidden)]
    pub sides: [usize; 2],
    pub(crate) work: &'a GamesWork,
    pub(crate) outcome: &'a GamesOutcome,
    pub(crate) pairing: &'a Pairing,
    /// Where it was played.
    pub worker: &'a str,
}

impl PlayedGame<'_> {
    /// The names of White and Black.
    pub fn names(&self) -> [&str; 2] {
        self.sides.map(|side| self.work.engines[side].name.as_str())
    }

    /// The moves of its opening, which come before the engines' own.
    pub fn book_plies(&self) -> usize {
        self.pairing.book_moves.split_ascii_whitespace().count()
    }

    /// Who played the move with this place among the engines' own.
    pub fn mover(&self, ply: usize) -> Color {
        let black_begins = self.pairing.fen.split(' ').nth(1) == Some("b");
        Color::ALL[(usize::from(black_begins) + self.book_plies() + ply) % 2]
    }

    /// [`to_game`](Self::to_game), with its error as text.
    pub fn moves(&self) -> Result<Game, String> {
        self.to_game().map_err(|error| error.to_string())
    }

    /// The moves, the book's first.
    pub fn to_game(&self) -> Result<Game, GameError> {
        replay(
            self.pairing,
            self.record,
            self.work.rules.as_ref().is_some_and(|rules| rules.chess960),
        )
    }

    /// Why it ended, in the words that scripts around fastchess and cutechess-cli look for.
    pub fn reason(&self) -> String {
        let color = |is_white| if is_white { "White" } else { "Black" };
        let is_draw = self.record.result() == GameResult::Draw;
        let winner = color(self.record.result() == GameResult::WhiteWins);
        let fault = self.record.fault.as_ref();
        let culprit = color(fault.is_some_and(|fault| fault.by_white));
        match self.record.ending() {
            Ending::Checkmate => format!("{winner} mates"),
            Ending::Stalemate => "Draw by stalemate".into(),
            Ending::Threefold => "Draw by 3-fold repetition".into(),
            Ending::FiftyMoves => "Draw by fifty moves rule".into(),
            Ending::InsufficientMaterial => "Draw by insufficient mating material".into(),
            Ending::ResignRule => format!("{winner} wins by adjudication"),
            Ending::DrawRule | Ending::MoveLimit => "Draw by adjudication".into(),
            Ending::Tablebase if is_draw => "Draw by adjudication: SyzygyTB".into(),
            Ending::Tablebase => format!("{winner} wins by adjudication: SyzygyTB"),
            Ending::TimeForfeit if is_draw => {
                "Draw by timeout vs insufficient mating material".into()
            }
            Ending::TimeForfeit if self.dialect() == Dialect::Cutechess => {
                format!("{culprit} loses on time")
            }
            Ending::TimeForfeit => {
                format!(
                    "{culprit} loses on time ({}ms overrun)",
                    fault.map_or(0, |fault| fault.overrun_ms)
                )
            }
            Ending::IllegalMove => format!("{culprit} makes an illegal move"),
            Ending::Crash => format!("{culprit} disconnects"),
            Ending::Stall => format!("{culprit}'s connection stalls"),
            Ending::Flood => format!("{culprit} disconnects: it floods its output"),
            Ending::NotText => format!("{culprit} disconnects: its output is not text"),
            Ending::Resignation => {
                format!("{} resigns", color(self.record.result() == GameResult::BlackWins))
            }
            Ending::FalseClaim => format!("{culprit} makes an invalid result claim"),
            Ending::Unspecified => "No result".into(),
        }
    }

    /// The options that its engines were not sent, and why.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let engines = self.work.engines.iter().zip(&self.outcome.engines);
        engines.flat_map(|(engine, identity)| {
            identity.warnings.iter().map(|warning| format!("{} {warning}", engine.name))
        })
    }

    /// Of those options, the ones whose value was invalid, as `NAME; VALUE`.
    #[doc(hidden)]
    pub fn invalid_values(&self) -> impl Iterator<Item = &String> {
        self.outcome.engines.iter().flat_map(|identity| &identity.invalid_values)
    }

    /// The evidence, if an engine forfeited the game.
    pub fn fault(&self) -> Option<FaultReport> {
        let fault = self.record.fault.clone()?;
        Some(FaultReport {
            game: self.number,
            engine: self.work.engines[self.culprit()?].name.clone(),
            worker: self.worker.into(),
            cause: self.record.ending().word(),
            detail: fault.detail,
            dialogue: fault.dialogue,
            stderr: fault.stderr,
            reproduce: fault.reproduce,
        })
    }

    /// The place of the engine that forfeited the game.
    pub(crate) fn culprit(&self) -> Option<usize> {
        self.record.fault.as_ref().map(|fault| self.sides[usize::from(!fault.by_white)])
    }

    pub(super) fn dialect(&self) -> Dialect {
        self.work.rules.as_ref().map(|rules| rules.dialect()).unwrap_or_default()
    }
}

/// A game from its start, with the book's moves first.
#[doc(hidden)]
pub fn replay(pairing: &Pairing, record: &GameRecord, chess960: bool) -> Result<Game, GameError> {
    let start = pairing.fen.parse::<Board>()?;
    let mut game = Game::new(start.with_chess960(chess960));
    for (moves, is_book) in [(&pairing.book_moves, true), (&record.moves, false)] {
        for text in moves.split_ascii_whitespace() {
            if !is_book && game.outcome().is_some() {
                return Err(GameError::PastItsEnd);
            }
            let mv = game.board().parse_uci(text)?;
            game.play(mv).expect("parsed moves are legal");
        }
    }
    Ok(game)
}

/// What a job asked and returned, if it is one of games.
#[doc(hidden)]
pub fn games_of(job: &FinishedJob) -> Option<(&GamesWork, &GamesOutcome)> {
    match job.kinds() {
        (Some(work::Kind::Games(work)), Some(outcome::Kind::Games(outcome))) => {
            Some((work, outcome))
        }
        _ => None,
    }
}
