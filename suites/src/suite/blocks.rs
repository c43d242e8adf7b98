//! The form of python-chess and shakmaty: a line `epd FEN`, and then a line `perft DEPTH NODES` for
//! each count. A line `id NAME` is passed over.

use super::{LineError, Suite, SuiteError, excerpt, parse_depth, read_count};

/// Whether a text is in this form.
pub(super) fn is_form_of(text: &str) -> bool {
    let mut words = text.lines().filter_map(|line| line.split_whitespace().next());
    words.any(|word| word == "epd") && words.next() == Some("perft")
}

pub(super) fn parse(text: &str) -> Result<Suite, SuiteError> {
    let mut blocks = Vec::<(usize, &str, Vec<_>)>::new();
    for (text, line) in text.lines().zip(1..) {
        let text = text.split('#').next().unwrap_or_default().trim();
        let (keyword, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        let count = rest.trim().split_once(char::is_whitespace);
        let count = count.and_then(|(depth, nodes)| Some((parse_depth(depth)?, nodes.trim())));
        match (keyword, blocks.last_mut(), count) {
            ("" | "id", ..) => {}
            // EPD's operations may follow the position.
            ("epd", ..) => blocks.push((line, rest.split(';').next().unwrap_or(rest), Vec::new())),
            ("perft", Some((.., counts)), Some((depth, nodes))) => {
                counts.push((depth, read_count(nodes).map_err(|it| LineError::from(it).at(line))?))
            }
            (_, None, _) if keyword != "perft" => {}
            _ => return Err(LineError::NoBlockLine(excerpt(text)).at(line)),
        }
    }
    let mut suite = Suite::default();
    for (line, fen, counts) in blocks {
        suite.add(line, fen, counts).map_err(|error| error.at(line))?;
    }
    Ok(suite)
}
