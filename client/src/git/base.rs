//! Choosing the commit that a revision is tested against, and saying why it is that one.

use std::cmp::Reverse;

use plyfleet_report::figures::counted;

use super::Repository;
use crate::{Error, Result};

pub(crate) struct Base {
    pub(crate) rev: String,
    /// Completes "The base is …".
    pub(crate) choice: String,
    pub(crate) notes: Vec<String>,
}

/// Where a commit left one copy of the main branch.
struct Fork {
    branch: String,
    commit: String,
    /// The commits since then, of the revision and of the branch.
    ahead: u64,
    behind: u64,
}

const ADVICE_IF_SHALLOW: &str =
    "this clone is shallow; run `git fetch --unshallow`, or name a base with --base";

fn commits(count: u64) -> String {
    counted(count, "commit")
}

impl Base {
    /// The revision that `--base` names.
    pub(crate) fn named(repository: &Repository, rev: &str, candidate: &str) -> Result<Self> {
        let base = repository.commit(rev)?;
        let mut notes = Vec::from_iter(staleness(repository, rev)?);
        // In a shallow clone, commits may only seem unrelated.
        if repository.merge_base(&base, candidate).is_some_and(|fork| fork != base) {
            let lacking = commits(repository.count(candidate, &base)?);
            notes.push(format!("the base has {lacking} that the candidate lacks"));
        }
        Ok(Self { rev: rev.into(), choice: format!("{rev}, as --base says"), notes })
    }

    /// Where a commit left the main branch; for a commit on that branch, its parent.
    pub(crate) fn usual(
        repository: &Repository,
        named: Option<&str>,
        commit: &str,
    ) -> Result<Self> {
        let main = match named {
            Some(name) => name.to_owned(),
            None => main_branch(repository)?,
        };
        let copies = copies(repository, &main)?;
        let mut forks = Vec::new();
        for branch in &copies {
            let tip = repository.commit(branch)?;
            let Some(fork) = repository.merge_base(&tip, commit) else { continue };
            let (ahead, behind) =
                (repository.count(&tip, commit)?, repository.count(commit, &tip)?);
            // A contributor's own main branch holds their commits, which are not on ours for that.
            let is_ours =
                ["", "origin/", "upstream/"].map(|it| format!("{it}{main}")).contains(branch);
            if ahead == 0 && !is_ours && copies.len() > 1 {
                continue;
            }
            forks.push(Fork { branch: branch.clone(), commit: fork, ahead, behind });
        }
        // The copy whose history is cut off may be the one with the latest fork.
        let is_cut_off = repository.is_shallow() && forks.len() < copies.len().max(1);
        // A stale copy forks earlier, and would credit the revision with the work of others.
        match forks.into_iter().min_by_key(|fork| (fork.ahead, Reverse(fork.behind))) {
            Some(Fork { branch, ahead: 0, .. }) => Self::parent(repository, &branch, commit),
            _ if is_cut_off => Err(Error::Git(format!(
                "cannot find where the revision forked from `{main}`: {ADVICE_IF_SHALLOW}"
            ))),
            None => Err(Error::Git(format!(
                "this revision does not descend from the base branch `{main}`; name one with --base"
            ))),
            Some(Fork { branch, commit, ahead, behind }) => {
                let mut notes = Vec::from_iter(staleness(repository, &main)?);
                if behind > 0 {
                    notes.push(format!("the candidate is {} behind {branch}", commits(behind)));
                }
                let choice =
                    format!("where the candidate forked from {branch}, {} ago", commits(ahead));
                Ok(Self { rev: commit, choice, notes })
            }
        }
    }

    fn parent(repository: &Repository, branch: &str, commit: &str) -> Result<Self> {
        let rev = repository.commit(&format!("{commit}^")).map_err(|_| {
            Error::Git(match repository.is_shallow() {
                true => format!("the revision has no parent here: {ADVICE_IF_SHALLOW}"),
                false => "the revision has no parent; name a base with --base".into(),
            })
        })?;
        let choice = format!("the candidate's parent, since the candidate is on {branch}");
        Ok(Self { rev, choice, notes: Vec::new() })
    }
}

/// With `origin` first.
fn remotes(repository: &Repository) -> Result<Vec<String>> {
    let mut remotes: Vec<_> = repository.text(&["remote"])?.lines().map(String::from).collect();
    remotes.sort_by_key(|remote| remote != "origin");
    Ok(remotes)
}

/// The names under which a branch is here: those of the remotes, then the local one.
fn copies(repository: &Repository, branch: &str) -> Result<Vec<String>> {
    let remote = remotes(repository)?.into_iter().map(|remote| format!("{remote}/{branch}"));
    let names = remote.chain([branch.to_owned()]);
    // Every remote has a HEAD, which is no copy of the local one.
    Ok(names
        .filter(|name| !name.ends_with("/HEAD") || name == branch)
        .filter(|name| repository.commit(name).is_ok())
        .collect())
}

/// A remote's default branch, or else `main` or `master`, or else the only branch that there is.
pub(super) fn main_branch(repository: &Repository) -> Result<String> {
    let remotes = remotes(repository)?;
    let defaults = remotes.iter().filter_map(|remote| {
        let prefix = format!("refs/remotes/{remote}/");
        let target =
            repository.text(&["symbolic-ref", "--quiet", &format!("{prefix}HEAD")]).ok()?;
        Some(target.strip_prefix(&prefix)?.to_owned())
    });
    for name in defaults.chain(["main", "master"].map(String::from)) {
        if !copies(repository, &name)?.is_empty() {
            return Ok(name);
        }
    }
    let local = repository.text(&["for-each-ref", "--format=%(refname:short)", "refs/heads"])?;
    if remotes.is_empty() && local.lines().count() == 1 {
        return Ok(local);
    }
    Err(Error::Git(format!(
        "cannot find the fork point, since this {} has no origin/HEAD, main or master; fetch the \
         main branch, or name it with --base or with `base` in plyfleet.toml",
        if repository.is_shallow() { "shallow clone" } else { "repository" }
    )))
}

/// A note if a local branch lacks commits that a remote's copy has.
fn staleness(repository: &Repository, branch: &str) -> Result<Option<String>> {
    let Ok(local) = repository.commit(&format!("refs/heads/{branch}")) else { return Ok(None) };
    for copy in copies(repository, branch)? {
        let behind = repository.count(&local, &repository.commit(&copy)?)?;
        if behind > 0 {
            return Ok(Some(format!("the local {branch} is {} behind {copy}", commits(behind))));
        }
    }
    Ok(None)
}
