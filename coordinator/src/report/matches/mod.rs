//! What a match has found.

mod game;
mod notices;
mod path;
mod pgn;
mod text;

use std::collections::BTreeMap;

pub use game::PlayedGame;
pub use notices::Notices;
pub(crate) use path::LlrPath;
use plyfleet_proto::v1::{EngineIdentity, EngineSpec};
use serde::{Deserialize, Serialize};

use crate::{
    runs::matches::{Results, Scoreboard},
    stats::{self, Counts, Encounter, Estimates, Sprt, SprtState, WorkerCheck},
};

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
    pub(crate) repeated_games: u64,
    pub(crate) notices: Notices,
    /// How many of its even pairs were a win and a loss, not two draws.
    pub(crate) split_pairs: u64,
    /// Under an SPRT, how its LLR got where it is.
    #[serde(skip_serializing_if = "LlrPath::is_empty")]
    pub(crate) llr_path: LlrPath,
    /// Those who play, in the order given.
    pub(crate) engines: Vec<EngineReport>,
    /// The book's name; empty without one.
    pub(crate) book: String,
    /// How many games ended for each reason.
    pub(crate) terminations: BTreeMap<String, u64>,
    /// With more than two engines, all of them from the best down.
    pub standings: Vec<Standing>,
    /// The first fault of each engine and cause.
    pub faults: Vec<FaultReport>,
    /// What each worker played.
    pub(crate) workers: Vec<WorkerReport>,
    /// Whether they agree. Its lists are in the order of `workers`.
    pub(crate) worker_check: WorkerCheck,
    /// Where both engines were built and have a bench, the first's speed beside the second's.
    pub(crate) speed: Option<super::Speed>,
}

/// One engine's counts, and all that follows from them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Statistics {
    /// How many games it played.
    pub games: u64,
    /// The games that it won; unknown where only pairs were counted.
    pub(crate) wins: Option<u64>,
    /// Those that it drew.
    pub(crate) draws: Option<u64>,
    /// Those that it lost.
    pub(crate) losses: Option<u64>,
    /// Its pairs, from two losses to two wins; `None` where games are the samples.
    pub(crate) pentanomial: Option<[u64; 5]>,
    /// The counts that the estimates and the test rest on. Store format 3 may lack it.
    evidence: Option<Counts>,
    /// Elo and its kin.
    #[serde(flatten)]
    pub(crate) estimates: Estimates,
    /// The sequential test, if there is one.
    pub sprt: Option<SprtState>,
}

/// An engine of a match.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct EngineReport {
    /// Its name in the match.
    pub(crate) name: String,
    /// The name that it gives itself.
    pub(crate) id: String,
    /// Its time control, or its other limit.
    pub(crate) limit: String,
    /// Its `Threads` option, if it has one.
    pub(crate) threads: Option<String>,
    /// Its `Hash` option, if it has one.
    pub(crate) hash: Option<String>,
    /// How many games it forfeited, by cause.
    pub(crate) faults: BTreeMap<String, u64>,
    /// The options that it was not sent, and why.
    pub(crate) warnings: Vec<String>,
}

/// A row of a tournament's table.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Standing {
    /// The engine.
    pub(crate) name: String,
    /// Its Elo on a scale common to all, whose mean is 0.
    pub(crate) rating: f64,
    /// Its results against the opponents that it met.
    #[serde(flatten)]
    pub statistics: Statistics,
}

/// A game that an engine forfeited, with the evidence.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FaultReport {
    /// The game's number.
    pub(crate) game: u64,
    /// The engine at fault.
    pub engine: String,
    /// Where it played.
    pub(crate) worker: String,
    /// One of the words of `terminations`.
    pub(crate) cause: String,
    /// Such as the move that was sent.
    pub detail: String,
    /// The last lines to (`>`) and from (`<`) the engine.
    pub(crate) dialogue: String,
    /// The end of its standard error.
    pub(crate) stderr: String,
    /// UCI lines that ask a fresh engine the same question.
    pub(crate) reproduce: String,
}

/// One worker's share of a match.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct WorkerReport {
    /// The worker.
    pub(crate) name: String,
    /// The results there of the engine that comes first in each pairing.
    pub(crate) counts: Counts,
    /// Those of them that are evidence. Store format 3 may lack it.
    evidence: Option<Counts>,
    /// What the clocks were multiplied by there.
    pub(crate) time_scale: Option<f64>,
    /// The games that any engine forfeited there, by cause.
    pub(crate) faults: BTreeMap<String, u64>,
}

impl MatchReport {
    /// How many games were played, by all engines together.
    pub fn total_games(&self) -> u64 {
        self.terminations.values().sum()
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
    pub(crate) fn evidence(&self) -> Counts {
        let games = [self.losses, self.draws, self.wins].map(Option::unwrap_or_default);
        self.evidence.or(self.pentanomial.map(Counts::Pairs)).unwrap_or(Counts::Games(games))
    }

    /// The ends of the Elo's 95% interval, which a stored report may lack.
    pub(crate) fn elo_range(&self) -> Option<(f64, f64)> {
        Estimates::of(self.evidence()).elo_range()
    }

    /// The Elo with its interval.
    pub(crate) fn elo_text(&self) -> String {
        Estimates::of(self.evidence()).elo_text()
    }

    fn with_games(self, games: [u64; 3]) -> Self {
        let [losses, draws, wins] = games.map(Some);
        Self { games: games.iter().sum(), wins, draws, losses, ..self }
    }

    /// A point for a win, and half for a draw.
    pub(crate) fn points(&self) -> f64 {
        let half_points = match (self.wins.zip(self.draws), self.pentanomial) {
            (Some((wins, draws)), _) => 2 * wins + draws,
            (None, pairs) => {
                pairs.into_iter().flatten().zip(0..).map(|(count, score)| count * score).sum()
            }
        };
        half_points as f64 / 2.0
    }

    /// The points as a share of the games.
    pub(crate) fn score(&self) -> Option<f64> {
        (self.games > 0).then(|| self.points() / self.games as f64)
    }
}

impl EngineReport {
    pub(crate) fn of(engine: &EngineSpec) -> Self {
        let limit = engine.limits.unwrap_or_default().to_string();
        Self { name: engine.name.clone(), limit, ..Self::default() }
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
            standings: if tally.engines.len() > 2 { self.standings() } else { Vec::new() },
            faults: tally.faults.clone(),
            speed: super::Speed::of(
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
        let encounter =
            |(engines, results): (_, Results)| Encounter { engines, results: results.games };
        let encounters: Vec<_> = self.encounters(&self.tally.evidence).map(encounter).collect();
        let ratings = stats::ratings(self.spec.engines.len(), &encounters);
        let mut standings: Vec<_> = (self.spec.engines.iter().zip(ratings).enumerate())
            .map(|(place, (engine, rating))| Standing {
                name: engine.name.clone(),
                rating,
                statistics: self.statistics(place),
            })
            .collect();
        standings.sort_by(|a, b| b.rating.total_cmp(&a.rating));
        standings
    }
}
