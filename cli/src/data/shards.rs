//! The files of a run that makes training data, and their manifest.
//!
//! A shard has the ending `.part` until it is whole, so a kill leaves no torn record in a data file. A
//! command that resumes the run writes every shard again from the store, so none has a game twice.

use std::{
    fs::{self, File},
    io::{BufWriter, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use plyfleet_client::Event;
use plyfleet_proto::v1::{
    DataFiles, DataFormat, DatagenSpec, Run, RunStatus, book_spec::Source, engine_spec::Program,
};
use plyfleet_report::{Details, Report};
use serde::Serialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::Encoder;
use crate::{follow::Observer, options::Execution, outage::Outage, progress};

const MANIFEST: &str = "manifest.json";
const PREFIX: &str = "data-";

#[derive(Clone, Default, Serialize)]
struct Shard {
    /// In the manifest only its name.
    path: String,
    bytes: u64,
    sha256: String,
    games: u64,
    /// After the filters.
    positions: u64,
}

struct OpenShard {
    shard: Shard,
    file: BufWriter<File>,
    hasher: Sha256,
}

/// The folder, as far as it is written.
struct Folder {
    path: PathBuf,
    spec: DatagenSpec,
    files: DataFiles,
    whole: Vec<Shard>,
    open: Option<OpenShard>,
    /// The games that an earlier command has written here, and the run's purges at that time.
    earlier: Option<(u64, u64)>,
    /// Held while this command writes here, where the file system has locks.
    _lock: File,
}

pub(crate) struct ShardWriter {
    folder: Folder,
    encoder: Encoder,
    /// A run's state, and how many of its games count.
    counted: (u64, u64),
    has_seen_run: bool,
}

impl ShardWriter {
    /// Claims the folder of a new run, which must hold no data.
    pub(crate) fn create(spec: &DatagenSpec) -> Result<Self> {
        let path = PathBuf::from(&spec.files.as_ref().context("the run has no files")?.folder);
        fs::create_dir_all(&path).with_context(|| format!("cannot create {}", path.display()))?;
        let writer = Self::open(spec, &path)?;
        let is_unclaimed = !path.join(MANIFEST).exists()
            || read_manifest(&path)
                .is_some_and(|it| it["key"].is_string() && it["status"] == "error");
        ensure!(
            is_unclaimed && data_files(&path, &["vf", "bin", "txt", "pgn"])?.is_empty(),
            "{} holds data or a manifest already; choose another folder, or go on with that run by `plyfleet resume`",
            path.display()
        );
        writer.folder.write_manifest(None)?;
        Ok(writer)
    }

    /// The writer of a stored run, if this machine has the folder that was made for it.
    pub(crate) fn resumed(spec: &DatagenSpec) -> Result<Option<Self>> {
        let Some(files) = &spec.files else { return Ok(None) };
        let path = Path::new(&files.folder);
        let Some(manifest) = read_manifest(path).filter(|it| it["key"] == files.key) else {
            return Ok(None);
        };
        let mut writer = Self::open(spec, path)?;
        writer.folder.earlier = manifest["games"].as_u64().zip(manifest["purges"].as_u64());
        Ok(Some(writer))
    }

    /// Frees the folder of a run that could not be submitted.
    pub(crate) fn give_up(self) {
        if !self.has_seen_run {
            _ = fs::remove_file(self.folder.path.join(MANIFEST));
        }
    }

    fn open(spec: &DatagenSpec, path: &Path) -> Result<Self> {
        let files = spec.files.clone().unwrap_or_default();
        let lock = File::create(path.join(".lock"))
            .with_context(|| format!("cannot write in {}", path.display()))?;
        let is_taken = matches!(lock.try_lock(), Err(fs::TryLockError::WouldBlock));
        ensure!(!is_taken, "another command is writing to {}", path.display());
        let encoder = Encoder::new(spec, files.format(), files.filter.unwrap_or_default())?;
        let folder = Folder {
            path: path.into(),
            spec: spec.clone(),
            files,
            whole: Vec::new(),
            open: None,
            earlier: None,
            _lock: lock,
        };
        Ok(Self { folder, encoder, counted: (0, 0), has_seen_run: false })
    }

    fn failure(&self) -> Outage {
        Outage(format!("cannot write the data in {}", self.folder.path.display()))
    }
}

impl Observer for ShardWriter {
    fn wants_games(&self) -> bool {
        true
    }

    fn observe(&mut self, event: &Event, run: &Run) -> Result<()> {
        if !std::mem::replace(&mut self.has_seen_run, true) {
            self.folder.publish(run).with_context(|| self.failure())?;
        }
        let Self { folder, encoder, counted, .. } = self;
        let written = match event {
            Event::Data(job) => {
                if counted.0 != run.folded_jobs {
                    let Some(Details::Datagen(data)) = Report::from(run.clone()).details else {
                        return Ok(());
                    };
                    *counted = (run.folded_jobs, data.games);
                }
                encoder.encode(job, counted.1, |bytes, positions| folder.add(bytes, positions, run))
            }
            Event::GamesVoided => {
                *encoder = Encoder::new(
                    &folder.spec,
                    folder.files.format(),
                    folder.files.filter.unwrap_or_default(),
                )?;
                (folder.whole, folder.open, folder.earlier, *counted) = <_>::default();
                folder.publish(run)
            }
            _ => Ok(()),
        };
        written.with_context(|| self.failure())
    }

    fn conclude(&mut self, report: &Report, execution: &Execution) -> Result<()> {
        let folder = &mut self.folder;
        if folder.is_behind(&report.run) {
            note!("the files in {} are as they were", folder.path.display());
            return ().conclude(report, execution);
        }
        let closed = folder.close_shard().and_then(|()| folder.publish(&report.run));
        closed.with_context(|| self.failure())?;
        let Folder { path, whole, .. } = &self.folder;
        let files = Vec::from_iter(
            whole
                .iter()
                .map(|it| Shard { path: path.join(&it.path).display().to_string(), ..it.clone() }),
        );
        let positions = plyfleet_report::figures::counted(
            whole.iter().map(|it| it.positions).sum(),
            "position",
        );
        let shards = plyfleet_report::figures::counted(whole.len() as u64, "file");
        let line = format!("Wrote {positions} in {shards} to {}\n", path.display());
        execution.output.write_report_with("", report, &line, [("files", json!(files))])?;
        note!("{}", progress::summary(&report.run));
        Ok(())
    }
}

impl Folder {
    /// A shard ends before the game that would take it past its size.
    fn add(&mut self, bytes: &[u8], positions: u64, run: &Run) -> Result<()> {
        if self.open.as_ref().is_some_and(|it| {
            it.shard.bytes > 0 && it.shard.bytes + bytes.len() as u64 > self.files.shard_bytes
        }) {
            self.close_shard()?;
            self.publish(run)?;
        }
        let open = match &mut self.open {
            Some(open) => open,
            closed => {
                let ending = ending(self.files.format());
                let path = format!("{PREFIX}{:08}.{ending}", self.whole.len() + 1);
                let file = BufWriter::new(File::create(self.path.join(format!("{path}.part")))?);
                closed.insert(OpenShard {
                    shard: Shard { path, ..Shard::default() },
                    file,
                    hasher: Sha256::new(),
                })
            }
        };
        open.file.write_all(bytes)?;
        open.hasher.update(bytes);
        let shard = &mut open.shard;
        (shard.bytes, shard.games, shard.positions) =
            (shard.bytes + bytes.len() as u64, shard.games + 1, shard.positions + positions);
        Ok(())
    }

    fn close_shard(&mut self) -> Result<()> {
        let Some(OpenShard { shard, file, hasher }) = self.open.take() else { return Ok(()) };
        file.into_inner()?.sync_all()?;
        fs::rename(self.path.join(format!("{}.part", shard.path)), self.path.join(&shard.path))?;
        self.whole.push(Shard { sha256: hex::encode(hasher.finalize()), ..shard });
        Ok(())
    }

    /// Whether the folder has more games from an earlier command than this one has written again.
    fn is_behind(&self, run: &Run) -> bool {
        let shards = self.whole.iter().chain(self.open.as_ref().map(|open| &open.shard));
        let written: u64 = shards.map(|shard| shard.games).sum();
        self.earlier.is_some_and(|(games, purges)| written < games && purges == run.purges)
    }

    /// Makes the whole shards the folder's contents, unless that would lose games.
    fn publish(&self, run: &Run) -> Result<()> {
        if !self.is_behind(run) {
            self.remove_others()?;
            self.write_manifest(Some(run))?;
        }
        Ok(())
    }

    /// Removes the shards that an earlier command has left, and that the run no longer has.
    fn remove_others(&self) -> Result<()> {
        let last = self.whole.last().map_or("", |shard| &shard.path);
        let others = data_files(&self.path, &[ending(self.files.format())])?
            .into_iter()
            .filter(|name| name.as_str() > last || name.ends_with(".part"));
        others.into_iter().try_for_each(|name| Ok(fs::remove_file(self.path.join(name))?))
    }

    fn write_manifest(&self, run: Option<&Run>) -> Result<()> {
        let Self { spec, files, whole, .. } = self;
        let (engine, rules) =
            (spec.engine.clone().unwrap_or_default(), spec.rules.clone().unwrap_or_default());
        let (openings, filter) =
            (spec.openings.clone().unwrap_or_default(), files.filter.unwrap_or_default());
        let program = match &engine.program {
            Some(Program::Git(git)) => {
                json!({ "commit": git.commit, "net": git.net_name, "net_sha256": git.net })
            }
            Some(Program::Local(local)) => json!({ "path": local.path, "args": local.args }),
            Some(Program::Shipped(shipped)) => {
                json!({ "path": shipped.origin, "args": shipped.args, "sha256": shipped.artifact })
            }
            _ => json!({ "builtin": env!("CARGO_PKG_VERSION") }),
        };
        let options = engine
            .options
            .iter()
            .map(|it| json!({ "name": it.name, "value": it.value, "sha256": it.artifact }));
        let (limits, word) = (engine.limits.unwrap_or_default(), |name: &str| {
            name.rsplit('_').next().map(str::to_lowercase)
        });
        let source = run.and_then(|run| match Report::from(run.clone()).details {
            Some(Details::Datagen(data)) if data.games > 0 => Some(data.openings),
            _ => None,
        });
        let book = spec.book.as_ref().map(|book| {
            let sha256 = match &book.source {
                Some(Source::Artifact(name)) => Some(name),
                _ => None,
            };
            json!({ "name": book.name, "packed_sha256": sha256, "sequential": book.sequential, "start": book.skip + 1 })
        });
        let manifest = json!({
            "key": files.key,
            "run": run.map(|run| run.id),
            "seed": run.map(|run| run.seed),
            "status": run.map(|run| run.status().word()),
            "purges": run.map(|run| run.purges),
            "complete": run.is_some_and(|run| run.status() == RunStatus::Done) && self.open.is_none() && self.is_caught_up(run),
            "engine": {
                "name": engine.name, "program": program, "options": Vec::from_iter(options),
                "nodes": limits.nodes, "depth": limits.depth, "time_control": engine.time_control(),
            },
            "chess960": rules.chess960,
            "openings": {
                "source": source, "genfens": openings.genfens_text, "random_plies": openings.random_plies,
                "max_score": openings.max_score, "double_chess960": openings.is_double, "book": book,
            },
            "adjudication": {
                "draw": rules.draw.map(|it| json!({ "movenumber": it.after_move, "movecount": it.moves, "score": it.centipawns })),
                "resign": rules.resign.map(|it| json!({ "movecount": it.moves, "score": it.centipawns, "twosided": it.two_sided })),
                "maxmoves": rules.max_moves, "tb": rules.tablebases.map(|it| it.paths),
            },
            "format": word(files.format().as_str_name()),
            "filters": {
                "skip_plies": filter.first_ply, "skip_checks": filter.checks, "skip_tactical": filter.tactical,
                "skip_mates": filter.mates, "max_score": filter.max_score, "skip_duplicates": filter.duplicates_bytes,
            },
            "games": whole.iter().map(|it| it.games).sum::<u64>(),
            "positions": whole.iter().map(|it| it.positions).sum::<u64>(),
            "files": whole,
        });
        let draft = self.path.join(format!("{MANIFEST}.part"));
        fs::write(&draft, format!("{manifest:#}\n"))?;
        Ok(fs::rename(draft, self.path.join(MANIFEST))?)
    }

    fn is_caught_up(&self, run: Option<&Run>) -> bool {
        run.and_then(|run| run.progress.as_ref()?.games)
            == Some(self.whole.iter().map(|it| it.games).sum())
    }
}

fn read_manifest(folder: &Path) -> Option<Value> {
    serde_json::from_slice(&fs::read(folder.join(MANIFEST)).ok()?).ok()
}

fn ending(format: DataFormat) -> &'static str {
    match format {
        DataFormat::Viri => "vf",
        DataFormat::Bullet => "bin",
        DataFormat::Text => "txt",
        DataFormat::Pgn => "pgn",
    }
}

/// The names of the shards in a folder, whole or not.
fn data_files(folder: &Path, endings: &[&str]) -> Result<Vec<String>> {
    let names =
        fs::read_dir(folder)?.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
    let is_shard = |name: &String| {
        let number = name.strip_prefix(PREFIX).and_then(|rest| rest.split_once('.'));
        number.is_some_and(|(number, ending)| {
            number.len() == 8
                && number.parse::<u32>().is_ok()
                && endings.contains(&ending.trim_end_matches(".part"))
        })
    };
    Ok(names.filter(is_shard).collect())
}
