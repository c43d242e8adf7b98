//! A run as Markdown, for a job's page or a pull request.
//!
//! Users' text stands only in code spans and blocks, where no markup, link or mention is read.

use std::fmt::Write;

use super::{Details, Report, figures::duration};

/// A comment on GitHub may have 65,536 characters.
const MAX_BLOCK_BYTES: usize = 40_000;

impl Report {
    /// The summary that `--markdown` writes.
    pub fn to_markdown(&self) -> String {
        let run = &self.run;
        let status = run.status().word();
        let mut text =
            format!("### {} {} {status}: {}\n\n", sign(&status), run.kind, span(&run.title));
        let headline = self.headline();
        if !headline.is_empty() {
            _ = writeln!(text, "{}\n", span(&headline));
        }
        let labels: String =
            self.labels().iter().map(|label| format!(", {}", span(label))).collect();
        _ = writeln!(
            text,
            "Run {}, {}, seed {}{labels}\n",
            run.id,
            duration(self.seconds()),
            run.seed
        );

        if let Some(Details::Test(test)) = &self.details {
            for stage in &test.stages {
                let found = Some(stage.report.headline()).filter(|found| !found.is_empty());
                let found = found.map(|found| format!(": {}", span(&found))).unwrap_or_default();
                _ = writeln!(
                    text,
                    "- {} {} {}{found}",
                    sign(&stage.status),
                    span(&stage.name),
                    stage.status
                );
            }
            text.push('\n');
        }
        let details = self.details.as_ref().map(ToString::to_string).unwrap_or_default();
        text + &block(format!("{}\n{details}", run.cause).trim_matches('\n'))
    }
}

fn sign(status: &str) -> char {
    match status {
        "done" | "passed" => '✅',
        "failed" | "error" => '❌',
        _ => '⏳',
    }
}

/// More backticks than `text` has in a row, and at least `least`.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

fn span(text: &str) -> String {
    let fence = fence(text, 1);
    format!("{fence} {} {fence}", text.replace(char::is_control, " "))
}

fn block(text: &str) -> String {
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
