//! Prints a list as a table with aligned columns.

/// One line for the words of `header`, and one for each row.
/// Cells hold users' text, so control characters are not passed on.
pub(crate) fn render<const N: usize>(
    header: &str,
    rows: impl Iterator<Item = [String; N]>,
) -> String {
    let mut headings = header.split(' ');
    let header = [(); N].map(|()| headings.next().unwrap_or_default().to_owned());
    let clean = |cell: String| cell.replace(char::is_control, " ");
    let rows: Vec<_> = [header].into_iter().chain(rows).map(|row| row.map(clean)).collect();
    let widths: [_; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max());
    let line = |row: &[String; N]| {
        let padded = |(cell, width): (&String, Option<usize>)| {
            format!("{cell:0$}  ", width.unwrap_or(0).min(60))
        };
        format!("{}\n", row.iter().zip(widths).map(padded).collect::<String>().trim_end())
    };
    rows.iter().map(line).collect()
}
