//! Following a run: its changes, as typed events.

use std::{
    collections::{HashSet, VecDeque},
    mem,
    pin::Pin,
    sync::Arc,
    time::Duration,
};

use futures_util::{Stream, stream};
use plyfleet_proto::{
    Backoff, Connection, is_transient, rpc,
    v1::{Run, RunId, RunSpec},
};
use plyfleet_report::{FaultReport, Report, SuiteFailure};
use tonic::Streaming;

use crate::{Error, GameBatch, JobReader, MatchGames, Result};

/// How long a follower waits for a coordinator to come back.
const PATIENCE: Duration = Duration::from_secs(600);

/// Something that has happened to a run.
#[derive(Debug)]
#[non_exhaustive]
pub enum Event {
    /// The run's new state, after the other events that led to it. The last event is one of these.
    Progress(Box<Report>),
    /// A stage of a test or a bisection has begun.
    #[non_exhaustive]
    Stage {
        /// Such as `build` or `stc`.
        name: String,
        /// In a bisection, the commit that it tests.
        commit: String,
    },
    /// An engine has forfeited a game, for the first time in this way.
    Fault(Box<FaultReport>),
    /// A suite has found a wrong count.
    WrongCount(Box<SuiteFailure>),
    /// More games count. Only [`with_games`](Follower::with_games).
    Games(Box<GameBatch>),
    /// The next job of a run that makes training data. Only [`with_games`](Follower::with_games).
    Data(Box<plyfleet_proto::v1::FinishedJob>),
    /// A worker's results were purged. All games come again, from the first.
    GamesVoided,
}

/// The events of one run. It outlasts a coordinator's restart.
pub struct Follower {
    connection: Connection,
    run: Run,
    changes: Option<Streaming<Run>>,
    backoff: Backoff,
    events: VecDeque<Event>,
    /// The latest state, while its games are still being read.
    untold: Option<Box<Report>>,
    /// How many stages, faults and wrong counts have been told.
    told: [usize; 3],
    games: Option<GameFeed>,
    has_last_state: bool,
}

impl Follower {
    pub(crate) fn new(connection: Connection, run: Run) -> Self {
        Self {
            connection: connection.with_patience(PATIENCE),
            run,
            changes: None,
            backoff: Backoff::default(),
            events: VecDeque::new(),
            untold: None,
            told: [0; 3],
            games: None,
            has_last_state: false,
        }
    }

    /// Also tells of every game, from the run's first.
    #[must_use]
    pub fn with_games(self) -> Self {
        Self { games: Some(GameFeed::new(self.run.id)), ..self }
    }

    /// The run as it was last seen.
    pub fn run(&self) -> &Run {
        &self.run
    }

    /// The same, with its findings.
    pub fn report(&self) -> Report {
        self.run.clone().into()
    }

