//! The export of a perft run, in JSON Lines: a heading, and then every sub-count or every job of rows.

use anyhow::{Context, Result};
use plyfleet_engine::{Board, PackedBoard};
use plyfleet_proto::v1::{CountNote, FinishedJob, outcome, work};
use plyfleet_report::{Details, Nodes};
use prost::Message;
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Heading {
    pub(crate) fen: String,
    pub(crate) depth: u32,
    /// The sum of each sub-count's nodes times its multiplicity; `None` if the run is unfinished.
    pub(crate) nodes: Option<Nodes>,
}

impl Heading {
    /// That of a run, if it is a perft.
    pub(crate) fn of(details: &Details) -> Option<Self> {
        let Details::Perft(perft) = details else { return None };
        Some(Self { fen: perft.fen.clone(), depth: perft.depth, nodes: perft.nodes })
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct SubCount {
    pub(crate) fen: String,
    pub(crate) depth: u32,
    pub(crate) nodes: Nodes,
    /// How many sequences of moves lead to it.
    pub(crate) multiplicity: u64,
    pub(crate) worker: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) verified_by: Option<String>,
}

/// A job of rows, with all that it takes to count it again.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct RowJob {
    pub(crate) job: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) first_row: Option<usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) rows: Vec<String>,
    /// In place of those two.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) region: Option<String>,
    pub(crate) nodes: Nodes,
    pub(crate) paths: Nodes,
    pub(crate) worker: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) verified_by: Option<String>,
}

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub(crate) enum Line {
    SubCount(SubCount),
    Rows(RowJob),
}

/// What a job added to the count at `depth`.
pub(crate) fn of_job(job: FinishedJob, depth: u32) -> Result<Vec<Line>> {
    let (Some(work::Kind::Count(work)), Some(outcome::Kind::Count(outcome))) =
        (job.work.and_then(|work| work.kind), job.outcome.and_then(|outcome| outcome.kind))
    else {
        return Ok(Vec::new());
    };
    let note = CountNote::decode(job.note.as_slice())?;
    let (worker, verified_by) = match note.earlier {
        Some(earlier) if earlier.counts == outcome.counts => {
            (earlier.worker_name, Some(job.worker_name))
        }
        _ if work.counting.is_some_and(|counting| counting.verify) => return Ok(Vec::new()),
        _ => (job.worker_name, None),
    };
    if note.place != u64::from(depth) || outcome.overflow {
        return Ok(Vec::new());
    }
    if let Some(rows) = work.rows {
        let figure = |text: Option<&String>| {
            anyhow::Ok(Nodes::try_from(text.context("a job lacks a count")?.clone())?)
        };
        return Ok(vec![Line::Rows(RowJob {
            job: job.number,
            first_row: rows.region.is_none().then_some(rows.first as usize),
            rows: rows.levels,
            region: rows.region,
            nodes: figure(outcome.counts.first())?,
            paths: figure(outcome.counts.last())?,
            worker,
            verified_by,
        })]);
    }
    let figures_each = (outcome.counts.len() / work.depths.len().max(1)).max(1);
    let mut counts = outcome.counts.into_iter().step_by(figures_each);
    let mut paths = note.paths.iter();
    let units = work.positions.chunks(PackedBoard::LEN).zip(work.depths).zip(note.spans);
    let sub_count = |((packed, depth), span)| {
        Ok(Line::SubCount(SubCount {
            fen: Board::unpack(packed)?.to_string(),
            depth,
            nodes: counts.next().context("a job lacks a count")?.try_into()?,
            multiplicity: paths.by_ref().take(span as usize).sum(),
            worker: worker.clone(),
            verified_by: verified_by.clone(),
        }))
    };
    units.map(sub_count).collect()
}
