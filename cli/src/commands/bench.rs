//! `plyfleet bench`

use anyhow::Result;
use plyfleet_engine::search::{Bench, bench};
use serde_json::json;

use crate::{exit::Exit, output};

/// Print the built-in player's node count and speed, in OpenBench's form
#[derive(clap::Args)]
#[command(after_help = "Example:\n  plyfleet bench")]
pub(crate) struct Args {
    /// The depth to which each position is searched
    #[arg(long, value_name = "N", default_value_t = Bench::DEPTH, value_parser = clap::value_parser!(u32).range(1..=100))]
    depth: u32,
    /// Print one JSON object in place of the text
    #[arg(long)]
    json: bool,
}

impl Args {
    pub(super) fn run(self) -> Result<Exit> {
        let bench = bench(self.depth);
        if self.json {
            output::print_json(
                &json!({ "nodes": bench.nodes.to_string(), "nps": bench.nodes_per_second() }),
            )?;
        } else {
            output::print(&format!("{bench}\n"))?;
        }
        Ok(Exit::Success)
    }
}
