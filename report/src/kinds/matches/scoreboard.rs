//! The count of a match's games, pairing by pairing, up to the moment that it is decided.

use std::collections::BTreeMap;

use plyfleet_proto::v1::{Dialect, EngineSpec, FinishedJob, MatchSpec};
use serde::{Deserialize, Serialize};

use super::{
    EngineReport, FaultReport, LlrPath, MatchError, MatchReport, PlayedGame, Schedule,
    WarningReport, games_of, replays::SeenGames,
};
use crate::{
    Findings, Speed,
    stats::{Counts, Decision, Sprt},
};

/// An engine that forfeits this many games before it completes one ends the run.
const HOPELESS_FAULTS: u64 = 10;

/// How many faults a report shows in full. The stored games hold them all.
const MAX_FAULT_EXAMPLES: usize = 8;
const MAX_WARNING_EXAMPLES: usize = 20;

/// An SPRT that has used up its book ends after this many openings in a row that add no evidence.
/// One would do for engines that repeat themselves exactly, but not for those that often do.
const MAX_STALE_OPENINGS: u64 = 32;

/// A match's standing. The coordinator keeps one. A client that wants the standing after every
/// pair, and not only in the run's reports, feeds its own the run's jobs.
#[derive(Clone, Debug)]
pub struct Scoreboard {
    pub(crate) spec: MatchSpec,
    pub(crate) schedule: Schedule,
    pub(crate) sprt: Option<Sprt>,
    pub(crate) tally: Tally,
    /// Why all replays are evidence in this match, if they are.
    keeps_replays: Option<KeepsReplays>,
    seen: SeenGames,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum KeepsReplays {
    /// Under a clock, some results repeat more easily than others.
    Timed,
    Tune,
    /// Scripts expect the figures of fastchess and cutechess-cli.
    DropIn,
}

/// Why a match is over before its last round.
#[doc(hidden)]
pub enum MatchEnd<'a> {
    Decided(Decision),
    /// An engine's faults ended it, for this cause.
    Abandoned(&'a str),
    /// Its SPRT has used up a book of this size, and the engines only repeat their games.
    OnlyReplays {
        openings: u64,
    },
}

/// All that the games have added up to: the state of a match's fold.
#[doc(hidden)]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    pub(crate) games: u64,
    /// One for each encounter of the schedule.
    pub(crate) encounters: Vec<Results>,
    /// The same, for the games that are evidence. Store format 3 may lack it.
    pub(crate) evidence: Vec<Results>,
    pub(crate) repeated_games: u64,
    /// For each encounter, whether the two engines have played like one.
    pub(crate) likeness: Vec<Likeness>,
    /// The size of the book, once it has been used up.
    pub(crate) wrapped_book: Option<u64>,
    /// How many openings in a row have added no evidence since then.
    stale_openings: u64,
    pub(crate) engines: Vec<EngineReport>,
    /// For each engine, the games that ended without a fault on either side.
    sound_games: Vec<u64>,
    pub(crate) terminations: BTreeMap<String, u64>,
    pub(crate) workers: BTreeMap<String, WorkerTally>,
    /// The first of each engine and cause.
    pub(crate) faults: Vec<FaultReport>,
    pub(crate) warnings: BTreeMap<String, BTreeMap<String, u64>>,
    pub(crate) warning_examples: Vec<WarningReport>,
    pub(crate) llr_path: LlrPath,
    pub(crate) decision: Option<Decision>,
    /// Why an engine's faults ended the match.
    pub(crate) abandoned: Option<String>,
}

/// The openings that two engines have played with both colours.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Likeness {
    pub(crate) openings: u64,
    /// Those in which all games had the same moves.
    pub(crate) identical: u64,
}

/// Results from one engine's side.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Results {
    pub(crate) games: [u64; 3],
    pub(crate) pairs: [u64; 5],
    /// How many of the even pairs were a win and a loss.
    pub(crate) split_pairs: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct WorkerTally {
    pub(crate) results: Results,
    #[serde(default)]
    pub(crate) evidence: Results,
    pub(crate) faults: BTreeMap<String, u64>,
    /// The two engines' bench speeds there, round by round.
    #[serde(default)]
    pub(crate) bench_rounds: Vec<[f64; 2]>,
    pub(crate) time_scale: Option<f64>,
}

