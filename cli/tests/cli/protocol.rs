//! The life of a job, call by call, against a real coordinator on each kind of store.

use std::time::Duration;

use plyfleet_coordinator::report::Report;
use plyfleet_proto::{
    Connection, rpc,
    v1::{
        Counting, Failure, Outcome, PerftSpec, PurgeRequest, ResumeRequest, Run, RunId, RunSpec,
        SubmitRequest, SuiteFile, SuiteSpec, WorkerInfo, run_spec::Kind,
    },
};
use serde_json::Value;
use tonic::{Code, Status};

use crate::{
    scripted::{ScriptedWorker, count, info},
    stores::{TestStore, block_on, on_both_stores},
    support::Home,
};

on_both_stores!(
    a_result_counts_once_and_only_from_the_holder_of_its_lease,
    a_result_brings_the_next_job_and_a_lost_reply_loses_none,
    a_lease_lasts_while_heartbeats_list_it,
    heartbeats_that_come_together_are_each_answered_for_their_own_leases,
    an_impossible_result_is_made_again_by_another_worker,
    verifying_names_a_worker_that_lies,
    purging_a_worker_reopens_the_verdict,
    a_purge_outlasts_a_restart_and_an_error,
    a_result_that_a_purged_worker_still_delivers_is_not_counted,
    a_run_ends_when_no_worker_can_serve_it_or_a_job_keeps_failing,
    a_worker_gets_the_most_urgent_job_that_it_can_run,
    artifacts_and_submissions_may_be_repeated,
);

/// Runs `test` against a new coordinator.
pub(crate) fn with_coordinator(
    store: &TestStore,
    lease: &str,
    test: impl AsyncFnOnce(Connection, &str),
) {
    let home = Home::new();
    let (_server, url) = home.serve(&format!("{} --lease {lease}", store.db()));
    let token = home.read("plyfleet/token");
    block_on(async {
        let test = test(Connection::new(&url, Some(&token), None).unwrap(), &url);
        tokio::time::timeout(Duration::from_secs(120), test).await.expect("the test hangs");
    });
}

pub(crate) fn perft(depth: u32, counting: Counting) -> SubmitRequest {
    let spec =
        PerftSpec { fen: "startpos".into(), depth, counting: Some(counting), ..<_>::default() };
    let spec = RunSpec { kind: Some(Kind::Perft(spec)), ..RunSpec::default() };
    SubmitRequest { spec: Some(spec), ..SubmitRequest::default() }
}

pub(crate) async fn submit(connection: &Connection, request: SubmitRequest) -> i64 {
    rpc!(connection, runs.submit(request)).await.unwrap().id
}

/// A run of one job, whose count is 8,902.
pub(crate) async fn submit_small(connection: &Connection) -> i64 {
    submit(connection, perft(3, Counting::default())).await
}

pub(crate) async fn join(connection: &Connection, name: &str) -> ScriptedWorker {
    ScriptedWorker::join(connection, info(name)).await.unwrap()
}

pub(crate) async fn ending(connection: &Connection, run: i64) -> Value {
    let mut changes = rpc!(connection, runs.watch_run(RunId { run })).await.unwrap();
    let mut last = None;
    while let Some(run) = changes.message().await.unwrap() {
        last = Some(run);
    }
    Report::from(last.unwrap()).to_json()
}

pub(crate) async fn do_one_job(worker: &ScriptedWorker, error: u128) {
    let job = worker.lease().await;
    assert!(worker.complete(&job, count(&job, error), 1).await);
}

fn a_result_counts_once_and_only_from_the_holder_of_its_lease(store: &TestStore) {
    with_coordinator(store, "1h", async |connection, _| {
        let (holder, thief) = (join(&connection, "holder").await, join(&connection, "thief").await);
        let run = submit_small(&connection).await;
        let job = holder.lease().await;
        assert!(!thief.complete(&job, count(&job, 1), 1).await);
        let mut guessed = job.clone();
        guessed.lease.as_mut().unwrap().secret = "guess\0".into();
        assert!(!holder.complete(&guessed, count(&job, 1), 1).await);
        assert!(holder.complete(&job, count(&job, 0), 1).await);
        assert!(holder.complete(&job, count(&job, 1), 1).await);
        assert_eq!(ending(&connection, run).await["nodes"], "8902");
    });
    assert_eq!(store.execute("SELECT 1 FROM results"), 1);
}

