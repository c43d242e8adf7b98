//! A tune: a match in which each job plays the parameters shifted one way against the other, and
//! moves them toward the winner.

use chacha20::{
    ChaCha8Rng,
    rand_core::{Rng, SeedableRng},
};
use plyfleet_proto::v1::{
    FinishedJob, MatchSpec, Progress, TuneParameter, TuneSpec, outcome, work,
};
use serde::{Deserialize, Serialize};

use super::{
    BadResult, Ending, Inputs, Logic, NewJob, OpenError, Outline, Pace, RunKind, matches::Match,
    restore,
};
use crate::{
    report::{Details, TuneReport, TunedParameter},
    stats::spsa::{Parameter, Schedule},
};

/// The most pairs that share one shift, as in OpenBench.
const MOST_PAIRS: u64 = 8;

/// The history keeps about this many values in all, and between these bounds for each parameter.
const HISTORY_VALUES: usize = 5000;
const HISTORY_POINTS: (usize, usize) = (10, 200);

impl RunKind for TuneSpec {
    fn outline(&self) -> Result<Outline, OpenError> {
        let names: Vec<_> =
            self.parameters.iter().take(3).map(|parameter| parameter.name.as_str()).collect();
        let more = self.parameters.len() - names.len();
        let title =
            names.join(", ") + &if more > 0 { format!(" and {more} more") } else { String::new() };
        Ok(Outline { kind: "tune", title, ..games(self).outline()? })
    }

    fn open(
        &self,
        seed: u64,
        saved: Option<&str>,
        inputs: Inputs,
    ) -> Result<Box<dyn Logic>, OpenError> {
        Ok(Box::new(Tune::open(self, seed, restore(saved)?, &inputs)?))
    }
}

fn games(spec: &TuneSpec) -> &MatchSpec {
    spec.r#match.as_ref().expect("the check refuses a tune without a match")
}

#[derive(Default, Serialize, Deserialize)]
struct State {
    games: Option<String>,
    pairs: u64,
    values: Vec<f64>,
    /// The pairs played, and the values then.
    history: Vec<(u64, Vec<f64>)>,
}

struct Tune {
    parameters: Vec<TuneParameter>,
    schedule: Schedule,
    seed: u64,
    games: Match,
    state: State,
}

impl Tune {
    fn open(spec: &TuneSpec, seed: u64, state: State, inputs: &Inputs) -> Result<Self, OpenError> {
        let (games, &TuneSpec { a_ratio, alpha, gamma, .. }) = (games(spec), spec);
        Ok(Self {
            parameters: spec.parameters.clone(),
            schedule: Schedule { pairs: games.rounds(), a_ratio, alpha, gamma },
            seed,
            games: Match::open(games, seed, restore(state.games.as_deref())?, inputs)?.for_tune(),
            state,
        })
    }

    fn values(&self) -> Vec<f64> {
        let start = || self.parameters.iter().map(|parameter| parameter.start).collect();
        if self.state.values.is_empty() { start() } else { self.state.values.clone() }
    }

    /// For each parameter its range, its sign, and two numbers from 0 to 1 to round with. They follow
    /// from the job's first pair, so the fold finds them again.
    fn draws(&self, first_pair: u64) -> impl Iterator<Item = (Parameter, f64, [f64; 2])> {
        let mut random = ChaCha8Rng::seed_from_u64(self.seed);
        random.set_stream(first_pair + 1);
        self.parameters.iter().map(move |&TuneParameter { min, max, c_end, r_end, .. }| {
            let sign = if random.next_u32() % 2 == 0 { 1.0 } else { -1.0 };
            let fractions = [(); 2].map(|()| f64::from(random.next_u32()) / 2f64.powi(32));
            (Parameter { min, max, c_end, r_end }, sign, fractions)
        })
    }
}

impl Logic for Tune {
    fn plan(&mut self, pace: &Pace) -> Option<NewJob> {
        // A short tune needs small batches to have many steps.
        let mut job =
            self.games.plan(&pace.at_most((self.schedule.pairs / 200).clamp(1, MOST_PAIRS)))?;
        let Some(work::Kind::Games(work)) = &mut job.work.kind else { return None };
        let draws = self.draws(work.pairings.first()?.number);
        for ((option, value), (parameter, sign, fractions)) in
            self.parameters.iter().zip(self.values()).zip(draws)
        {
            let shifted =
                parameter.perturbed(value, self.schedule.gains(&parameter, self.state.pairs), sign);
            for ((engine, value), fraction) in work.engines.iter_mut().zip(shifted).zip(fractions) {
                let value = if option.is_integer {
                    (value + fraction).floor().min(option.max) + 0.0
                } else {
                    value
                };
                engine.set_option(&option.name, &value.to_string());
            }
        }
        job.note = self.state.pairs.to_le_bytes().into();
        Some(job)
    }