    /// The next event, or `None` once the run is neither queued nor running. No event is lost if the
    /// future is dropped.
    // A boxed future is compiled here, optimised, and not again by each caller.
    #[allow(clippy::should_implement_trait)]
    pub fn next(&mut self) -> Pin<Box<dyn Future<Output = Result<Option<Event>>> + Send + '_>> {
        Box::pin(async move {
            loop {
                if let Some(event) = self.events.pop_front() {
                    return Ok(Some(event));
                } else if let (Some(report), Some(games)) = (&self.untold, &mut self.games)
                    && games.read(&self.connection, report, &mut self.events).await?
                {
                    continue;
                } else if let Some(report) = self.untold.take() {
                    return Ok(Some(Event::Progress(report)));
                } else if self.has_last_state {
                    return Ok(None);
                }
                let run = self.next_state().await?;
                self.take_in(run);
            }
        })
    }

    /// The events as a `Stream`, which ends at the first error.
    pub fn into_stream(self) -> impl Stream<Item = Result<Event>> + Send {
        stream::try_unfold(self, async |mut this| Ok(this.next().await?.map(|event| (event, this))))
    }

    /// Waits until the run stops, and returns its report.
    pub async fn wait(mut self) -> Result<Report> {
        while self.next().await?.is_some() {}
        Ok(self.report())
    }

    /// Goes on at a coordinator that has moved.
    pub fn reconnect(&mut self, connection: &Connection) {
        (self.connection, self.changes) = (connection.with_patience(PATIENCE), None);
    }

    /// Stops following a run that may still be going on. The events up to this state still come.
    pub fn end_at(&mut self, run: Run) {
        self.connection = self.connection.with_patience(Duration::ZERO);
        self.take_in(run);
        self.has_last_state = true;
    }

    async fn next_state(&mut self) -> Result<Run> {
        let id = RunId { run: self.run.id };
        loop {
            let changes = match &mut self.changes {
                Some(changes) => changes,
                closed => closed.insert(rpc!(self.connection, runs.watch_run(id)).await?),
            };
            match changes.message().await {
                Ok(Some(run)) if run.created_ms == self.run.created_ms => return Ok(run),
                Ok(Some(_)) => return Err(Error::OtherStore),
                Err(status) if !is_transient(&status) => return Err(status.into()),
                Ok(None) | Err(_) => self.changes = None,
            }
            self.backoff.wait().await;
        }
    }

    fn take_in(&mut self, run: Run) {
        let went_back = run.folded_jobs < self.run.folded_jobs || run.purges != self.run.purges;
        self.has_last_state = !run.status().is_active();
        self.run = run;
        let report = self.report();
        if let Some(games) = &mut self.games
            && games.start_again(&report, went_back)
        {
            self.events.push_back(Event::GamesVoided);
        }
        if let Some(findings) = report.details.as_ref().map(|details| details.findings()) {
            let [stages, faults, counts] = &mut self.told;
            self.events.extend(news(findings.stages(), stages).map(|stage| Event::Stage {
                name: stage.name.clone(),
                commit: stage.commit.clone(),
            }));
            self.events
                .extend(news(findings.faults(), faults).map(|it| Event::Fault(it.clone().into())));
            self.events.extend(
                news(findings.wrong_counts(), counts)
                    .map(|it| Event::WrongCount(it.clone().into())),
            );
        }
        self.untold = Some(report.into());
    }
}

/// The items after the first `told`, which then counts them too.
fn news<'a, T>(items: &'a [T], told: &mut usize) -> impl Iterator<Item = &'a T> + use<'a, T> {
    items.iter().skip(mem::replace(told, items.len()))
}

/// Reads the games that each report counts. The coordinator alone decides which those are.
struct GameFeed {
    reader: JobReader,
    spec: Option<RunSpec>,
    /// Those whose games have been told.
    workers: HashSet<String>,
}

impl GameFeed {
    fn new(run: i64) -> Self {
        Self { reader: JobReader::new(run), spec: None, workers: HashSet::new() }
    }

    /// Goes back to the first game after a purge, and returns whether it did. A purge takes the run
    /// back, but the run may have caught up again before it is next seen.
    fn start_again(&mut self, report: &Report, went_back: bool) -> bool {
        let is_gone = |worker: &String| {
            report.details.as_ref().is_some_and(|details| !details.findings().has_games_of(worker))
        };
        let is_purged = went_back && self.reader.0.from > 0 || self.workers.iter().any(is_gone);
        if is_purged {
            *self = Self::new(report.run.id);
        }
        is_purged
    }

    /// Adds the events of one page of jobs. Returns false once the report has no more.
    async fn read(
        &mut self,
        connection: &Connection,
        report: &Report,
        events: &mut VecDeque<Event>,
    ) -> Result<bool> {
        let (run, from) = (&report.run, self.reader.0.from);
        let Some(details) = report.details.as_ref().filter(|_| from < run.folded_jobs) else {
            return Ok(false);
        };
        let spec = match &mut self.spec {
            Some(spec) => spec,
            unknown => {
                unknown.insert(rpc!(connection, runs.get_spec(RunId { run: run.id })).await?)
            }
        };
        let matches: Vec<_> =
            MatchGames::of_run(spec, details)?.into_iter().map(Arc::new).collect();
        let mut jobs = self.reader.next_page(connection).await?;
        // Only a later report says how many games of the later jobs count.
        jobs.truncate((run.folded_jobs - from) as usize);
        self.reader.0.from = from + jobs.len() as u64;
        let has_read = !jobs.is_empty();
        for job in jobs {
            if matches!(details, plyfleet_report::Details::Datagen(_)) {
                events.push_back(Event::Data(job.into()));
            } else if let Some(games) = matches.iter().find(|games| !games.in_job(&job).is_empty())
            {
                self.workers.insert(job.worker_name.clone());
                events.push_back(Event::Games(GameBatch { job, games: games.clone() }.into()));
            }
        }
        Ok(has_read)
    }
}
