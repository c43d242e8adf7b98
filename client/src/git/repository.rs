//! Reads an engine's repository by running the user's own git, with the user's credentials.

use std::{
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    thread,
};

use plyfleet_proto::v1::GitProgram;
use tempfile::TempDir;

use crate::{Error, Result, attachments::Attachments};

/// A git repository, which is read with the `git` on the `PATH`.
#[derive(Debug)]
pub struct Repository {
    folder: PathBuf,
    /// Its address, without any password or token.
    url: String,
    /// Holds the clone of a remote one.
    clone: Option<TempDir>,
}

impl Repository {
    /// Opens a folder, or clones a URL.
    pub fn open(url: &str) -> Result<Self> {
        super::reach::check(url)?;
        let unreadable = |cause| Error::Read { path: url.into(), cause };
        if Path::new(url).is_dir() {
            let folder = std::path::absolute(url).map_err(unreadable)?;
            return Ok(Self { url: folder.display().to_string(), folder, clone: None });
        }
        let clone = TempDir::new().map_err(unreadable)?;
        let source = if Path::new(url).is_file() {
            &std::path::absolute(url).map_err(unreadable)?.display().to_string()
        } else {
            url
        };
        let repository =
            Self { folder: clone.path().into(), url: without_credentials(url), clone: Some(clone) };
        let cloned = repository.git(&["clone", "--quiet", "--bare", "--", source, "."], b"");
        cloned.map_err(|cause| Error::Git(format!("cannot clone {}: {cause}", repository.url)))?;
        Ok(repository)
    }

    /// The repository that the working directory is in.
    pub fn here() -> Result<Self> {
        let root = Self::open(".")?.text(&["rev-parse", "--show-toplevel"]);
        let outside =
            |cause| Error::Git(format!("this command is for an engine's git repository: {cause}"));
        Self::open(&root.map_err(outside)?)
    }

    /// Its folder, unless it is remote.
    pub fn work_tree(&self) -> Option<&Path> {
        self.clone.is_none().then_some(&self.folder)
    }

    /// The full hash of a revision.
    pub(crate) fn commit(&self, rev: &str) -> Result<String> {
        let found = self.text(&[
            "rev-parse",
            "--quiet",
            "--verify",
            "--end-of-options",
            &format!("{rev}^{{commit}}"),
        ]);
        // If git refuses the whole repository, its own reason is the one to give.
        found.or_else(|_| {
            self.text(&["rev-parse", "--git-dir"])?;
            Err(Error::Git(format!("{} has no revision `{rev}`", self.url)))
        })
    }

    /// The latest commit that two commits both come from, if both are here and so is that one.
    pub(crate) fn merge_base(&self, one: &str, other: &str) -> Option<String> {
        self.text(&["merge-base", "--end-of-options", one, other]).ok()
    }

    /// How many commits `to` has that `from` lacks. Both are hashes.
    pub(crate) fn count(&self, from: &str, to: &str) -> Result<u64> {
        let count = self.text(&["rev-list", "--count", &format!("{from}..{to}")])?;
        count.parse().map_err(|_| Error::Git(format!("git has counted `{count}` commits")))
    }

    /// A commit's date, in seconds since 1970.
    pub(crate) fn commit_time(&self, commit: &str) -> Option<i64> {
        self.text(&["log", "-1", "--no-show-signature", "--format=%ct", commit]).ok()?.parse().ok()
    }

    /// Whether two commits are both here and have the same files.
    pub(crate) fn have_same_files(&self, one: &str, other: &str) -> bool {
        let tree =
            |commit| self.text(&["rev-parse", "--verify", &format!("{commit}^{{tree}}")]).ok();
        tree(one).is_some_and(|one| Some(one) == tree(other))
    }

    /// The name of the branch that `rev` is, if it is one.
    pub(crate) fn branch(&self, rev: &str) -> Option<String> {
        let name = self
            .text(&["rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", rev])
            .ok()?;
        name.strip_prefix("refs/heads/").or(name.strip_prefix("refs/remotes/")).map(String::from)
    }

    pub(crate) fn is_shallow(&self) -> bool {
        self.text(&["rev-parse", "--is-shallow-repository"]).is_ok_and(|answer| answer == "true")
    }

    /// `template` with this repository and the commit that `rev` names now.
    pub(crate) fn pin(&self, template: &GitProgram, rev: &str) -> Result<GitProgram> {
        let commit = self.commit(rev)?;
        let subject = self.text(&["log", "-1", "--no-show-signature", "--format=%s", &commit])?;
        Ok(GitProgram {
            url: self.url.clone(),
            rev: rev.into(),
            commit,
            subject,
            ..template.clone()
        })
    }

