//! `suite`

use serde_json::json;

use crate::support::{Home, KIWIPETE, public_data};

#[test]
fn the_bundled_suite_passes() {
    let report = Home::new().run("suite --depth 3 --json").exits(0).json();
    let positions = report["positions"].as_u64().unwrap();
    assert!(positions >= 6600);
    assert_eq!(report["checks"], 3 * positions);
}

#[test]
fn a_wrong_count_is_named_with_its_file_and_line() {
    let home = Home::new();
    home.write("good.csv", format!("{KIWIPETE},48,2039\n"));
    home.write("my suite.epd", format!("# two\n\n{KIWIPETE} ;D1 48 ;D3 97863 ;D9 5\n"));
    let line = "suite good.csv 'my suite.epd' --depth 3";
    home.run(line).exits(1).prints(&format!("my suite.epd:3: {KIWIPETE}")).prints("1 deeper");
    let report = home.run(&format!("{line} --verify --json")).exits(1).json();
    assert_eq!((&report["positions"], &report["checks"]), (&json!(2), &json!(4)));
    let failure = &report["failures"][0];
    assert_eq!(
        [&failure["fen"], &failure["expected"], &failure["found"]],
        [KIWIPETE, "97863", "97862"]
    );
}

#[test]
fn a_suite_that_is_broken_or_has_nothing_to_check_is_bad_input() {
    let home = Home::new();
    home.write("empty.epd", "# nothing\n");
    home.write("deep.epd", format!("{KIWIPETE} ;D5 193690690\n"));
    home.write("broken.epd", format!("{KIWIPETE} ;D1 48\n8/8/8 w - - ;D1 3\n"));
    home.run("suite empty.epd").exits(2).notes("empty.epd: it has no counts");
    home.run("suite deep.epd --depth 4").exits(2).notes("deep.epd: it has no counts");
    home.run("suite broken.epd").exits(2).notes("broken.epd: line 2: bad FEN");
    home.run("suite missing.epd").exits(2).notes("missing.epd");
    home.run("suite --depth 0").exits(2).notes("no count at depth 0");
}

#[test]
#[ignore = "needs the public data"]
fn the_suites_of_the_public_data_pass() {
    let home = Home::new();
    for (file, positions) in
        [("perft.json", 6752), ("standard.epd", 127), ("fischer.epd", 960), ("comma.txt", 200)]
    {
        let report =
            home.run(&format!("suite '{}' --depth 4 --json", public_data(file))).exits(0).json();
        assert_eq!(report["positions"], positions, "{file}");
    }
    let changed = std::fs::read_to_string(public_data("perft.json")).unwrap();
    home.write("changed.json", changed.replacen("\"29183\"", "\"29184\"", 1));
    home.run("suite changed.json --depth 3").exits(1).prints("changed.json:3: r1bq1bnr/pppk1p2/");
}
