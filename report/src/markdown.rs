//! The parts of a Markdown summary, for a job's page or a pull request.
//!
//! Users' text stands only in code spans and blocks, where no markup, link or mention is read.

use plyfleet_proto::v1::RunStatus;

/// A comment on GitHub may have 65,536 characters.
const MAX_BLOCK_BYTES: usize = 40_000;

pub(crate) fn sign(status: RunStatus) -> char {
    match status {
        RunStatus::Done | RunStatus::Passed => '✅',
        RunStatus::Failed | RunStatus::Error => '❌',
        _ => '⏳',
    }
}

/// More backticks than `text` has in a row, and at least `least`.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

pub(crate) fn span(text: &str) -> String {
    let fence = fence(text, 1);
    format!("{fence} {} {fence}", text.replace(char::is_control, " "))
}

pub(crate) fn block(text: &str) -> String {
    if text.is_empty() {
        return String::new();
    }
    let (shown, rest) = text.split_at(text.floor_char_boundary(MAX_BLOCK_BYTES));
    let (fence, more) = (fence(shown, 3), if rest.is_empty() { "" } else { "\n[cut short]" });
    format!("{fence}text\n{shown}{more}\n{fence}\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_can_close_its_span_or_block() {
        assert_eq!(span("a``\n# b`"), "``` a`` # b` ```");
        assert_eq!(block("````\n<b>"), "`````text\n````\n<b>\n`````\n");
        assert!(block(&"é".repeat(MAX_BLOCK_BYTES)).ends_with("é\n[cut short]\n```\n"));
    }
}
