//! The difference between the sources of two revisions, with their submodules and large files.

use std::{
    collections::BTreeSet,
    fmt::Write,
    time::{Duration, Instant},
};

use plyfleet_proto::v1::GitProgram;
use similar::TextDiff;

use super::pack::{self, File, Files, PackError};
use crate::runs::Inputs;

const MAX_DIFF_BYTES: usize = 1 << 20;

/// After this long, a diff is longer than it need be.
const TIME_FOR_SHORTEST: Duration = Duration::from_secs(2);

/// The files as a worker writes them: the commit's, and then its parts over those. A worker may
/// also fetch the commit itself, so a part has to be what the commit points to.
pub(super) fn sources(git: &GitProgram, artifacts: &Inputs) -> Result<Files, PackError> {
    let artifact = |name| artifacts.get(name).ok_or(PackError::Incomplete);
    let mut files = pack::files(artifact(&git.pack)?, &git.commit)?;
    for ((path, name), commit) in
        git.part_paths.iter().zip(&git.part_artifacts).zip(&git.part_commits)
    {
        let pointer = files.get_mut(path.as_bytes()).ok_or(PackError::StrayPart)?;
        if !points_to(pointer, name, commit) {
            return Err(PackError::StrayPart);
        } else if commit.is_empty() {
            pointer.bytes = artifact(name)?[..].into();
        } else {
            let inner = pack::files(artifact(name)?, commit)?.into_iter();
            files.extend(
                inner.map(|(inner, file)| ([path.as_bytes(), b"/", &inner].concat(), file)),
            );
        }
    }
    Ok(files)
}

/// Whether this is a submodule at `commit`, or else Git LFS's pointer to `artifact`.
fn points_to(file: &File, artifact: &str, commit: &str) -> bool {
    let text = String::from_utf8_lossy(&file.bytes);
    if !commit.is_empty() {
        return file.mode == 0o160000 && text.trim_end().ends_with(commit);
    }
    let is_pointer_line = |line: &str| {
        line == "version https://git-lfs.github.com/spec/v1"
            || line.starts_with("size ") && line[5..].parse::<u64>().is_ok()
    };
    let rest = Vec::from_iter(text.lines().filter(|line| !is_pointer_line(line)));
    rest == [format!("oid sha256:{artifact}")]
}

/// Appends a unified diff to `text`, and returns the paths of the changes that it does not show.
pub(super) fn append(text: &mut String, old: &Files, new: &Files) -> Vec<String> {
    let (mut unshown, deadline) = (Vec::new(), Instant::now() + TIME_FOR_SHORTEST);
    for path in BTreeSet::from_iter(old.keys().chain(new.keys())) {
        let sides = [old, new].map(|files| files.get(path));
        if sides[0] == sides[1] {
            continue;
        }
        let path = String::from_utf8_lossy(path).escape_debug().to_string();
        let contents = sides.map(|file| file.map_or(&[][..], |file| &file.bytes));
        if text.len() > MAX_DIFF_BYTES
            || contents.iter().any(|it| it.contains(&0) || it.len() > 16 * MAX_DIFF_BYTES)
        {
            unshown.push(path);
            continue;
        }
        let [before, after] = contents.map(String::from_utf8_lossy);
        let lines = TextDiff::configure().deadline(deadline).diff_lines(&*before, &*after);
        let hunks = lines.unified_diff().to_string();
        if hunks.len() > MAX_DIFF_BYTES {
            unshown.push(path);
            continue;
        }
        let [old_mode, new_mode] =
            sides.map(|file| file.map_or("absent".into(), |it| format!("{:o}", it.mode)));
        let modes = if old_mode == new_mode {
            String::new()
        } else {
            format!(" ({old_mode} -> {new_mode})")
        };
        _ = write!(text, "--- a/{path}\n+++ b/{path}{modes}\n{hunks}");
    }
    unshown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_takes_the_place_only_of_a_pointer_to_it() {
        let file = |mode, text: &str| File { mode, bytes: text.as_bytes().into() };
        let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 7\n";
        assert!(points_to(&file(0o100644, pointer), "ab", ""));
        assert!(!points_to(&file(0o100644, pointer), "cd", ""));
        assert!(!points_to(&file(0o100644, &format!("{pointer}all: other\n")), "ab", ""));
        let submodule = "Subproject commit ab\n";
        assert!(points_to(&file(0o160000, submodule), "pack", "ab"));
        assert!(!points_to(&file(0o160000, submodule), "pack", "cd"));
        assert!(!points_to(&file(0o100644, submodule), "pack", "ab"));
    }
}
