//! Engines from git: `test`, `bisect`, `git=`, and files that travel to workers.

mod bases;
mod bisect;
mod daily;
mod init;
mod sources;

use std::{fs, os::unix::fs::PermissionsExt, process::Command};

use serde_json::{Value, json};

use crate::{
    diagnosis::GENERATOR,
    support::{Home, Ran, wait_for},
};

const SETTINGS: &str = r#"
resign = "movecount=1 score=500"
[Engine]
nodes = 150
[perft]
depth = 1
file = "suite.epd"
[[match]]
name = "stc"
sprt = [0, 100]
[[match]]
name = "ltc"
Nodes = 300
sprt = "elo0=0 elo1=100 alpha=0.2"
"#;

/// An engine in a repository that is the home's folder. It is a script around plyfleet's own player.
pub(crate) struct Engine<'a>(pub(crate) &'a Home);

#[derive(Clone, Copy)]
pub(crate) enum Play {
    Strong,
    Random,
    NoBishopPromotion,
    ExitsOnGo,
}

impl Engine<'_> {
    pub(crate) fn git(&self, line: &str) -> String {
        let mut git = Command::new("git");
        git.args([
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.com",
            "-c",
            "commit.gpgsign=false",
        ]);
        git.args(shlex::split(line).unwrap()).current_dir(self.0.path(""));
        git.env("HOME", self.0.path("")).env_remove("XDG_CONFIG_HOME");
        self.0.spawn(&mut git).wait().exits(0).stdout.trim().to_owned()
    }

    pub(crate) fn create(home: &Home, play: Play) -> Engine<'_> {
        let engine = Engine(home);
        engine.git("init --initial-branch=main");
        fs::create_dir(home.path("src")).unwrap();
        home.write(
            "src/Makefile",
            "all:\n\tcat engine.sh $(EVALFILE) >$(EXE)\n\tchmod +x $(EXE)\n",
        );
        home.write("plyfleet.toml", SETTINGS);
        home.write("suite.epd", "8/P6k/8/8/8/8/8/K7 w - - ;D1 7");
        engine.commit(play, "Start\n\nBench: 1,234");
        engine
    }

    pub(crate) fn commit(&self, play: Play, message: &str) -> String {
        let player = format!("'{}' uci", env!("CARGO_BIN_EXE_plyfleet"));
        let play = match play {
            Play::Strong => format!("exec {player}"),
            Play::Random => {
                format!("{{ echo 'setoption name Search value Random'; cat; }} | {player}")
            }
            Play::NoBishopPromotion => format!("exec '{}' underpromotion go", *GENERATOR),
            Play::ExitsOnGo => "while read -r word _; do case $word in uci) echo uciok;; \
                isready) echo readyok;; go|quit) exit;; esac; done"
                .into(),
        };
        // A network is appended, and the bench prints its last line.
        let bench = "tail -n 1 \"$0\" | grep '^#' || echo '1234 nodes 1000000 nps'";
        self.0.write(
            "src/engine.sh",
            format!("#!/bin/sh\nif [ \"$1\" = bench ]; then {bench}; exit; fi\n{play}\n"),
        );
        self.git("add src");
        self.git(&format!("commit --allow-empty -m '{message}'"));
        self.git("rev-parse HEAD")
    }
}

fn stages(report: &Value) -> Vec<String> {
    let stage = |stage: &Value| {
        format!("{} {}", stage["name"].as_str().unwrap(), stage["status"].as_str().unwrap())
    };
    report["stages"].as_array().unwrap().iter().map(stage).collect()
}

