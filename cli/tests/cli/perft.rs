//! `perft`, with counts from the Chess Programming Wiki and from Stockfish.

use serde_json::json;

use crate::support::{Home, KIWIPETE};

const KINGS: &str = "8/8/4k3/8/8/2K5/8/8 w - - 0 1";

#[test]
fn the_verdict_is_in_the_exit_code_and_show_repeats_the_json() {
    let home = Home::new();
    let done = home.run("perft 4 --json").exits(0).json();
    assert_eq!((&done["status"], &done["nodes"]), (&json!("done"), &json!("197281")));
    assert_eq!(home.run("show 1 --json").exits(0).json(), done);
    assert_eq!(home.run("perft 3 --expect 8,902 --json").exits(0).json()["status"], "passed");
    home.run("perft 3 --expect 8903").exits(1).prints("Expected 8903: the count has 1 fewer");
    home.run("watch 3").exits(1);
    home.run("rerun 2").exits(0).prints("Nodes searched: 8902");
    let failed = home.run("runs --status failed --json").exits(0).json();
    assert_eq!(failed["runs"].as_array().unwrap().len(), 1);
}

#[test]
fn the_count_is_the_same_however_it_is_made() {
    let home = Home::new();
    for options in ["", "--hash 0", "--hash 1k --threads 3", "--kernel portable", "--verify"] {
        home.run(&format!("perft 5 --fen '{KIWIPETE}' --expect 193690690 {options}")).exits(0);
    }
}

#[test]
fn the_divide_has_stockfishs_lines_and_a_mate_adds_nothing() {
    let home = Home::new();
    let mate_in_one = "--fen '6k1/8/6K1/8/8/8/8/R7 w - - 99 90' --divide";
    let ran = home.run(&format!("perft 2 {mate_in_one}")).exits(0);
    ran.prints("a1a2: 2\n").prints("a1a8: 0\n").prints("\n\nNodes searched: 45\n\n");
    let mated = home.run(&format!("perft 3 {mate_in_one} --moves Ra8 --json")).exits(0).json();
    assert_eq!((&mated["nodes"], &mated["divide"]), (&json!("0"), &json!({})));
    assert_eq!(home.run("perft 0 --divide --json").exits(0).json()["nodes"], "1");
}

#[test]
fn chess960_changes_how_castling_is_written() {
    let home = Home::new();
    let divide = |options: &str| home.run(&format!("perft 1 --divide {options}")).exits(0);
    divide("--fen '4k3/8/8/8/8/8/8/5K1R w H - 0 1'")
        .prints("f1g1: 1")
        .prints("f1h1: 1")
        .prints(": 14");
    divide(&format!("--fen '{KIWIPETE}'")).prints("e1g1: 1");
    divide(&format!("--fen '{KIWIPETE}' --chess960")).prints("e1h1: 1");
}

#[test]
fn stats_and_each_depth_give_the_published_table() {
    let line = format!("perft 4 --fen '{KIWIPETE}' --stats --each-depth --json --output out.json");
    let home = Home::new();
    assert_eq!(home.run(&line).exits(0).stdout, "");
    let report: serde_json::Value = serde_json::from_str(&home.read("out.json")).unwrap();
    let stats = json!({
        "captures": "757163", "en_passant": "1929", "castles": "128013", "promotions": "15172",
        "checks": "25523", "discovered_checks": "42", "double_checks": "6", "checkmates": "43",
    });
    assert_eq!(report["stats"], stats);
    let nodes: Vec<_> =
        report["depths"].as_array().unwrap().iter().map(|row| &row["nodes"]).collect();
    assert_eq!(nodes, ["48", "2039", "97862", "4085603"]);
}

#[test]
fn counts_are_exact_past_64_bits_and_an_error_past_128() {
    let home = Home::new();
    for (depth, nodes) in [(6, "176287"), (12, "19620095397"), (24, "205894959405133184396")] {
        let report = home.run(&format!("perft {depth} --fen '{KINGS}' --json")).exits(0).json();
        assert_eq!(report["nodes"], nodes);
    }
    // At depth 48 only the sum overflows, and at 70 each worker's count.
    for depth in [48, 70] {
        let ran = home.run(&format!("perft {depth} --fen '{KINGS}' --json")).exits(4);
        assert!(ran.notes("128 bits").json()["nodes"].is_null());
    }
}

