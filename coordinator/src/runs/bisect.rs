//! `plyfleet bisect`: the bad commit goes through the stages until it fails one, and that stage then
//! halves the commits before it. A commit that does not build is passed over.

use std::cmp::Reverse;

use plyfleet_proto::v1::{BisectSpec, BuildWork, RunStatus};
use plyfleet_report::{BisectReport, Details, StageReport, figures::counted};

use super::{
    Ending, Inputs, Logic, OpenError, Outline, RunKind, restore,
    stages::{self, EndedStage, StagePlan, Staged, Step, has_uci_match},
};

impl RunKind for BisectSpec {
    fn outline(&self) -> Result<Outline, OpenError> {
        let later = self.commits.len() - 1;
        let [good, bad] = [0, later].map(|place| self.commits[place].short_name());
        let title = format!("{good}..{bad}, {}", counted(later as u64, "commit"));
        stages::outline("bisect", title, &self.stages, &Vec::from_iter(&self.commits))
    }

    fn open(
        &self,
        seed: u64,
        saved: Option<&str>,
        inputs: Inputs,
    ) -> Result<Box<dyn Logic>, OpenError> {
        Ok(Box::new(Staged::open(Bisect(self.clone()), seed, restore(saved)?, inputs)))
    }
}

struct Bisect(BisectSpec);

/// What the stages so far say. Commits go by their place.
struct Bracket<'a> {
    /// The stage that the bad commit fails.
    criterion: Option<&'a str>,
    last_good: usize,
    first_bad: usize,
    /// Those between the two that may yet be tried.
    untried: Vec<usize>,
}

impl Bisect {
    fn status<'a>(
        &self,
        ended: &'a [EndedStage],
        place: usize,
        name: &str,
    ) -> Option<&'a EndedStage> {
        let commit = &self.0.commits[place].commit;
        ended.iter().find(|stage| stage.commit == *commit && stage.name == name)
    }

    fn bracket<'a>(&self, ended: &'a [EndedStage]) -> Bracket<'a> {
        let last = self.0.commits.len() - 1;
        let has_failed = |stage: &&EndedStage| stage.status == RunStatus::Failed;
        let of_last = ended.iter().filter(|stage| stage.commit == self.0.commits[last].commit);
        let criterion = of_last.into_iter().find(has_failed).map(|stage| stage.name.as_str());
        let result = |place| self.status(ended, place, criterion?);
        let first_bad =
            (1..last).find(|&place| result(place).filter(has_failed).is_some()).unwrap_or(last);
        let last_good = (1..first_bad)
            .rfind(|&place| result(place).is_some_and(EndedStage::is_good))
            .unwrap_or(0);
        let is_untried = |&place: &usize| {
            result(place).is_none()
                && self.status(ended, place, StageReport::BUILD).is_none_or(EndedStage::is_good)
        };
        Bracket {
            criterion,
            last_good,
            first_bad,
            untried: (last_good + 1..first_bad).filter(is_untried).collect(),
        }
    }

    /// The next step toward a commit's result in a stage; `None` once it has one, or does not build.
    fn toward(&self, ended: &[EndedStage], place: usize, name: &str) -> Option<Step> {
        let (git, good) = (&self.0.commits[place], &self.0.commits[0]);
        let commit = git.commit.clone();
        let Some(build) = self.status(ended, place, StageReport::BUILD) else {
            let work = BuildWork {
                revisions: vec![git.clone()],
                skip_bench: true,
                try_uci: has_uci_match(&self.0.stages),
                ..BuildWork::default()
            };
            return Some(Step::Build { commit, work });
        };
        let stage = self.0.stages.iter().find(|stage| stage.name == name)?;
        (build.is_good() && self.status(ended, place, name).is_none())
            .then(|| Step::run(stage, commit, [git, good]))
    }
}

