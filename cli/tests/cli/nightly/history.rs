//! The order of a series' nights, its base and book, and what is published of it.

use plyfleet_proto::{
    Connection, rpc,
    v1::{BookSpec, RunId, SubmitRequest, run_spec::Kind, stage},
};
use serde_json::{Value, json};

use super::{badge, gauge, night, published};
use crate::{
    revisions::{Engine, Play},
    stores::{TestStore, block_on},
    support::{Home, wait_for},
    web::http::get,
};

/// The runs in the CSV, oldest first.
fn order(home: &Home) -> Vec<u32> {
    let csv = published(home, "-nights.csv");
    csv.lines().skip(1).map(|line| line.split(',').next().unwrap().parse().unwrap()).collect()
}

#[test]
#[ignore = "needs git and make"]
fn a_rerun_or_an_old_commit_leaves_the_newest_night_and_the_base_as_they_are() {
    let home = Home::new();
    let engine = Engine::create(&home, Play::Strong);
    night(&home, "--stage perft", 0);
    let untested = engine.commit(Play::Strong, "Between two nights");
    let base = engine.commit(Play::Strong, "The new base");
    night(&home, "--stage perft --base HEAD", 0);
    engine.commit(Play::NoBishopPromotion, "Break perft");
    night(&home, "--stage perft", 1);

    assert_eq!(home.run("rerun 1 --json").exits(0).json()["regressions"], json!([]));
    let old = night(&home, &format!("{untested} --stage perft --base {untested}"), 0);
    assert_eq!(old["previous_commit"], engine.git("rev-parse HEAD~3"));
    assert_eq!(order(&home), [1, 4, 5, 2, 3]);
    assert_eq!(badge(&home), ("regression".into(), false));

    // A rerun is compared with the nights before its original, and so finds the same.
    assert_eq!(home.run("rerun 3 --json").exits(1).json()["previous_commit"], base);
    engine.commit(Play::Strong, "Mend perft");
    assert_eq!(night(&home, "--stage perft", 0)["base"]["commit"], base);
    assert_eq!(badge(&home), ("passed".into(), true));
}

#[test]
#[ignore = "needs git and make"]
fn ancestry_places_a_commit_and_in_a_shallow_clone_its_date_does() {
    let origin = Home::new();
    let engine = Engine::create(&origin, Play::Strong);
    let store = TestStore::sqlite();
    let options = format!("--stage build {}", store.db());
    let commit_in = |year: u32| {
        let mut git = std::process::Command::new("git");
        git.args([
            "-c",
            "user.name=a",
            "-c",
            "user.email=a@example.com",
            "commit",
            "--allow-empty",
        ]);
        git.args(["--no-gpg-sign", "-m", "Dated"]).current_dir(origin.path(""));
        origin
            .spawn(git.env("GIT_COMMITTER_DATE", format!("{year}-01-01T00:00:00Z")))
            .wait()
            .exits(0);
        engine.git(&format!("tag {year}"));
    };
    let in_shallow_clone = |tag: u32| {
        let home = Home::new();
        let [from, to] = [&origin, &home].map(|home| home.path("").display().to_string());
        engine.git(&format!("clone --depth 1 --branch {tag} 'file://{from}' '{to}'"));
        home.write("plyfleet.toml", "");
        night(&home, &options, 0);
    };
    [2011, 2012, 2001].into_iter().for_each(commit_in);
    in_shallow_clone(2012);
    in_shallow_clone(2011);
    night(&origin, &options, 0);
    let runs = origin.run(&format!("runs --series main --json {}", store.db())).json();
    assert_eq!([0, 1, 2].map(|place| runs["runs"][place]["run"].as_u64().unwrap()), [3, 1, 2]);
}

