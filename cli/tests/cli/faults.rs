//! Perft, suite and match runs on a cluster of two coordinators and two workers, under a seeded
//! series of faults. Three bad workers stay with them: one always fails, one is 20 times slower,
//! and one cannot build. `PLYFLEET_TEST_FAULTS` sets their number, and `PLYFLEET_TEST_SEED` the seed.

use std::{
    collections::BTreeMap,
    env,
    sync::{Arc, atomic::Ordering::Relaxed},
    thread::{self, sleep},
    time::Duration,
};

use plyfleet_proto::{
    Connection,
    v1::{Failure, WorkerInfo},
};
use rand_chacha::{
    ChaCha8Rng,
    rand_core::{Rng, SeedableRng},
};
use serde_json::Value;

use crate::{
    proxy::Proxy,
    revisions::{Engine, Play},
    scripted::{ScriptedWorker, info},
    stores::{TestStore, block_on, control_postgres, own_postgres},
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
    FreezeStore,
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
        self.workers[index] = Some(
            self.home.worker(&self.urls(index), &format!("--name worker-{index} --allow-external")),
        );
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
            Fault::FreezeStore => self.store.while_frozen(|| sleep(LEASE * 2)),
            Fault::RestartPostgres => control_postgres("restart"),
        }
    }

    /// They work until what this returns is dropped.
    fn add_bad_workers(&self) -> (Arc<Process>, Process) {
        let slow = Arc::new(self.home.worker(&self.urls(0), "--name slow"));
        let line = format!(
            "worker --coordinator {} --threads 1 --allow-external --name broken --cache broken",
            self.urls(1)
        );
        let broken = self.home.spawn(self.home.command(&line).env("BROKEN", "1"));
        let slowed = Arc::downgrade(&slow);
        thread::spawn(move || {
            while let Some(worker) = slowed.upgrade() {
                worker.signal("STOP");
                sleep(Duration::from_millis(380));
                worker.signal("CONT");
                sleep(Duration::from_millis(20));
            }
        });
        let (urls, token, is_on) =
            (self.urls(0), self.home.read("plyfleet/token"), Arc::downgrade(&slow));
        thread::spawn(move || {
            block_on(async {
                let connection = Connection::new(&urls, Some(&token), None)
                    .unwrap()
                    .with_patience(Duration::MAX);
                let info = WorkerInfo { allow_external: true, ..info("failing") };
                let worker = ScriptedWorker::join(&connection, info).await.unwrap();
                let fail = async {
                    loop {
                        worker
                            .fail(&worker.lease().await, Failure::Attempt, "it always fails")
                            .await;
                    }
                };
                let stay = async {
                    while is_on.strong_count() > 0 {
                        tokio::time::timeout(LEASE, worker.heartbeat(&[])).await.ok();
                        tokio::time::sleep(LEASE / 3).await;
                    }
                };
                tokio::select! { () = fail => {}, () = stay => {} }
            })
        });
        (slow, broken)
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
    let wanted = setting("PLYFLEET_TEST_FAULTS", 16);
    let mut kinds = vec![
        KillWorker,
        KillCoordinator,
        FreezeWorker,
        CutConnections,
        DelayConnections,
        LoseReplies,
        FreezeStore,
    ];
    kinds.extend(store.is_postgres().then_some(RestartPostgres));

    let home = Home::new();
    let undisturbed = home.run(&format!("{MATCH} --json")).exits(0).json();
    let undisturbed_games = games(&home.run("export 1").exits(0).stdout);
    assert_eq!(undisturbed_games.len(), 120);
    let perft = format!("perft 6 --fen '{KIWIPETE}' --hash 0 --expect 8031647685");
    let mut cluster = Cluster::start(&home, store);
    let engine = Engine::create(&home, Play::Strong);
    home.write("plyfleet.toml", "[engine]\nbench = 'off'\n[perft]\ndepth = 1\nfile = 'suite.epd'");
    home.write(
        "src/Makefile",
        home.read("src/Makefile").replace("all:\n", "all:\n\ttest -z \"$$BROKEN\"\n"),
    );
    ["Guard", "Again"].into_iter().for_each(|message| _ = engine.commit(Play::Strong, message));
    let _bad_workers = cluster.add_bad_workers();
    let mut suffered = BTreeMap::<Fault, u64>::new();
    let mut deck = Vec::new();
    while suffered.values().sum::<u64>() < wanted {
        let runs = [perft.as_str(), "suite --depth 4 --hash 0 --verify", MATCH, "test"];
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
        let [perft, suite, played, tested]: [Value; 4] =
            watchers.map(|watcher| watcher.wait().exits(0).json());
        assert_eq!(perft["nodes"], "8031647685");
        assert_eq!(suite["checks"], 4 * suite["positions"].as_u64().unwrap());
        assert_eq!(tested["stages"][1]["report"]["checks"], 1);
        assert_eq!(played["pentanomial"], undisturbed["pentanomial"]);
        assert!(games(&cluster.ask(&format!("export {}", runs[2]))) == undisturbed_games);
    }
    println!("{suffered:?}");
}

#[test]
#[ignore = "needs git and make"]
fn every_result_is_exact_under_faults_on_sqlite() {
    every_result_is_exact_under_faults(&TestStore::sqlite());
}

#[test]
#[ignore = "needs Postgres, git and make"]
fn every_result_is_exact_under_faults_on_postgres() {
    let _server = own_postgres();
    every_result_is_exact_under_faults(&TestStore::postgres());
}
