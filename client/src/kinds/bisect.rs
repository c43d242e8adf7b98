//! Builds and checks a bisection, which searches a range of commits for the first bad one.

use std::collections::HashSet;

use plyfleet_proto::v1::{BisectSpec, GitProgram, MatchSpec, run_spec::Kind, stage};

use super::{
    Spec, Stages,
    stages::{check_stages, matches_of},
};
use crate::{Repository, Result, Submission, attachments::Attachments};

/// Keeps the spec within its limit.
const MAX_COMMITS: usize = 2000;

/// Finds the first commit that fails a stage which a later one fails.
#[derive(Clone, Debug)]
#[must_use]
pub struct Bisect {
    stages: Stages,
    good: String,
    bad: String,
}

impl Bisect {
    /// Searches between a good revision and a later bad one. Of the stages' matches only the first
    /// is played, against the good commit.
    pub fn new(stages: Stages, good: &str, bad: &str) -> Self {
        Self { stages, good: good.into(), bad: bad.into() }
    }

    /// Pins and packs the commits, and checks the run.
    pub fn build(self, repository: &Repository) -> Result<Submission> {
        let mut attachments = Attachments::default();
        let (template, mut stages) = self.stages.into_specs(repository, &mut attachments)?;
        let first_match =
            stages.iter().position(|stage| matches!(stage.kind, Some(stage::Kind::Match(_))));
        stages.truncate(first_match.map_or(usize::MAX, |place| place + 1));

        let (good, bad) = (repository.commit(&self.good)?, repository.commit(&self.bad)?);
        let range = format!("{good}..{bad}");
        // A branch's commits from before it merged the good one lack that one's gains, and would
        // be blamed. Given both flags at once, git finds no path through such a merge.
        let descendants = repository.text(&["rev-list", "--ancestry-path", &range])?;
        let descendants: HashSet<_> = descendants.lines().collect();
        require!(!descendants.is_empty(), "{} does not come before {}", self.good, self.bad);
        let line = repository.text(&["rev-list", "--first-parent", "--reverse", &range])?;
        let later = line.lines().filter(|hash| descendants.contains(hash));
        let hashes: Vec<_> = [good.as_str()].into_iter().chain(later).collect();
        require!(
            hashes.len() <= MAX_COMMITS,
            "there are {} commits, and the limit is {MAX_COMMITS}",
            hashes.len()
        );
        let pack = attachments.add(repository.pack(&hashes)?);
        // A wrong number in an old commit's message is not what is being looked for.
        let template = GitProgram { pack, bench: Some(0), ..template };
        let mut commits = Vec::new();
        for hash in hashes {
            let mut commit = repository.pin(&template, hash)?;
            attachments.add_parts(repository, &mut commit)?;
            commits.push(commit);
        }
        Submission::new(Kind::Bisect(BisectSpec { commits, stages }), attachments)
    }
}

impl Spec for BisectSpec {
    fn check(&self) -> Result<()> {
        require!(self.commits.len() >= 2, "a bisection needs a good commit and a later bad one");
        require!(
            self.commits.iter().all(|git| !git.commit.is_empty()),
            "a bisection needs the full hash of every commit"
        );
        check_stages(&self.stages, &Vec::from_iter(&self.commits))
    }

    fn matches(&self) -> Vec<(Option<&str>, &MatchSpec)> {
        matches_of(&self.stages)
    }
}
