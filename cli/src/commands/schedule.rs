//! `plyfleet schedule`

use anyhow::Result;
use chrono::DateTime;
use plyfleet_client::{Client, Repository, Submission, Test};
use plyfleet_proto::{
    Connection, rpc,
    v1::{GitProgram, ListSchedulesRequest, Named, Schedule, run_spec::Kind},
};
use serde_json::{Value, json};

use super::{runs::local_time, test::fetch_series};
use crate::{
    config::{Config, Purpose, StageOptions},
    exit::Exit,
    options::Place,
    query::Query,
    table,
};

/// Test a branch at set times, such as every night, and report regressions
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  plyfleet schedule add nightly --cron \"0 3 * * *\" --branch main"
)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    query: Query,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add or replace a schedule, with the stages that plyfleet.toml has now
    Add(Box<Add>),
    /// List the schedules
    List,
    /// Start a schedule's test now
    Run {
        /// Its name
        name: String,
    },
    /// Remove a schedule; its series stays
    Remove {
        /// Its name
        name: String,
    },
}

#[derive(clap::Args)]
struct Add {
    /// Its name, and that of its series
    name: String,
    /// When to test: minute, hour, day, month and weekday, in UTC
    #[arg(long, value_name = "LINE")]
    cron: String,
    /// The repository, as the workers can fetch from it [default: the one that you are in]
    #[arg(long, value_name = "URL", visible_alias = "repo")]
    git: Option<String>,
    /// The branch whose head is tested
    #[arg(long, default_value = "HEAD")]
    branch: String,
    /// The fixed base [default: the series' own, or else the branch's head now]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// The priority of its runs
    #[arg(long, value_name = "N", default_value_t, allow_negative_numbers = true)]
    priority: i32,
    #[command(flatten)]
    stages: StageOptions,
}

impl Args {
    pub(super) async fn run(self) -> Result<Exit> {
        let named = |name: &String| Named { name: name.clone() };
        let answer = async |connection: &Connection| match &self.action {
            Action::Add(add) => {
                let test = add.test(&self.query.place).await?;
                let schedule = Schedule {
                    name: add.name.clone(),
                    cron: add.cron.clone(),
                    spec: Some(Client::from(connection.clone()).upload(test).await?),
                    priority: add.priority,
                    ..Schedule::default()
                };
                let schedule = rpc!(connection, nightly.put_schedule(schedule)).await?;
                Ok((
                    format!("{} is next due at {}\n", schedule.name, local_time(schedule.next_ms)),
                    to_json(&schedule),
                ))
            }
            Action::List => {
                let schedules = rpc!(connection, nightly.list_schedules(ListSchedulesRequest {}))
                    .await?
                    .schedules;
                let row = |schedule: &Schedule| {
                    let GitProgram { url, rev, .. } = candidate(schedule);
                    [
                        schedule.name.clone(),
                        schedule.cron.clone(),
                        local_time(schedule.next_ms),
                        rev,
                        url,
                    ]
                };
                let text =
                    table::render("NAME CRON NEXT BRANCH REPOSITORY", schedules.iter().map(row));
                Ok((
                    text,
                    json!({ "schedules": schedules.iter().map(to_json).collect::<Vec<_>>() }),
                ))
            }
            Action::Run { name } => {
                rpc!(connection, nightly.fire_schedule(named(name))).await?;
                Ok((format!("{name} is due\n"), json!({ "name": name })))
            }
            Action::Remove { name } => {
                rpc!(connection, nightly.remove_schedule(named(name))).await?;
                Ok((format!("removed {name}\n"), json!({ "name": name })))
            }
        };
        self.query.answer(answer).await
    }
}

impl Add {
    async fn test(&self, place: &Place) -> Result<Submission> {
        let repository = self.git.as_deref().map_or_else(Repository::here, Repository::open)?;
        let config = Config::read(&repository, &self.stages)?;
        let test = Test::new(config.stages(&self.stages, Purpose::Series)?)
            .rev(&self.branch)
            .base(self.base.as_deref())
            .series(fetch_series(place, &self.name).await?);
        let submission =
            test.build_for_schedule(&repository).map_err(|error| config.locate(error))?;
        submission.warnings().iter().for_each(|warning| note!("warning: {warning}"));
        Ok(submission)
    }
}

fn candidate(schedule: &Schedule) -> GitProgram {
    match schedule.spec.as_ref().and_then(|spec| spec.kind.as_ref()) {
        Some(Kind::Test(test)) => test.candidate.clone().unwrap_or_default(),
        _ => GitProgram::default(),
    }
}

fn to_json(schedule: &Schedule) -> Value {
    let GitProgram { url, rev, .. } = candidate(schedule);
    let next = DateTime::from_timestamp_millis(schedule.next_ms).map(|time| time.to_rfc3339());
    json!({ "name": schedule.name, "cron": schedule.cron, "git": url, "branch": rev, "next": next })
}
