//! What a match has found.

mod game;
pub(super) mod html;
mod insights;
mod notices;
mod path;
mod pgn;
mod replays;
mod schedule;
mod scoreboard;
mod text;
mod warnings;

use std::collections::BTreeMap;

use plyfleet_proto::v1::{EngineIdentity, EngineSpec};
use serde::{Deserialize, Serialize};

use super::Findings;
use crate::{
    Speed,
    figures::{counted, grouped},
    html::{Html, Links},
    stats::{self, Counts, Encounter, Estimates, Sprt, SprtState, WorkerCheck},
};
pub use {
    game::{GameError, PlayedGame, games_of, replay},
    insights::Insights,
    notices::Notices,
    schedule::{MatchError, Schedule},
    scoreboard::{MatchEnd, Scoreboard, Tally},
    warnings::WarningReport,
};
use {path::LlrPath, scoreboard::Results};

/// A match or a tournament.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct MatchReport {
    /// The first engine's results against all others.
    #[serde(flatten)]
    pub statistics: Statistics,
    /// How many games all engines have played together. Store format 3 may lack it.
    total_games: u64,
    /// How many of those replayed an earlier one.
    pub repeated_games: u64,
    /// What a reader must know to trust the figures.
    pub notices: Notices,
    /// How many of its even pairs were a win and a loss, not two draws.
    pub split_pairs: u64,
    /// Under an SPRT, how its LLR got where it is.
    #[serde(skip_serializing_if = "LlrPath::is_empty")]
    llr_path: LlrPath,
    /// Those who play, in the order given.
    pub engines: Vec<EngineReport>,
    /// The book's name; empty without one.
    pub book: String,
    /// How many games ended for each reason.
    pub terminations: BTreeMap<String, u64>,
    /// With more than two engines, or a known rating, all of them from the best down.
    pub standings: Vec<Standing>,
    /// The first fault of each engine and cause.
    pub faults: Vec<FaultReport>,
    /// By engine and kind, how many searches had something wrong that lost no game.
    pub warnings: BTreeMap<String, BTreeMap<String, u64>>,
    /// The first of each engine and kind.
    pub warning_examples: Vec<WarningReport>,
    /// What each worker played.
    pub workers: Vec<WorkerReport>,
    /// Whether they agree. Its lists are in the order of `workers`.
    pub worker_check: WorkerCheck,
    /// Where both engines were built and have a bench, the first's speed beside the second's.
    pub speed: Option<Speed>,
}

/// One engine's counts, and all that follows from them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Statistics {
    /// How many games it played.
    pub games: u64,
    /// The games that it won; unknown where only pairs were counted.
    pub wins: Option<u64>,
    /// Those that it drew.
    pub draws: Option<u64>,
    /// Those that it lost.
    pub losses: Option<u64>,
    /// Its pairs, from two losses to two wins; `None` where games are the samples.
    pub pentanomial: Option<[u64; 5]>,
    /// The counts that the estimates and the test rest on. Store format 3 may lack it.
    evidence: Option<Counts>,
    /// Elo and its kin.
    #[serde(flatten)]
    pub estimates: Estimates,
    /// The sequential test, if there is one.
    pub sprt: Option<SprtState>,
}

/// An engine of a match.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct EngineReport {
    /// Its name in the match.
    pub name: String,
    /// The name that it gives itself.
    pub id: String,
    /// Its time control, or its other limit.
    pub limit: String,
    /// Its `Threads` option, if it has one.
    pub threads: Option<String>,
    /// Its `Hash` option, if it has one.
    pub hash: Option<String>,
    /// How many games it forfeited, by cause.
    pub faults: BTreeMap<String, u64>,
    /// How often it pondered on a move of its opponent.
    pub ponder_guesses: u64,
    /// How often the opponent then played that move.
    pub ponder_hits: u64,
    /// The options that it was not sent, and why.
    pub warnings: Vec<String>,
}

/// A row of a tournament's table.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Standing {
    /// The engine.
    pub name: String,
    /// Its Elo on a scale common to all: that of the anchors, or else one whose mean is 0.
    pub rating: f64,
    /// Half the width of its 95% interval; `None` for an anchor.
    #[serde(default)]
    pub rating_error: Option<f64>,
    /// Its rating was given.
    #[serde(default)]
    pub is_anchor: bool,
    /// Its results against the opponents that it met.
    #[serde(flatten)]
    pub statistics: Statistics,
}

