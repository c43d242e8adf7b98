//! How many positions a second one coordinator takes in, how much they take in the store, and how fast
//! `export` writes them. Simulated workers play random games, and send them over real gRPC.
//!
//! `cargo bench -p plyfleet --bench datagen -- [POSITIONS]`, by default 100M. It needs Linux.

#[allow(dead_code)]
#[path = "../tests/cli/scripted.rs"]
mod scripted;
#[allow(dead_code)]
#[path = "../tests/cli/support.rs"]
mod support;

use std::{
    fs,
    time::{Duration, Instant},
};

use plyfleet_engine::{Board, Move, training::pack_game};
use plyfleet_proto::{
    Connection, LEVEL,
    v1::{DatagenOutcome, Outcome, WorkerInfo, outcome, work},
};
use rand_chacha::rand_core::{Rng, SeedableRng};

use scripted::ScriptedWorker;
use support::{Home, Process};

const WORKERS: u32 = 1000;

/// What a game of 110 plies takes at 5,000 nodes a move. Jobs are sized by it.
const GAME_US: u64 = 500_000;

/// Random plies, of which the first ten are its opening.
fn game(number: u64) -> Vec<u8> {
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(number);
    let (mut board, mut start, mut moves) =
        (Board::start(), Board::start(), Vec::<(Move, i16)>::new());
    for ply in 0..120 {
        let legal = board.legal_moves();
        let mv = legal[random.next_u32() as usize % legal.len()];
        if board.after_unchecked(mv).outcome().is_some() {
            break;
        }
        board.play_unchecked(mv);
        match ply {
            ..10 => start = board,
            _ => moves.push((mv, random.next_u32() as i16 / 64)),
        }
    }
    if moves.is_empty() {
        return Vec::new();
    }
    pack_game(&start, moves.into_iter(), 1).unwrap()
}

/// Its CPU seconds, and its peak memory in MiB.
fn usage(process: &Process) -> Option<(f64, u64)> {
    let read = |name| fs::read_to_string(format!("/proc/{}/{name}", process.id())).ok();
    let ticks: f64 =
        read("stat")?.split(' ').skip(13).take(2).filter_map(|it| it.parse::<f64>().ok()).sum();
    let peak = read("status")?.lines().find_map(|it| {
        it.strip_prefix("VmHWM:")?.trim_end_matches("kB").trim().parse::<u64>().ok()
    })?;
    Some((ticks / 100.0, peak >> 10))
}

#[tokio::main]
async fn main() {
    let size = std::env::args().skip(1).find(|word| word != "--bench").unwrap_or("100M".into());
    let home = Home::new();
    let (server, url) = home.serve("--db data.db --lease 1h");
    let connection = Connection::new(&url, Some(&home.read("plyfleet/token")), None).unwrap();
    let mut workers = tokio::task::JoinSet::new();
    for number in 0..WORKERS {
        let info = WorkerInfo { level: LEVEL, ..scripted::info(&format!("worker-{number}")) };
        let worker = ScriptedWorker::join(&connection, info).await.unwrap();
        workers.spawn(async move {
            loop {
                let job = worker.lease().await;
                let Some(work::Kind::Datagen(work)) = &job.work.as_ref().unwrap().kind else {
                    panic!("another job")
                };
                let games = (work.first_game..).take(work.games as usize).map(game).collect();
                let kind = Some(outcome::Kind::Datagen(DatagenOutcome { games, ..<_>::default() }));
                worker.complete(&job, Outcome { kind }, GAME_US * u64::from(work.games)).await;
            }
        });
    }
    let began = Instant::now();
    home.run(&format!("datagen --engine cmd=builtin nodes=1 --positions {size} --out data --detach --coordinator {url}")).exits(0);
    let mut watcher = home.start(&format!("watch 1 --json --coordinator {url}"));
    while watcher.is_running() {
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    let (seconds, (cpu, peak)) = (began.elapsed().as_secs_f64(), usage(&server).unwrap());
    let positions = watcher.wait().exits(0).json()["positions"].as_f64().unwrap();
    println!(
        "coordinator: {:.0} positions a second; {:.0} for each CPU second; {peak} MiB",
        positions / seconds,
        positions / cpu
    );
    workers.shutdown().await;
    #[cfg(unix)]
    server.signal("TERM");
    server.wait();
    println!(
        "store: {:.2} bytes a position",
        fs::metadata(home.path("data.db")).unwrap().len() as f64 / positions
    );
    for format in ["viri", "bullet", "text"] {
        let mut export =
            home.start(&format!("export 1 --db data.db --format {format} --output /dev/null"));
        let (mut cpu, mut peak) = (0.0, 0);
        while export.is_running() {
            (cpu, peak) = usage(&export).unwrap_or((cpu, peak));
            std::thread::sleep(Duration::from_millis(20));
        }
        export.wait().exits(0);
        println!(
            "export as {format}: {:.0} positions for each CPU second; {peak} MiB",
            positions / cpu
        );
    }
}
