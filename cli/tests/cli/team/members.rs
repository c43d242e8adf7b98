//! What a member may do, and what an admin sees before approving it.

use plyfleet_proto::{
    Connection, rpc,
    v1::{ApproveRequest, RunId, SubmitRequest, run_spec::Kind},
};
use serde_json::{Value, json};

use crate::{
    revisions::{Engine, Play},
    scripted::{ScriptedWorker, info},
    stores::{TestStore, block_on, on_both_stores},
    support::{Home, wait_for},
};

on_both_stores!(
    outside_code_waits_for_approval_which_covers_only_that_code,
    a_member_keeps_to_its_terms_and_its_own_runs
);

fn outside_code_waits_for_approval_which_covers_only_that_code(store: &TestStore) {
    let home = Home::new();
    let (_server, url) = home.serve(&store.db());
    let member = home.token(&url, "mia", "member");
    let admin = |line: &str| home.run(&format!("{line} --coordinator {url}"));
    let mia = |line: &str| home.run_as(&member, &format!("{line} --coordinator {url}"));
    let status = |line: &str| mia(&format!("{line} --json")).json()["status"].take();
    let engine = |note: &str| {
        home.script(
            "engine",
            &format!("echo {note} >>ran; exec '{}' uci", env!("CARGO_BIN_EXE_plyfleet")),
        )
    };
    let play =
        "match --engine cmd=./engine --engine cmd=builtin --each depth=1 --rounds 1 --maxmoves 5";
    let _worker = home.worker(&url, "--allow-external");

    engine("first");
    let following = home
        .spawn(home.command(&format!("{play} --coordinator {url}")).env("PLYFLEET_TOKEN", &member));
    wait_for("the run", || {
        following.stderr().contains("run 1 pending: waiting for an admin's approval").then_some(())
    });
    mia("perft 3").exits(0);
    assert_eq!(
        ["rerun 1 --detach", "pause 3", "resume 3 --detach", "cancel 3", "resume 3 --detach"]
            .map(status),
        ["pending", "paused", "pending", "cancelled", "pending"]
    );
    mia("approve 1").exits(4).notes("role");
    admin("review 1").exits(0).prints("is an uploaded program, and has no sources");
    assert!(!home.path("ran").exists());

    admin("approve 1").exits(0);
    following.wait().exits(0);
    admin("approve 1").exits(2).notes("needs no approval");
    mia("rerun 1").exits(0);
    engine("second");
    assert_eq!(status(&format!("{play} --detach")), "pending");
    engine("first");
    assert_eq!(status(&format!("{play} --each 'initstr=touch other' --detach")), "pending");
    admin("token set mia --trusted").exits(0).prints("valid, trusted");
    engine("third");
    mia(play).exits(0);
    assert!(home.read("ran").contains("third") && !home.read("ran").contains("second"));
    admin("show 1").prints("owner: mia").prints(" admin approved it");
    assert_eq!(
        admin("runs owner=mia --status pending --json").json()["runs"].as_array().unwrap().len(),
        3
    );
}

fn a_member_keeps_to_its_terms_and_its_own_runs(store: &TestStore) {
    let home = Home::new();
    let (_server, url) = home.serve(&store.db());
    let [member, submitter] =
        [("mia", "member"), ("sam", "submit")].map(|(name, role)| home.token(&url, name, role));
    let admin = |line: &str| home.run(&format!("{line} --coordinator {url}"));
    let [mia, sam] = [&member, &submitter]
        .map(|token| |line: &str| home.run_as(token, &format!("{line} --coordinator {url}")));
    admin("token create admin --role member").exits(2).notes("is none of");
    admin("token set sam --trusted").exits(2).notes("only a member has terms");
    admin("token set mia --max-priority 2 --max-runs 2 --max-upload 1M").exits(0);

    sam("perft 3 --detach").exits(0);
    for line in ["pause 1", "cancel 1", "resume 1", "prioritize 1 -1"] {
        mia(line).exits(4).notes("run 1 is not mia's");
    }
    mia("perft 3 --detach --priority 3").exits(2).notes("a priority of at most 2");
    mia("perft 3 --detach --priority 2").exits(0);
    mia("prioritize 2 3").exits(2).notes("a priority of at most 2");
    admin("prioritize 2 9").exits(0);
    mia("prioritize 2 8").exits(0);
    mia("perft 3 --detach").exits(0);
    mia("perft 3 --detach").exits(2).notes("mia may have 2 runs");
    sam("cancel 3").exits(0);
    home.write("net.bin", vec![1; 2 << 20]);
    mia("check --engine cmd=engine net=net.bin --detach")
        .exits(2)
        .notes("may keep 1 MiB of uploads");
    assert_eq!(store.execute("SELECT 1 FROM artifact_chunks"), 0);
    mia("perft 3 --detach").exits(0);
    mia("resume 3 --detach").exits(2).notes("mia may have 2 runs");

    admin("show 3").prints(" sam cancelled it");
    admin("show 2").prints(" admin set its priority to 9").prints(" mia set its priority to 8");
    let owners = admin("runs --json").json()["runs"]
        .as_array()
        .unwrap()
        .iter()
        .map(|run| run["owner"].clone())
        .collect::<Value>();
    assert_eq!(owners, json!(["mia", "mia", "mia", "sam"]));
}

