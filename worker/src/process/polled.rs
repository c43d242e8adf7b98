//! A program's standard streams, served by `poll` on the caller's own thread.
//!
//! No thread stands between an engine and its clock, and no call blocks for longer than it is told.

use std::{
    io::{self, PipeReader, PipeWriter},
    time::Duration,
};

use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    io::{Errno, read, write},
};

use super::{ERROR_TAIL_BYTES, Received, Tail};

/// Our ends of a program's streams. Its standard error is kept only as a tail.
pub(crate) struct Pipes {
    input: PipeWriter,
    output: PipeReader,
    errors: Option<PipeReader>,
    error_tail: Tail,
}

impl Pipes {
    pub(crate) fn new(
        input: PipeWriter,
        output: PipeReader,
        errors: Option<PipeReader>,
    ) -> io::Result<Self> {
        rustix::io::ioctl_fionbio(&input, true)?;
        if let Some(errors) = &errors {
            rustix::io::ioctl_fionbio(errors, true)?;
        }
        Ok(Self { input, output, errors, error_tail: Tail::new(ERROR_TAIL_BYTES) })
    }

    /// Writes what fits now, which may be nothing. An error means that nobody reads any more.
    pub(crate) fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match write(&self.input, bytes) {
            Err(Errno::AGAIN | Errno::INTR) => Ok(0),
            written => Ok(written?),
        }
    }

    /// Waits at most `wait` for standard output. It may return early with nothing.
    pub(crate) fn read(&mut self, buffer: &mut [u8], wait: Duration) -> Received {
        let errors = self.errors.as_ref();
        let mut streams = [&self.output, errors.unwrap_or(&self.output)]
            .map(|pipe| PollFd::new(pipe, PollFlags::IN));
        let watched = 1 + usize::from(errors.is_some());
        // A failed poll was interrupted, and reports no events.
        _ = poll(&mut streams[..watched], Timespec::try_from(wait).ok().as_ref());
        let [has_output, has_errors] = streams.map(|stream| !stream.revents().is_empty());
        if has_errors {
            self.collect_errors();
        }
        match has_output.then(|| read(&self.output, buffer)) {
            None => Received::Nothing,
            Some(Ok(count @ 1..)) => Received::Bytes(count),
            Some(Err(Errno::AGAIN | Errno::INTR)) => Received::Nothing,
            Some(_) => Received::Closed,
        }
    }

    /// Gives access to what the program has written to standard error.
    pub(crate) fn with_errors<T>(&mut self, action: impl FnOnce(&mut Tail) -> T) -> T {
        self.collect_errors();
        action(&mut self.error_tail)
    }

    /// Takes about as much as a pipe holds, so that a flood cannot keep us here.
    fn collect_errors(&mut self) {
        let mut chunk = [0; 4096];
        for _ in 0..16 {
            match self.errors.as_ref().map(|errors| read(errors, &mut chunk)) {
                Some(Ok(count @ 1..)) => self.error_tail.push(&chunk[..count]),
                Some(Err(Errno::AGAIN | Errno::INTR)) => break,
                _ => self.errors = None,
            }
        }
    }
}
