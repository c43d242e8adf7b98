//! Running a program to its end, as a build or a bench does.

use std::{
    io,
    process::Command,
    thread,
    time::{Duration, Instant},
};

use super::{Cores, Exit, Process, Received, Tail, cpu_time::IdleWatch};
use crate::sandbox::Confinement;

const OUTPUT_TAIL_BYTES: usize = 6 << 10;

/// The time between two looks at whether a program is idle.
const IDLE_INTERVAL: Duration = Duration::from_millis(250);

/// A program that is idle for this many looks has not taken its input, and waits for ever.
const MAX_IDLE_LOOKS: u32 = 20;

/// After so long a silence, a program that has written something is taken to have finished.
const LONG_SILENCE: Duration = Duration::from_secs(10);

/// How a program ended, and what it wrote.
pub(crate) struct Output {
    /// `None` if it ran out of time, stayed idle, or was stopped.
    pub(crate) status: Option<Exit>,
    /// The ends of its standard output and standard error.
    pub(crate) output: String,
    pub(crate) errors: String,
}

impl Output {
    pub(crate) fn succeeded(&self) -> bool {
        self.status.as_ref().is_some_and(Exit::success)
    }

    pub(crate) fn log(&self) -> String {
        format!("{}\n{}", self.output.trim_end(), self.errors).trim().to_owned()
    }
}

/// Runs `command` until it ends, `limit` has passed or `stop` says so. It is sent nothing while it
/// works, and `when_idle` once it has stopped doing so.
pub(crate) fn run_to_end(
    command: Command,
    confinement: &Confinement,
    cores: Option<&Cores>,
    when_idle: &[u8],
    limit: Duration,
    stop: &dyn Fn() -> bool,
) -> io::Result<Output> {
    let (mut process, mut pipes) = Process::spawn(command, confinement, cores)?;
    let mut watch = (!when_idle.is_empty()).then(|| IdleWatch::new(process.child.id()));
    let (mut last_look, mut idle_looks) = (Instant::now(), 0);
    let (began, mut output, mut buffer) = (Instant::now(), Tail::new(OUTPUT_TAIL_BYTES), [0; 8192]);
    let (mut status, mut last_output) = (None, None::<Instant>);
    while began.elapsed() < limit && !stop() {
        if last_look.elapsed() > IDLE_INTERVAL {
            last_look = Instant::now();
            idle_looks =
                if watch.as_mut().is_some_and(IdleWatch::is_idle) { idle_looks + 1 } else { 0 };
            match idle_looks {
                // It may be gone already.
                1 => _ = pipes.write(when_idle),
                // One that spins while it waits for input never looks idle.
                0 if last_output.take_if(|last| last.elapsed() > LONG_SILENCE).is_some() => {
                    _ = pipes.write(when_idle)
                }
                MAX_IDLE_LOOKS if status.is_none() => break,
                _ => {}
            }
        }
        match pipes.read(&mut buffer, Duration::from_millis(50)) {
            Received::Bytes(count) => {
                output.push(&buffer[..count]);
                last_output = watch.is_some().then(Instant::now);
            }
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
