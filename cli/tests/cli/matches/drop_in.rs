//! The command lines of fastchess and cutechess-cli.

use super::{games, mock};
use crate::support::Home;

const TWO: &str = "-engine cmd=builtin name=A -engine cmd=builtin name=B -each depth=1 option.Hash=0 proto=uci -maxmoves 1";

#[test]
fn the_output_is_that_of_fastchess() {
    let ran = Home::new()
        .run(&format!("{TWO} -rounds 1 -sprt elo0=-5 elo1=5 alpha=0.05 beta=0.05"))
        .exits(0);
    let expected = "\
Started game 1 of 2 (A vs B)
Finished game 1 (A vs B): 1/2-1/2 {Draw by adjudication}
Started game 2 of 2 (B vs A)
Finished game 2 (B vs A): 1/2-1/2 {Draw by adjudication}
--------------------------------------------------
Results of A vs B (1 plies, 1t, 0MB):
Elo: 0.00 +/- n/a, nElo: n/a +/- n/a
LOS: n/a %, DrawRatio: 100.00 %, PairsRatio: n/a
Games: 2, Wins: 0, Losses: 0, Draws: 2, Points: 1.0 (50.00 %)
Ptnml(0-2): [0, 0, 1, 0, 0], WL/DD Ratio: 0.00
LLR: 0.00 (0.0%) (-2.94, 2.94) [-5.00, 5.00]
--------------------------------------------------
Finished match
Total Time: 00:0";
    assert!(ran.stdout.starts_with(expected), "{}", ran.stdout);
}

#[test]
fn each_dialect_counts_its_games_in_its_own_way() {
    let home = Home::new();
    for (flags, count) in [
        ("", 4),
        ("-rounds 3 -repeat", 6),
        ("-games 5", 10),
        ("-rounds 3 -games 1", 3),
        ("-dialect cutechess", 1),
        ("-dialect cutechess -rounds 3 -repeat", 3),
        ("-dialect cutechess -rounds 3 -games 4 -repeat", 12),
    ] {
        let ran = home.run(&format!("{TWO} {flags}")).exits(0);
        assert_eq!(ran.stdout.matches("Finished game").count(), count, "{flags}");
    }
}