#[test]
fn members_share_the_cores_however_many_runs_each_has() {
    let home = Home::new();
    let (_server, url) = home.serve("");
    for (name, runs) in [("many", 12), ("one", 1)] {
        let token = home.token(&url, name, "member");
        for _ in 0..runs {
            home.run_as(
                &token,
                &format!("perft 7 --hash 0 --throughput {}000 --detach --coordinator {url}", runs),
            )
            .exits(0);
        }
    }
    block_on(async {
        let connection = Connection::new(&url, Some(&home.read("plyfleet/token")), None).unwrap();
        let mut workers = Vec::new();
        for name in ["a", "b", "c", "d"] {
            workers.push(ScriptedWorker::join(&connection, info(name)).await.unwrap());
        }
        for run in [1, 13] {
            // Its jobs are stored with its first report.
            let shown = || home.run(&format!("show {run} --json --coordinator {url}")).json();
            wait_for("its jobs", || shown()["progress"].as_f64());
        }
        let mut runs = Vec::new();
        for worker in &workers {
            runs.push(worker.lease().await.lease.unwrap().run);
        }
        assert_eq!(runs.iter().filter(|&&run| run == 13).count(), 2, "{runs:?}");
    });
}

#[test]
#[ignore = "needs git"]
fn the_diff_comes_from_the_sources_and_not_from_the_member() {
    let home = Home::new();
    let engine = Engine::create(&home, Play::Strong);
    home.write("src/Makefile", "all:\n\techo \u{1b}[2K planted\n");
    home.write("src/blob", [0, 1, 2]);
    engine.commit(Play::Strong, "Tidy");
    let (_server, url) = home.serve("");
    let member = home.token(&url, "mia", "member");
    home.run_as(&member, &format!("test --detach --coordinator {url}")).exits(0);
    home.run_as(&member, &format!("test --series nightly --detach --coordinator {url}"))
        .exits(2)
        .notes("night of a series");
    block_on(async {
        let [mia, admin] = [member, home.read("plyfleet/token")]
            .map(|token| Connection::new(&url, Some(&token), None).unwrap());
        let mut spec = rpc!(mia, runs.get_spec(RunId { run: 1 })).await.unwrap();
        let Some(Kind::Test(test)) = &mut spec.kind else { panic!("{spec:?}") };
        test.diff = "+harmless".into();
        test.base.as_mut().unwrap().recipe.as_mut().unwrap().command =
            vec!["sh".into(), "other".into()];
        let submit = async |spec| {
            rpc!(mia, runs.submit(SubmitRequest { spec: Some(spec), ..<_>::default() })).await
        };
        submit(spec.clone()).await.unwrap();
        let digest = rpc!(admin, team.get_review(RunId { run: 1 })).await.unwrap().digest;
        let refusal =
            rpc!(admin, team.approve(ApproveRequest { run: 2, digest })).await.unwrap_err();
        assert!(refusal.message().contains("review it again"));

        let Some(Kind::Test(test)) = &mut spec.kind else { unreachable!() };
        test.candidate.as_mut().unwrap().commit.clear();
        assert!(submit(spec).await.unwrap_err().message().contains("a branch and no commit"));
    });
    let review = home.run(&format!("review 2 --settings --coordinator {url}")).exits(0);
    let review = review
        .prints("-\tchmod +x $(EXE)\n+\techo \\u{1b}[2K planted\n")
        .prints(r#"["sh", "other"]"#);
    let review =
        review.prints("binary or too large: src/blob").prints(&engine.git("rev-parse HEAD~"));
    assert!(!review.stdout.contains("harmless"));
}
