//! Lines to and from an engine, whatever its protocol and wherever it runs.
//!
//! Every wait has a limit, every buffer has a bound, and all of it happens on the caller's thread.

mod builtin;
mod transport;
mod wait;

use std::{io, thread, time::Duration};

use plyfleet_proto::v1::{Ending, engine_spec::Program};

use crate::{
    player::{EngineError, Stop},
    process::{Cores, Received, Tail},
    sandbox::Confinement,
};
use builtin::BuiltinThread;
use transport::{Subprocess, Transport};
use wait::POLL_INTERVAL;
pub(crate) use wait::Wait;

/// The longest line that an engine may write.
const MAX_LINE_BYTES: usize = 64 << 10;

/// The most that an engine may write before it answers one command.
const MAX_ANSWER_BYTES: usize = 16 << 20;

/// How long an engine has to exit by itself, as one that writes a profile needs.
const EXIT_GRACE: Duration = Duration::from_millis(500);

const DIALOGUE_BYTES: usize = 2048;
const DIALOGUE_LINE_BYTES: usize = 400;
const TRANSCRIPT_BYTES: usize = 512 << 10;

/// What becomes of an engine's output.
#[derive(Clone, Copy, Default)]
pub(crate) struct Streams {
    pub(crate) keeps_transcript: bool,
    /// Its standard error is read as part of its standard output.
    pub(crate) merges_stderr: bool,
}

/// A running engine's input and output.
pub(crate) struct Channel {
    transport: Box<dyn Transport>,
    buffer: Box<[u8]>,
    /// What has arrived and is not yet handed out is `buffer[start..end]`.
    start: usize,
    end: usize,
    dialogue: Tail,
    transcript: Option<Tail>,
}

impl Channel {
    pub(crate) fn open(
        program: &Program,
        confinement: &Confinement,
        cores: Option<&Cores>,
        streams: Streams,
    ) -> io::Result<Self> {
        let transport: Box<dyn Transport> = match program {
            Program::Builtin(_) => Box::new(BuiltinThread::spawn(cores)?),
            Program::Local(local) => {
                Box::new(Subprocess::spawn(local, confinement, cores, streams.merges_stderr)?)
            }
            Program::Shipped(_) | Program::Git(_) => {
                return Err(io::Error::other("it was not made ready"));
            }
        };
        Ok(Self {
            transport,
            buffer: vec![0; MAX_LINE_BYTES].into(),
            start: 0,
            end: 0,
            dialogue: Tail::new(DIALOGUE_BYTES),
            transcript: streams.keeps_transcript.then(|| Tail::new(TRANSCRIPT_BYTES)),
        })
    }

    /// Sends whole lines, in one write if they fit. Output that has arrived unasked is dropped.
    pub(crate) fn send(
        &mut self,
        lines: &str,
        limit: Duration,
        stop: Stop,
    ) -> Result<(), EngineError> {
        for line in lines.lines() {
            record(&mut self.dialogue, &mut self.transcript, b"> ", line.as_bytes());
        }
        let (mut unsent, mut wait) = (lines.as_bytes(), None);
        loop {
            while self.buffered_line().is_some() {}
            let written =
                self.transport.pipes().write(unsent).map_err(|_| self.crash("closed its input"))?;
            unsent = &unsent[written..];
            if unsent.is_empty() {
                return Ok(());
            }
            // It may be unable to read until we have read what it writes.
            self.fill(wait.get_or_insert_with(|| Wait::new("reading of its input", limit, stop)))?;
        }
    }

    /// Sends short lines to an engine that is answering, and keeps what has arrived. If the engine
    /// is gone, the next read says so.
    pub(crate) fn interrupt(&mut self, lines: &str) {
        for line in lines.lines() {
            record(&mut self.dialogue, &mut self.transcript, b"> ", line.as_bytes());
        }
        _ = self.transport.pipes().write(lines.as_bytes());
    }

    /// The next line, without the spaces around it.
    pub(crate) fn line(&mut self, wait: &mut Wait) -> Result<&[u8], EngineError> {
        loop {
            if let Some(line) = self.buffered_line() {
                return Ok(self.buffer[line].trim_ascii());
            }
            self.fill(wait)?;
        }
    }

    /// Whether [`line`](Self::line) would return within `limit`.
    pub(crate) fn has_line_within(&mut self, limit: Duration, stop: Stop) -> bool {
        let mut wait = Wait::new("line", limit, stop);
        while !self.buffer[self.start..self.end].contains(&b'\n') {
            if let Err(error) = self.fill(&mut wait) {
                return !matches!(error, EngineError::Failed(Ending::Stall, _));
            }
        }
        true
    }

