//! A revision's sources: from the pack that came with the run, or else from its repository.

use std::{
    fs, io,
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use plyfleet_proto::{is_among_repositories, is_commit_hash, sha256_hex, v1::GitProgram};
use tempfile::TempDir;

use super::{disk_cache, path_text};
use crate::{
    context::Context,
    job_error::{JobError, bad_input, unfit_worker},
    process,
    sandbox::Confinement,
};

const GIT_TIME_LIMIT: Duration = Duration::from_secs(1800);

pub(crate) struct Source {
    scratch: TempDir,
    pub(crate) commit: String,
    pub(crate) message: String,
    /// It comes from its repository, and not from a pack.
    pub(super) is_fetched: bool,
}

impl Source {
    pub(crate) fn open(git: &GitProgram, context: &Context) -> Result<Self, JobError> {
        git.check().map_err(bad_input)?;
        let allowed = &context.resources.config.repositories;
        if !allowed.is_empty() && !is_among_repositories(&git.url, allowed) {
            return Err(unfit_worker(format!(
                "the job needs a worker with --repository {}",
                git.url
            )));
        }
        let mut source = Self {
            // A pack may hold anything, whichever repository it claims to come from.
            is_fetched: git.pack.is_empty() || !allowed.is_empty(),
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
        if source.is_fetched {
            let wanted = if git.commit.is_empty() { &git.rev } else { &git.commit };
            let fetch = ["fetch", "--quiet", "--depth=1", "--no-tags", "--", &git.url, wanted];
            context
                .control
                .during(format!("fetching {}", git.rev), || source.git(&fetch, context))?;
            source.commit =
                source.git(&["rev-parse", "FETCH_HEAD^{commit}"], context)?.trim().to_owned();
        } else {
            source.add_pack(&git.pack, context)?;
        }
        if !is_commit_hash(&source.commit) {
            return Err(bad_input(format!("`{}` names no commit", git.rev)));
        }
        // A branch's network could not be checked before, and the sandbox would let the build read it.
        GitProgram { commit: source.commit.clone(), ..git.clone() }.check().map_err(bad_input)?;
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

    /// Writes the files, and returns their folder. It is no repository, as with OpenBench. If some
    /// could not be fetched, it also returns why.
    pub(super) fn check_out(
        &self,
        git: &GitProgram,
        context: &Context,
    ) -> Result<(PathBuf, Option<String>), JobError> {
        let tree = self.scratch.path().join("tree");
        self.write_commit(&self.commit, &tree, context)?;
        if self.is_fetched {
            return self.fetch_parts(&git.url, &tree, context).map(|gap| (tree, gap));
        }
        let parts = git.part_paths.iter().zip(&git.part_artifacts).zip(&git.part_commits);
        for ((path, artifact), commit) in parts {
            let target = tree.join(path);
            if target.ancestors().take_while(|it| *it != tree).any(Path::is_symlink) {
                return Err(bad_input(format!(
                    "its part `{path}` would be written through a link"
                )));
            } else if commit.is_empty() {
                // Into the pointer's file, which has the right mode.
                let file = fs::File::open(disk_cache::artifact(artifact, "lfs", context)?);
                let copied =
                    file.and_then(|mut file| io::copy(&mut file, &mut fs::File::create(&target)?));
                copied.map_err(disk_cache::io_error(context))?;
            } else {
                self.add_pack(artifact, context)?;
                self.write_commit(commit, &target, context)?;
            }
        }
        Ok((tree, None))
    }

    fn write_commit(&self, commit: &str, folder: &Path, context: &Context) -> Result<(), JobError> {
        // With another commit in the index, git would remove that one's files from this folder.
        fs::remove_file(self.scratch.path().join("git/index")).ok();
        fs::create_dir_all(folder).map_err(disk_cache::io_error(context))?;
        let work_tree = format!("--work-tree={}", path_text(folder));
        self.git(&[&work_tree, "read-tree", "--reset", "-u", commit], context).map(drop)
    }

    /// Gets submodules and files in Git LFS for sources that came from their repository.
    fn fetch_parts(
        &self,
        url: &str,
        tree: &Path,
        context: &Context,
    ) -> Result<Option<String>, JobError> {
        let work_tree = format!("--work-tree={}", path_text(tree));
        let in_tree =
            |words: &[&str]| self.git_in(tree, &[&[&*work_tree], words].concat(), context);
        let has_lfs =
            in_tree(&["grep", "--quiet", "--cached", "filter=lfs", "--", "*.gitattributes"])
                .is_ok();
        let has_submodules = tree.join(".gitmodules").is_file();
        if !has_lfs && !has_submodules {
            return Ok(None);
        }
        self.git(&["config", "core.bare", "false"], context)?;
        self.git(&["config", "remote.origin.url", url], context)?;
        self.git(&["update-ref", "--no-deref", "HEAD", &self.commit], context)?;
        let mut commands = Vec::new();
        if has_submodules {
            // git refuses local submodules, lest a stranger's repository name one of ours.
            let is_local = Path::new(url).exists() || url.starts_with("file://");
            let policy =
                if is_local { "protocol.file.allow=always" } else { "protocol.file.allow=user" };
            commands.push(vec![
                "-c",
                policy,
                "submodule",
                "update",
                "--quiet",
                "--init",
                "--recursive",
            ]);
        }
        if has_lfs {
            commands
                .extend([vec!["lfs", "install", "--local", "--skip-repo"], vec!["lfs", "pull"]]);
        }
        let mut gap = None;
        for command in commands {
            // The build may not need them, and says so if it does.
            if let Err(JobError::Failed(_, cause)) = in_tree(&command) {
                tracing::warn!("building without some of the sources: {cause}");
                gap.get_or_insert(cause);
            }
        }
        context.check_stop().map(|()| gap)
    }

    fn add_pack(&self, artifact: &str, context: &Context) -> Result<(), JobError> {
        let cached = disk_cache::artifact(artifact, "source.pack", context)?;
        let name = format!("git/objects/pack/pack-{}.pack", sha256_hex(artifact.as_bytes()));
        let pack = self.scratch.path().join(name);
        if !pack.exists() {
            let placed =
                fs::hard_link(&cached, &pack).or_else(|_| fs::copy(&cached, &pack).map(drop));
            placed.map_err(disk_cache::io_error(context))?;
            self.git(&["index-pack", &path_text(&pack)], context)?;
        }
        Ok(())
    }

    fn git(&self, arguments: &[&str], context: &Context) -> Result<String, JobError> {
        let is_confined = context.resources.config.sandbox.is_some();
        self.git_in(
            if is_confined { self.scratch.path() } else { Path::new(".") },
            arguments,
            context,
        )
    }

    fn git_in(
        &self,
        folder: &Path,
        arguments: &[&str],
        context: &Context,
    ) -> Result<String, JobError> {
        let mut git = Command::new("git");
        if cfg!(windows) {
            // Its defaults there would give a build other bytes than on Unix, and refuse deep paths.
            git.args([
                "-c",
                "core.autocrlf=false",
                "-c",
                "core.eol=lf",
                "-c",
                "core.longpaths=true",
            ]);
        }
        git.args(arguments)
            .current_dir(folder)
            .env("GIT_DIR", self.scratch.path().join("git"))
            .env("GIT_TERMINAL_PROMPT", "0")
            // With no remote to download from, the filter would fail the checkout.
            .env("GIT_LFS_SKIP_SMUDGE", "1");
        // A git hook that starts plyfleet has these set for its own repository.
        git.env_remove("GIT_INDEX_FILE")
            .env_remove("GIT_WORK_TREE")
            .env_remove("GIT_OBJECT_DIRECTORY");
        let confinement =
            Confinement::for_fetch(&context.resources.config).writing(self.scratch.path());
        let ended = process::run_to_end(git, &confinement, None, b"", GIT_TIME_LIMIT, &|| {
            context.is_stopped()
        });
        let ended = ended.map_err(|error| unfit_worker(format!("cannot start git: {error}")))?;
        context.check_stop()?;
        if !ended.succeeded() {
            let command = arguments.iter().find(|word| !word.starts_with('-')).unwrap_or(&"");
            return Err(unfit_worker(format!("git {command} failed:\n{}", ended.log())));
        }
        Ok(ended.output)
    }
}
