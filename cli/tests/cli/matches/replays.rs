//! Games that repeat earlier ones, between real engines that always play an opening the same way.

use plyfleet_suites::book::Book;
use serde_json::{Value, json};

use super::{QUICK, games};
use crate::support::Home;

const DEEPER: &str = "--engine cmd=builtin name=deeper depth=2 option.Hash=0";

fn home_with_openings(count: usize) -> Home {
    let (home, book) = (Home::new(), Book::bundled());
    let line = |place| format!("{}\n", book.opening(place).unwrap().board);
    home.write("book.epd", (0..count).map(line).collect::<String>());
    home
}

fn estimates(report: &Value) -> [&Value; 4] {
    ["evidence", "elo", "elo_error", "los"].map(|key| &report[key])
}

#[test]
fn a_small_book_decides_no_test() {
    let home = home_with_openings(6);
    let line = format!("match {QUICK} {DEEPER} --openings file=book.epd --json");
    let once = home.run(&format!("{line} --rounds 6")).exits(0).json();
    assert_eq!((&once["notices"], &once["evidence"]), (&json!({}), &once["pentanomial"]));

    let test = home.run(&format!("{line} --sprt elo0=0 elo1=5")).exits(3);
    let test = test.notes("may need 20931").notes("the estimates rest on 12 games").json();
    assert_eq!((&test["status"], estimates(&test)), (&json!("undecided"), estimates(&once)));
    assert!(test["cause"].as_str().unwrap().contains("a larger book or a clock"), "{test}");
    assert_eq!(test["games"].as_u64().unwrap() - test["repeated_games"].as_u64().unwrap(), 12);
    let evidence: Vec<_> =
        test["evidence"].as_array().unwrap().iter().map(Value::to_string).collect();
    let bare = home.run(&format!("stats {} --sprt --json", evidence.join(","))).json();
    assert_eq!(test["sprt"], bare["sprt"]);

    let four = home.run(&format!("{line} --rounds 6 --games 4")).exits(0).json();
    let singles = json!([once["losses"], once["draws"], once["wins"]]);
    assert_eq!((&four["repeated_games"], &four["evidence"]), (&json!(12), &singles));
}

#[test]
fn a_resumed_match_plays_and_stores_its_replays_without_counting_them() {
    let home = home_with_openings(3);
    let line = format!("match {QUICK} {DEEPER} --openings file=book.epd --rounds 3 --json");
    let once = home.run(&line).exits(0).json();
    let thrice = home.run("resume 1 --rounds 9 --json").exits(0).notes("was used up").json();
    assert_eq!((&thrice["games"], &thrice["repeated_games"]), (&json!(18), &json!(12)));
    assert_eq!(estimates(&thrice), estimates(&once));
    assert_eq!(games(&home.run("export 1").stdout).len(), 18);
    home.run("show 1").prints("Warning: 12 of 18 games replayed").prints("Evidence: [");
}

#[test]
fn timed_games_tunes_and_the_drop_in_form_count_replays_with_a_warning() {
    let home = home_with_openings(1);
    let options = "--openings file=book.epd --rounds 3 --maxmoves 2";
    let timed = home.run(&format!("match {QUICK} {DEEPER} --each tc=600 {options} --json"));
    let timed = timed.exits(0).notes("timed games all count").json();
    assert_eq!(
        (&timed["repeated_games"], &timed["evidence"]),
        (&json!(4), &json!([0, 0, 3, 0, 0]))
    );

    home.write("params.txt", "Hash, int, 1, 1, 2, 0.1, 0.002\n");
    let tune = home
        .run(&format!("tune --engine cmd=builtin depth=1 --params params.txt {options} --json"));
    assert_eq!(tune.exits(0).notes("a tune counts them all").json()["pairs"], 3);

    let engines = format!("{} {}", &QUICK[1..], &DEEPER[1..]);
    home.run(&format!(
        "{engines} -openings file=book.epd format=epd -rounds 3 -repeat -maxmoves 2"
    ))
    .exits(0)
    .prints("Ptnml(0-2): [0, 0, 3, 0, 0]")
    .notes("the drop-in form counts them all");
}

#[test]
fn an_engine_against_itself_gets_a_notice_and_plays_on() {
    let ran = Home::new().run(&format!("match {QUICK} {QUICK} --rounds 5 --maxmoves 9 --json"));
    assert_eq!(ran.exits(0).notes("so they may not differ").json()["games"], 10);
}
