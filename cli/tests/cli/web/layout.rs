//! What pages show of games, faults, tunes and histories, also on a phone.

use serde_json::json;

use super::{
    chromium::{Chromium, RIGHT},
    http::get,
};
use crate::{diagnosis::GENERATOR, matches::mock, support::Home};

#[test]
#[ignore = "needs Chromium"]
fn a_phone_shows_long_names_with_their_figures_and_keeps_the_board_in_view() {
    let home = Home::new();
    let (_server, url) = home.serve("");
    let name = |letter: &str| letter.repeat(36);
    let _worker = home.worker(&url, &format!("--name {}", name("w")));
    let engines = ["a", "b", "c"].map(|letter| format!("--engine name={}", name(letter))).join(" ");
    let rules = "--each cmd=builtin depth=1 option.Search=Random option.Hash=0 --rounds 1 --seed 1";
    home.run(&format!("match {engines} {rules} --coordinator {url}")).exits(0);
    let browser = Chromium::start(&home);
    browser.narrow(390);
    for path in ["/runs/1", "/runs/1/games", "/workers", "/contributors"] {
        browser.open(&format!("{url}{path}"));
        assert!(browser.is_in_view("td", true), "{path}");
        let page = browser.text("main");
        assert!(["1 plies", "1 cores", "-0.0"].iter().all(|it| !page.contains(it)), "{page}");
    }

    browser.open(&format!("{url}/runs/1/game"));
    browser.click(".moves a:nth-last-child(3)");
    browser.wait_for_text(".remark", "The mover's view");
    crate::support::wait_for("the board", || browser.is_in_view(".board", false).then_some(()));
    let fen = browser.text(".copy pre");
    browser.click(".copy pre");
    browser.type_into(".copy pre", RIGHT);
    crate::support::wait_for("the next move", || (browser.text(".copy pre") != fen).then_some(()));
}

#[test]
#[ignore = "needs Chromium"]
fn castling_in_chess960_is_drawn_to_where_the_king_and_the_rook_land() {
    let home = Home::new();
    home.write("book.epd", "rk5r/pppppppp/8/8/8/8/PPPPPPPP/RK5R w HAha - 0 1\n");
    let mock = mock::keys(&["chess960", "bestmove=b1a1"]);
    let rules = "--each depth=1 --chess960 --openings file=book.epd --rounds 1 --maxmoves 1";
    home.run(&format!("match --engine {mock} --engine cmd=builtin {rules}")).exits(0);
    let (_server, url) = home.serve("");
    let browser = Chromium::start(&home);
    browser.open(&format!("{url}/runs/1/game?number=1&ply=1"));
    assert_eq!(browser.text(".arrow"), "played b1c1\nplayed a1d1");
    assert!(
        browser.text(".moves").contains("O-O-O") && browser.text(".remark").contains("Chess960")
    );
}

