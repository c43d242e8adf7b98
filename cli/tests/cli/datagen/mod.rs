//! `plyfleet datagen`

mod readers;

use std::{collections::HashSet, fs};

use serde_json::Value;

use crate::{
    support::{Home, wait_for},
    web::http,
};

const ENGINE: &str = "--engine cmd=builtin nodes=200 --seed 5";

/// The contents of the folder's files, which must be those that its manifest lists.
fn shards(home: &Home, folder: &str) -> Vec<Vec<u8>> {
    let manifest: Value =
        serde_json::from_str(&home.read(&format!("{folder}/manifest.json"))).unwrap();
    let read = |file: &Value| {
        let bytes = fs::read(home.path(folder).join(file["path"].as_str().unwrap())).unwrap();
        assert_eq!(file["sha256"], plyfleet_proto::sha256_hex(&bytes));
        bytes
    };
    let shards = Vec::from_iter(manifest["files"].as_array().unwrap().iter().map(read));
    assert_eq!(fs::read_dir(home.path(folder)).unwrap().count(), shards.len() + 2);
    assert_eq!(manifest["complete"], true);
    shards
}

#[test]
fn a_cluster_with_kills_writes_the_files_of_a_local_run() {
    let (home, size) = (Home::new(), "--positions 20k --shard-size 8k");
    let local = home.run(&format!("datagen {ENGINE} {size} --out local --json")).exits(0).json();
    let expected = shards(&home, "local");
    assert!(expected.len() >= 10 && expected.iter().all(|shard| shard.len() <= 8192));
    assert_eq!(local["files"][1]["bytes"], expected[1].len());
    assert_eq!(local["warnings"], Value::Array(Vec::new()));
    home.run(&format!("datagen {ENGINE} {size} --out local"))
        .exits(2)
        .notes("holds data or a manifest");

    let (server, url) = home.serve("--db cluster.db --lease 1s");
    let workers = ["a", "b"].map(|name| home.worker(&url, &format!("--name {name}")));
    let killed = home.start(&format!("datagen {ENGINE} {size} --out cluster --coordinator {url}"));
    wait_for("a shard", || home.path("cluster/data-00000001.vf").exists().then_some(()));
    drop((killed, server, workers));
    let (_server, url) = home.serve("--db cluster.db --lease 1s");
    let _worker = home.worker(&url, "");
    let resumed = home.run(&format!("resume 1 --json --coordinator {url}")).exits(0).json();
    assert!(shards(&home, "cluster") == expected);
    assert_eq!([&resumed["scores"], &resumed["games"]], [&local["scores"], &local["games"]]);
    home.run("export 1 --db cluster.db --output all.vf").exits(0);
    assert!(fs::read(home.path("all.vf")).unwrap() == expected.concat());
    assert!(http::get(&format!("{url}/runs/1")).body.contains("Pieces on the board"));
}

#[test]
fn no_opening_is_used_twice_and_a_run_without_new_ones_ends() {
    let home = Home::new();
    let line = format!(
        "datagen {ENGINE} --games 21 --random-plies 1 --maxmoves 1 --format pgn --out data --json"
    );
    let report = home.run(&line).exits(3).json();
    let pgn = home.read("data/data-00000001.pgn");
    assert_eq!(
        (
            &report["games"],
            HashSet::<_>::from_iter(pgn.lines().filter(|it| it.starts_with("[FEN"))).len()
        ),
        (&20.into(), 20)
    );

    home.write("book.epd", "4k3/8/8/8/8/8/8/QQ2K3 w - -\n4k3/pppp4/8/8/8/8/PPPP4/4K3 b - - 3 9");
    let line = format!(
        "datagen {ENGINE} --games 1 --openings file=book.epd order=sequential --random-plies 0 --format text --out book"
    );
    home.run(&line).exits(0);
    assert!(
        home.read("book/data-00000001.txt").starts_with("4k3/pppp4/8/8/8/8/PPPP4/4K3 b - - 3 9 | ")
    );
}