impl Results {
    /// Counts one opening's games, given in half points.
    fn count(&mut self, half_points: &[usize]) {
        half_points.iter().for_each(|&points| self.games[points] += 1);
        if let [first, second] = *half_points {
            self.pairs[first + second] += 1;
            self.split_pairs += u64::from(first + second == 2 && first != second);
        }
    }

    /// Adds other results, which may be from the opponent's side.
    pub(crate) fn add(&mut self, mut other: Self, is_opponents: bool) {
        if is_opponents {
            other.games.reverse();
            other.pairs.reverse();
        }
        let cells = self.games.iter_mut().chain(&mut self.pairs);
        cells.zip(other.games.iter().chain(&other.pairs)).for_each(|(cell, count)| *cell += count);
        self.split_pairs += other.split_pairs;
    }
}

impl Scoreboard {
    /// [`for_match`](Self::for_match), with its error as text.
    pub fn new(spec: &MatchSpec) -> Result<Self, String> {
        Self::for_match(spec).map_err(|error| error.to_string())
    }

    /// The standing before the first game, or why this is no match.
    pub fn for_match(spec: &MatchSpec) -> Result<Self, MatchError> {
        let schedule = Schedule::new(spec)?;
        for (place, engine) in spec.engines.iter().enumerate() {
            engine.check()?;
            if spec.engines[..place].iter().any(|earlier| earlier.name == engine.name) {
                return Err(MatchError::SameName(engine.name.clone()));
            }
        }
        let sprt = spec.sprt.as_ref().map(Sprt::try_from).transpose()?;
        let encounters = schedule.encounters.len();
        let tally = Tally {
            encounters: vec![Results::default(); encounters],
            evidence: vec![Results::default(); encounters],
            likeness: vec![Likeness::default(); encounters],
            engines: spec.engines.iter().map(EngineReport::of).collect(),
            sound_games: vec![0; spec.engines.len()],
            ..Tally::default()
        };
        let keeps_replays = match &spec.rules {
            Some(rules) if rules.dialect() != Dialect::Plyfleet => Some(KeepsReplays::DropIn),
            _ => None,
        };
        let seen = SeenGames::default();
        let scoreboard = Self { spec: spec.clone(), schedule, sprt, tally, keeps_replays, seen };
        if let Some(sprt) = sprt {
            sprt.admits(scoreboard.counts(Results::default()))?;
            if spec.engines.len() > 2 {
                return Err(MatchError::SprtInTournament);
            }
        }
        Ok(scoreboard)
    }

    /// Goes back to the standing before the first game.
    pub fn reset(&mut self) {
        let fresh = Self::for_match(&self.spec).expect("the spec was checked");
        *self = Self { keeps_replays: self.keeps_replays, ..fresh };
    }

    /// Whether it has counted games of a worker that `report` does not list.
    pub fn has_workers_beyond(&self, report: &MatchReport) -> bool {
        self.tally.workers.keys().any(|name| !report.has_games_of(name))
    }

    /// Counts the run's next job. `counted` sees each opening's games, and the standing after them.
    /// Games that were played beyond the match's end are left out.
    pub fn add_job(&mut self, job: &FinishedJob, mut counted: impl FnMut(&Self, &[PlayedGame])) {
        let Some((work, outcome)) = games_of(job) else { return };
        for (pairing, games) in work.pairings.iter().zip(self.schedule.games_of(job)) {
            if self.end().is_some() {
                break;
            }
            if (1..=pairing.number).contains(&work.book_size) {
                self.tally.wrapped_book = Some(work.book_size);
            }
            let (_, encounter) = self.schedule.place(pairing.number);
            self.count(encounter, &games, &job.worker_name);
            let worker = self.tally.workers.entry(job.worker_name.clone()).or_default();
            worker.bench_rounds = Speed::rounds(&outcome.benches);
            worker.time_scale = outcome.time_scale.filter(|scale| scale.is_finite());
            counted(self, &games);
        }
    }

