//! Finding a match's games among its run's jobs, without reading the jobs before them.

use std::ops::RangeInclusive;

use plyfleet_proto::v1::{FinishedJob, PgnStyle, run_spec::Kind, stage, work};

use super::view::{Problem, View};
use crate::{
    report::{Details, PlayedGame, Report},
    runs::matches::Schedule,
    store::Store,
};

/// Where the games of a match are: in a run of their own, or in one stage of a run.
#[derive(Clone, Copy)]
pub(super) struct Source {
    pub(super) run: i64,
    pub(super) stage: Option<u32>,
}

impl Source {
    /// The address of one of its pages or files, ready for more of a query.
    pub(super) fn link(self, page: &str) -> String {
        let stage = self.stage.map(|stage| format!("stage={stage}&")).unwrap_or_default();
        format!("/runs/{}/{page}?{stage}", self.run)
    }

    pub(super) fn game_link(self, number: u64) -> String {
        format!("{}number={number}", self.link("game"))
    }
}

pub(super) struct Games {
    pub(super) source: Source,
    pub(super) title: String,
    /// How many count. Jobs may hold more, which were played after the verdict.
    pub(super) total: u64,
    pub(super) style: PgnStyle,
    store: Store,
    schedule: Schedule,
    folded_jobs: u64,
}

impl Games {
    pub(super) async fn open(view: &View, source: Source) -> Result<Self, Problem> {
        let Report { run, details } = view.report(source.run).await?;
        if run.pruned {
            return Err(Problem::not_found(format!("the games of run {} were pruned", run.id)));
        }
        let kind = view.store.spec(run.id).await?.and_then(|spec| spec.kind);
        let staged = |specs: Vec<plyfleet_proto::v1::Stage>| {
            let stage = details.as_ref()?.stages().get(source.stage? as usize)?;
            match specs.into_iter().find(|spec| spec.name == stage.name)?.kind? {
                stage::Kind::Match(spec) => Some((spec, &stage.report)),
                _ => None,
            }
        };
        let found = match kind {
            Some(Kind::Match(spec)) if source.stage.is_none() => Some(spec).zip(details.as_ref()),
            Some(Kind::Test(test)) => staged(test.stages),
            Some(Kind::Bisect(bisect)) => staged(bisect.stages),
            _ => None,
        };
        let Some((spec, Details::Match(report))) = found else {
            return Err(Problem::not_found(format!("run {} has no such games", run.id)));
        };
        Ok(Self {
            source,
            title: run.title,
            total: report.total_games(),
            schedule: Schedule::new(&spec).map_err(Problem::not_found)?,
            style: spec.pgn.unwrap_or_default(),
            store: view.store.clone(),
            folded_jobs: run.folded_jobs,
        })
    }

    /// A job of a staged run has its stage's place at the end of its note.
    fn stage_of(&self, note: &[u8]) -> Option<u32> {
        self.source.stage.and(note.last_chunk().copied().map(u32::from_le_bytes))
    }

    /// Reads the games with these numbers, as far as they count.
    pub(super) async fn read(&self, numbers: RangeInclusive<u64>) -> Result<Reader<'_>, Problem> {
        let pairing = numbers.start().saturating_sub(1) / self.schedule.games_per_opening;
        // Jobs are in order of stage and pairing: bisect for the last that begins no later.
        let (mut low, mut high) = (0, self.folded_jobs);
        while high - low > 1 {
            let middle = low.midpoint(high);
            let (work, note) = self.store.planned_job(self.source.run, middle).await?;
            let first = match work.kind {
                Some(work::Kind::Games(games)) => games.pairings.first().map_or(0, |it| it.number),
                _ => 0,
            };
            if (self.stage_of(&note), first) <= (self.source.stage, pairing) {
                low = middle;
            } else {
                high = middle;
            }
        }
        let numbers = *numbers.start().max(&1)..=self.total.min(*numbers.end());
        Ok(Reader { games: self, next_job: low, numbers, job: FinishedJob::default() })
    }
}

/// Hands out games a job at a time.
pub(super) struct Reader<'a> {
    games: &'a Games,
    next_job: u64,
    /// Those that are still to come.
    numbers: RangeInclusive<u64>,
    job: FinishedJob,
}

impl Reader<'_> {
    /// Empty after the last.
    pub(super) async fn next(&mut self) -> Result<Vec<PlayedGame<'_>>, Problem> {
        if self.numbers.is_empty() {
            return Ok(Vec::new());
        }
        let Games { store, source, schedule, .. } = self.games;
        let gone = || Problem::not_found("these games were pruned or purged");
        let jobs = store.finished_jobs(source.run, self.next_job..self.next_job + 1).await?;
        self.job = jobs.into_iter().next().ok_or_else(gone)?;
        self.next_job += 1;
        let games = schedule.games_of(&self.job).into_iter().flatten();
        let games: Vec<_> = games.filter(|game| self.numbers.contains(&game.number)).collect();
        self.numbers = games.last().ok_or_else(gone)?.number + 1..=*self.numbers.end();
        Ok(games)
    }
}
