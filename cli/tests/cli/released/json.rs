//! The JSON of commands and routes keeps its fields and their types. Every run here is new, since a
//! stored report only repeats what its writer put into it.

use std::{collections::BTreeSet, net::TcpListener};

use serde_json::Value;

use crate::{
    diagnosis::GENERATOR,
    matches::mock,
    support::{Home, KIWIPETE, wait_for},
    web::http::get,
};

/// Objects whose keys depend on the position or on the games.
const MAPS: [&str; 2] = ["divide", "terminations"];

const MATCH: &str =
    "match --each cmd=builtin --resign movecount=1 score=200 --maxmoves 15 --seed 1";

#[derive(Default)]
struct Fields(BTreeSet<String>);

impl Fields {
    fn add(&mut self, path: &str, value: &Value) {
        let kind = match value {
            // A figure that was undefined may have any type.
            Value::Null => "",
            Value::Bool(_) => " boolean",
            Value::Number(number) if number.is_f64() => " number",
            Value::Number(_) => " integer",
            Value::String(_) => " string",
            Value::Array(values) => {
                values.iter().for_each(|value| self.add(&format!("{path}[]"), value));
                " array"
            }
            Value::Object(fields) => {
                let is_map = MAPS.iter().any(|name| path.ends_with(&format!(".{name}")));
                for (key, value) in fields {
                    self.add(&format!("{path}.{}", if is_map { "*" } else { key }), value);
                }
                " object"
            }
        };
        self.0.insert(format!("{path}:{kind}"));
    }

    /// Runs each command, checks its exit code, and files its fields under the given name.
    fn add_commands(&mut self, home: &Home, commands: &[(&str, i32, &str)]) {
        for &(name, code, line) in commands {
            self.add(&format!("{name} "), &home.run(&format!("{line} --json")).exits(code).json());
        }
    }

    fn add_route(&mut self, url: &str, route: &str) {
        self.add(&format!("GET {route} "), &get(&format!("{url}{route}")).json());
    }
}

#[test]
fn counts_keep_their_fields() {
    let (home, mut fields) = (Home::new(), Fields::default());
    home.write("wrong.epd", format!("{KIWIPETE} ;D1 48 ;D2 2040"));
    home.write("promotion.epd", "8/8/8/8/8/k7/7p/K7 w - - ;D2 9");
    home.write("miscounted.txt", "a1b1: 5\n");
    home.write("invented.txt", "a1a2: 1\n");
    let fen = "--fen '8/8/8/8/8/k7/7p/K7 w - -'";
    let faulty = format!("--engine 'cmd={}' 'args=underpromotion go'", *GENERATOR);
    let blind = format!("--engine 'cmd={}' 'args=pinned-knight go'", *GENERATOR);
    let pinned = "--fen '7k/8/8/8/8/8/8/KN5r w - -'";
    fields.add_commands(
        &home,
        &[
            ("perft", 0, "perft 3 --divide --stats --verify --expect 8902 --label key=value"),
            ("perft", 0, "perft 2 --each-depth --stats"),
            ("perft", 1, &format!("perft 2 {fen} {faulty}")),
            ("perft", 1, &format!("perft 1 {pinned} {blind}")),
            ("perft --estimate", 0, "perft 4 --estimate"),
            ("perft --against", 1, &format!("perft 2 {fen} --against miscounted.txt")),
            ("perft --against", 1, &format!("perft 2 {fen} --against invented.txt")),
            ("suite", 1, "suite wrong.epd --verify"),
            ("suite", 1, &format!("suite promotion.epd {faulty}")),
        ],
    );
    let export = home.run("export 1").exits(0).stdout;
    export.lines().for_each(|line| fields.add("export ", &line.parse().unwrap()));
    home.write("counts.jsonl", export);
    fields.add_commands(&home, &[("audit", 0, "audit counts.jsonl")]);
    super::assert_keeps("json-counts.txt", &fields.0);
}

#[test]
fn matches_and_tunes_keep_their_fields() {
    let (home, mut fields) = (Home::new(), Fields::default());
    home.write("params.txt", "FutilityMargin, int, 90, 0, 200, 10, 0.002");
    let engines = "--engine nodes=150 option.Hash=1 option.Threads=1 --engine nodes=100";
    let crashing = mock::keys(&["go=crash"]);
    let faulty =
        format!("match --engine {crashing} --engine cmd=builtin --each depth=1 --rounds 1");
    let tune = "tune --engine cmd=builtin depth=1 --params params.txt --rounds 2 --maxmoves 2";
    fields.add_commands(
        &home,
        &[
            ("match", 3, &format!("{MATCH} {engines} --rounds 12 --sprt")),
            ("match", 0, &format!("{MATCH} {engines} --engine nodes=125 --rounds 6")),
            ("match", 0, &faulty),
            ("tune", 0, tune),
            ("stats", 0, "stats 20,480,1000,540,30 --sprt"),
            ("stats", 0, "stats 20,50,30"),
            ("stats --plan", 0, "stats --plan"),
        ],
    );
    super::assert_keeps("json-matches.txt", &fields.0);
}

