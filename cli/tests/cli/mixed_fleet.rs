//! A Windows, an ARM and a native worker serve one coordinator.

use std::{collections::BTreeSet, env, process::Command};

use serde_json::Value;

use crate::{
    matches::lines,
    support::{Home, Process, wait_for},
};

/// Starts a worker by `words`, with the home and the token of any other command.
fn join(home: &Home, url: &str, name: &str, words: &[String]) -> Process {
    let native = home.command(&format!(
        "worker --coordinator {url} --name {name} --threads 1 --hash 16M --allow-external --cache {name}"
    ));
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).args(native.get_args()).current_dir(home.path(""));
    let mut worker = home.spawn(command.env("PLYFLEET_TOKEN", home.read("plyfleet/token").trim()));
    wait_for("the worker to join", || {
        assert!(worker.is_running(), "{}", worker.stderr());
        worker.stderr().contains("joined").then_some(())
    });
    worker
}

fn names<'a>(values: impl IntoIterator<Item = &'a Value>, key: &str) -> Vec<String> {
    let names = values.into_iter().map(|value| value[key].as_str().unwrap().to_owned());
    BTreeSet::from_iter(names).into_iter().collect()
}

#[test]
#[ignore = "needs Wine, qemu and the builds that .ci/cross makes"]
fn a_mixed_fleet_has_the_results_of_one_machine() {
    let words = |name| shlex::split(&env::var(name).expect(".ci/cross sets it")).unwrap();
    let fleet = [
        ("arm", words("PLYFLEET_TEST_ARM")),
        ("native", vec![env!("CARGO_BIN_EXE_plyfleet").to_owned()]),
        ("windows", words("PLYFLEET_TEST_WINDOWS")),
    ];
    let all = fleet.each_ref().map(|(name, _)| *name);
    let home = Home::new();
    let (_server, url) = home.serve("");
    let workers = fleet.each_ref().map(|(name, words)| join(&home, &url, name, words));
    let run = |line: &str| home.run(&format!("{line} --coordinator {url}")).exits(0);
    let platforms = names(run("workers --json").json()["workers"].as_array().unwrap(), "platform");
    assert_eq!(platforms, ["aarch64-linux", "x86_64-linux", "x86_64-windows"]);

    assert_eq!(run("perft 8 --json").json()["nodes"], "84998978956");
    let export = run("export 1 --jobs").stdout;
    let counts: Vec<Value> =
        export.lines().skip(1).map(|it| serde_json::from_str(it).unwrap()).collect();
    assert_eq!(names(&counts, "worker"), all);
    for name in all {
        let own = counts.iter().filter(|count| count["worker"] == name).count();
        println!("perft 8: {name} did {own} of {} jobs", counts.len());
    }

    let line = "match --engine cmd=builtin nodes=2000 --engine cmd=builtin nodes=1000 \
        --each option.Hash=1 --rounds 100 --seed 1 --json";
    let together = run(&format!("{line} --pgnout file=fleet.pgn")).json();
    let alone = home.run(&format!("{line} --pgnout file=alone.pgn --db alone.db")).exits(0).json();
    assert_eq!(names(together["workers"].as_array().unwrap(), "name"), all);
    assert_eq!(together["pentanomial"], alone["pentanomial"]);
    assert_eq!(lines(&home.read("fleet.pgn")), lines(&home.read("alone.pgn")));
    println!("match: {} by {}", together["pentanomial"], together["workers"]);

    // plyfleet is an engine too. A worker that got another platform's would fail a job.
    let play = |engine: &str| {
        let line = format!("match --engine {engine} --engine cmd=builtin --each depth=1");
        let report = run(&format!("{line} --rounds 6 --maxmoves 5 --json")).json();
        names(report["workers"].as_array().unwrap(), "name")
    };
    for (name, words) in &fleet[1..] {
        assert_eq!(play(&format!("'cmd={}' arg=uci", words.last().unwrap())), [*name]);
    }
    home.script("script", &format!("exec '{}' uci", fleet[1].1[0]));
    assert!(!play("cmd=./script").contains(&"windows".into()));
    for worker in run("workers --json").json()["workers"].as_array().unwrap() {
        assert_eq!(worker["jobs_failed"], 0, "{worker}");
    }

    // qemu cannot start an ARM engine, so that one is only seen to be meant for the ARM worker.
    let [arm, _native, _windows] = workers;
    drop(arm);
    let engine = fleet[0].1.last().unwrap();
    let id = &run(&format!("check --engine 'cmd={engine}' --detach --json")).json()["run"];
    wait_for("the reason", || {
        let shown = run(&format!("show {id} --json")).json();
        shown["waiting_for"].as_str()?.contains("the platform aarch64-linux").then_some(())
    });
}
