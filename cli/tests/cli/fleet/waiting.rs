//! Runs and workers say what they wait for, and what has become of them.

use serde_json::{Value, json};

use super::guarded;
use crate::{
    stores::{TestStore, on_both_stores},
    support::{Home, wait_for},
};

on_both_stores!(runs_that_wait_for_their_turn_are_parked_and_all_get_it);

const LONG: &str = "perft 10 --hash 0 --detach";

#[test]
fn a_run_without_workers_says_what_it_waits_for_and_shows_no_speed() {
    let home = Home::new();
    let (_server, url) = home.serve("");
    let run = |line: &str| home.run(&format!("{line} --coordinator {url}")).exits(0);
    let waits = |id: u32, what: &str| {
        wait_for(what, || {
            (run(&format!("show {id} --json")).json()["waiting_for"] == what).then_some(())
        });
        assert_eq!(run(&format!("show {id} --json")).json()["status"], "running");
        let shown = run(&format!("show {id}")).stdout;
        assert!(!shown.contains("nodes/s") && !shown.contains(" left"), "{shown}");
        run("runs").prints(&format!("(waiting for {what})"));
    };
    let worker = home.worker(&url, "");
    run(LONG);
    home.wait_for_progress(&format!("1 --coordinator {url}"), 0.0);
    run(&format!("{LONG} --priority 1 --throughput 50"));
    waits(1, "a free worker; run 2 has a higher priority");
    worker.signal("TERM");
    waits(2, "a worker");
    assert_eq!(run("show 2 --json").json()["throughput"], 50);
    assert_eq!(run("workers --json").json(), json!({ "workers": [], "lost": [] }));
}

#[test]
fn a_killed_worker_is_silent_and_then_lost() {
    let home = Home::new();
    let (server, url) = home.serve("--lease 9s");
    let run = |line: &str| home.run(&format!("{line} --coordinator {url}")).exits(0);
    let worker = home.worker(&url, "--name doomed");
    run(LONG);
    home.wait_for_progress(&format!("1 --coordinator {url}"), 0.0);
    drop(worker);
    let state = |list: &str| -> Value { run("workers --json").json()[list][0]["state"].clone() };
    wait_for("silence", || (state("workers") == "silent").then_some(()));
    wait_for("the run to tell", || run("show 1").stdout.contains("silent: doomed").then_some(()));
    wait_for("the loss", || (state("lost") == "lost").then_some(()));
    wait_for("the run to tell", || run("show 1").stdout.contains("lost: doomed").then_some(()));
    run("workers").prints("lost");
    wait_for("the log", || server.stderr().contains("worker lost").then_some(()));
    assert!(server.stderr().contains("worker silent"));
}

#[test]
fn an_idle_worker_tells_its_owner_why() {
    let home = Home::new();
    let (_server, url) = home.serve("");
    let worker = home.worker(&url, "");
    home.run(&format!("perft 1 --engine cmd=some-engine --detach --coordinator {url}")).exits(0);
    let reason = "idle, since run 1 needs a worker with --allow-external";
    wait_for("the reason", || worker.stderr().contains(reason).then_some(()));
}

fn runs_that_wait_for_their_turn_are_parked_and_all_get_it(store: &TestStore) {
    let home = Home::new();
    let (_server, url) = home.serve(&store.db());
    let run = |line: &str| home.run(&format!("{line} --coordinator {url}"));
    for _ in 0..9 {
        run("perft 3 --expect 8902 --detach").exits(0);
    }
    let parked = || store.execute("SELECT 1 FROM runs WHERE parked = 1");
    wait_for("all but four to be parked", || (parked() == 5).then_some(()));
    assert_eq!(run("show 9 --json").json()["waiting_for"], "the runs ahead of it");
    run("prioritize 9 1").exits(0);
    wait_for("its turn", || {
        (run("show 9 --json").json()["waiting_for"] == "a worker").then_some(())
    });
    run("perft 3 --max-time 2s").exits(3).notes("--max-time");
    run("cancel 8").exits(0);
    let _worker = home.worker(&url, "");
    for id in [1, 2, 3, 4, 5, 6, 7, 9] {
        run(&format!("watch {id}")).exits(0);
    }
    assert_eq!(parked(), 0);
}

#[test]
#[ignore = "needs git and make"]
fn each_stage_takes_the_cores_that_it_needs_and_a_decided_one_drops_its_jobs() {
    let (home, store) = (Home::new(), TestStore::sqlite());
    guarded(&home, "true");
    home.write("plyfleet.toml", home.read("plyfleet.toml") + "options = { Threads = 2 }\n");
    let (_server, url) = home.serve(&store.db());
    let run = |line: &str| home.run(&format!("{line} --coordinator {url}"));
    let _narrow = home.worker(&url, "--allow-external");
    run("test --detach").exits(0);
    let shown = wait_for("the last stage", || {
        let shown = run("show 1 --json").json();
        shown["waiting_for"].as_str()?.contains("2 threads").then_some(shown)
    });
    assert_eq!(shown["stages"][2]["status"], "passed");
    // No worker can take them now, so they would keep the fold from ever reaching the last stage.
    assert!(store.execute("SELECT 1 FROM results WHERE length(outcome) = 0") > 0);
    let _wide = home.start(&format!("worker --coordinator {url} --threads 2 --allow-external"));
    let passed = run("watch 1 --json").exits(0).json();
    let games: u64 =
        (2..4).map(|stage| passed["stages"][stage]["report"]["games"].as_u64().unwrap()).sum();
    assert_eq!(run("export 1").exits(0).stdout.matches("[Result ").count() as u64, games);
}

#[test]
#[ignore = "needs git and make"]
fn an_undecided_test_takes_more_rounds_and_a_decided_one_refuses_them() {
    let home = Home::new();
    guarded(&home, "true");
    home.run("test --rounds 2 --seed 1").exits(3).prints("ran out of rounds after 4 games");
    let extended = home.run("resume 1 --rounds 500 --json").exits(0).json();
    let whole = home.run("test --rounds 500 --seed 1 --json").exits(0).json();
    for stage in 2..4 {
        let [extended, whole] =
            [&extended, &whole].map(|it| &it["stages"][stage]["report"]["pentanomial"]);
        assert!(extended.is_array() && extended == whole);
    }
    home.run("resume 1 --rounds 600").exits(2).notes("takes no more rounds");
}
