//! What an engine's `info` lines say about the move that it is about to play.

use plyfleet_proto::{Score, v1::MoveDetail};

/// The longest principal variation that is kept.
const MAX_PV_MOVES: usize = 32;

/// One `info` line.
#[derive(Debug, Default)]
pub(super) struct InfoLine<'a> {
    pub(super) depth: u32,
    pub(super) score: Option<Score>,
    pub(super) is_bound: bool,
    /// It is of another variation than the best.
    pub(super) is_alternative: bool,
    pub(super) nodes: u64,
    seldepth: u64,
    nps: u64,
    hashfull: u64,
    tbhits: u64,
    pub(super) time_ms: u64,
    /// The moves after `pv`, as far as they are written as UCI has it.
    pub(super) pv: &'a str,
}

impl<'a> InfoLine<'a> {
    /// Reads what follows `info`.
    pub(super) fn parse(mut rest: &'a str) -> Self {
        let mut line = Self::default();
        while let Some(word) = next_word(&mut rest) {
            let mut number = || next_word(&mut rest).and_then(|word| word.parse::<i64>().ok());
            let mut count = || number().map_or(0, |number| number.max(0) as u64);
            match word {
                "depth" => line.depth = count().min(u16::MAX.into()) as u32,
                "seldepth" => line.seldepth = count(),
                "nodes" => line.nodes = count(),
                "nps" => line.nps = count(),
                "hashfull" => line.hashfull = count(),
                "tbhits" => line.tbhits = count(),
                "time" => line.time_ms = count(),
                "multipv" => line.is_alternative = count() > 1,
                "cp" => line.score = number().map(centipawns),
                "mate" => line.score = number().map(mate),
                "lowerbound" | "upperbound" => line.is_bound = true,
                "string" => break,
                "pv" => {
                    let (start, mut ahead) = (rest, rest);
                    while next_word(&mut ahead).is_some_and(is_move) {
                        rest = ahead;
                    }
                    line.pv = start[..start.len() - rest.len()].trim_ascii_start();
                }
                _ => {}
            }
        }
        line
    }
}

fn next_word<'a>(rest: &mut &'a str) -> Option<&'a str> {
    let text = rest.trim_ascii_start();
    let length = text.bytes().position(|byte| byte.is_ascii_whitespace()).unwrap_or(text.len());
    let word;
    (word, *rest) = text.split_at(length);
    Some(word).filter(|word| !word.is_empty())
}

/// The line that is recorded for a move: the last with a score for the best variation, where an
/// exact score outranks a bound.
#[derive(Debug, Default)]
pub(super) struct SearchInfo {
    pub(super) score: Option<Score>,
    is_bound: bool,
    pub(super) depth: u32,
    /// Some engines give the depth on a line of its own, before the score.
    latest_depth: u32,
    pub(super) time_ms: u64,
    pub(super) detail: MoveDetail,
}

impl SearchInfo {
    /// Takes in a line, of whose variation the first `kept_moves` are to be recorded.
    pub(super) fn update(&mut self, line: &InfoLine, kept_moves: usize) {
        if line.is_alternative {
            return;
        } else if line.depth > 0 {
            self.latest_depth = line.depth;
        }
        let has_exact = self.score.is_some() && !self.is_bound;
        if line.score.is_some() && !(line.is_bound && has_exact) {
            (self.score, self.is_bound) = (line.score, line.is_bound);
            (self.depth, self.time_ms) = (self.latest_depth, line.time_ms);
            let InfoLine { nodes, seldepth, nps, hashfull, tbhits, .. } = *line;
            let moves = line.pv.split_ascii_whitespace().take(kept_moves.min(MAX_PV_MOVES));
            let pv = moves.collect::<Vec<_>>().join(" ");
            self.detail =
                MoveDetail { nodes, seldepth, nps, hashfull, tbhits, pv, ..<_>::default() };
        } else if self.score.is_none() {
            self.depth = self.depth.max(line.depth);
        }
    }
}

/// Turns a score from White's side into one from Black's.
pub(super) fn flipped(score: Score) -> Score {
    match score {
        Score::Centipawns(value) => Score::Centipawns(-value),
        Score::Mates(moves) => Score::Mated(moves),
        Score::Mated(moves) => Score::Mates(moves),
    }
}

fn centipawns(value: i64) -> Score {
    Score::Centipawns(value.clamp(-999_999, 999_999) as i32)
}

fn mate(moves: i64) -> Score {
    let distance = moves.unsigned_abs().try_into().unwrap_or(u16::MAX);
    if moves > 0 { Score::Mates(distance) } else { Score::Mated(distance) }
}

fn is_move(word: &str) -> bool {
    matches!(word.as_bytes(), [b'a'..=b'h', b'1'..=b'8', b'a'..=b'h', b'1'..=b'8', rest @ ..]
        if matches!(rest, [] | [b'q' | b'r' | b'b' | b'n']))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn info(lines: &[&str]) -> SearchInfo {
        let mut info = SearchInfo::default();
        lines.iter().for_each(|line| info.update(&InfoLine::parse(line), 32));
        info
    }

    #[test]
    fn the_last_exact_score_of_the_best_variation_counts() {
        let found = info(&[
            "depth 8 score cp 5",
            "depth 9 multipv 1 pv e2e4 e7e5 score cp 31 nodes 77",
            "depth 9 multipv 2 score cp -400",
            "score mate 4 lowerbound",
            "string score cp 900",
            "depth 10 pv d2d4",
        ]);
        assert_eq!((found.score, found.depth), (Some(Score::Centipawns(31)), 9));
        assert_eq!((found.detail.pv.as_str(), found.detail.nodes), ("e2e4 e7e5", 77));
    }

    #[test]
    fn a_depth_on_a_line_of_its_own_belongs_to_the_next_score() {
        assert_eq!(info(&["depth 4", "score cp 9", "depth 5", "score cp 30", "depth 6"]).depth, 5);
    }

    #[test]
    fn a_bound_serves_when_there_is_nothing_better() {
        assert_eq!(info(&["score mate -4 upperbound"]).score, Some(Score::Mated(4)));
        assert_eq!(info(&["score cp", "score cp x", "depth 3"]).score, None);
    }
}