    /// Takes in what has arrived, so that an engine which nobody waits for does not block on a full pipe.
    /// The oldest lines make room. Returns how many lines are unread.
    pub(crate) fn keep_latest(&mut self) -> usize {
        // Twice empties a pipe of the usual size.
        for _ in 0..2 {
            while self.end - self.start > MAX_LINE_BYTES / 2 && self.buffered_line().is_some() {}
            self.compact();
            match self.transport.pipes().read(&mut self.buffer[self.end..], Duration::ZERO) {
                Received::Bytes(count) => self.end += count,
                Received::Nothing | Received::Closed => break,
            }
        }
        self.buffer[self.start..self.end].iter().filter(|&&byte| byte == b'\n').count()
    }

    /// Whether this is among the lines that have arrived unasked.
    pub(crate) fn has_unread(&self, line: &[u8]) -> bool {
        self.buffer[self.start..self.end]
            .split(|&byte| byte == b'\n')
            .any(|it| it.trim_ascii() == line)
    }

    /// What has arrived after the last whole line.
    pub(crate) fn unfinished_line(&self) -> String {
        String::from_utf8_lossy(&self.buffer[self.start..self.end]).into_owned()
    }

    /// Sends the line that makes the engine exit, and gives it a moment. Dropping does the rest.
    pub(crate) fn close(mut self, last_line: &str) {
        self.exits_on(last_line, EXIT_GRACE);
    }

    /// Sends a line, and says whether the engine has then closed its output within `limit`.
    pub(crate) fn exits_on(&mut self, last_line: &str, limit: Duration) -> bool {
        let mut wait = Wait::new("exit", limit, &|| false);
        if self.transport.pipes().write(last_line.as_bytes()).is_err() {
            return true;
        }
        loop {
            if let Err(error) = self.line(&mut wait) {
                return matches!(error, EngineError::Failed(Ending::Crash, _));
            }
        }
    }

    /// The last of the dialogue, and of the engine's standard error.
    pub(crate) fn recent_output(&mut self) -> (String, String) {
        (self.dialogue.text(), self.transport.pipes().error_text())
    }

    /// Its standard error since the last call.
    pub(crate) fn take_stderr(&mut self) -> String {
        self.transport.pipes().with_errors(Tail::take)
    }

    /// All that was said since the last call, if it is kept.
    pub(crate) fn take_transcript(&mut self) -> Option<String> {
        self.transcript.as_mut().map(Tail::take)
    }

    fn buffered_line(&mut self) -> Option<std::ops::Range<usize>> {
        let length = self.buffer[self.start..self.end].iter().position(|&byte| byte == b'\n')?;
        let line = self.start..self.start + length;
        self.start = line.end + 1;
        record(&mut self.dialogue, &mut self.transcript, b"< ", &self.buffer[line.clone()]);
        Some(line)
    }

    fn compact(&mut self) {
        self.buffer.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, self.end - self.start);
    }

    /// Polls once for more output.
    fn fill(&mut self, wait: &mut Wait) -> Result<(), EngineError> {
        self.compact();
        if self.end == MAX_LINE_BYTES {
            return Err(EngineError::Failed(Ending::Flood, "a line of more than 64 KiB".into()));
        } else if wait.bytes > MAX_ANSWER_BYTES {
            let detail = format!("more than 16 MiB of output before {}", wait.awaited);
            return Err(EngineError::Failed(Ending::Flood, detail));
        }
        let received = self.transport.pipes().read(&mut self.buffer[self.end..], wait.next_poll()?);
        wait.end_poll();
        match received {
            Received::Bytes(count) => {
                self.end += count;
                wait.record_output(count);
            }
            // A dead engine's children may hold its output open. This ends them, and so closes it.
            Received::Nothing => _ = self.transport.wait_for_exit(Duration::ZERO),
            Received::Closed => return Err(self.crash("closed its output")),
        }
        Ok(())
    }

    fn crash(&mut self, symptom: &str) -> EngineError {
        // Streams close a moment before the status is there.
        let Some(status) = self.transport.wait_for_exit(EXIT_GRACE) else {
            return EngineError::Failed(Ending::Crash, format!("it {symptom}"));
        };
        // A signal may have been meant for the whole job, and be about to stop us too.
        if status.code().is_none() {
            thread::sleep(2 * POLL_INTERVAL);
        }
        EngineError::Failed(Ending::Crash, format!("it ended with {status}"))
    }
}

fn record(dialogue: &mut Tail, transcript: &mut Option<Tail>, mark: &[u8], line: &[u8]) {
    let (short, rest) = line.split_at(line.len().min(DIALOGUE_LINE_BYTES));
    for part in [mark, short, if rest.is_empty() { b"\n" } else { b" ...\n" }] {
        dialogue.push(part);
    }
    if let Some(transcript) = transcript {
        [mark, line, b"\n"].into_iter().for_each(|part| transcript.push(part));
    }
}
