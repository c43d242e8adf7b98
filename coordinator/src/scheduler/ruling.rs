//! Which jobs must come out the same on any machine, and what follows when they do not.

use plyfleet_proto::v1::{Ending, EngineSpec, Outcome, Work, engine_spec::Program, outcome, work};

/// Whether two honest workers give a job the same result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Repeatability {
    Never,
    /// If its engines do, which nobody promises.
    Likely,
    Certain,
}

impl Repeatability {
    pub(super) fn of(work: &Work) -> Self {
        // An installed program may be another version on each machine.
        let is_same = |engine: &EngineSpec| !matches!(engine.program, Some(Program::Local(_)));
        let repeats = |engine: &EngineSpec| {
            is_same(engine)
                && engine.threads() == 1
                && !engine.limits.is_some_and(|it| it.is_timed())
        };
        match &work.kind {
            Some(work::Kind::Count(_)) => Self::Certain,
            Some(work::Kind::Probe(work))
                if work.subject.iter().flat_map(|it| &it.engine).all(is_same) =>
            {
                Self::Likely
            }
            Some(work::Kind::Games(work))
                if work.engines.iter().all(repeats)
                    && work.rules.iter().all(|it| it.tablebases.is_none()) =>
            {
                Self::Likely
            }
            _ => Self::Never,
        }
    }
}

/// The part of a result that does not depend on the machine.
pub(super) fn essence(outcome: &Outcome) -> String {
    match &outcome.kind {
        Some(outcome::Kind::Count(it)) => format!("{:?}", (&it.counts, it.overflow)),
        Some(outcome::Kind::Probe(it)) => {
            it.findings.iter().map(|it| format!("{:?}", (&it.expected, &it.found))).collect()
        }
        Some(outcome::Kind::Games(it)) => {
            it.games.iter().map(|it| format!("{:?}", (it.result, it.ending, &it.moves))).collect()
        }
        _ => String::new(),
    }
}

/// Whether a game has ended as it may on an honest machine that is slow or short of memory.
pub(super) fn blames_machine(outcome: &Outcome) -> bool {
    let Some(outcome::Kind::Games(it)) = &outcome.kind else { return false };
    it.games
        .iter()
        .any(|it| matches!(it.ending(), Ending::Crash | Ending::Stall | Ending::TimeForfeit))
}

#[derive(Debug, PartialEq)]
pub(super) enum Ruling {
    /// Two parties agree, and the results at these places differ from theirs.
    Settled(Vec<usize>),
    /// Another party is to do the job.
    Repeat,
    /// The only result stands, since nobody else is there.
    Unchecked,
    /// The first result stands: nobody is there to tell a wrong one from an engine that varies.
    Undecided,
    /// Three results differ, so the engines do not repeat themselves.
    Unrepeatable,
    /// One of the results is wrong, and the run waits for a party that can tell which.
    Disputed,
}

/// `results` are each a party and an essence.
pub(super) fn rule(
    results: &[(i64, String)],
    repeatability: Repeatability,
    has_other_party: bool,
) -> Ruling {
    let is_confirmed = |(party, essence): &&(i64, String)| {
        results.iter().any(|it| it.0 != *party && it.1 == *essence)
    };
    if let Some((_, truth)) = results.iter().find(is_confirmed) {
        return Ruling::Settled((0..results.len()).filter(|&it| results[it].1 != *truth).collect());
    }
    match (results.len(), repeatability) {
        (3.., Repeatability::Likely) => Ruling::Unrepeatable,
        _ if has_other_party => Ruling::Repeat,
        (0 | 1, _) => Ruling::Unchecked,
        (_, Repeatability::Certain) => Ruling::Disputed,
        _ => Ruling::Undecided,
    }
}

#[cfg(test)]
mod tests {
    use super::{Repeatability::*, Ruling::*, *};

    #[test]
    fn a_result_is_wrong_only_against_two_other_parties() {
        for (results, repeatability, has_other, expected) in [
            ("1a", Certain, true, Repeat),
            ("1a", Certain, false, Unchecked),
            ("1a 2a", Likely, true, Settled(vec![])),
            ("1a 2b", Likely, true, Repeat),
            ("1a 2b", Likely, false, Undecided),
            ("1a 2b", Certain, false, Disputed),
            ("1a 2b 2b", Certain, false, Disputed),
            ("1a 2b 3b", Likely, false, Settled(vec![0])),
            ("1a 2b 3a", Certain, true, Settled(vec![1])),
            ("1a 2b 3c", Likely, true, Unrepeatable),
            ("1a 2b 3c", Certain, true, Repeat),
        ] {
            let parsed =
                results.split(' ').map(|it| (it[..1].parse().unwrap(), it[1..].to_owned()));
            assert_eq!(
                rule(&Vec::from_iter(parsed), repeatability, has_other),
                expected,
                "{results}"
            );
        }
    }
}