#[test]
#[ignore = "needs git and make"]
fn a_test_on_a_cluster_passes_only_a_sound_and_stronger_commit() {
    let home = Home::new();
    let engine = Engine::create(&home, Play::Random);
    let (_server, url) = home.serve("");
    let _workers =
        ["a", "b"].map(|cache| home.worker(&url, &format!("--allow-external --cache {cache}")));
    let run = |line: &str| -> Ran { home.run(&format!("{line} --coordinator {url}")) };

    engine.commit(Play::Strong, "Search\n\nBench: 1234");
    // The chain goes on without the command that started it.
    run("test --detach").exits(0);
    let passed = run("watch 1 --json").exits(0).json();
    assert_eq!(stages(&passed), ["build passed", "perft passed", "stc passed", "ltc passed"]);
    run("show 1")
        .prints("LTC passed:\nResults of dev-")
        .prints("Speed: +0.0%")
        .prints("\nBench: 1234\n");

    let games =
        |stage: usize| passed["stages"][stage]["report"]["games"].as_u64().unwrap() as usize;
    assert_eq!(run("export 1").exits(0).stdout.matches("[Result ").count(), games(2) + games(3));

    engine.commit(Play::Random, "Guess");
    assert_eq!(
        stages(&run("test --json").exits(1).json()),
        ["build passed", "perft passed", "stc failed"]
    );
    engine.commit(Play::NoBishopPromotion, "Simplify");
    run("test").exits(1).prints("missing: a7a8b (underpromotion)").prints("stc      not run");
    engine.commit(Play::Strong, "Miscount\n\nBench: 999");
    run("test").exits(1).prints("searched 1234 nodes, not 999");
    home.write("src/engine.sh", "#!/bin/sh\nexit 3\n");
    engine.git("commit -am Die");
    run("test --base HEAD~2").exits(1).prints("does not answer `uci`");
    home.write("src/Makefile", "all:\n\t@echo 'engine.c:1: oops' >&2; false\n");
    engine.commit(Play::Strong, "Break");
    run("test").exits(1).prints("does not build").prints("engine.c:1: oops");
    run("test nonsense").exits(2).notes("no revision `nonsense`");
}

#[test]
#[ignore = "needs git and make"]
fn two_networks_on_one_commit_are_two_engines_and_the_base_scales_the_clocks() {
    let home = Home::new();
    Engine::create(&home, Play::Random);
    home.write("fast.net", "# 7 nodes 4000 nps\n");
    home.write("slow.net", "# 8 nodes 2000 nps\n");
    let engines = "--engine net=fast.net bench=7 --engine net=slow.net bench=8 nps=6000";
    let line =
        format!("match {engines} --each git=. rev=main tc=100 depth=1 --rounds 1 --maxmoves 1");
    let report = home.run(&format!("{line} --log file=log engine=true --json")).exits(0).json();
    assert_eq!(
        (&report["speed"]["ratio"], &report["workers"][0]["time_scale"]),
        (&json!(2.0), &json!(3.0))
    );
    assert!(home.read("log").contains("wtime 300000"));
    home.run(&line.replace("bench=8", "bench=9")).exits(1).notes("misses its bench");
    home.run("perft 1 --engine git=. 'build=sleep 100' buildtime=0.2")
        .exits(1)
        .notes("took over 0.2 s");
    home.run("perft 1 --engine git=. dir=../up").exits(2).notes("inside the repository");
}

#[test]
#[ignore = "needs git and make"]
fn a_repository_is_found_from_a_hook_and_where_git_distrusts_bare_ones() {
    let home = Home::new();
    Engine::create(&home, Play::Strong);
    home.write(".gitconfig", "[safe]\nbareRepository = explicit\n");
    let url = format!("file://{}", home.path("").display());
    for url in [&url, "."] {
        let mut command = home.command(&format!("perft 1 --engine 'git={url}' rev=main"));
        home.spawn(command.env("GIT_DIR", home.path("another.git"))).wait().exits(0);
    }
}

#[test]
#[ignore = "needs git and make"]
fn a_committed_network_is_each_revisions_own() {
    let home = Home::new();
    let engine = Engine::create(&home, Play::Strong);
    home.run("test").exits(2).notes("has no parent");
    home.write("plyfleet.toml", "[engine]\nnet = 'src/best.net'");
    for nps in [1000, 3000] {
        home.write("src/best.net", format!("# 7 nodes {nps} nps\n"));
        engine.commit(Play::Strong, "Train");
    }
    home.run("test").exits(0).prints("3000 against 1000 nps");
}

#[test]
#[ignore = "needs git and make"]
fn a_worker_that_cannot_build_is_left_out_and_the_test_goes_on() {
    let home = Home::new();
    let engine = Engine::create(&home, Play::Random);
    home.write(
        "src/Makefile",
        home.read("src/Makefile").replace("all:\n", "all:\n\ttest -z \"$$BROKEN\"\n"),
    );
    engine.commit(Play::Random, "Guard");
    engine.commit(Play::Strong, "Search");
    let (_server, url) = home.serve("");
    let line =
        format!("worker --coordinator {url} --threads 1 --allow-external --name broken --cache b");
    let broken = home.spawn(home.command(&line).env("BROKEN", "1"));
    let _sound = home.worker(&url, "--allow-external --name sound");
    let report = home.run(&format!("test --stage stc --json --coordinator {url}")).exits(0).json();
    assert_eq!(report["stages"][1]["report"]["workers"].as_array().unwrap().len(), 1);
    wait_for("the build's log", || broken.stderr().contains("test -z").then_some(()));
    let workers = format!("workers --json --coordinator {url}");
    wait_for("the cause", || home.run(&workers).stdout.contains("does not build").then_some(()));
}

