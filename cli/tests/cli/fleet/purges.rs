//! Purging runs whose later jobs follow from their results.

use plyfleet_proto::v1::Counting;
use serde_json::{Value, json};

use super::guarded;
use crate::{
    protocol::{do_one_job, ending, join, perft, purge, submit, with_coordinator},
    revisions::Play,
    stores::{TestStore, on_both_stores},
    support::{Home, wait_for},
};

on_both_stores!(a_verified_count_is_made_right_by_a_purge);

fn a_verified_count_is_made_right_by_a_purge(store: &TestStore) {
    with_coordinator(store, "1h", async |connection, _| {
        let verified =
            || submit(&connection, perft(3, Counting { verify: true, ..<_>::default() }));
        // Alone, a liar confirms itself.
        let (liar, run) = (join(&connection, "liar").await, verified().await);
        do_one_job(&liar, 1).await;
        do_one_job(&liar, 1).await;
        assert_eq!(ending(&connection, run).await["nodes"], "8922");
        let (one, two) = (join(&connection, "one").await, join(&connection, "two").await);
        purge(&connection, run, "liar").await.unwrap();
        let work = async |worker| loop {
            do_one_job(worker, 0).await;
        };
        let finish = async |run| {
            tokio::select! {
                _ = async { tokio::join!(work(&one), work(&two)) } => unreachable!(),
                report = ending(&connection, run) => report,
            }
        };
        let report = finish(run).await;
        assert_eq!(
            (&report["nodes"], &report["verification"]["jobs"]),
            (&json!("8902"), &json!(1))
        );

        // Here its count was disputed, and a third was made that is now one too many.
        let run = verified().await;
        do_one_job(&liar, 1).await;
        assert_eq!(finish(run).await["verification"]["wrong_workers"][0]["worker"], "liar");
        purge(&connection, run, "liar").await.unwrap();
        let report = finish(run).await;
        assert_eq!(
            (&report["nodes"], &report["verification"]["wrong_workers"]),
            (&json!("8902"), &json!([]))
        );
    });
}

/// Each stage's name, status and games.
fn outline(report: &Value) -> Vec<Value> {
    let stage = |it: &Value| json!([it["name"], it["status"], it["report"]["pentanomial"]]);
    report["stages"].as_array().unwrap_or_else(|| panic!("{report}")).iter().map(stage).collect()
}

#[test]
#[ignore = "needs git and make"]
fn a_test_and_a_bisection_end_after_a_purge_as_if_the_worker_had_never_been_there() {
    let home = Home::new();
    let engine = guarded(&home, "true");
    // On the odd worker every revision plays at random.
    let rigged = "[ -z \"$$ODD\" ] || sed -i 's/^exec \\(.*\\)/{ echo setoption name Search value Random; cat; } | \\1/' $(EXE)";
    home.write("src/Makefile", format!("{}\t{rigged}\n", home.read("src/Makefile")));
    for (play, message) in [
        (Play::Strong, "Good"),
        (Play::Strong, "Fine"),
        (Play::Random, "Bad"),
        (Play::Strong, "Mend"),
    ] {
        engine.commit(play, message);
    }
    let (_server, url) = home.serve("");
    let run = |line: &str| home.run(&format!("{line} --coordinator {url}"));
    let lines =
        ["test --seed 1 --rounds 40", "bisect HEAD~3 HEAD~1 --loss 100 --seed 1 --rounds 40"];
    let line =
        format!("worker --coordinator {url} --threads 1 --allow-external --name odd --cache odd");
    let odd = home.spawn(home.command(&line).env("ODD", "1"));
    let rigged = lines.map(|line| run(&format!("{line} --json")).json());
    drop(odd);
    let _sound = home.worker(&url, "--allow-external --name sound");
    for (id, (line, rigged)) in (1..).zip(lines.into_iter().zip(rigged)) {
        let expected = run(&format!("{line} --json")).json();
        assert_ne!(outline(&rigged), outline(&expected));
        run(&format!("purge {id} --worker odd")).exits(0);
        assert_eq!(outline(&run(&format!("watch {id} --json")).json()), outline(&expected));
        let games =
            |id: &Value| run(&format!("export {id}")).exits(0).stdout.matches("[Result ").count();
        assert_eq!(games(&json!(id)), games(&expected["run"]));
    }

    // Where a stage ends as before, the later ones keep the games of other workers.
    let _other = home.worker(&url, "--allow-external --name other --cache other");
    let expected = outline(&run("show 3 --json").json());
    run("purge 3 --worker sound").exits(0);
    assert_eq!(outline(&run("watch 3 --json").exits(0).json()), expected);
}

#[test]
fn a_purged_worker_stays_out_of_a_local_resume() {
    let home = Home::new();
    home.run("perft 3").exits(0);
    let export = home.run("export 1").stdout;
    let name =
        serde_json::from_str::<Value>(export.lines().nth(1).unwrap()).unwrap()["worker"].take();
    home.run(&format!("purge 1 --worker {name}")).exits(0);
    home.run("export 1").exits(4).notes("a worker was purged");
    home.run("show 1").prints("its figures still count a purged worker");
    let resumed = home.start("resume 1 --listen 127.0.0.1:0");
    let invitation = wait_for("the run to wait", || {
        Some(resumed.stderr()).filter(|it| it.contains("was purged"))
    });
    let word =
        |start: &str| invitation.split_whitespace().find_map(|it| it.strip_prefix(start)).unwrap();
    let line = format!(
        "worker --coordinator http://{} --name other",
        word("http://").trim_end_matches(';')
    );
    let _other = home.spawn(home.command(&line).env("PLYFLEET_TOKEN", word("PLYFLEET_TOKEN=")));
    resumed.wait().exits(0).prints("8902");
    home.run("export 1").prints("\"other\"");
}