fn a_result_brings_the_next_job_and_a_lost_reply_loses_none(store: &TestStore) {
    with_coordinator(store, "3s", async |connection, _| {
        let worker = join(&connection, "worker").await;
        let first_run = submit_small(&connection).await;
        let first = worker.lease().await;
        let second_run = submit_small(&connection).await;
        // The result is repeated until the second run's job is waiting, and once more, as if the
        // reply that brought it had been lost.
        let repeat = async || worker.complete_and_ask(&first, count(&first, 0), 1).await;
        let lost = loop {
            if let Some(job) = repeat().await.jobs.pop() {
                break job.lease.unwrap();
            }
        };
        assert_eq!((lost.run, lost.attempt), (second_run, 1));
        let mut reply = repeat().await;
        assert!(reply.accepted);

        let again = match reply.jobs.pop() {
            Some(job) => job,
            None => worker.lease().await,
        };
        assert_eq!(again.lease.as_ref().map(|it| (it.run, it.attempt)), Some((second_run, 2)));
        let last = worker.complete_and_ask(&again, count(&again, 0), 1).await;
        assert_eq!((last.accepted, last.jobs), (true, vec![]));
        for run in [first_run, second_run] {
            assert_eq!(ending(&connection, run).await["nodes"], "8902");
        }
    });
    assert_eq!(store.execute("SELECT 1 FROM results"), 2);
}

fn heartbeats_that_come_together_are_each_answered_for_their_own_leases(store: &TestStore) {
    with_coordinator(store, "1h", async |connection, _| {
        let (one, two) = (join(&connection, "one").await, join(&connection, "two").await);
        submit_small(&connection).await;
        submit_small(&connection).await;
        let both = [&one.lease().await, &two.lease().await];
        let [of_one, of_two] = both.map(|job| vec![job.lease.clone().unwrap()]);
        for _ in 0..10 {
            let lost = tokio::join!(one.heartbeat(&[]), one.heartbeat(&both), two.heartbeat(&both));
            assert_eq!(lost, (vec![], of_two.clone(), of_one.clone()));
        }
    });
}

