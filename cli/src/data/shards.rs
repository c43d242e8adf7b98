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
    DataFiles, DataFormat, DatagenSpec, Run, RunStatus, engine_spec::Program,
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
    /// Held while this command writes here, where the file system has locks.
    _lock: File,
}

pub(crate) struct ShardWriter {
    folder: Folder,
    encoder: Encoder,
    /// A run's state, and how many of its games count.
    counted: (u64, u64),
}

impl ShardWriter {
    /// Claims the folder of a new run, which must hold no data.
    pub(crate) fn create(spec: &DatagenSpec) -> Result<Self> {
        let path = PathBuf::from(&spec.files.as_ref().context("the run has no files")?.folder);
        fs::create_dir_all(&path).with_context(|| format!("cannot create {}", path.display()))?;
        let writer = Self::open(spec, &path)?;
        ensure!(
            data_files(&path)?.is_empty(),
            "{} holds data already; choose another folder, or go on with that run by `plyfleet resume`",
            path.display()
        );
        writer.folder.write_manifest(None)?;
        Ok(writer)
    }

    /// The writer of a stored run, if this machine has the folder that was made for it.
    pub(crate) fn resumed(spec: &DatagenSpec) -> Result<Option<Self>> {
        let Some(files) = &spec.files else { return Ok(None) };
        let path = Path::new(&files.folder);
        let manifest = fs::read(path.join(MANIFEST))
            .ok()
            .and_then(|it| serde_json::from_slice::<Value>(&it).ok());
        manifest.filter(|it| it["key"] == files.key).map(|_| Self::open(spec, path)).transpose()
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
            _lock: lock,
        };
        Ok(Self { folder, encoder, counted: (0, 0) })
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
        let Self { folder, encoder, counted } = self;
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
                (folder.whole, folder.open, *counted) = <_>::default();
                folder.remove_others().and_then(|()| folder.write_manifest(Some(run)))
            }
            _ => Ok(()),
        };
        written.with_context(|| self.failure())
    }

    fn conclude(&mut self, report: &Report, execution: &Execution) -> Result<()> {
        let folder = &mut self.folder;
        let closed = folder.close_shard().and_then(|()| folder.remove_others());
        closed
            .and_then(|()| folder.write_manifest(Some(&report.run)))
            .with_context(|| self.failure())?;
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
            self.write_manifest(Some(run))?;
        }
        let open = match &mut self.open {
            Some(open) => open,
            closed => {
                let ending = match self.files.format() {
                    DataFormat::Viri => "vf",
                    DataFormat::Bullet => "bin",
                    DataFormat::Text => "txt",
                    DataFormat::Pgn => "pgn",
                };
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

    /// Removes the shards that an earlier command has left, and that the run no longer has.
    fn remove_others(&self) -> Result<()> {
        let last = self.whole.last().map_or("", |shard| &shard.path);
        let others = data_files(&self.path)?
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
        let manifest = json!({
            "key": files.key,
            "run": run.map(|run| run.id),
            "seed": run.map(|run| run.seed),
            "complete": run.is_some_and(|run| run.status() == RunStatus::Done) && self.open.is_none() && self.is_caught_up(run),
            "engine": {
                "name": engine.name, "program": program, "options": Vec::from_iter(options),
                "nodes": limits.nodes, "depth": limits.depth, "time_control": engine.time_control(),
            },
            "chess960": rules.chess960,
            "openings": {
                "source": word(openings.source().as_str_name()), "genfens": openings.genfens_text, "random_plies": openings.random_plies,
                "max_score": openings.max_score, "double_chess960": openings.is_double, "book": spec.book.as_ref().map(|it| &it.name),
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

/// The names of the shards in a folder, whole or not.
fn data_files(folder: &Path) -> Result<Vec<String>> {
    let names =
        fs::read_dir(folder)?.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
    let is_shard = |name: &String| {
        let number = name.strip_prefix(PREFIX).and_then(|rest| rest.split_once('.'));
        number.is_some_and(|(number, ending)| {
            number.len() == 8
                && number.parse::<u32>().is_ok()
                && ["vf", "bin", "txt", "pgn"].contains(&ending.trim_end_matches(".part"))
        })
    };
    Ok(names.filter(is_shard).collect())
}
