//! The dashboard as it is used: in a browser.

use serde_json::json;

use super::{
    NASTY,
    chromium::{Chromium, END, ENTER, LEFT, RIGHT},
    nasty_match,
};
use crate::{diagnosis::GENERATOR, support::Home};

#[test]
#[ignore = "needs Chromium"]
fn a_match_is_watched_to_its_verdict_and_a_game_stepped_through() {
    let home = Home::new();
    let (_server, url) = home.serve("");
    let engines =
        "--engine depth=2 --engine option.Search=Random depth=1 --each cmd=builtin option.Hash=0";
    home.run(&format!(
        "match {engines} --sprt elo0=0 elo1=30 --seed 1 --detach --coordinator {url}"
    ))
    .exits(0);
    let browser = Chromium::start(&home);
    browser.open(&url);
    browser.click("#active a");
    browser.wait_for_text("#state", "queued");
    browser.evaluate("window.isSamePage = true", "");

    let _worker = home.worker(&url, "");
    browser.wait_for_text("#state", "passed");
    assert!(browser.text(".tiles").contains("H1 was accepted"));
    assert_eq!(browser.evaluate("window.isSamePage", ""), true);
    assert!(
        browser.evaluate("document.querySelector(it).points.length", "polyline").as_u64() > Some(5)
    );

    home.run(&format!("export 1 --coordinator {url} --output games.pgn")).exits(0);
    let game = home.run("pgn games.pgn --json").json()["games"][0].take();
    let start = game["tags"]["FEN"].as_str().unwrap();
    let after = |plies: usize| {
        let moves = game["moves"].as_array().unwrap()[..plies].iter();
        let moves: Vec<_> = moves.map(|mv| mv.as_str().unwrap()).collect();
        let board =
            home.run(&format!("board --fen '{start}' --moves '{}' --json", moves.join(" ")));
        board.json()["fen"].as_str().unwrap().to_owned()
    };
    browser.click("a[href*='/game?']");
    browser.wait_for_text("pre", start);
    browser.type_into("body", &[RIGHT, RIGHT, RIGHT, LEFT].concat());
    browser.wait_for_text("pre", &after(2));
    browser.click(".moves a:nth-child(5)");
    browser.wait_for_text("pre", &after(5));
    browser.type_into("body", END);
    browser.wait_for_text("pre", game["fen"].as_str().unwrap());
    browser.assert_quiet_console();
}

#[test]
#[ignore = "needs Chromium"]
fn runs_are_filtered_a_failure_opened_and_a_run_cancelled() {
    let home = Home::new();
    home.write("two.epd", "8/P6k/8/8/8/8/8/K7 w - - ;D1 7\n8/1P5k/8/8/8/8/8/K7 w - - ;D1 7\n");
    home.run(&format!("suite two.epd --engine 'cmd={}' 'args=underpromotion go'", *GENERATOR))
        .exits(1);
    home.run(&format!("{} --junit junit.xml", nasty_match())).exits(0);
    let (_server, url) = home.serve("");
    home.run(&format!("perft 9 --detach --coordinator {url}")).exits(0);
    let browser = Chromium::start(&home);
    let listed =
        || browser.evaluate("[...document.querySelectorAll(it)].map(row => row.id)", ".runs li");

    browser.open(&url);
    assert_eq!(listed(), json!(["run-3", "run-2", "run-1"]));
    browser.type_into("[name=search]", &format!("key={NASTY}{ENTER}"));
    browser.wait_for_text("h2", "All runs");
    assert_eq!(listed(), json!(["run-2"]));
    assert!(browser.text("#run-2 a").starts_with(NASTY));
    let title = "new DOMParser().parseFromString(it, 'text/xml').querySelector('testcase').getAttribute('name')";
    assert_eq!(browser.evaluate(title, &home.read("junit.xml")), browser.text("#run-2 a"));

    browser.open(&url);
    browser.type_into("[name=status]", "failed");
    browser.click("#search button");
    browser.wait_for_text("h2", "All runs");
    assert_eq!(listed(), json!(["run-1"]));
    browser.click("#run-1 a");
    browser.wait_for_text("summary", "missing: underpromotion");
    assert_eq!(browser.text(".arrow"), "");
    browser.click("summary");
    assert_eq!(browser.text(".arrow"), "missing a7a8b");

    browser.open(&format!("{url}/runs/3"));
    assert_eq!(browser.text("#cancel"), "");
    browser.click(".account");
    browser.wait_for_text("h1", "Log in");
    browser.type_into("[name=token]", &(home.token(&url, "mine", "submit") + ENTER));
    browser.wait_for_text("#cancel", "Cancel");
    assert!(!browser.text("#cancel button").contains("Yes"));
    browser.click("#cancel summary");
    browser.click("#cancel button");
    browser.wait_for_text("#state", "cancelled");
    home.run(&format!("watch 3 --coordinator {url}")).exits(3);
    browser.assert_quiet_console();
}

