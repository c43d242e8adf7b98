//! `plyfleet show`

use anyhow::{Context, Result, ensure};
use plyfleet_client::{Client, JobReader, MatchGames};
use plyfleet_proto::{
    Connection, rpc,
    v1::{RunId, RunLog},
};
use plyfleet_report::{Insights, Report};

use super::runs::local_time;
use crate::{exit::Exit, options::Lookup, outage::Outage, progress, session::Session};

/// Show a run and its result so far
#[derive(clap::Args)]
#[command(after_help = "Example:\n  plyfleet show 1 --json")]
pub(crate) struct Args {
    #[command(flatten)]
    lookup: Lookup,
    /// Tell from its games why each engine loses: by colour, by move number, by opening, and by blunder
    #[arg(long)]
    insights: bool,
}

impl Args {
    pub(super) async fn run(self) -> Result<Exit> {
        let Self { lookup, insights: wants_insights } = self;
        let read = async |connection: &Connection| {
            let report = Report::from(lookup.get(connection).await?);
            let insights =
                if wants_insights { insights(connection, &report).await? } else { Vec::new() };
            // A coordinator of release 0.1.0 keeps none.
            let log = match rpc!(connection, team.get_run_log(RunId { run: report.run.id })).await {
                Err(status) if status.code() == tonic::Code::Unimplemented => RunLog::default(),
                log => log?,
            };
            Ok((report, insights, log))
        };
        let (report, insights, log) = Session::ask(&lookup.place, read).await?;
        let title = report.run.title.replace(char::is_control, " ");
        let mut text =
            format!("{}: {title}\n{}\n", report.run.kind, progress::summary(&report.run));
        text.extend(
            log_lines(&log, &report).map(|line| line.replace(char::is_control, " ") + "\n"),
        );
        if !wants_insights {
            lookup.output.write_report(&(text + "\n"), &report)?;
            return Ok(Exit::Success);
        }
        let (mut json, mut objects) = (report.to_json(), Vec::new());
        for (stage, insights) in insights {
            text += &format!(
                "{}{insights}",
                stage.as_ref().map(|it| format!("\nStage {it}\n")).unwrap_or_default()
            );
            objects.push(insights.to_json());
            objects.last_mut().expect("just pushed")["stage"] = stage.into();
        }
        json["insights"] = objects.into();
        lookup.output.result.write(&text, &json)?;
        lookup.output.write_for_ci(&report)?;
        Ok(Exit::Success)
    }
}

fn log_lines(log: &RunLog, report: &Report) -> impl Iterator<Item = String> {
    let owner = Some(&report.run.owner).filter(|owner| !matches!(owner.as_str(), "" | "local"));
    let entries = log
        .entries
        .iter()
        .map(|it| format!("{} {} {}", local_time(it.time_ms), it.actor, it.action));
    let left_out = log.left_out.iter().map(|it| {
        format!("left out: {}: {}", it.name, it.cause.lines().next().unwrap_or_default())
    });
    owner.map(|owner| format!("owner: {owner}")).into_iter().chain(entries).chain(left_out)
}

/// Those of each match of the run, with the name of its stage.
async fn insights(
    connection: &Connection,
    report: &Report,
) -> Result<Vec<(Option<String>, Insights)>> {
    let (run, none) = (&report.run, format!("run {} has no games", report.run.id));
    ensure!(!run.pruned, "the games of run {} were pruned", run.id);
    let details = report.details.as_ref().context(none.clone())?;
    let matches =
        MatchGames::of_run(&Client::from(connection.clone()).spec(run.id).await?, details)?;
    ensure!(matches.iter().any(|games| games.total > 0), none);
    let name =
        |games: &MatchGames| games.stage.map(|place| details.stages()[place as usize].name.clone());
    let mut all = Vec::from_iter(matches.iter().map(|games| (name(games), Insights::default())));
    let (mut reader, mut read) = (JobReader::of_state(run), 0);
    while read < run.folded_jobs {
        let jobs = reader.next_page(connection).await?;
        ensure!(!jobs.is_empty(), Outage(format!("the result of job {read} is not in the store")));
        read += jobs.len() as u64;
        for (games, (_, insights)) in matches.iter().zip(&mut all) {
            jobs.iter()
                .flat_map(|job| games.in_job(job))
                .for_each(|opening| insights.add(&opening));
        }
    }
    Ok(all)
}
