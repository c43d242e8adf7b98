//! The working tree as a commit, made without touching the index or any branch.

use std::{fs, io::Read, path::Path};

use super::Repository;
use crate::{Error, Result};

/// An untracked file that is larger is taken for no source file.
const MAX_SOURCE_BYTES: u64 = 1 << 20;

const MAX_DIFF_BYTES: usize = 64 << 10;

/// A fixed author and date give equal trees equal commits, and so one build.
const SIGNATURE: [(&str, &str); 6] = [
    ("GIT_AUTHOR_NAME", "plyfleet"),
    ("GIT_AUTHOR_EMAIL", "plyfleet@localhost"),
    ("GIT_AUTHOR_DATE", "946684800 +0000"),
    ("GIT_COMMITTER_NAME", "plyfleet"),
    ("GIT_COMMITTER_EMAIL", "plyfleet@localhost"),
    ("GIT_COMMITTER_DATE", "946684800 +0000"),
];

pub(crate) struct WorkingTree {
    pub(crate) commit: String,
    pub(crate) diff: String,
    pub(crate) notes: Vec<String>,
}

impl WorkingTree {
    /// It has every tracked file, and the untracked ones that are text and not ignored. A program or
    /// an object file that is left from a build would make `make` build nothing.
    pub(crate) fn commit(repository: &Repository) -> Result<Self> {
        let failed = |cause| Error::Git(format!("cannot copy git's index: {cause}"));
        let root = repository
            .work_tree()
            .ok_or_else(|| Error::Git("a remote repository has no working tree".into()))?;
        let (head, folder) = (repository.commit("HEAD")?, tempfile::tempdir().map_err(failed)?);
        let (index, original) = (
            folder.path().join("index"),
            root.join(repository.text(&["rev-parse", "--git-path", "index"])?),
        );
        let written = fs::metadata(&original).and_then(|it| it.modified()).map_err(failed)?;
        fs::copy(original, &index).map_err(failed)?;
        // By this time git knows which files may have changed within the second of their entry.
        fs::File::options()
            .write(true)
            .open(&index)
            .and_then(|it| it.set_modified(written))
            .map_err(failed)?;
        let index = index.to_string_lossy();
        let variables = [&SIGNATURE[..], &[("GIT_INDEX_FILE", &*index)]].concat();
        let git = |arguments: &[&str], input: &str| {
            let output = repository.git_with(arguments, input.as_bytes(), &variables)?;
            Ok::<_, Error>(String::from_utf8_lossy(&output).trim_end_matches('\n').to_owned())
        };

        // git would not look at a file that it was told to assume unchanged.
        git(
            &["update-index", "--no-assume-unchanged", "-z", "--stdin"],
            &git(&["ls-files", "-z"], "")?,
        )?;
        git(&["add", "--update"], "")?;
        // Its settings apply to both sides.
        git(&["reset", "--quiet", &head, "--", "plyfleet.toml"], "")?;
        let untracked = git(
            &["ls-files", "--others", "--exclude-standard", "-z", "--", ":!plyfleet.toml"],
            "",
        )?;
        let (sources, others): (Vec<_>, Vec<_>) =
            untracked.split_terminator('\0').partition(|name| is_source(&root.join(name)));
        git(
            &["update-index", "--add", "-z", "--stdin"],
            &String::from_iter(sources.iter().flat_map(|name| [name, "\0"])),
        )?;
        let tree = git(&["write-tree"], "")?;
        let commit = git(
            &["commit-tree", "--no-gpg-sign", "-p", &head, "-m", "Uncommitted changes", &tree],
            "",
        )?;
        require!(
            !repository.have_same_files(&head, &commit),
            "the working tree has no changes to test; plyfleet.toml applies to both sides"
        );

        let mut diff =
            git(&["diff-tree", "-r", "-M", "--stat", "-p", &head, &commit], "")?.replace('\0', "");
        if diff.len() > MAX_DIFF_BYTES {
            diff.truncate(diff.floor_char_boundary(MAX_DIFF_BYTES));
            diff += &format!("\n(cut at 64 KiB; `git show {commit}` has all of it)");
        }
        let note = |names: &[&str], what| {
            let more = if names.len() > 8 {
                format!(" and {} more", names.len() - 8)
            } else {
                String::new()
            };
            (!names.is_empty())
                .then(|| format!("{what}: {}{more}", names[..names.len().min(8)].join(", ")))
        };
        let changed_submodules = git(
            &["submodule", "--quiet", "foreach", "git diff --quiet HEAD || echo \"$sm_path\""],
            "",
        )
        .unwrap_or_default();
        let notes = [
            note(&sources, "untracked files are tested too"),
            note(
                &others,
                "untracked files that are large or binary are left out, unless you `git add` them",
            ),
            note(
                &Vec::from_iter(changed_submodules.lines()),
                "changes inside a submodule are left out until they are committed there",
            ),
        ];
        Ok(Self { commit, diff, notes: notes.into_iter().flatten().collect() })
    }
}

fn is_source(path: &Path) -> bool {
    let mut bytes = Vec::new();
    fs::symlink_metadata(path).is_ok_and(|it| it.is_file() && it.len() <= MAX_SOURCE_BYTES)
        && fs::File::open(path).and_then(|file| file.take(8000).read_to_end(&mut bytes)).is_ok()
        && !bytes.contains(&0)
}
