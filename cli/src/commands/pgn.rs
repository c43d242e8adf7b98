//! `plyfleet pgn`

use std::{
    fs::File,
    io::{self, BufReader, BufWriter, Read, Write},
    path::{Path, PathBuf},
};

use anyhow::Result;
use plyfleet_engine::pgn::{PgnGame, PgnWarning};
use plyfleet_suites::games::{self, Entry};
use plyfleet_suites::{archive::with_unpacked, text::Encoding};
use serde_json::{Map, Value, json};

use crate::{exit::Exit, output};

/// Check PGN games, and write them in export format
///
/// A broken game is reported with its line and left out; the rest are written, and the exit code is 2.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  plyfleet pgn games.pgn > clean.pgn
  plyfleet pgn --check games.pgn")]
pub(crate) struct Args {
    /// PGN files, plain or in zip, gzip or zstd; - is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The files' encoding, if it is not UTF-8 and they have no byte-order mark
    #[arg(long, value_name = "NAME")]
    encoding: Option<Encoding>,
    /// Only check and count the games
    #[arg(long, conflicts_with = "json")]
    check: bool,
    /// Print one JSON object in place of the text
    #[arg(long)]
    json: bool,
}

/// Games are written as they are read, so that a file of any size takes the same memory.
struct Export<'a> {
    args: &'a Args,
    out: BufWriter<io::Stdout>,
    games: u64,
    errors: u64,
    first_error: Option<String>,
}

impl Args {
    pub(super) fn run(self) -> Result<Exit> {
        let out = BufWriter::with_capacity(1 << 16, io::stdout());
        let mut export = Export { args: &self, out, games: 0, errors: 0, first_error: None };
        output::unless_closed(export.all_files())?;
        Ok(if export.errors == 0 { Exit::Success } else { Exit::BadInput })
    }
}

impl Export<'_> {
    /// Fails only if the output does.
    fn all_files(&mut self) -> io::Result<()> {
        if self.args.json {
            write!(self.out, "{{\"games\": [")?;
        }
        for path in &self.args.files {
            let read = if path == Path::new("-") {
                Ok(self.file(path, &mut io::stdin()))
            } else {
                File::open(path).and_then(|file| {
                    with_unpacked(BufReader::new(file), |bytes| self.file(path, bytes))
                })
            };
            match read {
                Ok(written) => written?,
                Err(error) => self.report(format!("cannot read {}: {error}", path.display())),
            }
        }
        if self.args.json {
            let error =
                self.first_error.as_ref().map(|error| format!(", \"error\": {}", json!(error)));
            writeln!(self.out, "\n]{}}}", error.unwrap_or_default())?;
        } else if self.args.check {
            writeln!(self.out, "Games: {}\nErrors: {}", self.games, self.errors)?;
        }
        self.out.flush()
    }

    fn file(&mut self, path: &Path, bytes: &mut dyn Read) -> io::Result<()> {
        let (name, before) = (path.display(), self.games + self.errors);
        games::read(bytes, self.args.encoding.unwrap_or_default(), &mut |entry| {
            match entry {
                Entry::Game(game) => self.write(game)?,
                Entry::Error(error) => self.report(format!("{name}: {error}")),
                Entry::Warning(warning @ PgnWarning::BadBytes(_)) => {
                    note!("warning: {name}: {warning}; name the file's encoding with --encoding")
                }
                Entry::Warning(warning) => note!("warning: {name}: {warning}"),
            }
            Ok(())
        })?;
        if self.games + self.errors == before {
            self.report(format!("{name} holds no game"));
        }
        Ok(())
    }

    fn write(&mut self, game: &PgnGame) -> io::Result<()> {
        self.games += 1;
        if self.args.json {
            write!(self.out, "{}\n{}", if self.games > 1 { "," } else { "" }, to_json(game))
        } else if self.args.check {
            Ok(())
        } else {
            write!(self.out, "{game}")
        }
    }

    fn report(&mut self, error: String) {
        note!("error: {error}");
        self.errors += 1;
        self.first_error.get_or_insert(error);
    }
}

fn to_json(record: &PgnGame) -> Value {
    let game = record.main_line().to_game();
    let tags = record.tags().into_iter().map(|(name, value)| (name.to_owned(), value.into()));
    let moves = game.positions().iter().zip(game.moves()).map(|(board, &mv)| board.uci(mv));
    json!({ "tags": Map::from_iter(tags), "moves": Vec::from_iter(moves), "fen": game.board().to_string() })
}
