//! `plyfleet export`

use std::{
    fs::{self, File},
    io::{self, BufWriter, IsTerminal, Write},
    path::PathBuf,
};

use anyhow::{Context, Result, bail, ensure};
use plyfleet_client::{JobReader, MatchGames, matches_in};
use plyfleet_proto::{
    Connection, rpc,
    v1::{FinishedJob, Run, RunId, run_spec::Kind},
};
use plyfleet_report::{Details, PlayedGame, Report};

use crate::{
    data::{Encoder, FilterOptions, Format},
    exit::Exit,
    options::Place,
    outage::Outage,
    output,
    session::Session,
    sub_counts::{self, Heading, Line, SubCount},
};

/// Write all that a run found: a perft's sub-counts as JSON Lines, a match's games as PGN, or training data
#[derive(clap::Args)]
#[command(after_help = "Example:\n  plyfleet export 1 --output counts.jsonl")]
pub(crate) struct Args {
    /// The run's id
    run: i64,
    /// Write into a file
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// For a match, write the log of each crash, illegal move or loss on time, and not the games
    #[arg(long)]
    faults: bool,
    /// For a deep perft that was counted by rows, write each job, so that `audit` can recount a sample
    #[arg(long, conflicts_with = "faults")]
    jobs: bool,
    /// The format of training data [default: viri]
    #[arg(long, value_enum, conflicts_with_all = ["faults", "jobs"])]
    format: Option<Format>,
    #[command(flatten)]
    filters: FilterOptions,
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
        let Some(details) = &report.details else { bail!("run {} has no results yet", self.run) };
        let spec = rpc!(connection, runs.get_spec(RunId { run: self.run })).await?;
        let format = self.format.unwrap_or(Format::Viri);
        let filter = self.filters.for_format(format)?;
        if let (Details::Datagen(data), Some(Kind::Datagen(spec))) = (details, &spec.kind) {
            let is_binary = matches!(format, Format::Viri | Format::Bullet);
            ensure!(
                !(is_binary && self.output.is_none() && io::stdout().is_terminal()),
                "that format is binary; give --output FILE"
            );
            ensure!(
                !self.faults,
                "`plyfleet show {}{}` has the first fault of each cause",
                self.run,
                self.place.flags()
            );
            let mut encoder = Encoder::new(spec, format.into(), filter)?;
            let bytes_of = |job| {
                let mut all = Vec::new();
                encoder.encode(&job, data.games, |bytes, _| Ok(all.write_all(bytes)?)).map(|()| all)
            };
            // A trainer must never find a file that a kill has cut short.
            let is_file = |path: &PathBuf| !path.symlink_metadata().is_ok_and(|it| !it.is_file());
            let whole = self.output.clone().filter(is_file);
            let part = whole.as_ref().map(|path| path.with_added_extension("part"));
            write(
                part.as_ref().or(self.output.as_ref()),
                connection,
                &report.run,
                String::new(),
                bytes_of,
            )
            .await?;
            return part.zip(whole).map_or(Ok(()), |(part, whole)| Ok(fs::rename(part, whole)?));
        }
        ensure!(
            self.format.is_none() || format == Format::Pgn && !matches_in(&spec).is_empty(),
            "that --format is for a run of `datagen`, and run {} is a {}",
            self.run,
            report.run.kind
        );
        if let Some(heading) = Heading::of(details) {
            // Rows share their work, so the finest sub-count that they allow is the root's own.
            let mut whole = heading.nodes.map(|nodes| SubCount {
                fen: heading.fen.clone(),
                depth: heading.depth,
                nodes,
                multiplicity: 1,
                worker: "all".into(),
                verified_by: None,
            });
            let mut has_rows = false;
            let mut line = |line: &Line| match line {
                Line::Rows(_) if !self.jobs => {
                    if !std::mem::replace(&mut has_rows, true) {
                        note!(
                            "it is counted by rows, so its one sub-count is the whole; --jobs lists the jobs"
                        );
                    }
                    whole.take().map_or(Ok(String::new()), |whole| json_line(&whole))
                }
                line => json_line(line),
            };
            let lines = |job| {
                sub_counts::of_job(job, heading.depth)?
                    .iter()
                    .map(&mut line)
                    .collect::<Result<String>>()
            };
            return write(
                self.output.as_ref(),
                connection,
                &report.run,
                json_line(&heading)?,
                lines,
            )
            .await;
        }
        ensure!(
            !matches_in(&spec).is_empty() || !details.stages().is_empty(),
            "a {} run has nothing to export beyond `show --json`",
            report.run.kind
        );
        let matches = MatchGames::of_run(&spec, details)?;
        let text_of = |games: &MatchGames, game: PlayedGame| match self.faults {
            true => Ok(game.fault().map(|fault| format!("{fault}\n")).unwrap_or_default()),
            false => Ok(game.to_pgn(&games.style)?),
        };
        let games = |job: FinishedJob| {
            let texts = matches.iter().flat_map(|games| {
                games.in_job(&job).into_iter().flatten().map(|game| text_of(games, game))
            });
            texts.collect::<Result<String>>()
        };
        write(self.output.as_ref(), connection, &report.run, String::new(), games).await
    }
}

/// Writes `heading`, and then the text of each job.
async fn write<T: AsRef<[u8]>>(
    file: Option<&PathBuf>,
    connection: &Connection,
    run: &Run,
    heading: String,
    mut text_of: impl FnMut(FinishedJob) -> Result<T>,
) -> Result<()> {
    ensure!(
        run.purges == 0 || run.folded_jobs > 0,
        Outage(format!(
            "a worker was purged, and run {} has yet to be counted again; `plyfleet resume` or `watch` waits for that",
            run.id
        ))
    );
    let mut out: BufWriter<Box<dyn Write>> = BufWriter::new(match file {
        Some(path) => Box::new(
            File::create(path).with_context(|| format!("cannot write {}", path.display()))?,
        ),
        None => Box::new(io::stdout()),
    });
    let mut written = out.write_all(heading.as_bytes());
    let (mut reader, mut read) = (JobReader::of_state(run), 0);
    while written.is_ok() && read < run.folded_jobs {
        let jobs = reader.next_page(connection).await?;
        ensure!(!jobs.is_empty(), Outage(format!("the result of job {read} is not in the store")));
        read += jobs.len() as u64;
        for job in jobs {
            let text = text_of(job)?;
            written = written.and_then(|()| out.write_all(text.as_ref()));
        }
    }
    output::unless_closed(written.and_then(|()| out.flush()))
}

fn json_line(value: &impl serde::Serialize) -> Result<String> {
    Ok(serde_json::to_string(value)? + "\n")
}
