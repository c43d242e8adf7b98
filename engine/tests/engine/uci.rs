//! The UCI loop, driven by scripts and line by line.

use std::io::{self, BufRead, BufReader, Write};

use plyfleet_engine::{Board, uci};

use crate::support::mutations;

fn run(script: impl AsRef<[u8]>) -> String {
    let mut output = Vec::new();
    uci::run(script.as_ref(), &mut output).unwrap();
    String::from_utf8(output).unwrap()
}

fn best_moves(output: &str) -> Vec<&str> {
    output.lines().filter_map(|line| line.strip_prefix("bestmove ")?.split(' ').next()).collect()
}

/// The last `info` line without its speed and time.
fn last_result(output: &str) -> String {
    let line = output.lines().rfind(|line| line.starts_with("info depth")).unwrap();
    format!("{} {}", line.split_once(" nps").unwrap().0, line.split_once(" pv").unwrap().1)
}

#[test]
fn a_search_without_end_answers_isready_and_waits_to_be_released() {
    for (go, release) in
        [("go infinite", "stop"), ("go ponder movetime 1", "ponderhit"), ("go depth 99", "quit")]
    {
        let (input, mut commands) = io::pipe().unwrap();
        let (answers, output) = io::pipe().unwrap();
        let engine = std::thread::spawn(|| uci::run(BufReader::new(input), output));
        let mut answers = BufReader::new(answers).lines().map(Result::unwrap);
        writeln!(commands, "{go}").unwrap();
        answers.find(|line| line.starts_with("info depth 5")).unwrap();
        writeln!(commands, "setoption name Hash value 1\nisready").unwrap();
        assert_eq!(answers.find(|line| !line.starts_with("info")).unwrap(), "readyok");
        writeln!(commands, "{release}").unwrap();
        let answer = answers.find(|line| !line.starts_with("info")).unwrap();
        Board::start().parse_uci(best_moves(&answer)[0]).unwrap();
        drop(commands);
        engine.join().unwrap().unwrap();
    }
}

#[test]
fn every_go_gets_one_move() {
    let limits = [
        "",
        "infinite",
        "ponder",
        "depth 0",
        "nodes 0",
        "movetime 0",
        "mate 1",
        "depth x",
        "dept 3",
        "wtime -5 btime 0",
        "btime 40",
        "wtime 1 winc 99999999999999999999999 movestogo 0",
        "depth 1 searchmoves e2e5",
    ];
    for limit in limits {
        let output = run(format!("go {limit}"));
        let [answer] = best_moves(&output)[..] else { panic!("{limit}: {output}") };
        Board::start().parse_uci(answer).unwrap();
    }
    assert_eq!(
        best_moves(&run(
            "go searchmoves a2a3 depth 3\nposition startpos moves f3 e5 g4 Qh4\ngo depth 1"
        )),
        ["a2a3", "0000"]
    );
}

#[test]
fn a_new_game_forgets_the_last() {
    let fresh = last_result(&run("go nodes 3000"));
    assert_eq!(last_result(&run("go nodes 9000\nucinewgame\ngo nodes 3000")), fresh);
    assert_ne!(last_result(&run("go nodes 9000\ngo nodes 3000")), fresh);
}

#[test]
fn every_option_that_should_change_the_search_does() {
    let search = "position startpos moves e4 c5 Nf3 d6 d4 cxd4 Nxd4 Nf6 Nc3 a6 Be3 e5\ngo depth 8";
    let usual = last_result(&run(search));
    let declarations = run("uci");
    assert!(declarations.starts_with("id name plyfleet") && declarations.ends_with("uciok\n"));
    for line in declarations.lines().filter_map(|line| line.strip_prefix("option name ")) {
        let (name, kind) = line.split_once(" type ").unwrap();
        let value = match (name, kind) {
            ("Threads" | "Move Overhead" | "Seed", _) | (_, "check default false") => continue,
            ("Hash", _) => "0",
            (_, "check default true") => "false",
            _ => kind.rsplit(' ').next().unwrap(),
        };
        let output = run(format!("setoption name {} value {value}\n{search}", name.to_lowercase()));
        assert!(last_result(&output) != usual && !output.contains("error"), "{name}");
    }
}

#[test]
fn the_book_is_used_only_when_asked_for() {
    let search = "position startpos moves e4 c6 d4 d5 e5 Bf5 Nf3 e6 Be2\ngo depth 2";
    let output = run(format!("setoption name OwnBook value true\n{search}"));
    assert!(best_moves(&output) == ["c6c5"] && !output.contains("depth 2"));
    assert!(run(search).contains("depth 2"));
}

#[test]
fn go_perft_divides_in_the_notation_of_the_variant() {
    let perft =
        "position fen r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq -\ngo perft 3";
    let (standard, chess960) =
        (run(perft), run(format!("setoption name UCI_Chess960 value true\n{perft}")));
    assert!(standard.contains("e1g1: 2059\n") && standard.contains("\n\nNodes searched: 97862\n"));
    assert!(chess960.contains("e1h1: 2059\n") && !chess960.contains("e1g1"));
    assert!(run("go perft 20\nstop").starts_with("info string error"));
}

#[test]
fn bad_commands_are_named_and_the_loop_goes_on() {
    for (command, complaint) in [
        (&b"setoption name Hsah value 16"[..], "no option \"Hsah\""),
        (b"setoption name Hash value -1", "from 0 to 65536"),
        (b"setoption name LMR value maybe", "false or true"),
        (b"position startpos moves e2e5\ngo depth 1", "bestmove 0000"),
        (b"\xff\xfe", "unknown command"),
        (&vec![b'x'; 2 << 20], "limit of 1 MiB"),
    ] {
        let output = run([command, b"\r\nisready\r\n"].concat());
        assert!(output.contains(complaint) && output.contains("readyok"), "{output}");
    }
    for script in mutations(
        "setoption name Hash value 1\nposition startpos moves e2e4\ngo wtime 10 depth 2",
        60,
    ) {
        assert!(run(script + "\nstop\nisready").contains("readyok"));
    }
}

#[test]
fn a_closed_output_ends_the_search() {
    let full: &mut [u8] = &mut [];
    assert!(uci::run(&b"go depth 99\n"[..], full).is_err());
}
