//! A member, an admin and a lender, each in a browser.

use super::chromium::Chromium;
use crate::{
    revisions::{Engine, Play},
    support::Home,
};

#[test]
#[ignore = "needs Chromium, git, make and Landlock"]
fn a_member_submits_an_admin_approves_and_a_lender_plays_and_is_credited() {
    let home = Home::new();
    let engine = Engine::create(&home, Play::Random);
    engine.git("switch -c search");
    engine.commit(Play::Strong, "Search");
    engine.git("switch main");
    let (_server, url) = home.serve(&format!("--repository '{}'", home.path("").display()));
    let [member, lender] =
        [("mia", "member"), ("lena", "lend")].map(|(name, role)| home.token(&url, name, role));
    let browser = Chromium::start(&home);

    browser.log_in(&url, &member);
    browser.open(&format!("{url}/new?kind=test"));
    for (name, text) in
        [("rev", "search"), ("build", "bench=off"), ("each", "nodes=100"), ("elo1", "100")]
    {
        browser.fill(name, text);
    }
    browser.click("button.primary");
    browser.wait_for_text("#state", "waiting for an admin's approval");
    assert!(browser.text("#state").contains("by mia") && browser.text("#review").is_empty());

    browser.log_in(&url, home.read("plyfleet/token").trim());
    browser.open(&format!("{url}/workers"));
    let line = browser.text(".copy pre");
    let line = line.strip_prefix("PLYFLEET_TOKEN=YOUR_TOKEN plyfleet ").unwrap();
    // This engine is a script around the program under test.
    let mut worker = home
        .command(&format!("{line} --name pc --allow-read '{}'", env!("CARGO_BIN_EXE_plyfleet")));
    let _worker = home.join(worker.env("PLYFLEET_TOKEN", &lender));
    browser.wait_for_text("td", "in a sandbox");
    browser.open(&url);
    browser.click("#active a");
    browser.wait_for_text("#state", "pending");
    browser.click("#review");
    browser.wait_for_text("del", "Search value Random");
    assert!(
        browser.text("ins").contains("+exec ")
            && browser.text("pre").contains("make, cargo or CMake")
    );
    browser.click("#approve button");
    browser.wait_for_text("#log", "admin approved it");
    browser.wait_for_text("#state", "passed");
    assert!(browser.text("#findings td").contains("lena/pc"));

    browser.log_in(&url, &lender);
    browser.wait_for_text("h1", "Contributors");
    let credit = browser.text("[data-label=Games]").parse::<u64>().unwrap();
    let report = home.run(&format!("show 1 --json --coordinator {url}")).json();
    assert!(Some(credit) >= report["standing"]["games"].as_u64() && credit > 0);
    assert_eq!(browser.text("[data-label=Name]"), "lena\nlena/pc");
    browser.assert_quiet_console();
}
