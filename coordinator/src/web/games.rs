//! Finding a match's games among its run's jobs, without reading the jobs before them.

use std::ops::RangeInclusive;

use plyfleet_client::MatchGames;
use plyfleet_proto::v1::{FinishedJob, work};
use plyfleet_report::{PlayedGame, Report, html::GameSource};

use super::view::{Problem, View};
use crate::store::{Holder, Store};

pub(super) struct Games {
    pub(super) source: GameSource,
    pub(super) title: String,
    pub(super) of_match: MatchGames,
    store: Store,
    holder: Holder,
    folded_jobs: u64,
    purges: u64,
}

impl Games {
    pub(super) async fn open(view: &View, source: GameSource) -> Result<Self, Problem> {
        let Report { run, details, .. } = view.report(source.run).await?;
        if run.pruned {
            return Err(Problem::not_found(format!("the games of run {} were pruned", run.id)));
        }
        let found = details.zip(view.store.spec(run.id).await?);
        let matches = found.map(|(details, spec)| MatchGames::of_run(&spec, &details));
        let matches = matches.transpose().map_err(Problem::not_found)?.unwrap_or_default();
        let Some(of_match) = matches.into_iter().find(|games| games.stage == source.stage) else {
            return Err(Problem::not_found(format!("run {} has no such games", run.id)));
        };
        let (store, folded_jobs) = (view.store.clone(), run.folded_jobs);
        Ok(Self {
            source,
            title: run.title,
            of_match,
            store,
            holder: view.holder.clone(),
            folded_jobs,
            purges: run.purges,
        })
    }

    /// Reads the games with these numbers, as far as they count.
    pub(super) async fn read(&self, numbers: RangeInclusive<u64>) -> Result<Reader<'_>, Problem> {
        let pairing = numbers.start().saturating_sub(1) / self.of_match.schedule.games_per_opening;
        // Jobs are in order of stage and pairing: bisect for the last that begins no later.
        let (mut low, mut high) = (0, self.folded_jobs);
        while high - low > 1 {
            let middle = low.midpoint(high);
            let job = self.store.planned_job(self.source.run, middle).await?;
            let first = match job.kinds().0 {
                Some(work::Kind::Games(games)) => games.pairings.first().map_or(0, |it| it.number),
                _ => 0,
            };
            if (self.source.stage.and(job.stage()), first) <= (self.source.stage, pairing) {
                low = middle;
            } else {
                high = middle;
            }
        }
        let numbers = *numbers.start().max(&1)..=self.of_match.total.min(*numbers.end());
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
        let Games { store, source, of_match, holder, purges, .. } = self.games;
        let gone = || Problem::not_found("these games were pruned or purged");
        let jobs = store.finished_jobs(source.run, self.next_job..self.next_job + 1).await?;
        self.job = jobs.into_iter().next().ok_or_else(gone)?;
        self.next_job += 1;
        let games = of_match.in_job(&self.job).into_iter().flatten();
        let games: Vec<_> = games.filter(|game| self.numbers.contains(&game.number)).collect();
        self.numbers = games.last().ok_or_else(gone)?.number + 1..=*self.numbers.end();
        // Games from before and after a purge do not belong together.
        if self.numbers.is_empty()
            && store.run(source.run, holder).await?.is_none_or(|run| run.purges != *purges)
        {
            return Err(gone());
        }
        Ok(games)
    }
}
