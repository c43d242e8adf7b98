//! Perft, suite and match runs on a cluster of two coordinators and two workers, under a seeded
//! series of faults. `PLYFLEET_TEST_FAULTS` sets their number, and `PLYFLEET_TEST_SEED` the seed.

use std::{
    collections::BTreeMap,
    env,
    process::Command,
    sync::{Arc, atomic::Ordering::Relaxed},
    thread::sleep,
    time::Duration,
};

use rand_chacha::{
    ChaCha8Rng,
    rand_core::{Rng, SeedableRng},
};
use serde_json::Value;

use crate::{
    proxy::Proxy,
    stores::{TestStore, own_postgres},
    support::{Home, KIWIPETE, Process, wait_for},
};

const LEASE: Duration = Duration::from_secs(1);

/// With a node limit and one seed the games are the same, wherever and whenever they are played.
const MATCH: &str =
    "match --engine cmd=builtin nodes=300 --engine cmd=builtin nodes=200 --rounds 60 --seed 7";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    KillWorker,
    KillCoordinator,
    FreezeWorker,
    CutConnections,
    DelayConnections,
    /// So that completions are sent again.
    LoseReplies,
    RestartPostgres,
}

struct Cluster<'a> {
    home: &'a Home,
    store: &'a TestStore,
    proxies: [(Arc<Proxy>, String); 2],
    coordinators: [Option<Process>; 2],
    workers: [Option<Process>; 2],
}

impl<'a> Cluster<'a> {
    fn start(home: &'a Home, store: &'a TestStore) -> Self {
        let proxies = [Proxy::start(), Proxy::start()];
        let mut cluster =
            Self { home, store, proxies, coordinators: [None, None], workers: [None, None] };
        (0..2).for_each(|index| cluster.replace_coordinator(index));
        (0..2).for_each(|index| cluster.replace_worker(index));
        cluster
    }

    fn urls(&self, first: usize) -> String {
        format!("{},{}", self.proxies[first].1, self.proxies[1 - first].1)
    }

    fn replace_coordinator(&mut self, index: usize) {
        // Until the new one is up, the relay connects to nothing.
        self.proxies[index].0.point_at("");
        self.coordinators[index] = None;
        let (server, url) =
            self.home.serve(&format!("{} --lease {}s", self.store.db(), LEASE.as_secs()));
        self.proxies[index].0.point_at(&url);
        self.coordinators[index] = Some(server);
    }

    fn replace_worker(&mut self, index: usize) {
        self.workers[index] = None;
        self.workers[index] =
            Some(self.home.worker(&self.urls(index), &format!("--name worker-{index}")));
    }

    fn suffer(&mut self, fault: Fault, index: usize) {
        let proxy = &self.proxies[index].0;
        match fault {
            Fault::KillWorker => self.replace_worker(index),
            Fault::KillCoordinator => self.replace_coordinator(index),
            Fault::FreezeWorker => {
                let worker = self.workers[index].as_ref().unwrap();
                worker.signal("STOP");
                sleep(LEASE * 2);
                worker.signal("CONT");
            }
            Fault::CutConnections => proxy.cut(),
            Fault::DelayConnections => {
                proxy.delay_ms.store(150, Relaxed);
                sleep(LEASE / 2);
                proxy.delay_ms.store(0, Relaxed);
            }
            Fault::LoseReplies => {
                proxy.swallows_replies.store(true, Relaxed);
                sleep(LEASE / 2);
                proxy.cut();
            }
            Fault::RestartPostgres => {
                let restart = env::var("PLYFLEET_TEST_POSTGRES_RESTART")
                    .expect("a command that restarts Postgres");
                assert!(Command::new("sh").args(["-c", &restart]).status().unwrap().success());
            }
        }
    }

    /// A client gives up after a moment, so it is run until the cluster has recovered.
    fn ask(&self, line: &str) -> String {
        wait_for("the cluster to answer", || {
            let ran = self.home.run(&format!("{line} --coordinator {}", self.urls(0)));
            (ran.code == Some(0)).then_some(ran.stdout)
        })
    }
}

/// The moves of every game, in order.
fn games(pgn: &str) -> Vec<String> {
    let game = |game: Result<plyfleet_engine::pgn::PgnGame, _>| {
        let game = game.unwrap();
        format!("{} {:?}", game.main_line().start(), game.main_line().moves().collect::<Vec<_>>())
    };
    plyfleet_engine::pgn::Reader::new(pgn.as_bytes()).map(game).collect()
}

fn every_result_is_exact_under_faults(store: &TestStore) {
    use Fault::*;
    let setting =
        |name, default| env::var(name).map_or(default, |value: String| value.parse().unwrap());
    let mut random = ChaCha8Rng::seed_from_u64(setting("PLYFLEET_TEST_SEED", 1));
    let wanted = setting("PLYFLEET_TEST_FAULTS", 14);
    let mut kinds = vec![
        KillWorker,
        KillCoordinator,
        FreezeWorker,
        CutConnections,
        DelayConnections,
        LoseReplies,
    ];
    kinds.extend(store.is_postgres().then_some(RestartPostgres));

    let home = Home::new();
    let undisturbed = home.run(&format!("{MATCH} --json")).exits(0).json();
    let undisturbed_games = games(&home.run("export 1").exits(0).stdout);
    assert_eq!(undisturbed_games.len(), 120);
    let perft = format!("perft 6 --fen '{KIWIPETE}' --hash 0 --expect 8031647685");
    let mut cluster = Cluster::start(&home, store);
    let mut suffered = BTreeMap::<Fault, u64>::new();
    let mut deck = Vec::new();
    while suffered.values().sum::<u64>() < wanted {
        let runs = [perft.as_str(), "suite --depth 4 --hash 0 --verify", MATCH];
        let runs = runs.map(|line| cluster.ask(&format!("{line} --detach")).trim().to_owned());
        let mut watchers = runs.each_ref().map(|run| {
            home.start(&format!("watch {run} --json --coordinator {}", cluster.urls(1)))
        });
        while watchers.iter_mut().any(Process::is_running)
            && suffered.values().sum::<u64>() < wanted
        {
            // Every kind comes up once before any comes up again.
            if deck.is_empty() {
                deck = kinds.clone();
            }
            let fault = deck.swap_remove(random.next_u32() as usize % deck.len());
            cluster.suffer(fault, random.next_u32() as usize % 2);
            *suffered.entry(fault).or_default() += 1;
            sleep(Duration::from_millis(random.next_u64() % 600));
        }
        let [perft, suite, played]: [Value; 3] =
            watchers.map(|watcher| watcher.wait().exits(0).json());
        assert_eq!(perft["nodes"], "8031647685");
        assert_eq!(suite["checks"], 4 * suite["positions"].as_u64().unwrap());
        assert_eq!(played["pentanomial"], undisturbed["pentanomial"]);
        assert!(games(&cluster.ask(&format!("export {}", runs[2]))) == undisturbed_games);
    }
    println!("{suffered:?}");
}

#[test]
fn every_result_is_exact_under_faults_on_sqlite() {
    every_result_is_exact_under_faults(&TestStore::sqlite());
}

#[test]
#[ignore = "needs Postgres"]
fn every_result_is_exact_under_faults_on_postgres() {
    let _server = own_postgres();
    every_result_is_exact_under_faults(&TestStore::postgres());
}
