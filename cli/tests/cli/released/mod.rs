//! What the last release offered and wrote must keep working.

mod flags;
mod json;
mod protocol;
mod store;

use std::{collections::BTreeSet, env, fs, path::Path};

/// Checks that every line of a snapshot is among today's `facts`. A line that ends with a colon only
/// has to begin one. With `PLYFLEET_TEST_RENEW` set, the snapshot is written instead.
#[track_caller]
fn assert_keeps(snapshot: &str, facts: &BTreeSet<String>) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/released").join(snapshot);
    if env::var_os("PLYFLEET_TEST_RENEW").is_some() {
        fs::write(&path, facts.iter().map(|fact| format!("{fact}\n")).collect::<String>()).unwrap();
    }
    let released = fs::read_to_string(path).unwrap();
    let is_kept = |line: &str| {
        facts.contains(line)
            || facts.iter().any(|fact| requires_fewer_flags(fact, line))
            || line.ends_with(':') && facts.iter().any(|it| it.starts_with(line))
    };
    let lost: Vec<_> = released.lines().filter(|line| !is_kept(line)).collect();
    assert!(!released.is_empty());
    assert!(lost.is_empty(), "{snapshot} has these, which no longer hold:\n{}", lost.join("\n"));
}

/// Whether both say what one command requires, and the first leaves out only flags of the second.
fn requires_fewer_flags(today: &str, released: &str) -> bool {
    let parts = |fact: &str| {
        let (command, list) = fact.strip_suffix(']')?.split_once("requires [")?;
        Some((
            command.to_owned(),
            BTreeSet::from_iter(list.split("--").map(|it| it.trim().to_owned())),
        ))
    };
    parts(today)
        .zip(parts(released))
        .is_some_and(|(now, then)| now.0 == then.0 && now.1.is_subset(&then.1))
}
