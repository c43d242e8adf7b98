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
        facts.contains(line) || line.ends_with(':') && facts.iter().any(|it| it.starts_with(line))
    };
    let lost: Vec<_> = released.lines().filter(|line| !is_kept(line)).collect();
    assert!(!released.is_empty());
    assert!(lost.is_empty(), "{snapshot} has these, which no longer hold:\n{}", lost.join("\n"));
}
