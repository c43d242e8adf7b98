//! From a fresh repository to a verdict, with nothing edited by hand.

use serde_json::{Value, json};

use super::{Engine, Play, stages};
use crate::support::Home;

/// A repository with one commit of these files and `src/engine.sh`, and no settings.
fn repository<'a>(home: &'a Home, files: &[(&str, &str)]) -> Engine<'a> {
    let engine = Engine::create(home, Play::Strong);
    engine.git("rm --quiet src/Makefile");
    std::fs::remove_file(home.path("plyfleet.toml")).unwrap();
    for (name, text) in files {
        home.write(name, text);
        engine.git(&format!("add {name}"));
    }
    engine.commit(Play::Strong, "Build");
    engine
}

fn settings(home: &Home) -> Value {
    serde_json::to_value(home.read("plyfleet.toml").parse::<toml::Table>().unwrap()).unwrap()
}

#[test]
#[ignore = "needs git, make and cmake"]
fn each_kind_of_build_is_found_and_a_weakening_then_fails() {
    let install = "install -m 755 src/engine.sh";
    let make = format!("all:\n\t{install} rook-1.0\n\tinstall -m 755 /bin/true t\n");
    let cmake = "cmake_minimum_required(VERSION 3.10)\nproject(rook NONE)\n\
        add_custom_target(rook ALL install -m 755 ${CMAKE_SOURCE_DIR}/src/engine.sh rook)\n";
    for (file, text, expected) in [
        ("Makefile", &*make, json!({ "build": "make", "binary": "rook-1.0" })),
        ("CMakeLists.txt", cmake, json!({ "build": "cmake" })),
        (
            "build.sh",
            &format!("mkdir out; {install} out/rook"),
            json!({ "build": "bash build.sh" }),
        ),
        (
            "rook.sh",
            "# It answers uciok.\nexec sh src/engine.sh \"$@\"",
            json!({ "run": "bash rook.sh" }),
        ),
    ] {
        let home = Home::new();
        let engine = repository(&home, &[(file, text)]);
        home.run("init").exits(0).prints("bench:  1,234 nodes").prints("Next: commit a change");
        let settings = settings(&home);
        assert_eq!(settings["engine"], expected);
        assert_eq!(
            (&settings["base"], &settings["perft"]["dialect"]),
            (&json!("main"), &json!("go"))
        );
        engine.commit(Play::Random, "Guess");
        let report = home.run("test --stage stc --each nodes=150 --sprt elo0=0 elo1=100 --json");
        assert_eq!(stages(&report.exits(1).json()), ["build passed", "stc failed"], "{file}");
    }
}

#[test]
#[ignore = "needs git and make"]
fn what_an_engine_lacks_is_left_out_and_a_failed_build_is_shown() {
    let home = Home::new();
    let script = "while read -r word _; do case $word in isready) echo readyok;; quit) exit;; \
        uci) echo 'option name Hash type spin default 512 min 1 max 512'; echo uciok;; \
        *) echo 'bestmove 0000';; esac; done";
    repository(
        &home,
        &[("rook.sh", script), ("Makefile", "all:\n\t@echo 'rook.c:1: oops'; false\n")],
    );
    home.run("init").exits(0).prints("bench:  none").prints("perft:  no command gave");
    let written = settings(&home);
    assert_eq!(
        written["engine"],
        json!({ "run": "bash rook.sh", "bench": "off", "options": { "Hash": 16 } })
    );
    assert_eq!(written.get("perft"), None);
    Engine(&home).git("rm --quiet rook.sh");
    Engine(&home).git("commit -m Remove");
    home.run("init --force").exits(0).notes("rook.c:1: oops").prints("say under [engine]");
}

#[test]
#[ignore = "needs git and make"]
fn an_openbench_file_keeps_its_error_rates_and_may_name_an_option_that_is_not_there() {
    let home = Home::new();
    Engine::create(&home, Play::Strong).commit(Play::Random, "Guess");
    let stc = json!({ "both_options": "Minimal=true", "both_time_control": "N=150", "test_bounds": "[0, 100]", "test_confidence": "[0.10, 0.02]" });
    home.write(
        "Rook.json",
        json!({ "build": { "path": "src" }, "test_presets": { "STC": stc } }).to_string(),
    );
    home.run("init --force --from Rook.json").exits(0);
    let ran = home.run("test --stage stc --json").exits(1);
    let report = &ran.json()["stages"][1]["report"];
    assert_eq!((&report["sprt"]["alpha"], &report["sprt"]["beta"]), (&json!(0.02), &json!(0.1)));
    home.run("show 1").prints("doesn't have option minimal");
}

#[test]
#[ignore = "needs git and make"]
fn a_bench_is_sent_nothing_while_it_works_and_each_step_is_named() {
    let home = Home::new();
    let engine = Engine::create(&home, Play::Strong);
    // It counts for half a second unless input comes, and then waits for commands.
    home.write(
        "src/engine.sh",
        "#!/bin/bash\nend=$((${EPOCHREALTIME/[.,]/} + 600000))\n\
         while ((${EPOCHREALTIME/[.,]/} < end)); do read -t 0 && exit; done\n\
         echo '77 nodes 1000 nps'; read -r _\n",
    );
    home.write("src/Makefile", home.read("src/Makefile") + "\tsleep 3\n");
    home.write("plyfleet.toml", "");
    engine.git("commit -am 'Poll\n\nBench: 77'");
    home.run("test --threads 1").exits(0).notes("building ").notes("running the bench of ");
    home.run("test --threads 1 --base-bench 9").exits(1).prints("searched 1234 nodes, not 9");
}
