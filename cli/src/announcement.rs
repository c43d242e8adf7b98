//! A private file through which workers and clients find a coordinator whose address nobody knows
//! beforehand, as under Slurm. They are given it as `--coordinator @FILE`.

use std::{
    io,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result};
use plyfleet_suites::text::{Encoding, Text};
use serde::{Deserialize, Serialize};

use crate::home;

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Announcement {
    pub(crate) url: String,
    /// For clients.
    pub(crate) token: Option<String>,
    pub(crate) worker_token: Option<String>,
    pub(crate) ca: Option<PathBuf>,
}

impl Announcement {
    /// The file that a `--coordinator` value names, if it names one.
    pub(crate) fn path_in(coordinator: &str) -> Option<&Path> {
        coordinator.strip_prefix('@').map(Path::new)
    }

    /// `None` while there is no such file.
    pub(crate) fn read(path: &Path) -> Result<Option<Self>> {
        let text = match Text::read(path, Encoding::default()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            text => text.with_context(|| format!("cannot read {}", path.display()))?,
        };
        let foreign = || format!("{} was not written by `serve --announce`", path.display());
        serde_json::from_str(&text.json()).map(Some).with_context(foreign)
    }

    pub(crate) fn write(&self, path: &Path) -> Result<()> {
        let write =
            || anyhow::Ok(home::private_file(path, &serde_json::to_string(self)?)?.persist(path)?);
        write().map(drop).with_context(|| format!("cannot write {}", path.display()))
    }

    /// The coordinator that the file announces now, unless that is still this one.
    pub(crate) fn successor(&self, path: &Path) -> Option<Self> {
        Self::read(path).ok().flatten().filter(|found| found != self)
    }

    /// Waits until the file announces a coordinator other than `known`.
    pub(crate) async fn next(path: &Path, known: Option<&Self>) -> Result<Self> {
        loop {
            match Self::read(path)? {
                Some(found) if Some(&found) != known => return Ok(found),
                _ => tokio::time::sleep(Duration::from_millis(500)).await,
            }
        }
    }
}
