//! `plyfleet audit` checks the export of a perft run. It needs only that file, and does not trust
//! whoever made it.

mod rows;
mod sub_counts;

use std::{
    fs::File,
    hash::{BuildHasher, RandomState},
    io::{BufRead, BufReader, Read},
    path::PathBuf,
};

use anyhow::{Context, Result, ensure};
use chacha20::{
    ChaCha8Rng,
    rand_core::{Rng, SeedableRng},
};
use plyfleet_engine::Board;
use serde_json::{Value, json};

use crate::{exit::Exit, output::OutputOptions, sub_counts::Heading};

/// That of a gRPC message, which holds a job of rows.
const MAX_LINE_BYTES: u64 = 16 << 20;

/// Check the export of a perft run: add it up, check its positions, and recount a sample
#[derive(clap::Args)]
#[command(after_help = "Example:\n  plyfleet audit counts.jsonl --sample 100")]
pub(crate) struct Args {
    /// What `plyfleet export` wrote
    file: PathBuf,
    /// How many sub-counts or jobs to count again
    #[arg(long, value_name = "N", default_value_t = 100)]
    sample: usize,
    /// The seed that picks them [default: a fresh one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    output: OutputOptions,
}

/// The check of the lines after the heading, which are all of one kind.
trait Check {
    /// Takes in a line, and returns its share of the nodes.
    fn add(&mut self, line: Value) -> Result<u128>;

    /// Checks that the lines make up the tree, and counts these again.
    fn finish(&self, sample: &[Value]) -> Result<Checked>;
}

struct Checked {
    faults: Vec<String>,
    /// Where the tree was cut.
    ply: u32,
    recounted: usize,
    /// The sum of the paths, if the count at that ply is too large to compare it with.
    unchecked_paths: Option<u128>,
}

/// What one pass over an export gives.
struct Reading {
    root: Board,
    heading: Heading,
    check: Box<dyn Check>,
    noun: &'static str,
    lines: u64,
    nodes: u128,
    sample: Vec<Value>,
}

impl Reading {
    fn new(heading: Heading) -> Result<Self> {
        let root = heading.fen.parse()?;
        let check = Box::new(sub_counts::SubCounts::new(root, heading.depth));
        Ok(Self {
            root,
            heading,
            check,
            noun: "sub-counts",
            lines: 0,
            nodes: 0,
            sample: Vec::new(),
        })
    }

    fn add(&mut self, line: &str) -> Result<()> {
        let line: Value = serde_json::from_str(line).context("expected a sub-count")?;
        if self.lines == 0 && line.get("paths").is_some() {
            let has_regions = line.get("region").is_some();
            self.check = Box::new(rows::RowJobs::new(self.root, self.heading.depth, has_regions)?);
            self.noun = "jobs";
        }
        let nodes = self.nodes.checked_add(self.check.add(line.clone())?);
        self.nodes = nodes.context("the sum does not fit 128 bits")?;
        self.lines += 1;
        self.sample.push(line);
        Ok(())
    }
}

impl Args {
    pub(super) fn run(self) -> Result<Exit> {
        let Reading { heading, check, noun, lines, nodes, sample, .. } =
            self.read().context(self.file.display().to_string())?;
        let mut faults = Vec::new();
        match heading.nodes {
            Some(claimed) if claimed.0 == nodes => {}
            Some(claimed) => faults.push(format!("the {noun} add up to {nodes}, not {claimed}")),
            None => faults.push("the run was not finished".into()),
        }
        let Checked { faults: more, ply, recounted, unchecked_paths } = check.finish(&sample)?;
        faults.extend(more);

        let status = if faults.is_empty() { "passed" } else { "failed" };
        let caveat = unchecked_paths.map(|paths| {
            format!("Not checked: that the paths, {paths}, are the count at depth {ply}\n")
        });
        let caveat = caveat.unwrap_or_default();
        let text = format!(
            "{}{caveat}{status}: {lines} {noun} at ply {ply} add up to {nodes}; {recounted} were counted again\n",
            faults.iter().map(|fault| format!("FAILED: {fault}\n")).collect::<String>(),
        );
        let json = json!({
            "status": status,
            "fen": heading.fen,
            "depth": heading.depth,
            "nodes": nodes.to_string(),
            "sub_counts": lines,
            "recounted": recounted,
            "unchecked_paths": unchecked_paths.map(|paths| paths.to_string()),
            "faults": faults,
        });
        self.output.write(&text, &json)?;
        Ok(if faults.is_empty() { Exit::Success } else { Exit::Failed })
    }

    fn read(&self) -> Result<Reading> {
        let file = File::open(&self.file).context("cannot read it")?;
        let mut file = BufReader::new(
            encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(file),
        );
        let seed = self.seed.unwrap_or_else(|| RandomState::new().hash_one(0));
        let (mut random, mut reading) = (ChaCha8Rng::seed_from_u64(seed), None);
        let mut line = String::new();
        for number in 1.. {
            line.clear();
            let mut take_line = || {
                let bytes = file.by_ref().take(MAX_LINE_BYTES).read_line(&mut line)? as u64;
                ensure!(bytes < MAX_LINE_BYTES, "it is longer than the limit of 16 MiB");
                match &mut reading {
                    _ if line.trim().is_empty() => {}
                    // A title.
                    None if !line.trim_start().starts_with('{') => {}
                    None => {
                        let heading = serde_json::from_str(&line)
                            .context("expected the heading that `export` writes")?;
                        reading = Some(Reading::new(heading)?);
                    }
                    Some(reading) => {
                        reading.add(&line)?;
                        // Reservoir sampling: every line is as likely to stay as any other.
                        if reading.sample.len() > self.sample {
                            let place = (random.next_u64() % reading.lines) as usize;
                            reading.sample.swap_remove(place.min(self.sample));
                        }
                    }
                }
                anyhow::Ok(bytes > 0)
            };
            if !take_line().with_context(|| format!("line {number}"))? {
                break;
            }
        }
        reading.context("it has no heading; expected a file that `plyfleet export` wrote")
    }
}
