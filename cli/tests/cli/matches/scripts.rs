//! What the programs that drive fastchess and cutechess-cli pass and read.

use std::{
    fs,
    io::Read,
    os::unix::fs::{PermissionsExt, symlink},
    process::Command,
};

use super::{games, mock};
use crate::support::{Home, wait_for};

fn with_mock(orders: &[&str], keys: &str) -> String {
    format!(
        "-engine {} {keys} -engine cmd=builtin name=B -each depth=1 -maxmoves 1",
        mock::keys(orders)
    )
}

#[test]
fn a_link_says_first_which_fastchess_it_stands_in_for() {
    let home = Home::new();
    for name in ["fastchess", "fastchess-ob"] {
        symlink(env!("CARGO_BIN_EXE_plyfleet"), home.path(name)).unwrap();
        let ran = home.spawn(Command::new(home.path(name)).arg("--version")).wait().exits(0);
        assert!(
            ran.stdout
                .starts_with("stands in for fastchess alpha 1.8.1 20260606-58072f23\nplyfleet ")
        );
    }
    assert!(home.run("-version").exits(0).stdout.starts_with("plyfleet "));
}

#[test]
fn chosen_lines_reach_the_comments_and_stay_within_them() {
    let home = Home::new();
    let line = with_mock(
        &["info=string pgncomment a", "info=string pgncomment \"b\"} 1-0", "info=string c"],
        "",
    );
    home.run(&format!(
        "{line} -rounds 1 -pgnout file=a.pgn 'match_line=^info string pgncomment .*'"
    ))
    .exits(0);
    let pgn = home.read("a.pgn");
    assert_eq!(
        pgn.replace('\n', " ").matches("line=\"info string pgncomment 'b'").count(),
        2,
        "{pgn}"
    );
    assert!(games(&pgn).iter().all(|game| game.main_line().moves().count() == 2));
    home.run(&format!("{line} -pgnout file=a.pgn 'match_line=('")).exits(1).notes("`match_line=(`");
}

#[test]
fn dialogue_latency_endings_and_standard_error_are_written_on_request() {
    let home = Home::new();
    let line = with_mock(&["go=complain"], "stderr=errors.txt option.Hash=0");
    let flags = "-rounds 1 -debug -show-latency -outcomeinterval 2 -log file=log level=info compress=true realtime=true";
    home.run(&format!("{line} {flags}"))
        .exits(0)
        .prints("Warning; Invalid value for option Hash; 0\n")
        .prints("\n1 >mock(0): go depth 1\n")
        .prints("\n2 <B(1): bestmove ")
        .prints("Engine mock latency: ")
        .prints("Player: mock\n   \"Draw by adjudication\": 2\n");
    assert_eq!(home.read("errors.txt"), "low on coffee\n".repeat(2));
    let mut log = String::new();
    flate2::read::MultiGzDecoder::new(fs::File::open(home.path("log.gz")).unwrap())
        .read_to_string(&mut log)
        .unwrap();
    assert!(log.contains("Finished game 2"), "{log}");
}

#[test]
fn a_script_that_starts_again_from_its_file_continues_the_stored_run() {
    let home = Home::new();
    let line = format!("{} -pgnout a.pgn -autosaveinterval 2", with_mock(&["go=20"], ""));
    let first = home.start(&format!("{line} -rounds 30"));
    wait_for("a game", || first.stdout().contains("Finished game 2 ").then_some(()));
    drop(first);
    let second = home.run("-config file=config.json").exits(0).prints("Games: 60,");
    assert!(!second.stdout.contains("Finished game 2 "));
    let longer = home.run(&format!("{line} -rounds 31 -config file=config.json")).exits(0);
    assert_eq!(longer.stdout.matches("Finished game").count(), 2);
    assert_eq!(games(&home.read("a.pgn")).len(), 62);
    assert_eq!(home.run("runs --json").json()["runs"].as_array().unwrap().len(), 1);

    home.run("-config file=config.json -each depth=2").exits(1).notes("stats=false");
    home.run("-config file=config.json stats=false outname=b.json -rounds 1")
        .exits(0)
        .prints("Games: 2,");
    home.run("-config file=b.json --db other.db").exits(1).notes("there is no run 2");
}

#[test]
fn a_config_file_of_another_program_is_neither_read_nor_replaced() {
    let home = Home::new();
    home.write("config.json", "{}");
    let line = format!("{} -rounds 1", with_mock(&[], ""));
    home.run(&line).exits(0);
    home.run(&format!("{line} -config discard=true outname=own.json")).exits(0);
    assert!(home.read("config.json") == "{}" && home.read("own.json").contains("\"run\": 2"));
    home.run("-config file=config.json").exits(1).notes("plyfleet did not write it");
}

#[test]
fn a_wrapper_finds_its_neighbours_however_its_run_is_started_or_continued() {
    let home = Home::new();
    fs::create_dir(home.path("elsewhere")).unwrap();
    symlink(env!("CARGO_BIN_EXE_plyfleet"), home.path("inner")).unwrap();
    for (name, text) in
        [("run.sh", "exec ./inner uci"), ("beside.sh", "exec \"$(dirname \"$0\")/inner\" uci")]
    {
        home.write(name, format!("#!/bin/sh\n{text}\n"));
        fs::set_permissions(home.path(name), fs::Permissions::from_mode(0o700)).unwrap();
    }
    let line = "match --engine cmd=./run.sh --engine cmd=./beside.sh --each depth=1 --rounds 1 --maxmoves 1";
    home.run(&format!("{line} --listen 127.0.0.1:0")).exits(0);
    home.run(line).exits(0);
    let mut resume = home.command("resume 2 --rounds 2");
    home.spawn(resume.current_dir(home.path("elsewhere"))).wait().exits(0).prints("move limit 4");
}
