//! The pieces that pages are made of.

use std::fmt::Display;

use chrono::DateTime;

use super::{Html, join, when};
pub use crate::figures::grouped;

/// A titled box, or nothing if it would be empty.
pub fn card(title: &str, body: Html) -> Html {
    when(!body.is_empty(), || {
        html!(r#"<section class="card"><h2>{}</h2>{}</section>"#, title, body)
    })
}

/// Side by side where there is room.
pub fn columns(pieces: impl IntoIterator<Item = Html>) -> Html {
    html!(r#"<div class="columns">{}</div>"#, join(pieces))
}

/// A figure in large type, with its name and a remark.
pub fn tile(name: &str, figure: impl Display, remark: impl Display) -> Html {
    html!("<div><dt>{}</dt><dd><b>{}</b><small>{}</small></dd></div>", name, figure, remark)
}

pub fn tiles(tiles: impl IntoIterator<Item = Html>) -> Html {
    html!(r#"<dl class="tiles">{}</dl>"#, join(tiles))
}

#[derive(Clone, Copy)]
pub enum Column<'a> {
    Words(&'a str),
    Figures(&'a str),
}

/// Nothing if there are no rows. On a narrow screen, each row of a wide one becomes a block.
pub fn table<const N: usize>(
    columns: [Column; N],
    rows: impl IntoIterator<Item = [Html; N]>,
) -> Html {
    let columns = columns.map(|column| match column {
        Column::Words(name) => (name, "words"),
        Column::Figures(name) => (name, "figures"),
    });
    let head =
        columns.map(|(name, class)| html!(r#"<th scope="col" class="{}">{}</th>"#, class, name));
    let rows = join(rows.into_iter().map(|cells| {
        let cells = cells.iter().zip(columns);
        let cells = cells.map(|(cell, (name, class))| {
            html!(r#"<td data-label="{}" class="{}">{}</td>"#, name, class, cell)
        });
        html!("<tr>{}</tr>", join(cells))
    }));
    when(!rows.is_empty(), || {
        html!(
            r#"<div class="scroll" tabindex="0"><table{}><thead><tr>{}</tr></thead><tbody>{}</tbody></table></div>"#,
            when(N > 4, || html!(r#" class="wide""#)),
            join(head),
            rows
        )
    })
}

pub fn text(text: impl Display) -> Html {
    html!("{}", text)
}

pub fn code(text: impl Display) -> Html {
    html!("<code>{}</code>", text)
}

pub fn link(target: impl Display, text: impl Display) -> Html {
    html!(r#"<a href="{}">{}</a>"#, target, text)
}

/// Links or forms in a line that wraps.
pub fn row(pieces: impl IntoIterator<Item = Html>) -> Html {
    let pieces = join(pieces);
    when(!pieces.is_empty(), || html!(r#"<div class="row">{}</div>"#, pieces))
}

pub fn remark(text: impl Display) -> Html {
    html!(r#"<p class="remark">{}</p>"#, text)
}

pub fn warning(text: impl Display) -> Html {
    html!(r#"<p class="warning">{}</p>"#, text)
}

/// Lines as they are, or nothing if there are none.
pub fn log(lines: &str) -> Html {
    when(!lines.trim().is_empty(), || html!(r#"<pre tabindex="0">{}</pre>"#, lines.trim_end()))
}

/// The same, scrolled to the last lines.
pub fn tail(lines: &str) -> Html {
    when(!lines.trim().is_empty(), || {
        html!(r#"<pre class="tail" tabindex="0"><span>{}</span></pre>"#, lines.trim_end())
    })
}

/// Lines with a button that copies them.
pub fn copyable(lines: &str) -> Html {
    when(!lines.trim().is_empty(), || {
        html!(
            r#"<div class="copy">{}<button type="button" data-copy>Copy</button></div>"#,
            log(lines)
        )
    })
}

/// A line that opens to show more.
pub fn collapsible(summary: Html, body: Html, is_open: bool) -> Html {
    html!(
        "<details{}><summary>{}</summary>{}</details>",
        if is_open { " open" } else { "" },
        summary,
        body
    )
}

/// A status in colour, sign and word.
pub fn status(word: &str) -> Html {
    let (tone, sign) = match word {
        "passed" | "done" => ("good", '✓'),
        "failed" | "error" | "regression" | "every game lost" => ("bad", '✕'),
        "running" => ("busy", '●'),
        "queued" | "not run" => ("idle", '○'),
        _ => ("halted", '■'),
    };
    html!(r#"<span class="status {}"><i aria-hidden="true">{}</i> {}</span>"#, tone, sign, word)
}

/// A share from 0 to 1 as a bar.
pub fn bar(name: &str, share: f64) -> Html {
    html!(r#"<progress aria-label="{}" value="{}"></progress>"#, name, format!("{share:.3}"))
}

/// Counts with their shares and bars.
pub fn histogram(names: [&str; 2], counts: &[(impl Display, u64)]) -> Html {
    let total = counts.iter().map(|(_, count)| count).sum::<u64>().max(1) as f64;
    let most = counts.iter().map(|&(_, count)| count).fold(1, u64::max) as f64;
    let rows = counts.iter().map(|(name, count)| {
        let share = format!("{:.1}%", 100.0 * *count as f64 / total);
        [text(name), text(grouped(*count)), text(&share), bar(&share, *count as f64 / most)]
    });
    let columns = [
        Column::Words(names[0]),
        Column::Figures(names[1]),
        Column::Figures("Share"),
        Column::Words(""),
    ];
    table(columns, rows)
}

/// A time since 1970, in UTC.
pub fn date(ms: i64, format: &str) -> String {
    DateTime::from_timestamp_millis(ms).unwrap_or_default().format(format).to_string()
}

pub fn moment(ms: i64) -> String {
    date(ms, "%Y-%m-%d %H:%M UTC")
}

/// The first digits of a commit's hash.
pub fn short(commit: &str) -> &str {
    commit.get(..8).unwrap_or(commit)
}
