//! A test suite of moves and mates to find. Each position is a game of its own, so the results do not
//! depend on how the suite is cut into jobs.

mod judge;

use std::collections::HashMap;

use plyfleet_proto::v1::{FinishedJob, Progress, RunStatus, SolveSpec, SolveWork, outcome, work};
use plyfleet_report::{Comparison, Details, Solution, SolveReport, figures::counted};
use plyfleet_suites::problems::{self, MAX_PROBLEMS, Problem, ProblemError};
use serde::{Deserialize, Serialize};

use super::{BadResult, Ending, Inputs, Logic, NewJob, OpenError, Outline, Pace, RunKind, restore};

/// To size the first jobs.
const POSITIONS_PER_SECOND: f64 = 4.0;

/// A suite may take only seconds, and shorter jobs would cost more than a few percent of that.
const SHORTEST_SECONDS: f64 = 0.4;
const MAX_POSITIONS_PER_JOB: u64 = 500;

/// How many positions a report lists while it cannot have all.
const BRIEF_RESULTS: usize = 30;

impl RunKind for SolveSpec {
    fn outline(&self) -> Result<Outline, OpenError> {
        let names = Vec::from_iter(self.files.iter().map(|file| file.name.as_str())).join(", ");
        let title = format!("{}: {names}", engine_text(self));
        let artifacts = self.files.iter().map(|file| &file.artifact).chain([&self.against]);
        let reads = artifacts.filter(|name| !name.is_empty()).cloned().collect();
        Ok(Outline { reads, ..Outline::of_engines("solve", title, self.engine.as_slice()) })
    }

    fn open(
        &self,
        _: u64,
        saved: Option<&str>,
        inputs: Inputs,
    ) -> Result<Box<dyn Logic>, OpenError> {
        let input = |name: &String| {
            inputs.get(name).ok_or_else(|| OpenError::MissingArtifact(name.clone()))
        };
        let mut all = Vec::new();
        for file in &self.files {
            let refused = |cause| OpenError::Problems(file.name.clone(), cause);
            let text = str::from_utf8(input(&file.artifact)?)
                .map_err(|_| OpenError::NotText(file.name.clone()))?;
            for mut problem in problems::parse(text).map_err(refused)?.0 {
                if all.len() == MAX_PROBLEMS {
                    return Err(refused(ProblemError::Line(
                        problem.line,
                        "there are too many positions".into(),
                    )));
                } else if problem.id.is_empty() {
                    problem.id = format!("{}:{}", super::plain(&file.name, 60), problem.line);
                }
                all.push(problem);
            }
        }
        let earlier = match self.against.is_empty() {
            true => HashMap::new(),
            false => serde_json::from_slice(input(&self.against)?)?,
        };
        Ok(Box::new(Solve {
            spec: self.clone(),
            problems: all,
            earlier,
            state: restore(saved)?,
            results: Vec::new(),
        }))
    }
}

fn engine_text(spec: &SolveSpec) -> String {
    let engine = spec.engine.clone().unwrap_or_default();
    let limit = engine.limits.unwrap_or_default().to_string();
    format!("{} at {}", engine.name, crate::report::figures::limit(&limit))
}

#[derive(Default, Serialize, Deserialize)]
struct State {
    planned: usize,
}

struct Solve {
    spec: SolveSpec,
    problems: Vec<Problem>,
    earlier: HashMap<String, bool>,
    state: State,
    /// With whether it is a mate that is too long. They are recalled, and not saved.
    results: Vec<(Solution, bool)>,
}

impl Solve {
    fn count(&self, holds: impl Fn(&Solution) -> bool) -> u64 {
        self.results.iter().filter(|result| holds(&result.0)).count() as u64
    }

    fn comparison(&self) -> Comparison {
        report!(Comparison {
            run: self.spec.against_run,
            shared: self.count(|it| it.solved_before.is_some()),
            gained: self.count(|it| it.solved && it.solved_before == Some(false)),
            lost: self.count(|it| !it.solved && it.solved_before == Some(true)),
        })
    }
}

