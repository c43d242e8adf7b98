//! Running a program to its end, as a build or a bench does.

use std::{
    io,
    process::{Command, ExitStatus},
    thread,
    time::{Duration, Instant},
};

use super::{Process, Received, Tail};

const OUTPUT_TAIL_BYTES: usize = 6 << 10;

/// How a program ended, and what it wrote.
pub(crate) struct Output {
    /// `None` if it ran out of time, or was stopped.
    pub(crate) status: Option<ExitStatus>,
    /// The ends of its standard output and standard error.
    pub(crate) output: String,
    pub(crate) errors: String,
}

impl Output {
    pub(crate) fn succeeded(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }

    pub(crate) fn log(&self) -> String {
        format!("{}\n{}", self.output.trim_end(), self.errors).trim().to_owned()
    }
}

/// Runs `command` with `input`, until it ends, `limit` has passed or `stop` says so.
pub(crate) fn run_to_end(
    command: Command,
    input: &[u8],
    limit: Duration,
    stop: &dyn Fn() -> bool,
) -> io::Result<Output> {
    let (mut process, mut pipes) = Process::spawn(command, None)?;
    // It may have no use for any input, and be gone already.
    _ = pipes.write(input);
    let (began, mut output, mut buffer) = (Instant::now(), Tail::new(OUTPUT_TAIL_BYTES), [0; 8192]);
    let mut status = None;
    while began.elapsed() < limit && !stop() {
        match pipes.read(&mut buffer, Duration::from_millis(50)) {
            Received::Bytes(count) => output.push(&buffer[..count]),
            _ if status.is_some() => break,
            received => {
                status = process.exited();
                if received == Received::Closed && status.is_none() {
                    // Its standard error may still need emptying.
                    pipes.error_text();
                    thread::sleep(Duration::from_millis(2));
                }
            }
        }
    }
    Ok(Output { status, output: output.text(), errors: pipes.error_text() })
}
