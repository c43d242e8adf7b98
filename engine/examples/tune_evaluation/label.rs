//! Targets from a UCI engine. Self-play alone underrates attacks that neither side sees.

use std::error::Error;
use std::io::{self, BufRead, BufReader, Lines, Write};
use std::ops::Range;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use plyfleet_engine::search::{Limits, RandomMover, Searcher};
use plyfleet_engine::{Board, Color, Game, Move};

use crate::play::{expectation, is_plain_sum};

const DEPTH: u32 = 2;
/// The teacher's share of a relabelled target.
const TRUST: f64 = 0.8;
const RANDOM_PLIES: usize = 5;
/// After the opening, one move in this many is random, so that bad positions are seen too.
const BLUNDER_INTERVAL: u64 = 40;
/// The teacher's game ends at this lead, in centipawns, or after this many plies with no progress.
const DECISIVE: f64 = 700.0;
const STALLED: u16 = 24;

struct Teacher {
    process: Child,
    questions: ChildStdin,
    answers: Lines<BufReader<ChildStdout>>,
}

impl Teacher {
    fn start(program: &str) -> Result<Self, Box<dyn Error>> {
        let mut process =
            Command::new(program).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let mut questions = process.stdin.take().ok_or("the teacher has no input")?;
        let answers = process.stdout.take().ok_or("the teacher has no output")?;
        questions.write_all(b"uci\n")?;
        Ok(Self { process, questions, answers: BufReader::new(answers).lines() })
    }

    /// The best move, and White's lead unless it is a mate.
    fn ask(&mut self, board: &Board) -> Result<(Move, Option<f64>), Box<dyn Error>> {
        self.questions.write_all(format!("position fen {board}\ngo depth {DEPTH}\n").as_bytes())?;
        let sign = if board.side_to_move() == Color::White { 1.0 } else { -1.0 };
        let mut score: Option<f64> = None;
        loop {
            let answer = self.answers.next().ok_or("the teacher has ended")??;
            let after = |label| answer.split_once(label)?.1.split(' ').next();
            if let Some(best) = after("bestmove ") {
                return Ok((board.parse_uci(best)?, score.map(|score| sign * score)));
            } else if answer.contains(" score ") {
                score = after(" score cp ").and_then(|centipawns| centipawns.parse().ok());
            }
        }
    }

    fn dismiss(mut self) -> Result<(), Box<dyn Error>> {
        drop(self.questions);
        self.process.wait()?;
        Ok(())
    }
}

/// Copies samples with new targets, leaving out those in which the teacher sees a tactic.
pub(crate) fn print_samples(program: &str) -> Result<(), Box<dyn Error>> {
    let mut teacher = Teacher::start(program)?;
    for line in io::stdin().lines() {
        let (target, board) = parse_sample(&line?)?;
        if let (best, Some(lead)) = teacher.ask(&board)?
            && board.captured(best).is_none()
        {
            println!("{:.4} {board}", TRUST * expectation(lead) + (1.0 - TRUST) * target);
        }
    }
    teacher.dismiss()
}

/// Has the teacher play one game against itself for each seed, and prints the quiet positions.
pub(crate) fn print_games(program: &str, seeds: Range<u64>) -> Result<(), Box<dyn Error>> {
    let mut teacher = Teacher::start(program)?;
    for seed in seeds {
        let mut game = Game::default();
        while game.outcome().is_none() && game.board().halfmove_clock() < STALLED {
            let board = *game.board();
            let random = RandomMover::new(seed).search(&game, &Limits::default()).pv[0];
            if game.moves().len() < RANDOM_PLIES {
                game.play(random)?;
                continue;
            }
            let (best, lead) = teacher.ask(&board)?;
            let Some(lead) = lead.filter(|lead| lead.abs() < DECISIVE) else { break };
            let quiet = !board.is_check() && board.captured(best).or(best.promotion()).is_none();
            if quiet && is_plain_sum(&board) {
                println!("{:.4} {board}", expectation(lead));
            }
            game.play(if board.key().is_multiple_of(BLUNDER_INTERVAL) { random } else { best })?;
        }
    }
    teacher.dismiss()
}

/// A sample's target and position.
pub(crate) fn parse_sample(line: &str) -> Result<(f64, Board), Box<dyn Error>> {
    let (target, fen) = line.split_once(' ').ok_or("expected a target and a FEN")?;
    Ok((target.parse()?, fen.parse()?))
}
