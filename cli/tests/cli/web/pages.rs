//! What the pages, the API and the reports say, beside what the command line says.

use std::fs;

use serde_json::json;

use super::{
    NASTY,
    http::{get, send},
    nasty_match,
};
use crate::{
    stores::{TestStore, on_both_stores},
    support::Home,
};

on_both_stores!(the_dashboard_agrees_with_the_command_line);

fn the_dashboard_agrees_with_the_command_line(store: &TestStore) {
    let home = Home::new();
    let run = |line: &str| home.run(&format!("{line} {}", store.db()));
    let engines =
        "--engine depth=2 --engine option.Search=Random depth=1 --each cmd=builtin option.Hash=0";
    let result =
        run(&format!("match {engines} --sprt elo0=0 elo1=20 --seed 1 --json")).exits(0).json();
    run("perft 3 --divide --expect 8903 --label branch=main").exits(1);
    let (_server, url) = home.serve(&store.db());
    let get = |path: &str| get(&format!("{url}{path}"));

    assert_eq!(get("/api/v1/runs/1").json(), result);
    assert_eq!(get("/api/v1/runs").json(), run("runs --json").json());
    assert_eq!(get("/api/v1/runs?search=branch%3Dmain&status=failed").json()["runs"][0]["run"], 2);
    assert_eq!(get("/api/v1/workers").json(), json!({ "workers": [], "lost": [] }));
    assert_eq!(get("/api/v1/series").json(), json!({ "series": [] }));
    assert!(get("/").body.contains("8,902 nodes, 8,903 expected"));
    assert!(get("/runs/2").body.contains("8,902"));
    let metrics = get("/metrics").body;
    for line in [
        r#"plyfleet_runs{status="failed"} 1"#,
        r#"plyfleet_runs{status="running"} 0"#,
        "plyfleet_workers 0",
    ] {
        assert!(metrics.lines().any(|it| it == line), "{metrics}");
    }

    let pgn = run("export 1").exits(0).stdout;
    assert_eq!(get("/runs/1/games.pgn").body, pgn);
    let games = result["games"].as_u64().unwrap();
    assert_eq!(get("/runs/1/games.csv").body.lines().count() as u64, games + 1);
    let exported = pgn.split("[Event ").skip(1);
    for (game, number) in
        exported.zip(1..=games).filter(|&(_, number)| number % 7 < 2 || number == games)
    {
        let moves = game.split_once("\n\n").unwrap().1.trim();
        assert!(
            get(&format!("/runs/1/game?number={number}&ply=9999")).body.contains(moves),
            "game {number}"
        );
    }
    assert_eq!(
        get(&format!("/runs/1/games?number={}", games - 2)).body.matches(">Game ").count(),
        3 + 1
    );
    for (path, status) in [
        (format!("/runs/1/game?number={}", games + 1), 404),
        (format!("/runs/1/game?number={}", u64::MAX), 404),
        ("/runs/1/game?number=0".into(), 404),
        ("/runs/1/game?stage=0".into(), 404),
        ("/runs/2/games".into(), 404),
        ("/runs/3".into(), 404),
        ("/runs/x".into(), 404),
        ("/series/%00/badge.svg".into(), 404),
        ("/?status=splendid".into(), 400),
        ("/?search=%00&kind=%00".into(), 200),
    ] {
        assert_eq!(send("GET", &format!("{url}{path}"), &[], "").status, status, "{path}");
    }
}

#[test]
fn forms_start_and_steer_runs_and_name_what_is_wrong() {
    let home = Home::new();
    let (_server, url) = home.serve("");
    let bearer = format!("Bearer {}", home.token(&url, "mine", "submit"));
    let post = |path: &str, form: &str| {
        send("POST", &format!("{url}{path}"), &[("authorization", &bearer)], form)
    };
    let shown = |path: &str, form: &str| {
        let answer = post(path, form);
        assert_eq!(answer.status, 303, "{}", answer.body);
        get(&format!("{url}/api/v1{}", answer.header("location"))).json()
    };
    let first = shown("/new/perft", "depth=+3+&fen=&expect=8%2C902&verify=on");
    assert_eq!(shown("/runs/1/priority", "priority=-4")["priority"], -4);
    assert_eq!(shown("/runs/1/pause", "")["status"], "paused");
    assert_ne!(shown("/runs/1/resume", "")["status"], "paused");
    assert_eq!(shown("/runs/1/cancel", "")["status"], "cancelled");
    assert_eq!(shown("/runs/1/rerun", "")["seed"], first["seed"]);
    shown("/new/suite", "depth=1");
    shown("/new/match", "candidate=depth%3D1&base=nodes%3D9+name%3Dold&rounds=1&elo0=&elo1=");
    let _worker = home.worker(&url, "");
    for (run, text) in [(2, "Nodes searched: 8902"), (3, " 0 failed"), (4, "candidate vs old")] {
        home.run(&format!("watch {run} --coordinator {url}")).exits(0).prints(text);
    }

    for (path, form, cause) in [
        ("/new/perft", "depth=", "the depth: it is missing"),
        ("/new/perft", "depth=1&fen=8/8", "the position"),
        ("/new/perft", "depth=999", "depth"),
        ("/new/match", "candidate=book%3Dother&base=depth%3D1&rounds=1", "`book=other` is none of"),
        (
            "/new/match",
            "candidate=option.EvalFile%3Dtoken&base=depth%3D1&rounds=1",
            "may name a file",
        ),
        (
            "/new/match",
            "candidate=git%3D.+depth%3D1&base=depth%3D1&rounds=1",
            "pages cannot name `.`",
        ),
        ("/new/test", "repository=.&rev=HEAD", "pages cannot name `.`"),
        ("/new/solve", "engine=depth%3D1&positions=8/8+bm+e4", "\"positions.epd: "),
        ("/new/match", "candidate=depth%3D1&base=depth%3D1", "rounds or an SPRT"),
        ("/new/match", "candidate=depth%3D1&base=depth%3D1&elo0=0", "both elo0 and elo1"),
        ("/runs/1/priority", "priority=high", "the priority"),
    ] {
        let answer = post(path, form);
        assert!(answer.status == 400 && answer.body.contains(cause), "{form}: {}", answer.body);
    }
}

