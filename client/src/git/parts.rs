//! Collects the sources that a commit only points to: its submodules, and its files in Git LFS.

use std::{collections::HashMap, sync::Arc};

use plyfleet_proto::{MAX_ARTIFACT_BYTES, v1::GitProgram};

use super::Repository;
use crate::{Error, Result, attachments::Attachments};

/// Submodules within submodules are followed this far.
const MAX_NESTING: usize = 8;

const LFS_POINTER: &str = "^version https://git-lfs.github.com/spec/v1";

/// Packs the parts of commits. Each is read once, however many commits have it.
#[derive(Default)]
pub(crate) struct PartPacker {
    /// The artifact for a submodule's commit or a pointer's text, unless it could not be had.
    packed: HashMap<String, Option<String>>,
    /// The submodules that had to be cloned, by their address.
    clones: HashMap<String, std::result::Result<Arc<Repository>, String>>,
}

impl Attachments {
    /// Packs the parts of a pinned revision. One that cannot be had is left out with a warning,
    /// since the build may not need it.
    pub(crate) fn add_parts(
        &mut self,
        repository: &Repository,
        git: &mut GitProgram,
    ) -> Result<()> {
        (git.part_paths, git.part_artifacts, git.part_commits) = <_>::default();
        self.add_parts_of(repository, &git.commit.clone(), "", 0, git)
    }

    fn add_parts_of(
        &mut self,
        repository: &Repository,
        commit: &str,
        prefix: &str,
        nesting: usize,
        git: &mut GitProgram,
    ) -> Result<()> {
        for path in lfs_files(repository, commit) {
            let pointer =
                repository.text(&["cat-file", "blob", &format!("{commit}:{path}")])? + "\n";
            let full_path = format!("{prefix}{path}");
            let artifact =
                self.pack_once(&pointer, &full_path, || lfs_content(repository, &path, &pointer));
            artifact.into_iter().for_each(|artifact| add(git, &full_path, artifact, ""));
        }
        for (path, pinned) in
            submodules(repository, commit)?.into_iter().filter(|_| nesting < MAX_NESTING)
        {
            let full_path = format!("{prefix}{path}");
            let found = self.open_submodule(repository, commit, &path, &pinned);
            let pack =
                || found.as_ref().map_err(|cause| Error::Git(cause.to_string()))?.pack(&[&pinned]);
            if let (Some(artifact), Ok(submodule)) =
                (self.pack_once(&pinned, &full_path, pack), &found)
            {
                add(git, &full_path, artifact, &pinned);
                self.add_parts_of(submodule, &pinned, &format!("{full_path}/"), nesting + 1, git)?;
            }
        }
        Ok(())
    }

    fn pack_once(
        &mut self,
        key: &str,
        path: &str,
        read: impl FnOnce() -> Result<Vec<u8>>,
    ) -> Option<String> {
        if !self.parts.packed.contains_key(key) {
            let warn =
                |cause| self.warnings.push(format!("{path} is left out of the build: {cause}"));
            let artifact = read().map_err(warn).ok().map(|bytes| self.add(bytes));
            self.parts.packed.insert(key.into(), artifact);
        }
        self.parts.packed[key].clone()
    }

    /// The repository that has a submodule's commit: the one that is checked out, which may have
    /// commits that were never pushed, or else a clone.
    fn open_submodule(
        &mut self,
        parent: &Repository,
        commit: &str,
        path: &str,
        pinned: &str,
    ) -> Result<Arc<Repository>> {
        let folder =
            parent.work_tree().map(|root| root.join(path)).filter(|it| it.join(".git").exists());
        let here = folder.and_then(|folder| Repository::open(folder.to_str()?).ok());
        if let Some(here) = here.filter(|here| here.commit(pinned).is_ok()) {
            return Ok(here.into());
        }
        let url = submodule_url(parent, commit, path)?;
        let opened = self.parts.clones.entry(url.clone());
        let clone = opened
            .or_insert_with(|| Repository::open(&url).map(Arc::new).map_err(|it| it.to_string()));
        let clone = clone.clone().map_err(Error::Git)?;
        clone.commit(pinned).map(|_| clone)
    }
}

fn add(git: &mut GitProgram, path: &str, artifact: String, commit: &str) {
    git.part_paths.push(path.into());
    git.part_artifacts.push(artifact);
    git.part_commits.push(commit.into());
}

/// The path and the commit of each.
fn submodules(repository: &Repository, commit: &str) -> Result<Vec<(String, String)>> {
    if repository.text(&["cat-file", "-e", &format!("{commit}:.gitmodules")]).is_err() {
        return Ok(Vec::new());
    }
    let listing = repository.text(&["ls-tree", "-r", "-z", "--full-tree", commit])?;
    let links = listing
        .split('\0')
        .filter_map(|entry| entry.strip_prefix("160000 commit ")?.split_once('\t'));
    Ok(links.map(|(pinned, path)| (path.into(), pinned.into())).collect())
}

fn submodule_url(parent: &Repository, commit: &str, path: &str) -> Result<String> {
    let settings =
        parent.text(&["config", "-z", "--list", "--blob", &format!("{commit}:.gitmodules")])?;
    let settings = || settings.split('\0').filter_map(|setting| setting.split_once('\n'));
    let name =
        settings().find_map(|(key, value)| key.strip_suffix(".path").filter(|_| value == path));
    let url =
        settings().find(|(key, _)| key.strip_suffix(".url").is_some_and(|it| Some(it) == name));
    let (_, mut url) = url.ok_or_else(|| Error::Git(".gitmodules has no address for it".into()))?;
    if !url.starts_with("./") && !url.starts_with("../") {
        return Ok(url.into());
    }
    let origin = parent.text(&["config", "remote.origin.url"]).ok();
    let origin = origin.or_else(|| parent.work_tree().map(|root| root.display().to_string()));
    let mut base = origin.as_deref().unwrap_or_default().trim_end_matches('/');
    let mut separator = "/";
    while let Some((step @ ("." | ".."), rest)) = url.split_once('/') {
        if let Some(cut) = base.rfind(['/', ':']).filter(|_| step == "..") {
            (base, separator) = (&base[..cut], &base[cut..=cut]);
        }
        url = rest;
    }
    Ok(format!("{base}{separator}{url}"))
}

/// The paths of a commit's pointers.
fn lfs_files(repository: &Repository, commit: &str) -> Vec<String> {
    // git fails if it finds nothing.
    let grep = |pattern, files| {
        repository.text(&["grep", "-lz", "--full-name", "-e", pattern, commit, "--", files])
    };
    let found = grep("filter=lfs", ":/*.gitattributes").and_then(|_| grep(LFS_POINTER, ":/"));
    let found = found.unwrap_or_default();
    found.split('\0').filter_map(|name| Some(name.split_once(':')?.1.to_owned())).collect()
}

fn lfs_content(repository: &Repository, path: &str, pointer: &str) -> Result<Vec<u8>> {
    let size = pointer.lines().find_map(|line| line.strip_prefix("size ")?.parse::<u64>().ok());
    if size.is_some_and(|size| size > MAX_ARTIFACT_BYTES as u64) {
        return Err(Error::Git(format!("it is larger than {} MiB", MAX_ARTIFACT_BYTES >> 20)));
    }
    let content = repository.git(&["lfs", "smudge", "--", path], pointer.as_bytes())?;
    let is_whole = size.is_none_or(|size| size == content.len() as u64);
    is_whole.then_some(content).ok_or_else(|| Error::Git("Git LFS has not fetched it".into()))
}