#[test]
fn bad_input_exits_with_2_and_names_the_cause() {
    let home = Home::new();
    for (line, cause) in [
        ("perft 1 --fen '8/8/8/4k3/8/8/8/R7 w - - 0 1'", "king"),
        ("perft 1 --fen '4k3/8/8/8/8/8/8/K3R3 w - - 0 1'", "check"),
        ("perft 1 --moves 'e2e4 e2e4'", "e2e4"),
        ("perft -1", "whole number"),
        ("perft 999", "whole number"),
        ("perft 1 --hash lots", "512M"),
        ("perft 1 --divid", "--divide"),
        ("perft 1 --detach", "--coordinator"),
        ("perft 1 --output missing/folder/file", "missing/folder/file"),
        ("show 99", "no run 99"),
    ] {
        let ran = home.run(&format!("{line} --json")).exits(2).notes(cause);
        assert!(ran.json()["error"].is_string(), "{line}");
    }
    home.run("perft 1 --fen 'r6r/4k3/8/8/8/8/8/4K3 b kq - 0 1' --expect 34")
        .exits(0)
        .notes("warning");
}

#[test]
fn an_estimate_is_within_its_error_of_the_published_count() {
    let estimate = Home::new().run("perft 10 --estimate --json").exits(0).json();
    let number = |key: &str| estimate[key].as_str().unwrap().parse::<f64>().unwrap();
    assert!((number("estimate") - 69_352_859_712_417.0).abs() < 4.0 * number("standard_error"));
    assert!(number("standard_error") < 0.01 * number("estimate"));
}

#[test]
fn an_export_can_be_audited_and_each_forgery_is_found() {
    let home = Home::new();
    home.run(&format!("perft 4 --fen '{KIWIPETE}' --verify --each-depth")).exits(0);
    let export = home.run("export 1").exits(0).stdout;
    home.write("true.jsonl", &export);
    home.run("audit true.jsonl").exits(0).prints("48 sub-counts at ply 1 add up to 4085603");

    let lines: Vec<serde_json::Value> = export.lines().map(|line| line.parse().unwrap()).collect();
    let audit = |forge: &dyn Fn(&mut Vec<serde_json::Value>)| {
        let mut lines = lines.clone();
        forge(&mut lines);
        home.write(
            "forged.jsonl",
            lines.iter().map(|line| format!("{line}\n")).collect::<String>(),
        );
        home.run("audit forged.jsonl")
    };
    audit(&|lines| lines[0]["nodes"] = json!("4085604")).exits(1).prints("not 4085604");
    audit(&|lines| lines[1]["multiplicity"] = json!(2))
        .exits(1)
        .prints("multiplicities add up to 49");
    audit(&|lines| lines[1] = lines[2].clone()).exits(1).prints("are not those at ply 1");
    audit(&|lines| lines[1]["nodes"] = json!("7")).exits(1).prints("gave 7");
    audit(&|lines| lines[2] = json!("noise")).exits(2).notes("line 3");
}

#[cfg(unix)]
#[test]
fn a_local_run_survives_a_time_limit_an_interrupt_and_a_kill() {
    let home = Home::new();
    let line = format!("perft 6 --fen '{KIWIPETE}' --hash 0 --kernel portable --expect 8031647685");
    let paused =
        home.run(&format!("{line} --max-time 1ms --json")).exits(3).notes("plyfleet resume 1");
    assert_eq!(
        (&paused.json()["status"], &paused.json()["nodes"]),
        (&json!("paused"), &json!(null))
    );

    let resumed = home.start("resume 1 --threads 1 --json");
    let before = home.wait_for_progress("1", paused.json()["progress"].as_f64().unwrap_or(0.0));
    resumed.signal("INT");
    let interrupted = resumed.wait().exits(130).notes("plyfleet resume 1").json();
    assert_eq!(interrupted["status"], "interrupted");
    assert!(interrupted["progress"].as_f64().unwrap() >= before);
    assert_eq!(home.run("show 1 --json").json()["status"], "interrupted");

    let killed = home.start("resume 1 --threads 1");
    assert!(home.wait_for_progress("1", interrupted["progress"].as_f64().unwrap()) < 1.0);
    drop(killed);
    home.run("resume 1").exits(0).prints("8031647685");
}

#[test]
fn several_commands_share_a_new_store() {
    let home = Home::new();
    let db = if cfg!(windows) { "a b/ç#%.db" } else { "a b/ç?#%.db" };
    let commands: Vec<_> =
        (0..6).map(|_| home.start(&format!("perft 4 --expect 197281 --db '{db}'"))).collect();
    commands.into_iter().for_each(|command| drop(command.wait().exits(0)));
    assert!(home.path(db).exists());
    let runs = home.run(&format!("runs --db '{db}' --json")).json();
    assert_eq!(runs["runs"].as_array().unwrap().len(), 6);
}
