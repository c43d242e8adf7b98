//! An author's daily loop: the working tree, several branches, networks, tunes and test suites.

use super::{Engine, Play, stages};
use crate::{solve::SUITE, support::Home, web::http};

#[test]
#[ignore = "needs git and make"]
fn the_working_tree_is_tested_and_git_is_left_as_it_was() {
    let home = Home::new();
    let engine = Engine::create(&home, Play::Strong);
    home.write(".git/info/exclude", "/*\n!/src");
    home.run("test --uncommitted").exits(2).notes("no changes");
    home.write(
        "src/Makefile",
        home.read("src/Makefile").replace("cat engine.sh", "cat engine.sh new.sh"),
    );
    engine.git("update-index --assume-unchanged src/Makefile");
    home.write("src/new.sh", "# <b>not added</b>\n");
    home.write("src/stale.o", "\0");
    let state = || {
        (
            std::fs::read(home.path(".git/index")).unwrap(),
            engine.git("for-each-ref"),
            engine.git("stash list"),
        )
    };
    let before = state();

    let ran = home.run("test --uncommitted --stage perft --json").exits(0);
    let report =
        ran.notes("tested too: src/new.sh").notes("unless you `git add` them: src/stale.o").json();
    assert!(state() == before);
    assert_eq!(report["base"]["commit"], engine.git("rev-parse HEAD"));
    home.run("test --uncommitted --stage perft").exits(0).notes("run 1 is the same test");
    let (_server, url) = home.serve("");
    assert!(http::get(&format!("{url}/runs/1")).body.contains("+# &lt;b&gt;not added"));
    assert!(report["diff"].as_str().unwrap().contains("+\tcat engine.sh new.sh"));
}

#[test]
#[ignore = "needs git and make"]
fn several_branches_end_in_one_table_and_are_found_by_name() {
    let home = Home::new();
    let engine = Engine::create(&home, Play::Random);
    for (branch, play) in [("better", Play::Strong), ("broken", Play::NoBishopPromotion)] {
        engine.git(&format!("checkout -b {branch} main"));
        engine.commit(play, "Change");
    }
    let ran = home.run("test better broken --stage perft,stc --junit all.xml").exits(1);
    let table = Vec::from_iter(
        ran.stdout.lines().rev().take(2).map(|line| Vec::from_iter(line.split_whitespace())),
    );
    assert_eq!(
        [&table[1][..4], &table[0][..4]],
        [["1", "better", "passed", "stc"], ["2", "broken", "failed", "perft"]]
    );
    ran.notes("`plyfleet speed` tells sooner");
    assert_eq!(home.read("all.xml").matches("<testsuite ").count(), 2);

    let shown = home.run("show 1 --json").json();
    let games = &shown["stages"][2]["report"];
    let llr = format!(" {:.2} ", games["sprt"]["llr"].as_f64().unwrap());
    let listed = home
        .run("runs better")
        .prints(&format!(" stc    {} ", games["games"]))
        .prints(&llr)
        .prints("[better]");
    assert_eq!(listed.stdout.lines().count(), 2);

    let (_server, url) = home.serve("");
    let _worker = home.worker(&url, "--allow-external");
    let all = home
        .run(&format!("test better broken --stage perft --json --coordinator {url}"))
        .exits(1)
        .json();
    assert_eq!([&all["tests"][0]["status"], &all["tests"][1]["status"]], ["passed", "failed"]);
}

#[test]
#[ignore = "needs git and make"]
fn a_network_is_tested_against_that_of_the_base() {
    let home = Home::new();
    Engine::create(&home, Play::Strong);
    home.write("old.nnue", "# 1234 nodes 1000 nps\n");
    home.write("new.nnue", "# 77 nodes 1000 nps\n");
    home.write(
        "plyfleet.toml",
        home.read("plyfleet.toml").replace("nodes = 150", "nodes = 150\nnet = 'old.nnue'"),
    );
    let report = home.run("test --net new.nnue --stage build --json").exits(0).json();
    let build = &report["stages"][0]["report"];
    assert_eq!([&build["bench"], &build["base_bench"]], [77, 1234]);
    home.run("show 1").prints("with the network new.nnue (").prints("with the network old.nnue (");
    home.run("runs new.nnue").prints("against old.nnue");
}

