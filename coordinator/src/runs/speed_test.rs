//! A comparison of two engines' speeds. A round is four benches, of which one engine has the first and
//! the last. That cancels a steady drift, and since chance decides which, no other drift favours either.

use std::collections::BTreeMap;

use chacha20::{
    ChaCha8Rng,
    rand_core::{Rng, SeedableRng},
};
use plyfleet_proto::v1::{FinishedJob, Progress, RunStatus, SpeedSpec, SpeedWork, outcome, work};
use plyfleet_report::{Details, SpeedRatio, SpeedReport, SpeedVerdict, stats::Moments};
use serde::{Deserialize, Serialize};

use super::{
    BadResult, Ending, Inputs, Logic, NewJob, OpenError, Outline, Pace, RunKind, plain, restore,
};

/// To size the first jobs.
const ROUNDS_PER_SECOND: f64 = 0.2;
const MAX_ROUNDS_PER_JOB: u64 = 16;

/// Any further kinds of CPU are listed as one.
const MAX_CPUS: usize = 100;

impl RunKind for SpeedSpec {
    fn outline(&self) -> Result<Outline, OpenError> {
        let title = format!("{} vs {}", self.engines[0].name, self.engines[1].name);
        let mut outline = Outline::of_engines("speed", title, &self.engines);
        outline.needs.cores = 1;
        Ok(outline)
    }

    fn open(&self, seed: u64, saved: Option<&str>, _: Inputs) -> Result<Box<dyn Logic>, OpenError> {
        Ok(Box::new(SpeedTest { spec: self.clone(), seed, state: restore(saved)? }))
    }
}

#[derive(Default, Serialize, Deserialize)]
struct State {
    planned_rounds: u64,
    benches: Option<[u64; 2]>,
    overall: Sums,
    by_cpu: BTreeMap<String, Sums>,
}

#[derive(Default, Serialize, Deserialize)]
struct Sums {
    log_ratios: Moments,
    base_nps: Moments,
}

impl Sums {
    fn ratio(&self, cpu: &str) -> SpeedRatio {
        SpeedRatio::of(cpu, &self.log_ratios, &self.base_nps)
    }
}

struct SpeedTest {
    spec: SpeedSpec,
    seed: u64,
    state: State,
}

impl SpeedTest {
    fn report(&self) -> SpeedReport {
        let overall = self.state.overall.ratio("");
        report!(SpeedReport {
            engines: [0, 1].map(|place| self.spec.engines[place].name.clone()),
            verdict: overall.verdict(self.spec.margin),
            overall,
            margin: self.spec.margin,
            benches: self.state.benches,
            by_cpu: self.state.by_cpu.iter().map(|(cpu, sums)| sums.ratio(cpu)).collect(),
        })
    }
}

impl Logic for SpeedTest {
    fn plan(&mut self, pace: &Pace) -> Option<NewJob> {
        let first_round = self.state.planned_rounds;
        let left = self.spec.rounds.checked_sub(first_round).filter(|&left| left > 0)?;
        let rounds = pace.size(Some(left), ROUNDS_PER_SECOND).min(MAX_ROUNDS_PER_JOB);
        self.state.planned_rounds += rounds;
        let mut random = ChaCha8Rng::seed_from_u64(self.seed ^ first_round << 32);
        let work = SpeedWork {
            engines: self.spec.engines.clone(),
            bench_args: self.spec.bench_args.clone(),
            candidate_begins: (0..rounds).map(|_| random.next_u32() & 1 == 1).collect(),
            first_round,
        };
        Some(NewJob::of(rounds, work::Kind::Speed(work)))
    }

    fn fold(&mut self, job: &FinishedJob) -> Result<Option<NewJob>, BadResult> {
        let (Some(work::Kind::Speed(work)), Some(outcome::Kind::Speed(outcome))) = job.kinds()
        else {
            return Err(BadResult::WrongKind("benches"));
        };
        let (found, asked) = (outcome.pairs.len(), 2 * work.candidate_begins.len());
        if found != asked {
            return Err(BadResult::WrongNumber { what: "pairs of benches", found, asked });
        } else if !outcome
            .pairs
            .iter()
            .flat_map(|it| [it.nps, it.base_nps])
            .all(|nps| (1e-3..1e15).contains(&nps))
        {
            return Err(BadResult::Other("no engine has such a speed"));
        }
        let mut cpu = plain(&outcome.cpu, 100);
        if cpu.is_empty()
            || self.state.by_cpu.len() >= MAX_CPUS && !self.state.by_cpu.contains_key(&cpu)
        {
            cpu = "other CPUs".into();
        }
        for round in outcome.pairs.chunks(2) {
            if self.verdict().is_some() {
                break;
            }
            let State { benches, overall, by_cpu, .. } = &mut self.state;
            let odd = round.iter().find(|pair| pair.nodes != pair.base_nodes);
            *benches = Some([odd.unwrap_or(&round[0]).nodes, odd.unwrap_or(&round[0]).base_nodes]);
            for sums in [overall, by_cpu.entry(cpu.clone()).or_default()]
                .into_iter()
                .filter(|_| odd.is_none())
            {
                sums.log_ratios.add(
                    round.iter().map(|pair| (pair.nps / pair.base_nps).ln()).sum::<f64>() / 2.0,
                );
                round.iter().for_each(|pair| sums.base_nps.add(pair.base_nps));
            }
        }
        Ok(None)
    }

    fn verdict(&self) -> Option<Ending> {
        let report = self.report();
        report.mismatch().map(Ending::failed).or(match report.verdict {
            SpeedVerdict::Undecided => None,
            SpeedVerdict::Slower => Some(RunStatus::Failed.into()),
            _ => Some(RunStatus::Passed.into()),
        })
    }

    fn conclusion(&self) -> Ending {
        Ending { cause: "it ran out of rounds".into(), ..RunStatus::Undecided.into() }
    }

    fn progress(&self) -> Progress {
        Progress {
            amount: self.state.overall.ratio("").rounds as f64,
            unit: "rounds".into(),
            ..<_>::default()
        }
    }

    fn details(&self) -> Details {
        Details::Speed(self.report())
    }

    fn save(&self) -> String {
        serde_json::to_string(&self.state).expect("the state is plain data")
    }

    fn rewind(&mut self) {
        self.state = State { planned_rounds: self.state.planned_rounds, ..State::default() };
    }
}