/// A game that an engine forfeited, with the evidence.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FaultReport {
    /// The game's number.
    pub game: u64,
    /// The engine at fault.
    pub engine: String,
    /// Where it played.
    pub worker: String,
    /// One of the words of `terminations`.
    pub cause: String,
    /// Such as the move that was sent.
    pub detail: String,
    /// The last lines to (`>`) and from (`<`) the engine.
    pub dialogue: String,
    /// The end of its standard error.
    pub stderr: String,
    /// UCI lines that ask a fresh engine the same question.
    pub reproduce: String,
}

/// One worker's share of a match.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WorkerReport {
    /// The worker.
    pub name: String,
    /// The results there of the engine that comes first in each pairing.
    pub counts: Counts,
    /// Those of them that are evidence. Store format 3 may lack it.
    evidence: Option<Counts>,
    /// What the clocks were multiplied by there.
    pub time_scale: Option<f64>,
    /// The games that any engine forfeited there, by cause.
    pub faults: BTreeMap<String, u64>,
}

impl MatchReport {
    /// How many games were played, by all engines together.
    pub fn total_games(&self) -> u64 {
        self.terminations.values().sum()
    }
}

impl Findings for MatchReport {
    fn headline(&self) -> Vec<String> {
        let (whose, statistics) = match self.standings.first() {
            Some(leader) => (format!("{} leads with ", leader.name), &leader.statistics),
            None => (String::new(), &self.statistics),
        };
        let parts = [
            statistics.estimates.elo.map(|_| format!("{whose}{} Elo", statistics.elo_text())),
            statistics.sprt.map(|sprt| format!("LLR {:.2}", sprt.llr)),
            Some(counted(self.total_games(), "game")),
            (self.repeated_games > 0).then(|| format!("{} replayed", grouped(self.repeated_games))),
        ];
        parts.into_iter().flatten().collect()
    }

    fn html(&self, links: Links) -> Html {
        html::findings(self, links.games)
    }

    fn notices(&self) -> Option<&Notices> {
        Some(&self.notices)
    }

    fn counted_games(&self) -> Option<u64> {
        Some(self.total_games())
    }

    fn has_games_of(&self, worker: &str) -> bool {
        self.workers.iter().any(|known| known.name == worker)
    }

    fn faults(&self) -> &[FaultReport] {
        &self.faults
    }
}

impl WorkerReport {
    pub(crate) fn evidence(&self) -> Counts {
        self.evidence.unwrap_or(self.counts)
    }
}

impl Statistics {
    /// The figures of bare counts.
    pub fn of(counts: Counts, sprt: Option<&Sprt>) -> Self {
        Self::with_evidence(counts, counts, sprt)
    }

    fn with_evidence(played: Counts, evidence: Counts, sprt: Option<&Sprt>) -> Self {
        let (estimates, sprt) = (Estimates::of(evidence), sprt.map(|sprt| sprt.state(evidence)));
        let statistics = Self { evidence: Some(evidence), estimates, sprt, ..Self::default() };
        match played {
            Counts::Pairs(pairs) => {
                Self { games: played.games(), pentanomial: Some(pairs), ..statistics }
            }
            Counts::Games(games) => statistics.with_games(games),
        }
    }

    /// The counts from which Elo, its error and the LLR come.
    pub fn evidence(&self) -> Counts {
        let games = [self.losses, self.draws, self.wins].map(Option::unwrap_or_default);
        self.evidence.or(self.pentanomial.map(Counts::Pairs)).unwrap_or(Counts::Games(games))
    }

    /// The ends of the Elo's 95% interval, which a stored report may lack.
    pub fn elo_range(&self) -> Option<(f64, f64)> {
        Estimates::of(self.evidence()).elo_range()
    }

    /// The Elo with its interval.
    pub fn elo_text(&self) -> String {
        Estimates::of(self.evidence()).elo_text()
    }

    fn with_games(self, games: [u64; 3]) -> Self {
        let [losses, draws, wins] = games.map(Some);
        Self { games: games.iter().sum(), wins, draws, losses, ..self }
    }

    /// A point for a win, and half for a draw.
    pub fn points(&self) -> f64 {
        let half_points = match (self.wins.zip(self.draws), self.pentanomial) {
            (Some((wins, draws)), _) => 2 * wins + draws,
            (None, pairs) => {
                pairs.into_iter().flatten().zip(0..).map(|(count, score)| count * score).sum()
            }
        };
        half_points as f64 / 2.0
    }

    /// The points as a share of the games.
    pub fn score(&self) -> Option<f64> {
        (self.games > 0).then(|| self.points() / self.games as f64)
    }
}