#[test]
fn genfens_is_used_if_it_is_there_and_its_faults_are_named() {
    let home = Home::new();
    let program = env!("CARGO_BIN_EXE_plyfleet");
    let datagen = |name: &str, genfens: &str, more: &str| {
        let fen = "fen() { echo \"info string genfens 4k3/pppp4/8/8/8/8/$1/4K3 w - - 0 1\"; }";
        home.script(
            name,
            &format!("{fen}\n[ $# = 0 ] && exec '{program}' uci\necho \"$1|$2\" >asked\n{genfens}"),
        );
        home.run(&format!("datagen --engine cmd=./{name} nodes=200 timeout=3 --games 2 --format text --out {name}.data {more}"))
    };
    home.write("book.pgn", "1. e4 *");
    let sound = "set -- $1; cp $6 book.seen; for i in $(seq 16); do fen PPPP4; fen 4PPPP; done";
    datagen("sound", sound, "--genfens 'depth 3' --openings file=book.pgn")
        .exits(0)
        .prints("Openings:   genfens");
    assert!(
        home.read("asked").starts_with("genfens 8 seed ")
            && home.read("asked").ends_with("book.epd depth 3|quit\n")
    );
    assert!(home.read("book.seen").starts_with("rnbqkbnr/pppppppp/8/8/4P3/"));
    assert!(home.read("sound.data/data-00000001.txt").starts_with("4k3/pppp4/8/8/8/8/PPPP4/4K3 w"));
    datagen("short", "fen PPPP4", "").exits(2).notes("ended after 1 of 8 openings");
    datagen("silent", "sleep 30", "").exits(2).notes("fell silent after 0 of 8 openings");
    datagen("bad", "fen PPPP5", "").exits(2).notes("printed a bad FEN, `4k3/pppp4/8/8/8/8/PPPP5/");
    home.script("plain", &format!("exec '{program}' uci"));
    home.run("datagen --engine cmd=./plain nodes=200 --games 1 --out plain.data")
        .exits(0)
        .prints("random plies");
}

#[test]
fn spoilt_games_stay_out_and_scores_from_the_wrong_side_are_noticed() {
    let home = Home::new();
    let datagen = |name: &str, more: &str| {
        home.run(&format!("datagen --engine cmd=./{name} nodes=200 --seed 5 --random-plies 8 --out {name}.data --json {more}"))
    };
    home.filtered_engine("crashing", "position*moves\\ [ab]*) kill 0;;", "");
    let report = datagen("crashing", "--games 12 --maxmoves 3").exits(0).json();
    assert_eq!([&report["games"], &report["positions"]], [12, 72]);
    assert_eq!(report["faults"][0]["cause"], "crash");
    home.filtered_engine("mute", "", "/^info/d");
    for _ in 0..2 {
        let report = datagen("mute", "--games 5 --maxmoves 1").exits(2).json();
        assert!(report["cause"].as_str().unwrap().contains("it gave no score"), "{report}");
    }
    datagen("mute", "--games 5 --threads 1 --engine option.Threads=2").exits(2).notes("Threads=2");

    // With whitepov=, a sound engine's scores are turned just as those of an engine that needs it.
    let line =
        "datagen --engine cmd=builtin nodes=200 whitepov=true --seed 5 --games 30 --out turned";
    home.run(line).exits(0).prints("scores and results disagree").prints("whitepov=true");
}

#[test]
fn a_worker_whose_engine_always_crashes_does_not_end_the_run() {
    let home = Home::new();
    home.filtered_engine("engine", "go*) [ -e broken ] && kill 0;; ", "");
    home.script(
        "by-worker",
        "[ -n \"$BROKEN\" ] && mkdir -p b && cd b && : >broken\nexec \"$ENGINE\"",
    );
    let (_server, url) = home.serve("");
    let worker = |name: &str, broken: &str| {
        let mut command = home.command(&format!(
            "worker --coordinator {url} --threads 1 --allow-external --name {name}"
        ));
        home.spawn(command.env("BROKEN", broken).env("ENGINE", home.path("engine")))
    };
    let _workers = [worker("sound", ""), worker("broken", "1")];
    wait_for("both workers", || {
        let listed = home.run(&format!("workers --coordinator {url}")).stdout;
        (listed.contains("sound") && listed.contains("broken")).then_some(())
    });
    let line = format!(
        "datagen --engine cmd=./by-worker nodes=200 --random-plies 8 --games 60 --maxmoves 9 --out data --json --coordinator {url}"
    );
    let report = home.run(&line).exits(0).json();
    assert_eq!(report["games"], 60);
    assert!(report["spoilt_games"]["crash"].as_u64().unwrap_or(0) < 10, "{report}");
}

#[test]
fn files_that_are_not_the_runs_own_stay() {
    let home = Home::new();
    home.write("manifest.json", "{}");
    home.run(&format!("datagen {ENGINE} --games 1 --out .")).exits(2).notes("or a manifest");
    assert_eq!(home.read("manifest.json"), "{}");

    home.run(&format!("datagen {ENGINE} --games 3 --shard-size 1k --out data")).exits(0);
    let written = shards(&home, "data");
    home.write("data/data-00000009.txt", "mine");
    home.run("resume 1").exits(0);
    fs::remove_file(home.path("data/data-00000009.txt")).unwrap();
    assert!(shards(&home, "data") == written);

    // A command that has yet to write as many games as the folder has must take none away.
    let manifest = home.read("data/manifest.json").replace("\"games\": 3,", "\"games\": 4,");
    home.write("data/manifest.json", &manifest);
    home.write("data/data-00000009.vf", "later");
    home.run("resume 1").notes("are as they were");
    assert_eq!(
        [home.read("data/manifest.json"), home.read("data/data-00000009.vf")],
        [&manifest, "later"]
    );
}
