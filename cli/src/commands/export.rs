//! `plyfleet export`

use std::{
    fs::File,
    io::{self, BufWriter, Write},
    path::PathBuf,
};

use anyhow::{Context, Error, Result, bail, ensure};
use plyfleet_coordinator::report::{Details, PlayedGame, Report, Scoreboard};
use plyfleet_proto::{
    Connection, rpc,
    v1::{FinishedJob, RunId, Stage, TuneSpec, run_spec::Kind, stage},
};

use crate::{
    exit::Exit,
    follow::JobReader,
    options::Place,
    output,
    session::Session,
    sub_counts::{self, Heading},
};

/// Write all that a run found: a perft's sub-counts as JSON Lines, a match's games as PGN
#[derive(clap::Args)]
#[command(after_help = "Example:\n  plyfleet export 1 --output counts.jsonl")]
pub(crate) struct Args {
    /// The run's id
    run: i64,
    /// Write into a file
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Of a match, write the evidence of every forfeited game in place of the games
    #[arg(long)]
    faults: bool,
    #[command(flatten)]
    place: Place,
}

impl Args {
    pub(super) async fn run(self) -> Result<Exit> {
        Session::ask(&self.place, async |connection| self.export(connection).await).await?;
        Ok(Exit::Success)
    }

    async fn export(&self, connection: &Connection) -> Result<()> {
        let report = Report::from(rpc!(connection, runs.get_run(RunId { run: self.run })).await?);
        ensure!(!report.run.pruned, "the results of run {} were pruned", self.run);
        match report.details {
            Some(Details::Perft(perft)) => {
                let heading = Heading { fen: perft.fen, depth: perft.depth, nodes: perft.nodes };
                let lines =
                    |job| sub_counts::of_job(job, heading.depth)?.iter().map(json_line).collect();
                self.write(connection, json_line(&heading)?, lines).await
            }
            Some(details @ (Details::Match(_) | Details::Tune(_) | Details::Test(_))) => {
                self.export_games(connection, details).await
            }
            None => bail!("run {} has no results yet", self.run),
            Some(_) => {
                bail!("a {} run has nothing to export beyond `show --json`", report.run.kind)
            }
        }
    }

    async fn export_games(&self, connection: &Connection, details: Details) -> Result<()> {
        let spec = rpc!(connection, runs.get_spec(RunId { run: self.run })).await?;
        // Each match with the note that its jobs end in, by which a test marks its stages.
        let matches: Vec<_> = match (spec.kind, details) {
            (Some(Kind::Match(games)), Details::Match(report)) => {
                vec![(Vec::new(), games, report.total_games())]
            }
            (Some(Kind::Tune(TuneSpec { r#match: Some(games), .. })), Details::Tune(report)) => {
                vec![(Vec::new(), games, report.games())]
            }
            (Some(Kind::Test(test)), Details::Test(report)) => (test.stages.into_iter().zip(1..))
                .filter_map(|(stage, number)| {
                    match (stage.kind?, &report.stages.get(number)?.report) {
                        (stage::Kind::Match(games), Details::Match(report)) => {
                            Some((Stage::mark(number).into(), games, report.total_games()))
                        }
                        _ => None,
                    }
                })
                .collect(),
            _ => Vec::new(),
        };
        let style = matches.first().and_then(|(_, games, _)| games.pgn.clone()).unwrap_or_default();
        let board = |(mark, games, total): (Vec<u8>, _, u64)| {
            Ok((mark, Scoreboard::new(&games).map_err(Error::msg)?, total))
        };
        let scoreboards = matches.into_iter().map(board).collect::<Result<Vec<_>>>()?;
        let text_of = |game: PlayedGame| match self.faults {
            true => Ok(game.fault().map(|fault| format!("{fault}\n")).unwrap_or_default()),
            false => game.pgn(&style).map_err(Error::msg),
        };
        // The report says where a match ended. A new count of its games might end elsewhere.
        let games = |job: FinishedJob| {
            let of_job = scoreboards.iter().filter(|(mark, ..)| job.note.ends_with(mark));
            let counted = of_job.flat_map(|(_, scoreboard, total)| {
                scoreboard.games_of(&job).filter(move |game| game.number <= *total)
            });
            counted.map(text_of).collect()
        };
        self.write(connection, String::new(), games).await
    }

    /// Writes `heading`, and then the text of each job.
    async fn write(
        &self,
        connection: &Connection,
        heading: String,
        mut text_of: impl FnMut(FinishedJob) -> Result<String>,
    ) -> Result<()> {
        let mut out: BufWriter<Box<dyn Write>> = BufWriter::new(match &self.output {
            Some(path) => Box::new(
                File::create(path).with_context(|| format!("cannot write {}", path.display()))?,
            ),
            None => Box::new(io::stdout()),
        });
        let mut written = out.write_all(heading.as_bytes());
        let mut reader = JobReader::new(self.run, 0);
        while written.is_ok() {
            let jobs = reader.next_page(connection).await?;
            if jobs.is_empty() {
                break;
            }
            let text = jobs.into_iter().map(&mut text_of).collect::<Result<String>>()?;
            written = out.write_all(text.as_bytes());
        }
        output::unless_closed(written.and_then(|()| out.flush()))
    }
}

fn json_line(value: &impl serde::Serialize) -> Result<String> {
    Ok(serde_json::to_string(value)? + "\n")
}
