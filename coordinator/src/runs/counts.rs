//! Jobs that count sub-trees, for perft runs and suites: making them, and believing their results.
//!
//! Under `--verify` a count is believed once a second agrees with it. Where two differ, the
//! coordinator counts one disputed sub-tree itself, since a third job might go to the wrong worker
//! again; the count that survives then needs another to agree with it.

use std::error::Error;

use plyfleet_engine::{
    Board, PackedBoard,
    perft::{Counter, Kernel, RowSource, Table},
};
use plyfleet_proto::v1::{
    CountNote, CountWork, Counting, EarlierCount, FinishedJob, Work, outcome, work,
};
use prost::Message;

use super::{BadResult, Needs, NewJob};
use crate::report::{Nodes, STAT_NAMES, Verification, WrongCount};

/// Keeps a job's messages small.
pub(super) const MAX_SUBTREES_PER_JOB: usize = 4096;

/// Roughly what one core counts in a second, to size the first jobs.
pub(super) const NODES_PER_SECOND: f64 = 1e9;

/// More than the legal moves of any position.
const MOST_MOVES: u128 = 512;

/// Far more than lead to the rows of any tree that is counted by them.
const MOST_PATHS: u128 = 1 << 100;

const MAX_ROUNDS: u32 = 6;

pub(super) fn needs(counting: &Counting) -> Needs {
    let kernel = Some(counting.kernel.clone()).filter(|kernel| !kernel.is_empty());
    Needs { kernel, ..Needs::default() }
}

/// The table that suits a tree. Few pieces have few positions, however many nodes there are.
pub(super) fn fitting_hash(board: &Board, depth: u32, nodes: f64) -> u64 {
    let placements = 64f64.powi(board.occupied().0.count_ones() as i32);
    Table::suggested_bytes(nodes).min((placements * f64::from(depth) * 64.0) as u64)
}

pub(super) fn job(size: u64, work: CountWork, note: &CountNote) -> NewJob {
    let work = Work { kind: Some(work::Kind::Count(work)), ..Work::default() };
    NewJob { size, work, note: note.encode_to_vec(), ..NewJob::default() }
}

/// Whether a job was asked for by the fold of an earlier one, which it is to confirm.
pub(crate) fn is_recount(work: &Work) -> bool {
    matches!(&work.kind, Some(work::Kind::Count(work)) if work.round > 0)
}

pub(super) enum Counted {
    /// For each sub-tree its nodes, and under `stats` the other figures. Rows are like one
    /// sub-tree, whose last figure is their paths.
    Settled(Vec<Vec<u128>>, CountNote),
    Recount(Box<NewJob>),
    /// The run cannot go on, for this cause.
    Unsettled(String),
}

pub(super) const OVERFLOW: &str = "the count does not fit 128 bits; choose a smaller depth";

/// Checks a job's result, and says whether it can be used.
pub(super) fn judge(
    job: &FinishedJob,
    verification: &mut Verification,
) -> Result<Counted, BadResult> {
    let (Some(work::Kind::Count(work)), Some(outcome::Kind::Count(outcome))) = job.kinds() else {
        return Err(BadResult::WrongKind("counts"));
    };
    let mut note = CountNote::decode(job.note.as_slice())?;
    if outcome.overflow && work.depths.iter().any(|&depth| MOST_MOVES.checked_pow(depth).is_none())
    {
        return Ok(Counted::Unsettled(OVERFLOW.into()));
    }
    let counts = parse(work, &outcome.counts)?;
    if !work.counting.as_ref().is_some_and(|counting| counting.verify) {
        return Ok(Counted::Settled(counts, note));
    }

    let latest = EarlierCount {
        worker: job.worker,
        worker_name: job.worker_name.clone(),
        counts: outcome.counts.clone(),
    };
    let (standing, avoid) = match note.earlier.take() {
        None => (Some(latest), vec![job.worker]),
        Some(earlier) if earlier.counts == latest.counts => {
            verification.jobs += 1;
            verification.jobs_on_two_workers += u64::from(earlier.worker != latest.worker);
            return Ok(Counted::Settled(counts, note));
        }
        Some(earlier) => {
            let earlier_counts = parse(work, &earlier.counts)?;
            match arbitrate(work, [(earlier, earlier_counts), (latest, counts)], verification) {
                Ok(ruling) => ruling,
                Err(cause) => return Ok(Counted::Unsettled(cause.to_string())),
            }
        }
    };
    if work.round + 1 >= MAX_ROUNDS {
        let cause = format!("no two of {MAX_ROUNDS} counts agree on job {}", job.number);
        return Ok(Counted::Unsettled(cause));
    }
    note.earlier = standing;
    let work =
        CountWork { round: work.round + 1, earlier_kernel: outcome.kernel.clone(), ..work.clone() };
    Ok(Counted::Recount(NewJob { avoid, ..self::job(job.size, work, &note) }.into()))
}

