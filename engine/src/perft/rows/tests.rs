use super::*;
use crate::Board;
use crate::perft::{Counter, Stats};

/// Counts every row through its text, in parts of `step` rows.
fn count(board: &Board, depth: u32, bytes: u64, step: usize, with_stats: bool) -> RowSums {
    let (plan, counter) = (RowPlan::new(board, depth).unwrap(), Counter::new());
    let (mut sums, rows) = (RowSums::default(), plan.graph().rows());
    for first in (0..rows).step_by(step) {
        let text = plan.graph().part(first..rows.min(first + step)).to_text();
        let part = RowGraph::parse(board, depth, &text).unwrap();
        let mut counter = counter.rows(&part, bytes);
        (0..part.rows()).for_each(|row| counter.add(row, with_stats, &mut sums).unwrap());
    }
    sums
}

/// Counts the tree through the texts of its regions, after halving each so many times.
fn count_by_regions(board: &Board, depth: u32, halvings: u32, bytes: u64) -> RowSums {
    let whole = RowRegion::parse(board, depth, "").unwrap();
    let (mut left, mut sums, mut fingerprint) =
        (vec![(whole.clone(), 0)], RowSums::default(), 0u128);
    while let Some((region, times)) = left.pop() {
        if let Some(halves) = (times < halvings).then(|| region.halves()).flatten() {
            left.extend(halves.map(|(half, _)| (half, times + 1)));
            continue;
        }
        fingerprint = fingerprint.wrapping_add(region.fingerprint(1));
        let (counter, source) =
            (Counter::new(), RowSource::parse(board, depth, &[], Some(&region.to_text())));
        let graph = source.unwrap().into_graph(&counter, bytes).unwrap();
        let mut counter = counter.rows(&graph, bytes);
        (0..graph.rows()).for_each(|row| counter.add(row, false, &mut sums).unwrap());
    }
    assert_eq!(fingerprint, whole.fingerprint(1));
    sums
}

#[test]
fn regions_merge_nearly_as_well_as_a_whole_plan() {
    let sums = count_by_regions(&Board::start(), 7, 4, 64 << 20);
    assert_eq!((sums.stats.nodes, sums.paths), (3_195_901_860, 4_865_609));
    assert!((822_518..850_000).contains(&sums.positions), "{}", sums.positions);
}

#[test]
fn a_region_of_one_row_is_halved_by_the_replies() {
    let mut region = RowRegion::parse(&Board::start(), 6, "e2=10000000 g1=200000").unwrap();
    let [(one, _), (other, _)] = region.halves().unwrap();
    assert!(one.to_text().contains("replies="));
    let paths = |region: &RowRegion| {
        let (counter, source) = (Counter::new(), RowSource::Region(region.clone()));
        counter.rows(&source.into_graph(&counter, 0).unwrap(), 0).total(false).unwrap().paths
    };
    assert!(paths(&one) > 0 && paths(&other) > 0);
    assert_eq!(paths(&one) + paths(&other), paths(&region));
    region.sets[0] = 0;
    assert_eq!((paths(&region), region.halves()), (0, None));
    for word in ["e7=1", "e2=x", "e2"] {
        let error = RowRegion::parse(&Board::start(), 6, word).unwrap_err();
        assert_eq!(error, RowGraphError::Region(word.into()));
    }
}

#[test]
fn the_start_position_has_the_published_counts_and_hardly_a_position_twice() {
    let sums = count(&Board::start(), 7, 64 << 20, 100, false);
    assert_eq!((sums.stats.nodes, sums.paths), (3_195_901_860, 4_865_609));
    assert!((822_518..830_000).contains(&sums.positions), "{}", sums.positions);
}

#[test]
fn the_order_of_rows_is_that_of_stored_runs() {
    let plan = RowPlan::new(&Board::start(), 8).unwrap();
    assert_eq!(plan.graph().rows(), 4313);
    let text = plan.graph().to_text().concat();
    let checksum =
        text.bytes().fold(0u32, |sum, byte| sum.wrapping_mul(31).wrapping_add(byte.into()));
    assert_eq!(checksum, 1_345_634_459);
}

#[test]
fn rows_agree_with_the_plain_count_however_little_memory_they_have() {
    let roots = [
        // A piece moves onto the square of one that was captured.
        "6k1/8/8/2p5/8/8/1B6/K2Q4 w - -",
        "r3k2r/8/8/8/8/8/8/R3K2R w KQkq -",
        "8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - -",
        "n1n5/PPPk4/8/8/8/8/4Kppp/5N1N b - -",
        "4k3/1p1p1p2/8/2P1P3/2p1p3/8/1P1P1P2/4K3 w - -",
        "1r2k1r1/6p1/8/8/8/8/1P6/1RK2R2 w FBgb -",
        "rk5r/8/8/8/4b3/8/8/R5KR b HAha -",
    ];
    let (counter, mut random) = (Counter::new(), 1u64);
    for root in roots {
        let mut board: Board = root.parse().unwrap();
        for (depth, bytes) in [(6, 1 << 20), (5, 0), (4, 0), (5, 4000), (6, 40_000), (5, 1 << 20)] {
            let with_stats = depth < 6;
            let expected = match with_stats {
                true => counter.stats(&board, depth).unwrap(),
                false => Stats { nodes: counter.count(&board, depth).unwrap(), ..Stats::default() },
            };
            let sums = count(&board, depth, bytes, 7, with_stats);
            let paths = counter.count(&board, depth - 2).unwrap();
            assert_eq!((sums.stats, sums.paths), (expected, paths), "{board} at depth {depth}");
            let sums = count_by_regions(&board, depth, 4, bytes);
            assert_eq!((sums.stats.nodes, sums.paths), (expected.nodes, paths), "{board}, {depth}");
            random = random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let children: Vec<_> = board.children().map(|(_, child)| child).collect();
            board =
                *children.get((random >> 33) as usize % children.len().max(1)).unwrap_or(&board);
        }
    }
    let mated = "7k/6Q1/6K1/8/8/8/8/8 b - -".parse().unwrap();
    assert_eq!([4, 5].map(|depth| count(&mated, depth, 0, 1, false)), [RowSums::default(); 2]);
}

#[test]
fn three_levels_agree_with_a_published_count() {
    let endgame = "8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - -".parse().unwrap();
    assert_eq!(count(&endgame, 8, 100_000, 500, false).stats.nodes, 3_009_794_393);
}

#[test]
fn a_text_that_is_no_graph_is_refused() {
    let parse = |depth, text: &str| RowGraph::parse(&Board::start(), depth, &[text.into()]);
    assert_eq!(parse(4, "0:Ng1f3 0:Pe7e8q;0:Oe1h1;").unwrap().rows(), 2);
    assert_eq!(parse(6, "0:Ng1f3;"), Err(RowGraphError::Levels(1, 6)));
    for edge in ["1:Ng1f3", "0:Ng1f3q", "0:Pe7e8", "0:Xg1f3", "0:Né1f3", "Ng1f3", ""] {
        assert_eq!(parse(4, &format!("{edge};")), Err(RowGraphError::Edge(edge.into())));
    }
}