    fn fold(&mut self, job: &FinishedJob) -> Result<Option<NewJob>, BadResult> {
        let (Some(work::Kind::Games(work)), Some(outcome::Kind::Games(outcome))) = job.kinds()
        else {
            return Err(BadResult::WrongKind("games"));
        };
        let issued_at = job.note.first_chunk().map_or(0, |&bytes| u64::from_le_bytes(bytes));
        self.games.fold(job)?;
        let colours = work.pairings.iter().flat_map(|pairing| &pairing.first_is_white);
        let net_wins = colours
            .zip(&outcome.games)
            .map(|(&is_white, game)| game.result().half_points(is_white) as i64 - 1)
            .sum();
        let draws = self.draws(work.pairings.first().map_or(0, |pairing| pairing.number));
        let updated = |(value, (parameter, sign, _)): (f64, (Parameter, f64, _))| {
            parameter.updated(value, self.schedule.gains(&parameter, issued_at), sign, net_wins)
        };
        let values: Vec<_> = self.values().into_iter().zip(draws).map(updated).collect();

        let state = &mut self.state;
        state.pairs += work.pairings.len() as u64;
        let points =
            (HISTORY_VALUES / values.len()).clamp(HISTORY_POINTS.0, HISTORY_POINTS.1) as u64;
        let since = state.pairs - state.history.last().map_or(0, |(pairs, _)| *pairs);
        if since >= self.schedule.pairs.div_ceil(points) || state.pairs == self.schedule.pairs {
            state.history.push((state.pairs, values.clone()));
        }
        state.values = values;
        Ok(None)
    }

    fn needs_recall(&self) -> bool {
        self.games.needs_recall()
    }

    fn recall(&mut self, job: &FinishedJob) {
        self.games.recall(job);
    }

    fn verdict(&self) -> Option<Ending> {
        self.games.verdict()
    }

    fn conclusion(&self) -> Ending {
        self.games.conclusion()
    }

    fn progress(&self) -> Progress {
        self.games.progress()
    }

    fn details(&self) -> Details {
        let history = &self.state.history;
        let tuned = |(place, (parameter, value)): (usize, (&TuneParameter, f64))| {
            report!(TunedParameter {
                name: parameter.name.clone(),
                integer: parameter.is_integer,
                start: parameter.start,
                min: parameter.min,
                max: parameter.max,
                value,
                history: [parameter.start]
                    .into_iter()
                    .chain(history.iter().map(|(_, values)| values[place]))
                    .collect(),
            })
        };
        let games = self.games.report();
        Details::Tune(report!(TuneReport {
            pairs: self.state.pairs,
            rounds: self.schedule.pairs,
            parameters: self.parameters.iter().zip(self.values()).enumerate().map(tuned).collect(),
            history_pairs: [0].into_iter().chain(history.iter().map(|(pairs, _)| *pairs)).collect(),
            workers: Some(games.workers.into_iter().map(|worker| worker.name).collect()),
            forfeits: games.engines.into_iter().map(|it| (it.name, it.faults)).collect(),
            faults: games.faults,
            repeated_games: games.repeated_games,
            notices: games.notices.without_likeness(),
        }))
    }

    fn save(&self) -> String {
        let State { pairs, values, history, .. } = &self.state;
        let state = State {
            games: Some(self.games.save()),
            pairs: *pairs,
            values: values.clone(),
            history: history.clone(),
        };
        serde_json::to_string(&state).expect("the state is plain data")
    }

    fn rewind(&mut self) {
        self.games.rewind();
        self.state = State::default();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A stored tune's jobs were drawn with `rand_chacha`, and its fold draws them again.
    #[test]
    fn the_draws_are_those_of_release_0_1() {
        let (mut ours, mut released) =
            (ChaCha8Rng::seed_from_u64(7), rand_chacha::ChaCha8Rng::seed_from_u64(7));
        ours.set_stream(41);
        released.set_stream(41);
        assert!((0..1000).all(|_| ours.next_u32() == released.next_u32()));
    }
}
