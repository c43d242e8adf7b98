//! What makes a night a regression, and which commits it is laid to.

use serde_json::{Value, json};

use super::{NIGHT, badge, gauge, night, published};
use crate::{
    revisions::{Engine, Play},
    support::Home,
};

/// Commits a Makefile that fails, and leaves the sound one for the next commit.
fn break_build(engine: &Engine, play: Play) -> String {
    let makefile = engine.0.read("src/Makefile");
    engine.0.write("src/Makefile", "all:\n\tfalse\n");
    let commit = engine.commit(play, "Break the build");
    engine.0.write("src/Makefile", makefile);
    commit
}

/// The kind of each regression, and the commit after which its range begins.
fn regressions(report: &Value) -> Value {
    let all = report["regression_details"].as_array().unwrap();
    all.iter().map(|it| json!([it["kind"], it["since"]])).collect()
}

#[test]
#[ignore = "needs git and make"]
fn a_fall_is_laid_to_every_commit_since_the_last_night_that_played() {
    let home = Home::new();
    let engine = Engine::create(&home, Play::Strong);
    let good = night(&home, NIGHT, 0)["candidate"]["commit"].take();
    break_build(&engine, Play::Random);
    night(&home, NIGHT, 1);
    let fix = engine.commit(Play::Random, "Mend the build");
    let report = night(&home, NIGHT, 1);
    assert_eq!(regressions(&report), json!([["strength", good]]));
    assert_eq!(report["previous_commit"], good);
    let range = format!("{}..{}", &good.as_str().unwrap()[..8], &fix[..8]);
    home.run("show 3").prints(&format!("REGRESSION in {range}: its Elo fell"));
    let page = published(&home, ".html");
    assert!(page.contains(&range));
    // The broken build and the fall are marked in the chart of Elo, and neither in that of speed.
    assert_eq!(page.matches(r#"class="alarm""#).count(), 2);
}

#[test]
#[ignore = "needs git and make"]
fn each_stage_that_newly_breaks_is_one_regression() {
    let home = Home::new();
    let engine = Engine::create(&home, Play::Strong);
    let tonight = |exit| regressions(&night(&home, "--stage perft", exit));
    let good = engine.git("rev-parse HEAD");
    assert_eq!(tonight(0), json!([]));
    let built = engine.commit(Play::NoBishopPromotion, "Break perft");
    assert_eq!(tonight(1), json!([["stage", good]]));
    break_build(&engine, Play::NoBishopPromotion);
    assert_eq!(tonight(1), json!([["stage", built]]));
    engine.commit(Play::NoBishopPromotion, "Mend only the build");
    assert_eq!(tonight(1), json!([]));

    let mended = engine.commit(Play::Strong, "Mend perft");
    tonight(0);
    break_build(&engine, Play::NoBishopPromotion);
    tonight(1);
    engine.commit(Play::NoBishopPromotion, "Mend only the build");
    assert_eq!(tonight(1), json!([["stage", mended]]));
}

#[test]
#[ignore = "needs git and make"]
fn an_engine_that_exits_on_go_is_a_regression_however_short_the_night() {
    for stages in ["stc --rounds 2", "stc --rounds 8", "perft"] {
        let home = Home::new();
        let engine = Engine::create(&home, Play::Strong);
        let options = format!("--each nodes=30 --stage {stages}");
        let good = night(&home, &options, 0)["candidate"]["commit"].take();
        engine.commit(Play::ExitsOnGo, "Exit");
        assert_eq!(regressions(&night(&home, &options, 1)), json!([["stage", good]]), "{stages}");
        assert_eq!(gauge(&home, "regressions").unwrap(), "1");
    }
}

#[test]
#[ignore = "needs git and make"]
fn a_night_that_loses_every_game_is_marked_and_never_green() {
    let home = Home::new();
    let engine = Engine::create(&home, Play::Strong);
    engine.commit(Play::Random, "Guess");
    let report = night(&home, "--base HEAD~1 --stage stc --rounds 2 --seed 1", 0);
    assert_eq!(report["stages"][1]["report"]["losses"], 4);
    assert_eq!(badge(&home), ("every game lost".into(), false));
    let page = published(&home, ".html");
    assert!(page.contains(r#"cy="93.50%""#), "{page}");
    assert_eq!(["elo", "passed"].map(|name| gauge(&home, name).unwrap()), ["-Inf", "0"]);
}

#[test]
#[ignore = "needs git and make"]
fn nights_in_fresh_shallow_clones_make_one_history() {
    let origin = Home::new();
    let engine = Engine::create(&origin, Play::Strong);
    engine.git("add plyfleet.toml suite.epd");
    // A first night that does not build must not become the base.
    let makefile = origin.read("src/Makefile");
    origin.write("src/Makefile", "all:\n\tfalse\n");
    let mut last = None::<Home>;
    for (play, exit) in
        [(Play::Strong, 1), (Play::Strong, 0), (Play::Strong, 0), (Play::NoBishopPromotion, 1)]
    {
        engine.commit(play, "Tonight");
        let home = Home::new();
        engine.git(&format!(
            "clone --depth 1 'file://{}' '{}'",
            origin.path("").display(),
            home.path("").display()
        ));
        last.iter().for_each(|last| {
            _ = std::fs::copy(last.path("nights.db"), home.path("nights.db")).unwrap()
        });
        home.run(&format!("test --series main {NIGHT} --db nights.db --seed 1")).exits(exit);
        last = Some(home);
        origin.write("src/Makefile", &makefile);
    }
    let home = last.unwrap();
    let nights = home.run("runs --series main --db nights.db --json").json()["runs"].clone();
    assert_eq!(nights[0]["base"], nights[2]["candidate"]);
    assert_eq!(
        nights[0]["regressions"],
        json!(["stage perft fails, and did not the night before"])
    );
}
