//! The forms with one position on a line: `FEN ;D1 20 ;D2 400` and `FEN,20,400`.

use super::{LineError, Suite, SuiteError, excerpt, parse_depth, read_count};

const MAX_LINE_BYTES: usize = 64 << 10;

/// A file with more titles than this is something other than a suite.
const MAX_TITLES: usize = 100;

/// Of those that a row holds, the first separates its cells.
const DELIMITERS: [char; 4] = [';', '|', ',', '\t'];

/// What a table's column holds, as its header says.
#[derive(Clone, Copy, PartialEq)]
enum Column {
    Fen,
    CountAt(u32),
    Depth,
    /// The count at the row's `Depth`.
    Count,
    Other,
}

pub(super) fn parse(text: &str) -> Result<Suite, SuiteError> {
    let mut suite = Suite::default();
    let mut header = None::<Vec<Column>>;
    for (text, line) in text.lines().zip(1..) {
        let at_line = |error: LineError| error.at(line);
        if text.len() > MAX_LINE_BYTES {
            return Err(at_line(LineError::TooLong));
        }
        let text = without_comment(text).trim();
        let is_comment =
            text.starts_with("//") || text.starts_with([';', '%']) && !has_operation(text);
        if is_comment || !text.contains(char::is_alphanumeric) {
            continue;
        }
        let (fen, counts) = if has_operation(text) {
            read_operations(text).map_err(at_line)?
        } else if has_board(text) && text.split([' ', ';']).any(|word| matches!(word, "bm" | "am"))
        {
            return Err(at_line(LineError::BestMove));
        } else if has_board(text) || header.is_some() && cells(text).into_iter().any(has_board) {
            read_row(text, header.as_deref()).map_err(at_line)?
        } else if let Some(columns) = read_header(text) {
            for (label, &column) in cells(text).into_iter().zip(&columns) {
                if column == Column::Other && !label.is_empty() {
                    let label = excerpt(label);
                    suite.warnings.push(format!("line {line}: column `{label}` is passed over"));
                }
            }
            header = Some(columns);
            continue;
        } else if suite.cases.is_empty() && suite.warnings.len() < MAX_TITLES {
            suite.warnings.push(format!("line {line}: read as a title: {}", excerpt(text)));
            continue;
        } else {
            return Err(at_line(LineError::NoPosition(excerpt(text))));
        };
        suite.add(line, &fen, counts).map_err(at_line)?;
    }
    Ok(suite)
}

/// Counts may follow a `#` that is quoted, ends a mating move or begins a spreadsheet's `#N/A`.
fn without_comment(line: &str) -> &str {
    let mut is_quoted = false;
    let mark = line.char_indices().find(|&(index, c)| {
        is_quoted ^= c == '"';
        let (before, rest) = line.split_at(index);
        if is_quoted || c != '#' {
            return !is_quoted && rest.starts_with(" // ");
        }
        let is_mate = before.ends_with(char::is_alphanumeric) && rest.starts_with("#;");
        let cell = rest.split(DELIMITERS).next().unwrap_or_default();
        let is_error = before.trim_end_matches(' ').ends_with(DELIMITERS)
            && cell.contains(char::is_uppercase)
            && !cell.trim_end().contains(|c: char| c.is_lowercase() || c == ' ');
        !is_mate && !is_error
    });
    mark.map_or(line, |(index, _)| &line[..index])
}

/// Whether a line starts with something that was meant as a FEN.
pub(super) fn has_board(line: &str) -> bool {
    let first = line.split_whitespace().next().unwrap_or_default();
    first.starts_with("startpos") || !first.starts_with('/') && first.matches('/').count() >= 4
}

fn has_operation(line: &str) -> bool {
    // In lower case a FEN's en passant square, `d3 0 1`, looks like one.
    line.split(';').enumerate().any(|(index, part)| {
        let mut words = part.split_whitespace().skip(if index == 0 { 4 } else { 0 });
        words.any(|word| depth_operation(word).is_some()) && words.next().is_some()
    })
}

fn depth_operation(word: &str) -> Option<u32> {
    parse_depth(word).filter(|_| word.starts_with(['D', 'd']))
}

