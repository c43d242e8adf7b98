//! Figures that say what happened, wherever a match is shown.

use serde_json::json;

use super::QUICK;
use crate::{support::Home, web::http::get};

const RANDOM: &str = "--engine cmd=builtin name=random depth=2 option.Search=Random option.Hash=0";

#[test]
fn a_lopsided_interval_is_shown_by_its_ends() {
    let home = Home::new();
    let bare = home.run("stats 0,0,1,1,4 --json").json();
    let ends = ["elo_low", "elo_high"].map(|key| bare[key].as_f64().unwrap());
    assert!((ends[0] - 166.0).abs() < 1.0 && (ends[1] - 1200.0).abs() < 1.0, "{ends:?}");
    home.run("stats 0,0,1,1,4").prints("Elo interval: from 165.").prints("to 1199.83 (95 %)");

    let line = "match --engine cmd=builtin depth=3 option.Hash=0";
    let report = home.run(&format!("{line} {QUICK} --rounds 6 --seed 1 --json")).exits(0).json();
    let [low, high] = ["elo_low", "elo_high"].map(|key| report[key].as_f64().unwrap());
    assert!(high - report["elo"].as_f64().unwrap() > 1.5 * (report["elo"].as_f64().unwrap() - low));
    let (_server, url) = home.serve("");
    for path in ["/", "/runs/1"] {
        let page = get(&format!("{url}{path}")).body;
        assert!(page.contains(&format!("{low:+.1} to {high:+.1}")), "{page}");
    }
}

#[test]
fn a_tournament_counts_all_its_games_and_names_whose_elo_it_shows() {
    let home = Home::new();
    let deeper = "--engine cmd=builtin name=deeper depth=2 option.Hash=0";
    let line =
        format!("match {RANDOM} {QUICK} {deeper} --rounds 5 --seed 1 --markdown a.md --json");
    let report = home.run(&line).exits(0).json();
    assert_eq!((&report["total_games"], &report["games"]), (&json!(30), &json!(20)));
    let (_server, url) = home.serve("");
    for text in [home.read("a.md"), get(&url).body] {
        assert!(text.contains("deeper leads with +") && text.contains(" 30 games"), "{text}");
    }
    let page = get(&format!("{url}/runs/1")).body;
    assert!(page.contains("Elo of random") && page.contains("<b>30</b>"), "{page}");
}

#[test]
fn a_title_has_every_limit_that_differs() {
    let home = Home::new();
    let title = |first: &str| {
        let line = format!(
            "match --engine cmd=builtin name=a {first} {RANDOM} --rounds 1 --maxmoves 1 --json"
        );
        home.run(&line).exits(0).json()["title"].clone()
    };
    assert_eq!(title("depth=3"), "a vs random (3 plies vs 2 plies)");
    assert_eq!(title("depth=2"), "a vs random (2 plies)");
}
