//! `plyfleet audit`: checks a perft export with no store and no trust in whoever made it.

use std::{
    fs::File,
    hash::{BuildHasher, RandomState},
    io::{BufRead, BufReader, Read},
    path::PathBuf,
};

use anyhow::{Context, Result, bail, ensure};
use chacha20::{
    ChaCha8Rng,
    rand_core::{Rng, SeedableRng},
};
use plyfleet_engine::{
    Board,
    perft::{Counter, Table},
};
use plyfleet_worker::Machine;
use serde_json::json;

use crate::{
    exit::Exit,
    output::OutputOptions,
    sub_counts::{Heading, SubCount},
};

const MAX_LINE_BYTES: u64 = 64 << 10;

/// No plan is cut deeper, or has more paths to its cut.
const MAX_PLY: u32 = 7;
const MAX_PATHS: u128 = 1_000_000_000;

/// Check the export of a perft run: add it up, check its positions, and recount a sample
#[derive(clap::Args)]
#[command(after_help = "Example:\n  plyfleet audit counts.jsonl --sample 100")]
pub(crate) struct Args {
    /// What `plyfleet export` wrote
    file: PathBuf,
    /// How many sub-counts to count again
    #[arg(long, value_name = "N", default_value_t = 100)]
    sample: usize,
    /// The seed that picks them [default: a fresh one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    output: OutputOptions,
}

/// What one pass over an export gives.
#[derive(Default)]
struct Sums {
    sub_counts: u64,
    nodes: u128,
    paths: u128,
    /// The sum of each position's hash times its multiplicity.
    fingerprint: u64,
    ply: Option<u32>,
    sample: Vec<(Board, SubCount)>,
}

impl Args {
    pub(super) fn run(self) -> Result<Exit> {
        // Its keys are drawn now, so no export can have been made to fit them.
        let hasher = RandomState::new();
        let name = self.file.display().to_string();
        let (root, heading, sums) = self.add_up(&hasher).context(name)?;
        let mut faults = Vec::new();
        match heading.nodes {
            Some(claimed) if claimed.0 == sums.nodes => {}
            Some(claimed) => {
                faults.push(format!("the sub-counts add up to {}, not {claimed}", sums.nodes))
            }
            None => faults.push("the run was not finished".into()),
        }
        let ply = sums.ply.unwrap_or(heading.depth.min(MAX_PLY));
        let counter = Counter::new().threads(Machine::cores() as usize);
        if sums.paths > MAX_PATHS || counter.count(&root, ply)? != sums.paths {
            faults.push(format!(
                "the multiplicities add up to {}, which is not the count at ply {ply}",
                sums.paths
            ));
        } else if fingerprint(&root, ply, &hasher) != sums.fingerprint {
            faults.push(format!("the positions and multiplicities are not those at ply {ply}"));
        }
        let table = Table::new((Machine::detect().free_bytes / 2).min(256 << 20))?;
        let counter = counter.table(&table).seed(hasher.hash_one(0));
        for (board, SubCount { fen, depth, nodes, worker, .. }) in &sums.sample {
            let found = counter.count(board, *depth)?;
            if found != nodes.0 {
                faults.push(format!(
                    "{fen} has {found} nodes at depth {depth}, and {worker} gave {nodes}"
                ));
            }
        }

        let status = if faults.is_empty() { "passed" } else { "failed" };
        let text = format!(
            "{}{status}: {} sub-counts at ply {ply} add up to {}; {} were counted again\n",
            faults.iter().map(|fault| format!("FAILED: {fault}\n")).collect::<String>(),
            sums.sub_counts,
            sums.nodes,
            sums.sample.len(),
        );
        let json = json!({
            "status": status,
            "fen": heading.fen,
            "depth": heading.depth,
            "nodes": sums.nodes.to_string(),
            "sub_counts": sums.sub_counts,
            "recounted": sums.sample.len(),
            "faults": faults,
        });
        self.output.write(&text, &json)?;
        Ok(if faults.is_empty() { Exit::Success } else { Exit::Failed })
    }

    fn add_up(&self, hasher: &RandomState) -> Result<(Board, Heading, Sums)> {
        let file = File::open(&self.file).context("cannot read it")?;
        let mut file = BufReader::new(
            encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(file),
        );
        let mut random = ChaCha8Rng::seed_from_u64(self.seed.unwrap_or_else(|| hasher.hash_one(1)));
        let (mut start, mut sums) = (None, Sums::default());
        let mut line = String::new();
        for number in 1.. {
            line.clear();
            let mut take_line = || {
                if file.by_ref().take(MAX_LINE_BYTES).read_line(&mut line)? == 0 {
                    return Ok(false);
                }
                match &start {
                    _ if line.trim().is_empty() => {}
                    None => {
                        let heading: Heading = serde_json::from_str(&line)
                            .context("expected the heading that `export` writes")?;
                        start = Some((heading.fen.parse::<Board>()?, heading));
                    }
                    Some((_, heading)) => {
                        let sub_count =
                            serde_json::from_str(&line).context("expected a sub-count")?;
                        sums.add(sub_count, heading, hasher)?;
                        // Reservoir sampling: every sub-count is as likely to stay as any other.
                        if sums.sample.len() > self.sample {
                            let place = (random.next_u64() % sums.sub_counts) as usize;
                            sums.sample.swap_remove(place.min(self.sample));
                        }
                    }
                }
                anyhow::Ok(true)
            };
            if !take_line().with_context(|| format!("line {number}"))? {
                break;
            }
        }
        let Some((root, heading)) = start else { bail!("it is empty") };
        Ok((root, heading, sums))
    }
}

impl Sums {
    fn add(&mut self, sub_count: SubCount, heading: &Heading, hasher: &RandomState) -> Result<()> {
        let board: Board = sub_count.fen.parse()?;
        let ply = heading.depth.checked_sub(sub_count.depth).filter(|&ply| ply <= MAX_PLY);
        ensure!(
            ply.is_some() && self.ply.or(ply) == ply,
            "its depth of {} does not fit",
            sub_count.depth
        );
        self.ply = ply;
        let nodes = sub_count.nodes.0.checked_mul(sub_count.multiplicity.into());
        self.nodes = nodes
            .and_then(|nodes| nodes.checked_add(self.nodes))
            .context("the sum does not fit 128 bits")?;
        self.sub_counts += 1;
        self.paths += u128::from(sub_count.multiplicity);
        let share = hasher.hash_one(board.pack()).wrapping_mul(sub_count.multiplicity);
        self.fingerprint = self.fingerprint.wrapping_add(share);
        self.sample.push((board, sub_count));
        Ok(())
    }
}

/// The sum of the hashes of the positions at the end of every path of `plies`.
fn fingerprint(board: &Board, plies: u32, hasher: &RandomState) -> u64 {
    if plies == 0 {
        return hasher.hash_one(board.pack());
    }
    board
        .children()
        .map(|(_, child)| fingerprint(&child, plies - 1, hasher))
        .fold(0, u64::wrapping_add)
}
