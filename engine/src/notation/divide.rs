//! The lines in which other programs print a divide.

use crate::Board;

/// One line of a program's perft output.
///
/// ```
/// use plyfleet_engine::DivideLine;
///
/// assert_eq!(DivideLine::parse("e7e8Q: 1,200"), Some(DivideLine::Move("e7e8q".into(), 1200)));
/// assert_eq!(DivideLine::parse("Nodes searched: 8902"), Some(DivideLine::Total(8902)));
/// assert_eq!(DivideLine::parse("info string NNUE is on"), None);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DivideLine {
    /// A move and the leaves below it. A move given by its squares is put into UCI form, legal or
    /// not; one in SAN stays as it is.
    Move(String, u128),
    /// The leaves below all moves.
    Total(u128),
}

impl DivideLine {
    /// Reads `e2e4: 600`, `e2-e4 600`, `Nf3 = 440`, `3 e2e4 600 0.001s`, `8902`, `total: 8902` and
    /// the like; `None` for any other line.
    pub fn parse(line: &str) -> Option<Self> {
        let words = line.split(|c: char| c.is_whitespace() || ":|;\"".contains(c));
        let words =
            words.map(|word| word.trim_matches(',')).flat_map(|word| match word.split_once(',') {
                Some((head, tail)) if count(word).is_none() => [head, tail],
                _ => [word, ""],
            });
        let words: Vec<_> = words.filter(|word| !matches!(*word, "" | "-" | "=" | "->")).collect();
        let is_label = |word: &&str| {
            let labels =
                ["nodes", "node", "searched", "total", "count", "sum", "leaves", "positions"];
            labels.iter().any(|label| word.eq_ignore_ascii_case(label))
        };
        let labels = words.iter().take_while(|word| is_label(word)).count();
        if labels > 0 || words.len() == 1 {
            return count(words.get(labels)?).map(Self::Total);
        }
        // A row may begin with its number, or with the word `move`.
        let is_prefix = |word: &&&str| {
            count(word.trim_end_matches(['.', ')'])).is_some() || word.eq_ignore_ascii_case("move")
        };
        let row = &words[words.iter().take(2).take_while(is_prefix).count()..];
        let nodes = count(row.iter().skip(1).find(|word| !is_label(word))?)?;
        move_text(row[0]).map(|text| Self::Move(text, nodes))
    }
}

impl Board {
    /// Compares another program's list of moves with the legal ones. Returns, in UCI, the moves that
    /// it lacks, and those that it invents or lists twice.
    pub fn compare_moves<'a>(
        &self,
        listed: impl IntoIterator<Item = &'a str>,
    ) -> (Vec<String>, Vec<String>) {
        let (mut missing, mut extra) = (self.legal_moves().to_vec(), Vec::new());
        for text in listed {
            let listed = self.parse_move(text).ok();
            match missing.iter().position(|&mv| Some(mv) == listed) {
                Some(place) => _ = missing.remove(place),
                None => extra.push(text.to_owned()),
            }
        }
        let mut missing: Vec<_> = missing.into_iter().map(|mv| self.uci(mv)).collect();
        missing.sort();
        extra.sort();
        (missing, extra)
    }
}

fn count(word: &str) -> Option<u128> {
    word.replace([',', '_'], "").parse().ok()
}

fn move_text(word: &str) -> Option<String> {
    let plain = word.replace(['-', 'x', 'X', '=', '+', '#'], "");
    match plain.to_ascii_lowercase().as_bytes() {
        [b'a'..=b'h', b'1'..=b'8', b'a'..=b'h', b'1'..=b'8', piece @ ..]
            if piece.len() <= 1 && piece.iter().all(u8::is_ascii_alphabetic) =>
        {
            Some(plain.to_ascii_lowercase())
        }
        _ if matches!(plain.as_str(), "OO" | "OOO") => Some(word.to_owned()),
        b"00" | b"000" if word.starts_with("0-0") => Some(word.to_owned()),
        [_, .., b'1'..=b'8', b'n' | b'b' | b'r' | b'q'] | [.., b'a'..=b'h', b'1'..=b'8']
            if plain.len() <= 5 && plain.bytes().all(|byte| byte.is_ascii_alphanumeric()) =>
        {
            Some(word.to_owned())
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::DivideLine::{self, Move, Total};

    #[test]
    fn the_dialects_of_known_programs_are_read() {
        for line in [
            "e2e4: 600",
            "e2e4 600",
            "E2-E4 - 600",
            "E2XE4 600",
            "e2e4,600",
            "13 e2e4 600 0.001s 5 kN/s",
            "move: e2e4 nodes: 600",
        ] {
            assert_eq!(DivideLine::parse(line), Some(Move("e2e4".into(), 600)), "{line}");
        }
        for san in ["O-O", "0-0", "0-0-0+", "Nxf2+", "e8=Q"] {
            assert_eq!(DivideLine::parse(&format!("{san} = 43")), Some(Move(san.into(), 43)));
        }
        for line in ["8902", " 8,902 ", "total: 8902", "Total 8902 0.01s", "Total nodes: 8902"] {
            assert_eq!(DivideLine::parse(line), Some(Total(8902)), "{line}");
        }
        for line in [
            "",
            "-----",
            "depth 3",
            "Total time: 12",
            "info depth 1 nodes 20",
            "Nodes/second 5",
            "bestmove e2e4",
            "1 2",
            "1,,Nf2 42",
        ] {
            assert_eq!(DivideLine::parse(line), None, "{line}");
        }
    }
}
