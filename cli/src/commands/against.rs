//! `plyfleet perft --against`: compares a program's pasted divide with ours, and says what to try
//! next.

use std::{fmt::Write, io, path::Path};

use anyhow::{Context, Result, ensure};
use plyfleet_engine::{
    Board, DivideLine,
    perft::{Counter, Table},
};
use plyfleet_report::move_kind;
use plyfleet_suites::text::{Encoding, Text, read_limited};
use serde_json::json;

use crate::{
    exit::Exit,
    local_worker,
    options::{CountOptions, Execution, quoted},
};

pub(super) fn run(
    board: &Board,
    depth: u32,
    file: &Path,
    count: &CountOptions,
    execution: &Execution,
) -> Result<Exit> {
    ensure!(depth > 0, "a divide has a depth of at least 1");
    let name = file.display().to_string();
    let Listing { rows, total } = read(file).context(name)?;
    let (missing, extra) = board.compare_moves(rows.iter().map(|(mv, _)| mv.as_str()));

    let counter =
        Counter::new().kernel(count.kernel()?).threads(local_worker::threads(execution) as usize);
    let fitting = Table::suggested_bytes(counter.estimate(board, depth, 64)?.nodes).min(256 << 20);
    let table = Some(count.hash.unwrap_or(fitting))
        .filter(|&bytes| bytes >= 1024)
        .map(Table::new)
        .transpose()?;
    let counter = counter.table(table.as_ref());
    let (mut nodes, mut differences) = (0u128, Vec::new());
    for (mv, child) in board.children() {
        let expected = counter.count(&child, depth - 1)?;
        nodes = nodes.checked_add(expected).context("the count does not fit 128 bits")?;
        let row =
            rows.iter().find(|(text, _)| board.parse_move(text).is_ok_and(|listed| listed == mv));
        differences.extend(
            row.filter(|row| row.1 != expected).map(|row| (board.uci(mv), expected, row.1, child)),
        );
    }
    differences.sort_by(|a, b| a.0.cmp(&b.0));

    let mut text = String::new();
    for (label, moves) in [("missing", &missing), ("invented", &extra)] {
        moves
            .iter()
            .try_for_each(|mv| writeln!(text, "{label}: {mv} ({})", move_kind(board, mv)))?;
    }
    let lists_right_moves = text.is_empty();
    for (mv, expected, found, _) in &differences {
        writeln!(text, "{mv}: expected {expected}, found {found}")?;
    }
    let next = differences
        .iter()
        .min_by_key(|(_, expected, ..)| *expected)
        .filter(|_| lists_right_moves && depth > 1);
    if !lists_right_moves {
        writeln!(text, "\nThe fault shows in this position: {board}\n\n{}", board.diagram())?;
    } else if let Some((mv, _, _, child)) = next {
        let (fen, depth) = (quoted(&board.to_string()), depth - 1);
        let variant = if board.is_chess960() { " --chess960" } else { "" };
        writeln!(
            text,
            "\nNext, have your program play {mv} and divide at depth {depth}. The position is then"
        )?;
        writeln!(text, "  {child}\nCompare with")?;
        writeln!(
            text,
            "  plyfleet perft {depth} --fen {fen} --moves {mv}{variant} --against FILE"
        )?;
        writeln!(
            text,
            "If it is right when given that FEN, making or unmaking a move is at fault."
        )?;
    } else if let Some(total) = total.filter(|&total| total != nodes) {
        writeln!(text, "The total is {total}, and should be {nodes}")?;
    }
    let agrees = text.is_empty();
    if agrees {
        writeln!(text, "All {} moves agree: {nodes} nodes", rows.len())?;
    }
    let difference = |(mv, expected, found, _): &(String, u128, u128, Board)| json!({ "move": mv, "expected": expected.to_string(), "found": found.to_string() });
    let json = json!({
        "kind": "perft",
        "status": if agrees { "passed" } else { "failed" },
        "fen": board.to_string(),
        "depth": depth,
        "nodes": nodes.to_string(),
        "missing": missing,
        "extra": extra,
        "differences": differences.iter().map(difference).collect::<Vec<_>>(),
        "next": next.map(|(mv, _, _, child)| json!({ "move": mv, "fen": child.to_string(), "depth": depth - 1 })),
    });
    execution.output.write(&text, &json)?;
    Ok(if agrees { Exit::Success } else { Exit::Failed })
}

#[derive(Default)]
struct Listing {
    rows: Vec<(String, u128)>,
    total: Option<u128>,
}

fn read(file: &Path) -> Result<Listing> {
    let text = match file.to_str() {
        Some("-") => {
            read_limited(io::stdin()).map(|bytes| Text::decode(&bytes, Encoding::default()))
        }
        _ => Text::read(file, Encoding::default()),
    };
    let mut listing = Listing::default();
    for line in
        text.context("cannot read it")?.text.split(['\n', '\r']).filter_map(DivideLine::parse)
    {
        match line {
            DivideLine::Move(mv, nodes) => listing.rows.push((mv, nodes)),
            DivideLine::Total(total) => listing.total = Some(total),
            _ => {}
        }
        ensure!(listing.rows.len() <= 2000, "it lists more than 2,000 moves; paste one divide");
    }
    ensure!(
        !listing.rows.is_empty() || listing.total == Some(0),
        "it lists no moves; expected lines like `e2e4: 600`"
    );
    Ok(listing)
}
