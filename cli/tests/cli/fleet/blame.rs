//! No single machine ends a run while a fit one is at hand.

use plyfleet_proto::v1::{Counting, Failure};

use super::guarded;
use crate::{
    protocol::{do_one_job, ending, join, perft, submit, submit_small, with_coordinator},
    stores::{TestStore, on_both_stores},
    support::{Home, wait_for},
};

on_both_stores!(a_job_that_fails_on_one_worker_goes_to_another);

fn a_job_that_fails_on_one_worker_goes_to_another(store: &TestStore) {
    with_coordinator(store, "1h", async |connection, _| {
        let (held_up, healthy) =
            (join(&connection, "held-up").await, join(&connection, "healthy").await);
        let run = submit_small(&connection).await;
        held_up.fail(&held_up.lease().await, Failure::Attempt, "too busy").await;
        let finish = async {
            // The other has time to ask first.
            tokio::time::sleep(std::time::Duration::from_millis(700)).await;
            do_one_job(&healthy, 0).await;
            ending(&connection, run).await
        };
        tokio::select! {
            biased;
            _ = held_up.lease() => panic!("it got the job again"),
            report = finish => assert_eq!(report["nodes"], "8902"),
        }
    });
}

#[test]
#[ignore = "needs git and make"]
fn a_test_waits_for_the_worker_that_can_build() {
    let home = Home::new();
    guarded(&home, "test -z \"$$BROKEN\"");
    let (_server, url) = home.serve("");
    let run = |line: &str| home.run(&format!("{line} --coordinator {url}"));
    let good = || home.worker(&url, "--allow-external --name good");
    let leave = |worker: crate::support::Process| {
        worker.signal("TERM");
        worker.wait();
    };
    let waits = || {
        wait_for("the run to wait", || {
            let shown = run("show 1 --json").json();
            assert!(matches!(shown["status"].as_str(), Some("queued" | "running")), "{shown}");
            shown["waiting_for"]
                .as_str()?
                .starts_with("worker good to return, for up to 10m")
                .then_some(())
        })
    };
    leave(good());
    let line =
        format!("worker --coordinator {url} --threads 1 --allow-external --name bad --cache b");
    let _bad = home.spawn(home.command(&line).env("BROKEN", "1"));
    run("test --stage stc --sprt elo0=0 elo1=20 --detach").exits(0);
    waits();
    let returned = good();
    wait_for("the match", || run("show 1 --json").json()["stages"].get(1).map(drop));
    leave(returned);
    waits();
    let _returned = good();
    run("watch 1").exits(0);
}

#[test]
#[ignore = "needs git and make"]
#[cfg(target_os = "linux")]
fn a_full_disk_is_the_machines_fault_and_the_run_resumes() {
    let home = Home::new();
    guarded(&home, "test -z \"$$FULL\" || cp engine.sh /dev/full");
    let full = home.spawn(home.command("test --stage build").env("FULL", "1").env("LC_ALL", "C"));
    full.wait().exits(4).notes("this machine's disk is full");
    home.run("resume 1").exits(0);
}

#[test]
#[ignore = "needs git and make"]
#[cfg(target_os = "linux")]
fn a_bench_has_the_cores_to_itself() {
    let home = Home::new();
    let engine = guarded(&home, "true");
    // It notes how much CPU time the worker takes while it runs, in ticks of 10 ms.
    let ticks = "$(awk '{print $14 + $15}' /proc/$PPID/stat)";
    let bench = format!(
        "a={ticks}; sleep 0.2; echo $(({ticks} - a)) >>{}; echo 1234 nodes 1 nps",
        home.path("ticks").display()
    );
    home.write("src/engine.sh", format!("#!/bin/sh\n{bench}\n"));
    home.write("plyfleet.toml", "");
    engine.git("commit -am Measure");
    let (_server, url) = home.serve("");
    let run = |line: &str| home.run(&format!("{line} --coordinator {url}"));
    let _worker = home.start(&format!("worker --coordinator {url} --threads 2 --allow-external"));
    run("perft 10 --hash 0 --detach").exits(0);
    home.wait_for_progress(&format!("1 --coordinator {url}"), 0.0);
    run("test --base HEAD --priority 1").exits(0);
    let ticks: Vec<u32> = home.read("ticks").lines().map(|line| line.parse().unwrap()).collect();
    // A thread that counted would take about 20 each time.
    assert!(ticks.len() >= 6 && ticks.iter().sum::<u32>() < 4 * ticks.len() as u32, "{ticks:?}");
}

on_both_stores!(a_slow_worker_takes_the_large_jobs_that_the_fast_one_must_not);

fn a_slow_worker_takes_the_large_jobs_that_the_fast_one_must_not(store: &TestStore) {
    with_coordinator(store, "1h", async |connection, _| {
        let (fast, slow) = (join(&connection, "fast").await, join(&connection, "slow").await);
        let run = submit(&connection, perft(3, Counting { verify: true, ..<_>::default() })).await;
        let job = fast.lease().await;
        let id = |name| format!("(SELECT id FROM workers WHERE name = '{name}')");
        let classify = format!("UPDATE runs SET speed_classes = {} || ':2'", id("slow"));
        let classify =
            || std::thread::scope(|it| it.spawn(|| store.execute(&classify)).join().unwrap());
        classify();
        // Time for the scheduler to read that.
        tokio::time::sleep(std::time::Duration::from_millis(1200)).await;
        assert!(fast.complete(&job, crate::scripted::count(&job, 0), 1000).await);
        do_one_job(&slow, 0).await;
        assert_eq!(ending(&connection, run).await["verification"]["jobs_on_two_workers"], 1);
    });
}