#[test]
#[ignore = "needs git"]
fn init_writes_settings_that_are_read_and_faults_in_them_are_named() {
    let home = Home::new();
    Engine::create(&home, Play::Strong).commit(Play::Strong, "Again");
    let presets = json!({
        "default": { "base_branch": "main", "test_bounds": "[0.00, 3.00]", "win_adj": "movecount=4 score=600" },
        "STC": { "both_options": "Threads=1 Hash=8", "both_time_control": "10.0+0.1" },
        "LTC": { "both_time_control": "N=25000" },
    });
    home.write(
        "Engine.json",
        json!({ "nps": 5000, "build": { "path": "src" }, "test_presets": presets }).to_string(),
    );
    home.run("init").exits(2).notes("--force");
    home.run("init --force --from Engine.json").exits(0);
    let written: toml::Table = home.read("plyfleet.toml").parse().unwrap();
    let written = serde_json::to_value(written).unwrap();
    assert_eq!(written["engine"], json!({ "dir": "src", "build": "make", "nps": 5000 }));
    assert_eq!(
        (&written["match"][0]["sprt"], &written["match"][1]["nodes"]),
        (&json!([0.0, 3.0]), &json!("25000"))
    );
    let check = || home.run("test --listen 127.0.0.1:0 --threads 0 --max-time 0s");
    check().exits(3);
    home.write("plyfleet.toml", "[[match]]\nname = 'a'\ntc = '1'\nrounds = '2,000'");
    check().exits(3);
    home.write("plyfleet.toml", "");
    check().exits(3).notes("only the build is checked");
    for (text, cause) in [
        ("\nbok = 1", "plyfleet.toml: line 2: unknown key `bok`; did you mean `book`?"),
        ("[perft]\ndepth = 1\nDepth = 2", "line 3: `depth` is there twice"),
        ("[perft]\ndepth = 'deep'", "line 2: expected a whole number"),
        ("[engine]\nnsp = 1", "did you mean `nps`"),
        ("[[match]]\nname = 'a'\ntc = '1'\nsprt = 'gain'", "stage a: `gain` is not an SPRT preset"),
        ("[[match]]\nname = 'a'", "no limit"),
        ("[[match]]\nname = 'a'\nnet = 'b'", "belongs in [engine]"),
        ("base = 'mian'", "does not descend from the base branch `mian`"),
    ] {
        home.write("plyfleet.toml", text);
        check().exits(2).notes(cause);
    }
}

#[test]
fn a_program_and_its_network_travel_only_to_workers_that_allow_it() {
    let home = Home::new();
    let (_server, url) = home.serve("");
    let _closed = home.worker(&url, "");
    // It takes the network's path from `setoption`, and counts with the program named there.
    let script = "#!/bin/sh\nwhile read -r word rest; do case $word in\n\
        uci) echo 'option name EvalFile type string default x'; echo uciok;; isready) echo readyok;;\n\
        setoption) net=${rest#*value };; position) position=$rest;;\n\
        go) printf 'position %s\\ngo %s\\n' \"$position\" \"$rest\" | \"$(cat \"$net\")\" uci;;\n\
        esac; done\n";
    home.write("my engine", script);
    fs::set_permissions(home.path("my engine"), fs::Permissions::from_mode(0o700)).unwrap();
    home.write("best.net", env!("CARGO_BIN_EXE_plyfleet"));
    home.run(&format!(
        "perft 1 --engine 'cmd=./my engine' net=best.net --coordinator {url} --detach"
    ))
    .exits(0);
    ["my engine", "best.net"]
        .into_iter()
        .for_each(|file| fs::remove_file(home.path(file)).unwrap());
    let show = || home.run(&format!("show 1 --coordinator {url}")).stdout;
    crate::support::wait_for("the cause", || show().contains("--allow-external").then_some(()));
    let _open = home.worker(&url, "--allow-external");
    home.run(&format!("watch 1 --coordinator {url}")).exits(0);
}
