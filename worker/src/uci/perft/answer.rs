//! Reading a count from all that a program prints. Where its total stands is learned from a count
//! that is known.

use std::{thread, time::Duration};

use plyfleet_engine::DivideLine;
use plyfleet_proto::v1::Ending;
use regex_lite::{Regex, escape};

use super::PerftReply;
use crate::{
    channel::{Channel, Wait},
    player::{EngineError, Stop},
};

/// The start position's count at this depth is unlike any time or speed that a program may print.
pub(super) const SAMPLE_DEPTH: u32 = 3;
const SAMPLE_NODES: u128 = 8902;

/// The same with the plies above, without the root and with it.
const WITH_INNER_NODES: [u128; 2] = [9322, 9323];

/// What may stand between groups of three digits. Spaces do so only where the sample has one.
const MARKS: &str = ",.'_";
const SPACES: &str = " \u{a0}\u{202f}";

/// The silence after which an engine is asked whether it is ready.
const BEFORE_ASKING: Duration = Duration::from_millis(200);

/// After `readyok` a count may still come from another thread, but one so small comes soon.
const AFTER_READY: Duration = Duration::from_millis(1500);

/// How a program's answers are read.
#[derive(Clone, Default)]
pub(super) struct Reading {
    /// What finds the total; empty for the usual forms.
    pub(super) pattern: String,
    /// It may keep a count in its buffer until it next answers `isready`, as Stash does.
    pub(super) needs_flush: bool,
    /// It writes its counts to standard error, as Laser does.
    pub(super) uses_stderr: bool,
    /// Its total has a line of its own, so `info nodes N` only tells of its progress.
    pub(super) has_total_line: bool,
}

/// More rows than this are no divide.
const MAX_ROWS: usize = 2000;

/// The next line, and the error that ends the output if that line is its last.
fn next_line(
    channel: &mut Channel,
    wait: &mut Wait,
) -> Result<(String, Option<EngineError>), EngineError> {
    let (line, error) = match channel.line(wait) {
        Ok(line) => (String::from_utf8_lossy(line).into_owned(), None),
        // A script may end without a newline.
        Err(error @ EngineError::Failed(Ending::Crash, _)) => {
            (channel.unfinished_line(), Some(error))
        }
        Err(error) => return Err(error),
    };
    if line.starts_with("bestmove")
        || line.starts_with("info") && line.contains(" score ") && line.contains(" pv ")
    {
        return Err(EngineError::Failed(Ending::Stall, "it began a search instead".into()));
    }
    Ok((line, error))
}

/// Reads an answer up to its total. If it `needs_flush`, `isready` has followed the command.
pub(super) fn read(
    channel: &mut Channel,
    Reading { pattern, needs_flush, has_total_line, .. }: &Reading,
    depth: u32,
    limit: Duration,
    stop: Stop,
) -> Result<PerftReply, EngineError> {
    let pattern = (!pattern.is_empty()).then(|| compile(pattern, depth)).transpose()?;
    let (mut wait, mut rows) = (Wait::new("count", limit, stop), Vec::new());
    loop {
        let (line, error) = next_line(channel, &mut wait)?;
        let total = match &pattern {
            Some(pattern) => {
                pattern.captures(&line).and_then(|found| count(found.get(1)?.as_str()))
            }
            None if *has_total_line => total_line(&line),
            None => usual_total(&line, depth),
        };
        match (total, error, DivideLine::parse(&line)) {
            (Some(total), ..) => {
                while *needs_flush && channel.line(&mut wait)? != b"readyok" {}
                return Ok(PerftReply { total, rows });
            }
            _ if *needs_flush && line == "readyok" => ask_again(channel, &wait),
            (_, Some(error), _) => return Err(error),
            (_, _, Some(DivideLine::Move(mv, nodes))) if rows.len() < MAX_ROWS => {
                rows.push((mv, nodes))
            }
            _ => {}
        }
    }
}

/// Sends another `isready`, the later the longer the count has taken.
fn ask_again(channel: &mut Channel, wait: &Wait) {
    thread::sleep(
        (wait.elapsed() / 4).clamp(Duration::from_micros(100), Duration::from_millis(40)),
    );
    channel.interrupt("isready\n");
}

