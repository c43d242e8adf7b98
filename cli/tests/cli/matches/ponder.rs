//! Pondering, and clocks in stages.

use serde_json::Value;

use crate::support::Home;

/// A game of six moves each against an engine that does not ponder.
fn play(home: &Home, name: &str) -> Value {
    let engines = format!(
        "--engine cmd=./{name} ponder timeout=2 --engine cmd=builtin --each tc=1000 depth=4"
    );
    home.run(&format!(
        "match {engines} --rounds 1 --games 1 --maxmoves 6 --threads 2 --seed 1 --json"
    ))
    .exits(0)
    .json()
}

#[test]
fn a_guess_ends_in_ponderhit_or_stop_and_the_hits_are_counted() {
    let home = Home::new();
    home.filtered_engine("sound", "*) echo \"$line\" >>log;;", "");
    let report = play(&home, "sound");
    let (log, engine) = (home.read("log"), &report["engines"][0]);
    let count = |start: &str| log.lines().filter(|line| line.starts_with(start)).count();
    assert_eq!(count("go ponder "), count("ponderhit") + count("stop"));
    assert_eq!(
        (&engine["ponder_hits"], &engine["ponder_guesses"]),
        (&count("ponderhit").into(), &5.into())
    );
    assert!(count("ponderhit") > 0 && report["terminations"]["move_limit"] == 1, "{log}");
    home.run("show 1").prints("Ponder hits of sound: ");

    let two = "match --engine cmd=builtin --engine cmd=builtin --rounds 1 --each";
    home.run(&format!("{two} tc=1 ponder --threads 1"))
        .exits(2)
        .notes("with pondering a game takes 2 cores");
    home.run(&format!("{two} depth=1 option.Ponder=true")).notes("only the key `ponder`");
}

#[test]
fn an_engine_that_ponders_wrongly_makes_no_stale_move() {
    let home = Home::new();
    home.filtered_engine("hasty", "'go ponder'*) echo 'bestmove a1a1' >&3; continue;;", "");
    // The opponent takes long enough for that line to arrive.
    home.filtered_engine("slow", "go*) sleep 0.2;;", "");
    let engines = "--engine cmd=./hasty ponder --engine cmd=./slow --each tc=1000 depth=4";
    let report = home
        .run(&format!(
            "match {engines} --rounds 1 --games 1 --maxmoves 4 --threads 2 --seed 1 --json"
        ))
        .exits(0)
        .json();
    assert_eq!(
        [
            &report["warnings"]["hasty"]["bestmove_before_ponderhit"],
            &report["terminations"]["move_limit"]
        ],
        [3, 1]
    );

    home.filtered_engine("wrong", "'go ponder'*) kill 0;;", "s/ponder ....$/ponder a1a1/");
    let report = play(&home, "wrong");
    assert_eq!(
        [
            &report["warnings"]["wrong"]["illegal_ponder_move"],
            &report["terminations"]["move_limit"]
        ],
        [6, 1]
    );

    home.filtered_engine("deaf", "stop) continue;;", "");
    let engines = "--engine cmd=./deaf ponder timeout=1 --engine cmd=builtin option.Search=Random --each tc=1000 depth=4";
    let report = home
        .run(&format!("match {engines} --rounds 1 --games 1 --threads 2 --seed 1 --json"))
        .json();
    assert_eq!(report["faults"][0]["detail"], "no bestmove after `stop` within 1 s");
}

#[test]
fn each_stage_of_a_clock_has_its_own_moves_time_and_increment() {
    let home = Home::new();
    home.filtered_engine("logged", "go*) echo \"$line\" >>log;;", "");
    let engines =
        "--engine cmd=./logged --engine cmd=builtin --each depth=1 tc=2/1000+100,1/5000,20000+300";
    home.run(&format!("match {engines} --rounds 1 --games 1 --maxmoves 5")).exits(0);
    let figures = |line: &str| {
        let after = |name| {
            line.split(' ')
                .skip_while(|&word| word != name)
                .nth(1)
                .map_or(0, |it| it.parse::<u64>().unwrap())
        };
        (after("wtime").div_ceil(100_000) * 100, after("winc") / 1000, after("movestogo"))
    };
    let sent = Vec::from_iter(home.read("log").lines().map(figures));
    assert_eq!(
        sent,
        [(1100, 100, 2), (1200, 100, 1), (6300, 0, 1), (26_300, 300, 0), (26_600, 300, 0)]
    );
    home.run("export 1").prints("[TimeControl \"2/1000+100:1/5000:20000+300\"]");
}

#[test]
fn an_engine_that_writes_much_while_it_ponders_is_not_held_up() {
    let home = Home::new();
    let flood = "yes 'info currmove a1a1' | head -n 20000 >&3; : >written";
    home.filtered_engine("wordy", &format!("'go ponder'*) {flood};;"), "");
    home.filtered_engine("patient", "go*) until [ -e written ]; do sleep 0.05; done;;", "");
    let engines = "--engine cmd=./wordy ponder --engine cmd=./patient --each tc=60 depth=4";
    home.write("book", "startpos");
    let line = format!(
        "match {engines} --openings file=book --rounds 1 --games 1 --maxmoves 2 --threads 2 --json"
    );
    assert_eq!(home.run(&line).exits(0).json()["terminations"]["move_limit"], 1);
}
