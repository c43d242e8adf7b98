//! Writing results and notes. A closed pipe is no error, and never a panic.

use std::{
    fs,
    io::{self, IsTerminal, Write},
    path::{Path, PathBuf},
    sync::LazyLock,
};

use anyhow::{Context, Result};
use indicatif::MultiProgress;
use plyfleet_proto::v1::RunStatus;
use plyfleet_report::Report;
use serde_json::{Value, json};

use crate::outage::Outage;

/// Standard error, with any progress bar on it.
pub(crate) static SCREEN: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Writes something without garbling a bar that may be on the screen.
pub(crate) fn above_bar<T>(write: impl FnOnce() -> T) -> T {
    SCREEN.suspend(write)
}

/// Writes a line to standard error.
macro_rules! note {
    ($($format:tt)*) => {{
        let line = format!("{}\n", format_args!($($format)*));
        $crate::output::above_bar(|| std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes())).ok();
    }};
}

/// Writes to standard output.
pub(crate) fn print(text: &str) -> Result<()> {
    let mut stdout = io::stdout();
    unless_closed(above_bar(|| stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush())))
}

pub(crate) fn print_json(value: &Value) -> Result<()> {
    print(&format!("{value:#}\n"))
}

/// The outcome of writing a result, where a reader that has had enough is no failure.
pub(crate) fn unless_closed(written: io::Result<()>) -> Result<()> {
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context(Outage("cannot write the result".into())),
    }
}

/// Where a result goes, and in what form.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Output")]
pub(crate) struct OutputOptions {
    /// Print one JSON object in place of the text
    #[arg(long)]
    pub(crate) json: bool,
    /// Write the result into a file
    #[arg(long, value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,
}

impl OutputOptions {
    pub(crate) fn is_text_on_terminal(&self) -> bool {
        !self.json && self.output.is_none() && io::stdout().is_terminal()
    }

    pub(crate) fn write(&self, text: &str, json: &Value) -> Result<()> {
        let text = if self.json { &format!("{json:#}\n") } else { text };
        self.output.as_ref().map_or_else(|| print(text), |path| write_file(path, text))
    }
}

/// Where a run's result goes, and its reports for CI.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Output")]
pub(crate) struct ReportOptions {
    #[command(flatten)]
    pub(crate) result: OutputOptions,
    /// Also write a JUnit report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also write a summary in Markdown, for a job's page or a pull request
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
}

impl ReportOptions {
    /// Fails now, not after the run, if a file cannot be written.
    pub(crate) fn check(&self) -> Result<()> {
        for path in [&self.result.output, &self.junit, &self.markdown].into_iter().flatten() {
            let is_new = fs::symlink_metadata(path).is_err();
            let file = fs::File::options().create(true).append(true).open(path);
            file.with_context(|| format!("cannot write {}", path.display()))?;
            // Should the run never start, an empty report would only confuse its reader.
            if is_new {
                fs::remove_file(path).ok();
            }
        }
        Ok(())
    }

    /// Writes an answer that is not a run's result.
    pub(crate) fn write(&self, text: &str, json: &Value) -> Result<()> {
        for path in [&self.junit, &self.markdown].into_iter().flatten() {
            note!(
                "warning: {} is not written, as there is no run's result to report",
                path.display()
            );
        }
        self.result.write(text, json)
    }

    /// Writes a run's result; `heading` goes before the text.
    pub(crate) fn write_report(&self, heading: &str, report: &Report) -> Result<()> {
        self.write_report_with(heading, report, "", [])
    }

    /// The same, with more text after it and more fields.
    pub(crate) fn write_report_with<const N: usize>(
        &self,
        heading: &str,
        report: &Report,
        footer: &str,
        fields: [(&str, Value); N],
    ) -> Result<()> {
        let mut json = report.to_json();
        fields.into_iter().for_each(|(name, value)| json[name] = value);
        if report.run.status() == RunStatus::Error {
            json["error"] = json!(report.run.cause);
        }
        let details = report.details.as_ref().map(ToString::to_string).unwrap_or_default();
        self.result.write(&format!("{heading}{details}{footer}"), &json)?;
        self.write_for_ci(report)
    }

    pub(crate) fn write_for_ci(&self, report: &Report) -> Result<()> {
        self.write_all_for_ci(std::slice::from_ref(report))
    }

    pub(crate) fn write_all_for_ci(&self, reports: &[Report]) -> Result<()> {
        self.junit.iter().try_for_each(|path| write_file(path, &Report::junit_of(reports)))?;
        let markdown = || Vec::from_iter(reports.iter().map(Report::to_markdown)).join("\n");
        self.markdown.iter().try_for_each(|path| write_file(path, &markdown()))
    }
}

fn write_file(path: &Path, text: &str) -> Result<()> {
    fs::write(path, text).context(Outage(format!("cannot write {}", path.display())))
}