/// Reads the answer for the start position at [`SAMPLE_DEPTH`], and returns how to read others.
/// The pattern is empty if the usual forms serve, or if a wrong count leaves nothing else to go by.
pub(super) fn learn(
    channel: &mut Channel,
    speaks_uci: bool,
    limit: Duration,
    stop: Stop,
) -> Result<Reading, EngineError> {
    let (mut wait, mut earlier) = (Wait::new("count", limit, stop), Vec::<String>::new());
    let (mut reading, mut has_wrong_total) = (Reading::default(), false);
    let (mut has_asked, mut counts_inner_nodes) = (!speaks_uci, false);
    let error = loop {
        if !has_asked && !channel.has_line_within(BEFORE_ASKING, stop) {
            // `readyok` also shows when a command was passed over in silence.
            channel.interrupt("isready\n");
            (has_asked, reading.needs_flush) = (true, !has_wrong_total);
        }
        let (line, error) = match next_line(channel, &mut wait) {
            Ok(next) => next,
            Err(error) => break error,
        };
        let total = usual_total(&line, SAMPLE_DEPTH);
        if total == Some(SAMPLE_NODES) && !has_wrong_total {
            return Ok(Reading { has_total_line: total_line(&line).is_some(), ..reading });
        } else if let Some(pattern) = pattern_of(&line, &earlier) {
            return Ok(Reading { pattern, ..reading });
        }
        has_wrong_total |= total.is_some();
        counts_inner_nodes |= total.is_some_and(|total| WITH_INNER_NODES.contains(&total));
        match error {
            Some(error) => break error,
            None if line == "readyok" => {
                wait.shorten("count", AFTER_READY);
                ask_again(channel, &wait);
                continue;
            }
            None if total.is_some() => wait.shorten("count", AFTER_READY),
            None => {}
        }
        earlier.truncate(MAX_ROWS);
        earlier.push(line);
    };
    match error {
        EngineError::Failed(..) if counts_inner_nodes => Err(EngineError::Failed(
            Ending::Stall,
            "its total counts the nodes of every ply, where perft counts only the leaves".into(),
        )),
        EngineError::Failed(..) if has_wrong_total => Ok(reading),
        error => Err(error),
    }
}

pub(super) fn has_sample_count(text: &str) -> bool {
    text.lines().any(|line| pattern_of(line, &[]).is_some())
}

/// A pattern for lines like this one, if it has the sample's count. It finds none of `earlier`.
fn pattern_of(line: &str, earlier: &[String]) -> Option<String> {
    let regex = |pattern: &str| Regex::new(pattern).expect("the pattern is valid");
    let numbers = regex(r"\d+(?:[,.'_]\d+)*");
    let spaced = regex(&format!(r"\d+(?:[{SPACES}]\d\d\d\b)*"));
    let (total, separators) =
        [(&numbers, MARKS), (&spaced, SPACES)].into_iter().find_map(|(form, separators)| {
            Some((
                form.find_iter(line).find(|found| count(found.as_str()) == Some(SAMPLE_NODES))?,
                separators,
            ))
        })?;
    let time_unit = regex(r"^(?:[nuµm]?s|m?sec(?:ond)?s?|min(?:ute)?s?)\b");
    let (before, after) = (&line[..total.start()], &line[total.end()..]);
    // A total without words before it is known by the word that follows, or by there being none.
    let unit =
        after.split_whitespace().next().filter(|word| !word.contains(|c: char| c.is_ascii_digit()));
    let end = match unit {
        _ if before.contains(char::is_alphabetic) => String::new(),
        Some(unit) => format!(r"\s*{}", escape(unit)),
        None if after.is_empty() => "$".into(),
        None => r"\s".into(),
    };
    // A program that counts every depth in turn names the depth, which then has to be ours.
    [false, true].into_iter().find_map(|mut names_depth| {
        let mut pattern = String::from("^");
        for piece in
            regex(r"\d+(?:[,.'_]\d+)*|\s+|[^\d\s]+").find_iter(before).map(|it| it.as_str())
        {
            if piece == SAMPLE_DEPTH.to_string() && std::mem::take(&mut names_depth) {
                pattern += r"{depth}\b";
            } else if numbers.is_match(piece) {
                pattern += r"\d[\d,.'_]*";
            } else if piece.trim().is_empty() {
                pattern += r"\s+";
            } else if let Some(unit) = time_unit.find(piece) {
                // A longer count may be timed in another unit.
                pattern += &format!("[a-zµ]+{}", escape(&piece[unit.end()..]));
            } else {
                pattern += &escape(piece);
            }
        }
        pattern += &format!(r"\s*(\d+(?:[{separators}]\d\d\d)*){end}");
        let compiled = compile(&pattern, SAMPLE_DEPTH).ok()?;
        (!earlier.iter().any(|line| compiled.is_match(line))).then_some(pattern)
    })
}

