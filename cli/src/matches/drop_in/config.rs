//! The file of `-config`, from which a script continues a match. It names the stored run, which
//! has the games.

use std::{
    fs,
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use plyfleet_proto::{
    Setting, sha256_hex,
    v1::{MatchSpec, Run},
};
use plyfleet_suites::text::{Encoding, Text};
use prost::Message;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

const DEFAULT_NAME: &str = "config.json";

/// What the keys of `-config` ask for.
#[derive(Default)]
pub(super) struct ConfigKeys {
    pub(super) loaded: Option<SavedMatch>,
    /// Only the loaded file's flags are taken, for a new match.
    pub(super) drops_games: bool,
    pub(super) outname: Option<PathBuf>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct SavedMatch {
    pub(super) run: i64,
    /// Tells the run from one with its number in another store.
    pub(super) created_ms: i64,
    pub(super) arguments: Vec<String>,
    /// The hash of all that must stay the same while the match goes on.
    pub(super) settings: String,
}

impl ConfigKeys {
    pub(super) fn read<'a>(words: impl Iterator<Item = &'a String>) -> Result<Self> {
        let (mut keys, mut file, mut is_discarded) = (Self::default(), None, false);
        for word in words {
            let setting = Setting::parse(word)?;
            match setting.key {
                "file" => file = Some(setting.text()?),
                "outname" => keys.outname = Some(setting.text()?.into()),
                "discard" => is_discarded = setting.switch()?,
                "stats" => keys.drops_games = !setting.switch()?,
                _ => return Err(setting.unknown(&["file", "outname", "discard", "stats"]).into()),
            }
        }
        if let Some(file) = file.filter(|_| !is_discarded) {
            keys.loaded = Some(load(Path::new(file)).with_context(|| file.to_owned())?);
            keys.outname.get_or_insert(file.into());
        }
        Ok(keys)
    }
}

fn load(path: &Path) -> Result<SavedMatch> {
    let mut file: Value = serde_json::from_str(&Text::read(path, Encoding::default())?.json())?;
    ensure!(
        file.get("plyfleet").is_some(),
        "plyfleet did not write it, and cannot continue another program's match; give the flags again"
    );
    Ok(serde_json::from_value(file["plyfleet"].take())?)
}

/// A match may go on with more rounds, or with more games at once.
pub(super) fn settings_of(spec: &MatchSpec) -> String {
    sha256_hex(&MatchSpec { rounds: None, concurrency: 0, ..spec.clone() }.encode_to_vec())
}

/// A file that is to be written once the run has its number.
pub(in crate::matches) struct ConfigFile {
    pub(super) outname: Option<PathBuf>,
    pub(super) saved: SavedMatch,
}

impl ConfigFile {
    pub(in crate::matches) fn save(self, run: &Run) -> Result<()> {
        let saved = SavedMatch { run: run.id, created_ms: run.created_ms, ..self.saved };
        let text = format!("{:#}\n", json!({ "plyfleet": saved }));
        if let Some(path) = self.outname {
            return replace(&path, &text)
                .with_context(|| format!("cannot write {}", path.display()));
        }
        // Nobody has asked for this file, so it harms no other and fails no match.
        let path = Path::new(DEFAULT_NAME);
        let is_free = fs::metadata(path).is_err_and(|error| error.kind() == ErrorKind::NotFound);
        if is_free || load(path).is_ok() {
            _ = replace(path, &text);
        }
        Ok(())
    }
}

/// A kill, or another match in the same folder, leaves no half of a file.
fn replace(path: &Path, text: &str) -> Result<()> {
    if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
        return Ok(fs::write(path, text)?);
    }
    let mut file = NamedTempFile::new_in(std::path::absolute(path)?.with_file_name(""))?;
    file.write_all(text.as_bytes())?;
    Ok(file.persist(path).map(drop)?)
}