fn a_lease_lasts_while_heartbeats_list_it(store: &TestStore) {
    with_coordinator(store, "3s", async |connection, _| {
        let (slow, next) = (join(&connection, "slow").await, join(&connection, "next").await);
        submit_small(&connection).await;
        let kept = slow.lease().await;
        let run = submit_small(&connection).await;
        let unlisted = slow.lease().await;
        let keep_beating = async {
            loop {
                assert_eq!(slow.heartbeat(&[&kept]).await, []);
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        };
        let again =
            tokio::select! { job = next.lease() => job, () = keep_beating => unreachable!() };
        assert_eq!(again.lease.as_ref().map(|lease| (lease.run, lease.attempt)), Some((run, 2)));
        assert_eq!(slow.heartbeat(&[&kept, &unlisted]).await, [unlisted.lease.clone().unwrap()]);
        assert!(!slow.complete(&unlisted, count(&unlisted, 1), 1).await);
        assert!(next.complete(&again, count(&again, 0), 1).await);
        assert_eq!(ending(&connection, run).await["nodes"], "8902");
    });
}

fn an_impossible_result_is_made_again_by_another_worker(store: &TestStore) {
    with_coordinator(store, "1h", async |connection, _| {
        let sound = join(&connection, "sound").await;
        let (huge, empty) = (join(&connection, "huge").await, join(&connection, "empty").await);
        let run = submit_small(&connection).await;
        do_one_job(&huge, 1 << 40).await;
        empty.complete(&empty.lease().await, Outcome::default(), 1).await;
        do_one_job(&sound, 0).await;
        assert_eq!(ending(&connection, run).await["nodes"], "8902");
    });
}

fn verifying_names_a_worker_that_lies(store: &TestStore) {
    with_coordinator(store, "1h", async |connection, _| {
        let (liar, honest) = (join(&connection, "liar").await, join(&connection, "honest").await);
        let run = submit(&connection, perft(3, Counting { verify: true, ..<_>::default() })).await;
        do_one_job(&liar, 1).await;
        // The liar would gladly confirm itself, but is not asked again.
        let recounts = async {
            do_one_job(&honest, 0).await;
            do_one_job(&honest, 0).await;
            ending(&connection, run).await
        };
        let report = tokio::select! {
            biased;
            _ = liar.lease() => panic!("the liar got a recount"),
            report = recounts => report,
        };
        assert_eq!(report["nodes"], "8902");
        let wrong = report["verification"]["wrong_workers"].as_array().unwrap();
        assert_eq!((wrong.len(), wrong[0]["worker"].as_str()), (1, Some("liar")));
    });
}

fn purging_a_worker_reopens_the_verdict(store: &TestStore) {
    with_coordinator(store, "1h", async |connection, _| {
        let run = submit_small(&connection).await;
        do_one_job(&join(&connection, "flaky").await, 1).await;
        assert_eq!(ending(&connection, run).await["nodes"], "8922");
        assert_eq!(purge(&connection, run, "nobody").await.unwrap_err().code(), Code::NotFound);
        purge(&connection, run, "flaky").await.unwrap();
        do_one_job(&join(&connection, "sound").await, 0).await;
        assert_eq!(ending(&connection, run).await["nodes"], "8902");
    });
}

pub(crate) async fn purge(connection: &Connection, run: i64, name: &str) -> Result<Run, Status> {
    rpc!(connection, runs.purge(PurgeRequest { run, worker_name: name.into() })).await
}

fn a_purge_outlasts_a_restart_and_an_error(store: &TestStore) {
    with_coordinator(store, "1h", async |connection, _| {
        let run = submit_small(&connection).await;
        do_one_job(&join(&connection, "flaky").await, 1).await;
        ending(&connection, run).await;
        purge(&connection, run, "flaky").await.unwrap();
        let restarted = join(&connection, "flaky").await;
        let others_go_on = async {
            let sound = join(&connection, "sound").await;
            for _ in 0..3 {
                sound.fail(&sound.lease().await, Failure::Attempt, "it broke").await;
            }
            assert_eq!(ending(&connection, run).await["status"], "error");
            rpc!(connection, runs.resume(ResumeRequest { run, ..<_>::default() })).await.unwrap();
            do_one_job(&sound, 0).await;
            ending(&connection, run).await
        };
        tokio::select! {
            biased;
            _ = restarted.lease() => panic!("the purged worker got the run again"),
            report = others_go_on => assert_eq!(report["nodes"], "8902"),
        }
        let other_run = submit_small(&connection).await;
        assert_eq!(restarted.lease().await.lease.unwrap().run, other_run);
    });
}

fn a_result_that_a_purged_worker_still_delivers_is_not_counted(store: &TestStore) {
    let mut run = 0;
    with_coordinator(store, "1h", async |connection, _| {
        run = submit_small(&connection).await;
        do_one_job(&join(&connection, "flaky").await, 1).await;
        ending(&connection, run).await;
        purge(&connection, run, "flaky").await.unwrap();
    });
    // As if a coordinator had leased it the job once more in the instant of the purge.
    store.execute("DELETE FROM queue; UPDATE results SET void = 0");
    with_coordinator(store, "1h", async |connection, _| {
        let sound = join(&connection, "sound").await;
        tokio::join!(
            async { assert_eq!(ending(&connection, run).await["nodes"], "8902") },
            do_one_job(&sound, 0)
        );
    });
}

#[test]
fn a_purged_worker_with_no_name_of_its_own_is_known_again_by_its_host() {
    let home = Home::new();
    let (_server, url) = home.serve("");
    let run = |line: &str| home.run(&format!("{line} --coordinator {url}")).exits(0);
    let first = home.worker(&url, "");
    run("perft 3");
    let counted_by = || {
        let export = run("export 1").stdout;
        serde_json::from_str::<Value>(export.lines().nth(1).unwrap()).unwrap()["worker"].clone()
    };
    run(&format!("purge 1 --worker {}", counted_by()));
    drop(first);
    let _restarted = home.worker(&url, "");
    // Were the worker free to take the purged run, that would come first.
    run("prioritize 1 9");
    run("perft 4");
    let _other = home.worker(&url, "--name other");
    run("watch 1").prints("8902");
    assert_eq!(counted_by(), "other");
}

fn a_run_ends_when_no_worker_can_serve_it_or_a_job_keeps_failing(store: &TestStore) {
    with_coordinator(store, "1h", async |connection, _| {
        let workers = [join(&connection, "one").await, join(&connection, "two").await];
        let run = submit_small(&connection).await;
        for worker in [0, 1, 0].map(|place| &workers[place]) {
            worker.fail(&worker.lease().await, Failure::Attempt, "it \0 broke").await;
        }
        assert_eq!(
            ending(&connection, run).await["cause"],
            "job 0 keeps failing: it \u{fffd} broke"
        );

        let run = submit_small(&connection).await;
        for worker in &workers {
            worker.fail(&worker.lease().await, Failure::UnfitWorker, "no compiler").await;
        }
        let report = ending(&connection, run).await;
        assert_eq!(report["status"], "error");
        assert_eq!(report["cause"], "no worker can run this; on two: no compiler");
    });
}

fn a_worker_gets_the_most_urgent_job_that_it_can_run(store: &TestStore) {
    with_coordinator(store, "1h", async |connection, _| {
        let old = WorkerInfo { protocol: 0, version: "0.0.1".into(), ..info("old") };
        let refusal = ScriptedWorker::join(&connection, old).await.err().unwrap();
        assert!(refusal.message().contains("plyfleet 0.0.1"));

        let wide = Counting { kernel: "avx512".into(), ..Counting::default() };
        let low = submit_small(&connection).await;
        let high =
            submit(&connection, SubmitRequest { priority: 1, ..perft(3, <_>::default()) }).await;
        let highest = submit(&connection, SubmitRequest { priority: 2, ..perft(3, wide) }).await;
        for run in [low, high, highest] {
            while rpc!(connection, runs.get_run(RunId { run })).await.unwrap().cause.is_empty() {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
        }
        let plain = join(&connection, "plain").await;
        assert_eq!(plain.lease().await.lease.unwrap().run, high);
        assert_eq!(plain.lease().await.lease.unwrap().run, low);
        let wide = WorkerInfo { kernels: vec!["avx512".into()], ..info("wide") };
        let wide = ScriptedWorker::join(&connection, wide).await.unwrap();
        assert_eq!(wide.lease().await.lease.unwrap().run, highest);
    });
}

fn artifacts_and_submissions_may_be_repeated(store: &TestStore) {
    with_coordinator(store, "1h", async |connection, _| {
        let large: Vec<_> = (0..5_000_000u32).map(|index| (index % 251) as u8).collect();
        for bytes in [&large[..], b"", &large] {
            let name = connection.upload(bytes).await.unwrap();
            assert!(connection.download(&name).await.unwrap() == bytes);
        }
        assert_eq!(connection.download("00").await.unwrap_err().code(), Code::NotFound);

        let keyed = SubmitRequest { idempotency_key: "once".into(), ..perft(3, <_>::default()) };
        assert_eq!(submit(&connection, keyed.clone()).await, submit(&connection, keyed).await);
        let files = vec![SuiteFile { name: "lost.epd".into(), artifact: "00".into() }];
        let kind = Some(Kind::Suite(SuiteSpec { files, depth: 1, ..<_>::default() }));
        let lost =
            SubmitRequest { spec: Some(RunSpec { kind, ..<_>::default() }), ..<_>::default() };
        for bad in [lost, perft(9999, <_>::default()), SubmitRequest::default()] {
            let refusal = rpc!(connection, runs.submit(bad)).await.unwrap_err();
            assert_eq!(refusal.code(), Code::InvalidArgument);
        }
    });
}
