//! Pages that stay current, and actions from pages that do not.

use serde_json::json;

use super::chromium::{Chromium, ENTER};
use crate::support::{Home, wait_for};

const MATCH: &str = "match --engine name=a --engine name=b depth=1 --each cmd=builtin depth=2 option.Hash=0 --maxmoves 6";

#[test]
#[ignore = "needs Chromium"]
fn an_open_page_follows_its_run_and_names_its_coordinator() {
    let home = Home::new();
    let (server, url) = home.serve("--db cluster.db");
    let run = |line: &str| home.run(&format!("{line} --coordinator {url}")).exits(0);
    let worker = home.worker(&url, "--name first");
    run(&format!("{MATCH} --rounds 1"));
    let browser = Chromium::start(&home);
    browser.open(&format!("{url}/runs/1"));
    assert_eq!(browser.text("main > .card pre"), format!("plyfleet rerun 1 --coordinator {url}"));
    browser.click("main > .card [data-copy]");
    wait_for("a sign", || (browser.text("main > .card [data-copy]") != "Copy").then_some(()));
    run("resume 1 --rounds 2");
    browser.wait_for_text(".tiles", "Games\n4");
    drop(worker);
    run("purge 1 --worker first");
    browser.wait_for_text("#log", "admin purged worker first");

    let _worker = home.worker(&url, "--name second");
    run("watch 1");
    browser.open(&format!("{url}/runs/1/games"));
    run("resume 1 --rounds 20");
    browser.wait_for_text("h2", "40 games");
    browser.evaluate("scrollTo(0, 9999)", "");
    home.run("store prune --older-than 0s --db cluster.db").exits(0);
    drop(server);
    browser.wait_for_text("#stale", "out of date");
    assert!(
        browser.evaluate("scrollY", "").as_f64() > Some(100.0)
            && browser.is_in_view("#stale", false)
    );

    let (_server, url) = home.serve("--db cluster.db");
    browser.open(&format!("{url}/runs/1"));
    assert!(browser.text("#state").contains("were deleted by `plyfleet store prune`"));
}

#[test]
#[ignore = "needs Chromium"]
fn a_stale_page_does_not_undo_anothers_action() {
    let home = Home::new();
    let (_server, url) = home.serve("");
    let run = |line: &str| home.run(&format!("{line} --coordinator {url}"));
    run("perft 9 --detach").exits(0);
    run("pause 1").exits(0);
    let browser = Chromium::start(&home);
    browser.log_in(&url, &home.token(&url, "mine", "submit"));
    browser.open(&format!("{url}/runs/1"));
    browser.evaluate("window.fetch = () => new Promise(() => {})", "");
    run("cancel 1").exits(0);
    browser.click("#resume button");
    browser.wait_for_text("#problem", "Nothing was done, since admin cancelled it");
    assert_eq!(run("show 1 --json").json()["status"], "cancelled");
    browser.click("#resume button");
    browser.wait_for_text("#log", "mine resumed it");

    run("check --engine cmd=absent --detach").exits(0);
    let _worker = home.worker(&url, "--allow-external");
    browser.open(&format!("{url}/runs/2"));
    browser.wait_for_text("#state", "error");
    assert_eq!(browser.text("#resume"), "Resume");
}

#[cfg(unix)]
#[test]
#[ignore = "needs Chromium"]
fn the_page_of_a_commands_own_run_ends_with_its_last_state() {
    let home = Home::new();
    let browser = Chromium::start(&home);
    for (run, status, command) in
        [(1, "done", "show"), (2, "paused", "resume"), (3, "interrupted", "resume")]
    {
        let mut perft = home.command("perft 3 --threads 0 --listen 127.0.0.1:0 --db own.db");
        let perft = home.spawn(perft.env("PLYFLEET_TOKEN", "secret"));
        let url = wait_for("its address", || {
            Some(perft.stderr().split_once("listening on ")?.1.split_once(';')?.0.to_owned())
        });
        browser.log_in(&url, "secret");
        browser.wait_for_text("#active", "queued");
        browser.open(&format!("{url}/runs/{run}"));
        let _worker = (run == 1)
            .then(|| home.spawn(home.worker_command(&url, "").env("PLYFLEET_TOKEN", "secret")));
        match run {
            2 => browser.click("#pause button"),
            3 => perft.signal("INT"),
            _ => {}
        }
        perft.wait();
        let state = browser.text("#state");
        let line = format!(
            "plyfleet {command} {run} --db {}",
            home.path("own.db").canonicalize().unwrap().display()
        );
        assert!(state.contains(status) && state.contains(&line), "{state}");
        assert_eq!(browser.text("#stale, #actions button"), "");
    }
}

#[test]
#[ignore = "needs Chromium"]
fn a_search_finds_an_exact_label_words_in_any_order_and_a_number() {
    let home = Home::new();
    for labels in
        ["branch=main --label 'note=one two three four five'", "branch=main-next", "try=1"]
    {
        home.run(&format!("perft 0 --label {labels}")).exits(0);
    }
    let (_server, url) = home.serve("");
    let browser = Chromium::start(&home);
    for (search, expected) in [
        ("branch=main", json!(["run-1"])),
        ("branch=", json!(["run-2", "run-1"])),
        ("five four three two one", json!(["run-1"])),
        ("2", json!(["run-2"])),
        ("1", json!(["run-1", "run-3"])),
    ] {
        browser.open(&url);
        browser.fill("search", &format!("{search}{ENTER}"));
        wait_for("the results", || (browser.evaluate("location.search", "") != "").then_some(()));
        assert_eq!(
            browser.evaluate("[...document.querySelectorAll(it)].map(row => row.id)", ".runs li"),
            expected,
            "{search}"
        );
    }
}

#[test]
#[ignore = "needs Chromium"]
fn a_running_sprt_tells_the_games_and_the_time_left() {
    let home = Home::new();
    let (_server, url) = home.serve("");
    let _worker = home.worker(&url, "");
    let line = format!("{MATCH} --sprt elo0=0 elo1=1 --coordinator {url}");
    home.run(&format!("{line} --estimate"))
        .exits(0)
        .prints("If the true Elo is 0.5: about 1,000,000 games")
        .prints("depth= says nothing");
    home.run(&format!("{line} --detach")).exits(0).prints("1\n");
    let browser = Chromium::start(&home);
    browser.open(&format!("{url}/runs/1"));
    browser.wait_for_text(".progress", ",000 games to go");
    browser.wait_for_text(".progress", " left");
}
