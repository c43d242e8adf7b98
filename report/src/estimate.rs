//! How many games, and how much time, the matches of a run will take.

use std::fmt;

use plyfleet_proto::v1::{EngineSpec, MatchSpec};
use serde::Serialize;

use crate::{
    Schedule,
    figures::{counted, duration, grouped, roughly},
    stats::{Conditions, Sprt},
};

/// Each side's moves in a usual game, and the share of its first time that it uses.
const MOVES: f64 = 60.0;
const CLOCK_USED: f64 = 0.9;

/// That of a usual engine on one core.
const NODES_PER_SECOND: f64 = 1e6;

/// What `--estimate` tells.
#[derive(Debug, Serialize)]
pub struct RunEstimate {
    cores: u64,
    matches: Vec<MatchEstimate>,
}

#[derive(Debug, Serialize)]
struct MatchEstimate {
    stage: Option<String>,
    /// Unknown under `depth=`.
    seconds_per_game: Option<f64>,
    cases: Vec<Case>,
}

/// A match that has an SPRT has one for each bound, and one for the middle, where it is longest.
#[derive(Debug, Serialize)]
struct Case {
    elo: Option<f64>,
    pass_probability: Option<f64>,
    games: f64,
    seconds: Option<f64>,
}

impl RunEstimate {
    /// `matches` have the names of their stages.
    pub fn of(matches: &[(Option<&str>, &MatchSpec)], cores: u64) -> Self {
        let matches = matches.iter().map(|&(stage, spec)| MatchEstimate::of(stage, spec, cores));
        Self { cores, matches: matches.collect() }
    }
}

impl MatchEstimate {
    fn of(stage: Option<&str>, spec: &MatchSpec, cores: u64) -> Self {
        let sides: Option<f64> = spec.engines.iter().map(seconds_per_side).sum();
        let seconds_per_game = sides.map(|sum| 2.0 * sum / spec.engines.len() as f64);
        let at_once = cores / u64::from(EngineSpec::cores_per_game(&spec.engines));
        let most = Schedule::new(spec).ok().and_then(|it| it.total_games).map(|games| games as f64);
        let case = |elo, pass_probability, games: f64| {
            let seconds =
                seconds_per_game.filter(|_| at_once > 0).map(|each| each * games / at_once as f64);
            Case { elo, pass_probability, games, seconds }
        };
        let sprt = spec.sprt.as_ref().and_then(|sprt| Sprt::try_from(sprt).ok());
        let forecasts = sprt.iter().flat_map(|sprt| {
            let strengths = [sprt.elo0, sprt.elo0.midpoint(sprt.elo1), sprt.elo1];
            strengths.map(|elo| sprt.forecast(elo, Conditions::default()).ok())
        });
        let mut cases = Vec::from_iter(forecasts.flatten().map(|it| {
            // A limit on its games makes a verdict less likely than the forecast says.
            let chance = most
                .is_none_or(|most| most > 3.0 * it.expected_games)
                .then_some(it.pass_probability);
            case(Some(it.elo), chance, it.expected_games.min(most.unwrap_or(f64::MAX)))
        }));
        if cases.is_empty() {
            cases.extend(most.map(|games| case(None, None, games)));
        }
        Self { stage: stage.map(String::from), seconds_per_game, cases }
    }
}

fn seconds_per_side(engine: &EngineSpec) -> Option<f64> {
    let limits = engine.limits?;
    let periods = if limits.period_moves > 0 {
        (MOVES / f64::from(limits.period_moves)).max(1.0)
    } else {
        1.0
    };
    let clock = CLOCK_USED * periods * limits.base_ms as f64
        + MOVES * (limits.increment_ms + limits.move_ms) as f64;
    let by_nodes = MOVES * limits.nodes as f64 / NODES_PER_SECOND / f64::from(engine.threads());
    [clock / 1000.0, by_nodes].into_iter().filter(|&seconds| seconds > 0.0).reduce(f64::min)
}

impl fmt::Display for RunEstimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for MatchEstimate { stage, cases, .. } in &self.matches {
            stage.iter().try_for_each(|name| writeln!(f, "Stage {name}:"))?;
            if cases.is_empty() {
                writeln!(f, "The bayesian model has no forecast.")?;
            }
            for case in cases {
                match case.elo {
                    Some(elo) => write!(
                        f,
                        "If the true Elo is {}: about {} games",
                        elo + 0.0,
                        grouped(roughly(case.games))
                    )?,
                    None => write!(f, "{}", counted(case.games as u64, "game"))?,
                }
                case.seconds
                    .iter()
                    .try_for_each(|it| write!(f, " in about {}", duration(it.ceil())))?;
                case.pass_probability
                    .iter()
                    .try_for_each(|it| write!(f, "; it passes {:.0}% of the time", 100.0 * it))?;
                writeln!(f)?;
            }
        }
        let cases = || self.matches.iter().flat_map(|it| &it.cases);
        if self.matches.is_empty() {
            writeln!(f, "It plays no games.")?;
        } else if cases().any(|case| case.seconds.is_some()) {
            let cores = counted(self.cores, "core");
            writeln!(
                f,
                "Times are for {cores} with no other run, 60 moves a game, and a million nodes a second under nodes=."
            )?;
        } else if self.matches.iter().any(|it| it.seconds_per_game.is_some()) {
            writeln!(f, "There is no time, since no worker has the cores for a game.")?;
        } else {
            writeln!(f, "There is no time, since depth= says nothing of an engine's speed.")?;
        }
        Ok(())
    }
}