#[cfg(unix)]
#[test]
#[ignore = "needs Chromium, git and make"]
fn a_history_marks_its_regression_served_and_as_files() {
    use super::{http::get, pages::linked_files};
    use crate::revisions::{Engine, Play};

    let home = Home::new();
    let engine = Engine::create(&home, Play::Strong);
    let commits = [(Play::Strong, 0), (Play::Strong, 0), (Play::Random, 1)].map(|(play, exit)| {
        let commit = engine.commit(play, NASTY);
        let night = "--stage perft,stc --rounds 12 --each nodes=60 --seed 1 --junit junit.xml";
        home.run(&format!("test --series '../{NASTY}' {night}")).exits(exit);
        commit
    });
    assert!(home.read("junit.xml").contains(r#"<testcase name="stc""#));
    home.run("report site").exits(0);
    assert_eq!(linked_files(&home).iter().filter(|name| name.starts_with("series-")).count(), 3);

    let (_server, url) = home.serve("");
    let browser = Chromium::start(&home);
    for list in
        [format!("file://{}", home.path("site/series.html").display()), format!("{url}/series")]
    {
        browser.open(&list);
        browser.click("td a");
        browser.wait_for_text("h1", NASTY);
        assert!(browser.text(".warning").contains(&format!(
            "{}..{}",
            &commits[1][..8],
            &commits[2][..8]
        )));
        assert_eq!(browser.text("tbody tr").matches(NASTY).count(), 3);
        // An SVG file that is not well-formed has no size.
        let badge = "document.querySelector(it).decode().then(() => document.querySelector(it).naturalWidth)";
        assert!(browser.evaluate(badge, "main img").as_u64() > Some(100));
        assert!(browser.text("tbody tr").contains("every game lost"));
        assert_eq!(browser.text(".alarm"), "▼");
        browser.click(".alarm");
        browser.wait_for_text(".warning", "Elo fell");
    }
    browser.click("details[open] a[href*='/game?']");
    browser.wait_for_text("h1", &format!("Game 1: dev-{}", &commits[2][..7]));
    browser.assert_quiet_console();

    assert_eq!(get(&format!("{url}/runs/3/games.pgn?stage=2")).body.matches("[Event ").count(), 24);
    let series = get(&format!("{url}/api/v1/series")).json()["series"][0].take();
    let slug = series["slug"].as_str().unwrap();
    assert_eq!(
        get(&format!("{url}/api/v1/series/{slug}")).json()["nights"][0],
        home.run("show 3 --json").json()
    );
    assert_eq!(get(&format!("{url}/series/{slug}/nights.csv")).body.matches("\"'=1+<b").count(), 3);
    assert!(get(&format!("{url}/metrics")).body.contains(r#"id=\"x\">&amp;]]>`{0}`,|"} 1"#));
}

#[cfg(unix)]
#[test]
#[ignore = "needs Chromium, git and make"]
fn a_bisection_shows_its_commit_and_the_fault() {
    use crate::revisions::{Engine, Play};

    let home = Home::new();
    let engine = Engine::create(&home, Play::Strong);
    engine.commit(Play::Strong, "Tidy");
    let culprit = engine.commit(Play::NoBishopPromotion, NASTY);
    engine.commit(Play::NoBishopPromotion, "Go on");
    home.run("bisect HEAD~3 HEAD --stage perft").exits(0);

    let (_server, url) = home.serve("");
    let browser = Chromium::start(&home);
    browser.open(&url);
    browser.click("#run-1 a");
    browser.wait_for_text(".tiles", &culprit[..8]);
    let tiles = browser.text(".tiles");
    assert!(tiles.contains(NASTY) && tiles.contains("perft"), "{tiles}");
    assert!(
        browser
            .text("details[open] > summary")
            .starts_with(&format!("✕ failed perft {}", &culprit[..8]))
    );
    browser.evaluate("document.querySelectorAll(it).forEach(fold => fold.open = true)", "details");
    browser.wait_for_text(".arrow", "missing");
    browser.assert_quiet_console();
}
