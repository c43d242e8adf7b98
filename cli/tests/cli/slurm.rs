//! `slurm`, with scripts in the place of Slurm's commands.

use std::{env, fs, os::unix::fs::PermissionsExt, process::Command};

use crate::support::{Home, Process, Ran, wait_for};

/// The last job's script is in `job.sh`, and `squeue` lists the file `queue` unless it is filtered.
fn login_node() -> Home {
    let home = Home::new();
    for (name, script) in [
        ("sbatch", "cat >job.sh; echo '36;cluster'"),
        ("scontrol", "echo $* >asked"),
        ("squeue", "[ -n \"$SQUEUE_PARTITION\" ] || cat queue"),
    ] {
        home.write(name, format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(home.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    home.write("queue", "");
    home
}

fn path(home: &Home) -> String {
    format!("{}:{}", home.path("").display(), env::var("PATH").unwrap())
}

fn submit(home: &Home, options: &str) -> Ran {
    let mut submit = home.command(&format!("slurm --workers 3 {options}"));
    submit.env("PATH", path(home)).env("SQUEUE_PARTITION", "other");
    home.spawn(&mut submit).wait().exits(0).prints("job array 36\n")
}

fn start_task(home: &Home) -> Process {
    let mut task = Command::new("sh");
    task.arg("job.sh").current_dir(home.path(""));
    task.env("PATH", path(home)).env("HOME", home.path(""));
    task.envs([("SLURM_JOB_ID", "36"), ("SLURM_ARRAY_JOB_ID", "36"), ("SLURM_ARRAY_TASK_ID", "3")]);
    home.spawn(&mut task)
}

#[test]
fn a_worker_near_its_wall_time_queues_only_its_own_task_again() {
    let home = login_node();
    let _server = home.serve("--announce cluster.json");
    submit(&home, "--coordinator @cluster.json");
    let task = start_task(&home);
    wait_for("the worker to join", || task.stderr().contains("joined").then_some(()));
    task.signal("USR1");
    task.wait();
    assert_eq!(home.read("asked"), "requeue 36_3\n");
}

#[test]
fn the_workers_are_confined_if_that_is_asked_for() {
    let home = login_node();
    submit(&home, "--sandbox --allow-external");
    let script = home.read("job.sh");
    assert!(script.contains(" --sandbox &") && !script.contains("--allow-external"), "{script}");
}

#[test]
fn an_idle_worker_queues_itself_again_only_while_its_coordinator_is_queued() {
    let home = login_node();
    submit(&home, "--exit-when-idle 0.1s");
    start_task(&home).wait().exits(4);
    assert!(!home.path("asked").exists());
    home.write("queue", "35");
    start_task(&home).wait();
    assert_eq!(home.read("asked"), "requeue 36_3\n");
}

#[test]
fn a_coordinator_is_started_unless_one_is_queued_even_if_its_file_is_named() {
    let home = login_node();
    let own_file = "--file cluster.json --coordinator @cluster.json";
    submit(&home, own_file).prints("coordinator: job 36");
    home.write("queue", "36");
    assert!(!submit(&home, own_file).stdout.contains("coordinator: job"));
}