impl Logic for Solve {
    fn plan(&mut self, pace: &Pace) -> Option<NewJob> {
        let rest = self.problems.get(self.state.planned..)?;
        let size = pace
            .size_of_at_least(SHORTEST_SECONDS, Some(rest.len() as u64), POSITIONS_PER_SECOND)
            .min(MAX_POSITIONS_PER_JOB);
        let chess960 = rest.first()?.board.is_chess960();
        let boards = rest
            .iter()
            .take(size as usize)
            .map(|it| it.board)
            .take_while(|it| it.is_chess960() == chess960);
        let fens = Vec::from_iter(boards.map(|board| board.to_string()));
        self.state.planned += fens.len();
        let size = fens.len() as u64;
        Some(NewJob::of(
            size,
            work::Kind::Solve(SolveWork {
                engine: self.spec.engine.clone(),
                fens,
                chess960,
                skip_bad_options: self.spec.skip_bad_options,
            }),
        ))
    }

    fn fold(&mut self, job: &FinishedJob) -> Result<Option<NewJob>, BadResult> {
        let (Some(work::Kind::Solve(work)), Some(outcome::Kind::Solve(outcome))) = job.kinds()
        else {
            return Err(BadResult::WrongKind("searches"));
        };
        let (found, asked) = (outcome.searches.len(), work.fens.len());
        if found != asked {
            return Err(BadResult::WrongNumber { what: "searches", found, asked });
        }
        let pairs = self.problems[self.results.len()..].iter().zip(&outcome.searches);
        for (mut solution, is_longer) in
            pairs.map(|(it, search)| judge::judge(it, search)).collect::<Result<Vec<_>, _>>()?
        {
            solution.solved_before = self.earlier.get(&solution.key()).copied();
            self.results.push((solution, is_longer));
        }
        Ok(None)
    }

    fn needs_recall(&self) -> bool {
        true
    }

    fn recall(&mut self, job: &FinishedJob) {
        // It was folded before, so it is sound.
        self.fold(job).ok();
    }

    fn verdict(&self) -> Option<Ending> {
        None
    }

    fn conclusion(&self) -> Ending {
        let (solved, least) = (self.count(|it| it.solved), self.spec.least_solved);
        match (self.count(|it| it.false_mate), self.comparison()) {
            _ if self.count(|it| it.fault.is_none()) == 0 => {
                Ending::failed("the engine fails in every position".into())
            }
            (mates @ 1.., _) => {
                Ending::failed(format!("it claims {}", counted(mates, "false mate")))
            }
            (_, Comparison { run, gained, lost, .. }) if lost > gained => {
                Ending::failed(format!("it solves {} fewer than run {run}", lost - gained))
            }
            _ if solved < least => {
                Ending::failed(format!("it solves {solved}, and has to solve {least}"))
            }
            _ if least > 0 || self.spec.against_run != 0 => RunStatus::Passed.into(),
            _ => RunStatus::Done.into(),
        }
    }

    fn progress(&self) -> Progress {
        let amount = self.results.len() as f64;
        Progress {
            fraction: Some(amount / self.problems.len() as f64),
            amount,
            unit: "positions".into(),
            ..<_>::default()
        }
    }

    fn details(&self) -> Details {
        let (all, solved) =
            (|| self.results.iter().map(|result| &result.0), self.count(|it| it.solved));
        let mean = |figure: fn(&Solution) -> f64| {
            (solved > 0)
                .then(|| all().filter(|it| it.solved).map(figure).sum::<f64>() / solved as f64)
        };
        let has_points = self.problems.iter().any(|problem| !problem.points.is_empty());
        let most = self.problems[..self.results.len()]
            .iter()
            .filter_map(|it| it.points.iter().map(|it| u64::from(it.1)).max());
        let results = if self.spec.is_brief || self.results.len() < self.problems.len() {
            let (false_mates, others) =
                (all().filter(|it| it.false_mate), all().filter(|it| !it.solved && !it.false_mate));
            false_mates.chain(others).take(BRIEF_RESULTS).cloned().collect()
        } else {
            all().cloned().collect()
        };
        Details::Solve(report!(SolveReport {
            engine: engine_text(&self.spec),
            positions: self.problems.len() as u64,
            searched: self.results.len() as u64,
            solved,
            points: has_points.then(|| all().filter_map(|it| it.points.map(u64::from)).sum()),
            max_points: has_points.then(|| most.sum()),
            longer_mates: self.results.iter().filter(|result| result.1).count() as u64,
            false_mates: self.count(|it| it.false_mate),
            faults: self.count(|it| it.fault.is_some()),
            mean_nodes: mean(|it| it.nodes as f64),
            mean_seconds: mean(|it| it.seconds),
            against: (self.spec.against_run != 0).then(|| self.comparison()),
            results,
        }))
    }

    fn save(&self) -> String {
        serde_json::to_string(&self.state).expect("the state is plain data")
    }

    fn rewind(&mut self) {
        self.results.clear();
    }
}