#[test]
#[ignore = "needs Chromium"]
fn faults_are_counted_filtered_and_shown_from_their_last_lines() {
    let home = Home::new();
    let lines = Vec::from_iter((0..60).map(|line| format!("info=info string {line}")));
    let orders = Vec::from_iter(lines.iter().map(String::as_str).chain(["bestmove=a1a1"]));
    let mock = mock::keys(&orders);
    home.write("book.pgn", "1. e4 e5 2. Nf3 *\n");
    home.run(&format!("match --engine cmd=builtin --engine {mock} initstr=hello --each depth=1 --openings file=book.pgn --rounds 2")).exits(0);
    let many = String::from_iter((0..9).map(|name| format!("--engine {mock} name=mock{name} ")));
    home.run(&format!(
        "match --engine cmd=builtin {many} --each depth=1 --tournament gauntlet --rounds 1"
    ))
    .exits(0);
    home.write("suite.epd", "8/P6k/8/8/8/8/8/K7 w - - ;D1 7\n".repeat(30));
    home.run(&format!("suite suite.epd --engine 'cmd={}' 'args=underpromotion go'", *GENERATOR))
        .exits(1);
    let mut serve = home.command("serve --listen 127.0.0.1:0");
    let server = home.spawn(serve.env("TZ", "JST-9"));
    let url = crate::support::wait_for("its address", || {
        Some(server.stdout().strip_suffix('\n')?.strip_prefix("listening on ")?.to_owned())
    });
    let browser = Chromium::start(&home);

    browser.open(&format!("{url}/runs/1"));
    assert!(
        browser.text("summary").contains("(4 games like this)")
            && !browser.text("pre").contains("NULL")
    );
    browser.click("summary");
    let hidden = "(pre => [pre.scrollHeight > pre.clientHeight + 99, pre.firstChild.getBoundingClientRect().bottom \
        <= pre.getBoundingClientRect().bottom])(document.querySelector(it))";
    assert_eq!(browser.evaluate(hidden, ".tail"), json!([true, true]));
    assert!(browser.text("details .copy pre").starts_with("hello\nuci\n"));
    browser.click("a[href$=forfeited]");
    browser.wait_for_text(".remark", "4 of games 1 to 4 fit");
    browser.click("a[href*='only=lost']");
    browser.wait_for_text(".remark", "0 of games 1 to 4 fit");
    browser.click("a[href*='only=won']");
    browser.wait_for_text(".remark", "4 of games 1 to 4 fit");
    browser.open(&format!("{url}/runs/2"));
    assert!(
        browser
            .text(".remark")
            .contains("18 forfeits in all. 2 of them have causes that are not shown")
    );
    browser.open(&format!("{url}/runs/3"));
    assert_eq!(
        browser.text("summary").lines().nth(1),
        Some("29 more failures with the same cause")
    );

    let (pgn, csv) = (
        get(&format!("{url}/runs/1/games.pgn")).body,
        get(&format!("{url}/runs/1/games.csv")).body,
    );
    let ply_counts = Vec::from_iter(
        pgn.lines().filter_map(|line| line.strip_prefix("[PlyCount \"")?.strip_suffix("\"]")),
    );
    assert_eq!(
        Vec::from_iter(csv.lines().map(|line| line.rsplit(',').next().unwrap())),
        [&["ply_count"], &ply_counts[..]].concat()
    );
    assert!(pgn.contains(" +0000\"]") && !pgn.contains("+0900"));
    let runs = get(&format!("{url}/runs.csv")).body;
    assert!(
        runs.contains(",owner,result\r\n") && runs.lines().last().unwrap().contains("4 games"),
        "{runs}"
    );
}

#[cfg(unix)]
#[test]
#[ignore = "needs Chromium"]
fn a_tune_shows_small_values_its_forfeits_and_its_games() {
    let home = Home::new();
    let declare = "uci) echo 'option name Margin type string default 0.002' >&3;;\nsetoption*Margin*) continue;;";
    home.filtered_engine("engine", declare, "s/^bestmove.*/bestmove a1a1/");
    home.write("params.txt", "Margin, float, 0.002, 0.001, 0.004, 0.0001, 1e-9");
    home.write("book.epd", "7k/6pp/8/8/8/8/PP6/K7 w - -\n");
    home.run("tune --engine cmd=./engine depth=1 --params params.txt --openings file=book.epd --rounds 4").exits(0);
    let (_server, url) = home.serve("");
    let browser = Chromium::start(&home);
    browser.open(&format!("{url}/runs/1"));
    assert!(
        browser.text(".remark").contains("From 0.002 to 0.002000 in 4 pairs"),
        "{}",
        browser.text("main")
    );
    assert!(browser.text(".remark").contains("8 forfeits in all"), "{}", browser.text("main"));
    browser.click("a[href$='/games']");
    browser.wait_for_text("h2", "8 games");
}

#[cfg(unix)]
#[test]
#[ignore = "needs Chromium, git and make"]
fn a_broken_night_is_marked_inside_its_own_chart_and_offers_no_commit_message() {
    use crate::revisions::{Engine, Play};

    let home = Home::new();
    let engine = Engine::create(&home, Play::Strong);
    for (night, exit) in [(1, 0), (2, 0), (3, 1)] {
        if exit == 1 {
            home.write("src/Makefile", "all:\n\tfalse\n");
        }
        engine.commit(Play::Strong, &format!("Night {night}"));
        home.run("test --series nightly --stage stc --rounds 3 --each nodes=60 --seed 1")
            .exits(exit);
    }
    let (_server, url) = home.serve("");
    let browser = Chromium::start(&home);
    browser.open(&format!("{url}/series/nightly"));
    let inside = "[...document.querySelectorAll(it)].map(chart => [...chart.querySelectorAll('.alarm')].map(mark => {
        const [inner, outer] = [mark, chart].map(e => e.getBoundingClientRect());
        return inner.top >= outer.top && inner.bottom <= outer.bottom && inner.right <= outer.right; }))";
    assert_eq!(browser.evaluate(inside, ".chart > svg"), json!([[true], []]));
    browser.click(".alarm");
    browser.wait_for_text("#state", "failed");
    assert!(!browser.text("h2").contains("commit message"));
}
