//! A match or a tournament. Its unit of work is a pairing: one opening's games, on one worker.
//!
//! Pairing `i` takes the `i`th opening of an order drawn from the run's seed, so no opening repeats
//! before the book is used up, however many workers there are and however often the run resumes.

mod audit;
#[cfg(test)]
mod tests;

use plyfleet_proto::v1::{
    EngineSpec, FinishedJob, GamesWork, MatchSpec, Pairing, Progress, RunStatus, Work, work,
};
use plyfleet_report::{
    Details, MatchEnd, MatchReport, Schedule, Scoreboard, Tally, figures::counted, games_of,
    stats::Decision,
};
use serde::{Deserialize, Serialize};

use super::{
    BadResult, Ending, Inputs, Logic, Needs, NewJob, OpenError, Outline, Pace, RoundsError,
    RunKind, book::OrderedBook, restore,
};

impl RunKind for MatchSpec {
    fn outline(&self) -> Result<Outline, OpenError> {
        let names: Vec<_> = self.engines.iter().map(|engine| engine.name.as_str()).collect();
        let mut limits: Vec<_> = self.engines.iter().map(EngineSpec::limit_text).collect();
        if limits.iter().all(|limit| *limit == limits[0]) {
            limits.truncate(1);
        }
        let limits = Vec::from_iter(limits.iter().map(|it| crate::report::figures::limit(it)));
        let mut title = format!("{} ({})", names.join(" vs "), limits.join(" vs "));
        if let Some(sprt) = &self.sprt {
            title += &format!(", SPRT [{}, {}]", sprt.elo0, sprt.elo1);
        }
        let reads_files = self.rules.as_ref().is_some_and(|rules| rules.tablebases.is_some());
        let needs = Needs {
            cores: EngineSpec::cores_per_game(&self.engines),
            external: reads_files,
            level: u32::from(
                self.rules
                    .as_ref()
                    .is_some_and(|it| it.keep_stderr || !it.line_patterns.is_empty()),
            ),
            ..Needs::default()
        };
        let reads = OrderedBook::reads(self.book.as_ref());
        Ok(Outline { kind: "match", title, needs, reads, ..Outline::default() }
            .with_engines(&self.engines))
    }

    fn open(
        &self,
        seed: u64,
        saved: Option<&str>,
        inputs: Inputs,
    ) -> Result<Box<dyn Logic>, OpenError> {
        Ok(Box::new(Match::open(self, seed, restore(saved)?, &inputs)?))
    }
}

