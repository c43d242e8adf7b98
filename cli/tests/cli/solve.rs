//! `plyfleet solve`

use serde_json::json;

use crate::support::Home;

/// A mate in one, the same with another solution, a mate in two, a pawn's promotion, and being mated.
pub(crate) const SUITE: &str = r#"6k1/5ppp/8/8/8/8/8/R3K3 w - - bm Ra8#; id "back rank"; c0 "Ra8#=10, Ra7=3";
6k1/5ppp/8/8/8/8/8/1R2K3 w - - am Rb8#; c0 "Rb7=10, Rb8=4";
7k/8/8/8/8/8/R7/1R2K3 w - - bm #2;
8/P6k/8/8/8/8/8/K7 w - - bm a8=Q;
7k/R7/8/8/8/8/8/1R2K3 b - - dm -1;
"#;

#[test]
fn moves_mates_and_points_are_judged_and_compared_with_another_run() {
    let home = Home::new();
    home.write("a.epd", SUITE);
    let (_server, url) = home.serve("");
    let _workers = ["a", "b"].map(|name| home.worker(&url, &format!("--name {name}")));
    let solve =
        |rest: &str| home.run(&format!("solve --engine cmd=builtin {rest} --coordinator {url}"));
    let report = solve("depth=6 a.epd --json").exits(0).json();
    assert_eq!(
        ["positions", "solved", "points", "max_points"].map(|it| &report[it]),
        [5, 4, 14, 20]
    );
    let result = |place: usize| {
        json!(["id", "solved", "move", "score"].map(|it| &report["results"][place][it]))
    };
    assert_eq!(result(0), json!(["back rank", true, "a1a8", "mate 1"]));
    assert_eq!(result(1), json!(["a.epd:2", false, "b1b8", "mate 1"]));
    assert_eq!(result(4), json!(["a.epd:5", true, "h8g8", "mate -1"]));

    solve("depth=6 a.epd --against 1").exits(0).prints("0 gained and 0 lost");
    solve("depth=1 a.epd --against 1").exits(1).prints("No longer solved:\n  a.epd:3");
    solve("depth=6 a.epd --at-least 5").exits(1).notes("it solves 4, and has to solve 5");
    home.write("b.epd", "6k1/5ppp/8/8/8/8/8/R3K3 w - - bm #3;");
    solve("depth=6 b.epd").exits(1).prints("False mates:\n  b.epd:1: a1a8, mate 1 (mate 3)");
    solve("tc=1 b.epd").exits(2).notes("in place of tc=");
    home.run("suite b.epd").exits(2).notes("`plyfleet solve`");
}

#[test]
fn a_crash_costs_one_position_and_a_kill_none() {
    let home = Home::new();
    home.write("a.epd", SUITE.repeat(6));
    home.filtered_engine("engine", "*P6k*) kill 0;;\ngo*) sleep 0.1;;", "");
    let killed = home.start("solve a.epd --engine cmd=./engine depth=6 --threads 1");
    home.wait_for_progress("1", 0.0);
    drop(killed);
    let report = home.run("resume 1 --json").exits(0).json();
    assert_eq!([&report["searched"], &report["solved"]], [30, 18]);
    assert!(report["results"][28]["fault"].as_str().unwrap().contains("signal"), "{report:#}");
}
