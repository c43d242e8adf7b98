//! The built-in player as a program of its own, without the rest of plyfleet.
//!
//! Arguments are obeyed as one command, so `uci bench` prints the line that OpenBench reads.

use std::io;

fn main() -> io::Result<()> {
    let command = Vec::from_iter(std::env::args().skip(1)).join(" ");
    if command.is_empty() {
        plyfleet_engine::uci::run(io::stdin().lock(), io::stdout())
    } else {
        plyfleet_engine::uci::run(command.as_bytes(), io::stdout())
    }
}