    /// Why replays between the engines at these places are evidence, if they are.
    pub(crate) fn keeps_replays_of(&self, engines: [usize; 2]) -> Option<KeepsReplays> {
        let is_timed = |engine: &EngineSpec| engine.limits.is_some_and(|limits| limits.is_timed());
        let has_clock = engines.iter().any(|&place| is_timed(&self.spec.engines[place]));
        self.keeps_replays.or(has_clock.then_some(KeepsReplays::Timed))
    }

    /// How many games the match has at most; `None` if only its SPRT can end it.
    pub fn total_games(&self) -> Option<u64> {
        self.schedule.total_games
    }

    /// How many openings it takes to play them.
    pub fn total_openings(&self) -> Option<u64> {
        self.schedule.total_pairings()
    }

    /// Whether its samples are pairs of games.
    pub fn counts_pairs(&self) -> bool {
        self.spec.games == 2 && !self.spec.trinomial
    }

    pub(crate) fn counts(&self, results: Results) -> Counts {
        if self.counts_pairs() {
            Counts::Pairs(results.pairs)
        } else {
            Counts::Games(results.games)
        }
    }

    /// Whether its evidence is in pairs. Where engines keep their colours, the second game of
    /// every pair may be a replay of the first, which must still count.
    fn weighs_pairs(&self) -> bool {
        let drops_replays = |&engines: &_| self.keeps_replays_of(engines).is_none();
        self.counts_pairs()
            && !(self.spec.no_swap && self.schedule.encounters.iter().any(drops_replays))
    }

    /// The counts of results that are evidence.
    pub(crate) fn evidence(&self, results: Results) -> Counts {
        if self.weighs_pairs() {
            Counts::Pairs(results.pairs)
        } else {
            Counts::Games(results.games)
        }
    }

    fn count(&mut self, encounter: usize, games: &[PlayedGame], worker: &str) {
        let engines = self.schedule.encounters[encounter];
        let points =
            |game: &PlayedGame| game.record.result().half_points(game.sides[0] == engines[0]);
        let played: Vec<_> = games.iter().map(points).collect();
        let replays = self.seen.add(games);
        let mut evidence = played.clone();
        if self.keeps_replays_of(engines).is_none() && replays.contains(&true) {
            // Half a pair is no sample.
            let (mut replays, is_pair) = (replays.iter(), self.weighs_pairs());
            evidence.retain(|_| replays.next() == Some(&false) && !is_pair);
        }

        let tally = &mut self.tally;
        let worker = tally.workers.entry(worker.into()).or_default();
        tally.encounters[encounter].count(&played);
        worker.results.count(&played);
        tally.evidence[encounter].count(&evidence);
        worker.evidence.count(&evidence);
        tally.repeated_games += replays.iter().filter(|&&is_replay| is_replay).count() as u64;
        let is_stale = tally.wrapped_book.is_some() && evidence.is_empty();
        tally.stale_openings = if is_stale { tally.stale_openings + 1 } else { 0 };
        if let [first, second, ..] = games
            && first.sides != second.sides
            && !first.record.moves.is_empty()
        {
            let likeness = &mut tally.likeness[encounter];
            likeness.openings += 1;
            likeness.identical +=
                u64::from(games.iter().all(|game| game.record.moves == first.record.moves));
        }
        games.iter().for_each(|game| self.note(game));

        // The first crossing is final, so the verdict does not depend on how pairs are cut into jobs.
        if let Some(sprt) = &self.sprt {
            let llr = sprt.llr(self.evidence(self.tally.evidence[0]));
            self.tally.llr_path.record(self.tally.games, llr);
            let decision = sprt.decide(llr);
            self.tally.decision = Some(decision).filter(|&decision| decision != Decision::Continue);
        }
    }

