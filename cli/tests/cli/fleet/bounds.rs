//! Reads, waits and files are bounded, and what is written is whole.

use std::{io::Read, process::Stdio};

use plyfleet_proto::{Connection, rpc, v1::ListJobsRequest};
use prost::Message;

use crate::{
    matches::mock,
    stores::{TestStore, block_on, own_postgres},
    support::{Home, wait_for},
    web::http::{get, send},
};

const MATCH: &str = "match --engine cmd=builtin depth=1 --engine cmd=builtin depth=2 --maxmoves 10";

#[test]
#[ignore = "needs Postgres"]
fn a_frozen_postgres_gives_errors_and_the_cluster_goes_on_when_it_thaws() {
    let (_server, home) = (own_postgres(), Home::new());
    let store = TestStore::postgres();
    let (_coordinator, url) = home.serve(&store.db());
    let watcher = home.start(&format!("perft 5 --coordinator {url}"));
    wait_for("the run", || watcher.stderr().contains("waiting for a worker").then_some(()));
    let limited =
        home.start(&format!("perft 10 --hash 0 --threads 1 --max-time 4s {}", store.db()));
    wait_for("its run", || (store.execute("SELECT 1 FROM runs") == 2).then_some(()));
    assert_eq!(get(&format!("{url}/readyz")).status, 200);
    store.while_frozen(|| {
        let places = [store.db(), format!("--coordinator {url}")];
        let lines = places
            .iter()
            .flat_map(|place| ["runs", "show 1", "doctor"].map(|it| format!("{it} {place}")));
        for command in Vec::from_iter(lines.map(|line| home.start(&line))) {
            let ran = command.wait().exits(4);
            assert!((ran.stdout + &ran.stderr).contains("no answer in 8 s"));
        }
        assert_eq!(
            ["readyz", "healthz"].map(|path| send("GET", &format!("{url}/{path}"), &[], "").status),
            [503, 200]
        );
        wait_for("the cause", || watcher.stderr().contains("waiting for the store").then_some(()));
        // The freeze may come before it has begun to follow its run.
        let stderr = limited.wait().exits(4).stderr;
        assert!(
            stderr.contains("--max-time has passed") || stderr.contains("no answer"),
            "{stderr}"
        );
    });
    let _worker = home.worker(&url, "");
    watcher.wait().exits(0).prints("4865609");
}

#[test]
fn a_page_of_results_is_bounded_in_bytes() {
    let home = Home::new();
    let chatter = format!("info=string {}", "x".repeat(30_000));
    let engine = mock::keys(&[&chatter, &chatter]);
    home.run(&format!("match --engine {engine} --engine cmd=builtin --each depth=1 --rounds 12 --maxmoves 9 --log file=log engine=true")).exits(0);
    let (_server, url) = home.serve("");
    let page = block_on(async {
        let connection = Connection::new(&url, Some(&home.read("plyfleet/token")), None).unwrap();
        rpc!(connection, runs.list_jobs(ListJobsRequest { run: 1, from: 0 })).await.unwrap()
    });
    assert!((2 << 20..=4 << 20).contains(&page.encoded_len()), "{}", page.encoded_len());
    assert_eq!(home.run("export 1").exits(0).stdout.matches("[Result ").count(), 24);
}

#[test]
fn an_export_that_is_overtaken_by_a_purge_fails() {
    let home = Home::new();
    let (_server, url) = home.serve("");
    let run = |line: &str| home.run(&format!("{line} --coordinator {url}")).exits(0);
    let worker = home.worker(&url, "--name first");
    // With a log of the dialogue, each pair is a job, and a page has fewer than these.
    run(&format!("{MATCH} --rounds 140 --log file=log engine=true"));
    drop(worker);
    let mut export = home.command(&format!("export 1 --coordinator {url}"));
    let mut export = export.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    export.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    run("purge 1 --worker first");
    let ended = export.wait_with_output().unwrap();
    assert_eq!(ended.status.code(), Some(4));
    assert!(String::from_utf8_lossy(&ended.stderr).contains("a worker was purged"));
}

#[test]
fn only_one_command_writes_the_files_of_a_match() {
    let home = Home::new();
    let first = home.start(&format!("{MATCH} --rounds 60 --wait 20 --pgnout file=a.pgn"));
    wait_for("a game", || (home.path("a.pgn").metadata().ok()?.len() > 0).then_some(()));
    first.signal("STOP");
    home.run("resume 1").exits(2).notes("writes its files");
    first.signal("CONT");
    first.wait().exits(0);
    home.run("resume 1").exits(0);
    assert_eq!(home.read("a.pgn").matches("[Result ").count(), 120);
}

#[test]
fn a_damaged_report_is_an_error() {
    let (home, store) = (Home::new(), TestStore::sqlite());
    home.run(&format!("perft 2 {}", store.db())).exits(0);
    for details in ["substr(details, 1, 20)", "''"] {
        store.execute(&format!("UPDATE runs SET details = {details}"));
        home.run(&format!("show 1 {}", store.db()))
            .exits(4)
            .notes("the report of run 1 cannot be read");
    }
    home.run(&format!("rerun 1 {}", store.db())).exits(0).prints("400");
}

#[test]
#[cfg(target_os = "linux")]
fn a_network_that_is_too_large_is_refused_before_it_is_read() {
    let home = Home::new();
    std::fs::File::create(home.path("huge.net")).unwrap().set_len((1 << 30) + 1).unwrap();
    let program = env!("CARGO_BIN_EXE_plyfleet");
    let line = "perft 1 --engine cmd=builtin option.EvalFile=huge.net --listen 127.0.0.1:0 --threads 0 --db s.db";
    let mut limited = std::process::Command::new("sh");
    limited
        .args(["-c", &format!("ulimit -d 500000; exec '{program}' {line}")])
        .current_dir(home.path(""));
    home.spawn(&mut limited).wait().exits(2).notes("huge.net").notes("1 GiB");
}

#[test]
#[ignore = "needs Postgres"]
fn doctor_tells_a_store_that_is_read_only() {
    let (_server, home) = (crate::stores::share_postgres(), Home::new());
    let store = TestStore::postgres();
    home.run(&format!("doctor {}", store.db())).exits(0).prints("works");
    let name = store.location.rsplit('/').next().unwrap();
    store.execute(&format!("ALTER DATABASE {name} SET default_transaction_read_only = on"));
    home.run(&format!("doctor {}", store.db())).exits(0).prints("read-only");
}