impl StagePlan for Bisect {
    fn next(&self, ended: &[EndedStage]) -> Step {
        let undecided = |cause: String| Step::End(Ending { cause, ..RunStatus::Undecided.into() });
        let Bracket { criterion, last_good, first_bad, untried } = self.bracket(ended);
        let Some(criterion) = criterion else {
            let names = [StageReport::BUILD]
                .into_iter()
                .chain(self.0.stages.iter().map(|stage| stage.name.as_str()));
            let step = names.into_iter().find_map(|name| self.toward(ended, first_bad, name));
            return step.unwrap_or_else(|| match ended.iter().find(|stage| !stage.is_good()) {
                Some(open) => undecided(format!(
                    "on the bad commit, stage {} is {}",
                    open.name,
                    open.report().outcome()
                )),
                None => undecided("the bad commit fails no stage".into()),
            });
        };
        let middle = untried
            .into_iter()
            .max_by_key(|&place| (Reverse((2 * place).abs_diff(last_good + first_bad)), place));
        if let Some(step) = middle.and_then(|place| self.toward(ended, place, criterion)) {
            return step;
        }
        // The good commit was taken on trust. It is the base of a match, and need not play itself.
        let is_match = ended
            .iter()
            .any(|stage| stage.name == criterion && matches!(stage.details, Details::Match(_)));
        if last_good == 0 && !is_match {
            if let Some(step) = self.toward(ended, 0, criterion) {
                return step;
            }
            if !self.status(ended, 0, criterion).is_some_and(EndedStage::is_good) {
                return undecided(format!(
                    "the good commit does not pass stage {criterion} either"
                ));
            }
        }
        if first_bad - last_good > 1 {
            let [from, to] = [last_good, first_bad].map(|place| self.0.commits[place].short_name());
            let open = (last_good + 1..first_bad)
                .find_map(|place| self.status(ended, place, criterion))
                .map(|stage| format!("; stage {criterion} is {}", stage.report().outcome()));
            return undecided(format!(
                "it is in {from}..{to}, where no other commit builds and gets a verdict{}",
                open.unwrap_or_default()
            ));
        }
        Step::End(RunStatus::Done.into())
    }

    fn details(&self, ended: &[EndedStage], stages: Vec<StageReport>) -> Details {
        let Bracket { criterion, last_good, first_bad, .. } = self.bracket(ended);
        let is_found =
            matches!(self.next(ended), Step::End(ending) if ending.status == RunStatus::Done);
        let (criterion, suspects) = (criterion.map(String::from), (first_bad - last_good) as u64);
        let first_bad = is_found.then(|| (&self.0.commits[first_bad]).into());
        Details::Bisect(report!(BisectReport { first_bad, suspects, criterion, stages }))
    }
}

#[cfg(test)]
mod tests {
    use plyfleet_proto::v1::{GitProgram, Stage, SuiteSpec, stage};

    use super::*;

    /// Bisects commits that are good (`+`), bad (`-`) or do not build (`x`).
    fn bisect(history: &str) -> (Option<usize>, usize) {
        let commit = |place| GitProgram { commit: format!("{place:040}"), ..GitProgram::default() };
        let stages = vec![Stage {
            name: "perft".into(),
            kind: Some(stage::Kind::Suite(SuiteSpec::default())),
        }];
        let plan = Bisect(BisectSpec { commits: (0..history.len()).map(commit).collect(), stages });
        let mut ended = Vec::new();
        loop {
            let (commit, name, fails_at) = match plan.next(&ended) {
                Step::Build { commit, .. } => (commit, StageReport::BUILD.into(), b'x'),
                Step::Run { commit, name, .. } => (commit, name, b'-'),
                Step::End(_) => break,
            };
            let has_failed = history.as_bytes()[commit.parse::<usize>().unwrap()] == fails_at;
            let status = if has_failed { RunStatus::Failed } else { RunStatus::Passed };
            ended.push(EndedStage {
                plan: None,
                name,
                commit,
                status,
                cause: String::new(),
                details: Details::Build(<_>::default()),
            });
        }
        let builds = ended.iter().filter(|stage| stage.name == StageReport::BUILD).count();
        let Details::Bisect(report) = plan.details(&ended, Vec::new()) else { unreachable!() };
        (report.first_bad.map(|revision| revision.commit.parse().unwrap()), builds)
    }

    #[test]
    fn any_of_16_commits_is_found_in_a_few_builds() {
        for first_bad in 1..=16 {
            let (found, builds) = bisect(&("+".repeat(first_bad) + &"-".repeat(17 - first_bad)));
            assert_eq!(found, Some(first_bad));
            assert!(builds <= 6);
        }
    }

    #[test]
    fn no_commit_is_blamed_without_proof() {
        assert_eq!(bisect("++xx+-xx-").0, Some(5));
        assert_eq!(bisect("+++xxx").0, Some(3));
        for unclear in ["++x--", "+++++", "-----"] {
            assert_eq!(bisect(unclear).0, None, "{unclear}");
        }
    }
}