fn read_operations(line: &str) -> Result<(String, Vec<(u32, u128)>), LineError> {
    let line = line.strip_prefix('"').and_then(|line| line.strip_suffix('"')).unwrap_or(line);
    let parts = split_outside_quotes(line, ';');
    let mut words: Vec<_> = parts[0].split_whitespace().collect();
    let counters = words.iter().skip(4).take(2).take_while(|word| word.parse::<u32>().is_ok());
    let fen_words = if words.contains(&"moves") { words.len() } else { 4 + counters.count() };
    let first_operation = words.split_off(fen_words.min(words.len()));

    let mut counts = Vec::new();
    let operations = parts[1..].iter().map(|part| part.split_whitespace().collect());
    for operation in [first_operation].into_iter().chain(operations) {
        let Some(&opcode) = operation.first() else { continue };
        if depth_operation(opcode).is_none() {
            // Other operations, such as `id`, are passed over; a mistyped count must not be.
            let is_other =
                opcode.starts_with(|c: char| c.is_ascii_alphabetic() && !"Dd".contains(c));
            if is_other || opcode == "dm" || opcode.starts_with("draw_") {
                continue;
            }
            return Err(LineError::BadOperation(excerpt(&operation.join(" "))));
        }
        for words in operation.chunk_by(|_, next| depth_operation(next).is_none()) {
            let count = read_count(&words[1..].join(" "))
                .map_err(|cause| LineError::BadOperand { opcode: words[0].into(), cause })?;
            counts.extend(depth_operation(words[0]).map(|depth| (depth, count)));
        }
    }
    Ok((words.join(" "), counts))
}

fn cells(line: &str) -> Vec<&str> {
    let delimiter = DELIMITERS.into_iter().find(|&c| split_outside_quotes(line, c).len() > 1);
    let cells = split_outside_quotes(line, delimiter.unwrap_or(','));
    cells.into_iter().map(|cell| cell.trim().trim_matches('"')).collect()
}

fn read_header(line: &str) -> Option<Vec<Column>> {
    let column = |label: &str| match label.to_lowercase().as_str() {
        "fen" | "epd" | "position" => Column::Fen,
        "depth" => Column::Depth,
        "nodes" | "count" => Column::Count,
        _ => parse_depth(label).map_or(Column::Other, Column::CountAt),
    };
    let mut columns: Vec<_> = cells(line).into_iter().map(column).collect();
    match columns.iter().position(|&column| column == Column::Depth) {
        Some(depth) if !columns.contains(&Column::Count) => {
            *columns.get_mut(depth + 1)? = Column::Count;
        }
        None if !columns.iter().any(|column| matches!(column, Column::CountAt(_))) => return None,
        _ => {}
    }
    columns.contains(&Column::Fen).then_some(columns)
}

/// Without a header, the FEN comes first and the counts follow from depth 1.
fn read_row(
    line: &str,
    header: Option<&[Column]>,
) -> Result<(String, Vec<(u32, u128)>), LineError> {
    let cells = cells(line);
    let column = |index: usize| match header {
        Some(columns) => columns.get(index).copied(),
        None if index == 0 => Some(Column::Fen),
        None => Some(Column::CountAt(index as u32)),
    };
    let under = |wanted| {
        let indices = (0..cells.len()).filter(move |&index| column(index) == Some(wanted));
        indices.map(|index| cells[index])
    };
    // `position` may also head a column of names.
    let fen = under(Column::Fen).find(|cell| has_board(cell)).unwrap_or(cells[0]).to_owned();
    let (mut counts, mut counted) = (Vec::new(), Vec::new());
    for (index, &cell) in cells.iter().enumerate().filter(|(_, cell)| !cell.is_empty()) {
        let depth = match column(index) {
            Some(Column::Fen | Column::Depth | Column::Other) => continue,
            Some(Column::CountAt(depth)) => Some(depth),
            Some(Column::Count) => under(Column::Depth).next().and_then(parse_depth),
            None => None,
        };
        let depth = depth.ok_or_else(|| LineError::CellWithoutDepth(excerpt(cell)))?;
        counts.push((depth, read_count(cell)?));
        counted.push(cell);
    }
    // `400,8,902` falls and rises again as no real tree does.
    let is_split =
        |cells: &[&str]| match cells.iter().map(|cell| cell.parse::<u16>()).collect::<Vec<_>>()[..]
        {
            [Ok(before), Ok(head), Ok(_)] => cells[2].len() == 3 && (1..before / 2).contains(&head),
            _ => false,
        };
    if line.contains(',') && counted.windows(3).any(is_split) {
        return Err(LineError::AmbiguousCommas);
    }
    Ok((fen, counts))
}

fn split_outside_quotes(text: &str, delimiter: char) -> Vec<&str> {
    let mut is_quoted = false;
    let is_cut = |c| {
        is_quoted ^= c == '"';
        c == delimiter && !is_quoted
    };
    text.split(is_cut).collect()
}
