//! `plyfleet stats`

use crate::support::Home;

#[test]
fn counts_give_the_lines_of_a_result_block() {
    let home = Home::new();
    home.run("stats 8,50,80,50,12")
        .exits(0)
        .prints("Elo: 6.95 +/- 22.86")
        .prints("DrawRatio: 40.00 %, PairsRatio: 1.07\nGames: 400, Points: 204.0 (51.00 %)");
    home.run("stats --sprt elo0=0 elo1=5 model=logistic 20,480,1000,540,30")
        .exits(0)
        .prints("LLR: 2.46 ")
        .prints("Model: logistic");
    home.run("stats 0,0,50,0,0").exits(0).prints("Elo: 0.00 +/- n/a, nElo: n/a +/- n/a");
    let report = home.run("stats [1, 2, 3] --json").exits(0).json();
    assert_eq!((&report["wins"], &report["games"]), (&3.into(), &6.into()));
    home.run("stats 1,2").exits(2).notes("found 2 counts");
    home.run("stats 1,2,3,4,5 --sprt model=bayesian").exits(2).notes("not pairs");
}

#[test]
fn a_plan_gives_the_expected_games() {
    let plan = Home::new().run("stats --plan --sprt elo0=0 elo1=2").exits(0);
    plan.prints("    0.00     5.0 %          159942\n");
    Home::new().run("stats --sprt beginner 20,480,1000,540,30").exits(0).prints("[0.00, 10.00]");
}
