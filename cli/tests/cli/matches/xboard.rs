//! Engines that speak xboard's protocol.

use serde_json::Value;

use crate::support::Home;

/// It logs what it is sent, and does `on_go` when it is to move.
fn mock(home: &Home, features: &str, on_go: &str) {
    let cases = format!(
        "protover) echo 'feature ping=1 {features} done=1';; ping) echo \"pong $rest\";; go) {on_go};; quit) exit;;"
    );
    home.script("mock", &format!(": >log; while read -r word rest; do echo $word $rest >>log; case $word in {cases} esac; done"));
}

/// One game from the end of `book`, in which the mock is White.
fn play(home: &Home, book: &str, keys: &str) -> Value {
    home.write("book", book);
    let engines = format!("--engine cmd=./mock proto=xboard {keys} --engine cmd=builtin depth=3");
    home.run(&format!("match {engines} --openings file=book --rounds 1 --games 1 --json")).json()
}

#[test]
fn an_engine_is_told_the_game_in_the_words_that_it_asks_for() {
    let home = Home::new();
    let options =
        r#"option="Style -combo *Solid /// Wild one" option="Learn -check 1" memory=1 frob=1"#;
    mock(
        &home,
        &format!(r#"usermove=1 san=1 myname="Mock 1" {options}"#),
        "echo '7 100001 12 345 Qf7'; echo move Qxf7#",
    );
    let keys = "tc=40/90+0.5 depth=9 option.hash=32 'option.Style=wild one' option.Learn=false";
    let report = play(
        &home,
        "[ECO \"C23\"]\n[Opening \"Bishop's\"]\n\n1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6 *",
        keys,
    );
    assert_eq!((&report["wins"], &report["engines"][0]["id"]), (&1.into(), &"Mock 1".into()));
    let log = home.read("log").replace('\n', "|");
    for part in [
        "rejected frob|",
        "memory 32|option Style=Wild one|option Learn=0|new|force|post|easy|sd 9|",
        "usermove Qh5|usermove Nf6|level 43 1:30 0.5|ping 2|time 9050|otim 1|go|result 1-0",
    ] {
        assert!(log.contains(part), "{part} is not in {log}");
    }
    home.run("export 1").prints("{+M1/7 ").prints("[ECO \"C23\"]").prints("[Opening \"Bishop's\"]");

    mock(&home, "", "echo resign");
    assert_eq!(
        play(&home, "4k3/8/8/3pP3/8/8/8/4K3 w - d6", "st=5")["terminations"]["resignation"],
        1
    );
    assert!(home.read("log").replace('\n', "|").contains("a2a3|edit|#|Ke1|Pe5|c|Pd7|Ke8|.|d7d5|"));
    let cause = &play(&home, "4k3/8/8/8/8/8/8/4K2R w - -", "st=5")["cause"];
    assert!(cause.as_str().unwrap().contains("has no `setboard`"), "{cause}");
}

#[test]
fn the_arbiter_checks_every_claim() {
    let (home, fen) = (Home::new(), "4k3/8/8/8/8/8/8/R3K3 w - - 99 80");
    for (on_go, ending) in [
        ("echo '0-1 {White resigns}'", "resignation"),
        ("echo '1-0 {White mates}'", "false_claim"),
        ("echo '1/2-1/2 {I like it}'", "false_claim"),
        ("echo 'Illegal move: e2e4'", "false_claim"),
        ("echo 'offer draw\n1/2-1/2 {fifty moves}\nmove a1a2'", "fifty_moves"),
        ("echo move a1h8", "illegal_move"),
    ] {
        mock(&home, "setboard=1", on_go);
        assert_eq!(play(&home, fen, "st=5")["terminations"][ending], 1, "{on_go}");
    }
    assert!(home.read("log").contains("setboard 4k3/8/8/8/8/8/8/R3K3 w - - 99 1\n"));
    home.run("match --engine cmd=./mock startup=1 --engine cmd=builtin --each depth=1")
        .exits(2)
        .notes("give it proto=xboard");
}

#[test]
#[ignore = "needs fairymax and phalanx"]
fn real_engines_play_each_other_and_a_uci_engine_in_both_forms() {
    let home = Home::new();
    let engines = "--engine cmd=fairymax proto=xboard --engine cmd=phalanx proto=xboard option.Hash=8 --engine cmd=builtin";
    let report = home
        .run(&format!("match {engines} --each depth=2 --rounds 2 --maxmoves 30 --seed 1 --json"))
        .exits(0)
        .json();
    assert_eq!(
        (&report["total_games"], &report["faults"]),
        (&12.into(), &Value::Array(Vec::new()))
    );
    let engines =
        "-engine cmd=fairymax -engine cmd=phalanx ponder -each proto=xboard tc=4/60,60 depth=2";
    let ran =
        home.run(&format!("-dialect cutechess {engines} -maxmoves 8 -bookmode disk")).exits(0);
    ran.prints("1/2-1/2 {Draw by adjudication");
}

#[test]
fn a_period_counts_from_the_position_and_a_wrong_guess_leaves_no_score() {
    let home = Home::new();
    mock(&home, "setboard=1", "echo resign");
    play(&home, "4k3/8/8/8/8/8/8/R3K3 b - - 0 30", "tc=40/60");
    assert!(home.read("log").contains("level 41 1:00 0\n"), "{}", home.read("log"));

    // Black has only Kg8, and then must play Kf8 or be mated.
    let pondered = "printf 'move a1a7\\nHint: h8g8\\n9 777 1 1 x\\n';; h8g8) printf 'move a7b7\\nHint: g8h8\\n9 888 1 1 x\\n';; g8f8) echo move b7c7;; f8*) echo resign";
    mock(&home, "setboard=1", pondered);
    let report = play(&home, "7k/8/6K1/8/8/8/8/R7 w - -", "tc=600 ponder --threads 2");
    assert_eq!(
        [&report["engines"][0]["ponder_hits"], &report["engines"][0]["ponder_guesses"]],
        [1, 2]
    );
    let pgn = home.run("export 2").stdout;
    assert!(pgn.contains("+7.77") && !pgn.contains("+8.88"), "{pgn}");
}
