//! The commit that `test` takes as the base, and what it says of that choice.

use serde_json::{Value, json};

use super::{Engine, Play};
use crate::support::Home;

fn clone<'a>(origin: &Engine, home: &'a Home, options: &str) -> Engine<'a> {
    let [from, to] = [origin.0, home].map(|home| home.path("").display().to_string());
    origin.git(&format!("clone {options} 'file://{from}' '{to}'"));
    home.write("plyfleet.toml", "");
    Engine(home)
}

fn test(home: &Home, options: &str) -> Value {
    home.run(&format!("test --stage build --json {options}")).exits(0).json()
}

#[test]
#[ignore = "needs git and make"]
fn the_base_is_the_latest_fork_from_any_copy_of_the_main_branch() {
    let (upstream, home) = (Home::new(), Home::new());
    let origin = Engine::create(&upstream, Play::Random);
    let engine = clone(&origin, &home, "");
    let fork = origin.commit(Play::Strong, "A gain by somebody else");
    engine.git("fetch");
    engine.git("checkout -b feat origin/main");
    engine.commit(Play::Random, "One");
    engine.commit(Play::NoBishopPromotion, "Two");
    origin.commit(Play::Strong, "Later");
    engine.git("fetch");

    let report = test(&home, "");
    assert_eq!(report["base"]["commit"], fork);
    let stale = "the local main is 2 commits behind origin/main";
    assert_eq!(report["notes"], json!([stale, "the candidate is 1 commit behind origin/main"]));
    home.run("show 1").prints("forked from origin/main, 2 commits ago").prints(stale);
    assert_eq!(test(&home, "--base main")["notes"], json!([stale]));
    let lacking = "the base has 1 commit that the candidate lacks";
    assert_eq!(test(&home, "--base origin/main")["notes"], json!([lacking]));

    // Now it is the remote's copy that lags.
    engine.git("checkout -B main origin/main");
    let unpushed = engine.commit(Play::Random, "Not pushed");
    engine.git("checkout -b next");
    engine.commit(Play::Strong, "Three");
    let report = test(&home, "");
    assert_eq!((&report["base"]["commit"], &report["notes"]), (&json!(unpushed), &json!([])));

    // A contributor has these commits on their own main branch.
    let theirs = engine.commit(Play::Random, "Four");
    engine.git("remote add alice ../nowhere");
    engine.git(&format!("update-ref refs/remotes/alice/main {theirs}"));
    assert_eq!(test(&home, "")["base"]["commit"], unpushed);
}

#[test]
#[ignore = "needs git and make"]
fn the_default_branch_is_followed_and_a_fork_that_is_not_found_is_an_error() {
    let upstream = Home::new();
    let origin = Engine::create(&upstream, Play::Strong);
    origin.git("branch -m develop");
    let first = origin.git("rev-parse HEAD");
    let fork = origin.commit(Play::Random, "Go on");
    assert_eq!(test(&upstream, "")["base"]["commit"], first);
    origin.git("checkout -b feat");
    for _ in 0..3 {
        origin.commit(Play::Strong, "Work");
    }
    upstream.run("test").exits(2).notes("cannot find the fork point");
    origin.git("checkout develop");

    let home = Home::new();
    clone(&origin, &home, "--branch feat");
    assert_eq!(test(&home, "")["base"]["commit"], fork);
    for (options, cause) in [
        ("--depth 2", "this shallow clone has no origin/HEAD"),
        ("--depth 2 --no-single-branch", "git fetch --unshallow"),
    ] {
        let home = Home::new();
        clone(&origin, &home, &format!("--branch feat {options}"));
        home.run("test").exits(2).notes(cause);
    }
}

#[test]
#[ignore = "needs git and make"]
fn a_test_says_when_both_sides_are_the_same() {
    let home = Home::new();
    let engine = Engine::create(&home, Play::Strong);
    home.write("old.bin", "# 1234 nodes 1000 nps\n");
    let same = "both sides are the same";
    home.run("test --stage build --base HEAD --each net=old.bin").exits(0).notes(same).prints(same);
    engine.commit(Play::Strong, "Change no file");
    home.run("test --stage build").exits(0).prints(same);
    engine.commit(Play::Random, "Guess");
    assert_eq!(test(&home, "")["notes"], json!([]));
}