#[test]
fn other_commands_and_routes_keep_their_fields() {
    let (home, mut fields) = (Home::new(), Fields::default());
    home.write("games.pgn", "[White \"A\"]\n\n1. e4 *\n\n1. e5 *");
    let receiver = TcpListener::bind("127.0.0.1:0").unwrap();
    let webhook = format!("webhook add team http://{}/", receiver.local_addr().unwrap());
    let idle = "perft 2 --listen 127.0.0.1:0 --threads 0 --max-time 0s";
    fields.add_commands(
        &home,
        &[
            ("perft", 3, idle),
            ("prioritize", 0, "prioritize 1 5"),
            ("pause", 0, "pause 1"),
            ("cancel", 0, "cancel 1"),
            ("resume", 0, "resume 1"),
            ("rerun", 0, "rerun 1"),
            ("show", 0, "show 1"),
            ("watch", 0, "watch 1"),
            ("runs", 0, "runs"),
            ("error", 2, "show 99"),
            ("error", 2, "perft --no-such-flag"),
            ("bench", 0, "bench --depth 1"),
            ("board", 0, "board --moves e2e4"),
            ("pgn", 2, "pgn games.pgn"),
            ("doctor", 0, "doctor"),
            ("token create", 0, "token create ci --role read"),
            ("token list", 0, "token list"),
            ("token revoke", 0, "token revoke ci"),
            ("webhook add", 0, &webhook),
            ("webhook list", 0, "webhook list"),
            ("webhook remove", 0, "webhook remove team"),
            ("store backup", 0, "store backup saved.db"),
            ("store prune", 0, "store prune --older-than 1d"),
        ],
    );
    let (_server, url) = home.serve("");
    let _worker = home.worker(&url, "--name node");
    let endless = format!("perft 12 --hash 0 --detach --coordinator {url}");
    fields.add_commands(&home, &[("perft --detach", 0, &endless)]);
    let busy = |list: Value| list["workers"][0]["jobs"][0].is_object().then_some(list);
    let (command, route) = (format!("workers --json --coordinator {url}"), "/api/v1/workers");
    fields.add("workers ", &wait_for("a job", || busy(home.run(&command).json())));
    let list = wait_for("a job", || busy(get(&format!("{url}{route}")).json()));
    fields.add(&format!("GET {route} "), &list);
    home.run(&format!("cancel 3 --coordinator {url}")).exits(0);
    home.run(&format!("perft 2 --coordinator {url}")).exits(0);
    let purge = format!("purge 4 --worker node --coordinator {url}");
    fields.add_commands(&home, &[("purge", 0, &purge)]);
    // This run is sure to have a cause.
    home.run(idle).exits(3);
    for route in ["/api/v1/runs", "/api/v1/runs/1"] {
        fields.add_route(&url, route);
    }
    super::assert_keeps("json-commands.txt", &fields.0);
}

#[cfg(unix)]
#[test]
#[ignore = "needs git and make"]
fn tests_bisections_and_series_keep_their_fields() {
    use crate::revisions::{Engine, Play};

    let (home, mut fields) = (Home::new(), Fields::default());
    let engine = Engine::create(&home, Play::Strong);
    let night = "test --series main --stage perft,stc --rounds 2 --seed 1";
    fields.add_commands(&home, &[("test", 0, night)]);
    engine.commit(Play::NoBishopPromotion, "Simplify");
    fields.add_commands(
        &home,
        &[
            ("test", 1, night),
            ("bisect", 0, "bisect HEAD~ HEAD"),
            ("runs --series", 0, "runs --series main"),
            ("schedule add", 0, "schedule add later --cron '0 3 29 2 *'"),
            ("schedule list", 0, "schedule list"),
            ("schedule run", 0, "schedule run later"),
            ("schedule remove", 0, "schedule remove later"),
        ],
    );
    let (_server, url) = home.serve("");
    for route in ["/api/v1/series", "/api/v1/series/main"] {
        fields.add_route(&url, route);
    }
    super::assert_keeps("json-revisions.txt", &fields.0);
}