/// The match with more rounds. Those that were planned stay as they are.
pub(super) fn extend(spec: &mut MatchSpec, rounds: u64) -> Result<(), RoundsError> {
    match spec.rounds {
        None => return Err(RoundsError::NoLimit),
        Some(_) if spec.max_games.is_some() => return Err(RoundsError::EndsWithinRound),
        Some(old) if rounds < old => return Err(RoundsError::Lower(old)),
        Some(_) => spec.rounds = Some(rounds),
    }
    Ok(Schedule::new(spec).map(drop)?)
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Saved {
    planned_pairings: u64,
    tally: Option<Tally>,
}

/// What a match would have saved after these openings, but for its tally, which is then made again.
pub(super) fn saved_after(openings: u64) -> String {
    serde_json::to_string(&Saved { planned_pairings: openings, tally: None })
        .expect("it is plain data")
}

pub(super) struct Match {
    scoreboard: Scoreboard,
    book: OrderedBook,
    seed: u64,
    planned_pairings: u64,
    /// What is wrong with an opening that was to be planned.
    bad_opening: Option<OpenError>,
    /// The saved tally had not told replays apart, so it is made again from the folded jobs.
    recounts: bool,
}

impl Match {
    pub(super) fn open(
        spec: &MatchSpec,
        seed: u64,
        saved: Saved,
        inputs: &Inputs,
    ) -> Result<Self, OpenError> {
        let book = OrderedBook::open(spec.book.as_ref(), seed, inputs)?;
        let mut scoreboard = Scoreboard::for_match(spec)?;
        let recounts = !saved.tally.is_some_and(|tally| scoreboard.restore(tally));
        Ok(Self {
            scoreboard,
            book,
            seed,
            planned_pairings: saved.planned_pairings,
            bad_opening: None,
            recounts,
        })
    }

    pub(super) fn for_tune(self) -> Self {
        Self { scoreboard: self.scoreboard.for_tune(), ..self }
    }

    pub(super) fn report(&self) -> MatchReport {
        self.scoreboard.report()
    }

    fn pairing(&self, number: u64) -> Result<Pairing, OpenError> {
        let chess960 = self.scoreboard.spec().rules.as_ref().is_some_and(|rules| rules.chess960);
        let opening = self.book.opening(number, chess960)?;
        let mut board = opening.start.with_chess960(chess960);
        let (fen, mut moves) = (board.to_string(), Vec::new());
        for &mv in &opening.moves {
            moves.push(board.uci(mv));
            board.play_unchecked(mv);
        }
        let [eco, name, variation] = self.book.tags(number).map(String::from);
        Ok(Pairing {
            eco,
            opening: name,
            variation,
            fen,
            book_moves: moves.join(" "),
            ..self.scoreboard.schedule().pairing(number)
        })
    }

    /// How many pairings fit in one result message, with room to spare.
    fn most_pairings(&self) -> u64 {
        let games = match &self.scoreboard.spec().rules {
            Some(rules) if rules.keep_transcript => 2,
            Some(rules) if rules.keep_stderr || !rules.line_patterns.is_empty() => 8,
            Some(rules) if rules.keep_details => 32,
            _ => 256,
        };
        (games / self.scoreboard.schedule().games_per_opening).max(1)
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
        let spec = self.scoreboard.spec();
        let games = GamesWork {
            engines: spec.engines.clone(),
            rules: spec.rules.clone(),
            pairings,
            book_size: self.book.size(),
            seed: self.seed,
        };
        Some(NewJob {
            size,
            work: Work { kind: Some(work::Kind::Games(games)), ..Work::default() },
            ..NewJob::default()
        })
    }

    fn fold(&mut self, job: &FinishedJob) -> Result<Option<NewJob>, BadResult> {
        let (work, outcome) = games_of(job).ok_or(BadResult::WrongKind("games"))?;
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
        if let Some(cause) = &self.bad_opening {
            return Some(Ending::bad_input(cause.to_string()));
        }
        Some(match self.scoreboard.end()? {
            MatchEnd::Abandoned(cause) => Ending::bad_input(cause.into()),
            MatchEnd::OnlyReplays { openings } => {
                let cause = format!(
                    "the book of {} is used up, and the engines only repeat their games; a larger book or a clock (tc=) would decide the test",
                    counted(openings, "opening")
                );
                Ending { cause, ..RunStatus::Undecided.into() }
            }
            MatchEnd::Decided(Decision::H1) => RunStatus::Passed.into(),
            MatchEnd::Decided(_) => RunStatus::Failed.into(),
        })
    }

    fn conclusion(&self) -> Ending {
        if self.scoreboard.spec().sprt.is_some() { RunStatus::Undecided } else { RunStatus::Done }
            .into()
    }

    fn progress(&self) -> Progress {
        let amount = self.scoreboard.games() as f64;
        let fraction = self.scoreboard.total_games().map(|total| amount / total.max(1) as f64);
        let most_left =
            self.scoreboard.total_games().map_or(f64::MAX, |total| total as f64 - amount);
        let games_left = self.scoreboard.games_left().map(|games| games.min(most_left));
        Progress { fraction, amount, games_left, unit: "games".into(), ..Progress::default() }
    }

    fn details(&self) -> Details {
        Details::Match(self.report().into())
    }

    fn save(&self) -> String {
        let saved = Saved {
            planned_pairings: self.planned_pairings,
            tally: Some(self.scoreboard.tally().clone()),
        };
        serde_json::to_string(&saved).expect("a tally is plain data")
    }

    fn rewind(&mut self) {
        self.scoreboard.reset();
    }
}
