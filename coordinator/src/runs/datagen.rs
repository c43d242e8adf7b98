//! Self-play that makes training data. A game's opening follows from the seed and its number, and games
//! count in that order, so the data do not depend on how they are cut into jobs.

use std::collections::BTreeMap;

use plyfleet_engine::training::{GENFENS_BLOCK, NO_SCORE, ScoredGame, pack_board};
use plyfleet_proto::v1::{
    DatagenOutcome, DatagenSpec, DatagenWork, FinishedJob, OpeningSource, Progress, RunStatus,
    SpoiltGame, outcome, work,
};
use plyfleet_report::{DataTally, Details, FaultReport, Selection, figures::counted};
use serde::{Deserialize, Serialize};

use super::{
    BadResult, Ending, Inputs, Logic, NewJob, OpenError, Outline, Pace, RunKind, book::OrderedBook,
    plain, restore,
};

/// To size the first jobs.
const GAMES_PER_SECOND: f64 = 8.0;

/// Keeps a result within a message, with the evidence of a fault for each game.
const MAX_GAMES_PER_JOB: u64 = 500;

/// A run ends if so many games in a row find no new opening.
const MOST_WITHOUT_DATA: u64 = 500;

/// A worker gives up after a few faults in a row, so no one machine should cause so many.
const MOST_FAULTS_IN_A_ROW: u64 = 10_000;

const MAX_CAUSES: usize = 16;

impl RunKind for DatagenSpec {
    fn outline(&self) -> Result<Outline, OpenError> {
        let engine = self.engine.clone().unwrap_or_default();
        let size = if self.positions > 0 {
            counted(self.positions, "position")
        } else {
            counted(self.games, "game")
        };
        let title = format!("{size} by {} ({})", engine.name, engine.limit_text());
        let mut outline = Outline::of_engines("datagen", title, &[engine.clone(), engine]);
        outline.needs.external |=
            self.rules.as_ref().is_some_and(|rules| rules.tablebases.is_some());
        outline.ships.extend(
            self.openings.iter().map(|it| it.genfens_book.clone()).filter(|it| !it.is_empty()),
        );
        Ok(Outline { reads: OrderedBook::reads(self.book.as_ref()), ..outline })
    }

    fn open(
        &self,
        seed: u64,
        saved: Option<&str>,
        inputs: Inputs,
    ) -> Result<Box<dyn Logic>, OpenError> {
        let book = self
            .book
            .as_ref()
            .map(|book| OrderedBook::open(Some(book), seed, &inputs))
            .transpose()?;
        Ok(Box::new(Datagen {
            spec: self.clone(),
            seed,
            book,
            state: restore(saved)?,
            found: Found::new(self),
            bad_opening: None,
        }))
    }
}

#[derive(Default, Serialize, Deserialize)]
struct State {
    planned_games: u64,
}

/// It is recalled from the jobs, and not saved.
struct Found {
    selection: Selection,
    tally: DataTally,
    /// With those that gave no data.
    folded_games: u64,
    without_data: u64,
    faults_in_a_row: u64,
    /// The first game decides that for all.
    has_used_genfens: bool,
    spoilt_games: BTreeMap<String, u64>,
    faults: Vec<FaultReport>,
}

impl Found {
    fn new(spec: &DatagenSpec) -> Self {
        let (tally, folded_games, without_data, has_used_genfens, spoilt_games, faults) =
            <_>::default();
        Self {
            selection: Selection::new(spec),
            tally,
            folded_games,
            without_data,
            faults_in_a_row: 0,
            has_used_genfens,
            spoilt_games,
            faults,
        }
    }
}

struct Datagen {
    spec: DatagenSpec,
    seed: u64,
    book: Option<OrderedBook>,
    state: State,
    found: Found,
    bad_opening: Option<String>,
}

impl Datagen {
    fn is_chess960(&self) -> bool {
        self.spec.rules.as_ref().is_some_and(|rules| rules.chess960)
    }

    /// About how many games are still to plan. Until some count, that is not known.
    fn games_left(&self) -> Option<u64> {
        let (fraction, planned) = (self.found.selection.fraction(), self.state.planned_games);
        let needed = match fraction > 0.0 {
            true => (self.found.folded_games as f64 / fraction).round() as u64,
            false => Some(self.spec.games).filter(|&games| games > 0)?,
        };
        Some(needed.max(self.found.folded_games + 1).saturating_sub(planned))
    }

    fn starts(&self, games: std::ops::Range<u64>) -> Result<Vec<u8>, String> {
        let Some(book) = &self.book else { return Ok(Vec::new()) };
        let start = |game| {
            let board = book.opening(game, self.is_chess960()).map_err(|it| it.to_string())?.board;
            pack_board(&board, 0)
                .ok_or_else(|| format!("the book has a position of over 32 pieces: {board}"))
        };
        Ok(games.map(start).collect::<Result<Vec<_>, _>>()?.concat())
    }

    fn add(&mut self, outcome: &DatagenOutcome, worker: &str) -> Result<(), BadResult> {
        self.found.has_used_genfens |= self.found.folded_games == 0 && outcome.has_used_genfens;
        for (bytes, place) in outcome.games.iter().zip(0..) {
            if self.verdict().is_some() {
                break;
            }
            let found = &mut self.found;
            found.folded_games += 1;
            if let Some(game) = found.selection.take(bytes)? {
                (found.without_data, found.faults_in_a_row) = (0, 0);
                found.tally.add(&game)?;
            } else if let Some(spoilt) = outcome.faults.iter().find(|it| it.place == place) {
                found.faults_in_a_row += 1;
                self.add_fault(spoilt, worker);
            } else {
                found.without_data += 1;
            }
        }
        Ok(())
    }

