//! `plyfleet check`, on the built-in engine with faults planted around it.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::Home;

fn kinds(report: &Value) -> BTreeSet<&str> {
    let findings = report["findings"].as_array().unwrap();
    assert!(findings.iter().all(|it| !it["lines"].as_array().unwrap().is_empty()), "{report:#}");
    findings.iter().map(|it| it["kind"].as_str().unwrap()).collect()
}

#[test]
fn each_planted_fault_is_named_with_its_lines() {
    let home = Home::new();
    let cases = r#"
        stop | ucinewgame) continue;;
        'go infinite') endless=1;;
        isready) [ -n "$endless" ] && continue;;
        'setoption name Hash value 0') kill 0;;
        'go nodes'*) line='go nodes 150000';;
        'go movetime'*) line='go movetime 400';;
        'go wtime 600000'*) line='go movetime 1100';;
        position*e1g1) line='position startpos';;
        'position fen 7k/6Q1'*) kill 0;;
        'position startpos moves'*) [ ${#line} -gt 3000 ] && kill 0;;"#;
    let sed = "/^id author/d; s/^uciok/option name Odd type spin default 5 min 6 max 9\\nuciok/";
    home.filtered_engine("faulty", cases, sed);
    let report = home.run("check --engine cmd=./faulty timeout=3 --json").exits(1).json();
    let planted = "bad_option crash illegal_move loses_on_time movetime_overrun no_id \
        no_readyok_in_search nodes_ignored not_repeatable stop_ignored";
    assert!(kinds(&report).is_superset(&planted.split(' ').collect()), "{report:#}");
    let shown = home.run("show 1").prints("Error (stop_ignored)").prints("    > stop\n");
    shown.prints("when `Hash` is 0").prints("when a game has 800 plies").prints("when it is mated");

    home.script("silent", "cat >/dev/null");
    let report = home.run("check --engine cmd=./silent startup=0.3 --json").exits(1).json();
    assert_eq!(kinds(&report), ["no_uciok"].into());
    home.run("check --engine cmd=./absent").exits(2).notes("cannot start");
    home.run("--compliance false").exits(1).prints("no_uciok");
}

#[test]
#[ignore = "needs Stockfish"]
fn a_sound_engine_has_no_error() {
    let home = Home::new();
    for engine in ["builtin", "stockfish"] {
        let report =
            home.run(&format!("check --engine cmd={engine} timeout=30 --json")).exits(0).json();
        assert_eq!(report["trials"].as_array().unwrap().len(), 8);
        assert!(kinds(&report).iter().all(|&it| it == "late_on_low_clock"), "{report:#}");
    }
}
