//! Finding the first bad commit.

use serde_json::json;

use super::{Engine, Play};
use crate::support::Home;

#[test]
#[ignore = "needs git and make"]
fn bisect_finds_the_commit_among_16_that_broke_perft_or_lost_strength() {
    for (planted, play, stage) in [(11, Play::NoBishopPromotion, "perft"), (5, Play::Random, "stc")]
    {
        let home = Home::new();
        let engine = Engine::create(&home, Play::Strong);
        let commit =
            |number| engine.commit(if number < planted { Play::Strong } else { play }, "Change");
        let commits: Vec<_> = (0..16).map(commit).collect();
        let line = "bisect HEAD~16 HEAD --each nodes=30 --sprt elo0=-400 elo1=-100 model=logistic --seed 1 --json";
        let report = home.run(line).exits(0).json();
        assert_eq!(
            (&report["first_bad"]["commit"], &report["criterion"]),
            (&json!(commits[planted]), &json!(stage))
        );
        home.run("bisect HEAD HEAD~2").exits(2).notes("does not come before");
    }
}

#[test]
#[ignore = "needs git and make"]
fn bisect_does_not_blame_a_branch_for_a_fix_that_it_had_not_yet_merged() {
    let home = Home::new();
    let engine = Engine::create(&home, Play::NoBishopPromotion);
    engine.git("branch feature");
    let good = engine.commit(Play::Strong, "Fix");
    engine.commit(Play::Strong, "Go on");
    engine.git("switch feature");
    for _ in 0..4 {
        engine.commit(Play::NoBishopPromotion, "Innocent");
    }
    engine.git("merge main -m Merge");
    let guilty = engine.commit(Play::NoBishopPromotion, "Break it again");
    let report = home.run(&format!("bisect {good} HEAD --json")).exits(0).json();
    assert_eq!(report["first_bad"]["commit"], guilty);
    home.run("bisect main HEAD~2").exits(2).notes("does not come before");
}

#[test]
#[ignore = "needs git and make"]
fn a_match_that_cannot_decide_says_why_and_clears_no_commit() {
    let home = Home::new();
    let engine = Engine::create(&home, Play::Strong);
    let guilty = engine.commit(Play::Random, "Guess");
    let settings =
        "resign = 'movecount=1 score=500'\n[[match]]\nname = 'stc'\nnodes = 30\nrounds = 2";
    home.write("plyfleet.toml", settings);
    let bisect = "bisect HEAD~1 HEAD --loss 100 --seed 1";
    assert_eq!(
        home.run(&format!("{bisect} --json")).exits(0).json()["first_bad"]["commit"],
        guilty
    );
    let cause = "stage stc is undecided: it ran out of rounds after 4 games";
    home.run(&format!("{bisect} --rounds 2")).exits(3).notes(cause);
    home.run("test --sprt gainer").exits(3).notes("it ran out of rounds after 4 games");
    home.run("test").exits(0).prints("stage stc has no `sprt`, so any score passes it");

    home.write("one.epd", "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq -\n");
    home.write("plyfleet.toml", "[[match]]\nname = 'stc'\nnodes = 30\nbook = 'one.epd'");
    engine.commit(Play::Strong, "Search again");
    for line in ["test --base HEAD~2", "bisect HEAD~2 HEAD"] {
        let report = home.run(&format!("{line} --json")).exits(3).json();
        assert!(report["cause"].as_str().unwrap().contains("only repeat their games"), "{report}");
    }
}
