//! A file of UCI options, such as the result of a tune.

use std::path::Path;

use plyfleet_report::{Details, TuneReport};
use plyfleet_suites::text::{Encoding, Text};

use crate::{Error, Result};

/// Reads names and values from `NAME, VALUE` or `NAME=VALUE` lines, or from a tune's JSON.
pub fn read_options(path: impl AsRef<Path>) -> Result<Vec<(String, String)>> {
    let path = path.as_ref();
    let read = Text::read(path, Encoding::default());
    let read = read.map_err(|cause| Error::Read { path: path.into(), cause })?;
    require!(
        read.warning.is_none(),
        "{}: it is neither UTF-8 nor UTF-16 with a byte-order mark",
        path.display()
    );
    let json = read.json();
    let text = if json.trim_start().starts_with('{') { &json } else { &read.text };
    parse(text).map_err(|cause| Error::Invalid(format!("{}: {cause}", path.display())))
}

fn parse(text: &str) -> std::result::Result<Vec<(String, String)>, String> {
    if text.trim_start().starts_with('{') {
        return match serde_json::from_str(text) {
            Ok(Details::Tune(TuneReport { parameters, .. })) => {
                Ok(parameters.iter().map(|it| (it.name.clone(), it.value_text())).collect())
            }
            Ok(_) => Err("it is the JSON of a run that is not a tune".into()),
            Err(cause) => Err(format!("it is not the JSON of a tune: {cause}")),
        };
    }
    let mut options = Vec::<(String, String)>::new();
    for (line, number) in text.replace("\r\n", "\n").split(['\n', '\r']).zip(1..) {
        let line = line.split(" #").next().unwrap_or_default().trim().trim_end_matches([',', ';']);
        // `show` writes these two above a result.
        let is_heading =
            options.is_empty() && ["tune: ", "run "].iter().any(|it| line.starts_with(it));
        let clean = |cell: &str| cell.trim().trim_matches('"').trim().to_owned();
        let separator = line.find(['=', ',', ';', '\t']);
        let cells = separator
            .map(|at| (clean(&line[..at]), clean(&line[at + 1..]), line[at..].starts_with('=')));
        match cells {
            _ if is_heading
                || line.is_empty()
                || line.starts_with('#')
                || line.starts_with("//") => {}
            Some((_, value, false))
                if options.is_empty() && value.eq_ignore_ascii_case("value") => {}
            Some((_, value, false))
                if value
                    .split([',', ';', '\t'])
                    .skip(1)
                    .any(|it| it.trim().parse::<f64>().is_ok()) =>
            {
                return Err(format!(
                    "line {number}: it has more than a name and a value; write a point for decimals"
                ));
            }
            Some((name, value, _)) => {
                let name = name.strip_prefix("option.").unwrap_or(&name);
                if options.iter().any(|known| known.0.eq_ignore_ascii_case(name)) {
                    return Err(format!("line {number}: `{}` is there twice", name.escape_debug()));
                }
                options.push((name.into(), value));
            }
            // A title, unless it looks like an option that lacks its comma.
            _ if options.is_empty()
                && line.rsplit(' ').next().is_none_or(|last| last.parse::<f64>().is_err()) => {}
            _ => return Err(format!("line {number}: expected `NAME, VALUE`")),
        }
    }
    if options.is_empty() { Err("it has no `NAME, VALUE` line".into()) } else { Ok(options) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_of_writing_options_gives_the_same() {
        let expected =
            [("Null Move", "3"), ("Base", "0.5")].map(|it| (it.0.to_owned(), it.1.to_owned()));
        for text in [
            "Null Move, 3\nBase, 0.5\n",
            "tune: 2 options\r\nrun 4, done in 3s\r\n\r\nname,value\r\n\"Null Move\",3,\r\n\r\nBase\t0.5",
            "# tuned\noption.Null Move=3 # was 2\nBase = 0.5",
        ] {
            assert_eq!(parse(text).unwrap(), expected, "{text}");
        }
        for (text, fault) in [
            ("A, 1\nB 2", "line 2: expected"),
            ("Null Move 1\nB, 2", "line 1: expected"),
            ("A, 1\na, 2", "line 2: `a` is there twice"),
            ("A, int, 3, 1, 6, 0.5, 0.1", "line 1: it has more"),
            ("A; 0,5", "line 1: it has more"),
            ("", "it has no"),
        ] {
            assert!(parse(text).unwrap_err().starts_with(fault), "{text}");
        }
    }
}
