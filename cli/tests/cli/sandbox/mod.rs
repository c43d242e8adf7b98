//! A worker that confines the programs that it starts, and keeps to its owner's bounds.

mod oversteps;
mod real_programs;

use crate::{
    revisions::{Engine, Play},
    support::{Home, wait_for},
};

const QUICK: &str = "--engine cmd=builtin name=quick depth=1 option.Hash=1";

fn wait_for_cause(home: &Home, url: &str, run: u32, cause: &str) {
    wait_for(cause, || {
        let shown = home.run(&format!("show {run} --coordinator {url} --json")).json();
        shown["waiting_for"].as_str()?.contains(cause).then_some(())
    });
}

#[test]
fn a_job_beyond_the_owners_bounds_is_not_offered() {
    let home = Home::new();
    let (_server, url) = home.serve("");
    let worker = home.worker(&url, "--allow-external --hash 16 --memory 256M --disk 1M");
    home.write("net.bin", vec![1; 2 << 20]);
    for (run, (keys, lack)) in (1..).zip([
        ("cmd=builtin option.Hash=100", "--hash 100M"),
        ("cmd=builtin 'initstr=setoption name Hash value 100'", "--hash 100M"),
        ("cmd=engine option.Hash=700", "--memory 1400M for each thread"),
        ("cmd=engine net=net.bin", "--disk 2M"),
    ]) {
        home.run(&format!(
            "match --engine {keys} depth=1 {QUICK} --rounds 1 --detach --coordinator {url}"
        ))
        .exits(0);
        wait_for_cause(&home, &url, run, &format!("a worker with {lack}"));
    }
    wait_for("the worker's reason", || {
        worker.stderr().contains("run 1 needs a worker with --hash 100M").then_some(())
    });
    home.run(&format!(
        "match --engine cmd=builtin depth=1 option.Hash=16 {QUICK} --rounds 1 --coordinator {url}"
    ))
    .exits(0);
    assert!(worker.stderr().contains("engines can read the admin token"));
}

#[test]
#[ignore = "needs git, make and Landlock"]
fn a_worker_that_names_repositories_builds_only_what_they_hold() {
    let (home, other) = (Home::new(), Home::new());
    let engine = Engine::create(&home, Play::Strong);
    Engine::create(&other, Play::Random);
    let (_server, url) = other.serve("");
    let (own, program) = (home.path("").display().to_string(), env!("CARGO_BIN_EXE_plyfleet"));
    let worker =
        other.worker(&url, &format!("--sandbox --repository '{own}' --allow-read '{program}'"));
    assert!(!worker.stderr().contains("admin token"));
    let play = |keys: &str| {
        format!("match --engine {keys} nodes=50 {QUICK} --rounds 1 --coordinator {url}")
    };
    other.run(&play(&format!("'git={own}'"))).exits(0);
    other.run(&(play("git=.") + " --detach")).exits(0);
    wait_for_cause(&other, &url, 2, "a worker with --repository");
    other.run(&(play("cmd=sh") + " --detach")).exits(0);
    wait_for_cause(&other, &url, 3, "no --repository");

    // The run's own pack has this commit, and claims that repository.
    engine.commit(Play::Random, "Not there for long");
    other.run(&format!("pause 2 --coordinator {url}")).exits(0);
    worker.signal("STOP");
    other.run(&(play(&format!("'git={own}'")) + " --detach")).exits(0);
    for line in ["reset --hard HEAD~", "reflog expire --expire=now --all", "gc --prune=now"] {
        engine.git(line);
    }
    worker.signal("CONT");
    other.run(&format!("watch 4 --coordinator {url}")).exits(4).notes("git fetch failed");
}

#[test]
#[ignore = "needs git, make and Landlock"]
fn a_branch_cannot_name_one_of_the_workers_files_as_its_network() {
    use plyfleet_proto::v1::{GitProgram, RunSpec, SubmitRequest, TestSpec, run_spec::Kind};

    let home = Home::new();
    Engine::create(&home, Play::Strong);
    let (_server, url) = home.serve("");
    let [folder, token] = [".git", "plyfleet/token"].map(|it| home.path(it).display().to_string());
    let _worker = home.worker(&url, &format!("--sandbox --allow-read '{folder}'"));
    let branch = GitProgram { url: folder, rev: "HEAD".into(), net_name: token, ..<_>::default() };
    let test = TestSpec { candidate: Some(branch.clone()), base: Some(branch), ..<_>::default() };
    let spec = Some(RunSpec { kind: Some(Kind::Test(test)), ..<_>::default() });
    crate::stores::block_on(async {
        let admin = plyfleet_proto::Connection::new(&url, Some(&home.read("plyfleet/token")), None);
        crate::protocol::submit(&admin.unwrap(), SubmitRequest { spec, ..<_>::default() }).await;
    });
    home.run(&format!("watch 1 --coordinator {url}")).exits(2).notes("network was not uploaded");
}

#[test]
#[ignore = "needs Landlock"]
fn an_engine_that_is_denied_a_file_plays_no_game_there_and_the_flag_is_named() {
    let home = Home::new();
    let (_server, url) = home.serve("");
    home.run("doctor").exits(0).prints("sandbox      works (Landlock ");
    let (program, book) =
        (env!("CARGO_BIN_EXE_plyfleet"), home.path("own.book").display().to_string());
    home.write("own.book", "");
    home.script("engine", &format!("cat '{book}' || exit; exec '{program}' uci"));
    let play = |keys: &str| {
        home.run(&format!("match --engine cmd=./engine depth=1 {keys} {QUICK} --rounds 2 --json --coordinator {url}"))
    };

    let _strict = home.worker(&url, &format!("--sandbox --name strict --allow-read '{program}'"));
    let advice = format!("`--allow-read {book}`");
    assert_eq!(play("").exits(4).notes(&advice).json()["games"], 0);
    play("option.SyzygyPath=/srv/syzygy").exits(4).notes("`--allow-read /srv/syzygy`");
    play("--tb /srv/syzygy").exits(4).notes("`--allow-read /srv/syzygy`");

    let _lenient = home.worker(
        &url,
        &format!("--sandbox --name lenient --allow-read '{program}' --allow-read '{book}'"),
    );
    home.run(&format!("show 1 --coordinator {url}"))
        .prints("left out: strict: the sandbox denied it")
        .prints(&advice);
    let report = home.run(&format!("resume 1 --json --coordinator {url}")).exits(0).json();
    assert_eq!(
        (&report["workers"][0]["name"], &report["faults"]),
        (&"lenient".into(), &serde_json::json!([]))
    );
    assert_eq!(report["workers"].as_array().unwrap().len(), 1);
}
