//! Writes the sharp book, in the format that `src/book/sharp.rs` describes.
//!
//! ```text
//! cargo run --release --example generate_sharp_book -- stockfish > suites/data/sharp.bin
//! ```
//!
//! Lines are random walks through the moves that a shallow search finds nearly as good as the best.
//! A walk keeps to scores that rise from level to an advantage for White which wins about every
//! other game between strong engines. It branches in its last plies, since one search there rates
//! several openings. The output follows from the seed and the engine: the bundled file is Stockfish
//! 15.1's, and stays as it is.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::error::Error;
use std::io::{self, BufRead, BufReader, Write};
use std::ops::RangeInclusive;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use plyfleet_engine::{Board, Color, Move, PieceKind};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

const SEED: u64 = 1;
const OPENINGS: usize = 1 << 19;
const PLIES: usize = 16;
const GROUP: usize = 32;
const LAST_MOVE: u8 = 0x80;

/// A move's score is the mean of its scores at each depth up to this one, which is steadier than any
/// one of them.
const DEPTH: usize = 3;
/// Before a walk branches, a search to this depth has to agree with its score.
const CHECK_DEPTH: usize = 7;
const CHECK_PLY: usize = 13;
/// How many of the best moves a search rates.
const CANDIDATES: usize = 8;
/// How many centipawns worse than the best move a book move may be.
const TOLERANCE: i32 = 60;
/// The most moves that a walk follows at each ply.
const BRANCHES: [usize; PLIES] = [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 3, 3, CANDIDATES];
/// White's score at the end of a line.
const SHARP: RangeInclusive<i32> = 55..=105;
/// The same at the check, where Black is to move.
const CHECKED: RangeInclusive<i32> = 55..=100;

type Fallible<T> = Result<T, Box<dyn Error>>;

fn main() -> Fallible<()> {
    let program = std::env::args().nth(1).ok_or("name a UCI engine that has MultiPV")?;
    let mut generator = Generator {
        engine: Engine::start(&program)?,
        random: ChaCha8Rng::seed_from_u64(SEED),
        rated: HashMap::new(),
        positions: HashSet::new(),
        lines: BTreeSet::new(),
    };
    while generator.lines.len() < OPENINGS {
        generator.walk(&Board::start(), &mut Vec::new())?;
    }
    generator.engine.quit()?;
    let lines = Vec::from_iter(generator.lines);
    Ok(io::stdout().write_all(&lines.chunks(GROUP).flat_map(encode).collect::<Vec<_>>())?)
}

struct Generator {
    engine: Engine,
    random: ChaCha8Rng,
    rated: HashMap<u64, Vec<(Move, i32)>>,
    positions: HashSet<u64>,
    lines: BTreeSet<Vec<u8>>,
}

impl Generator {
    fn walk(&mut self, board: &Board, line: &mut Vec<u8>) -> Fallible<()> {
        let ply = line.len();
        if ply == PLIES {
            if self.lines.len() < OPENINGS && self.positions.insert(board.key()) {
                self.lines.insert(line.clone());
            }
            return Ok(());
        }
        if ply == CHECK_PLY {
            let rated = self.engine.search(board, CHECK_DEPTH, 1)?;
            if !rated.last().is_some_and(|&(_, score)| CHECKED.contains(&-score)) {
                return Ok(());
            }
        }
        let mut moves = self.book_moves(board, ply)?;
        for _ in 0..BRANCHES[ply].min(moves.len()) {
            let mv = moves.swap_remove(self.random.next_u32() as usize % moves.len());
            line.push(number(board, mv));
            self.walk(&board.after_unchecked(mv), line)?;
            line.pop();
        }
        Ok(())
    }

    fn book_moves(&mut self, board: &Board, ply: usize) -> Fallible<Vec<Move>> {
        if !self.rated.contains_key(&board.key()) {
            self.rated.insert(board.key(), self.engine.rate(board)?);
        }
        let rated = &self.rated[&board.key()];
        let best = rated.iter().map(|&(_, score)| score).max().unwrap_or_default();
        let sign = if board.side_to_move() == Color::White { 1 } else { -1 };
        let plies_left = (PLIES - 1 - ply) as i32;
        let scores = SHARP.start() - 8 * plies_left..=*SHARP.end();
        // The engines should not take over in the middle of an exchange.
        let is_quiet = |mv| board.captured(mv).is_none() && !board.after_unchecked(mv).is_check();
        Ok(rated
            .iter()
            .filter(|&&(_, score)| score >= best - TOLERANCE && scores.contains(&(sign * score)))
            .map(|&(mv, _)| mv)
            .filter(|&mv| plies_left > 0 || is_quiet(mv))
            .collect())
    }
}

/// The move's place among the sorted legal moves.
fn number(board: &Board, mv: Move) -> u8 {
    let key =
        |mv: &Move| (mv.from().index(), mv.to().index(), mv.promotion().map(PieceKind::letter));
    board.legal_moves().iter().filter(|other| key(other) < key(&mv)).count() as u8
}

fn encode(group: &[Vec<u8>]) -> Vec<u8> {
    let (mut bytes, mut previous) = (Vec::new(), &[][..]);
    for line in group {
        let shared = line.iter().zip(previous).take_while(|(a, b)| a == b).count();
        bytes.extend(&line[shared..PLIES - 1]);
        bytes.push(line[PLIES - 1] | LAST_MOVE);
        previous = line;
    }
    [&(bytes.len() as u16).to_le_bytes()[..], &bytes].concat()
}

struct Engine {
    process: Child,
    input: ChildStdin,
    output: io::Lines<BufReader<ChildStdout>>,
}

impl Engine {
    fn start(program: &str) -> Fallible<Self> {
        let mut process =
            Command::new(program).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let mut input = process.stdin.take().ok_or("the engine has no input")?;
        let output = BufReader::new(process.stdout.take().ok_or("the engine has no output")?);
        writeln!(input, "uci")?;
        Ok(Self { process, input, output: output.lines() })
    }

    /// The moves that are among the best at every depth, with their scores for the side to move.
    fn rate(&mut self, board: &Board) -> Fallible<Vec<(Move, i32)>> {
        let all = self.search(board, DEPTH, CANDIDATES)?;
        let mean = |&(mv, _): &(Move, i32)| {
            let scores: Vec<_> = all.iter().filter(|it| it.0 == mv).map(|it| it.1).collect();
            (scores.len() == DEPTH).then(|| (mv, scores.iter().sum::<i32>() / DEPTH as i32))
        };
        Ok(all.iter().take(CANDIDATES).filter_map(mean).collect())
    }

    /// The move and score of each line at each depth. Mates are left out.
    fn search(&mut self, board: &Board, depth: usize, lines: usize) -> Fallible<Vec<(Move, i32)>> {
        let options = format!("setoption name MultiPV value {lines}");
        let commands = format!("{options}\nposition fen {board}\ngo depth {depth}\n");
        self.input.write_all(commands.as_bytes())?;
        let mut rated = Vec::new();
        loop {
            let line = self.output.next().ok_or("the engine has ended")??;
            let after = |word| line.split_once(word).and_then(|(_, rest)| rest.split(' ').next());
            if line.starts_with("bestmove") {
                return Ok(rated);
            } else if let (Some(score), Some(mv)) = (after(" cp "), after(" pv ")) {
                rated.push((board.parse_uci(mv)?, score.parse()?));
            }
        }
    }

    fn quit(mut self) -> io::Result<()> {
        writeln!(self.input, "quit")?;
        self.process.wait().map(drop)
    }
}