    /// The path from the root of a file that git itself holds, and not Git LFS.
    pub(crate) fn tracked(&self, file: &str) -> Option<String> {
        let file = std::path::absolute(file).ok()?;
        let path = self.text(&["ls-files", "--full-name", "-z", "--", file.to_str()?]).ok()?;
        let path = path.strip_suffix('\0').filter(|path| !path.contains('\0'))?;
        let filter = self.text(&["check-attr", "filter", "--", path]).ok()?;
        (!filter.ends_with(": lfs")).then(|| path.to_owned())
    }

    /// A git pack with these commits and their files, but none of their history.
    pub(crate) fn pack(&self, commits: &[&str]) -> Result<Vec<u8>> {
        let objects = self.git(
            &["rev-list", "--objects", "--no-walk", "--stdin"],
            (commits.join("\n") + "\n").as_bytes(),
        )?;
        self.git(&["pack-objects", "--quiet", "--stdout"], &objects)
    }

    /// The files of `HEAD`, from the root, that have `text` in them; all of them if it is empty.
    #[doc(hidden)]
    pub fn files_with(&self, text: &str) -> Vec<String> {
        let (found, prefix) = match text {
            "" => (self.text(&["ls-tree", "-rz", "--name-only", "HEAD"]), ""),
            _ => (self.text(&["grep", "-lzIF", "-e", text, "HEAD"]), "HEAD:"),
        };
        let found = found.unwrap_or_default();
        found
            .split_terminator('\0')
            .filter_map(|name| name.strip_prefix(prefix))
            .map(String::from)
            .collect()
    }

    /// `HEAD` as a revision to build, the artifacts that it names, and any warnings.
    #[doc(hidden)]
    pub fn packed_head(&self) -> Result<(GitProgram, Vec<Vec<u8>>, Vec<String>)> {
        let (mut git, mut attachments) =
            (self.pin(&<_>::default(), "HEAD")?, Attachments::default());
        attachments.add_sources(self, &mut git)?;
        Ok((git, attachments.files, attachments.warnings))
    }

    /// The branch that changes are compared with, if it can be told.
    #[doc(hidden)]
    pub fn main_branch(&self) -> Option<String> {
        super::base::main_branch(self).ok()
    }

    pub(crate) fn text(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.git(arguments, b"")?).trim_end().to_owned())
    }

    pub(super) fn git(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        self.git_with(arguments, input, &[])
    }

    pub(super) fn git_with(
        &self,
        arguments: &[&str],
        input: &[u8],
        variables: &[(&str, &str)],
    ) -> Result<Vec<u8>> {
        let mut git = Command::new("git");
        git.args(arguments).current_dir(&self.folder);
        // A git hook that starts plyfleet has these set for its own repository.
        git.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
        git.envs(variables.iter().copied());
        // Under safe.bareRepository, git would not find our clone by itself.
        git.envs(self.clone.iter().map(|clone| ("GIT_DIR", clone.path())));
        let git = git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let failed = |cause| Error::Git(format!("cannot start git: {cause}"));
        let mut git = git.map_err(failed)?;
        let mut stdin = git.stdin.take().expect("it is piped");
        let output = thread::scope(|scope| {
            // If it stops reading, its own message says why.
            scope.spawn(move || stdin.write_all(input).ok());
            git.wait_with_output()
        })
        .map_err(failed)?;
        if !output.status.success() {
            return Err(Error::Git(format!(
                "git: {}",
                String::from_utf8_lossy(&output.stderr).trim()
            )));
        }
        Ok(output.stdout)
    }
}

fn without_credentials(url: &str) -> String {
    let Some((scheme, rest)) =
        url.split_once("://").filter(|(scheme, _)| scheme.starts_with("http"))
    else {
        return url.to_owned();
    };
    let host_end = rest.find('/').unwrap_or(rest.len());
    format!("{scheme}://{}", &rest[rest[..host_end].rfind('@').map_or(0, |at| at + 1)..])
}

#[cfg(test)]
mod tests {
    #[test]
    #[ignore = "needs git"]
    fn a_repository_that_git_refuses_gets_gits_reason() {
        let folder = tempfile::TempDir::new().unwrap();
        std::fs::write(folder.path().join(".git"), "no repository").unwrap();
        let repository = super::Repository::open(folder.path().to_str().unwrap()).unwrap();
        let error = repository.commit("HEAD").unwrap_err().to_string();
        assert!(error.starts_with("git: ") && error.contains(".git"), "{error}");
    }

    #[test]
    fn a_token_in_a_url_is_not_kept() {
        assert_eq!(
            super::without_credentials("https://me:secret@host/a@b.git"),
            "https://host/a@b.git"
        );
        assert_eq!(super::without_credentials("git@host:a.git"), "git@host:a.git");
    }
}
