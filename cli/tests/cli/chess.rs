//! The commands that need no run: `board`, `pgn`, `uci` and `bench`.

use std::{fs::File, process::Command};

use serde_json::json;

use crate::support::{Home, public_data};

#[test]
fn board_describes_a_position() {
    let home = Home::new();
    let mate = home.run("board --moves 'f3 e7e5 2. g4 Qh4#' --json").exits(0).json();
    assert_eq!(mate["fen"], "rnb1kbnr/pppp1ppp/8/4p3/6Pq/5P2/PPPPP2P/RNBQKBNR w KQkq - 1 3");
    assert_eq!(
        [&mate["legal_moves"], &mate["check"], &mate["outcome"]],
        [&json!([]), &json!(true), &json!("checkmate")]
    );
    home.run("board --fen 'startpos moves Nf3 Nf6 Ng1 Ng8' --moves 'Nc3 Nc6 Nb1 Nb8'")
        .exits(0)
        .prints("threefold");
    home.run("board --fen '4k3/8/8/8/8/8/8/4K2R w KQ -' --chess960 --json")
        .exits(0)
        .prints("e1h1")
        .notes("Q dropped");
    home.run("board --moves 'e2e4 e7e5' --pgn").exits(0).prints("\n\n1. e4 e5 *\n");
    home.run("board --moves 'e4 e4'").exits(2).notes("move 2");
    home.run("board --fen '8/8/8/4k3/8/8/8/R7 w - - 0 1' --json").exits(2).prints("white king");
}

#[test]
fn board_hides_a_half_blind_move_and_reads_its_fen() {
    let home = Home::new();
    let fen = "e7e5 rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq e3 0 1";
    home.run("board --moves 'e4 e5' --half-blind").exits(0).prints("p (p) p").prints(fen);
    let next = home.run(&format!("board --fen '{fen}' --moves Nf3 --half-blind --json")).json();
    assert_eq!(
        next["half_blind_fen"],
        "1 rnbqkbnr/pppp1ppp/8/4p3/4P3/5N2/PPPP1PPP/RNBQKB1R b KQkq - 1 2"
    );
}

#[test]
fn pgn_reports_a_broken_game_and_writes_the_rest() {
    let home = Home::new();
    home.write("games.pgn", "[Round \"1\"]\n1.e4 *\n[Round \"2\"]\n1.e5 *\n[Round \"3\"]\nd4 1-0");
    home.run("pgn games.pgn")
        .exits(2)
        .notes("games.pgn: line 4")
        .prints("1. e4 *")
        .prints("1. d4 1-0");
    home.run("pgn --check games.pgn missing.pgn")
        .exits(2)
        .prints("Games: 2\nErrors: 2")
        .notes("missing.pgn");
    let json = home.run("pgn games.pgn --json").exits(2).json();
    assert_eq!(
        [&json["games"][1]["moves"], &json["games"][1]["tags"]["Result"]],
        [&json!(["d2d4"]), &json!("1-0")]
    );
    assert!(json["error"].as_str().unwrap().contains("line 4"));
    home.run("pgn -").exits(2).notes("holds no game");
}

#[test]
fn pgn_decodes_by_mark_or_by_option() {
    let home = Home::new();
    let marked = "\u{feff}[White \"Réti\"]\r\n1. Nf3 *".encode_utf16().flat_map(u16::to_le_bytes);
    home.write("utf16.pgn", Vec::from_iter(marked));
    home.write("latin1.pgn", b"[White \"R\xe9ti\"]\n1. Nf3 *");
    let expected = home.run("pgn utf16.pgn").exits(0).prints("[White \"Réti\"]").stdout;
    assert_eq!(
        home.run("pgn utf16.pgn latin1.pgn --encoding latin1").exits(0).stdout,
        expected.repeat(2)
    );
    home.run("pgn latin1.pgn").exits(0).notes("line 1").notes("--encoding");
}

#[test]
#[ignore = "needs the public data"]
fn public_data_games_write_back_the_same_and_end_as_pgn_extract_says() {
    let home = Home::new();
    for (name, count) in [("lichess.pgn", 438), ("8moves_v3.pgn.zip", 34_700)] {
        let path = public_data(name);
        let read = home.run(&format!("pgn '{path}' --json")).exits(0);
        let written = home.run(&format!("pgn '{path}'")).exits(0).stdout;
        home.write("written.pgn", &written);
        assert!(home.run("pgn written.pgn").exits(0).stdout == written, "{name}");
        assert!(home.run("pgn written.pgn --json").exits(0).stdout == read.stdout, "{name}");

        let mut extract = Command::new("/usr/games/pgn-extract");
        extract.args(["--quiet", "-C", "-F", "-w1000", "--nofauxep"]).arg(home.path("written.pgn"));
        let extracted = home.spawn(&mut extract).wait().exits(0).stdout;
        let theirs = extracted.split("{ \"").skip(1).map(|rest| rest.split('"').next().unwrap());
        let json = read.json();
        let games = json["games"].as_array().unwrap();
        assert_eq!(games.len(), count);
        let played = games.iter().filter(|game| game["moves"] != json!([]));
        assert!(played.map(|game| game["fen"].as_str().unwrap()).eq(theirs), "{name}");
    }
}

#[test]
fn uci_answers_a_script() {
    let home = Home::new();
    home.write("script", "uci\nposition fen 6k1/8/6K1/8/8/8/8/R7 w - -\ngo depth 3\n");
    let script = File::open(home.path("script")).unwrap();
    home.spawn(home.command("uci").stdin(script))
        .wait()
        .exits(0)
        .prints("uciok")
        .prints("bestmove a1a8");
}

#[test]
fn bench_counts_the_same_nodes_every_time() {
    let home = Home::new();
    let json = home.run("bench --depth 5 --json").exits(0).json();
    home.run("bench --depth 5")
        .exits(0)
        .prints(&format!("{} nodes ", json["nodes"].as_str().unwrap()))
        .prints(" nps\n");
}
