//! `--engine` and `--against`: from a wrong count to the faulty move.

use std::{env::consts::EXE_SUFFIX, process::Command, sync::LazyLock};

use serde_json::{Value, json};

use crate::support::{Home, KIWIPETE, public_data};

/// Compiled here, since not every way of running tests builds the examples.
pub(crate) static GENERATOR: LazyLock<String> = LazyLock::new(|| {
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/faulty_generator.rs");
    let program = format!("{}/faulty_generator{EXE_SUFFIX}", env!("CARGO_TARGET_TMPDIR"));
    let compiled = Command::new("rustc")
        .args(["--edition=2024", "-Copt-level=1", source, "-o", &program])
        .status();
    assert!(compiled.unwrap().success());
    program
});

pub(crate) fn engine(bug: &str, dialect: &str) -> String {
    format!("--engine 'cmd={}' 'args={bug} {dialect}'", *GENERATOR)
}

fn cause(home: &Home, bug: &str, dialect: &str, fen: &str) -> Value {
    let ran = home.run(&format!("perft 4 --fen '{fen}' {} --json", engine(bug, dialect)));
    ran.exits(1).json()["failures"][0]["cause"].clone()
}

#[test]
fn each_planted_bug_is_traced_to_its_position_and_move_in_every_dialect() {
    let home = Home::new();
    // The bug; a position; the line to the fault; the move that is missing or invented, and its kind.
    for (bug, fen, line, side, mv, kind) in [
        ("en-passant-pin", "7k/2p5/8/KP5r/8/8/8/8 b - -", "c7c5", "extra", "b5c6", "en passant"),
        ("en-passant-pin", "8/8/8/K2pP2r/8/8/8/4k3 w - d6", "", "extra", "e5d6", "en passant"),
        ("no-en-passant", "7k/2p5/8/1P6/8/8/8/K7 b - -", "c7c5", "missing", "b5c6", "en passant"),
        ("captured-rook", "4k3/8/8/8/8/6n1/8/4K2R b K -", "g3h1", "extra", "e1g1", "castling"),
        ("castling-through-check", "k7/8/8/8/8/8/4p3/4K2R w K -", "", "extra", "e1g1", "castling"),
        ("timid-castling", "1r2k3/8/8/8/8/8/8/R3K3 w Q -", "", "missing", "e1c1", "castling"),
        (
            "underpromotion",
            "8/8/8/8/8/k7/7p/K7 w - -",
            "a1b1",
            "missing",
            "h2h1b",
            "underpromotion",
        ),
        ("pinned-knight", "7k/8/8/8/8/8/8/KN5r w - -", "", "extra", "b1a3", "pinned piece"),
    ] {
        for dialect in ["go", "total", "script"] {
            let cause = cause(&home, bug, dialect, fen);
            let at_fault =
                home.run(&format!("perft 0 --fen '{fen}' --moves '{line}' --json")).json();
            let found = (&cause["fen"], &cause["moves"], &cause[side][0], &cause["kinds"][mv]);
            let line: Vec<_> = line.split_whitespace().collect();
            assert_eq!(
                found,
                (&at_fault["fen"], &json!(line), &json!(mv), &json!(kind)),
                "{bug} {dialect}"
            );
            let defect = if bug == "captured-rook" { "make_unmake" } else { "move_generation" };
            assert_eq!(cause["defect"], defect, "{bug} {dialect}");
        }
    }
    let jump = cause(&home, "jumping-pawn", "go", "7k/8/8/8/8/n7/P7/K7 w - -");
    assert_eq!(jump["kinds"], json!({ "a2a4": "double pawn push" }));
}

#[test]
fn a_fault_in_making_or_unmaking_a_move_is_told_from_one_in_generating() {
    let home = Home::new();
    let ghost = cause(&home, "en-passant-ghost", "go", "7k/2p5/8/1P6/8/8/8/K7 b - -");
    assert_eq!((&ghost["moves"], &ghost["extra"]), (&json!(["c7c5", "b5c6"]), &json!(["c5c4"])));
    assert_eq!(ghost["position"], "position fen 7k/8/8/1Pp5/8/8/8/K7 w - c6 0 2 moves b5c6");
    assert_eq!(ghost["defect"], "make_unmake");
    let line =
        format!("perft 3 --fen '4k3/8/8/8/8/8/P7/4K2R w K -' {}", engine("unmake-rights", "go"));
    home.run(&line)
        .exits(1)
        .prints("making or unmaking a move is at fault")
        .prints("miscounts a2a3");
}

#[test]
fn a_suite_groups_failures_and_skips_chess960_for_an_engine_without_it() {
    let home = Home::new();
    let suite = "8/P6k/8/8/8/8/8/K7 w - - ;D1 7\n8/1P5k/8/8/8/8/8/K7 w - - ;D1 7\n\
                 4k3/8/8/8/8/8/8/5K1R w H - ;D1 14\nstartpos ;D1 20 ;D2 400";
    home.write("suite.epd", suite);
    let ran = home.run(&format!("suite {} suite.epd", engine("underpromotion", "go"))).exits(1);
    ran.prints("== missing: underpromotion ==")
        .prints("1 more fail like this, such as suite.epd:2");
    let report =
        home.run(&format!("suite suite.epd {} --json", engine("none", "script"))).exits(0).json();
    assert_eq!((&report["checks"], &report["skipped"]), (&json!(4), &json!(1)));
    home.run("suite suite.epd --engine cmd=builtin").exits(0).prints("5 counts checked");
    home.run(&format!("perft 1 --chess960 {}", engine("none", "go")))
        .exits(2)
        .notes("UCI_Chess960");
}

