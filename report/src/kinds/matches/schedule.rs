//! Who plays whom, and with which colours. All of it follows from a pairing's number.

use plyfleet_proto::{
    KeyError,
    v1::{Dialect, FinishedJob, MatchSpec, Pairing},
};

use super::{PlayedGame, games_of};
use crate::stats::StatsError;

const MAX_ENGINES: usize = 64;
const MAX_GAMES_PER_OPENING: u32 = 64;

/// Far more than can be played, and few enough that no count of games overflows.
const MAX_ROUNDS: u64 = 1_000_000_000;

/// Why a spec is no match that can be played.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum MatchError {
    #[error("a match takes from 2 to {MAX_ENGINES} engines, not {0}")]
    Engines(usize),
    #[error(transparent)]
    Engine(#[from] KeyError),
    #[error("two engines are named `{0}`")]
    SameName(String),
    #[error("an opening is played from 1 to {MAX_GAMES_PER_OPENING} times")]
    Games,
    #[error("a match has from 1 to {MAX_ROUNDS} rounds")]
    Rounds,
    #[error("a match needs a number of rounds or an SPRT")]
    Endless,
    #[error(transparent)]
    Sprt(#[from] StatsError),
    #[error("an SPRT compares two engines, no more")]
    SprtInTournament,
}

/// The order of a match's games.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct Schedule {
    /// The engines that meet in each round, in order.
    pub(crate) encounters: Vec<[usize; 2]>,
    pub games_per_opening: u64,
    /// `None` while only the SPRT can end the match.
    pub(crate) total_games: Option<u64>,
    no_swap: bool,
    reverse: bool,
    /// Colours go by the game's number in the whole tournament, not in its encounter.
    swaps_by_number: bool,
}

impl Schedule {
    pub fn new(spec: &MatchSpec) -> Result<Self, MatchError> {
        let engines = spec.engines.len();
        if !(2..=MAX_ENGINES).contains(&engines) {
            return Err(MatchError::Engines(engines));
        } else if !(1..=MAX_GAMES_PER_OPENING).contains(&spec.games) {
            return Err(MatchError::Games);
        } else if spec.rounds.is_some_and(|rounds| !(1..=MAX_ROUNDS).contains(&rounds)) {
            return Err(MatchError::Rounds);
        } else if spec.rounds.is_none() && spec.sprt.is_none() {
            return Err(MatchError::Endless);
        }
        let seeds = if spec.gauntlet_seeds == 0 { engines } else { spec.gauntlet_seeds as usize };
        let opponents = |first| (first + 1..engines).map(move |second| [first, second]);
        let encounters: Vec<_> = (0..seeds.min(engines)).flat_map(opponents).collect();
        let per_round = u64::from(spec.games) * encounters.len() as u64;
        let limits = [spec.rounds.map(|rounds| rounds * per_round), spec.max_games];
        Ok(Self {
            encounters,
            games_per_opening: spec.games.into(),
            total_games: limits.into_iter().flatten().min(),
            no_swap: spec.no_swap,
            reverse: spec.reverse,
            swaps_by_number: spec
                .rules
                .as_ref()
                .is_some_and(|rules| rules.dialect() == Dialect::Fastchess),
        })
    }

    pub(crate) fn total_pairings(&self) -> Option<u64> {
        self.total_games.map(|games| games.div_ceil(self.games_per_opening))
    }

    /// A pairing's round and its place in `encounters`, both from 0.
    pub(crate) fn place(&self, pairing: u64) -> (u64, usize) {
        let per_round = self.encounters.len() as u64;
        (pairing / per_round, (pairing % per_round) as usize)
    }

    /// The games of each pairing of a job.
    pub fn games_of<'a>(&self, job: &'a FinishedJob) -> Vec<Vec<PlayedGame<'a>>> {
        let Some((work, outcome)) = games_of(job) else { return Vec::new() };
        let mut records = outcome.games.iter();
        let games = |pairing: &'a Pairing| {
            let (round, encounter) = self.place(pairing.number);
            let [first, second] = self.encounters[encounter];
            let numbers = pairing.number * self.games_per_opening + 1..;
            (pairing.first_is_white.iter().zip(&mut records).zip(numbers))
                .map(|((&first_is_white, record), number)| PlayedGame {
                    number,
                    round: round + 1,
                    sides: if first_is_white { [first, second] } else { [second, first] },
                    work,
                    outcome,
                    pairing,
                    record,
                    worker: &job.worker_name,
                })
                .collect()
        };
        work.pairings.iter().map(games).collect()
    }

    /// A pairing, as yet without its opening.
    pub fn pairing(&self, number: u64) -> Pairing {
        let (round, encounter) = self.place(number);
        let [first, second] = self.encounters[encounter].map(|engine| engine as u32);
        let left = self.total_games.unwrap_or(u64::MAX) - number * self.games_per_opening;
        let earlier = self.games_per_opening * if self.swaps_by_number { number } else { round };
        let is_white =
            |game: u64| (self.no_swap || (earlier + game).is_multiple_of(2)) != self.reverse;
        let first_is_white = (0..self.games_per_opening.min(left)).map(is_white).collect();
        Pairing { number, first, second, first_is_white, ..Pairing::default() }
    }
}
