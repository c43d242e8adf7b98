//! Polyglot books, which the `polyglot` program makes.

use std::{collections::BTreeSet, fs, process::Command};

use plyfleet_engine::pgn::Reader;

use crate::support::Home;

/// They have castling, en passant and an underpromotion.
const LINES: [&str; 3] = [
    "e4 e5 Nf3 Nc6 Bc4 Bc5 O-O Nf6 d3 O-O",
    "e4 Nf6 e5 d5 exd6 e6 dxc7 Be7 cxb8=N O-O",
    "d4 d5 Nc3 Nc6 Bf4 Bf5 Qd2 Qd7 O-O-O O-O-O",
];

/// The first ten moves of each game of a run.
fn beginnings(home: &Home, run: u32) -> BTreeSet<String> {
    let pgn = home.run(&format!("export {run}")).exits(0).stdout;
    let beginning = |game: plyfleet_engine::pgn::PgnGame| {
        let mut board = *game.main_line().start();
        let san = |mv| (board.san(mv), board.play_unchecked(mv)).0;
        Vec::from_iter(game.main_line().moves().take(10).map(san)).join(" ")
    };
    Reader::new(pgn.as_bytes()).map(|game| beginning(game.unwrap())).collect()
}

#[test]
#[ignore = "needs polyglot"]
fn a_book_gives_openings_and_an_engines_own_moves() {
    let home = Home::new();
    home.write(
        "games.pgn",
        LINES.map(|line| format!("[Result \"1/2-1/2\"]\n\n{line} 1/2-1/2\n\n")).concat(),
    );
    let mut make = Command::new("polyglot");
    make.args("make-book -pgn games.pgn -bin book -min-game 1".split(' '))
        .current_dir(home.path(""));
    home.spawn(&mut make).wait().exits(0);
    let play = |more: &str| {
        home.run(&format!(
            "match --engine cmd=builtin --engine cmd=builtin --seed 1 {more} --each depth=1"
        ))
    };
    play("--openings file=book --rounds 3 --maxmoves 1").exits(0);
    assert_eq!(beginnings(&home, 1), LINES.map(String::from).into());

    home.write("start.epd", "startpos");
    play("--openings file=start.epd --rounds 30 --maxmoves 6 --each book=book").exits(0);
    assert_eq!(beginnings(&home, 2), LINES.map(String::from).into());
    play(
        "--openings file=start.epd --rounds 1 --games 1 --maxmoves 6 --each book=book bookdepth=2",
    )
    .exits(0);
    assert_eq!(home.run("export 3").stdout.matches("{book}").count(), 4);

    let bytes = fs::read(home.path("book")).unwrap();
    home.write("torn", &bytes[..bytes.len() - 5]);
    home.write("unsorted", [&bytes[bytes.len() - 16..], &bytes[..]].concat());
    for key in ["--openings file", "--each book"] {
        play(&format!("{key}=torn")).exits(2).notes("Polyglot book is cut short");
        play(&format!("{key}=unsorted")).exits(2).notes("entry 2 has a lower key");
    }
}
