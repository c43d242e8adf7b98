//! How many completions a second one coordinator sustains, with simulated workers on real gRPC.
//!
//! `cargo bench -p plyfleet --bench load -- [--db URL] [--workers N] [--job-ms N] [--history N]`
//!
//! Each worker has its own connection, and really counts its job: one shallow position of a suite,
//! whose verdict at the end checks every result. It then holds the job for `--job-ms`.

#[allow(dead_code)]
#[path = "../tests/cli/scripted.rs"]
mod scripted;
#[allow(dead_code)]
#[path = "../tests/cli/support.rs"]
mod support;

use std::{
    fmt::Write,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use clap::Parser;
use plyfleet_engine::Board;
use plyfleet_proto::{Connection, rpc, v1::ListRunsRequest};
use sqlx::{AnyConnection, AssertSqlSafe, Connection as _};
use tokio::{task::JoinSet, time::sleep};

use scripted::ScriptedWorker;
use support::Home;

/// A job that claims to have taken this long makes the next ones as small as can be.
const CLAIMED_US: u64 = 3_600_000_000;

/// What the coordinator asks of a fleet of 1,000.
const HEARTBEAT: Duration = Duration::from_secs(10);

#[derive(Parser)]
struct Options {
    /// An empty Postgres database [default: a new SQLite file]
    #[arg(long)]
    db: Option<String>,
    #[arg(long, default_value_t = 1000)]
    workers: u32,
    #[arg(long, default_value_t = 400)]
    job_ms: u64,
    /// The suite's positions, of which some 12,000 go to the first few jobs
    #[arg(long, default_value_t = 70_000, value_parser = clap::value_parser!(u32).range(16_000..))]
    jobs: u32,
    /// Finished jobs to put into the store first, a hundred to a run
    #[arg(long, default_value_t = 0)]
    history: u64,
    /// Passed by cargo
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Default)]
struct Samples {
    completions: Vec<Instant>,
    /// From sending a result to holding the next job, and so with the commits of both.
    leases: Vec<Duration>,
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let options = Options::parse();
    let home = Home::new();
    let db = options.db.clone().unwrap_or_else(|| home.path("load.db").display().to_string());
    home.run(&format!("perft 1 --db {db}")).exits(0);
    add_history(&db, options.history).await;
    home.write("load.epd", suite(options.jobs as usize));
    let (server, url) = home.serve(&format!("--db {db}"));
    let token = home.read("plyfleet/token");
    let connect = || Connection::new(&url, Some(&token), None).unwrap();
    let run = home.run(&format!("suite load.epd --detach --coordinator {url}")).exits(0).stdout;

    // The first jobs are sized by a guess, and one worker clears them away.
    let first = ScriptedWorker::join(&connect(), scripted::info("first")).await.unwrap();
    for _ in 0..20 {
        let job = first.lease().await;
        first.complete(&job, scripted::count(&job, 0), CLAIMED_US).await;
    }
    let mut joining = JoinSet::new();
    for number in 0..options.workers {
        let (connection, info) = (connect(), scripted::info(&format!("w{number}")));
        joining.spawn(async move { ScriptedWorker::join(&connection, info).await.unwrap() });
    }
    let (samples, mut workers) = (Arc::<Mutex<Samples>>::default(), JoinSet::new());
    let hold = Duration::from_millis(options.job_ms);
    for (worker, number) in joining.join_all().await.into_iter().zip(0..) {
        let (samples, delay) = (samples.clone(), hold * number / options.workers);
        workers.spawn(async move {
            sleep(delay).await;
            work(worker, hold, samples).await;
        });
    }
    let start = Instant::now() + Duration::from_secs(1);
    let mut watcher = home.start(&format!("watch {} --coordinator {url}", run.trim()));
    let (client, mut listings) = (connect(), Vec::new());
    while watcher.is_running() {
        assert!(workers.try_join_next().is_none(), "a worker has failed");
        let asked = Instant::now();
        rpc!(client, runs.list_runs(ListRunsRequest { limit: 2, ..<_>::default() })).await.unwrap();
        listings.push(asked.elapsed());
        sleep(Duration::from_millis(100)).await;
    }
    watcher.wait().exits(0);

