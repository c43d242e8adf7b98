//! Perft runs that are counted by rows. The expected counts are the published ones.

use plyfleet_proto::{
    LEVEL,
    v1::{CountWork, Counting, LeasedJob, WorkerInfo, work},
};
use serde_json::Value;

use crate::{
    protocol::{do_one_job, ending, join, perft, purge, submit, with_coordinator},
    scripted::{ScriptedWorker, count, info},
    stores::TestStore,
    support::{Home, KIWIPETE},
};

fn lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn work(job: &LeasedJob) -> &CountWork {
    match &job.work.as_ref().unwrap().kind {
        Some(work::Kind::Count(work)) => work,
        _ => panic!("not a counting job"),
    }
}

#[test]
fn a_count_by_rows_survives_a_kill_and_its_jobs_can_be_audited() {
    let home = Home::new();
    let killed = home.start("perft 8 --threads 1 --verify");
    home.wait_for_progress("1", 0.0);
    drop(killed);
    home.run("resume 1").exits(0).prints("84998978956");
    let whole = lines(&home.run("export 1").exits(0).notes("--jobs").stdout);
    assert_eq!((whole.len(), &whole[1]["nodes"]), (2, &whole[0]["nodes"]));

    let jobs = lines(&home.run("export 1 --jobs").exits(0).stdout);
    let audit = |sample: u32, change: &dyn Fn(&mut Vec<Value>)| {
        let mut jobs = jobs.clone();
        change(&mut jobs);
        home.write("jobs.jsonl", String::from_iter(jobs.iter().map(|job| format!("{job}\n"))));
        home.run(&format!("audit jobs.jsonl --sample {sample}"))
    };
    audit(1, &|_| {}).exits(0).prints("jobs at ply 6 add up to 84998978956; 1 were counted again");
    audit(0, &|jobs| drop(jobs.remove(2)))
        .exits(1)
        .prints("is in 0 jobs")
        .prints("the paths add up");
    audit(0, &|jobs| jobs.push(jobs[1].clone())).exits(1).prints("is in 2 jobs");
    audit(0, &|jobs| jobs[1]["first_row"] = 7.into()).exits(1).prints("are not those of the tree");
    audit(0, &|jobs| jobs[1]["rows"][0] = "0:Xe2e4;".into()).exits(2).notes("line 2");
    audit(0, &|jobs| jobs[1]["rows"] = ["", "", ""].into()).exits(2).notes("has no rows");
    let miscount = |jobs: &mut Vec<Value>| {
        jobs.truncate(2);
        jobs[1]["nodes"] = "5".into();
    };
    audit(1, &miscount).exits(1).prints("gave 5 and");
}

#[test]
fn rows_give_the_figures_of_stats_in_little_memory() {
    let report = Home::new().run(&format!("perft 6 --fen '{KIWIPETE}' --stats --hash 2M --json"));
    let report = report.exits(0).json();
    assert_eq!(report["nodes"], "8031647685");
    let figures = ["captures", "en_passant", "castles", "promotions", "checks", "checkmates"];
    assert_eq!(
        figures.map(|figure| report["stats"][figure].as_str().unwrap()),
        ["1558445089", "3577504", "184513607", "56627920", "92238050", "360003"]
    );
}

#[test]
fn lost_paths_end_the_run_in_an_error_until_their_worker_is_purged() {
    with_coordinator(&TestStore::sqlite(), "1h", async |connection, _| {
        let join = async |name| {
            ScriptedWorker::join(&connection, WorkerInfo { level: LEVEL, ..info(name) })
                .await
                .unwrap()
        };
        let (liar, sound) = (join("liar").await, join("sound").await);
        let run = submit(&connection, perft(8, Counting::default())).await;
        loop {
            let job = liar.lease().await;
            let is_of_rows = work(&job).rows.is_some();
            assert!(liar.complete(&job, count(&job, is_of_rows.into()), 1000).await);
            if is_of_rows {
                break;
            }
        }
        // It joins too late to have the run planned without rows.
        let old = crate::protocol::join(&connection, "old").await;
        let finish = async || {
            tokio::select! {
                _ = old.lease() => panic!("a worker of level 0 was given rows"),
                () = async { loop { do_one_job(&sound, 0).await } } => unreachable!(),
                report = ending(&connection, run) => report,
            }
        };
        let report = finish().await;
        assert!(report["cause"].as_str().unwrap().contains("do not add up to the count at ply 6"));
        assert_eq!(report["nodes"], Value::Null);
        purge(&connection, run, "liar").await.unwrap();
        assert_eq!(finish().await["nodes"], "84998978956");
    });
}

#[test]
fn a_fleet_with_a_worker_of_the_first_release_is_planned_no_rows() {
    with_coordinator(&TestStore::sqlite(), "1h", async |connection, _| {
        let old = join(&connection, "old").await;
        submit(&connection, perft(8, Counting::default())).await;
        let mut moves = 0;
        // The first job after the count at depth 6.
        let job = loop {
            let job = old.lease().await;
            if work(&job).depths.first().is_none_or(|&depth| depth != 5) || moves >= 20 {
                break job;
            }
            moves += work(&job).depths.len();
            assert!(old.complete(&job, count(&job, 0), 1000).await);
        };
        assert_eq!((moves, work(&job).rows.is_some()), (20, false));
    });
}

#[test]
fn regions_are_audited_from_their_file_alone() {
    let home = Home::new();
    // Stockfish's counts below 1. e4, at depths 3 and 1.
    let (e4, rest) = ("e2=10000000", "e2=ffffffffefffffff");
    let audit = |jobs: &[(&str, u32, u32)]| {
        let job = |(region, nodes, paths): &(&str, u32, u32)| {
            format!(
                r#"{{"job":0,"region":"{region}","nodes":"{nodes}","paths":"{paths}","worker":"w"}}"#
            )
        };
        let heading = r#"{"fen":"rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq -","depth":4,"nodes":"197281"}"#;
        home.write(
            "jobs.jsonl",
            format!("{heading}\n{}", Vec::from_iter(jobs.iter().map(job)).join("\n")),
        );
        home.run("audit jobs.jsonl")
    };
    audit(&[(e4, 13_160, 20), (rest, 184_121, 380)]).exits(0).prints("2 were counted again");
    audit(&[(e4, 13_161, 20), (rest, 184_120, 380)]).exits(1).prints("gave 13161");
    audit(&[(e4, 13_160, 20), ("", 184_121, 380)])
        .exits(1)
        .prints("overlap")
        .prints("0 were counted");
}

#[test]
fn a_deep_count_of_an_outside_engine_is_split_into_jobs() {
    let home = Home::new();
    let line = format!("perft 6 --engine 'cmd={}' args=uci", env!("CARGO_BIN_EXE_plyfleet"));
    let report = home.run(&format!("{line} --expect 119060324 --json")).exits(0).json();
    assert_eq!((&report["nodes"], &report["counted_depth"]), (&"119060324".into(), &6.into()));
    home.run(&format!("{line} --expect 119060325")).exits(1).prints("119060324");
}
