//! Debian's engines, on books as people download them.

use std::process::Command;

use serde_json::json;

use super::{games, lines};
use crate::support::{Home, public_data};

fn assert_pgn_extract_reads(home: &Home, file: &str) {
    let checked =
        Command::new("/usr/games/pgn-extract").arg("-s").arg(home.path(file)).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&checked.stderr), "");
    assert_eq!(
        String::from_utf8_lossy(&checked.stdout).matches("[Event ").count(),
        games(&home.read(file)).len()
    );
}

#[test]
#[ignore = "needs stockfish and pgn-extract"]
fn stockfish_plays_the_same_games_again() {
    let home = Home::new();
    let engines = "--engine cmd=/usr/games/stockfish nodes=300 --engine cmd=builtin nodes=300";
    home.run(&format!("match {engines} --rounds 3 --pgnout file=a.pgn pv=true timeleft=true"))
        .exits(0);
    home.run("rerun 1").exits(0);
    assert_eq!(lines(&home.read("a.pgn")), lines(&home.run("export 2").stdout));
    assert_pgn_extract_reads(&home, "a.pgn");
}

#[test]
#[ignore = "needs the public data, Debian's engines and pgn-extract"]
fn public_data_books_serve_debians_engines() {
    let home = Home::new();
    let (_server, url) = home.serve("");
    let _workers = [(); 2].map(|()| home.worker(&url, "--allow-external"));
    for (first, second, book, options) in [
        ("stockfish", "ethereal-chess", "UHO_4060_v2.epd.zip", format!("--coordinator {url}")),
        ("glaurung", "toga2", "8moves_v3.pgn.zip", String::new()),
        ("toga2", "stockfish", "2moves_v1.epd.zip", String::new()),
        ("ethereal-chess", "glaurung", "8mvs_big_+80_+109.epd.zip", String::new()),
        ("stockfish", "stockfish", "3moves_FRC.epd.zip", "--chess960".into()),
    ] {
        let engines = format!(
            "--engine cmd=/usr/games/{first} --engine cmd=/usr/games/{second} --each depth=3"
        );
        let book = format!("--openings 'file={}'", public_data(book));
        let line = format!(
            "match {engines} {book} --rounds 2 --seed 1 --pgnout file=a.pgn --json {options}"
        );
        let report = home.run(&line).exits(0).json();
        assert_eq!((&report["games"], &report["faults"]), (&json!(4), &json!([])), "{line}");
    }
    assert_pgn_extract_reads(&home, "a.pgn");
}
