//! Tests of several revisions, which end with one table.

use anyhow::Result;
use plyfleet_client::{Client, Event};
use plyfleet_proto::{Connection, v1::Run};
use plyfleet_report::Report;
use serde_json::json;

use super::StageNotes;
use crate::{
    commands::runs::standing,
    exit::Exit,
    follow::{Launch, Observer, follow},
    options::Execution,
    progress,
    session::Session,
    table,
};

/// Keeps each result for the end.
#[derive(Default)]
struct Collector {
    notes: StageNotes,
    reports: Vec<Report>,
}

impl Observer for Collector {
    fn observe(&mut self, event: &Event, run: &Run) -> Result<()> {
        self.notes.observe(event, run)
    }

    fn conclude(&mut self, report: &Report, _: &Execution) -> Result<()> {
        note!("{}", progress::summary(&report.run));
        self.notes = StageNotes::default();
        self.reports.push(report.clone());
        Ok(())
    }
}

/// A cluster is given all at once. This machine takes one after another.
pub(super) async fn run(
    mut launches: Vec<Launch<'_>>,
    names: &[String],
    execution: &Execution,
) -> Result<Exit> {
    let (mut collector, mut exits, mut submitted) = (Collector::default(), Vec::new(), Vec::new());
    if !execution.is_local() {
        let submit = async |connection: &Connection| {
            for launch in launches.drain(..) {
                submitted.push(Client::from(connection.clone()).submit(launch.submission).await?);
            }
            Ok(())
        };
        Session::ask(&execution.place, submit).await?;
    }
    submitted.iter().zip(names).for_each(|(run, name)| note!("{name} is run {}", run.id));
    if execution.detach {
        let text = String::from_iter(submitted.iter().map(|run| format!("{}\n", run.id)));
        let tests = Vec::from_iter(submitted.into_iter().map(|run| Report::from(run).to_json()));
        return execution.output.write(&text, &json!({ "tests": tests })).map(|()| Exit::Success);
    }
    let (mut launches, mut submitted) = (launches.into_iter(), submitted.into_iter());
    let is_signal = |exit: &Exit| matches!(exit, Exit::Interrupted | Exit::Terminated);
    while !exits.iter().any(is_signal) {
        let ended = match (launches.next(), submitted.next()) {
            (Some(launch), _) => launch.run(&mut collector).await,
            (_, Some(run)) => watch(run, execution, &mut collector).await,
            _ => break,
        };
        match ended {
            Ok(exit) => exits.push(exit),
            Err(error) if collector.reports.is_empty() => return Err(error),
            // The results that are in are still written.
            Err(error) => {
                exits.push(crate::exit::report(&error, false));
                break;
            }
        }
    }
    write(&collector.reports, names, execution)?;
    let worst =
        exits.into_iter().max_by_key(|exit| (is_signal(exit), *exit == Exit::Failed, *exit as u8));
    Ok(worst.unwrap_or(Exit::Success))
}

async fn watch(run: Run, execution: &Execution, collector: &mut Collector) -> Result<Exit> {
    follow(
        Session::open(&execution.place, None).await?,
        execution,
        async |_: &Client| Ok(run),
        collector,
    )
    .await
}

fn write(reports: &[Report], names: &[String], execution: &Execution) -> Result<()> {
    let rows = reports.iter().zip(names).map(|(Report { run, .. }, name)| {
        let [stage, games, elo, llr] = standing(run);
        [
            run.id.to_string(),
            name.clone(),
            run.status().word(),
            stage,
            games,
            elo,
            llr,
            run.title.clone(),
        ]
    });
    let details =
        reports.iter().filter_map(|report| Some(format!("{}\n", report.details.as_ref()?)));
    let text = String::from_iter(details)
        + &table::render("RUN REVISION STATUS STAGE GAMES ELO LLR TITLE", rows);
    execution
        .output
        .result
        .write(&text, &json!({ "tests": Vec::from_iter(reports.iter().map(Report::to_json)) }))?;
    execution.output.write_all_for_ci(reports)
}
