//! The built-in player as a program of its own, without the rest of plyfleet.

fn main() -> std::io::Result<()> {
    plyfleet_engine::uci::run(std::io::stdin().lock(), std::io::stdout())
}
