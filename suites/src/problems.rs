//! Test suites in EPD: positions in which an engine has to find a move or a mate.

use plyfleet_engine::{Board, Fen, Move};

use crate::text::excerpt;

/// The report of a run holds a result for each, and has to fit one message.
pub const MAX_PROBLEMS: usize = 40_000;

const MAX_ID_CHARS: usize = 80;

/// The operations that are read. Some files have no `;` between them.
const OPCODES: [&str; 5] = ["bm", "am", "dm", "id", "c0"];

/// A position and its solution, all parts of which must hold.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Problem {
    /// The position.
    pub board: Board,
    /// Its line in the file, from 1.
    pub line: usize,
    /// Its name; it may be empty.
    pub id: String,
    /// If there are any, the move must be one of these.
    pub best: Vec<Move>,
    /// It must be none of these.
    pub avoid: Vec<Move>,
    /// The shortest mate, in moves. It is negative if the side to move is mated.
    pub mate: Option<i32>,
    /// What moves are worth, as in the Strategic Test Suite.
    pub points: Vec<(Move, u32)>,
}

/// Why a text is no test suite.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum ProblemError {
    #[error("line {0}: {1}")]
    Line(usize, String),
    #[error("it has no position with `bm`, `am` or `dm`; `plyfleet suite` checks perft counts")]
    Empty,
}

/// The problems, and a warning for each line that is passed over in part or whole.
pub fn parse(text: &str) -> Result<(Vec<Problem>, Vec<String>), ProblemError> {
    let (mut problems, mut warnings) = (Vec::new(), Vec::new());
    let mut has_begun = false;
    for (line, number) in text.replace("\r\n", "\n").split(['\n', '\r']).zip(1..) {
        let line = line.trim_matches(|c: char| c.is_whitespace() || c == '\u{1a}');
        let is_comment = ["#", "//", ";", "%"].iter().any(|mark| line.starts_with(mark));
        has_begun |= line.matches('/').count() >= 5 && !is_comment;
        if line.is_empty() || is_comment || !has_begun {
            continue;
        }
        let mut warn = |warning: String| warnings.push(format!("line {number}: {warning}"));
        let problem = read(line, number, &mut warn).map_err(|it| ProblemError::Line(number, it))?;
        if problem.best.is_empty() && problem.avoid.is_empty() && problem.mate.is_none() {
            warn("it has no `bm`, `am` or `dm`, and is passed over".into());
        } else if problem.board.children().next().is_none() {
            warn("the game is over, so it is passed over".into());
        } else if problems.len() == MAX_PROBLEMS {
            let cause = format!("there are more than the limit of {MAX_PROBLEMS} positions");
            return Err(ProblemError::Line(number, cause));
        } else {
            problems.push(problem);
        }
    }
    if problems.is_empty() { Err(ProblemError::Empty) } else { Ok((problems, warnings)) }
}

fn read(line: &str, number: usize, warn: &mut dyn FnMut(String)) -> Result<Problem, String> {
    let words = words(line);
    let counters = words.iter().skip(4).take(2).take_while(|it| it.parse::<u32>().is_ok()).count();
    let fields = words.iter().take(4 + counters).take_while(|&&word| word != ";").count();
    let text = words[..fields].join(" ");
    let fen: Fen =
        text.parse().map_err(|cause| format!("bad FEN `{}`: {cause}", excerpt(&text)))?;
    fen.warnings.iter().for_each(|warning| warn(warning.to_string()));
    let (id, best, avoid, mate, points) = <_>::default();
    let mut problem = Problem { board: fen.board, line: number, id, best, avoid, mate, points };
    let mut opcode = ";";
    for &word in &words[fields..] {
        match opcode {
            _ if word == ";" => opcode = word,
            // Some files have a dash too many after the FEN.
            ";" if word == "-" => {}
            ";" => {
                opcode = OPCODES.into_iter().find(|it| it.eq_ignore_ascii_case(word)).unwrap_or("")
            }
            "bm" | "am" | "dm" if OPCODES.contains(&word) => opcode = word,
            _ => problem.take(opcode, word, warn).map_err(|cause| format!("{opcode}: {cause}"))?,
        }
    }
    Ok(problem)
}

/// The words of a line. A `;` is one, and so is what stands in quotes.
fn words(line: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for (part, place) in line.split(['"', '“', '”']).zip(0..) {
        if place % 2 == 1 {
            words.push(part);
            continue;
        }
        for operation in part.split_inclusive(';') {
            words.extend(operation.trim_end_matches(';').split_whitespace());
            words.extend(operation.ends_with(';').then_some(";"));
        }
    }
    words
}