impl EngineReport {
    pub(crate) fn of(engine: &EngineSpec) -> Self {
        let limit = engine.limit_text();
        Self { name: engine.name.clone(), limit, ..Self::default() }
    }

    /// Its rate of ponder hits in words, if it has pondered.
    pub(crate) fn ponder_line(&self) -> Option<String> {
        let (share, guesses) =
            (self.ponder_hits as f64 / self.ponder_guesses as f64, grouped(self.ponder_guesses));
        (self.ponder_guesses > 0)
            .then(|| format!("Ponder hits of {}: {:.1}% of {guesses}", self.name, 100.0 * share))
    }

    pub(crate) fn identify(&mut self, identity: &EngineIdentity) {
        let known = |value: &String| Some(value.clone()).filter(|value| !value.is_empty());
        self.id = identity.name.clone();
        (self.threads, self.hash) = (known(&identity.threads), known(&identity.hash));
        self.warnings = identity.warnings.clone();
    }
}

impl Scoreboard {
    /// The report of the games so far.
    pub fn report(&self) -> MatchReport {
        let tally = &self.tally;
        let workers: Vec<_> = (tally.workers.iter())
            .map(|(name, worker)| WorkerReport {
                name: name.clone(),
                counts: self.counts(worker.results),
                evidence: Some(self.evidence(worker.evidence)),
                time_scale: worker.time_scale,
                faults: worker.faults.clone(),
            })
            .collect();
        // In a tournament, workers differ by the pairings that they happened to get.
        let compared =
            workers.iter().map(WorkerReport::evidence).filter(|_| tally.engines.len() == 2);
        let is_rated = self.sprt.is_none() && self.spec.engines.iter().any(|it| it.elo.is_some());
        MatchReport {
            statistics: self.statistics(0),
            total_games: tally.games,
            repeated_games: tally.repeated_games,
            notices: Notices::of(self),
            split_pairs: self.sum(&tally.encounters, 0).split_pairs,
            llr_path: tally.llr_path.clone(),
            engines: tally.engines.clone(),
            book: self.spec.book.as_ref().map(|book| book.name.clone()).unwrap_or_default(),
            terminations: tally.terminations.clone(),
            standings: if tally.engines.len() > 2 || is_rated {
                self.standings()
            } else {
                Vec::new()
            },
            faults: tally.faults.clone(),
            warnings: tally.warnings.clone(),
            warning_examples: tally.warning_examples.clone(),
            speed: Speed::of(
                &tally
                    .workers
                    .values()
                    .flat_map(|worker| worker.bench_rounds.clone())
                    .collect::<Vec<_>>(),
            ),
            worker_check: WorkerCheck::of(&compared.collect::<Vec<_>>()),
            workers,
        }
    }

    fn encounters(&self, results: &[Results]) -> impl Iterator<Item = ([usize; 2], Results)> {
        self.schedule.encounters.iter().copied().zip(results.iter().copied())
    }

    /// An engine's results against all others.
    fn sum(&self, results: &[Results], engine: usize) -> Results {
        let mut sum = Results::default();
        for (engines, results) in self.encounters(results).filter(|it| it.0.contains(&engine)) {
            sum.add(results, engines[1] == engine);
        }
        sum
    }

    fn statistics(&self, engine: usize) -> Statistics {
        let played = self.sum(&self.tally.encounters, engine);
        let evidence = self.evidence(self.sum(&self.tally.evidence, engine));
        Statistics::with_evidence(self.counts(played), evidence, self.sprt.as_ref())
            .with_games(played.games)
    }

    fn standings(&self) -> Vec<Standing> {
        let encounter = |(engines, results): (_, Results)| Encounter {
            engines,
            results: results.games,
            samples: self.evidence(results),
        };
        let encounters: Vec<_> = self.encounters(&self.tally.evidence).map(encounter).collect();
        let anchors = Vec::from_iter(self.spec.engines.iter().map(|engine| engine.elo));
        let ratings = stats::ratings(&anchors, &encounters);
        let errors = stats::rating_errors(&anchors, &encounters, &ratings);
        let mut standings: Vec<_> = (self.spec.engines.iter().zip(ratings).enumerate())
            .map(|(place, (engine, rating))| Standing {
                name: engine.name.clone(),
                rating,
                rating_error: errors[place],
                is_anchor: engine.elo.is_some(),
                statistics: self.statistics(place),
            })
            .collect();
        standings.sort_by(|a, b| b.rating.total_cmp(&a.rating));
        standings
    }
}
