//! The order of a series' nights, and what a new night takes from those before it.
//!
//! A night follows the others unless its commit says otherwise: a rerun stands beside the night that
//! it repeats, a known commit after its earlier nights, and an old commit before the later ones.

use plyfleet_proto::v1::{
    BookSpec, Run, RunSpec, RunStatus, TestSpec, book_spec::Source, run_spec::Kind, stage,
};
use serde::Deserialize;

use super::{Night, baseline::baseline};
use crate::report::Revision;

/// The runs of a series, oldest first.
pub(crate) struct History(Vec<Entry>);

pub(super) struct Entry {
    run: Run,
    pub(super) spec: TestSpec,
    commit: String,
}

/// The commit that a worker has found for a schedule's branch.
fn found_candidate(run: &Run) -> Option<Revision> {
    #[derive(Deserialize)]
    struct Found {
        candidate: Revision,
    }
    let Found { candidate } = serde_json::from_str(&run.details_json).ok()?;
    (!candidate.commit.is_empty()).then_some(candidate)
}

fn night_spec(spec: &mut RunSpec) -> Option<&mut TestSpec> {
    match &mut spec.kind {
        Some(Kind::Test(test)) if !test.series.is_empty() => Some(test),
        _ => None,
    }
}

fn named_commit(spec: &TestSpec) -> Option<&String> {
    Some(&spec.candidate.as_ref()?.commit).filter(|commit| !commit.is_empty())
}

impl Entry {
    fn is_skipped(&self) -> bool {
        self.run.status() == RunStatus::Done
    }

    /// A night that has no report yet, or ended without one, is still a night.
    pub(super) fn night(&self) -> Option<Night> {
        let planned = || Night::planned(self.run.clone(), &self.spec);
        (!self.is_skipped()).then(|| Night::so_far(self.run.clone()).unwrap_or_else(planned))
    }

    fn bundled_book(&self) -> Option<&BookSpec> {
        self.spec.stages.iter().find_map(|stage| match &stage.kind {
            Some(stage::Kind::Match(games)) => games.book.as_ref().filter(|book| is_bundled(book)),
            _ => None,
        })
    }
}

fn is_bundled(book: &BookSpec) -> bool {
    matches!(book.source, Some(Source::Bundled(_) | Source::Sharp(_)))
}

impl History {
    /// Puts in order the runs that are given in the order of their ids.
    pub(crate) fn new(runs: impl IntoIterator<Item = (Run, RunSpec)>) -> Self {
        let mut history = Self(Vec::new());
        for (run, spec) in runs {
            let spec = if let Some(Kind::Test(test)) = spec.kind { test } else { <_>::default() };
            let commit =
                named_commit(&spec).cloned().or_else(|| Some(found_candidate(&run)?.commit));
            let place = history.place(&spec);
            history.0.insert(place, Entry { run, spec, commit: commit.unwrap_or_default() });
        }
        history
    }

    /// Newest first, with those that were skipped.
    pub(crate) fn into_runs(self) -> impl Iterator<Item = Run> {
        self.0.into_iter().rev().map(|entry| entry.run)
    }

    /// Newest first.
    pub(crate) fn nights(&self) -> impl Iterator<Item = Night> {
        self.0.iter().rev().filter_map(Entry::night)
    }

    /// Where the night that `spec` repeats stands.
    fn original(&self, spec: &TestSpec) -> Option<usize> {
        let commit = named_commit(spec).filter(|_| spec.rerun_of != 0)?;
        self.0.iter().rposition(|entry| entry.run.id == spec.rerun_of && entry.commit == *commit)
    }

    /// How many runs come before a new one.
    fn place(&self, spec: &TestSpec) -> usize {
        // A schedule tests the head of its branch.
        let Some(commit) = named_commit(spec) else { return self.0.len() };
        if let Some(original) = self.original(spec) {
            let is_rerun = |entry: &&Entry| entry.spec.rerun_of == spec.rerun_of;
            return original + 1 + self.0[original + 1..].iter().take_while(is_rerun).count();
        }
        if let Some(last) = self.0.iter().rposition(|entry| entry.commit == *commit) {
            return last + 1;
        }
        // The night that it names may be older than all that were read.
        match spec.later_commit.as_str() {
            _ if spec.rerun_of != 0 => 0,
            "" => self.0.len(),
            later => self.0.iter().position(|entry| entry.commit == later).unwrap_or(0),
        }
    }

    /// Completes a new night's spec from the nights before it.
    pub(crate) fn prepare(&self, spec: &mut RunSpec) {
        let Some(spec) = night_spec(spec) else { return };
        // Elo differs from book to book, so a series keeps the bundled one that it has.
        let kept = self.0.iter().rev().find_map(Entry::bundled_book).filter(|_| spec.rerun_of == 0);
        for stage in &mut spec.stages {
            if let (Some(stage::Kind::Match(games)), Some(kept)) = (&mut stage.kind, kept)
                && let Some(book) = games.book.as_mut().filter(|book| is_bundled(book))
            {
                (book.source, book.name) = (kept.source.clone(), kept.name.clone());
            }
        }
        let base = spec.base.as_ref().map(|base| base.commit.clone()).unwrap_or_default();
        spec.skip_known_commit &= (self.nights().next())
            .is_some_and(|newest| newest.has_verdict() && newest.test.base.commit == base);
        let before = self.original(spec).unwrap_or_else(|| self.place(spec));
        spec.baseline = baseline(&self.0[..before], spec);
    }

    /// Makes the stored spec of a night into one that tests the same commit again. That of any other
    /// run stays as it is.
    pub(crate) fn repeat(run: &Run, spec: &mut RunSpec) {
        let Some(spec) = night_spec(spec) else { return };
        let Some(candidate) = &mut spec.candidate else { return };
        if candidate.commit.is_empty() {
            let Some(found) = found_candidate(run) else { return };
            (candidate.commit, candidate.subject) = (found.commit, found.subject);
        }
        spec.skip_known_commit = false;
        if spec.rerun_of == 0 && run.status() != RunStatus::Done {
            spec.rerun_of = run.id;
        }
    }
}

#[cfg(test)]
mod tests {
    use plyfleet_proto::v1::GitProgram;

    use super::*;

    /// The ids, oldest first, of runs 1, 2, … with these commits, originals and later commits.
    fn order(runs: &[(&str, i64, &str)]) -> Vec<i64> {
        let runs = runs.iter().zip(1..).map(|(&(commit, rerun_of, later), id)| {
            let candidate = Some(GitProgram { commit: commit.into(), ..<_>::default() });
            let test =
                TestSpec { candidate, rerun_of, later_commit: later.into(), ..<_>::default() };
            (
                Run { id, ..Run::default() },
                RunSpec { kind: Some(Kind::Test(test)), ..<_>::default() },
            )
        });
        History::new(runs).0.iter().map(|entry| entry.run.id).collect()
    }

    #[test]
    fn a_night_stands_where_its_commit_does() {
        let [a, c, scheduled] = ["a", "c", ""].map(|commit| (commit, 0, ""));
        assert_eq!(order(&[a, c, ("b", 0, "c"), scheduled, scheduled]), [1, 3, 2, 4, 5]);
        assert_eq!(order(&[a, c, a, c]), [1, 3, 2, 4]);
        assert_eq!(order(&[a, a, ("a", 1, ""), ("a", 1, "")]), [1, 3, 4, 2]);
        assert_eq!(order(&[c, ("a", -5, ""), ("0", 0, "unread")]), [3, 2, 1]);
    }
}