impl Problem {
    fn take(
        &mut self,
        opcode: &str,
        word: &str,
        warn: &mut dyn FnMut(String),
    ) -> Result<(), String> {
        match (opcode, word.strip_prefix('#').filter(|rest| !rest.is_empty())) {
            ("dm", _) | ("bm", Some(_)) => {
                let moves = word.trim_start_matches('#').parse::<i16>();
                self.mate = Some(
                    moves
                        .map_err(|_| format!("`{}` is not a number of moves", excerpt(word)))?
                        .into(),
                );
            }
            ("bm" | "am", _) => {
                let is_move = |text: &&str| text.contains(char::is_alphanumeric);
                for text in word.split([',', ' ']).filter(is_move) {
                    match (self.board.parse_move(text), opcode) {
                        (Ok(mv), "bm") => self.best.push(mv),
                        (Ok(mv), _) => self.avoid.push(mv),
                        (Err(cause), _) => {
                            let (cause, fitting) =
                                (excerpt(&cause.to_string()), self.fitting(text));
                            if opcode == "bm" || fitting.is_empty() {
                                return Err(cause);
                            }
                            warn(format!("am: {cause}; every such move is to be avoided"));
                            self.avoid.extend(fitting);
                        }
                    }
                }
            }
            ("id", _) => {
                let id = format!("{} {}", self.id, excerpt(word));
                self.id = id.trim().chars().take(MAX_ID_CHARS).collect();
            }
            ("c0", _) => self.take_points(word, warn),
            _ => {}
        }
        Ok(())
    }

    /// The moves that a piece's move in SAN may mean, if it does not say which piece.
    fn fitting(&self, text: &str) -> Vec<Move> {
        let Some(rest) = text.strip_prefix(['N', 'B', 'R', 'Q']) else { return Vec::new() };
        let from = |square| self.board.parse_san(&format!("{}{square}{rest}", &text[..1])).ok();
        self.board.occupied().into_iter().filter_map(from).collect()
    }

    /// Reads `c5=10, Qd4+=4`. Any other `c0` is a comment.
    fn take_points(&mut self, text: &str, warn: &mut dyn FnMut(String)) {
        let items = text.split([',', ' ']).filter(|item| !item.is_empty()).map(|item| {
            let (mv, points) = item.rsplit_once('=')?;
            Some((self.board.parse_move(mv), u32::from(points.parse::<u16>().ok()?)))
        });
        let items = items.collect::<Option<Vec<_>>>();
        for (mv, points) in
            items.filter(|it| it.iter().any(|item| item.0.is_ok())).unwrap_or_default()
        {
            match mv {
                Ok(mv) => self.points.push((mv, points)),
                Err(cause) => {
                    warn(format!("c0: {}; its points are passed over", excerpt(&cause.to_string())))
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FEN: &str = "7k/P7/8/8/8/8/8/KR6 w - -";

    fn shown(operations: &str) -> String {
        let (problems, _) = parse(&format!("My suite\r\n\r\n{FEN}{operations}\r\n")).unwrap();
        let Problem { board, line, id, best, avoid, mate, points } = &problems[0];
        let moves =
            |moves: &[Move]| Vec::from_iter(moves.iter().map(|&mv| board.uci(mv))).join(" ");
        let points =
            String::from_iter(points.iter().map(|it| format!("{}={}", board.uci(it.0), it.1)));
        format!("{line}|{id}|{}|{}|{mate:?}|{points}", moves(best), moves(avoid))
    }

    #[test]
    fn an_ambiguous_move_can_be_avoided_but_not_asked_for() {
        let read = |opcode| parse(&format!("7k/8/8/8/8/8/8/KN3N2 w - - {opcode} Nd2"));
        let (problems, warnings) = read("am").unwrap();
        assert_eq!((problems[0].avoid.len(), warnings.len()), (2, 1));
        assert!(read("bm").unwrap_err().to_string().contains("ambiguous"));
    }

    #[test]
    fn operations_are_read_as_published_suites_write_them() {
        for (operations, expected) in [
            (r#" bm a8=Q+ Rb8+; id "A; 1";"#, "3|A; 1|a7a8q b1b8||None|"),
            (" 0 1 bm b1b7 dm 2", "3||b1b7||Some(2)|"),
            ("; am Rb8 + ? ; id Position 2", "3|Position 2||b1b8|None|"),
            (" - bm Rb7;", "3||b1b7||None|"),
            (" bm #-3; ep; 00:00;", "3||||Some(-3)|"),
            (r#" bm Rb7, Rb2; c0 "Rb7=10, a8=Q+=4";"#, "3||b1b7 b1b2||None|b1b7=10a7a8q=4"),
            (r#" BM Rb7; c0 "diff=10"; c1 "am Rb7";"#, "3||b1b7||None|"),
        ] {
            assert_eq!(shown(operations), expected);
        }
    }

    #[test]
    fn a_fault_is_named_with_its_line() {
        for (text, fault) in [
            (format!("\n{FEN} bm Qd1;"), "line 2: bm: "),
            (format!("{FEN} dm x;"), "line 1: dm: `x` is not a number"),
            (format!("{FEN} bm Rb7;\nbm Rb2;"), "line 2: bad FEN"),
            (format!("{FEN} ;D1 20"), "it has no position"),
        ] {
            let error = parse(&text).unwrap_err().to_string();
            assert!(error.starts_with(fault), "{error}");
        }
    }
}
