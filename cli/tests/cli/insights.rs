//! `show --insights` and its page, on engines with a planted weakness.

use crate::{support::Home, web::http};

#[test]
fn a_fall_at_one_move_and_a_clock_that_is_spent_early_both_show() {
    let home = Home::new();
    // It plays at random, thinks long at first, and is hopeful up to its sixth move.
    let cases = r#"
        ucinewgame) made=0; echo 'setoption name Search value Random';;
        go*) made=$((made + 1)); [ $made -le 3 ] && sleep 0.3
            echo "info depth 2 nodes 900 score cp $((made <= 6 ? 200 : -300))" >&3;;"#;
    home.filtered_engine("weak", cases, "/^info/d");
    home.write(
        "book.epd",
        "4k3/pppp4/8/8/8/8/PPPP4/4K3 w - - 0 1\n4k3/4pppp/8/8/8/8/4PPPP/4K3 w - - 0 1",
    );
    let engines = "--engine cmd=./weak --engine cmd=builtin nodes=2000 --each tc=20";
    home.run(&format!(
        "match {engines} --openings file=book.epd --rounds 2 --resign movecount=6 score=250"
    ))
    .exits(0);

    let report = home.run("show 1 --insights --json").exits(0).json();
    let [weak, sound] = [0, 1].map(|place| &report["insights"][0]["engines"][place]);
    assert_eq!((&weak["white"]["score"], &sound["black"]["games"]), (&0.0.into(), &2.into()));
    assert_eq!([&weak["lost_with_both_colours"], &sound["lost_with_both_colours"]], [2, 0]);
    assert_eq!([&weak["falls"][3]["move"], &weak["by_move"][5]["largest_falls"]], [6, 4]);
    let third = |figure: &str| weak["by_move"][2][figure].as_f64().unwrap();
    assert!(
        third("seconds_left") <= 19.1 && third("nps") <= 3000.0 && third("depth") == 2.0,
        "{weak:#}"
    );
    home.run("show 1 --insights")
        .prints("after move 6: in 4 of 4 lost games")
        .prints("from cp 200 to cp -300");

    let (_server, url) = home.serve("");
    assert!(http::get(&format!("{url}/runs/1")).body.contains("/runs/1/insights"));
    let page = http::get(&format!("{url}/runs/1/insights")).body;
    assert!(
        page.contains("game?number=1&amp;ply=11") && page.contains("game?number=2&amp;ply=12"),
        "{page}"
    );
    home.run("perft 1").exits(0);
    home.run("show 2 --insights").exits(2).notes("has no games");
}
