//! An engine's `bench`: its node count shows that the right thing was built, and its speed how fast
//! this machine is. The forms that are read are OpenBench's.

use std::{
    thread,
    time::{Duration, Instant},
};

use plyfleet_proto::v1::{Bench, LocalProgram};

use super::BuiltRevision;
use crate::{
    context::Context,
    job_error::{JobError, bad_revision, unfit_worker},
    process,
    sandbox::Confinement,
};

const TIME_LIMIT: Duration = Duration::from_secs(180);

/// Rounds go on for about this long, within these bounds. Their spread gives the interval.
const TARGET_TIME: Duration = Duration::from_secs(10);
const MIN_ROUNDS: usize = 3;
const MAX_ROUNDS: usize = 8;

/// Benches the revisions in turns, each with a copy on every core, as in a match.
pub(crate) fn measure_benches(
    revisions: &[Option<BuiltRevision>],
    context: &Context,
) -> Result<Vec<Bench>, JobError> {
    let mut benches = vec![Bench::default(); revisions.len()];
    let began = Instant::now();
    for round in
        (0..MAX_ROUNDS).take_while(|&round| round < MIN_ROUNDS || began.elapsed() < TARGET_TIME)
    {
        for (revision, bench) in revisions.iter().zip(&mut benches) {
            let is_due = |it: &&BuiltRevision| it.has_bench && bench.nps.len() == round;
            let Some(revision) = revision.as_ref().filter(is_due) else {
                continue;
            };
            let step = format!("running the bench of {}", revision.name);
            match context.control.during(step, || run_copies(revision, context)) {
                Ok((nodes, nps)) => {
                    bench.nodes = nodes;
                    bench.nps.push(nps);
                }
                // Nobody relies on this engine's bench, and it may well have none.
                Err(JobError::Failed(..))
                    if revision.expected_nodes.is_none() && revision.reference_nps == 0 => {}
                Err(error) => return Err(error),
            }
        }
    }
    Ok(benches)
}

fn run_copies(revision: &BuiltRevision, context: &Context) -> Result<(u64, f64), JobError> {
    let copies = thread::scope(|scope| {
        let copies: Vec<_> = (0..context.resources.config.threads)
            .map(|_| scope.spawn(|| run(revision, context)))
            .collect();
        copies
            .into_iter()
            .map(|copy| copy.join().expect("a bench does not panic"))
            .collect::<Result<Vec<_>, _>>()
    })?;
    Ok((copies[0].0, copies.iter().map(|copy| copy.1).sum::<f64>() / copies.len() as f64))
}

/// The nodes of one bench, and its speed.
pub(crate) fn run(revision: &BuiltRevision, context: &Context) -> Result<(u64, f64), JobError> {
    let BuiltRevision { name, program, expected_nodes, confinement, .. } = revision;
    let (nodes, nps) = run_program(name, program, &[], confinement, None, context)?;
    if let Some(expected) = expected_nodes.filter(|&expected| expected != nodes) {
        return Err(bad_revision(format!(
            "{name} misses its bench: it searched {nodes} nodes, not {expected}"
        )));
    }
    Ok((nodes, nps))
}

/// The same for any program, with `args` after `bench`.
pub(crate) fn run_program(
    name: &str,
    program: &LocalProgram,
    args: &[String],
    confinement: &Confinement,
    cores: Option<&process::Cores>,
    context: &Context,
) -> Result<(u64, f64), JobError> {
    let mut command = process::command_for(program);
    command.arg("bench").args(args);
    let began = Instant::now();
    // An engine that has no bench waits for commands instead, and some do so after their bench.
    let ended = process::run_to_end(command, confinement, cores, b"quit\n", TIME_LIMIT, &|| {
        context.is_stopped()
    });
    let ended = ended.map_err(|error| unfit_worker(format!("cannot start {name}: {error}")))?;
    context.check_stop()?;
    let log = ended.log();
    let Some(nodes) = find_number(&log, &["nodes"], &[&["nodes"], &["nodes", "searched"]])
        .filter(|&nodes| nodes > 0)
    else {
        let how =
            ended.status.map_or("did not end".into(), |status| format!("ended with {status}"));
        return Err(bad_revision(format!(
            "the bench of {name} {how}, and printed no `N nodes`\n{log}"
        )));
    };
    let nps = find_number(&log, &["nps"], &[&["nps"], &["nodes", "second"]]).filter(|&nps| nps > 0);
    Ok((nodes, nps.map_or(nodes as f64 / began.elapsed().as_secs_f64(), |nps| nps as f64)))
}

