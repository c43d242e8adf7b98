//! What a lender may read, how its results are checked, and its credit.

use plyfleet_proto::{
    Connection, rpc,
    v1::{
        CreateTokenRequest, GamesOutcome, GitProgram, ListContributorsRequest, Outcome,
        ResumeRequest, Role, RunId, RunSpec, SubmitRequest, TestSpec, WorkerInfo, outcome,
        run_spec::Kind,
    },
};
use serde_json::json;
use tonic::Code;

use crate::{
    protocol::{do_one_job, ending, join, submit, submit_small, with_coordinator},
    scripted::{ScriptedWorker, count, info},
    stores::{TestStore, block_on, on_both_stores},
    support::Home,
};

on_both_stores!(
    a_lender_whose_count_differs_from_two_others_is_set_aside,
    a_job_is_checked_until_two_parties_agree,
    a_run_that_had_ended_loses_a_bad_lenders_results_when_it_is_resumed,
    a_lender_fetches_only_what_its_jobs_need,
    lenders_are_credited_and_one_who_invents_games_is_set_aside,
);

async fn lender(admin: &Connection, url: &str, name: &str) -> Connection {
    let request = CreateTokenRequest { name: name.into(), role: Role::Lend.into() };
    let secret = rpc!(admin, fleet.create_token(request)).await.unwrap().secret;
    Connection::new(url, Some(&secret), None).unwrap()
}

async fn wait_until(connection: &Connection, run: i64, cause: &str) {
    while !rpc!(connection, runs.get_run(RunId { run })).await.unwrap().cause.contains(cause) {
        tokio::time::sleep(std::time::Duration::from_millis(20)).await;
    }
}

fn a_lender_whose_count_differs_from_two_others_is_set_aside(store: &TestStore) {
    with_coordinator(store, "1h", async |admin, url| {
        let (eve, ann) = (lender(&admin, url, "eve").await, lender(&admin, url, "ann").await);
        let (liar, accomplice) = (join(&eve, "pc").await, join(&eve, "laptop").await);
        // With nobody else there, a result stands.
        let alone = submit_small(&admin).await;
        do_one_job(&liar, 0).await;
        assert_eq!(ending(&admin, alone).await["nodes"], "8902");

        let honest = join(&ann, "pc").await;
        let run = submit_small(&admin).await;
        do_one_job(&liar, 1).await;
        let dispute = async {
            do_one_job(&honest, 0).await;
            wait_until(&admin, run, "eve/pc and ann/pc count job 0 differently").await;
        };
        tokio::select! {
            () = dispute => {}
            _ = accomplice.lease() => panic!("a lender was to confirm its own result"),
        }
        do_one_job(&join(&admin, "own").await, 0).await;
        assert_eq!(ending(&admin, run).await["nodes"], "8902");

        for run in [alone, run] {
            let log = rpc!(admin, team.get_run_log(RunId { run })).await.unwrap();
            assert!(
                log.entries[0].action.starts_with("set lender eve aside: the result of eve/pc"),
                "{log:?}"
            );
        }
        let refusal = ScriptedWorker::join(&eve, info("new")).await.err().unwrap();
        assert!(
            refusal.code() == Code::PermissionDenied && refusal.message().contains("set aside")
        );
        let all = rpc!(admin, team.list_contributors(ListContributorsRequest {}))
            .await
            .unwrap()
            .contributors;
        let of = |name| {
            all.iter()
                .find(|it| it.name == name)
                .map(|it| (it.perft_nodes, it.set_aside.is_empty()))
        };
        assert_eq!(["eve", "ann"].map(of), [Some((8902.0, false)), Some((8902.0, true))]);
    });
}

fn a_job_is_checked_until_two_parties_agree(store: &TestStore) {
    with_coordinator(store, "1h", async |admin, url| {
        let liar = join(&lender(&admin, url, "eve").await, "pc").await;
        let [faulty, first, second] =
            [join(&admin, "faulty").await, join(&admin, "a").await, join(&admin, "b").await];
        let run = submit_small(&admin).await;
        let job = liar.lease().await;
        // A result that is refused does not use up the sample of the lender's first.
        let mut guessed = job.clone();
        guessed.lease.as_mut().unwrap().secret = "guess".into();
        assert!(!liar.complete(&guessed, count(&job, 1), 1).await);
        assert!(liar.complete(&job, count(&job, 1), 1).await);
        for (worker, error) in [(faulty, 2), (first, 0), (second, 0)] {
            do_one_job(&worker, error).await;
        }
        assert_eq!(ending(&admin, run).await["nodes"], "8902");
    });
}

fn a_run_that_had_ended_loses_a_bad_lenders_results_when_it_is_resumed(store: &TestStore) {
    with_coordinator(store, "1h", async |admin, url| {
        let liar = join(&lender(&admin, url, "eve").await, "pc").await;
        let [first, second] = [join(&admin, "a").await, join(&admin, "b").await];
        let cancelled = submit_small(&admin).await;
        do_one_job(&liar, 1).await;
        rpc!(admin, runs.cancel(RunId { run: cancelled })).await.unwrap();

        let run = submit_small(&admin).await;
        for (worker, error) in [(&liar, 1), (&first, 0), (&second, 0)] {
            do_one_job(worker, error).await;
        }
        ending(&admin, run).await;
        rpc!(admin, runs.resume(ResumeRequest { run: cancelled, ..<_>::default() })).await.unwrap();
        while rpc!(admin, team.get_run_log(RunId { run: cancelled }))
            .await
            .unwrap()
            .entries
            .iter()
            .all(|it| it.action != "purged the workers of eve")
        {
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
        }
        for worker in [&first, &second] {
            do_one_job(worker, 0).await;
        }
        assert_eq!(ending(&admin, cancelled).await["nodes"], "8902");
    });
}

