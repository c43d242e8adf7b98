//! Whether a search has solved its position, and since when.

use std::cmp::Ordering;

use plyfleet_engine::Move;
use plyfleet_proto::{
    Score,
    v1::{Choice, Search},
};
use plyfleet_report::Solution;
use plyfleet_suites::problems::Problem;

use crate::runs::{BadResult, plain};

/// The result, and whether it is the right mate but a longer one.
pub(super) fn judge(problem: &Problem, search: &Search) -> Result<(Solution, bool), BadResult> {
    let Problem { board, id, points, .. } = problem;
    let mut solution =
        report!(Solution { id: id.clone(), fen: board.to_string(), expected: expected(problem) });
    let Some(last) = &search.last else {
        solution.fault = Some(plain(&search.fault, 120));
        return Ok((solution, false));
    };
    let (mv, length) = (board.parse_uci(&last.r#move)?, mate_length(problem, last));
    solution.solved = solves(problem, last);
    let since =
        search.choices.iter().rev().take_while(|it| solution.solved && solves(problem, it)).last();
    solution.nodes = since.unwrap_or(last).nodes;
    solution.seconds = since.unwrap_or(last).time_ms as f64 / 1000.0;
    solution.r#move = Some(board.uci(mv));
    solution.score = Score::decode(last.score).map(|score| score.to_string());
    solution.points =
        (!points.is_empty()).then(|| points.iter().find(|it| it.0 == mv).map_or(0, |it| it.1));
    solution.false_mate = length == Some(Ordering::Less);
    Ok((solution, length == Some(Ordering::Greater)))
}

fn solves(problem: &Problem, choice: &Choice) -> bool {
    let is_right = |mv| {
        (problem.best.is_empty() || problem.best.contains(&mv)) && !problem.avoid.contains(&mv)
    };
    problem.board.parse_uci(&choice.r#move).is_ok_and(is_right)
        && (problem.mate.is_none() || mate_length(problem, choice) == Some(Ordering::Equal))
}

/// How a claimed mate compares with the shortest. One for the wrong side is as false as one too short.
fn mate_length(problem: &Problem, choice: &Choice) -> Option<Ordering> {
    match (Score::decode(choice.score)?, problem.mate?) {
        (Score::Centipawns(_), _) => None,
        (Score::Mates(moves), shortest @ 1..) | (Score::Mated(moves), shortest @ ..=0) => {
            Some(i32::from(moves).cmp(&shortest.abs()))
        }
        _ => Some(Ordering::Less),
    }
}

fn expected(Problem { board, best, avoid, mate, .. }: &Problem) -> String {
    let moves = |opcode, moves: &[Move]| {
        let texts = moves.iter().take(8).map(|&mv| format!(" {}", board.uci(mv)));
        (!moves.is_empty()).then(|| format!("{opcode}{}", String::from_iter(texts)))
    };
    let parts = [moves("bm", best), moves("am", avoid), mate.map(|moves| format!("mate {moves}"))];
    Vec::from_iter(parts.into_iter().flatten()).join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each choice is a move and a score, and comes 100 nodes after the one before.
    fn judged(operations: &str, choices: &[(&str, Score)]) -> (bool, u64, bool, bool) {
        let (problems, _) =
            plyfleet_suites::problems::parse(&format!("7k/8/8/8/8/8/8/KR6 w - - {operations}"))
                .unwrap();
        let choice = |(&(mv, score), place): (&(&str, Score), u64)| Choice {
            r#move: mv.into(),
            score: Score::encode(Some(score)),
            nodes: 100 * place,
            time_ms: 0,
        };
        let choices = Vec::from_iter(choices.iter().zip(1..).map(choice));
        let search = Search { last: choices.last().cloned(), choices, fault: String::new() };
        let (it, is_longer) = judge(&problems[0], &search).unwrap();
        (it.solved, it.nodes, it.false_mate, is_longer)
    }

    #[test]
    fn a_solution_counts_from_when_the_engine_kept_to_it() {
        let choices = ["b1b7", "b1b2", "b1g1", "b1b7"].map(|mv| (mv, Score::Centipawns(0)));
        assert_eq!(judged("bm Rb7 Rg1", &choices), (true, 300, false, false));
        assert_eq!(judged("am Rg1", &choices), (true, 400, false, false));
        assert_eq!(judged("bm Rb2", &choices), (false, 400, false, false));
    }

    #[test]
    fn a_mate_is_solved_only_at_its_length_and_false_below_it() {
        let mate = |operations, score| judged(operations, &[("b1b7", score)]);
        assert_eq!(mate("bm #9", Score::Mates(9)), (true, 100, false, false));
        assert_eq!(mate("dm 9", Score::Mates(10)), (false, 100, false, true));
        assert_eq!(mate("bm #9", Score::Mates(8)), (false, 100, true, false));
        assert_eq!(mate("bm #9", Score::Mated(20)), (false, 100, true, false));
        assert_eq!(mate("bm #-9", Score::Mated(9)), (true, 100, false, false));
        assert_eq!(mate("bm #-9", Score::Mates(20)), (false, 100, true, false));
    }
}