#[test]
fn a_dialect_is_proven_before_any_verdict() {
    let home = Home::new();
    let perft =
        |bug, dialect| home.run(&format!("perft 2 --fen '{KIWIPETE}' {}", engine(bug, dialect)));
    for dialect in ["info", "fen"] {
        perft("none", dialect).exits(0).prints("2039");
        perft("no-en-passant", dialect).exits(1).prints("after a2a4");
    }
    let echo = perft("none", "echo").exits(2).notes("gives no perft count");
    echo.notes("< Unknown command: perft ");
}

/// A program that takes `command N`, and prints its totals as the `sed` script has it.
#[cfg(unix)]
fn reworded(home: &Home, bug: &str, command: &str, rewording: &str) -> String {
    let script = format!(
        "while read -r line; do case $line in\n\
         '{command} '*) echo \"go perft ${{line##* }}\";; go*|perft*|divide*) ;; *) echo \"$line\";; esac\n\
         done | '{}' {bug} go | sed -u '{rewording}'\n",
        *GENERATOR
    );
    home.write("engine.sh", script);
    format!("perft 2 --fen '{KIWIPETE}' --engine cmd=sh arg=engine.sh")
}

#[test]
#[cfg(unix)]
fn a_total_in_unknown_words_is_found_by_its_value_or_by_a_key() {
    let home = Home::new();
    let leaves = r"s/^Nodes searched: \(.*\)/Moves: 20\nDone in 3 ms, \1 leaves/";
    home.run(&reworded(&home, "none", "go perft", leaves)).exits(0).prints("2039");
    home.run(&reworded(&home, "no-en-passant", "go perft", leaves)).exits(1).prints("after a2a4");
    home.run(&reworded(&home, "none", "go perft", "/^Nodes/{w /dev/stderr\nd}"))
        .exits(0)
        .prints("2039");
    let progress = r"s/^Nodes searched: 2039/info nodes 1000 nps 5\n&/";
    home.run(&reworded(&home, "none", "go perft", progress)).exits(0).prints("2039");
    let spaced = r"s/^\(Nodes searched: .\)\(...\)$/\1 \2/";
    home.run(&reworded(&home, "none", "go perft", spaced)).exits(0).prints("2039");
    let inner = reworded(&home, "none", "go perft", "s/: 8902$/: 9322/");
    home.run(&format!("{inner} perft=go")).exits(2).notes("the nodes of every ply");
    // The total is held back until the next `readyok`.
    let held = r"/^Nodes/{h;d};/^readyok/{x;/./p;s/.*//;x}";
    home.run(&reworded(&home, "none", "go perft", held)).exits(0).prints("2039");
    let line = reworded(&home, "none", "count to", leaves);
    home.run(&format!(r"{line} 'perftcmd=count to {{depth}}' 'perftpattern=(\d+) leaves'"))
        .exits(0);
    home.run(&format!("{line} 'perftcmd=count {{depth}}'"))
        .exits(2)
        .notes("to `count N`")
        .notes("> count 3");
    home.run(&format!("{line} perftcmd=count")).exits(2).notes("it needs {depth}");
}

#[test]
#[ignore = "needs glaurung"]
fn a_real_engine_without_perft_is_not_blamed() {
    let ran = Home::new().run("perft 2 --engine cmd=/usr/games/glaurung startup=2");
    ran.exits(2).notes("gives no perft count");
}

#[test]
fn a_program_that_crashes_or_cannot_count_is_named() {
    let home = Home::new();
    home.run(&format!("perft 4 {}", engine("crash", "go")))
        .exits(1)
        .prints("broke down")
        .prints("the queen moved");
    home.run(&format!("perft 2 {} startup=0.5", engine("none", "mute")))
        .exits(2)
        .notes("gives no perft count");
    home.run("perft 2 --engine cmd=./missing").exits(2).notes("cannot start");
    home.run("perft 2 --engine cmd=builtin perft=divide").exits(2).notes("go, total, script, fen");
}

#[test]
fn a_pasted_divide_leads_to_the_next_position_to_try() {
    let home = Home::new();
    let divide = home.run(&format!("perft 2 --fen '{KIWIPETE}' --divide")).stdout;
    let against = |text: String, options: &str| {
        home.write("pasted.txt", text);
        home.run(&format!("perft 2 --fen '{KIWIPETE}' --against pasted.txt {options}"))
    };
    against(format!("\u{feff}my divide\r\n{}", divide.replace(':', " -")), "")
        .exits(0)
        .prints("48 moves agree");
    let next = &against(divide.replace("a2a4: 44", "a2a4: 43"), "--json").exits(1).json()["next"];
    let after = "r3k2r/p1ppqpb1/bn2pnp1/3PN3/Pp2P3/2N2Q1p/1PPBBPPP/R3K2R b KQkq a3 0 1";
    assert_eq!((&next["fen"], &next["depth"]), (&json!(after), &json!(1)));
    against(divide.replace("e1c1", "e1b1"), "")
        .exits(1)
        .prints("missing: e1c1 (castling)")
        .prints("invented: e1b1");
    against(divide.replace("2039", "2040"), "").exits(1).prints("should be 2039");
    against("nothing".into(), "").exits(2).notes("pasted.txt: it lists no moves");
}

#[test]
#[ignore = "needs stockfish, ethereal-chess and the public data"]
fn real_engines_pass_the_public_data_in_their_own_dialects() {
    let home = Home::new();
    for program in ["stockfish", "ethereal-chess"] {
        let engine = format!("--engine cmd=/usr/games/{program}");
        home.run(&format!("suite '{}' --depth 4 {engine}", public_data("standard.epd")))
            .exits(0)
            .prints("505 counts");
        home.run(&format!("suite '{}' --depth 2 {engine}", public_data("fischer.epd")))
            .exits(0)
            .prints("1920 counts");
    }
}