fn parse(work: &CountWork, texts: &[String]) -> Result<Vec<Vec<u128>>, BadResult> {
    let figures = if work.stats { 1 + STAT_NAMES.len() } else { 1 };
    let (depths, width) = match &work.rows {
        Some(rows) => (std::slice::from_ref(&rows.depth), figures + 1),
        None => (&work.depths[..], figures),
    };
    if texts.len() != depths.len() * width {
        let (found, asked) = (texts.len(), depths.len() * width);
        return Err(BadResult::WrongNumber { what: "counts", found, asked });
    }
    let parse_row = |(texts, &depth): (&[String], &u32)| {
        let row: Option<Vec<u128>> = texts.iter().map(|text| canonical(text)).collect();
        let row = row.ok_or(BadResult::NotACount)?;
        let most = match row.get(figures) {
            Some(&paths) if paths > MOST_PATHS => {
                return Err(BadResult::ImpossibleCounts(depth, row));
            }
            Some(&paths) => paths * MOST_MOVES.pow(2),
            None => MOST_MOVES.saturating_pow(depth),
        };
        let has_large_part = row[..figures].iter().any(|&part| part > row[0]);
        if row[0] > most || depth == 0 && row[0] == 0 || has_large_part {
            return Err(BadResult::ImpossibleCounts(depth, row));
        }
        Ok(row)
    };
    texts.chunks(width).zip(depths).map(parse_row).collect()
}

/// Counts are compared as text, so each may have one spelling only.
fn canonical(text: &str) -> Option<u128> {
    text.parse().ok().filter(|_| text == "0" || !text.starts_with(['0', '+']))
}

/// Counts the smallest disputed sub-tree. Returns the count that stands, and the wrong workers.
fn arbitrate(
    work: &CountWork,
    rivals: [(EarlierCount, Vec<Vec<u128>>); 2],
    verification: &mut Verification,
) -> Result<(Option<EarlierCount>, Vec<i64>), Box<dyn Error>> {
    let [(_, first), (_, second)] = &rivals;
    let disputed = (0..first.len()).filter(|&index| first[index] != second[index]);
    let index = disputed.min_by_key(|&index| first[index][0].max(second[index][0])).unwrap_or(0);
    let (packed, depth) = match &work.rows {
        Some(rows) => (&rows.root[..], rows.depth),
        None => (
            work.positions.chunks(PackedBoard::LEN).nth(index).unwrap_or_default(),
            work.depths[index],
        ),
    };
    let board = Board::unpack(packed)?;
    let truth = third_count(&board, depth, work)?;

    let (mut standing, mut wrong) = (None, Vec::new());
    for (count, rows) in rivals {
        let mut figures = rows[index].iter().zip(&truth);
        let Some((&claimed, &correct)) = figures.find(|(claimed, correct)| claimed != correct)
        else {
            standing = Some(count);
            continue;
        };
        wrong.push(count.worker);
        let known = &mut verification.wrong_workers;
        match known.iter_mut().find(|known| known.worker == count.worker_name) {
            Some(known) => known.jobs += 1,
            None => known.push(report!(WrongCount {
                worker: count.worker_name,
                jobs: 1,
                fen: board.to_string(),
                depth,
                first_row: work.rows.as_ref().filter(|it| it.region.is_none()).map(|it| it.first),
                claimed: Nodes(claimed),
                correct: Nodes(correct),
            })),
        }
    }
    Ok((standing, wrong))
}

fn third_count(board: &Board, depth: u32, work: &CountWork) -> Result<Vec<u128>, Box<dyn Error>> {
    if let Some(rows) = &work.rows {
        let (counter, bytes) = (Counter::new().kernel(Kernel::PORTABLE), 64 << 20);
        let source = RowSource::parse(board, depth, &rows.levels, rows.region.as_deref())?;
        let sums = counter.rows(&source.into_graph(&counter, bytes)?, bytes).total(work.stats)?;
        return Ok(sums.figures(work.stats));
    }
    let table = Table::new(64 << 20)?;
    let counter = Counter::new().kernel(Kernel::PORTABLE).table(&table).seed(!work.key_seed);
    Ok(if work.stats {
        counter.stats(board, depth)?.to_array().to_vec()
    } else {
        vec![counter.count(board, depth)?]
    })
}
