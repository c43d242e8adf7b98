//! Training data on the command line: formats, filters, and the files of a run.

mod shards;

use anyhow::{Result, ensure};
use plyfleet_engine::training::{Filter, KeySet, write_bullet, write_pgn, write_text};
use plyfleet_proto::v1::{DataFilter, DataFormat, DatagenSpec, FinishedJob, outcome};
use plyfleet_report::Selection;

use crate::units::parse_size;
pub(crate) use shards::ShardWriter;

const MAX_DUPLICATES_BYTES: u64 = 1 << 40;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub(crate) enum Format {
    /// Whole games in viriformat
    Viri,
    /// Single positions in bulletformat
    Bullet,
    /// Single positions as `FEN | score | result`
    Text,
    /// Whole games with scores as comments
    Pgn,
}

impl From<Format> for DataFormat {
    fn from(format: Format) -> Self {
        match format {
            Format::Viri => Self::Viri,
            Format::Bullet => Self::Bullet,
            Format::Text => Self::Text,
            Format::Pgn => Self::Pgn,
        }
    }
}

#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Filters, for bullet and text")]
pub(crate) struct FilterOptions {
    /// What trainers usually skip: 16 plies, checks, captures and promotions, and mate scores
    #[arg(long)]
    usual_filters: bool,
    /// Skip the first plies of each game, those of its opening included
    #[arg(long, value_name = "N")]
    skip_plies: Option<u32>,
    /// Skip positions in check
    #[arg(long)]
    skip_checks: bool,
    /// Skip positions whose move is a capture or a promotion
    #[arg(long)]
    skip_tactical: bool,
    /// Skip positions with a mate score
    #[arg(long)]
    skip_mates: bool,
    /// Skip positions that are scored beyond so many centipawns
    #[arg(long, value_name = "CP", value_parser = clap::value_parser!(u32).range(1..))]
    max_score: Option<u32>,
    /// Skip positions that have come before, with a table of this size. At 3 bytes a position it also skips 0.01% of the others
    #[arg(long, value_name = "SIZE", value_parser = parse_size, num_args = 0..=1, default_missing_value = "512M")]
    skip_duplicates: Option<u64>,
}

impl FilterOptions {
    pub(crate) fn for_format(&self, format: Format) -> Result<DataFilter> {
        let is_usual = self.usual_filters;
        let filter = DataFilter {
            first_ply: self.skip_plies.unwrap_or(if is_usual { 16 } else { 0 }),
            checks: self.skip_checks || is_usual,
            tactical: self.skip_tactical || is_usual,
            mates: self.skip_mates || is_usual,
            max_score: self.max_score.unwrap_or(0),
            duplicates_bytes: self.skip_duplicates.unwrap_or(0),
        };
        ensure!(
            filter == DataFilter::default() || matches!(format, Format::Bullet | Format::Text),
            "filters are for --format bullet and text; viri and pgn hold whole games"
        );
        Ok(filter)
    }
}

/// Turns a run's jobs, in their order, into one format.
pub(crate) struct Encoder {
    selection: Selection,
    format: DataFormat,
    filter: Filter,
    player: String,
    bytes: Vec<u8>,
}

impl Encoder {
    pub(crate) fn new(spec: &DatagenSpec, format: DataFormat, filter: DataFilter) -> Result<Self> {
        let DataFilter { first_ply, checks, tactical, mates, max_score, duplicates_bytes } = filter;
        let memory = plyfleet_worker::Machine::detect().memory_bytes.min(MAX_DUPLICATES_BYTES);
        ensure!(
            duplicates_bytes <= memory,
            "--skip-duplicates asks for more than this machine's {} MiB",
            memory >> 20
        );
        let filter = Filter {
            first_ply,
            skips_checks: checks,
            skips_tactical: tactical,
            skips_mates: mates,
            max_score: Some(max_score).filter(|&most| most > 0),
            seen: (duplicates_bytes > 0).then(|| KeySet::new(duplicates_bytes)),
        };
        let player = spec.engine.as_ref().map(|engine| engine.name.clone()).unwrap_or_default();
        Ok(Self { selection: Selection::new(spec), format, filter, player, bytes: Vec::new() })
    }

    /// Gives `take` each game of the job that counts, as bytes, with the number of its positions in them.
    /// The run's report says how many `games` count so far.
    pub(crate) fn encode(
        &mut self,
        job: &FinishedJob,
        games: u64,
        mut take: impl FnMut(&[u8], u64) -> Result<()>,
    ) -> Result<()> {
        let (_, Some(outcome::Kind::Datagen(outcome))) = job.kinds() else { return Ok(()) };
        let Self { selection, format, filter, player, bytes } = self;
        for stored in &outcome.games {
            if selection.games == games {
                break;
            }
            let Some(game) = selection.take(stored)? else { continue };
            bytes.clear();
            let positions = match format {
                DataFormat::Viri => {
                    bytes.extend(game.bytes);
                    game.positions() as u64
                }
                DataFormat::Bullet => write_bullet(&game, filter, bytes)?,
                DataFormat::Text => write_text(&game, filter, bytes)?,
                DataFormat::Pgn => write_pgn(&game, selection.games, player, bytes)?,
            };
            take(bytes, positions)?;
        }
        Ok(())
    }
}
