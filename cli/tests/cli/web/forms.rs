//! Starting runs in a browser.

use super::chromium::{Chromium, ENTER};
use crate::{stores::TestStore, support::Home};

fn start(browser: &Chromium, url: &str, kind: &str, fields: &[(&str, &str)]) {
    browser.open(&format!("{url}/new?kind={kind}"));
    fields.iter().for_each(|(name, text)| browser.fill(name, text));
    browser.click("button.primary");
}

#[cfg(unix)]
#[test]
#[ignore = "needs Chromium, git and make"]
fn every_kind_of_run_is_started_from_its_form() {
    use crate::revisions::{Engine, Play};

    let home = Home::new();
    let engine = Engine::create(&home, Play::Strong);
    engine.commit(Play::NoBishopPromotion, "Simplify");
    let repository = home.path("").display().to_string();
    let (_server, url) = home.serve(&format!("--repository '{repository}'"));
    let _worker = home.worker(&url, "--allow-external");
    let browser = Chromium::start(&home);
    browser.log_in(&url, &home.token(&url, "mine", "submit"));
    let [new, old] = ["HEAD", "HEAD~"].map(|rev| format!("git='{repository}' rev={rev}"));
    let only_perft = [("build", "bench=off"), ("depth", "1"), ("elo0", ""), ("elo1", "")];
    for (kind, fields, status, finding) in [
        (
            "match",
            &[
                ("candidate", "depth=1"),
                ("base", "nodes=9"),
                ("elo0", ""),
                ("elo1", ""),
                ("rounds", "1"),
            ][..],
            "done",
            "Step through",
        ),
        ("test", &[&only_perft[..], &[("rev", "HEAD")]].concat(), "failed", "underpromotion"),
        (
            "tune",
            &[
                ("engine", "depth=1"),
                ("parameters", "Move Overhead, int, 10, 0, 99, 5, 0.1"),
                ("rounds", "1"),
            ],
            "done",
            "From 10 to",
        ),
        (
            "bisect",
            &[&only_perft[..], &[("good", "HEAD~"), ("bad", "HEAD")]].concat(),
            "done",
            "Simplify",
        ),
        ("perft", &[("depth", "3")], "done", "8,902"),
        (
            "suite",
            &[("positions", "8/P6k/8/8/8/8/8/K7 w - - ;D1 8")],
            "failed",
            "expected 8, found 7",
        ),
        (
            "solve",
            &[("engine", "depth=2"), ("positions", "k7/8/K7/8/8/8/8/7R w - - bm Rh8#;")],
            "done",
            "Solved",
        ),
        (
            "speed",
            &[("candidate", &*new), ("base", &*old), ("rounds", "1")],
            "undecided",
            "no interval yet",
        ),
        ("datagen", &[("engine", "depth=1"), ("games", "2")], "done", "Positions"),
        ("check", &[("engine", "cmd=true")], "failed", "uciok"),
    ] {
        start(&browser, &url, kind, fields);
        browser.wait_for_text("#state, #problem", kind);
        crate::support::wait_for("its end", || {
            let word = browser.text("#state .status");
            (!word.contains("running") && !word.contains("queued")).then_some(())
        });
        let page = browser.text("main");
        assert!(
            browser.text("#state").contains(&format!("{status} {kind}")) && page.contains(finding),
            "{page}"
        );
    }
    browser.assert_quiet_console();
}

#[test]
#[ignore = "needs Chromium"]
fn a_form_keeps_its_input_warns_estimates_and_starts_one_run() {
    let (home, store) = (Home::new(), TestStore::sqlite());
    let (_server, url) = home.serve(&store.db());
    let token = home.token(&url, "mine", "submit");
    let browser = Chromium::start(&home);
    let runs = || store.execute("SELECT 1 FROM runs");
    browser.open(&format!("{url}/?search=abc"));
    browser.click(".account");
    browser.wait_for_text("h1", "Log in");
    browser.fill("token", &format!("{token}{ENTER}"));
    browser.wait_for_text(".account", "Log out (mine)");
    assert_eq!(browser.value("search"), "abc");

    start(&browser, &url, "perft", &[("fen", "8/8 <b>"), ("depth", "9")]);
    browser.wait_for_text("#problem", "the position: ");
    assert_eq!([browser.value("fen"), browser.value("depth")], ["8/8 <b>", "9"]);
    browser.fill("fen", "4k3/8/8/8/8/8/8/4K3 w KQkq e6 0 1");
    browser.fill("priority", "4");
    store.execute("DELETE FROM sessions");
    browser.click("button.primary");
    browser.wait_for_text(".warning", "Your log-in has ended");
    browser.fill("token", &format!("{token}{ENTER}"));
    browser.wait_for_text("#state", "perft 1 by mine");
    let warnings = home.run("perft 1 --fen '4k3/8/8/8/8/8/8/4K3 w KQkq e6 0 1'").stderr;
    let warnings =
        Vec::from_iter(warnings.lines().filter_map(|line| line.strip_prefix("warning: --fen: ")));
    assert!(
        !warnings.is_empty() && warnings.iter().all(|it| browser.text(".warning").contains(it))
    );

    // As a double click does, when the first request is still under way.
    let send_twice = "(form => Promise.all([1, 2].map(() => fetch(form.action, { method: 'POST', \
        body: new URLSearchParams(new FormData(form)) }))).then(answers => answers.map(it => it.url).join()))(document.querySelector(it))";
    assert_eq!(browser.evaluate(send_twice, "#rerun"), format!("{url}/runs/2,{url}/runs/2"));
    browser.open(&format!("{url}/runs/2"));
    assert_eq!(browser.value("priority"), "4");
    browser.open(&format!("{url}/new"));
    assert_eq!(browser.evaluate(send_twice, "#match"), format!("{url}/runs/3,{url}/runs/3"));

    let _worker = home.worker(&url, "");
    ["candidate", "base"].iter().for_each(|name| browser.fill(name, "tc=10+0.1"));
    browser.click("[name=estimate]");
    browser
        .wait_for_text("#estimate", "If the true Elo is 2.5: about 42,000 games in about 14d 12h");
    assert_eq!((browser.value("base"), runs()), ("tc=10+0.1".into(), 3));

    for (path, field, cause) in [
        ("/?search=x&before=abc", "search", "before: "),
        ("/runs/3/game?number=x", "number", "the game's number: "),
    ] {
        crate::support::wait_for("the page", || {
            browser.open(&format!("{url}{path}"));
            browser.text("#problem").contains(cause).then_some(())
        });
        assert_eq!(browser.value(field), "x");
    }
}
