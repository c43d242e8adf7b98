//! A match or a tournament. Its unit of work is a pairing: one opening's games, on one worker.
//!
//! Pairing `i` takes the `i`th opening of an order drawn from the run's seed, so no opening repeats
//! before the book is used up, however many workers there are and however often the run resumes.

mod audit;
mod replays;
mod schedule;
mod scoreboard;
#[cfg(test)]
mod tests;

pub(crate) use audit::replay;
use plyfleet_proto::v1::{
    BundledBook, BundledBookEdition, EngineSpec, FinishedJob, GamesWork, MatchSpec, Pairing,
    Progress, RunStatus, Work, book_spec::Source, work,
};
use plyfleet_suites::book::Book;
pub(crate) use schedule::Schedule;
pub use scoreboard::Scoreboard;
pub(crate) use scoreboard::{KeepsReplays, Results};
use scoreboard::{Tally, games_of};
use serde::{Deserialize, Serialize};

use super::{Ending, Inputs, Logic, Needs, NewJob, Outline, Pace};
use crate::{
    report::{Details, MatchReport, figures::counted},
    stats::Decision,
};

pub(super) fn outline(spec: &MatchSpec) -> Result<Outline, String> {
    Scoreboard::new(spec)?;
    let names: Vec<_> = spec.engines.iter().map(|engine| engine.name.as_str()).collect();
    let mut limits: Vec<_> =
        spec.engines.iter().map(|engine| engine.limits.unwrap_or_default().to_string()).collect();
    if limits.iter().all(|limit| *limit == limits[0]) {
        limits.truncate(1);
    }
    let mut title = format!("{} ({})", names.join(" vs "), limits.join(" vs "));
    if let Some(sprt) = &spec.sprt {
        title += &format!(", SPRT [{}, {}]", sprt.elo0, sprt.elo1);
    }
    let reads_files = spec.rules.as_ref().is_some_and(|rules| rules.tablebases.is_some());
    let needs = Needs {
        // The two engines of a game take turns.
        cores: spec.engines.iter().map(EngineSpec::threads).max().unwrap_or(1),
        external: reads_files,
        ..Needs::default()
    };
    let reads = match book_source(spec)? {
        Source::Artifact(sha256) => vec![sha256.clone()],
        Source::Bundled(book) => bundled(book).map(|_| Vec::new())?,
        Source::StartPosition(_) => Vec::new(),
    };
    Ok(Outline { kind: "match", title, needs, reads, ..Outline::default() }
        .with_engines(&spec.engines))
}

/// The match with more rounds. Those that were planned stay as they are.
pub(super) fn extend(spec: &mut MatchSpec, rounds: u64) -> Result<(), String> {
    match spec.rounds {
        None => return Err("this match has no limit on its rounds to raise".into()),
        Some(_) if spec.max_games.is_some() => return Err("this match ends within a round".into()),
        Some(old) if rounds < old => {
            return Err(format!("the match has {old} rounds; they can only be raised"));
        }
        Some(_) => spec.rounds = Some(rounds),
    }
    Schedule::new(spec).map(drop)
}

fn book_source(spec: &MatchSpec) -> Result<&Source, &'static str> {
    spec.book.as_ref().and_then(|book| book.source.as_ref()).ok_or("the match has no book")
}

