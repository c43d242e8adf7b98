//! A lock that lets only one command at a time write a match's files. Two would write each game
//! twice.

use std::{
    fs::{self, File, TryLockError},
    path::PathBuf,
};

use anyhow::{Result, bail};
use plyfleet_proto::v1::Run;

use crate::home;

/// Held until it is dropped, or the command ends in any way.
pub(super) struct WriterLock {
    path: PathBuf,
    _file: File,
}

impl WriterLock {
    /// `None` if locks cannot be had here, which keeps no match from being played.
    pub(super) fn take(run: &Run) -> Result<Option<Self>> {
        let Ok(folder) = home::folder() else { return Ok(None) };
        let path = folder.join(format!("run-{}-{}.lock", run.id, run.created_ms));
        let Ok(file) = fs::create_dir_all(folder).and_then(|()| File::create(&path)) else {
            return Ok(None);
        };
        match file.try_lock() {
            Ok(()) => Ok(Some(Self { path, _file: file })),
            Err(TryLockError::Error(_)) => Ok(None),
            Err(TryLockError::WouldBlock) => bail!(
                "another command is at work on run {} and writes its files; if it is suspended, \
                 continue it with `fg` or end it",
                run.id
            ),
        }
    }
}

impl Drop for WriterLock {
    fn drop(&mut self) {
        fs::remove_file(&self.path).ok();
    }
}