#[test]
#[ignore = "needs git and make"]
fn commands_without_an_engine_take_the_projects_and_a_tunes_result_is_used_as_it_is() {
    let home = Home::new();
    home.run("match").exits(2).notes("there is no engine");
    let engine = Engine::create(&home, Play::Random);
    engine.commit(Play::Strong, "Search");
    home.write("book.epd", "4k3/pppp4/8/8/8/8/PPPP4/3QK3 w - -");
    home.write("plyfleet.toml", format!("book = 'book.epd'\n{}", home.read("plyfleet.toml")));
    let played =
        home.run("match --sprt gainer --rounds 1 --each nodes=2000 --json").exits(3).json();
    assert_eq!([&played["book"], &played["engines"][1]["limit"]], ["book.epd", "2000 nodes"]);
    assert_eq!(played["sprt"]["elo1"], 5.0);
    home.run("export 1").prints("wins by adjudication");
    home.run("speed").exits(0).prints("the same, within");

    let draft = home.run("tune --draft").exits(0).stdout;
    assert!(draft.contains("\nFutilityMargin, int, ") && !draft.contains("Hash"), "{draft}");
    home.write("params.txt", draft);
    home.run("tune --params params.txt --rounds 2 --output tuned.txt").exits(0);
    home.write("tuned.json", home.run("show 4 --json").stdout);
    for file in ["tuned.txt", "tuned.json"] {
        home.run(&format!("match --each options={file} --rounds 1")).exits(0);
    }
    home.write("start.txt", "FutilityMargin, 33");
    let again =
        home.run("tune --params params.txt --start start.txt --rounds 1 --json").exits(0).json();
    let parameters = again["parameters"].as_array().unwrap();
    assert!(parameters.iter().any(|it| it["name"] == "FutilityMargin" && it["start"] == 33.0));

    home.write("random.txt", "Search, Random");
    home.write("plyfleet.toml", home.read("plyfleet.toml").replace("book = 'book.epd'", ""));
    let tested = home.run("test --options random.txt --stage stc --json").exits(1).json();
    assert_eq!(tested["candidate"], tested["base"]);
    assert_eq!(stages(&tested), ["build passed", "stc failed"]);
}

#[test]
#[ignore = "needs git and make"]
fn a_test_suite_is_a_stage_a_criterion_of_bisect_and_a_line_of_a_series() {
    let home = Home::new();
    let engine = Engine::create(&home, Play::Strong);
    home.write("tactics.epd", SUITE);
    home.write(
        "plyfleet.toml",
        "[engine]\ntc = 1\nbench = 'off'\n[solve]\nfile = 'tactics.epd'\ndepth = 6\nat_least = 4",
    );
    engine.commit(Play::Strong, "Tidy");
    home.run("test --series main").exits(0).prints("Stage solve: 4 of 5 solved");
    home.run("solve").exits(0).prints("4 of 5 solved");
    let bad = engine.commit(Play::Random, "Guess");
    engine.commit(Play::Random, "Tidy");
    home.run("test --series main")
        .exits(1)
        .prints("stage solve fails, and did not the night before");
    assert_eq!(home.run("bisect HEAD~3 HEAD --json").json()["first_bad"]["commit"], bad);
    let (_server, url) = home.serve("");
    assert!(http::get(&format!("{url}/series/main")).body.contains(">4 of 5<"));
}

#[test]
fn a_gauntlet_is_rated_from_its_anchors() {
    let engines = "--engine cmd=builtin name=new nodes=200 --engine cmd=builtin name=a nodes=100 elo=1500 \
        --engine cmd=builtin name=b nodes=400 elo=1900";
    let home = Home::new();
    let report = home
        .run(&format!("match {engines} --tournament gauntlet --rounds 10 --seed 1 --json"))
        .exits(0)
        .json();
    let [best, new, worst] = [0, 1, 2].map(|place| &report["standings"][place]);
    assert_eq!([&best["rating"], &worst["rating"]], [1900.0, 1500.0]);
    assert!(
        best["rating_error"].is_null()
            && (50.0..250.0).contains(&new["rating_error"].as_f64().unwrap()),
        "{new}"
    );
    home.run("show 1").prints("1900.00     anchor");
}
