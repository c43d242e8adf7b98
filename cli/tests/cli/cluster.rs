//! `serve` and `worker` as separate processes.

use crate::support::{Home, KIWIPETE, Process, wait_for};

/// Takes some seconds.
fn slow_perft() -> String {
    format!("perft 6 --fen '{KIWIPETE}' --hash 0 --kernel portable")
}

#[test]
fn a_perft_is_exact_after_a_worker_and_then_the_coordinator_are_killed() {
    let home = Home::new();
    let (server, url) = home.serve("--db fleet.db --lease 2s");
    let (victim, _survivor) = (home.worker(&url, ""), home.worker(&url, ""));
    let client = home.start(&format!("{} --coordinator {url} --json", slow_perft()));
    let show = format!("1 --coordinator {url}");
    let reached = home.wait_for_progress(&show, 0.0);
    drop(victim);
    assert!(home.wait_for_progress(&show, reached) < 1.0);
    drop(server);
    let address = url.trim_start_matches("http://");
    let _server = home.serve(&format!("--db fleet.db --lease 2s --listen {address}"));
    assert_eq!(client.wait().exits(0).json()["nodes"], "8031647685");
}

#[test]
fn a_run_waits_for_a_worker_and_can_be_steered() {
    let home = Home::new();
    let (_server, url) = home.serve("");
    let run = |line: &str| home.run(&format!("{line} --coordinator {url}"));
    assert_eq!(run("perft 5 --detach --label night=1").exits(0).stdout, "1\n");
    wait_for("the cause", || run("show 1").stdout.contains("waiting for a worker").then_some(()));
    assert_eq!(run("prioritize 1 -3 --json").exits(0).json()["priority"], -3);
    run("pause 1").exits(0).prints("paused");
    run("watch 1").exits(3);
    run("cancel 1").exits(0).prints("cancelled");

    let worker = home.worker(&url, "--name one --exit-when-idle 2m");
    assert_eq!(run("workers --json").exits(0).json()["workers"][0]["name"], "one");
    run("resume 1").exits(0).prints("4865609");
    run("suite --depth 2").exits(0).prints("0 failed");
    run("runs NIGHT=1").exits(0).prints("depth 5 of the start position");
    assert_eq!(run("runs % --json").json()["runs"], serde_json::json!([]));
    drop(worker);
}

#[cfg(unix)]
#[test]
fn a_terminated_worker_hands_its_leases_back_at_once() {
    let home = Home::new();
    let (_server, url) = home.serve("--lease 1h");
    let leaver = home.worker(&url, "");
    home.run(&format!("{} --coordinator {url} --detach", slow_perft())).exits(0);
    home.wait_for_progress(&format!("1 --coordinator {url}"), 0.0);
    leaver.signal("TERM");
    leaver.wait().exits(0);
    let workers = [(); 2].map(|()| home.worker(&url, "--exit-when-idle 3s"));
    home.run(&format!("watch 1 --coordinator {url}")).exits(0).prints("8031647685");
    workers.into_iter().for_each(|worker| drop(worker.wait().exits(0)));
}

#[test]
fn a_local_run_prints_the_command_that_joins_a_worker() {
    let home = Home::new();
    let run = home.start("perft 5 --listen 127.0.0.1:0 --threads 0");
    let (token, join) = wait_for("the command", || {
        let notes = run.stderr();
        let (line, _) = notes.split_once("PLYFLEET_TOKEN=")?.1.split_once('\n')?;
        line.split_once(" plyfleet ").map(|(token, join)| (token.to_owned(), join.to_owned()))
    });
    home.run(&join).exits(4).notes("token");
    let _worker = home.spawn(home.command(&join).env("PLYFLEET_TOKEN", token));
    run.wait().exits(0).prints("4865609");
}

#[test]
fn tokens_are_created_used_and_revoked_and_never_logged() {
    let home = Home::new();
    let (server, url) = home.serve("");
    let run = |line: &str| home.run(&format!("{line} --coordinator {url}"));
    let token = run("token create ci --role read").exits(0).stdout.trim().to_owned();
    let as_ci = |line: &str| {
        let mut command = home.command(&format!("{line} --coordinator {url}"));
        home.spawn(command.env("PLYFLEET_TOKEN", &token)).wait()
    };
    as_ci("runs").exits(0);
    as_ci("perft 1").exits(4).notes("role submit");
    as_ci("worker").exits(4).notes("role work");
    run("token create ci --role work").exits(2).notes("already");
    run("token revoke ci").exits(0);
    as_ci("runs").exits(4).notes("revoked");
    assert!(!run("token list").exits(0).prints("revoked").stdout.contains(&token));
    assert!(!server.stderr().contains(&token));
    assert!(!server.stderr().contains(home.read("plyfleet/token").trim()));
}

#[test]
fn a_coordinator_that_is_down_is_an_error_unless_another_answers() {
    let home = Home::new();
    let (gone, dead_url) = home.serve("");
    let (_server, url) = home.serve("");
    drop(gone);
    let ran = home.run(&format!("runs --json --coordinator {dead_url}")).exits(4).notes(&dead_url);
    assert!(ran.json()["error"].is_string());
    home.run(&format!("runs --coordinator {dead_url},{url}")).exits(0);
}

