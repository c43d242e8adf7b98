//! The [`Client`], which submits runs to a coordinator, and reads and steers them.

use std::pin::Pin;

use plyfleet_proto::{
    Connection, random_secret, rpc,
    v1::{Run, RunId, RunSpec, SubmitRequest},
};
use plyfleet_report::Report;

use crate::{Follower, Result, Series, Submission, kinds::engines_in, submission::for_each_engine};

/// The way to a cluster. Clones share one connection.
#[derive(Clone)]
pub struct Client(Connection);

impl From<Connection> for Client {
    fn from(connection: Connection) -> Self {
        Self(connection)
    }
}

impl Client {
    /// Prepares to call the coordinators at `urls`, separated by commas. It must be called inside a
    /// tokio runtime. For a private certificate authority, make it from a [`Connection`].
    pub fn connect(urls: &str, token: Option<&str>) -> Result<Self> {
        Ok(Self(Connection::new(urls, token, None)?))
    }

    /// The connection, for the calls that have no method here, such as pausing a run.
    pub fn connection(&self) -> &Connection {
        &self.0
    }

    /// Uploads a run's files and starts it. A call that is repeated after a lost reply starts no
    /// second run.
    pub async fn submit(&self, submission: Submission) -> Result<Run> {
        let max_time_ms =
            submission.max_time.map(|time| time.as_millis().try_into().unwrap_or(u64::MAX));
        let request = SubmitRequest {
            priority: submission.priority,
            spec: Some(self.upload(submission).await?),
            idempotency_key: random_secret(),
            max_time_ms,
        };
        Ok(rpc!(self.0, runs.submit(request)).await?)
    }

    /// Uploads a run's files without starting it, as for a schedule, and returns its spec.
    pub fn upload(
        &self,
        submission: Submission,
    ) -> Pin<Box<dyn Future<Output = Result<RunSpec>> + Send + '_>> {
        let Submission { mut spec, mut attachments, ships_programs, .. } = submission;
        Box::pin(async move {
            if ships_programs {
                for_each_engine(engines_in(&mut spec), |engine| attachments.add_program(engine))?;
            }
            for file in &attachments.files {
                self.0.upload(file).await?;
            }
            Ok(spec)
        })
    }

    /// Tells what happens to a run, from now until it stops.
    pub fn follow(&self, run: Run) -> Follower {
        Follower::new(self.0.clone(), run)
    }

    /// A run as it stands.
    pub async fn report(&self, run: i64) -> Result<Report> {
        Ok(rpc!(self.0, runs.get_run(RunId { run })).await?.into())
    }

    /// What a run was asked to do. [`Submission::rerun`] takes it.
    pub async fn spec(&self, run: i64) -> Result<RunSpec> {
        Ok(rpc!(self.0, runs.get_spec(RunId { run })).await?)
    }

    /// A series of tests, which has no nights if it is new.
    pub async fn series(&self, name: &str) -> Result<Series> {
        Series::fetch(&self.0, name).await
    }
}
