//! No engine outlives plyfleet, learns its secrets, or loses for its faults.

use std::{fs, os::unix::fs::PermissionsExt, thread, time::Duration};

use super::{QUICK, mock};
use crate::support::{Home, wait_for};

#[cfg(target_os = "linux")]
fn is_alive(pid: u32) -> bool {
    fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

#[cfg(not(target_os = "linux"))]
fn is_alive(pid: u32) -> bool {
    let state =
        std::process::Command::new("ps").args(["-o", "stat=", "-p", &pid.to_string()]).output();
    state.unwrap().stdout.trim_ascii().first().is_some_and(|&letter| letter != b'Z')
}

#[test]
fn ctrl_c_ends_an_engine_that_ignores_quit_and_scores_nothing() {
    let home = Home::new();
    let keys = mock::keys(&["go=stall", "deaf", "log=log"]);
    let running = home.start(&format!("match --engine {keys} tc=3600 {QUICK} --rounds 1 --json"));
    let engine = mock::wait_for_search(&home);
    running.signal("INT");
    let report = running.wait().exits(130).notes("plyfleet resume 1").json();
    assert_eq!((&report["status"], &report["games"]), (&"interrupted".into(), &0.into()));
    wait_for("the engine's end", || (!is_alive(engine)).then_some(()));
}

#[test]
fn kill_9_ends_an_engine_behind_a_wrapper() {
    // `timeout` leaves our process group for one of its own. macOS does not have it.
    let timeout = cfg!(target_os = "linux").then_some("exec timeout 600 \"$@\"");
    for wrapper in ["\"$@\"; exit"].into_iter().chain(timeout) {
        let home = Home::new();
        home.write("my wrapper", format!("#!/bin/sh\n{wrapper}\n"));
        fs::set_permissions(home.path("my wrapper"), fs::Permissions::from_mode(0o755)).unwrap();
        let keys = mock::keys(&["go=stall", "log=log"]).replacen("cmd=", "arg=", 1);
        let running = home
            .start(&format!("match --engine 'cmd=./my wrapper' {keys} tc=3600 {QUICK} --rounds 1"));
        let engine = mock::wait_for_search(&home);
        assert!(is_alive(engine));
        running.signal("KILL");
        wait_for("the engine's end", || (!is_alive(engine)).then_some(()));
    }
}

#[test]
fn engines_get_no_secrets() {
    let home = Home::new();
    let mut command = home.command(&format!(
        "match --engine {} nodes=1 {QUICK} --rounds 1",
        mock::keys(&["log=log"])
    ));
    command.envs(
        ["PLYFLEET_TOKEN", "PGPASSWORD", "DATABASE_URL", "PGO_DIR"]
            .map(|name| (name, "0123456789abcdef")),
    );
    home.spawn(&mut command).wait().exits(0);
    let log = home.read("log");
    assert!(
        log.contains("PGO_DIR")
            && !["PLYFLEET_", "PGPASSWORD", "DATABASE_URL"].iter().any(|name| log.contains(name))
    );
}

#[test]
fn a_pair_is_played_again_if_the_worker_was_frozen() {
    let home = Home::new();
    let keys = mock::keys(&["go=wait-once", "log=log"]);
    let running = home.start(&format!(
        "match --engine {keys} st=3 {QUICK} --rounds 1 --maxmoves 2 --seed 1 --json"
    ));
    mock::wait_for_search(&home);
    running.signal("STOP");
    thread::sleep(Duration::from_secs(1));
    running.signal("CONT");
    let report = running.wait().exits(0).notes("played again").json();
    assert_eq!(report["terminations"], serde_json::json!({ "move_limit": 2 }));
}

#[cfg(target_os = "linux")]
#[test]
fn an_engine_is_batch_work_only_where_no_clock_runs_and_keeps_every_core() {
    let cores = |pid: &str| {
        let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
        status.lines().find(|line| line.starts_with("Cpus_allowed_list")).unwrap().to_owned()
    };
    // The numbers of SCHED_BATCH and SCHED_OTHER.
    for (own, other, policy) in
        [("nodes=1", "", "3"), ("tc=3600", "", "0"), ("nodes=1", "tc=3600", "0")]
    {
        let (home, keys) = (Home::new(), mock::keys(&["go=stall", "log=log"]));
        let _running = home.start(&format!("match --engine {keys} {own} {QUICK} {other}"));
        let engine = mock::wait_for_search(&home).to_string();
        let stat = fs::read_to_string(format!("/proc/{engine}/stat")).unwrap();
        assert_eq!(stat.rsplit(") ").next().unwrap().split(' ').nth(38), Some(policy));
        assert_eq!(cores(&engine), cores("self"));
    }
}