fn compile(pattern: &str, depth: u32) -> Result<Regex, EngineError> {
    Regex::new(&pattern.replace("{depth}", &depth.to_string())).map_err(|cause| {
        EngineError::Failed(Ending::Stall, format!("perftpattern= is not valid: {cause}"))
    })
}

/// A number whose digits may be grouped in threes.
fn count(text: &str) -> Option<u128> {
    let mut groups = text.split(|c| MARKS.contains(c) || SPACES.contains(c));
    let is_grouped = groups.clone().skip(1).all(|group| group.len() == 3);
    groups.by_ref().collect::<String>().parse().ok().filter(|_| is_grouped)
}

fn total_line(line: &str) -> Option<u128> {
    match DivideLine::parse(line)? {
        DivideLine::Total(total) => Some(total),
        _ => None,
    }
}

fn usual_total(line: &str, depth: u32) -> Option<u128> {
    match DivideLine::parse(line) {
        Some(DivideLine::Total(total)) => Some(total),
        Some(_) => None,
        None => summary(line, depth),
    }
}

/// The count in a line such as `info depth 2 nodes 400 time 0`, unless it is that of another depth.
fn summary(line: &str, depth: u32) -> Option<u128> {
    let line = line.to_lowercase();
    let words: Vec<_> = line.split([' ', '\t', ':', '=']).filter(|word| !word.is_empty()).collect();
    let number = |word: &str| word.replace(',', "").parse::<u128>().ok();
    let after = |label| words.windows(2).find(|pair| pair[0] == label).and_then(|it| number(it[1]));
    let stated = after("depth").or_else(|| after("perft"));
    let is_whole = !words.iter().any(|word| matches!(*word, "currmove" | "move" | "pv"));
    after("nodes").filter(|_| is_whole && stated.is_none_or(|stated| stated == depth.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_total_is_known_again_by_the_words_around_it() {
        for (earlier, sample, later, expected) in [
            ("Moves: 20", "Leaves: 8902 in 3 ms", "Leaves: 197281 in 70 ms", Some(197_281)),
            ("Moves: 20", "Leaves: 8902 in 3 ms", "Moves: 48", None),
            ("20 moves", "8,902 leaves", "197,281 leaves", Some(197_281)),
            ("", "Nodes: 8 902", "Nodes: 4 865 609", Some(4_865_609)),
            ("", "Nodes: 8\u{202f}902", "Nodes: 400", Some(400)),
            ("", "Time 3 ms, leaves 8902", "Time 1.2 s, leaves 197281", Some(197_281)),
            ("20 moves", "8,902 leaves", "48 moves", None),
            ("", "took 0.3 s for   8902", "took 12.25 s for 197281", Some(197_281)),
            ("perft(2) = 400", "perft(3) = 8902", "perft(4) = 197281", Some(197_281)),
            ("perft(2) = 400", "perft(3) = 8902", "perft(3) = 8902", None),
            ("2 400 0.1", "3 8902 0.2", "4 197281 0.3", Some(197_281)),
            ("2 400 0.1", "3 8902 0.2", "3 8902 0.2", None),
        ] {
            let pattern = compile(&pattern_of(sample, &[earlier.into()]).unwrap(), 4).unwrap();
            assert_eq!(pattern.captures(later).and_then(|it| count(&it[1])), expected, "{pattern}");
        }
        assert_eq!(pattern_of("time 89.02", &[]), None);
    }
}
