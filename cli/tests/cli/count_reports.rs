//! The figures of perft runs and suites: each count shown was made, and each left out is named.

use serde_json::{Value, json};

use crate::{
    diagnosis::engine,
    support::{Home, KIWIPETE, wait_for},
};

/// Five king moves, a pawn push and an en passant capture. Each leaves Black three moves.
const EN_PASSANT: &str = "7k/8/8/1Pp5/8/8/8/4K3 w - c6 ;D1 7 ;D2 22\n";
const START: &str = "startpos ;D1 20 ;D2 400\n";

fn fields<const N: usize>(report: &Value, names: [&str; N]) -> Value {
    names.iter().map(|&name| report[name].clone()).collect()
}

/// Asserts that the terminal, JUnit, Markdown and the page of run 1 all say `text`, and that its
/// headline is `headline`.
fn every_form_says(home: &Home, text: &str, headline: &str) {
    home.run("show 1 --junit run.xml --markdown run.md").exits(0).prints(text);
    home.run("report site").exits(0);
    for file in ["run.xml", "run.md", "site/run-1.html"] {
        assert!(home.read(file).contains(text), "{file}: {}", home.read(file));
    }
    assert!(home.read("run.xml").contains("<skipped"));
    assert!(home.read("run.md").contains(&format!("` {headline} `")), "{}", home.read("run.md"));
}

#[test]
fn a_perfts_nodes_are_the_engines_own_count() {
    let home = Home::new();
    let line = format!("perft 2 --fen '{KIWIPETE}' {} --expect 2000", engine("none", "go"));
    let report = home.run(&format!("{line} --each-depth --json")).exits(1).json();
    assert_eq!(
        fields(&report, ["nodes", "expected", "depths"]),
        json!(["2039", "2000", [{"depth": 1, "nodes": "48"}, {"depth": 2, "nodes": "2039"}]])
    );
    home.run(&line).exits(1).prints("Nodes searched: 2039").prints("the expected count is wrong");

    // Kiwipete has one en passant capture at depth 2.
    let line = format!("perft 2 --fen '{KIWIPETE}' {}", engine("no-en-passant", "go"));
    assert_eq!(home.run(&format!("{line} --json --markdown run.md")).json()["nodes"], "2038");
    assert!(home.read("run.md").contains("2,038 nodes, 2,039 expected, missing: en passant"));
    home.run(&format!("{line} --expect 2038")).exits(1).prints("the expected count is wrong too");
}

#[test]
fn a_perft_that_ends_at_a_fault_names_the_depths_without_a_count() {
    let home = Home::new();
    let line = format!("perft 4 --fen '{KIWIPETE}' {} --json", engine("no-en-passant", "go"));
    let report = home.run(&line).exits(1).json();
    assert_eq!(fields(&report, ["nodes", "counted_depth"]), json!([null, 2]));
    every_form_says(
        &home,
        "No count for depths 3 to 4",
        "2,038 nodes at depth 2, 2,039 expected, missing: en passant, no count for depths 3 to 4",
    );

    let line = format!("perft 1 --fen '{KIWIPETE}' {} --json", engine("crash", "go"));
    let report = home.run(&line).exits(1).json();
    assert_eq!(fields(&report, ["nodes", "counted_depth"]), json!([null, 0]));
}

#[test]
fn a_suite_checks_the_whole_depth_of_its_first_fault() {
    let home = Home::new();
    home.write("s.epd", EN_PASSANT.repeat(40) + &START.repeat(160));
    let suite = |depth| {
        let line = format!("suite s.epd --depth {depth} {} --json", engine("no-en-passant", "go"));
        let report = home.run(&line).exits(1).json();
        fields(&report, ["failed_checks", "checks", "unchecked", "reached_depth"])
    };
    assert_eq!(suite(2), json!([40, 200, 200, 1]));
    assert_eq!(suite(1), json!([40, 200, 0, 1]));
    every_form_says(
        &home,
        "200 counts unchecked: the run got as far as depth 1 of 2",
        "40 of 200 counts differ to depth 1, 200 counts unchecked",
    );
}

#[test]
fn a_limit_on_failures_ends_a_suite_at_the_same_count_on_any_number_of_threads() {
    let home = Home::new();
    let wrong_count = "startpos ;D1 21\n";
    for (bug, failing, expected) in [
        ("no-en-passant", EN_PASSANT, json!([100, 200, 100])),
        ("none", wrong_count, json!([100, 200, 100])),
        ("crash", EN_PASSANT, json!([10, 20, 280])),
    ] {
        home.write("s.epd", format!("{START}{failing}").repeat(150));
        for threads in [1, 3] {
            let line = format!("suite s.epd --depth 1 --threads {threads} {}", engine(bug, "go"));
            let report = home.run(&format!("{line} --json")).exits(1).json();
            let figures = fields(&report, ["failed_checks", "checks", "unchecked"]);
            assert_eq!(figures, expected, "{bug} on {threads}");
        }
    }
}

#[test]
fn a_suite_that_passes_names_the_counts_that_it_skipped() {
    let home = Home::new();
    let chess960 = "4k3/8/8/8/8/8/8/5K1R w H - ;D1 14 ;D2 63\n";
    home.write("s.epd", format!("startpos ;D0 1 ;D1 20 ;D2 400 ;D3 8902\n{chess960}"));
    let line = format!("suite s.epd --depth 2 {} --json", engine("none", "go"));
    let report = home.run(&line).exits(0).json();
    let names = ["checks", "unchecked", "skipped", "depth_0_counts", "deeper_counts"];
    assert_eq!(fields(&report, names), json!([2, 0, 1, 1, 1]));
    every_form_says(
        &home,
        "1 Chess960 position skipped: the engine has no UCI_Chess960",
        "0 of 2 counts differ, 1 Chess960 position skipped, 1 count of depth 0 skipped, \
         1 deeper count left out",
    );
}

#[test]
fn a_run_that_is_stopped_says_what_it_has_not_counted() {
    let endless = "startpos ;D12 62854969236701747\n";
    let engine = engine("none", "go");
    for (line, (field, value), text, headline) in [
        (
            format!("suite s.epd --depth 12 {engine}"),
            ("checks", json!(2)),
            "1 count unchecked: the run got as far as depth 2 of 12",
            "0 of 2 counts differ to depth 2, 1 count unchecked",
        ),
        (
            "suite s.epd --depth 12 --hash 0".into(),
            ("unchecked", json!(3)),
            "3 counts unchecked: the run did not get that far",
            "0 of 0 counts differ, 3 counts unchecked",
        ),
        (
            "perft 9 --hash 0".into(),
            ("depth", json!(9)),
            "No count for depth 9",
            "no count for depth 9",
        ),
    ] {
        let home = Home::new();
        home.write("s.epd", format!("{endless}{START}"));
        let running = home.start(&format!("{line} --threads 1"));
        wait_for("the first results", || {
            let shown: Value = home.run("show 1 --json").stdout.parse().ok()?;
            (shown[field] == value).then_some(())
        });
        home.run("cancel 1").exits(0);
        running.wait().exits(3).prints(text);
        every_form_says(&home, text, headline);
    }
}
