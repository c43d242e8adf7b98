//! A second opinion on each sample from a UCI engine. Self-play alone underrates attacks that
//! neither side sees.

use std::error::Error;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use plyfleet_engine::{Board, Color};

use crate::play::expectation;

const DEPTH: u32 = 2;
/// The teacher's share of the new target.
const TRUST: f64 = 0.8;

/// Copies samples with new targets, leaving out those in which the teacher sees a tactic.
pub(crate) fn print_samples(teacher: &str) -> Result<(), Box<dyn Error>> {
    let mut teacher = Command::new(teacher).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let mut questions = teacher.stdin.take().ok_or("the teacher has no input")?;
    let mut answers =
        BufReader::new(teacher.stdout.take().ok_or("the teacher has no output")?).lines();
    questions.write_all(b"uci\n")?;
    for line in io::stdin().lines() {
        let (target, board) = parse_sample(&line?)?;
        questions.write_all(format!("position fen {board}\ngo depth {DEPTH}\n").as_bytes())?;
        let mut score: Option<f64> = None;
        let best = loop {
            let answer = answers.next().ok_or("the teacher has ended")??;
            let after = |label| Some(answer.split_once(label)?.1.split(' ').next()?.to_owned());
            if let Some(best) = after("bestmove ") {
                break board.parse_uci(&best)?;
            } else if answer.contains(" score ") {
                score = after(" score cp ").and_then(|centipawns| centipawns.parse().ok());
            }
        };
        if let Some(score) = score.filter(|_| board.captured(best).is_none()) {
            let lead = if board.side_to_move() == Color::White { score } else { -score };
            println!("{:.4} {board}", TRUST * expectation(lead) + (1.0 - TRUST) * target);
        }
    }
    drop(questions);
    teacher.wait()?;
    Ok(())
}

/// A sample's target and position.
pub(crate) fn parse_sample(line: &str) -> Result<(f64, Board), Box<dyn Error>> {
    let (target, fen) = line.split_once(' ').ok_or("expected a target and a FEN")?;
    Ok((target.parse()?, fen.parse()?))
}