    fn note(&mut self, game: &PlayedGame) {
        let tally = &mut self.tally;
        tally.games += 1;
        *tally.terminations.entry(game.record.ending().word()).or_default() += 1;
        for side in game.sides {
            if let Some(identity) =
                game.outcome.engines.get(side).filter(|_| tally.sound_games[side] == 0)
            {
                tally.engines[side].identify(identity);
            }
            tally.sound_games[side] += u64::from(game.record.fault.is_none());
        }
        let guesses = game.record.ponder_guesses.iter().zip(&game.record.ponder_hits);
        for (side, (&guesses, &hits)) in game.sides.into_iter().zip(guesses) {
            tally.engines[side].ponder_guesses += u64::from(guesses);
            tally.engines[side].ponder_hits += u64::from(hits);
        }
        for warning in &game.record.warnings {
            let name = game.names()[usize::from(!warning.by_white)];
            let kinds = tally.warnings.entry(name.into()).or_default();
            let searches = kinds.entry(warning.kind().word()).or_default();
            if *searches == 0 && tally.warning_examples.len() < MAX_WARNING_EXAMPLES {
                tally.warning_examples.push(game.report_of(warning));
            }
            *searches += u64::from(warning.searches);
        }
        let (Some(culprit), Some(fault)) = (game.culprit(), game.fault()) else { return };
        let engine = &mut tally.engines[culprit];
        let worker = tally.workers.entry(game.worker.into()).or_default();
        for faults in [&mut engine.faults, &mut worker.faults] {
            *faults.entry(fault.cause.clone()).or_default() += 1;
        }

        let faults: u64 = engine.faults.values().sum();
        if self.spec.stop_at_fault && game.record.ending().is_breakdown() {
            tally.abandoned = Some(format!("{}; -recover plays on after that", fault.summary()));
        } else if faults >= HOPELESS_FAULTS && tally.sound_games[culprit] == 0 {
            tally.abandoned =
                Some(format!("an engine fails every game, {faults} so far: {}", fault.summary()));
        }
        if engine.faults[&fault.cause] == 1 && tally.faults.len() < MAX_FAULT_EXAMPLES {
            tally.faults.push(fault);
        }
    }
}

/// What the coordinator's plan and fold need.
#[doc(hidden)]
impl Scoreboard {
    pub fn spec(&self) -> &MatchSpec {
        &self.spec
    }

    pub fn schedule(&self) -> &Schedule {
        &self.schedule
    }

    pub fn tally(&self) -> &Tally {
        &self.tally
    }

    /// How many games count so far.
    pub fn games(&self) -> u64 {
        self.tally.games
    }

    /// About how many more games its SPRT needs.
    pub fn games_left(&self) -> Option<f64> {
        self.sprt?.games_left(self.evidence(*self.tally.evidence.first()?))
    }

    /// Goes on from a saved tally. Returns false for one that has not told replays apart, whose
    /// jobs have to be counted again.
    pub fn restore(&mut self, tally: Tally) -> bool {
        let is_usable = !tally.evidence.is_empty();
        if is_usable {
            self.tally = tally;
        }
        is_usable
    }

    /// Takes in a job that the tally has counted already, to know its games if they come again.
    pub fn remember(&mut self, job: &FinishedJob) {
        for games in self.schedule.games_of(job) {
            self.seen.add(&games);
        }
    }

    /// The same match as the games of a tune, whose engines change from job to job.
    pub fn for_tune(self) -> Self {
        Self { keeps_replays: Some(KeepsReplays::Tune), ..self }
    }

    pub fn end(&self) -> Option<MatchEnd<'_>> {
        let tally = &self.tally;
        let is_stale = self.sprt.is_some() && tally.stale_openings >= MAX_STALE_OPENINGS;
        match (&tally.abandoned, tally.wrapped_book) {
            (Some(cause), _) => Some(MatchEnd::Abandoned(cause)),
            (None, Some(openings)) if is_stale => Some(MatchEnd::OnlyReplays { openings }),
            (None, _) => tally.decision.map(MatchEnd::Decided),
        }
    }
}
