//! `plyfleet datagen`

use std::path::{self, PathBuf};

use anyhow::{Context, Result};
use plyfleet_client::Datagen;
use plyfleet_proto::{
    random_secret,
    v1::{DataFiles, DataFormat, OpeningRules, OpeningSource, run_spec::Kind},
};

use super::{check::engine_of, self_play::Games};
use crate::{
    config::{Project, Rules},
    data::{FilterOptions, Format, ShardWriter},
    exit::Exit,
    follow::Launch,
    options::RunOptions,
    units::{parse_amount, parse_size},
};

/// Have an engine play itself, and write training data for a network
#[derive(clap::Args)]
#[command(after_help = "Examples:
  plyfleet datagen --engine cmd=builtin nodes=500 --games 20 --out data
  plyfleet datagen --engine nodes=5000 --positions 100M --format bullet --usual-filters --out data")]
#[command(group(clap::ArgGroup::new("size").required(true).multiple(true)))]
pub(crate) struct Args {
    /// The engine and its limit, as for `match` [default: that of plyfleet.toml]
    #[arg(long, num_args = 1.., value_name = "KEY=VALUE", alias = "each")]
    engine: Vec<String>,
    /// End with the game that reaches so many positions before any filter, such as 100M
    #[arg(long, value_name = "N", value_parser = parse_amount, group = "size")]
    positions: Option<u64>,
    /// End after so many games
    #[arg(long, value_name = "N", value_parser = parse_amount, group = "size")]
    games: Option<u64>,
    /// The folder for the data and its manifest
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The files' format; `export` writes any other later
    #[arg(long, value_enum, default_value_t = Format::Viri)]
    format: Format,
    /// The largest size of a file
    #[arg(long, value_name = "SIZE", value_parser = parse_size, default_value = "256M")]
    shard_size: u64,
    /// Take the openings from the engine's genfens, and pass it these words [default: if it has one]
    #[arg(long, value_name = "WORDS", num_args = 0..=1, default_missing_value = "", conflicts_with = "random_plies")]
    genfens: Option<String>,
    /// Make each opening of so many random plies, after the start position or the book [default: 8 or 9]
    #[arg(long, value_name = "N")]
    random_plies: Option<u32>,
    /// Throw out a random opening that the engine scores beyond so many centipawns; 0 keeps all
    #[arg(long, value_name = "CP", default_value_t = 600)]
    max_opening_score: u32,
    /// Play Chess960 with another start position for each side
    #[arg(long, alias = "dfrc", conflicts_with_all = ["genfens", "openings"])]
    double_chess960: bool,
    /// Folders of Syzygy tables that end a game, separated as in PATH
    #[arg(long, value_name = "PATHS")]
    tb: Option<String>,
    #[command(flatten)]
    rules: Games,
    #[command(flatten)]
    filters: FilterOptions,
    #[command(flatten)]
    run: RunOptions,
}

impl Args {
    pub(super) async fn run(mut self) -> Result<Exit> {
        let mut project = Project::unless_named(&self.engine)?;
        let engine = engine_of(&mut project, &self.engine)?;
        let rules = project.as_ref().map(Project::rules).transpose()?.unwrap_or_default();
        self.rules.chess960 |= self.double_chess960;
        // A book for tests is lopsided on purpose.
        let games = self.rules.over(Rules { book: None, tb: self.tb.or(rules.tb), ..rules })?;
        let openings = OpeningRules {
            source: if self.genfens.is_some() {
                OpeningSource::Genfens
            } else {
                OpeningSource::Auto
            }
            .into(),
            genfens_text: self.genfens.unwrap_or_default(),
            random_plies: self.random_plies,
            max_score: self.max_opening_score,
            is_double: self.double_chess960,
            ..OpeningRules::default()
        };
        let folder =
            path::absolute(&self.out).ok().and_then(|it| it.into_os_string().into_string().ok());
        let files = DataFiles {
            folder: folder.context("--out needs a path that is UTF-8")?,
            key: random_secret(),
            format: DataFormat::from(self.format).into(),
            filter: Some(self.filters.for_format(self.format)?),
            shard_bytes: self.shard_size,
        };
        let datagen = Datagen::new(engine, games)
            .positions(self.positions)
            .games(self.games)
            .openings(openings)
            .files(files);
        let launch = Launch::new(Project::attach(project, datagen.build()?), &self.run)?;
        let Some(Kind::Datagen(spec)) = &launch.submission.spec().kind else {
            unreachable!("it was built as one")
        };
        let mut writer = ShardWriter::create(spec)?;
        if self.run.execution.detach {
            note!("`plyfleet resume` writes the files, while the run goes on or after it");
        }
        launch.run(&mut writer).await.inspect_err(|_| writer.give_up())
    }
}
