//! The bundled perft suite, against Stockfish.

use std::io::Write;
use std::process::{Command, Stdio};

use plyfleet_suites::suite::{BUNDLED, Case, Suite};

fn bundled_cases() -> Vec<Case> {
    let suite = Suite::parse(BUNDLED).unwrap();
    assert_eq!(suite.warnings, [""; 0]);
    suite.cases
}

#[test]
fn the_bundled_suite_has_six_depths_and_leans_on_the_hard_rules() {
    let cases = bundled_cases();
    assert!(cases.len() >= 6_600);
    assert!(cases.iter().all(|case| case.counts.iter().map(|count| count.0).eq(1..=6)));
    let many = |rule: fn(&Case) -> bool| cases.iter().filter(|case| rule(case)).count() >= 500;
    assert!(many(|case| !case.board.castling_rooks().is_empty() && case.board.is_chess960()));
    assert!(many(|case| !case.board.castling_rooks().is_empty() && !case.board.is_chess960()));
    assert!(many(|case| case.board.en_passant().is_some()));
    assert!(many(|case| case.board.legal_moves().iter().any(|mv| mv.promotion().is_some())));
    assert!(many(|case| !case.board.pinned().is_empty()));
    assert!(many(|case| case.board.is_check()));
}

/// Asks Stockfish for every `stride`-th position's count at each of `depths`.
fn check_against_stockfish(stride: usize, depths: &[u32]) {
    let cases = bundled_cases();
    let mut script = String::from("setoption name UCI_Chess960 value true\n");
    let mut expected = Vec::new();
    for case in cases.iter().step_by(stride) {
        script += &format!("position fen {}\n", case.fen);
        for &(depth, nodes) in case.counts.iter().filter(|count| depths.contains(&count.0)) {
            script += &format!("go perft {depth}\n");
            expected.push((&case.fen, depth, nodes));
        }
    }
    // A `go` waits for the one before it, so this one keeps `quit` behind the last count.
    script += "go perft 1\nquit\n";

    let start =
        |program| Command::new(program).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut stockfish =
        start("stockfish").or_else(|_| start("/usr/games/stockfish")).expect("needs stockfish");
    let mut input = stockfish.stdin.take().unwrap();
    let writer = std::thread::spawn(move || input.write_all(script.as_bytes()));
    let output = String::from_utf8(stockfish.wait_with_output().unwrap().stdout).unwrap();
    writer.join().unwrap().unwrap();

    let mut answers = output.lines().filter_map(|line| line.strip_prefix("Nodes searched: "));
    assert_eq!(expected.len(), cases.len().div_ceil(stride) * depths.len());
    for (fen, depth, nodes) in expected {
        assert_eq!(answers.next(), Some(&*nodes.to_string()), "{fen} at depth {depth}");
    }
}

#[test]
#[ignore = "needs stockfish"]
fn stockfish_agrees_with_every_position_to_depth_4() {
    check_against_stockfish(1, &[1, 2, 3, 4]);
}

#[test]
#[ignore = "needs stockfish"]
fn stockfish_agrees_with_a_sample_at_depth_5() {
    check_against_stockfish(25, &[5]);
}

#[test]
#[ignore = "needs stockfish"]
fn stockfish_agrees_with_a_sample_at_depth_6() {
    check_against_stockfish(230, &[6]);
}
