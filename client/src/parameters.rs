//! A file of parameters to tune: OpenBench's `name, int, start, min, max, c_end, r_end`, or
//! fishtest's lines, which have no type and are all integers.

use std::collections::HashSet;

use plyfleet_proto::v1::TuneParameter;

use crate::{Error, Result};

const FORM: &str = "expected `name, int|float, start, min, max, c_end, r_end`";

const COLUMNS: [&str; 7] = ["name", "type", "start", "min", "max", "cend", "rend"];

/// Reads the text of such a file.
pub fn parse_parameters(text: &str) -> Result<Vec<TuneParameter>> {
    let (mut parameters, mut names) = (Vec::new(), HashSet::new());
    for (line, number) in text.replace("\r\n", "\n").split(['\n', '\r']).zip(1..) {
        let line =
            line.split('#').next().and_then(|line| line.split("//").next()).unwrap_or_default();
        let delimiter =
            [';', ',', '\t'].into_iter().find(|&delimiter| line.contains(delimiter)).unwrap_or(',');
        let mut cells: Vec<_> =
            line.split(delimiter).map(|cell| cell.trim().trim_matches('"').trim()).collect();
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        // A parameter that is written wrongly must not pass for one.
        let words = line.split([' ', '\t', ',', ';', '"']);
        let is_heading =
            parameters.is_empty() && words.filter(|word| number_in(word).is_ok()).count() < 3;
        if cells.is_empty() || is_heading {
            require!(
                is_in_order(&cells),
                "line {number}: the columns are in another order; {FORM}"
            );
            continue;
        }
        let parameter =
            parameter(&cells).map_err(|cause| Error::Invalid(format!("line {number}: {cause}")))?;
        require!(
            names.insert(parameter.name.to_lowercase()),
            "line {number}: `{}` is there twice",
            parameter.name
        );
        parameters.push(parameter);
    }
    require!(
        !parameters.is_empty(),
        "it has no parameters; {FORM}. A tune's result is for --start"
    );
    Ok(parameters)
}

/// Columns are read by their place, so a heading must not say otherwise.
fn is_in_order(heading: &[&str]) -> bool {
    let place = |label: &&str| {
        let label = label.to_lowercase().replace([' ', '_', '-'], "");
        COLUMNS.iter().position(|&column| column == label)
    };
    heading.iter().filter_map(place).is_sorted()
}

fn parameter(cells: &[&str]) -> Result<TuneParameter> {
    let (is_integer, numbers) =
        match (cells.len(), cells.get(1).map(|kind| kind.to_lowercase()).as_deref()) {
            (7, Some("int")) => (true, &cells[2..]),
            (7, Some("float")) => (false, &cells[2..]),
            (6, Some(start)) if number_in(start).is_ok() => (true, &cells[1..]),
            (7, Some(kind)) => {
                return Err(Error::Invalid(format!(
                    "`{}` is neither int nor float",
                    kind.escape_debug()
                )));
            }
            (fields, _) => return Err(Error::Invalid(format!("it has {fields} fields; {FORM}"))),
        };
    let numbers = numbers.iter().map(|cell| number_in(cell)).collect::<Result<Vec<_>>>()?;
    let [start, min, max, c_end, r_end] = numbers[..] else {
        return Err(Error::Invalid(FORM.into()));
    };
    let parameter =
        TuneParameter { name: cells[0].into(), is_integer, start, min, max, c_end, r_end };
    parameter.check()?;
    Ok(parameter)
}

fn number_in(cell: &str) -> Result<f64> {
    cell.parse().ok().ok_or_else(|| {
        Error::Invalid(format!(
            "`{}` is not a number; write a point for decimals, and no separators",
            cell.escape_debug()
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_of_writing_a_parameter_gives_the_same() {
        let expected = TuneParameter {
            name: "Null Move".into(),
            is_integer: true,
            start: 3.0,
            min: 1.0,
            max: 6.0,
            c_end: 0.5,
            r_end: 0.002,
        };
        for text in [
            "Null Move, int, 3.0, 1.0, 6.0, 0.5, 0.002",
            "My tune\r\nname,type,start,min,max,c_end,r_end\r\n\r\n\"Null Move\",INT,3,1,6,.5,2e-3,, # first\r\n",
            "Null Move,3,1,6,0.5,0.0020",
            "Null Move\tint\t3\t1\t6\t0.5\t0.002",
        ] {
            assert_eq!(parse_parameters(text).unwrap(), std::slice::from_ref(&expected), "{text}");
        }
    }

    #[test]
    fn a_fault_is_named_with_its_line() {
        for (text, fault) in [
            ("\nA, int, 3, 1, 6, 0.5", "line 2: it has 6 fields"),
            ("A; int; 3; 1; 6; 0,5; 0.1", "line 1: `0,5` is not a number"),
            ("A, bool, 3, 1, 6, 0.5, 0.1", "line 1: `bool` is neither"),
            ("A, int, 9, 1, 6, 0.5, 0.1", "line 1: parameter `A`: its start"),
            ("A, float, 3, 1, 6, nan, 0.1", "line 1: parameter `A`: its numbers"),
            ("A,3,1,6,1,1\na,3,1,6,1,1", "line 2: `a` is there twice"),
            ("A int 3 1 6 0.5 0.1\nB,3,1,6,1,1", "line 1: it has 1 fields"),
            ("name,start,min,max,R end,C end\nA,3,1,6,1,1", "line 1: the columns are in another"),
            ("# none", "it has no parameters"),
        ] {
            let error = parse_parameters(text).unwrap_err().to_string();
            assert!(error.starts_with(fault), "{error}");
        }
    }
}