    fn add_fault(&mut self, SpoiltGame { cause, fault, .. }: &SpoiltGame, worker: &str) {
        let (found, cause, fault) =
            (&mut self.found, plain(cause, 40), fault.clone().unwrap_or_default());
        let lines = |text: &str| {
            String::from_iter(text.lines().take(100).map(|line| plain(line, 8000) + "\n"))
        };
        if let Some(games) = found.spoilt_games.get_mut(&cause) {
            *games += 1;
        } else if found.faults.len() < MAX_CAUSES {
            found.spoilt_games.insert(cause.clone(), 1);
            found.faults.push(report!(FaultReport {
                game: found.folded_games,
                engine: self.spec.engine.as_ref().map(|it| it.name.clone()).unwrap_or_default(),
                worker: worker.into(),
                cause,
                detail: plain(&fault.detail, 500),
                dialogue: lines(&fault.dialogue),
                stderr: lines(&fault.stderr),
                reproduce: lines(&fault.reproduce),
            }));
        }
    }
}

impl Logic for Datagen {
    fn plan(&mut self, pace: &Pace) -> Option<NewJob> {
        let (first_game, left) = (self.state.planned_games, self.games_left());
        if left == Some(0) {
            return None;
        }
        let DatagenSpec { engine, rules, openings, .. } = self.spec.clone();
        let mut openings = openings.unwrap_or_default();
        match (openings.source(), self.found.folded_games, self.found.has_used_genfens) {
            (OpeningSource::Auto, 0, _) if first_game > 0 => return None,
            (OpeningSource::Auto, 1.., true) => openings.set_source(OpeningSource::Genfens),
            (OpeningSource::Auto, 1.., false) => openings.set_source(OpeningSource::Random),
            _ => {}
        }
        let games = pace.size(left, GAMES_PER_SECOND).min(MAX_GAMES_PER_JOB);
        let games = match openings.source() {
            OpeningSource::Auto => 1,
            OpeningSource::Genfens => {
                (first_game + games).next_multiple_of(GENFENS_BLOCK) - first_game
            }
            OpeningSource::Random => games,
        };
        let starts = self
            .starts(first_game..first_game + games)
            .map_err(|it| self.bad_opening = Some(it))
            .ok()?;
        self.state.planned_games += games;
        let work = DatagenWork {
            engine,
            rules,
            openings: Some(openings),
            seed: self.seed,
            first_game,
            games: games as u32,
            starts,
        };
        Some(NewJob::of(games, work::Kind::Datagen(work)))
    }

    fn fold(&mut self, job: &FinishedJob) -> Result<Option<NewJob>, BadResult> {
        let (Some(work::Kind::Datagen(work)), Some(outcome::Kind::Datagen(outcome))) = job.kinds()
        else {
            return Err(BadResult::WrongKind("games"));
        };
        let (found, asked) = (outcome.games.len(), work.games as usize);
        if found != asked {
            return Err(BadResult::WrongNumber { what: "games", found, asked });
        }
        // A result that is refused must change nothing.
        for bytes in outcome.games.iter().filter(|bytes| !bytes.is_empty()) {
            let mut is_scored = false;
            ScoredGame::parse(bytes, self.is_chess960())?
                .replay(&mut |step| is_scored |= step.score != NO_SCORE)?;
            if !is_scored {
                return Err(BadResult::Other("a game has no move with a score"));
            }
        }
        self.add(outcome, &job.worker_name).map(|()| None)
    }

    fn needs_recall(&self) -> bool {
        true
    }

    fn recall(&mut self, job: &FinishedJob) {
        if let (_, Some(outcome::Kind::Datagen(outcome))) = job.kinds() {
            // It was folded before, so it is sound.
            self.add(outcome, &job.worker_name).ok();
        }
    }

    fn verdict(&self) -> Option<Ending> {
        let Found { selection, without_data, faults_in_a_row, .. } = &self.found;
        if selection.is_complete() {
            Some(RunStatus::Done.into())
        } else if *faults_in_a_row >= MOST_FAULTS_IN_A_ROW {
            Some(Ending::bad_input("the engine spoils every game".into()))
        } else if *without_data >= MOST_WITHOUT_DATA {
            let cause = format!(
                "{MOST_WITHOUT_DATA} games in a row gave no data, as their openings were used before or lopsided"
            );
            Some(Ending { cause, ..RunStatus::Undecided.into() })
        } else {
            self.bad_opening.clone().map(Ending::bad_input)
        }
    }

    fn conclusion(&self) -> Ending {
        Ending::error("it has planned no more games".into())
    }

    fn progress(&self) -> Progress {
        let selection = &self.found.selection;
        Progress {
            fraction: Some(selection.fraction()),
            amount: selection.positions as f64,
            unit: "positions".into(),
            ..<_>::default()
        }
    }

    fn details(&self) -> Details {
        let (found, mut report) = (&self.found, self.found.tally.report());
        (report.games, report.positions) = (found.selection.games, found.selection.positions);
        report.repeated_openings = found.selection.repeated_openings;
        report.openings = if found.has_used_genfens { "genfens" } else { "random plies" }.into();
        (report.spoilt_games, report.faults) = (found.spoilt_games.clone(), found.faults.clone());
        Details::Datagen(report.with_warnings().into())
    }

    fn save(&self) -> String {
        serde_json::to_string(&self.state).expect("the state is plain data")
    }

    fn rewind(&mut self) {
        self.found = Found::new(&self.spec);
    }
}