fn bundled(book: &BundledBook) -> Result<fn() -> Book, &'static str> {
    match BundledBookEdition::try_from(book.edition) {
        Ok(BundledBookEdition::Balanced) => Ok(Book::bundled),
        Ok(BundledBookEdition::Sharp) => Ok(Book::sharp),
        Err(_) => Err("this coordinator does not have that bundled book; upgrade it"),
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Saved {
    planned_pairings: u64,
    tally: Option<Tally>,
}

pub(super) struct Match {
    scoreboard: Scoreboard,
    book: Book,
    /// Places in the book, in the order of play.
    order: Vec<usize>,
    planned_pairings: u64,
    /// What is wrong with an opening that was to be planned.
    bad_opening: Option<String>,
    /// The saved tally had not told replays apart, so it is made again from the folded jobs.
    recounts: bool,
}

impl Match {
    pub(super) fn open(
        spec: &MatchSpec,
        seed: u64,
        saved: Saved,
        inputs: &Inputs,
    ) -> Result<Self, String> {
        let book = match book_source(spec)? {
            Source::Bundled(book) => bundled(book)?(),
            Source::StartPosition(_) => Book::start_position(),
            Source::Artifact(sha256) => {
                let bytes = inputs.get(sha256).ok_or("the book was not uploaded")?;
                Book::unpack(bytes).map_err(|error| format!("the book is unreadable: {error}"))?
            }
        };
        let choice = spec.book.clone().unwrap_or_default();
        let mut order =
            if choice.sequential { (0..book.size()).collect() } else { book.shuffled(seed) };
        order.rotate_left((choice.skip % book.size() as u64) as usize);
        let mut scoreboard = Scoreboard::new(spec)?;
        let tally = saved.tally.filter(|tally| !tally.evidence.is_empty());
        let recounts = tally.is_none();
        scoreboard.tally = tally.unwrap_or(scoreboard.tally);
        Ok(Self {
            scoreboard,
            book,
            order,
            planned_pairings: saved.planned_pairings,
            bad_opening: None,
            recounts,
        })
    }

    /// The same match as the games of a tune, whose engines change from job to job.
    pub(super) fn for_tune(mut self) -> Self {
        self.scoreboard.keeps_replays = Some(KeepsReplays::Tune);
        self
    }

    pub(super) fn report(&self) -> MatchReport {
        self.scoreboard.report()
    }

    fn pairing(&self, number: u64) -> Result<Pairing, String> {
        let place = self.order[(number % self.order.len() as u64) as usize];
        let opening = self.book.opening(place).map_err(|error| format!("the book, {error}"))?;
        let chess960 = self.scoreboard.spec.rules.as_ref().is_some_and(|rules| rules.chess960);
        if opening.start.is_chess960() && !chess960 {
            return Err(format!("opening {} of the book needs Chess960", place + 1));
        }
        let mut board = opening.start.with_chess960(chess960);
        let (fen, mut moves) = (board.to_string(), Vec::new());
        for &mv in &opening.moves {
            moves.push(board.uci(mv));
            board.play_unchecked(mv);
        }
        Ok(Pairing { fen, book_moves: moves.join(" "), ..self.scoreboard.schedule.pairing(number) })
    }

    /// How many pairings fit in one result message, with room to spare.
    fn most_pairings(&self) -> u64 {
        let games = match &self.scoreboard.spec.rules {
            Some(rules) if rules.keep_transcript => 2,
            Some(rules) if rules.keep_details => 32,
            _ => 256,
        };
        (games / self.scoreboard.schedule.games_per_opening).max(1)
    }
}

impl Logic for Match {
    fn plan(&mut self, pace: &Pace) -> Option<NewJob> {
        let first = self.planned_pairings;
        let left = self.scoreboard.total_openings().map(|total| total.saturating_sub(first));
        if left == Some(0) {
            return None;
        }
        let size = pace.size(left, 1.0).min(self.most_pairings());
        let pairings: Result<_, _> =
            (first..first + size).map(|number| self.pairing(number)).collect();
        let pairings = pairings.map_err(|cause| self.bad_opening = Some(cause)).ok()?;
        self.planned_pairings += size;
        let spec = &self.scoreboard.spec;
        let games = GamesWork {
            engines: spec.engines.clone(),
            rules: spec.rules.clone(),
            pairings,
            book_size: self.book.size() as u64,
        };
        Some(NewJob {
            size,
            work: Work { kind: Some(work::Kind::Games(games)) },
            ..NewJob::default()
        })
    }

    fn fold(&mut self, job: &FinishedJob) -> Result<Option<NewJob>, String> {
        let (work, outcome) = games_of(job).ok_or("it holds no games")?;
        audit::check(work, outcome)?;
        self.scoreboard.add_job(job, |_, _| {});
        Ok(None)
    }

    fn needs_recall(&self) -> bool {
        true
    }

    fn recall(&mut self, job: &FinishedJob) {
        if self.recounts {
            self.scoreboard.add_job(job, |_, _| {});
        } else {
            self.scoreboard.remember(job);
        }
    }

    fn verdict(&self) -> Option<Ending> {
        let tally = &self.scoreboard.tally;
        if let Some(cause) = self.bad_opening.as_ref().or(tally.abandoned.as_ref()) {
            return Some(Ending::bad_input(cause.clone()));
        } else if let Some(openings) = tally.wrapped_book.filter(|_| self.scoreboard.is_stale()) {
            let cause = format!(
                "the book of {} is used up, and the engines only repeat their games; a larger book or a clock (tc=) would decide the test",
                counted(openings, "opening")
            );
            return Some(Ending { cause, ..RunStatus::Undecided.into() });
        }
        let status =
            if tally.decision? == Decision::H1 { RunStatus::Passed } else { RunStatus::Failed };
        Some(status.into())
    }

    fn conclusion(&self) -> Ending {
        if self.scoreboard.sprt.is_some() { RunStatus::Undecided } else { RunStatus::Done }.into()
    }

    fn progress(&self) -> Progress {
        let amount = self.scoreboard.games() as f64;
        let fraction = self.scoreboard.total_games().map(|total| amount / total.max(1) as f64);
        Progress { fraction, amount, unit: "games".into(), ..Progress::default() }
    }

    fn details(&self) -> Details {
        Details::Match(self.report().into())
    }

    fn save(&self) -> String {
        let saved = Saved {
            planned_pairings: self.planned_pairings,
            tally: Some(self.scoreboard.tally.clone()),
        };
        serde_json::to_string(&saved).expect("a tally is plain data")
    }

    fn rewind(&mut self) {
        self.scoreboard.reset();
    }
}
