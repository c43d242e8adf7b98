//! Series, schedules and webhooks.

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

use crate::{
    revisions::{Engine, Play},
    stores::{TestStore, share_postgres},
    support::{Home, wait_for},
};

const NIGHT: &str = "--stage perft,stc --rounds 12 --each nodes=60";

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
    assert!(night(2)["cause"].as_str().unwrap().ends_with("was tested already"));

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
    assert_eq!(night(4)["regressions"], json!([]));

    let (signature, body) = received.recv_timeout(Duration::from_secs(120)).unwrap();
    let event: Value = body.parse().unwrap();
    assert_eq!((&event["event"], &event["run"]["run"]), (&json!("regression"), &marked["run"]));
    home.write("body", &body);
    let mut openssl = Command::new("openssl");
    openssl.args(["dgst", "-sha256", "-hmac", key.trim()]).arg(home.path("body"));
    home.spawn(&mut openssl).wait().prints(signature.strip_prefix("sha256=").unwrap());
    wait_for("the deliveries", || (store.execute("SELECT 1 FROM deliveries") == 0).then_some(()));
    assert!(received.try_recv().is_err());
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
fn nights_in_fresh_shallow_clones_make_one_history() {
    let origin = Home::new();
    let engine = Engine::create(&origin, Play::Strong);
    engine.git("add plyfleet.toml suite.epd");
    // A first night that does not build must not become the base.
    let makefile = origin.read("src/Makefile");
    origin.write("src/Makefile", "all:\n\tfalse\n");
    let mut last = None::<Home>;
    for (play, exit) in
        [(Play::Strong, 1), (Play::Strong, 0), (Play::Strong, 0), (Play::NoBishopPromotion, 1)]
    {
        engine.commit(play, "Tonight");
        let home = Home::new();
        engine.git(&format!(
            "clone --depth 1 'file://{}' '{}'",
            origin.path("").display(),
            home.path("").display()
        ));
        last.iter().for_each(|last| {
            _ = std::fs::copy(last.path("nights.db"), home.path("nights.db")).unwrap()
        });
        home.run(&format!("test --series main {NIGHT} --db nights.db --seed 1")).exits(exit);
        last = Some(home);
        origin.write("src/Makefile", &makefile);
    }
    let home = last.unwrap();
    let nights = home.run("runs --series main --db nights.db --json").json()["runs"].clone();
    assert_eq!(nights[0]["base"], nights[2]["candidate"]);
    assert_eq!(
        nights[0]["regressions"],
        json!(["stage perft fails, and did not the night before"])
    );
}
