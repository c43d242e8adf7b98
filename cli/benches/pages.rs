//! How long each page takes with 10,000 runs and a match of 200,000 games in the store.
//!
//! `cargo bench -p plyfleet --bench pages`
//!
//! A real match and a real perft are multiplied inside a SQLite store. The times are whole requests
//! over loopback, each on a new connection.

#[allow(dead_code)]
#[path = "../tests/cli/web/http.rs"]
mod http;
#[allow(dead_code)]
#[path = "../tests/cli/support.rs"]
mod support;

use std::time::{Duration, Instant};

use plyfleet_proto::v1::{Outcome, Work, outcome, work};
use prost::Message;
use serde_json::{Value, json};
use sqlx::{AnyConnection, AssertSqlSafe, Connection, Row};

use support::Home;

const RUNS: u64 = 10_000;
const NIGHTS: u64 = 365;
const GAMES: u64 = 200_000;
const PAIRS_PER_JOB: u64 = 8;
const REQUESTS: usize = 15;

const PATHS: [&str; 17] = [
    "/",
    "/?before=5000",
    "/?kind=perft&status=done",
    "/?search=nothing+has+these+words",
    "/?status=cancelled",
    "/runs/1",
    "/runs/2",
    "/runs/3",
    "/runs/1/games?number=150000",
    "/runs/1/game?number=199999",
    "/workers",
    "/series",
    "/series/nightly",
    "/series/nightly/badge.svg",
    "/api/v1/runs",
    "/api/v1/runs/1",
    "/metrics",
];

fn main() {
    let home = Home::new();
    let engines = "--engine depth=2 --engine depth=1 --each cmd=builtin";
    let games =
        home.run(&format!("match {engines} --sprt elo0=0 elo1=1 --rounds 8 --db pages.db --json"));
    home.run("perft 4 --divide --db pages.db").exits(0);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime
        .block_on(multiply(&format!("sqlite:{}", home.path("pages.db").display()), games.json()));

    let (_server, url) = home.serve("--db pages.db");
    let mut slowest = Duration::ZERO;
    for path in PATHS {
        let mut times = [(); REQUESTS].map(|()| {
            let start = Instant::now();
            http::get(&format!("{url}{path}"));
            start.elapsed()
        });
        times.sort();
        println!(
            "{path:40} median {:>8.1?}, longest {:>8.1?}",
            times[REQUESTS / 2],
            times[REQUESTS - 1]
        );
        slowest = slowest.max(times[REQUESTS / 2]);
    }
    println!("The slowest median is {slowest:.1?}");
}

async fn multiply(url: &str, mut report: Value) {
    sqlx::any::install_default_drivers();
    let mut connection = AnyConnection::connect(url).await.unwrap();
    let mut store = connection.begin().await.unwrap();

    let select =
        "SELECT work, outcome FROM jobs JOIN results USING (run_id, number) WHERE run_id = 1";
    let job = sqlx::query(select).fetch_one(&mut *store).await.unwrap();
    let work = Work::decode(&*job.get::<Vec<u8>, _>(0)).unwrap().kind;
    let outcome = Outcome::decode(&*job.get::<Vec<u8>, _>(1)).unwrap().kind;
    let (Some(work::Kind::Games(mut work)), Some(outcome::Kind::Games(mut outcome))) =
        (work, outcome)
    else {
        panic!("run 1 is a match")
    };
    work.pairings = vec![work.pairings[0].clone(); PAIRS_PER_JOB as usize];
    outcome.games =
        outcome.games[..2].iter().cycle().take(2 * PAIRS_PER_JOB as usize).cloned().collect();
    let outcome = Outcome { kind: Some(outcome::Kind::Games(outcome)) }.encode_to_vec();
    let jobs = GAMES / 2 / PAIRS_PER_JOB;
    sqlx::raw_sql("DELETE FROM jobs; DELETE FROM results").execute(&mut *store).await.unwrap();
    for job in 0..jobs {
        work.pairings
            .iter_mut()
            .zip(job * PAIRS_PER_JOB..)
            .for_each(|(it, number)| it.number = number);
        let work =
            Work { kind: Some(work::Kind::Games(work.clone())), stage: None }.encode_to_vec();
        let insert = sqlx::query("INSERT INTO jobs VALUES (1, $1, 8, '', $2, x'')");
        insert.bind(job as i64).bind(work).execute(&mut *store).await.unwrap();
    }
    let insert = sqlx::query("INSERT INTO results SELECT 1, number, 1, 1, 0, 1, $1 FROM jobs");
    insert.bind(outcome).execute(&mut *store).await.unwrap();

    // The longest path that a report can have.
    report["llr_path"] = json!({ "step": GAMES / 127, "llr": vec![0.25; 127] });
    (report["games"], report["terminations"]) = (json!(GAMES), json!({ "checkmate": GAMES }));
    let update = sqlx::query("UPDATE runs SET details = $1, folded_jobs = $2 WHERE id = 1");
    update.bind(report.to_string()).bind(jobs as i64).execute(&mut *store).await.unwrap();

    let revision = json!({ "commit": "1".repeat(40), "subject": "Prune more" });
    let night = json!({
        "kind": "test", "candidate": revision, "base": revision, "series": "nightly",
        "stages": [{ "name": "stc", "status": "passed", "report": report }],
        "later_stages": [], "regressions": [],
    });
    let columns = "kind, title, search, priority, created_ms, changed_ms, is_local, holder, \
        held_until_ms, needs, progress, spec, checkpoint";
    let copy = format!(
        "WITH RECURSIVE n(i) AS (SELECT 3 UNION ALL SELECT i + 1 FROM n WHERE i < {RUNS})
         INSERT INTO runs (idempotency_key, status, series, details, {columns})
         SELECT 'copy' || i, 'passed', IIF(i < 3 + {NIGHTS}, 'nightly', ''),
            IIF(i < 3 + {NIGHTS}, $1, details), {columns} FROM n, runs WHERE id = 1 ORDER BY i"
    );
    sqlx::query(AssertSqlSafe(copy)).bind(night.to_string()).execute(&mut *store).await.unwrap();
    store.commit().await.unwrap();
    connection.close().await.unwrap();
}
