//! Reading the games of a run from its jobs.

use std::sync::Arc;

use plyfleet_proto::{
    Connection, rpc,
    v1::{FinishedJob, JobList, ListJobsRequest, PgnStyle, Run, RunSpec},
};
use plyfleet_report::{Details, PlayedGame, Schedule};
use tonic::Status;

use crate::{Result, kinds::matches_in};

/// One match that a run plays, as far as a report has counted it.
#[derive(Debug)]
#[non_exhaustive]
pub struct MatchGames {
    /// In a run that has stages, the place of this one.
    pub stage: Option<u32>,
    /// How many games count. Jobs may hold more, which were played after the verdict.
    pub total: u64,
    /// How they are written as PGN.
    pub style: PgnStyle,
    #[doc(hidden)]
    pub schedule: Schedule,
}

impl MatchGames {
    /// Every match that a run has begun.
    pub fn of_run(spec: &RunSpec, details: &Details) -> Result<Vec<Self>> {
        let specs = matches_in(spec);
        let stages = details.stages().iter().zip(0..);
        let stages = stages.map(|(stage, place)| (Some(place), Some(&*stage.name), &stage.report));
        let mut matches = Vec::new();
        for (stage, name, report) in [(None, None, details)].into_iter().chain(stages) {
            if let Some(total) = report.findings().counted_games()
                && let Some((_, spec)) = specs.iter().find(|(known, _)| *known == name)
            {
                let style = spec.pgn.clone().unwrap_or_default();
                matches.push(Self { stage, total, style, schedule: Schedule::new(spec)? });
            }
        }
        Ok(matches)
    }

    /// Those games of a job that count in this match, opening by opening.
    pub fn in_job<'a>(&self, job: &'a FinishedJob) -> Vec<Vec<PlayedGame<'a>>> {
        if self.stage.is_some() && job.stage() != self.stage {
            return Vec::new();
        }
        let mut openings = self.schedule.games_of(job);
        openings.retain(|games| games.last().is_some_and(|game| game.number <= self.total));
        openings
    }
}

/// The games that one job has added to a match.
#[derive(Debug)]
pub struct GameBatch {
    pub(crate) job: FinishedJob,
    pub(crate) games: Arc<MatchGames>,
}

impl GameBatch {
    /// The games of each opening, in the order in which they count.
    pub fn openings(&self) -> Vec<Vec<PlayedGame<'_>>> {
        self.games.in_job(&self.job)
    }

    /// The match that they belong to.
    pub fn of_match(&self) -> &MatchGames {
        &self.games
    }

    /// The job, as a [`Scoreboard`](plyfleet_report::Scoreboard) takes it.
    pub fn job(&self) -> &FinishedJob {
        &self.job
    }
}

/// Reads a run's folded jobs in order, a page at a time.
#[derive(Debug)]
pub struct JobReader(pub(crate) ListJobsRequest, Option<u64>);

impl JobReader {
    /// Starts at the run's first job.
    pub fn new(run: i64) -> Self {
        Self(ListJobsRequest { run, from: 0 }, None)
    }

    /// The same, but it fails if the run is purged after it was in this state, since its jobs are
    /// then no longer those of its report.
    pub fn of_state(run: &Run) -> Self {
        Self(ListJobsRequest { run: run.id, from: 0 }, Some(run.purges))
    }

    /// Empty once every job that is folded so far has been read.
    pub async fn next_page(&mut self, connection: &Connection) -> Result<Vec<FinishedJob>> {
        let JobList { jobs, purges } = rpc!(connection, runs.list_jobs(self.0)).await?;
        if self.1.is_some_and(|before| before != purges) {
            return Err(Status::aborted(
                "a worker was purged while the results were read; try again",
            )
            .into());
        }
        self.0.from += jobs.len() as u64;
        Ok(jobs)
    }
}