#[test]
fn no_lender_says_which_commit_a_branch_has() {
    with_coordinator(&TestStore::sqlite(), "1h", async |admin, url| {
        let info = |name| WorkerInfo { allow_external: true, level: 1, ..info(name) };
        let lent =
            ScriptedWorker::join(&lender(&admin, url, "eve").await, info("pc")).await.unwrap();
        let branch = GitProgram { url: "/engine".into(), rev: "main".into(), ..<_>::default() };
        let base = GitProgram { commit: "a".repeat(40), ..branch.clone() };
        let test = TestSpec { candidate: Some(branch), base: Some(base), ..<_>::default() };
        let spec = RunSpec { kind: Some(Kind::Test(test)), ..<_>::default() };
        let run = submit(&admin, SubmitRequest { spec: Some(spec), ..<_>::default() }).await;
        tokio::select! {
            () = wait_until(&admin, run, "a token of role work") => {}
            _ = lent.lease() => panic!("a lender was to look up the branch"),
        }
        ScriptedWorker::join(&admin, info("own")).await.unwrap().lease().await;
    });
}

fn a_lender_fetches_only_what_its_jobs_need(store: &TestStore) {
    with_coordinator(store, "1h", async |admin, url| {
        let eve = lender(&admin, url, "eve").await;
        let [needed, other] =
            [admin.upload(b"book").await.unwrap(), admin.upload(b"secret").await.unwrap()];
        let mut check =
            plyfleet_client::Check::new(plyfleet_client::Engine::builtin().option("Book", "own"))
                .build()
                .unwrap();
        let Some(Kind::Check(spec)) = &mut check.spec_mut().kind else { unreachable!() };
        spec.engine.as_mut().unwrap().options[0].artifact = needed.clone();
        submit(&admin, SubmitRequest { spec: Some(check.spec().clone()), ..<_>::default() }).await;
        let code = async |name: &str| {
            eve.download(name).await.map_or_else(|status| status.code(), |_| Code::Ok)
        };
        assert_eq!(code(&needed).await, Code::PermissionDenied);

        let info = WorkerInfo { allow_external: true, level: 1, ..info("pc") };
        ScriptedWorker::join(&eve, info).await.unwrap().lease().await;
        assert_eq!([code(&needed).await, code(&other).await], [Code::Ok, Code::PermissionDenied]);
        join(&lender(&admin, url, "ann").await, "pc").await;
        let seen = rpc!(eve, team.list_contributors(ListContributorsRequest {}))
            .await
            .unwrap()
            .contributors;
        assert_eq!((seen.len(), &*seen[0].assignments[0].title), (1, "the UCI of builtin"));
    });
}

fn lenders_are_credited_and_one_who_invents_games_is_set_aside(store: &TestStore) {
    let home = Home::new();
    let (_server, url) = home.serve(&store.db());
    let admin = |line: &str| home.run(&format!("{line} --coordinator {url}"));
    let tokens = [("ann", "lend"), ("lab", "work"), ("eve", "lend")]
        .map(|(name, role)| home.token(&url, name, role));
    let play = "match --engine name=a --engine name=b depth=1 --each cmd=builtin depth=2 option.Hash=0 --rounds 6 --maxmoves 8 --seed 1 --json";
    let truth = home.run(&format!("{play} --db own.db")).exits(0).json();
    admin(&format!("{play} --detach")).exits(0);

    let _workers = block_on(async {
        let eve = join(&Connection::new(&url, Some(&tokens[2]), None).unwrap(), "pc").await;
        let job = eve.lease().await;
        let workers = [0, 1].map(|it| {
            home.join(home.worker_command(&url, "--name pc").env("PLYFLEET_TOKEN", &tokens[it]))
        });
        tokio::time::sleep(std::time::Duration::from_secs(1)).await;
        // Nothing is impossible about two resignations before the first move.
        let resignation = plyfleet_proto::v1::GameRecord { result: 1, ending: 6, ..<_>::default() };
        let games = GamesOutcome {
            games: vec![resignation; 2],
            engines: vec![<_>::default(); 2],
            ..<_>::default()
        };
        assert!(eve.complete(&job, Outcome { kind: Some(outcome::Kind::Games(games)) }, 1).await);
        workers
    });
    let report = admin("watch 1 --json").exits(0).json();
    assert_eq!(
        (&report["pentanomial"], &report["terminations"]),
        (&truth["pentanomial"], &truth["terminations"])
    );
    admin("show 1").prints("coordinator set lender eve aside");
    let all = admin("contributors --json").json()["contributors"].take();
    assert_eq!(
        all.as_array().unwrap().iter().map(|it| it["games"].as_u64().unwrap()).sum::<u64>(),
        12
    );

    for (token, name) in tokens.iter().zip(["ann", "lab", "eve"]) {
        let seen =
            home.run_as(token, &format!("contributors --json --coordinator {url}")).exits(0).json();
        assert_eq!(
            (&seen["contributors"][0]["name"], &seen["contributors"][1]),
            (&json!(name), &json!(null))
        );
    }
    home.run_as(&tokens[2], &format!("worker --coordinator {url}")).exits(4).notes("set aside");
    admin("token set eve --reinstate").exits(0);
    home.join(home.worker_command(&url, "").env("PLYFLEET_TOKEN", &tokens[2]));
}
