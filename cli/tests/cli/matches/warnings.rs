//! What is wrong in a search without losing the game, and engines that are odd but honest.

use serde_json::json;

use super::{QUICK, mock};
use crate::support::Home;

/// A match in which the mock has White once, and makes one move from `fen`.
fn one_move(home: &Home, fen: &str, orders: &[&str]) -> String {
    home.write("book.epd", fen);
    let engine = mock::keys(orders);
    format!(
        "--engine {engine} nodes=300 {QUICK} --openings file=book.epd --rounds 1 --games 1 --maxmoves 1"
    )
}

#[test]
fn an_illegal_variation_is_counted_and_reproduced_and_stays_out_of_the_pgn() {
    let home = Home::new();
    let orders = ["info=depth 3 score cp 5 pv g1f3 a1a1 h8h1", "bestmove=g1f3"];
    let line =
        format!("match {} --pgnout file=a.pgn pv=true", one_move(&home, "startpos", &orders));
    let report = home.run(&format!("{line} --json")).exits(0).json();
    assert_eq!(report["warnings"], json!({ "mock": { "illegal_pv_move": 1 } }));
    let reproduce = report["warning_examples"][0]["reproduce"].as_str().unwrap();
    assert!(reproduce.ends_with("RNBQKBNR w KQkq - 0 1\ngo nodes 300\n"), "{reproduce}");
    assert!(home.read("a.pgn").contains("pv=\"g1f3\""));
    home.run("show 1")
        .prints("mock in game 1: its PV has the illegal move a1a1")
        .prints("Warnings of mock: illegal pv move 1");
}

#[test]
fn mates_and_best_moves_are_held_against_the_variation() {
    let home = Home::new();
    for (info, played, expected) in [
        ("score mate 1 pv a1a8", "a1a8", json!({})),
        ("score mate 1 pv a1a8 g8h8", "a1a8", json!({ "mock": { "pv_after_checkmate": 1 } })),
        ("score mate 1 pv a1a7", "a1a7", json!({ "mock": { "mate_pv_without_mate": 1 } })),
        ("score cp 9 pv a1a7", "a1a6", json!({ "mock": { "bestmove_not_first_in_pv": 1 } })),
        ("score mate 5 lowerbound pv a1a7", "a1a6", json!({})),
        ("multipv 2 score cp 9 pv a1a7", "a1a6", json!({})),
        ("score cp 9 pv Ra6 Kh8", "a1a6", json!({})),
    ] {
        let orders = [&*format!("info={info}"), &format!("bestmove={played}")];
        let line = one_move(&home, "6k1/8/6K1/8/8/8/8/R7 w - -", &orders);
        let mut warnings =
            home.run(&format!("match {line} --json")).exits(0).json()["warnings"].take();
        warnings.as_object_mut().unwrap().remove("quick");
        assert_eq!(warnings, expected, "{info}");
    }
}

#[test]
fn the_drop_in_form_warns_in_the_words_of_fastchess_and_checks_mates_on_request() {
    let home = Home::new();
    let orders = ["info=score mate 2 pv a1a7", "bestmove=a1a7"];
    let line = one_move(&home, "6k1/8/6K1/8/8/8/8/R7 w - -", &orders)
        .replace(" --rounds 1 --games 1", " -rounds 1 -games 1");
    assert!(!home.run(&line).exits(0).stdout.contains("Warning"));
    home.run(&format!("{line} -check-mate-pvs")).exits(0).prints(
        "Warning; Incomplete mating PV - from mock :: Info; info score mate 2 pv a1a7 :: Position; fen 6k1/",
    );
    home.run(&format!("{line} -check-mate-pvs -strict")).exits(1).notes("Incomplete mating PV");
}

#[test]
fn an_engine_that_ignores_its_node_limit_is_stopped_and_named() {
    let home = Home::new();
    let orders = ["obedient", "info=depth 8 nodes 200000", "info=depth 9 nodes 500000"];
    let line = format!("match {}", one_move(&home, "startpos", &orders));
    home.run(&line).exits(0).prints("nodes= is ignored by mock").prints("Endings: move limit 1");
    // One that ends the depth which it has begun has a soft limit.
    let line = format!("match {} --json", one_move(&home, "startpos", &orders[2..]));
    assert_eq!(home.run(&line).exits(0).json()["warnings"], json!({}));
}

#[test]
fn an_engine_that_wants_to_be_registered_is_put_off() {
    let home = Home::new();
    let line = one_move(&home, "startpos", &["say=registration error", "log=input"]);
    home.run(&format!("match {line}")).exits(0);
    assert!(home.read("input").contains("register later"));
}

#[test]
fn only_the_cutechess_dialect_takes_the_king_onto_its_rook_as_castling() {
    let home = Home::new();
    home.write("book.epd", "4rkr1/4p1p1/8/8/8/8/8/4K2R w K - 0 1");
    let line = format!(
        "-engine {} -engine cmd=builtin -each depth=1 -openings file=book.epd -rounds 1 -games 1",
        mock::keys(&["bestmove=e1h1"])
    );
    home.run(&format!("{line} -dialect cutechess -pgnout a.pgn")).exits(0).prints("{White mates}");
    assert!(home.read("a.pgn").contains("1. O-O#"));
    home.run(&line).prints("White makes an illegal move");
}
