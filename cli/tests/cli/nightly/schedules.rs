//! Schedules and webhooks.

use std::{
    collections::HashMap,
    io::{BufRead, BufReader, Read, Write},
    net::TcpListener,
    process::Command,
    sync::mpsc::{self, Receiver},
    thread,
    time::Duration,
};

use serde_json::{Value, json};

use super::NIGHT;
use crate::{
    revisions::{Engine, Play},
    stores::{TestStore, share_postgres},
    support::{Home, wait_for},
};

/// Receives webhooks on loopback. It refuses the first, and passes on the signature and body of the rest.
fn receiver() -> (String, Receiver<(String, String)>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/secret-path", listener.local_addr().unwrap());
    let (received, receiver) = mpsc::channel();
    thread::spawn(move || {
        for (number, mut stream) in listener.incoming().flatten().enumerate() {
            let mut request = BufReader::new(&stream);
            let head =
                request.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty());
            let header = |line: String| {
                line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned()))
            };
            let headers: HashMap<_, _> = head.filter_map(header).collect();
            let mut body = String::new();
            request
                .take(headers["content-length"].parse().unwrap())
                .read_to_string(&mut body)
                .unwrap();
            let status = if number == 0 { "503 Busy" } else { "200 OK" };
            write!(stream, "HTTP/1.1 {status}\r\ncontent-length: 0\r\nconnection: close\r\n\r\n")
                .unwrap();
            if number > 0 {
                received.send((headers["x-plyfleet-signature"].clone(), body)).ok();
            }
        }
    });
    (url, receiver)
}

fn a_schedule_marks_the_night_that_weakens(store: &TestStore) {
    let home = Home::new();
    let engine = Engine::create(&home, Play::Strong);
    let (hook, received) = receiver();
    let local = |line: &str| home.run(&format!("{line} {}", store.db())).exits(0);
    let key = local(&format!("webhook add mine {hook} --only-regressions")).stdout;
    assert!(!local("webhook list").prints("regressions").stdout.contains("secret-path"));
    local(&format!("schedule add night --cron '0 3 1 1 *' --branch main {NIGHT}"));
    // It falls due while no coordinator runs, and then two start.
    local("schedule run night");
    let [(_first, url), _second] = [(); 2].map(|()| home.serve(&store.db()));
    let _worker = home.worker(&url, "--allow-external");
    let night = |number: usize| -> Value {
        wait_for("the night to end", || {
            let runs = local("runs --series night --json").json()["runs"].clone();
            let is_over = !["queued", "running"].contains(&runs[0]["status"].as_str()?);
            assert!(runs.as_array()?.len() <= number);
            (runs.as_array()?.len() == number && is_over).then(|| runs[0].clone())
        })
    };
    assert_eq!(night(1)["status"], "passed");
    local("schedule run night");
    let skipped = night(2);
    assert!(skipped["cause"].as_str().unwrap().ends_with("was tested already"));
    assert_eq!(skipped["stages"], json!([]));

    let good = engine.git("rev-parse HEAD");
    let bad = engine.commit(Play::Random, "Guess");
    local("schedule run night");
    let marked = night(3);
    assert_eq!(
        (&marked["previous_commit"], &marked["candidate"]["commit"]),
        (&json!(good), &json!(bad))
    );
    assert!(marked["regressions"][0].as_str().unwrap().contains("Elo fell"));
    engine.commit(Play::Random, "Guess on");
    local("schedule run night");
    let newest = night(4);
    assert_eq!(newest["regressions"], json!([]));

    let (signature, body) = received.recv_timeout(Duration::from_secs(120)).unwrap();
    let event: Value = body.parse().unwrap();
    assert_eq!((&event["event"], &event["run"]["run"]), (&json!("regression"), &marked["run"]));
    let range = format!("{}..{}", &good[..8], &bad[..8]);
    let text = event["text"].as_str().unwrap();
    assert!(text.contains(&format!("night: {} vs {} Guess", &bad[..8], &good[..8])), "{text}");
    assert!(text.contains(&format!("Regression in {range}: its Elo fell")), "{text}");
    for words in [&bad, &range] {
        let found = local(&format!("runs {words} --json")).json()["runs"].take();
        assert_eq!((&found[0]["run"], &found[1]), (&marked["run"], &Value::Null));
    }
    home.write("body", &body);
    let mut openssl = Command::new("openssl");
    openssl.args(["dgst", "-sha256", "-hmac", key.trim()]).arg(home.path("body"));
    home.spawn(&mut openssl).wait().prints(signature.strip_prefix("sha256=").unwrap());
    wait_for("the deliveries", || (store.execute("SELECT 1 FROM deliveries") == 0).then_some(()));
    assert!(received.try_recv().is_err());

    // A rerun tests the night's commit, not the head that the branch has now.
    let again = home.run(&format!("rerun 1 --coordinator {url} --json")).exits(0).json();
    assert_eq!((&again["candidate"]["commit"], &again["rerun_of"]), (&json!(good), &json!(1)));
    assert_eq!(local("runs --series night --json").json()["runs"][0]["run"], newest["run"]);
    local("schedule remove night");
    assert_eq!(local("schedule list --json").json()["schedules"], json!([]));
}

#[test]
#[ignore = "needs git, make and openssl"]
fn a_schedule_marks_the_night_that_weakens_on_sqlite() {
    a_schedule_marks_the_night_that_weakens(&TestStore::sqlite());
}

#[test]
#[ignore = "needs git, make, openssl and Postgres"]
fn a_schedule_marks_the_night_that_weakens_on_postgres() {
    let _server = share_postgres();
    a_schedule_marks_the_night_that_weakens(&TestStore::postgres());
}

#[test]
#[ignore = "needs git and make"]
fn a_schedule_works_on_a_sha_256_repository() {
    let home = Home::new();
    Engine(&home).git("init --object-format=sha256 --initial-branch=main");
    let commit = Engine::create(&home, Play::Strong).git("rev-parse HEAD");
    assert_eq!(commit.len(), 64);
    home.run("schedule add night --cron '0 3 1 1 *' --stage build").exits(0);
    home.run("schedule run night").exits(0);
    let (_server, url) = home.serve("");
    let _worker = home.worker(&url, "--allow-external");
    wait_for("the night to begin", || (home.run("show 1").code == Some(0)).then_some(()));
    let night = home.run(&format!("watch 1 --coordinator {url} --json")).exits(0).json();
    assert_eq!(night["candidate"]["commit"], commit);
}
