//! A revision's sources: from the pack that came with the run, or else from its repository.

use std::{fs, path::PathBuf, process::Command, time::Duration};

use plyfleet_proto::{is_commit_hash, v1::GitProgram};
use tempfile::TempDir;

use super::{disk_cache, path_text};
use crate::{
    context::Context,
    job_error::{JobError, bad_input, unfit_worker},
    process,
};

const GIT_TIME_LIMIT: Duration = Duration::from_secs(1800);

pub(crate) struct Source {
    scratch: TempDir,
    pub(crate) commit: String,
    pub(crate) message: String,
}

impl Source {
    pub(crate) fn open(git: &GitProgram, context: &Context) -> Result<Self, JobError> {
        git.check().map_err(bad_input)?;
        let mut source = Self {
            scratch: disk_cache::scratch(context)?,
            commit: git.commit.clone(),
            message: String::new(),
        };
        // git fetches only into a repository with hashes of the same length.
        let listed = match git.commit.as_str() {
            "" => source.git(&["ls-remote", "--", &git.url, &git.rev], context)?,
            commit => commit.into(),
        };
        let is_sha256 =
            listed.split_whitespace().any(|word| word.len() == 64 && is_commit_hash(word));
        let format = if is_sha256 { "--object-format=sha256" } else { "--object-format=sha1" };
        source.git(&["init", "--quiet", "--bare", "--template=", format], context)?;
        if git.pack.is_empty() {
            let wanted = if git.commit.is_empty() { &git.rev } else { &git.commit };
            source.git(
                &["fetch", "--quiet", "--depth=1", "--no-tags", "--", &git.url, wanted],
                context,
            )?;
            source.commit =
                source.git(&["rev-parse", "FETCH_HEAD^{commit}"], context)?.trim().to_owned();
        } else {
            let pack = source.scratch.path().join("git/objects/pack/pack-source.pack");
            let cached = disk_cache::artifact(&git.pack, "source.pack", context)?;
            let placed =
                fs::hard_link(&cached, &pack).or_else(|_| fs::copy(&cached, &pack).map(drop));
            placed.map_err(disk_cache::io_error(context))?;
            source.git(&["index-pack", &path_text(&pack)], context)?;
        }
        if !is_commit_hash(&source.commit) {
            return Err(bad_input(format!("`{}` names no commit", git.rev)));
        }
        // Through a file, since only the end of a program's output is kept.
        let message = source.scratch.path().join("message");
        let output = format!("--output={}", path_text(&message));
        fs::write(source.scratch.path().join("git/shallow"), format!("{}\n", source.commit))
            .map_err(disk_cache::io_error(context))?;
        source.git(
            &["log", "-1", "--no-show-signature", "--format=%B", &output, &source.commit],
            context,
        )?;
        source.message =
            String::from_utf8_lossy(&fs::read(message).map_err(disk_cache::io_error(context))?)
                .into_owned();
        Ok(source)
    }

    /// Writes the files, with no `.git` among them, and returns their folder.
    pub(super) fn check_out(&self, context: &Context) -> Result<PathBuf, JobError> {
        let tree = self.scratch.path().join("tree");
        fs::create_dir(&tree).map_err(disk_cache::io_error(context))?;
        self.git(
            &["--work-tree", &path_text(&tree), "read-tree", "--reset", "-u", &self.commit],
            context,
        )?;
        Ok(tree)
    }

    fn git(&self, arguments: &[&str], context: &Context) -> Result<String, JobError> {
        let mut git = Command::new("git");
        git.args(arguments)
            .env("GIT_DIR", self.scratch.path().join("git"))
            .env("GIT_TERMINAL_PROMPT", "0")
            // With no remote to download from, the filter would fail the checkout.
            .env("GIT_LFS_SKIP_SMUDGE", "1");
        // A git hook that starts plyfleet has these set for its own repository.
        git.env_remove("GIT_INDEX_FILE")
            .env_remove("GIT_WORK_TREE")
            .env_remove("GIT_OBJECT_DIRECTORY");
        let ended = process::run_to_end(git, b"", GIT_TIME_LIMIT, &|| context.is_stopped());
        let ended = ended.map_err(|error| unfit_worker(format!("cannot start git: {error}")))?;
        context.check_stop()?;
        if !ended.succeeded() {
            return Err(unfit_worker(format!("git {} failed:\n{}", arguments[0], ended.log())));
        }
        Ok(ended.output)
    }
}
