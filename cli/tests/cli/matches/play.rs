//! Whole matches of the built-in engine: verdicts, books, records, resuming and clusters.

use std::collections::HashSet;

use serde_json::json;

use super::{QUICK, games, lines, mock};
use crate::support::{Home, wait_for};

const RANDOM: &str = "--engine cmd=builtin name=random depth=1 option.Search=Random option.Hash=0";

fn short_games(options: &str) -> String {
    format!("match {QUICK} {QUICK} --maxmoves 4 {options}")
}

#[test]
fn the_deeper_search_passes_and_the_shallower_fails() {
    let home = Home::new();
    let test = |first, second| {
        home.run(&format!("match --engine cmd=builtin depth={first} --engine cmd=builtin depth={second} --each option.Hash=1 --sprt elo0=0 elo1=60 --seed 1 --json"))
    };
    let passed = test(3, 1).exits(0).json();
    assert_eq!((&passed["status"], &passed["sprt"]["decision"]), (&json!("passed"), &json!("H1")));
    assert_eq!(home.run("show 1 --json").json(), passed);
    home.run("show 1")
        .prints("Results of builtin vs builtin_2 (3 plies - 1 plies, 1t, 1MB, bundled sharp book):")
        .prints("Model: normalized");
    // Pairs that were played beyond the crossing are in neither the counts nor the games.
    assert_eq!(passed["games"], games(&home.run("export 1").exits(0).stdout).len());
    assert_eq!(test(1, 3).exits(1).json()["sprt"]["decision"], "H0");
}

#[test]
fn an_undecided_test_goes_on_with_more_rounds() {
    let home = Home::new();
    home.run(&short_games("--sprt --rounds 2 --pgnout file=a.pgn --seed 5"))
        .exits(3)
        .prints("Games: 4,");
    home.run("resume 1 --rounds 1").exits(2).notes("can only be raised");
    home.run("resume 1 --rounds 5").exits(3).prints("Games: 10,");
    home.run(&short_games("--rounds 5 --pgnout file=b.pgn --seed 5")).exits(0);
    assert_eq!(lines(&home.read("a.pgn")), lines(&home.read("b.pgn")));
    assert_eq!(home.run("export 1").stdout, home.read("a.pgn"));
}

#[test]
fn a_killed_match_resumes_to_the_games_of_an_unbroken_one() {
    let home = Home::new();
    home.write("a.pgn", "[Event \"earlier\"]\n\n1. e4 *\n\n");
    let running = home.start(&short_games(
        "--rounds 4 --wait 300 --concurrency 1 --pgnout file=a.pgn --epdout file=a.epd",
    ));
    wait_for("a pair", || home.read("a.pgn").contains("plyfleet match").then_some(()));
    drop(running);
    home.run("resume 1").exits(0).prints("Games: 8,");
    home.run("rerun 1").exits(0);
    let resumed = lines(&home.read("a.pgn"));
    assert_eq!(resumed[1..], lines(&home.run("export 2").stdout));
    assert_eq!((resumed.len(), home.read("a.epd").lines().count()), (9, 8));
}

#[test]
fn a_small_book_wraps_round_with_a_warning() {
    let home = Home::new();
    home.write("book.pgn", "\u{feff}1. e4 e5 *\r\n\r\n1. d4 d5 *\r\n\r\n1. c4 c5 *\r\n\r\n");
    let options =
        "--rounds 4 --openings file=book.pgn order=sequential start=2 plies=1 --pgnout file=a.pgn";
    home.run(&short_games(options)).exits(0).notes("openings repeat");
    let pgn = home.read("a.pgn");
    let first_moves: Vec<_> = pgn
        .lines()
        .filter_map(|line| line.strip_prefix("1. ")?.split_once(" {book} 1... "))
        .map(|(mv, _)| mv)
        .collect();
    assert_eq!(first_moves, ["d4", "d4", "c4", "c4", "e4", "e4", "d4", "d4"]);
    let whites: Vec<_> =
        games(&pgn).iter().map(|game| game.tag("White").unwrap().to_owned()).collect();
    assert_eq!(whites[..3], ["quick", "quick_2", "quick"]);
}

#[test]
fn engines_are_sent_a_cleaned_position() {
    let home = Home::new();
    home.write("book.epd", "r6r/4k3/8/8/8/8/8/4K3 b kq - hmvc 12; fmvn 40;\r\n");
    let line = format!(
        "match {QUICK} --engine {} nodes=1 --rounds 1 --openings file=book.epd",
        mock::keys(&["log=log"])
    );
    home.run(&line).exits(0).notes("book.epd: line 1: castling right k dropped");
    assert!(home.read("log").contains("\nposition fen r6r/4k3/8/8/8/8/8/4K3 b - - 12 40\n"));
}

