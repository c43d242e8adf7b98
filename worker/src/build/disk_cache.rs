//! A bounded folder of fetched files and built programs, which several workers may share.
//!
//! An entry is a folder named by a hash of all that went into it. It appears whole, by a rename,
//! and the entries that were used longest ago are removed first.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use plyfleet_proto::sha256_hex;
use tempfile::TempDir;

use crate::{
    context::Context,
    job_error::{JobError, unfit_worker},
};

/// Its time says when an entry was last used.
const STAMP: &str = ".used";

/// An entry that was used within this time may be in use, and stays.
const IN_USE: Duration = Duration::from_secs(600);

/// A scratch folder of this age was left by a worker that was killed.
const ABANDONED: Duration = Duration::from_secs(24 * 3600);

pub(super) fn io_error(context: &Context) -> impl Fn(io::Error) -> JobError {
    let folder = context.resources.config.cache_folder.display();
    move |error| unfit_worker(format!("cannot use the cache in {folder}: {error}"))
}

/// A folder to work in, on the cache's file system.
pub(super) fn scratch(context: &Context) -> Result<TempDir, JobError> {
    let root = &context.resources.config.cache_folder;
    let make = || fs::create_dir_all(root).and_then(|()| TempDir::with_prefix_in("scratch-", root));
    make().map_err(io_error(context))
}

/// The file or folder `name` of the entry for `key`. If there is none, `make` is told where to write it.
pub(super) fn entry(
    key: &str,
    name: &str,
    context: &Context,
    make: impl FnOnce(&Path) -> Result<(), JobError>,
) -> Result<PathBuf, JobError> {
    let config = &context.resources.config;
    // The name came from another machine, and may be a path of either kind.
    let name = name
        .rsplit(['/', '\\', ':'])
        .next()
        .filter(|name| !name.trim_matches('.').is_empty() && *name != STAMP);
    let name = name.unwrap_or("file");
    let folder = config.cache_folder.join(&sha256_hex(format!("{key} {name}").as_bytes())[..32]);
    let file = folder.join(name);
    if !file.exists() {
        let fresh = scratch(context)?;
        make(&fresh.path().join(name))?;
        // Windows flushes only a file that is open for writing, and Linux starts no such file.
        File::options()
            .read(true)
            .write(cfg!(windows))
            .open(fresh.path().join(name))
            .map(|made| made.sync_all())
            .ok();
        if !file.exists() {
            fs::remove_dir_all(&folder).ok();
        }
        // If this fails because another worker was quicker, its entry is as good.
        fs::rename(fresh.path(), &folder)
            .or_else(|error| if file.exists() { Ok(()) } else { Err(error) })
            .map_err(io_error(context))?;
    }
    fs::write(folder.join(STAMP), "used").map_err(io_error(context))?;
    evict(&config.cache_folder, config.cache_bytes, SystemTime::now());
    Ok(file)
}

/// An artifact as a file that may be run.
pub(crate) fn artifact(sha256: &str, name: &str, context: &Context) -> Result<PathBuf, JobError> {
    entry(sha256, name, context, |path| {
        let bytes =
            context.control.during(format!("fetching {name}"), || context.download(sha256))?;
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o700);
        let file = options.write(true).create_new(true).open(path);
        file.and_then(|mut file| io::Write::write_all(&mut file, &bytes)).map_err(io_error(context))
    })
}

fn bytes_below(folder: &Path) -> u64 {
    let size = |entry: fs::DirEntry| {
        let metadata = entry.metadata().ok()?;
        Some(if metadata.is_dir() { bytes_below(&entry.path()) } else { metadata.len() })
    };
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(size).sum()
}

fn evict(root: &Path, limit_bytes: u64, now: SystemTime) {
    let age = |path: &Path| now.duration_since(path.metadata().ok()?.modified().ok()?).ok();
    let mut entries = Vec::new();
    for folder in fs::read_dir(root).into_iter().flatten().flatten() {
        let (path, is_scratch) =
            (folder.path(), folder.file_name().as_encoded_bytes().starts_with(b"scratch-"));
        if is_scratch && age(&path).is_some_and(|age| age > ABANDONED) {
            fs::remove_dir_all(&path).ok();
        } else if path.join(STAMP).exists() {
            entries.push((age(&path.join(STAMP)).unwrap_or_default(), bytes_below(&path), path));
        }
    }
    entries.sort();
    let mut total = 0;
    for (age, bytes, path) in entries {
        total += bytes;
        if total > limit_bytes && age > IN_USE {
            fs::remove_dir_all(path).ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_unused_entries_go_and_nothing_else() {
        let (root, now) = (TempDir::new().unwrap(), SystemTime::now());
        for (name, hours) in [("fresh", 0), ("old", 1), ("oldest", 2)] {
            fs::create_dir(root.path().join(name)).unwrap();
            fs::write(root.path().join(name).join("program"), [0; 100]).unwrap();
            let stamp = File::create(root.path().join(name).join(STAMP)).unwrap();
            stamp.set_modified(now - Duration::from_hours(hours)).unwrap();
        }
        fs::create_dir(root.path().join("foreign")).unwrap();
        let left = |limit| {
            evict(root.path(), limit, now);
            ["fresh", "old", "oldest", "foreign"].map(|name| root.path().join(name).exists())
        };
        assert_eq!(left(250), [true, true, false, true]);
        assert_eq!(left(0), [true, false, false, true]);
    }
}
