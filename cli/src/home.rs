//! The user's data folder, with the default store and the token that `serve` keeps.

use std::{
    env, fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use etcetera::BaseStrategy;
use plyfleet_suites::text::{Encoding, Text};
use tempfile::NamedTempFile;

use crate::outage::Outage;

pub(crate) fn folder() -> Result<PathBuf> {
    let base = etcetera::choose_base_strategy().context("there is no home folder; pass --db")?;
    Ok(base.data_dir().join("plyfleet"))
}

/// A certificate or a key. PEM is text, which an editor may have saved as UTF-16.
pub(crate) fn read_pem(path: &Path) -> Result<Vec<u8>> {
    let read = Text::read(path, Encoding::default());
    Ok(read.with_context(|| format!("cannot read {}", path.display()))?.text.into())
}

/// An environment variable that is set and not empty.
pub(crate) fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.trim().is_empty())
}

pub(crate) fn token_path() -> Result<PathBuf> {
    Ok(folder()?.join("token"))
}

pub(crate) fn kept_token() -> Option<String> {
    fs::read_to_string(token_path().ok()?).ok().filter(|token| !token.trim().is_empty())
}

/// The kept token, which is made if there is none.
pub(crate) fn keep_token() -> Result<String> {
    let path = token_path()?;
    let failure =
        || Outage(format!("cannot keep a token in {}; set PLYFLEET_TOKEN", path.display()));
    if !path.exists() {
        let file = private_file(&path, &format!("plyfleet_{}\n", plyfleet_proto::random_secret()));
        // If another `serve` was quicker, its token stands.
        file.with_context(failure)?.persist_noclobber(&path).ok();
    }
    kept_token().with_context(failure)
}

/// A complete file beside `path` that only its owner can read, ready to be moved there.
pub(crate) fn private_file(path: &Path, contents: &str) -> io::Result<NamedTempFile> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(contents.as_bytes())?;
    Ok(file)
}