#[test]
fn users_text_stays_text_in_every_form() {
    let home = Home::new();
    home.run(&format!("{} --junit junit.xml --markdown summary.md", nasty_match())).exits(0);
    let (_server, url) = home.serve("");
    for path in ["/", "/runs/1", "/runs/1/games", "/runs/1/game", "/?search=%22%3E%3Cb+id%3D%22x"] {
        let page = get(&format!("{url}{path}"));
        assert!(!page.body.contains("<b id") && page.body.contains("&lt;b id=&quot;x"), "{path}");
        assert!(page.header("content-security-policy").starts_with("default-src 'none'"));
    }
    let quoted = NASTY.replace('"', "\"\"");
    assert!(get(&format!("{url}/runs.csv")).body.contains(&format!(",\"'{quoted} vs @{quoted} (")));
    assert!(
        get(&format!("{url}/runs/1/games.csv"))
            .body
            .contains(&format!("\n1,1,\"'{quoted}\",\"'@{quoted}\","))
    );
    let junit = home.read("junit.xml");
    assert!(
        junit.contains("=1+&lt;b id=&quot;x&quot;&gt;&amp;amp;]]&gt;") && !junit.contains("<b id"),
        "{junit}"
    );
    let summary = home.read("summary.md");
    assert!(summary.starts_with(&format!("### ✅ match done: `` {NASTY} vs")), "{summary}");
    assert!(summary.contains(&format!("`` key={NASTY} ``")) && summary.ends_with("\n```\n"));
}

#[test]
fn junit_has_the_verdict_and_each_wrong_count() {
    let home = Home::new();
    home.write("two.epd", "8/P6k/8/8/8/8/8/K7 w - - ;D1 7\n8/P6k/8/8/8/8/8/K7 b - - ;D1 6\n");
    home.run("suite two.epd --junit run.xml").exits(1);
    home.run("show 1 --junit shown.xml --markdown shown.md").exits(0);
    let junit = home.read("run.xml");
    assert_eq!(junit, home.read("shown.xml"));
    for text in [r#"failures="2""#, r#"name="two.epd:2 depth 1""#, "expected 6, found 5"] {
        assert!(junit.contains(text), "{junit}");
    }
    assert!(home.read("shown.md").starts_with("### ❌ suite failed"));

    home.run("perft 2 --junit run.xml").exits(0);
    assert!(home.read("run.xml").contains(r#"failures="0""#));
    home.run("perft 12 --max-time 1s --threads 0 --listen 127.0.0.1:0 --junit run.xml").exits(3);
    assert!(home.read("run.xml").contains("<skipped"));
    home.run("perft 2 --junit nowhere/run.xml").exits(2).notes("cannot write nowhere/run.xml");
}

#[test]
fn a_static_copy_holds_every_run_and_no_broken_link() {
    let (home, store) = (Home::new(), TestStore::sqlite());
    home.run(&format!("report site {}", store.db())).exits(2).notes("there is no store");
    home.run(&format!("{} {}", nasty_match(), store.db())).exits(0);
    let columns = "kind, title, search, priority, created_ms, changed_ms, status, is_local, holder, \
        held_until_ms, needs, spec, details";
    for round in 0..6 {
        store.execute(&format!("INSERT INTO runs (idempotency_key, {columns}) SELECT '{round}.' || id, {columns} FROM runs"));
    }
    home.run(&format!("report site {}", store.db())).exits(0).prints("64 runs");
    assert_eq!(
        linked_files(&home)
            .iter()
            .filter(|name| name.starts_with("run-") && name.ends_with(".html"))
            .count(),
        64
    );
}

/// All that can be reached from the index of the folder `site`.
pub(super) fn linked_files(home: &Home) -> Vec<String> {
    let (mut found, mut next) = (vec!["index.html".to_owned()], 0);
    while let Some(name) = found.get(next) {
        let text = fs::read_to_string(home.path("site").join(name))
            .unwrap_or_else(|error| panic!("{name}: {error}"));
        let text = if name.ends_with(".html") { &text } else { "" };
        for target in
            ["href=\"", "src=\"", "action=\""].iter().flat_map(|key| text.split(key).skip(1))
        {
            let target = target.split_once('"').unwrap().0.to_owned();
            if !target.starts_with('#') && !found.contains(&target) {
                found.push(target);
            }
        }
        next += 1;
    }
    found
}
