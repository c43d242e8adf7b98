//! `plyfleet schedule`

use anyhow::Result;
use chrono::DateTime;
use plyfleet_proto::{
    Connection, rpc,
    v1::{GitProgram, ListSchedulesRequest, Named, RunSpec, Schedule, TestSpec, run_spec::Kind},
};
use serde_json::{Value, json};

use super::runs::local_time;
use crate::{
    exit::Exit,
    options::{Place, Query},
    revisions::{
        Repository, Series, Uploads,
        config::{Config, Purpose, StageOptions},
    },
    table,
};

/// Test a branch at set times, as the nights of a series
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
    /// Make a schedule due now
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
                let (schedule, uploads) = add.schedule(&self.query.place).await?;
                for artifact in &uploads.0 {
                    connection.upload(artifact).await?;
                }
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
    async fn schedule(&self, place: &Place) -> Result<(Schedule, Uploads)> {
        let repository = self.git.as_deref().map_or_else(Repository::here, Repository::open)?;
        let mut uploads = Uploads::default();
        let config = Config::read(&repository, &self.stages)?;
        let template = config.revision(&repository, &self.stages, &mut uploads)?;
        let stages = config.stages(&self.stages, Purpose::Series, &mut uploads)?;
        let head = repository.pin(&template, &self.branch)?;
        let (mut base, base_choice) = match &self.base {
            Some(base) => (repository.pin(&template, base)?, format!("{base}, as --base says")),
            None => match Series::fetch(place, &self.name).await?.base {
                Some(base) => (base, "that of the series".into()),
                None => (head.clone(), "the branch's head when the schedule was added".into()),
            },
        };
        uploads.add_sources(&repository, &mut base)?;
        let test = TestSpec {
            candidate: Some(GitProgram { commit: String::new(), subject: String::new(), ..head }),
            base: Some(base),
            stages,
            series: self.name.clone(),
            skip_known_commit: true,
            base_choice,
            ..TestSpec::default()
        };
        let spec = Some(RunSpec { kind: Some(Kind::Test(test)), ..RunSpec::default() });
        let Self { name, cron, priority, .. } = self;
        Ok((
            Schedule {
                name: name.clone(),
                cron: cron.clone(),
                spec,
                priority: *priority,
                next_ms: 0,
            },
            uploads,
        ))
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
