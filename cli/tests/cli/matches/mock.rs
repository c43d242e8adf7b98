//! A UCI engine that misbehaves to order.
//!
//! It is this test program, started again with its orders as `mock:KEY=VALUE` arguments, so there is
//! no second program to build, or for `cargo install` to install.
//!
//! | order | meaning |
//! |---|---|
//! | `uci=ACT`, `ready=ACT`, `go=ACT` | what it does on `uci`, `isready` or `go`; see [`act`] |
//! | `bestmove=TEXT` | what it plays, in place of its first legal move |
//! | `info=TEXT` | a line before each move; may be repeated |
//! | `say=TEXT` | a line after `uciok`; may be repeated |
//! | `obedient` | it moves only once it is sent `stop` |
//! | `log=FILE` | where it notes its process id, its environment and its input |
//! | `chess960` | it lists `UCI_Chess960` |
//! | `deaf` | it ignores `quit` and the end of its input |

use std::{
    env,
    fs::{self, File},
    io::{self, Write},
    process, thread,
    time::Duration,
};

use plyfleet_engine::Board;

use super::QUICK;
use crate::support::{Home, wait_for};

/// Prints a line as a C program does: on Windows it ends in CRLF.
macro_rules! say {
    ($($text:tt)*) => {
        println!("{}{}", format_args!($($text)*), if cfg!(windows) { "\r" } else { "" })
    };
}

/// The keys of an engine named `mock` with these orders, quoted for a command line.
pub(crate) fn keys(orders: &[&str]) -> String {
    let program = env::current_exe().unwrap();
    let mut words = vec![format!("cmd={}", program.display()), "name=mock".into()];
    let test = "matches::mock::without_orders_the_mock_plays_soundly";
    words.extend(["--exact", test, "--nocapture"].map(|word| format!("arg={word}")));
    words.extend(orders.iter().chain(&[""]).map(|order| format!("arg=mock:{order}")));
    shlex::try_join(words.iter().map(String::as_str)).unwrap()
}

/// Waits until the mock with the order `log=log` has been told to move, and returns its process id.
pub(crate) fn wait_for_search(home: &Home) -> u32 {
    let log = wait_for("a search", || {
        fs::read_to_string(home.path("log")).ok().filter(|log| log.contains("\ngo "))
    });
    log.lines().find_map(|line| line.strip_prefix("pid ")?.parse().ok()).unwrap()
}

#[test]
fn without_orders_the_mock_plays_soundly() {
    let orders: Vec<_> =
        env::args().filter_map(|word| Some(word.strip_prefix("mock:")?.to_owned())).collect();
    if !orders.is_empty() {
        serve(&orders);
        process::exit(0);
    }
    let line = format!("match --engine {} nodes=1 {QUICK} --rounds 1 --json", keys(&[]));
    let report = Home::new().run(&line).exits(0).json();
    assert_eq!((&report["games"], &report["faults"]), (&2.into(), &serde_json::json!([])));
}

fn serve(orders: &[String]) {
    let all = |key: &'static str| {
        orders
            .iter()
            .filter_map(move |order| Some(order.strip_prefix(key)?.trim_start_matches('=')))
    };
    let order = |key| all(key).next();
    let mut log =
        order("log").map(|path| File::options().create(true).append(true).open(path).unwrap());
    let mut note = |line: String| {
        log.iter_mut().for_each(|log| log.write_all(format!("{line}\n").as_bytes()).unwrap())
    };
    note(format!("pid {}", process::id()));
    note(format!("variables {:?}", env::vars_os().map(|(name, _)| name).collect::<Vec<_>>()));

    let (mut board, mut chess960) = (Board::start(), false);
    for line in io::stdin().lines().map_while(Result::ok) {
        note(line.clone());
        match line.split(' ').next().unwrap() {
            "uci" => {
                order("uci").map(act);
                say!("\nid name Mock \"1\"\noption name Hash type spin default 16 min 1 max 1024");
                say!("option name Move Overhead type spin default 10 min 0 max 5000");
                say!("option name Threads type spin default 1 min 1 max 64");
                order("chess960")
                    .inspect(|_| say!("option name UCI_Chess960 type check default false"));
                io::stdout().write_all(b"id author Ren\xe9\r\nuciok\r\n").unwrap();
                all("say").for_each(|line| say!("{line}"));
            }
            "setoption" => chess960 |= line.ends_with("UCI_Chess960 value true"),
            "isready" => {
                order("ready").map(act);
                say!("readyok");
            }
            "position" => board = line.parse::<Board>().unwrap().with_chess960(chess960),
            "go" if line.starts_with("go perft ") => {
                let depth = line.rsplit(' ').next().unwrap().parse().unwrap();
                say!("Nodes searched: {}", perft(&board, depth))
            }
            "go" if order("obedient").is_some() => all("info").for_each(|info| say!("info {info}")),
            "go" | "stop" => {
                order("go").map(act);
                all("info").for_each(|info| say!("info {info}"));
                say!(
                    "bestmove {}",
                    order("bestmove").unwrap_or(&board.uci(board.legal_moves()[0]))
                );
            }
            "quit" => break,
            _ => {}
        }
    }
    if order("deaf").is_some() {
        act("stall");
    }
}

fn perft(board: &Board, depth: u32) -> u64 {
    match depth {
        0 => 1,
        _ => {
            board.legal_moves().iter().map(|&mv| perft(&board.after_unchecked(mv), depth - 1)).sum()
        }
    }
}

fn act(what: &str) {
    let mut out = io::stdout();
    match what {
        "crash" => {
            eprintln!("assertion failed: king_count == 2");
            process::exit(7);
        }
        // A test that fails must not leave it behind for ever.
        "stall" => thread::sleep(Duration::from_secs(600)),
        "flood" => {
            while out.write_all(format!("info string {}\n", "x".repeat(4000)).as_bytes()).is_ok() {}
        }
        "endless-line" => while out.write_all(&[b'x'; 4096]).is_ok() {},
        "endless-errors" => while io::stderr().write_all(&[b'x'; 4096]).is_ok() {},
        "complain" => eprintln!("low on coffee"),
        "binary" => out.write_all(b"\x00\xff\xfe\x01\n").unwrap(),
        // Only the first engine of a test to get here waits.
        "wait-once" if fs::create_dir("waited").is_ok() => act("stall"),
        "wait-once" => {}
        ms => thread::sleep(Duration::from_millis(ms.parse().unwrap())),
    }
}