/// The leftmost number, on the last line that has one, before a word of `units` or after one of `labels`.
fn find_number(output: &str, units: &[&str], labels: &[&[&str]]) -> Option<u64> {
    output.to_lowercase().lines().rev().find_map(|line| {
        let words: Vec<_> =
            line.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let is_number = |word: &str| word.parse::<u64>().is_ok();
        // In `nodes 123 time 9 nps 456`, no number belongs to the word after it.
        let first_figure = words.iter().position(|word| matches!(*word, "nodes" | "nps"));
        let has_labels_first =
            match words[..first_figure.unwrap_or(0)] {
                [.., "depth" | "seldepth" | "time", number] if is_number(number) => {
                    words.last().is_some_and(|last| is_number(last))
                }
                [.., word] => !is_number(word),
                [] => true,
            } && first_figure.and_then(|it| words.get(it + 1)).is_some_and(|next| is_number(next));
        (0..words.len()).find_map(|index| {
            let is_unit = |next: &&str| {
                units.contains(next)
                    && !(has_labels_first && words.get(index + 2).is_some_and(|it| is_number(it)))
            };
            let has_unit = words.get(index + 1).is_some_and(is_unit);
            let has_label = labels.iter().any(|label| words[..index].ends_with(label));
            words[index].parse().ok().filter(|_| has_unit || has_label)
        })
    })
}

/// The bench that a commit message states. The last line of its own wins, and then the last
/// `bench: N` within a line. Prose such as "timed with bench 16 1 13" states none.
pub(super) fn in_message(message: &str) -> Option<u64> {
    let message = message.to_lowercase();
    let number = |text: &str| text.replace(',', "").parse().ok();
    let on_own_line = |label: &str| {
        message.lines().rev().find_map(|line| {
            let rest = line.trim().strip_prefix(label)?.trim_end_matches(['.', ' ']);
            let value = rest.trim_start_matches([' ', '\t', ':', '=']);
            number(value.trim_end_matches("nodes").trim_end()).filter(|_| value.len() < rest.len())
        })
    };
    let within_line = || {
        message.rmatch_indices("bench").find_map(|(index, word)| {
            let rest = message[index + word.len()..].trim_start_matches(' ');
            let value = rest.strip_prefix([':', '='])?.trim_start_matches(' ');
            number(value.split(|c: char| !c.is_ascii_digit() && c != ',').next()?)
        })
    };
    on_own_line("bench").or_else(within_line).or_else(|| on_own_line("nodes"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_bench_outputs_are_read() {
        for output in [
            "position 1: 5 nodes 7 nps\nOVERALL: 123 nodes 456 nps",
            "Total time (ms) : 9\nNodes searched  : 123\nNodes/second    : 456",
            "nodes 123 time 9 nps 456",
            "info depth 13 nodes 123 nps 456",
            "Nodes: 123, 456 nps",
            "NODES: 123\nNPS: 456\nbye",
        ] {
            assert_eq!(
                find_number(output, &["nodes"], &[&["nodes"], &["nodes", "searched"]]),
                Some(123),
                "{output}"
            );
            assert_eq!(
                find_number(output, &["nps"], &[&["nps"], &["nodes", "second"]]),
                Some(456),
                "{output}"
            );
        }
    }

    #[test]
    fn the_last_bench_of_a_message_counts() {
        assert_eq!(in_message("Try nodes=5000\n\nBENCH : 4,123,456\n"), Some(4_123_456));
        assert_eq!(in_message("bench 7\nAdd a bench command"), Some(7));
        assert_eq!(in_message("Speed up bench2"), None);
        assert_eq!(in_message("Tune\n\nTimed with ./engine bench 16 1 13"), None);
        assert_eq!(in_message("Tune\n\nBench: 123456\nPassed at nodes=25000"), Some(123_456));
        assert_eq!(in_message("Add LMR (bench: 987, no change)"), Some(987));
    }
}
