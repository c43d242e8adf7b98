//! Writing results and notes. A closed pipe is no error, and never a panic.

use std::{
    fs,
    io::{self, Write},
    path::PathBuf,
};

use anyhow::{Context, Result};
use plyfleet_coordinator::report::Report;
use plyfleet_proto::v1::RunStatus;
use serde_json::{Value, json};

use crate::{exit::Outage, progress::above_bar};

/// Writes a line to standard error.
macro_rules! note {
    ($($format:tt)*) => {{
        let line = format!("{}\n", format_args!($($format)*));
        $crate::progress::above_bar(|| std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes())).ok();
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

/// Where a run's result goes, and in what form.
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
    /// Fails now, not after the run, if a file cannot be written.
    pub(crate) fn check(&self) -> Result<()> {
        for path in self.output.iter() {
            let file = fs::File::options().create(true).append(true).open(path);
            file.with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(())
    }

    pub(crate) fn write(&self, text: &str, json: &Value) -> Result<()> {
        let text = if self.json { &format!("{json:#}\n") } else { text };
        let Some(path) = &self.output else { return print(text) };
        fs::write(path, text).context(Outage(format!("cannot write {}", path.display())))
    }

    /// Writes a run's result; `heading` goes before the text.
    pub(crate) fn write_report(&self, heading: &str, report: &Report) -> Result<()> {
        let mut json = report.to_json();
        if report.run.status() == RunStatus::Error {
            json["error"] = json!(report.run.cause);
        }
        let details = report.details.as_ref().map(ToString::to_string).unwrap_or_default();
        self.write(&format!("{heading}{details}"), &json)
    }
}