#[test]
#[ignore = "needs git and make"]
fn a_night_without_a_verdict_is_shown_and_is_not_green() {
    let home = Home::new();
    let engine = Engine::create(&home, Play::Strong);
    night(&home, "--stage perft", 0);
    engine.commit(Play::Strong, "Go on");
    night(&home, "--stage stc --rounds 100000 --max-time 1s", 3);
    assert_eq!(badge(&home), ("no verdict, paused".into(), false));
    assert!(!home.run("show 2 --json").stdout.contains("running"));
    assert_eq!(gauge(&home, "passed").unwrap(), "0");

    // Both sides forfeit, so the candidate is not to blame.
    engine.commit(Play::ExitsOnGo, "Exit");
    night(&home, "--stage stc --rounds 20 --base HEAD", 2);
    assert_eq!(badge(&home), ("no verdict, error".into(), false));
    assert_eq!(order(&home), [1, 2, 3]);
    let page = published(&home, ".html");
    assert!(page.contains("paused") && page.contains("stc error"), "{page}");
}

#[test]
#[ignore = "needs git and make"]
fn the_static_files_are_the_served_ones_however_long_the_series() {
    let home = Home::new();
    Engine::create(&home, Play::Strong);
    let store = TestStore::sqlite();
    night(&home, &format!("--stage build {}", store.db()), 0);
    let columns = "kind, title, search, series, priority, created_ms, changed_ms, status, is_local, \
        holder, held_until_ms, needs, spec, details";
    store.execute(&format!(
        "WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 124)
         INSERT INTO runs (idempotency_key, {columns}) SELECT i, {columns} FROM n, runs"
    ));
    home.run(&format!("report site {}", store.db())).exits(0);
    let (_server, url) = home.serve(&store.db());
    for file in ["nights.csv", "badge.svg"] {
        let served = get(&format!("{url}/series/main/{file}")).body;
        assert_eq!(home.read(&format!("site/series-main-{file}")), served);
    }
    assert_eq!(home.read("site/series-main-nights.csv").lines().count(), 1 + 124);
    assert!(home.read("site/series-main.html").contains("the last 120 nights"));
}

#[test]
#[ignore = "needs git and make"]
fn a_series_keeps_the_bundled_book_that_it_began_with() {
    let home = Home::new();
    let engine = Engine::create(&home, Play::Strong);
    let (_server, url) = home.serve("");
    let _worker = home.worker(&url, "--allow-external");
    let options = format!("--stage stc --rounds 1 --each nodes=30 --coordinator {url}");
    let book = |report: &Value| report["stages"][1]["report"]["book"].as_str().unwrap().to_owned();
    let run = |line: &str| home.run(&format!("{line} --coordinator {url} --json")).exits(0).json();
    let [balanced, sharp] = [BookSpec::balanced(), BookSpec::sharp()];
    let first = home.run(&format!("test --series new --json {options}")).exits(0).json();
    assert_eq!(book(&first), sharp.name);

    // The first night of `main`, as a client whose default is the balanced book sends it.
    block_on(async {
        let connection = Connection::new(&url, Some(&home.read("plyfleet/token")), None).unwrap();
        let mut spec = rpc!(connection, runs.get_spec(RunId { run: 1 })).await.unwrap();
        let Some(Kind::Test(test)) = &mut spec.kind else { panic!("{spec:?}") };
        let Some(stage::Kind::Match(games)) = &mut test.stages[0].kind else { panic!() };
        (test.series, test.rerun_of, games.book) = ("main".into(), 0, Some(balanced.clone()));
        let request = SubmitRequest { spec: Some(spec), ..SubmitRequest::default() };
        rpc!(connection, runs.submit(request)).await.unwrap();
    });
    run("watch 2");
    assert_eq!(book(&night(&home, &options, 0)), balanced.name);
    engine.commit(Play::Strong, "Go on");
    home.run(&format!("schedule add main --cron '0 3 1 1 *' {options}")).exits(0);
    run("schedule run main");
    wait_for("the scheduled night", || run("runs")["runs"].get(3).map(drop));
    assert_eq!(book(&run("watch 4")), balanced.name);
    assert_eq!([book(&run("rerun 2")), book(&run("rerun 1"))], [balanced.name, sharp.name]);
}