#[test]
fn cutechess_scripts_keep_their_files_and_lines() {
    let home = Home::new();
    home.write("engines.json", r#"[{"name": "A", "command": "builtin", "protocol": "uci", "options": [{"name": "Hash", "value": 0}]}]"#);
    let flags = "-engine conf=A -engine conf=A name=B -each tc=inf depth=1 -maxmoves 1 -games 2 -pgnout a.pgn min fi";
    home.run(&format!("-dialect cutechess {flags} -sprt elo0=0 elo1=5 alpha=0.05 beta=0.05"))
        .exits(0)
        .prints("Score of A vs B: 0 - 0 - 2  [0.500] 2\nElo difference: 0.00 +/- nan, LOS: nan %, DrawRatio: 100.00 %\nSPRT: llr ");
    assert_eq!(games(&home.read("a.pgn")).len(), 2);
}

#[test]
fn either_verdict_is_a_success() {
    let ran = Home::new().run(&format!("{TWO} -rounds 0 -sprt elo0=90 elo1=100 alpha=0.2 beta=0.2 -pgnout file=a.pgn -crc32 pgn=true"));
    ran.exits(0)
        .prints("SPRT ([90.00, 100.00]) completed - H0 was accepted\nFile a.pgn has CRC32: 0x");
}

#[test]
fn a_crash_ends_the_run_unless_it_is_to_recover() {
    let home = Home::new();
    let line = format!(
        "-engine {} option.Nope=1 -engine cmd=builtin -each depth=1 -rounds 2",
        mock::keys(&["go=crash"])
    );
    let stopped =
        home.run(&line).exits(1).notes("-recover").prints("Warning; mock doesn't have option Nope");
    assert_eq!(stopped.stdout.matches("disconnects").count(), 2);
    let recovered = home
        .run(&format!("{line} -recover"))
        .exits(0)
        .prints("Finished game 4 (builtin vs mock): 1-0 {Black disconnects}");
    assert!(!recovered.stdout.contains("\n\n"));
    assert!(
        !home.run(&format!("{line} -recover -strict")).exits(1).stdout.contains("Finished game")
    );
}

#[test]
fn a_flag_that_cannot_work_is_refused_by_name() {
    let home = Home::new();
    for (flags, expected) in [
        ("-resultformat wide", "-resultformat: not supported"),
        ("-tournament knockout", "-tournament: not supported"),
        ("-variant atomic", "not atomic"),
        ("-dialect cutechess -each trust", "`trust` is not supported"),
        ("-rounds 5 -games 5", "-games is 1 or 2"),
        ("-concurrency 4000", "-force-concurrency"),
        ("-runds 5", "did you mean -rounds?"),
    ] {
        home.run(&format!("{TWO} {flags}")).exits(1).notes(expected);
    }
}

#[test]
fn an_engine_that_uses_all_of_its_move_time_forfeits_only_in_the_drop_in_form() {
    let home = Home::new();
    let engine = format!("{} st=0.01", mock::keys(&["go=12"]));
    let other = "cmd=builtin depth=1";
    let native =
        format!("match --engine {engine} --engine {other} --rounds 1 --maxmoves 1 --seed 1 --json");
    let report = home.run(&native).exits(0).json();
    assert_eq!(report["terminations"], serde_json::json!({ "move_limit": 2 }));
    home.run(&format!("-engine {engine} -engine {other} -rounds 1 -maxmoves 1"))
        .prints("loses on time");
}

#[test]
fn flags_and_options_apply_in_the_order_given_and_need_their_values() {
    let home = Home::new();
    let engines = "-engine name=new --engine name=old -each cmd=builtin depth=1 --each depth=2";
    let line = format!("{engines} -srand 1 --seed 2 -rounds 1 -maxmoves 1 --json");
    let report = home.run(&line).exits(0).json();
    assert_eq!((&report["title"], &report["seed"]), (&"new vs old (2 plies)".into(), &2.into()));
    home.run(&format!("{line} -openings")).exits(1).notes("-openings: it needs a value");
}

#[test]
fn the_cutechess_dialect_scores_each_game_in_figures_that_scripts_can_read() {
    let home = Home::new();
    home.write("book.epd", "6k1/8/6K1/8/8/8/8/R7 w - -");
    let line = "-dialect cutechess -engine name=A -engine name=B -each cmd=builtin depth=2 \
        tc=inf/10+0.1 -openings file=book.epd plies=-1";
    let stdout = home.run(&format!("{line} -rounds 2 -games 2 -repeat")).exits(0).stdout;
    let scores = stdout.lines().filter_map(|line| line.strip_prefix("Score of A vs B: "));
    assert_eq!(
        Vec::from_iter(scores),
        [
            "1 - 0 - 0  [1.000] 1",
            "1 - 1 - 0  [0.500] 2",
            "2 - 1 - 0  [0.667] 3",
            "2 - 2 - 0  [0.500] 4"
        ]
    );
    home.run(&format!("{line} -rounds 2 -noswap")).exits(0).prints("Elo difference: inf +/- nan");
}

#[test]
fn the_cutechess_dialect_adjudicates_on_a_score_whose_depth_came_on_another_line() {
    // As in cutechess-cli, a score without any depth counts for nothing.
    for (first_line, result) in [("info=depth 5", "0 - 1 - 0"), ("info=nodes 5", "0 - 0 - 1")] {
        let engine = super::mock::keys(&[first_line, "info=score cp -900"]);
        let line = format!(
            "-dialect cutechess -engine {engine} -engine cmd=builtin name=B -each tc=inf depth=1 \
             -resign movecount=2 score=500 -maxmoves 3 -rounds 1"
        );
        Home::new().run(&line).exits(0).prints(&format!("Score of mock vs B: {result} "));
    }
}
