//! The benchmark's baseline: `cozy_perft FEN DEPTH` prints cozy-chess's count.
//!
//! It is a program of its own so that it can be built for the CPU at hand, while the kernels that
//! it is compared with keep the default flags.

#[path = "../tests/engine/reference.rs"]
#[expect(dead_code, reason = "the counts are the benchmark's to check")]
mod reference;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [fen, depth] = &arguments[..] else { return Err("usage: cozy_perft FEN DEPTH".into()) };
    let board = fen.parse().map_err(|error| format!("{fen}: {error}"))?;
    let depth: std::num::NonZeroU32 = depth.parse()?;
    println!("{}", reference::cozy_perft(&board, depth.get()));
    Ok(())
}