#[cfg(unix)]
#[test]
fn workers_follow_an_announced_coordinator_and_all_leave_when_idle() {
    use std::os::unix::fs::PermissionsExt;
    let home = Home::new();
    let worker = home.start("worker --coordinator @cluster.json --threads 1 --exit-when-idle 15s");
    let (first, _) = home.serve("--announce cluster.json");
    assert_eq!(home.path("cluster.json").metadata().unwrap().permissions().mode() & 0o077, 0);
    home.run("perft 3 --coordinator @cluster.json").exits(0).prints("8902");
    drop(first);
    let (second, _) = home.serve("--announce cluster.json --exit-when-idle 10s");
    home.run("perft 4 --coordinator @cluster.json").exits(0).prints("197281");
    second.wait().exits(0);
    worker.wait().exits(0);
    assert!(!home.path("cluster.json").exists());
}

#[test]
fn a_follower_and_a_worker_find_an_announced_coordinator_again_at_a_new_or_the_same_address() {
    let home = Home::new();
    let mut server = home.serve("--announce cluster.json");
    let following = home.start("perft 4 --coordinator @cluster.json");
    let restart = |(old, url): (Process, String), keeps_address| {
        drop(old);
        let address = if keeps_address { &url["http://".len()..] } else { "127.0.0.1:0" };
        home.serve(&format!("--announce cluster.json --listen {address}"))
    };
    for (lines, keeps_address) in [(1, false), (2, true)] {
        wait_for("progress", || {
            (following.stderr().matches("run 1").count() >= lines).then_some(())
        });
        server = restart(server, keeps_address);
    }
    let worker = home.worker("@cluster.json", "");
    following.wait().exits(0).prints("197281");
    let _server = restart(server, true);
    wait_for("the worker", || (worker.stderr().matches("joined").count() == 2).then_some(()));
    home.run("perft 3 --coordinator @cluster.json").exits(0).prints("8902");
}

#[test]
fn a_follower_does_not_take_another_stores_run_for_its_own() {
    let home = Home::new();
    home.run("perft 1 --db other.db").exits(0);
    let (first, _) = home.serve("--announce cluster.json");
    let following = home.start("perft 4 --coordinator @cluster.json");
    wait_for("the run", || following.stderr().contains("waiting for a worker").then_some(()));
    drop(first);
    let _second = home.serve("--announce cluster.json --db other.db");
    following.wait().exits(4).notes("another store");
}

#[test]
#[ignore = "needs openssl"]
fn tls_works_with_a_private_authority_and_not_without() {
    let home = Home::new();
    for arguments in [
        "-subj /CN=authority -keyout ca.key -out ca.pem",
        "-subj /CN=server -keyout key.pem -out cert.pem -CA ca.pem -CAkey ca.key \
         -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    ] {
        let mut openssl = std::process::Command::new("openssl");
        openssl.args("req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes".split(' '));
        home.spawn(openssl.args(arguments.split(' ')).current_dir(home.path(""))).wait().exits(0);
    }
    let (_server, url) = home.serve("--tls-cert cert.pem --tls-key key.pem");
    let _worker = home.worker(&url, "--ca ca.pem");
    home.run(&format!("perft 4 --coordinator {url} --ca ca.pem")).exits(0).prints("197281");
    home.run(&format!("runs --coordinator {url}")).exits(4).notes("certificate");
    home.run(&format!("runs --coordinator {}", url.replace("https", "http"))).exits(4);
    home.run("serve --tls-cert cert.pem --tls-key ca.key").exits(2).notes("do not fit");
}

#[test]
#[ignore = "needs openssl"]
fn a_certificate_that_cannot_serve_is_answered_with_the_command_for_one_that_can() {
    let home = Home::new();
    let make = |line: &str| {
        let mut openssl = std::process::Command::new("openssl");
        home.spawn(openssl.args(line.split(' ').skip(1)).current_dir(home.path("")))
            .wait()
            .exits(0);
    };
    let list_runs = || {
        let (_server, url) = home.serve("--tls-cert cert.pem --tls-key key.pem");
        home.run(&format!("runs --coordinator {url} --ca cert.pem"))
    };
    let plain = "openssl req -x509 -newkey rsa:2048 -nodes -days 825 -keyout key.pem \
                 -out cert.pem -subj /CN=plyfleet";
    let advised = format!("{plain} -addext basicConstraints=CA:FALSE -addext subjectAltName=");
    make(plain);
    list_runs().exits(4).notes(&format!("`{advised}DNS:HOST`"));
    make(&format!("{advised}IP:127.0.0.1"));
    list_runs().exits(0);
}

#[test]
fn a_postgres_url_with_several_hosts_is_refused_for_that_reason() {
    let home = Home::new();
    for url in ["postgres://me@a:5432,b:5432/db", "postgres://a,b/db", "postgres:///db?host=a,b"] {
        home.run(&format!("runs --db '{url}'")).notes("lists several hosts");
    }
}

#[test]
#[ignore = "needs Postgres"]
fn a_postgres_parameter_without_effect_gets_a_warning() {
    let _server = crate::stores::share_postgres();
    let (home, store) = (Home::new(), crate::stores::TestStore::postgres());
    let url = format!("{}?channel_binding=require&sslmode=prefer", store.location);
    home.run(&format!("perft 2 --db '{url}'")).exits(0).notes("\"channel_binding\" has no effect");
}
