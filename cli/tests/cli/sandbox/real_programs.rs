//! Real engines and builds play the same games in the sandbox as outside it.

use std::{env, fs, path::Path, process::Command};

use plyfleet_proto::sha256_hex;

use crate::{
    revisions::Engine,
    support::{Home, wait_for},
};

/// It has Stockfish search for it.
const PYTHON: &str = r#"#!/usr/bin/env python3
import subprocess, sys, tempfile
with tempfile.TemporaryFile("w") as log:
    engine = subprocess.Popen(["stockfish"], stdin=subprocess.PIPE, text=True)
    for line in sys.stdin:
        log.write(line)
        print(line, end="", file=engine.stdin, flush=True)
"#;

const C: &str =
    "#include <unistd.h>\nint main(void) { return execlp(\"stockfish\", \"stockfish\", NULL); }\n";

const RUST: &str = "fn main() { std::process::Command::new(player::NAME).status().unwrap(); }\n";

fn shell(home: &Home, line: &str) {
    home.spawn(Command::new("sh").args(["-ec", line]).current_dir(home.path(""))).wait().exits(0);
}

/// Serves a registry with the crate `player` in place of crates.io, to any cargo whose home is `cargo`.
fn registry(home: &Home) -> crate::support::Process {
    shell(
        home,
        r#"mkdir -p player-1.0.0/src registry/pl/ay registry/player/1.0.0 cargo
        printf '[package]\nname = "player"\nversion = "1.0.0"\nedition = "2021"\n' >player-1.0.0/Cargo.toml
        echo 'pub const NAME: &str = "stockfish";' >player-1.0.0/src/lib.rs
        tar czf registry/player/1.0.0/download player-1.0.0"#,
    );
    let server = home.spawn(
        Command::new("python3")
            .args(["-um", "http.server", "0", "-b", "127.0.0.1", "-d"])
            .arg(home.path("registry")),
    );
    let url = wait_for("the registry", || {
        Some(server.stdout().split_once('(')?.1.split_once("/)")?.0.to_owned())
    });
    let checksum = sha256_hex(&fs::read(home.path("registry/player/1.0.0/download")).unwrap());
    home.write("registry/config.json", format!(r#"{{"dl":"{url}"}}"#));
    home.write(
        "registry/pl/ay/player",
        format!(
            r#"{{"name":"player","vers":"1.0.0","deps":[],"cksum":"{checksum}","features":{{}}}}"#
        ),
    );
    home.write(
        "cargo/config.toml",
        format!("source.crates-io.replace-with = 'own'\nsource.own.registry = 'sparse+{url}/'\n"),
    );
    server
}

#[test]
#[ignore = "needs Stockfish, Python, git, make, cargo and Landlock"]
fn stockfish_python_make_and_cargo_play_the_same_games_confined() {
    let home = Home::new();
    let _registry = registry(&home);
    shell(&home, "mkdir -p c rust/src");
    home.write("engine.py", PYTHON);
    home.write("c/engine.c", C);
    home.write("c/Makefile", "all:\n\t$(CC) -O1 engine.c -o $(EXE)\n");
    home.write("rust/src/main.rs", RUST);
    home.write(
        "rust/Cargo.toml",
        "[package]\nname = 'engine'\nedition = '2021'\n[dependencies]\nplayer = '1'\n",
    );
    shell(
        &home,
        "chmod +x engine.py; cd rust; CARGO_HOME=../cargo cargo generate-lockfile; rm -r ../cargo/registry",
    );
    for line in ["init", "add c rust", "commit -m Start"] {
        Engine(&home).git(line);
    }
    // The test's own home hides the toolchain.
    let tools = Path::new(env!("CARGO")).parent().unwrap();
    let path = format!("{}:{}", tools.display(), env::var("PATH").unwrap());
    let confined = format!("--sandbox --allow-read '{}'", tools.parent().unwrap().display());

    let (_server, url) = home.serve("");
    let engines = "--engine cmd=stockfish --engine cmd=./engine.py name=python nodes=300 \
        --engine git=. dir=c bench=off name=make nodes=400 --engine git=. dir=rust bench=off name=cargo nodes=500";
    let [confined, free] = [(&*confined, "a"), ("--allow-external", "b")].map(|(flags, name)| {
        let mut command = home.worker_command(&url, &format!("{flags} --cache {name}"));
        let worker = home.join(command.env("PATH", &path).env("CARGO_HOME", home.path("cargo")));
        let rules = format!(
            "--each nodes=200 --rounds 1 --maxmoves 20 --seed 1 --pgnout file={name}.pgn min=true"
        );
        let report = home
            .run(&format!("match {engines} {rules} --json --coordinator {url}"))
            .exits(0)
            .json();
        assert_eq!(
            (&report["total_games"], &report["faults"]),
            (&12.into(), &serde_json::json!([]))
        );
        worker.signal("TERM");
        worker.wait();
        let pgn = home.read(&format!("{name}.pgn"));
        Vec::from_iter(pgn.lines().filter(|line| !line.starts_with("[Date")).map(String::from))
    });
    assert!(confined.len() > 100);
    assert_eq!(confined, free);
}