#[test]
fn comments_hold_what_is_asked_for() {
    let home = Home::new();
    home.write("book.epd", "6k1/8/6K1/8/8/8/8/R7 w - - 0 23");
    let mock =
        mock::keys(&["bestmove=a1a8", "info=depth 2 seldepth 4 score mate 1 nodes 77 pv a1a8"]);
    for (keys, expected) in [
        ("pv=true nodes=true", ["23. Ra8# {+M1/2 ", "s, n=77, pv=\"a1a8\", White mates} 1-0\n"]),
        ("notation=lan min=true", ["[Result \"1-0\"]\n[SetUp", "23. Ra1a8#\n1-0"]),
        ("notation=uci", ["23. a1a8 {", "[Termination \"normal\"]\n[TimeControl \"-\"]"]),
    ] {
        let options = format!(
            "--rounds 1 --games 1 --openings file=book.epd --pgnout file=a.pgn append=false {keys}"
        );
        home.run(&format!("match --engine {mock} nodes=1 {QUICK} {options}")).exits(0);
        let pgn = home.read("a.pgn");
        assert!(expected.iter().all(|part| pgn.contains(part)) && games(&pgn).len() == 1, "{pgn}");
    }
}

#[test]
fn a_tournament_has_a_table_and_takes_plyfleet_as_an_outside_engine() {
    let home = Home::new();
    let outside = shlex::try_quote(env!("CARGO_BIN_EXE_plyfleet")).unwrap();
    let engines = format!("{RANDOM} {QUICK} --engine cmd={outside} args=uci depth=5 option.Hash=1");
    let report = home.run(&format!("match {engines} --rounds 3 --seed 1 --json")).exits(0).json();
    let names: Vec<_> = report["standings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| (&row["name"], &row["games"]))
        .collect();
    assert_eq!(json!(names), json!([["plyfleet", 12], ["quick", 12], ["random", 12]]));
    let gauntlet = home
        .run(&format!("match {engines} --rounds 1 --seed 1 --tournament gauntlet --maxmoves 1"));
    gauntlet.exits(0).prints("Rank Name").prints("move limit 4");
}

#[test]
fn workers_share_a_book_and_one_that_is_killed_loses_no_pair() {
    let home = Home::new();
    let (_server, url) = home.serve("--lease 2s");
    let (first, _second) = (home.worker(&url, "--name a"), home.worker(&url, "--name b"));
    let running = home.start(&short_games(&format!(
        "--rounds 100 --wait 15 --pgnout file=a.pgn --coordinator {url}"
    )));
    home.wait_for_progress(&format!("1 --coordinator {url}"), 0.0);
    drop(first);
    let _again = home.worker(&url, "--name a");
    running.wait().exits(0).prints("Games: 200,");
    let games = games(&home.read("a.pgn"));
    let openings: HashSet<_> =
        games.iter().map(|game| game.main_line().start().to_string()).collect();
    assert_eq!((games.len(), openings.len()), (200, 100));
}

#[test]
fn mistakes_are_named_before_anything_is_played() {
    let home = Home::new();
    home.write("empty.epd", "\n");
    home.write("bad.epd", "startpos\n\n4k3/8/8/8/8/8/8/K3R3 w - - 0 1\n");
    for (options, expected) in [
        ("--openings file=empty.epd", "book empty.epd: it holds no openings"),
        ("--openings file=bad.epd", "book bad.epd: line 3: impossible position"),
        ("--openings file=absent.epd", "book absent.epd"),
        ("--each dpeth=3", "engine 1: unknown key `dpeth`; did you mean `depth`?"),
        ("--each options.Hash=3", "did you mean `option.NAME`?"),
        ("--each option.Threads=4000", "Threads=4000"),
        ("--sprt elo0=5 elo1=0", "elo0=5 must be less than elo1=0"),
        ("--resign score=-400", "--resign: `score=-400`"),
        ("--pgnout file=absent/a.pgn", "cannot write absent/a.pgn"),
        ("--rounds 0", "rounds"),
        ("--hash 16", "option.Hash"),
        ("--chess960", "needs a book"),
        ("--tb .", "no Syzygy tables"),
    ] {
        home.run(&short_games(options)).exits(2).notes(expected);
    }
    home.run(&format!("match {QUICK}")).exits(2).notes("two engines");
    home.run(&format!("match {QUICK} --engine cmd=builtin")).exits(2).notes("has no limit");
}