    let Samples { mut completions, leases } = std::mem::take(&mut *samples.lock().unwrap());
    completions.retain(|&time| time > start);
    let seconds = (*completions.last().expect("the run was too short") - start).as_secs_f64();
    println!(
        "{} completions in {seconds:.1} s: {:.0} a second",
        completions.len(),
        completions.len() as f64 / seconds
    );
    print_times("lease", leases);
    print_times("runs", listings);
    let status =
        std::fs::read_to_string(format!("/proc/{}/status", server.id())).unwrap_or_default();
    status
        .lines()
        .filter(|line| line.starts_with("VmHWM"))
        .for_each(|peak| println!("coordinator {peak}"));
}

async fn work(worker: ScriptedWorker, hold: Duration, samples: Arc<Mutex<Samples>>) {
    let held = Mutex::new(worker.lease().await);
    let current = || held.lock().unwrap().clone();
    // Like a real worker's, they cross its completions.
    let heartbeats = async {
        sleep(HEARTBEAT.mul_f64(f64::from(getrandom::u32().unwrap()) / f64::from(u32::MAX))).await;
        loop {
            worker.heartbeat(&[&current()]).await;
            sleep(HEARTBEAT).await;
        }
    };
    let jobs = async {
        loop {
            let job = current();
            let outcome = scripted::count(&job, 0);
            sleep(hold).await;
            let asked = Instant::now();
            let mut reply = worker.complete_and_ask(&job, outcome, CLAIMED_US).await;
            assert!(reply.accepted);
            samples.lock().unwrap().completions.push(Instant::now());
            let next = match reply.jobs.pop() {
                Some(next) => next,
                None => worker.lease().await,
            };
            *held.lock().unwrap() = next;
            samples.lock().unwrap().leases.push(asked.elapsed());
        }
    };
    tokio::join!(heartbeats, jobs);
}

/// Positions near the start, each with its count at depth 2.
fn suite(positions: usize) -> String {
    let mut boards = vec![Board::start()];
    while boards.len() < positions {
        boards = boards.iter().flat_map(Board::children).map(|(_, child)| child).collect();
    }
    boards[..positions].iter().fold(String::new(), |mut text, board| {
        let nodes: u32 = board.children().map(|(_, child)| child.count_legal_moves()).sum();
        writeln!(text, "{board} ;D2 {nodes}").unwrap();
        text
    })
}

/// Multiplies the store's one run, and its one job.
async fn add_history(db: &str, jobs: u64) {
    let runs = jobs / 100;
    if runs == 0 {
        return;
    }
    let numbers = |to| {
        format!("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {to})")
    };
    let columns = "kind, title, search, priority, created_ms, changed_ms, status, is_local, holder, held_until_ms, needs, progress, spec, details";
    let (each_run, each_job) = (numbers(runs), numbers(100));
    let sql = format!(
        "{each_run} INSERT INTO runs (idempotency_key, {columns}) SELECT 'old' || i, {columns} FROM n, runs;
         {each_job} INSERT INTO jobs (run_id, number, size, avoid, work, note, failed_on)
            SELECT id, i, size, avoid, work, note, failed_on FROM runs, n, jobs WHERE id > 1 AND run_id = 1;
         {each_job} INSERT INTO results (run_id, number, attempt, worker_id, void, elapsed_us, outcome)
            SELECT id, i, attempt, worker_id, void, elapsed_us, outcome
            FROM runs, n, results WHERE id > 1 AND run_id = 1"
    );
    sqlx::any::install_default_drivers();
    let url = if db.contains("://") { db.to_owned() } else { format!("sqlite:{db}") };
    let mut connection = AnyConnection::connect(&url).await.unwrap();
    sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut connection).await.unwrap();
    connection.close().await.unwrap();
}

fn print_times(what: &str, mut times: Vec<Duration>) {
    times.sort();
    let percentile = |percent: usize| times[(times.len() - 1) * percent / 100];
    println!("{what}: median {:.1?}, 99th percentile {:.1?}", percentile(50), percentile(99));
}
