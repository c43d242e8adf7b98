//! What a match runner itself costs: plyfleet's CPU time per ply, beside that of fastchess.
//!
//! Both get one command line, play the same games of Stockfish at one node a move or at `LIMIT`,
//! check every variation, and write the games as PGN; plyfleet also stores them. The engines' own
//! time is left out. It needs Linux's `/proc`.

use std::{
    env,
    error::Error,
    fs, io,
    path::{Path, absolute},
    process::{self, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

const USAGE: &str = "usage: match_overhead PLYFLEET FASTCHESS STOCKFISH BOOK.epd [ROUNDS [LIMIT]]";

/// `/proc` counts time in these on every architecture.
const TICK: Duration = Duration::from_millis(10);

/// Each runner plays the match this often, in turns, so that both meet the same disturbances.
const TURNS: usize = 4;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[derive(Default)]
struct Cost {
    games: u32,
    plies: u32,
    cpu: Duration,
    wall: Duration,
}

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [plyfleet, fastchess, stockfish, book, rest @ ..] = &arguments[..] else {
        return Err(USAGE.into());
    };
    let engine = format!("cmd={}", absolute(stockfish)?.display());
    let book = format!("file={}", absolute(book)?.display());
    let mut flags =
        vec!["-engine", &engine, "name=A", "-engine", &engine, "name=B", "-openings", &book];
    flags.extend(
        "-concurrency 2 -check-mate-pvs -pgnout file=games.pgn append=false -rounds".split(' '),
    );
    flags.push(rest.first().map_or("200", String::as_str));
    flags.extend(["-each", "option.Hash=1", rest.get(1).map_or("nodes=1", String::as_str)]);

    let folder = env::temp_dir().join(format!("match-overhead-{}", process::id()));
    fs::create_dir(&folder)?;
    let mut costs = [Cost::default(), Cost::default()];
    for _ in 0..TURNS {
        for (runner, cost) in [plyfleet, fastchess].into_iter().zip(&mut costs) {
            play(&absolute(runner)?, &flags, &folder, cost)?;
        }
    }
    fs::remove_dir_all(&folder)?;

    let figures = costs.each_ref().map(|cost| {
        (
            cost.cpu.as_secs_f64() * 1e6 / f64::from(cost.plies),
            f64::from(cost.games) / cost.wall.as_secs_f64(),
        )
    });
    for ((name, cost), (micros, rate)) in ["plyfleet", "fastchess"].iter().zip(&costs).zip(figures)
    {
        println!(
            "{name:<10} {} games, {} plies: {micros:.1} µs of CPU a ply, {rate:.1} games/s",
            cost.games, cost.plies
        );
    }
    let [ours, theirs] = figures;
    println!(
        "plyfleet / fastchess: {:.2} of the CPU, {:.2} times the games a second",
        ours.0 / theirs.0,
        ours.1 / theirs.1
    );
    Ok(())
}

fn play(runner: &Path, flags: &[&str], folder: &Path, cost: &mut Cost) -> Result<()> {
    let mut command = Command::new(runner);
    command.args(flags).current_dir(folder).stdout(Stdio::null()).stderr(Stdio::piped());
    command.env("PLYFLEET_DB", folder.join("store.db")).env_remove("PLYFLEET_COORDINATOR");
    let (began, mut child) = (Instant::now(), command.spawn()?);

    // This ends when the runner does. Polling meanwhile would interrupt the engines.
    let messages = io::read_to_string(child.stderr.take().expect("it is piped"))?;
    // Only until it is waited for can a process's own time be told from its children's.
    cost.cpu += loop {
        let stat = fs::read_to_string(format!("/proc/{}/stat", child.id()))?;
        let fields: Vec<_> = stat.rsplit(") ").next().unwrap_or_default().split(' ').collect();
        if fields[0] == "Z" {
            break TICK * (fields[11].parse::<u32>()? + fields[12].parse::<u32>()?);
        }
        thread::sleep(TICK);
    };
    cost.wall += began.elapsed();
    if !child.wait()?.success() {
        return Err(format!("{} failed:\n{messages}", runner.display()).into());
    }
    for line in fs::read_to_string(folder.join("games.pgn"))?.lines() {
        if let Some(count) = line.strip_prefix("[PlyCount \"") {
            cost.games += 1;
            cost.plies += count.trim_end_matches(['"', ']']).parse::<u32>()?;
        }
    }
    Ok(())
}
