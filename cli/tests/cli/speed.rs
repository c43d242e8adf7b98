//! `plyfleet speed`, on scripts that print a bench.

use crate::support::Home;

/// Its speed wavers by up to 1%.
fn bench(home: &Home, name: &str, nodes: u32, nps: u32) {
    home.script(name, &format!("echo {name} $* >>log; echo {nodes} nodes $(({nps} + $(cksum <log | cut -d' ' -f1) % 1000)) nps"));
}

#[test]
fn each_verdict_has_its_exit_code() {
    let home = Home::new();
    for (name, nodes, nps) in
        [("base", 7, 100_000), ("twin", 7, 100_000), ("slow", 7, 97_000), ("other", 8, 100_000)]
    {
        bench(&home, name, nodes, nps);
    }
    let speed = |one: &str, other: &str, more: &str| {
        home.run(&format!(
            "speed --engine cmd=./{one} --engine cmd=./{other} --threads 1 --seed 1 {more}"
        ))
    };
    let report = speed("slow", "base", "--json --bench-args '16 1'").exits(1).json();
    let [lower, ratio, upper] = ["lower", "ratio", "upper"].map(|it| report[it].as_f64().unwrap());
    assert!(lower < ratio && ratio < upper && (ratio - 0.97).abs() < 0.01, "{report:#}");
    assert_eq!(
        (&report["verdict"], &report["by_cpu"][0]["ratio"]),
        (&"slower".into(), &report["ratio"])
    );
    let log = home.read("log");
    let order =
        Vec::from_iter(log.lines().take(16).map(|line| line.strip_suffix(" bench 16 1").unwrap()));
    assert!(order.chunks(4).all(|it| it[0] == it[3] && it[1] == it[2] && it[0] != it[1]), "{log}");

    speed("base", "slow", "").exits(0).prints("Verdict: faster");
    speed("twin", "base", "--margin 3").exits(0).prints("the same, within 3%");
    speed("twin", "base", "--rounds 2").exits(3).prints("no interval yet");
    speed("other", "base", "").exits(1).prints("the benches differ, with 8 and 7 nodes");
    home.script("none", "echo unknown command");
    speed("none", "base", "").exits(2).notes("printed no `N nodes`");
}
